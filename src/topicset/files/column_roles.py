"""Settle which of a table's columns are its text, its features and its topics."""

from collections.abc import Sequence

import pyarrow as pa

from topicset.core.wording import abridged, counted
from topicset.errors import InputError
from topicset.files import columns
from topicset.files.column_kinds import column_kinds
from topicset.files.names import key_of
from topicset.files.source import Batch, Source
from topicset.files.texts import text_columns
from topicset.files.topics.columns import columns_like, named_topic_columns, topic_columns


def choose_columns(source: Source, batch: Batch, *, with_topics: bool) -> list[str]:
    """Settle `source.layout`, and return the columns of topics."""
    layout = source.layout
    options = source.options
    table = batch.table.drop_columns(columns.ignored_columns(batch.table, options.ignore))
    in_path = set() if with_topics else set(map(key_of, source.partition))
    no_topics = _says_none(options.topics, table)
    with_topics &= not no_topics
    topics = named_topic_columns(
        table, [name for name in options.topics if key_of(name) not in in_path and not no_topics]
    )
    has_features = batch.features is not None or bool(layout.all_features)
    no_text = _says_none(options.text, table)
    other_prose: list[str] = []
    if options.text and not no_text:
        layout.text = columns.named_columns(table, options.text, "--text")
    elif has_features or no_text:
        layout.text = []
    else:
        layout.text, other_prose = text_columns(table, topics, layout.text)
    if with_topics and not topics and layout.text:
        topics = columns_like(table, options.earlier_topics, layout.text)
    if with_topics and not topics and (layout.text or batch.features is not None or not options.is_search):
        topics = topic_columns(table, [*layout.text, *layout.all_features], has_text=bool(layout.text))
    if left_out := [name for name in other_prose if name not in topics]:
        prose = f"{counted(len(left_out), 'column')} of prose ({columns.quoted(left_out)})"
        source.notices.add(f"Left out {prose}. To choose the text, give --text for each of its columns.")
    if layout.all_features:
        purpose = "the search; to leave it out, give --ignore" if options.is_search else "the model's features"
        layout.features = columns.named_columns(table, layout.features, purpose)
        layout.other_features = columns.named_columns(table, layout.other_features, purpose)
    elif not layout.text and not has_features:
        _choose_features(source, table, topics)
    for role, names in ("text", layout.text), ("features", layout.all_features), ("topics", topics):
        if names:
            source.found[role] = abridged(names, 12)
    return topics


def _choose_features(source: Source, table: pa.Table, topics: list[str]) -> None:
    """Settle the layout of a table that has no text, and name the columns that are left out."""
    if source.options.is_search:
        left_out = columns.unsearched_columns(table)
    else:
        left_out = columns.left_out_by_name(
            table, [name for name in columns.likely_topics(table) if name not in topics]
        )
    kinds = column_kinds(table, columns.free_columns(table, [*topics, *left_out, source.options.id or ""]))
    if not kinds.numbers and not kinds.categories:
        raise InputError(f"no column looks like text. {columns.listing(table.column_names)} Name one with --text.")
    source.layout.features = kinds.numbers
    source.layout.other_features = [*kinds.categories, *kinds.dates]
    left_out = kinds.left_out | left_out
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name, why in left_out.items() if why == reason]
        source.notices.add(f"Left out of the features: {columns.quoted(names)} ({reason}).")


def _says_none(named: Sequence[str], table: pa.Table) -> bool:
    """Whether a flag such as --topics none switches its role off. A column may really be called none."""
    return list(named) == ["none"] and "none" not in table.column_names
