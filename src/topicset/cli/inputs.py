"""Read files for a command, and tell the user what was found in them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from topicset.cli.console import notice
from topicset.core.progress import Progress
from topicset.core.wording import abridged, counted
from topicset.distributed.parts.reading import PartedTable, read_tables
from topicset.distributed.parts.training import TaggedParts, training_set
from topicset.distributed.parts.workers import THIS_PROCESS, Workers
from topicset.errors import InputError
from topicset.files.corrections import NoTagsError, TaggedCorpus
from topicset.files.dataset import Dataset
from topicset.files.options import Layout, Options
from topicset.files.topic_list import TopicList

EMPTY_CELLS = "If an empty cell means that no topic applies, use --empty-is-no-topic."

_NOTICES_SHOWN = 12


def show_found(dataset: Dataset) -> None:
    """Show the format and the columns that were found in a file."""
    choices = " | ".join(f"{subject}: {choice}" for subject, choice in dataset.found.items())
    notice(f"{dataset.name}: {choices}", "dim")
    if dataset.respelled:
        pairs = (f"{wrong!r} as {right!r}" for wrong, right in dataset.respelled.items())
        notice(f"Spellings that differ only in case, spacing or a stray mark are one topic: read {abridged(pairs, 5)}.")


def show_skipped(notices: Sequence[str]) -> None:
    """Show what reading skipped. A folder of many parts may have a notice for each."""
    for sentence in notices[:_NOTICES_SHOWN]:
        notice(sentence)
    if len(notices) > _NOTICES_SHOWN:
        notice(f"Not shown: {counted(len(notices) - _NOTICES_SHOWN, 'more notice')} of what was skipped.")


def show_table_read(table: PartedTable) -> None:
    """Show what was found in a table, and what was skipped."""
    show_found(table.first)
    show_skipped(table.notices)


def announced(tables: Iterable[PartedTable]) -> Iterator[PartedTable]:
    """Pass tables on, showing each as soon as it has been read."""
    for table in tables:
        show_table_read(table)
        yield table


def read_tagged(
    file: str, options: Options, progress: Progress, layout: Layout | None = None, known_topics: Collection[str] = ()
) -> TaggedCorpus:
    """Read the tagged rows of a file, and say how many others were left out."""
    [corpus] = read_for_training([file], options, progress, layout, known_topics).shards.values()
    if corpus.untagged:
        show_left_out(corpus.untagged)
    return corpus


def read_for_training(
    files: Sequence[str],
    options: Options,
    progress: Progress,
    layout: Layout | None = None,
    known_topics: Collection[str] = (),
    workers: Workers = THIS_PROCESS,
    *,
    needs_tags: bool = True,
) -> TaggedParts:
    """Read the tagged and untagged rows of the files, and show what in them would mislead."""
    tables = list(announced(read_tables(files, options, workers, progress, layout, known_topics, needs_topics=True)))
    tagged = training_set(tables, workers, needs_tags=needs_tags)
    for table in tables:
        if len(tables) > 1 and not table.first.topic_columns:
            notice(f"{table.first.name}: no column looks like topics, so its rows count as not tagged yet.")
    if needs_tags and not tagged.shards.total(len):
        raise NoTagsError(f"{', '.join(files) if len(files) > 1 else tagged.first.name}: no row is tagged yet.")
    if not workers.is_cluster:
        _show_disagreements(*tagged.shards.values())
    return tagged


def check_against_list(tags: Collection[str], listed: TopicList, *, is_named: bool) -> None:
    """Name the tags that the topic list lacks.

    A column that was only taken for the topics, and has none from the list, is refused: it may hold something else.
    """
    unlisted = sorted(set(listed.spellings(tags).values()) - set(listed.topics))
    if unlisted and len(unlisted) == len(tags) and not is_named:
        raise InputError(
            f"None of the tags ({abridged(unlisted, 3)}) is in the topic list. If the rows are not tagged, "
            "use --topics none. If these are further topics, name their column with --topics."
        )
    if unlisted:
        notice(f"Not in the topic list, and learnt as well: {counted(len(unlisted), 'topic')} ({abridged(unlisted)}).")


def show_left_out(n_untagged: int, reason: str = "") -> None:
    """Say that untagged rows were not used."""
    notice(f"Left out {counted(n_untagged, 'row')} not tagged yet{reason}. {EMPTY_CELLS}")


def _show_disagreements(corpus: TaggedCorpus) -> None:
    if corpus.corrected:
        notice(f"Later files corrected the topics of {counted(corpus.corrected, 'row')}.")
    if conflicts := corpus.conflicts():
        places = (f"{row.file} row {row.number}" for row in map(corpus.row, conflicts[0]))
        documents = counted(len(conflicts), "document")
        notice(f"Duplicates with conflicting tags: {documents}. The first is at {abridged(places, 3)}.")
