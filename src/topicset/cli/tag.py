"""topicset tag"""

import sys
from pathlib import Path

from topicset.cli.console import notice, shortened, show_table, working
from topicset.cli.inputs import show_found, show_skipped
from topicset.cli.quality import show_drift
from topicset.cli.request import ModelRequest
from topicset.core.wording import counted, with_name
from topicset.distributed.parts.workers import workers_at
from topicset.distributed.parts.writing import BatchStream, Extension, Written, streamed, write_extended
from topicset.errors import InputError
from topicset.files import names
from topicset.files.dataset import Dataset
from topicset.files.options import Layout, Options
from topicset.files.outputs import TABLE, Outputs
from topicset.files.parts import located_table
from topicset.tagging.familiarity.drift import count_unfamiliar
from topicset.tagging.familiarity.scale import UNFAMILIAR
from topicset.tagging.tagged_table import TableTagger

_ROWS_ON_A_TERMINAL = 200


def run_tag(
    request: ModelRequest,
    file: str,
    output: Path | None,
    options: Options,
    *,
    explain: bool,
    top: int | None,
    cluster: str | None,
) -> None:
    """Write a table with its predicted topics, or show its first rows on a terminal."""
    with working() as progress, located_table(file, options) as files:
        if files.is_folder and output is None:
            raise InputError(f"{file} is a folder of parts. Name a folder for the tagged ones with -o.")
        if cluster is not None and not files.is_folder:
            raise InputError(f"{file}: --cluster tags a folder of Parquet, JSONL or CSV parts.")
        tagger = request.load()
        tagging = TableTagger(tagger, request.min_precision, explain, top)
        outputs = Outputs({TABLE: output}, [request.model, file], Path(file) if files.is_folder else None)
        with streamed(files, options, Layout.from_stored(tagger.layout_)) as stream:
            show_found(stream.first)
            if output is None and sys.stdout.isatty():
                _show_first_rows(tagging, stream)
                return
            outputs.check_replaceable()
            with workers_at(cluster, request.jobs) as workers:
                if workers.is_cluster:
                    tagger.n_jobs = 1
                extension = Extension([tagging], tagging.settings, "Tagging")
                written = write_extended(files, stream, extension, output, workers, progress)
    _show_written(written, output)
    show_drift(written.counts["unfamiliar"], written.counts["rows"], file)


def show_tags(tagging: TableTagger, batch: Dataset) -> None:
    """Show a batch's tags as a table for a person to read."""
    added = {name: column.to_pylist() for name, column in tagging.columns(batch).items()}
    texts = batch.texts if batch.features is None else [f"row {number}" for number in batch.row_numbers]
    familiarity = added.get(names.FAMILIARITY, [1.0] * len(batch))
    topic_names = tagging.tagger.names_
    rows = []
    for row, text in enumerate(texts):
        pairs = zip(added[names.PREDICTED][row], added[names.PROBABILITIES][row], strict=True)
        tags = ", ".join(f"{with_name(topic, topic_names)} {probability:.0%}" for topic, probability in pairs)
        tags = tags or "none"
        if added[names.NEEDS_REVIEW][row]:
            tags += " (review: unfamiliar)" if familiarity[row] < UNFAMILIAR and text.strip() else " (review)"
        evidence = [added[names.EVIDENCE][row]] if tagging.explain else []
        rows.append((shortened(text, 120), tags, *evidence))
    show_table(("Text", "Topics", "Evidence") if tagging.explain else ("Text", "Topics"), rows)
    show_drift(count_unfamiliar(texts, familiarity), len(batch), batch.name)


def _show_first_rows(tagging: TableTagger, stream: BatchStream) -> None:
    show_skipped(stream.first.notices)
    show_tags(tagging, stream.first.head(_ROWS_ON_A_TERMINAL))
    if len(stream.first) > _ROWS_ON_A_TERMINAL or any(stream.rest):
        notice("These are the first rows. To tag them all, write a file with -o, or pipe the output.")


def _show_written(written: Written, output: Path | None) -> None:
    counts = written.counts
    show_skipped(written.notices)
    if counts["kept"]:
        notice(f"Kept {counted(counts['kept'], 'part')} that an earlier run had finished.", "dim")
    tagged = f"Tagged {counted(counts['rows'], 'row')}, with {counts['needs_review']:,} marked for review"
    notice(f"{tagged}; wrote {output}." if output else f"{tagged}.", "green")
