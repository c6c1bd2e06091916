"""Read files for a command, and tell the user what was found in them."""

from collections.abc import Collection, Sequence

from topicset.cli.console import notice, some
from topicset.core.progress import Progress
from topicset.core.wording import counted
from topicset.errors import InputError
from topicset.files.corrections import TaggedCorpus, join
from topicset.files.dataset import Dataset, read_whole
from topicset.files.options import Layout, Options


def show_found(dataset: Dataset) -> None:
    notice(f"{dataset.name}: {' | '.join(f'{what}: {choice}' for what, choice in dataset.found.items())}", "dim")
    if dataset.respelled:
        pairs = (f"{wrong!r} as {right!r}" for wrong, right in dataset.respelled.items())
        notice(f"Spellings that differ only in case or spacing are one topic: read {some(pairs, 5)}.")


def show_untagged(count: int) -> None:
    if count:
        notice(
            f"Left out {counted(count, 'row')} not tagged yet. "
            "If an empty cell means that no topic applies, use --empty-is-no-topic."
        )


def read_tagged(
    files: Sequence[str],
    options: Options,
    progress: Progress,
    layout: Layout | None = None,
    known: Collection[str] = (),
) -> tuple[TaggedCorpus, Layout]:
    """The tagged rows of the files, and the layout of the first."""
    datasets: list[Dataset] = []
    for file in files:
        dataset = read_whole(file, options, datasets[0].layout if datasets else layout, known, progress)
        show_found(dataset)
        known = {*known, *(dataset.cells.meanings.names if dataset.cells else ())}
        datasets.append(dataset)
    corpus = join(datasets)
    if not corpus.topics:
        raise InputError(f"{', '.join(dataset.name for dataset in datasets)}: no row is tagged yet.")
    show_untagged(corpus.untagged)
    if corpus.corrected:
        notice(f"Later files corrected the topics of {counted(corpus.corrected, 'row')}.")
    if conflicts := corpus.conflicts():
        places = (f"{row.file} row {row.number}" for row in map(corpus.row, conflicts[0]))
        notice(f"Duplicates with conflicting tags: {counted(len(conflicts), 'document')}, such as {some(places, 3)}.")
    return corpus, datasets[0].layout
