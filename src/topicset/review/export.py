"""The results of a review, as files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from topicset.files.atomic import replacing
from topicset.files.cells import TEXT, column_of, kinds_of, values_of
from topicset.files.headers import header_of, with_header_rows
from topicset.files.names import column_names
from topicset.files.scratch import scratch_folder
from topicset.files.topics.cells import class_names_of
from topicset.files.workbooks.patching import has_macros, write_patched
from topicset.files.writing import with_columns, write_file, write_like
from topicset.review.cell_styles import Pattern
from topicset.review.documents import ReviewFile, Topics
from topicset.review.file_topics import record_export, record_list_export
from topicset.review.ledger import Ledger
from topicset.review.rewriting import column_style, has_marks, in_style, with_topics
from topicset.review.session import Review
from topicset.tagging.tagged_table import tagged_table

_FORMATS = "csv", "tsv", "xlsx", "json", "jsonl", "parquet"


def formats_for(source: ReviewFile) -> list[str]:
    """The formats that a file can be exported in, its own first."""
    origin = source.origin
    if origin.sheet is not None and has_macros(origin.sheet):
        return ["xlsm", *_FORMATS]
    same = "tsv" if origin.found.get("delimiter") == "tab" else origin.found["format"]
    return sorted(_FORMATS, key=lambda format: format != same)


def table_file(review: Review, source: ReviewFile, suffix: str) -> bytes:
    """A file with its corrected topics, in the format of `suffix`. The new file also gets the tagger's answers."""
    ledger = review.ledger
    table = corrected_table(ledger, source)
    if suffix != "parquet" and source.topic_columns and class_names_of(table, name := source.topic_columns[0]):
        topics = _tags(ledger, source)  # only Parquet names its numbers
        table = table.set_column(table.column_names.index(name), name, pa.array(topics, pa.list_(TEXT)))
    if source is review.documents.new:
        table = tagged_table(review.round.tagger, replace(source.dataset, table=table))
    tagged = ((review.documents.all[position].key, ledger.topics[position]) for position in _positions(ledger, source))
    record_export(tagged, ledger.identity_of, review.store)
    if source.origin.sheet is not None and suffix in ("xlsx", "xlsm"):
        return _written(suffix, lambda path: _write_workbook(source, path, table))
    if suffix in ("json", "jsonl", "parquet") and has_marks(source):  # these are written with the columns' names
        return _written(suffix, lambda path: write_file(path, [table.rename_columns(column_names(header_of(table)))]))
    return _written(suffix, lambda path: write_like(source.origin, path, [table]))


def topic_list_file(review: Review) -> bytes:
    """Every topic as it is now, as a CSV file that `train` and `review` read."""
    ledger = review.ledger
    names = sorted(ledger.topic_counts)
    ids = {"id": list(map(ledger.tag_of, names))} if ledger.files.names_of_ids else {}
    table = pa.table({**ids, "name": names, "description": list(map(ledger.description_of, names))})
    record_list_export(names, ledger.identity_of, review.store)
    return _written("csv", lambda path: write_file(path, [table]))


def model_file(review: Review) -> bytes:
    """The latest tagger, as a model file."""
    return _written("topicset", review.round.tagger.save)


def _positions(ledger: Ledger, source: ReviewFile) -> list[int]:
    """The position among the review's documents of each of a file's rows."""
    documents = ledger.documents
    positions = [n for n, document in enumerate(documents.all) if documents.source_of(document) is source]
    return sorted(positions, key=lambda position: documents.all[position].row)


def _tags(ledger: Ledger, source: ReviewFile) -> list[Topics]:
    return ledger.as_tags([ledger.topics[position] for position in _positions(ledger, source)])


def corrected_table(ledger: Ledger, source: ReviewFile) -> pa.Table:
    """The file's rows and columns, in order, with its topics corrected. A file without topics gets a column."""
    topics = _tags(ledger, source)
    if not source.topic_columns:
        return _with_topic_column(source, ledger.documents.first, topics)
    identities = ledger.files.meanings[source is ledger.documents.new]
    new_tags = {tag: ledger.tag_of(ledger.names.name_of(topic)) for tag, topic in identities.items()}
    return with_topics(source, topics, new_tags)


def _with_topic_column(source: ReviewFile, reference: ReviewFile, topics: list[Topics]) -> pa.Table:
    """The new file with a column of topics like the reference's, so that the same flags read both."""
    is_plain = has_marks(reference) or not reference.topic_columns
    name = "topics" if is_plain else reference.topic_columns[0]
    style = Pattern() if is_plain else column_style(reference)
    table = source.dataset.table
    if style == Pattern() or not isinstance(style, Pattern) or style.before:
        return with_columns(table, {name: pa.array(topics, pa.list_(TEXT))})
    table = with_columns(table, {name: pa.nulls(len(table), TEXT)})
    extended = ReviewFile(replace(source.dataset, table=table), table.column_names[-1:], source.origin)
    return in_style(extended, style, topics, {row: names for row, names in enumerate(topics) if names is not None})


def _write_workbook(source: ReviewFile, path: Path, table: pa.Table) -> None:
    """Write the workbook itself, in which only the cells that differ from `table` are replaced."""
    sheet = source.origin.sheet
    assert sheet is not None
    original = pa.concat_tables(with_header_rows([source.dataset.table]))
    table = pa.concat_tables(with_header_rows([table]))
    replaced = [name for name in original.column_names if not table[name].equals(original[name])]
    for name in replaced:
        pairs = zip(values_of(table[name]), values_of(original[name]), strict=True)
        cells = [None if new == old else "" if new is None else new for new, old in pairs]
        table = table.set_column(table.column_names.index(name), name, column_of(cells, kinds_of(cells)))
    headers = zip(original.column_names, header_of(table), header_of(original), strict=False)
    renamed = {name: new for name, new, old in headers if new != old}
    with replacing(path) as stream:
        write_patched(stream, sheet, table, replaced=replaced, headers=renamed, macros=path.suffix == ".xlsm")


def _written(suffix: str, write: Callable[[Path], None]) -> bytes:
    with scratch_folder() as folder:
        path = folder / f"export.{suffix}"
        write(path)
        return path.read_bytes()
