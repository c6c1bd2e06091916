"""topicset train"""

import dataclasses
from collections import Counter
from itertools import chain
from pathlib import Path

import pyarrow as pa

from topicset.cli.console import notice, say, shortened, show_table, some, working
from topicset.cli.inputs import read_tagged, show_found, show_untagged
from topicset.cli.output import check_table_output
from topicset.cli.parts import files_of, spreading
from topicset.cli.quality import show_measures, show_topics
from topicset.core.progress import Progress
from topicset.core.wording import counted
from topicset.distributed.parts.reading import read_parts
from topicset.distributed.parts.training import Learnt, train_on_parts
from topicset.errors import InputError
from topicset.files.cells import TEXT
from topicset.files.corrections import Row
from topicset.files.options import Options
from topicset.files.parts import parts_of
from topicset.files.writing import check_output, write_file
from topicset.metrics import Quality
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger, check_options

_RARE_BELOW = 5  # documents
_WEAKEST = 5


def run_train(
    tagger: Tagger,
    files: list[str],
    output: Path,
    options: Options,
    suspects: Path | None = None,
    cluster: str | None = None,
) -> None:
    check_options(tagger, on_cluster=cluster is not None)
    inputs = [path for file in files for path in parts_of(file, options) or [Path(file)]]
    check_output(output, inputs)
    if suspects is not None:
        check_table_output(suspects, [output, *inputs])
    with working() as progress:
        if cluster is None:
            learnt = _train_here(tagger, files, options, progress)
        else:
            learnt = _train_on(cluster, tagger, files, options, progress)
    tagger.save(output)

    if rare := [topic for topic in tagger.topics_ if learnt.uses[topic] < _RARE_BELOW]:
        notice(
            f"Too rare to learn well, with under {_RARE_BELOW} documents: {counted(len(rare), 'topic')} ({some(rare)})."
        )
    notice(
        f"Learnt {counted(len(learnt.uses), 'topic')} from {counted(learnt.documents, 'document')}; wrote {output}.",
        "green",
    )
    assert tagger.quality_ is not None
    show_measures(f"Quality on {counted(tagger.quality_.documents, 'held-out document')}", tagger.quality_)
    show_topics("Weakest topics", tagger.quality_, _weakest(tagger.quality_))
    doubted = _suspects_table(tagger.suspects_, learnt.suspects)
    _show_suspects(doubted)
    if suspects is not None:
        write_file(suspects, [doubted])


def _train_here(tagger: Tagger, files: list[str], options: Options, progress: Progress) -> Learnt:
    corpus, layout = read_tagged(files, options, progress)
    pa.default_memory_pool().release_unused()  # Arrow would hold on to the room that the files' tables took
    tagger.fit(corpus.documents, corpus.topics, progress=progress)
    tagger.layout_ = dataclasses.asdict(layout)
    suspects = [corpus.row(suspect.row) for suspect in tagger.suspects_]
    return Learnt(len(corpus.topics), corpus.untagged, Counter(chain.from_iterable(corpus.topics)), suspects)


def _train_on(cluster: str, tagger: Tagger, files: list[str], options: Options, progress: Progress) -> Learnt:
    if len(files) > 1:
        raise InputError("--cluster trains on one folder of parts. It does not apply corrections from later files.")
    paths = files_of(files[0], options)
    with spreading(cluster, tagger.n_jobs) as spread:
        parts = read_parts(spread(paths), options, None, with_topics=True, progress=progress)
        show_found(parts.first)
        learnt = train_on_parts(tagger, parts, progress)
    show_untagged(learnt.untagged)
    return learnt


def _weakest(quality: Quality) -> list[str]:
    """Topics with enough held-out documents for their F1 to mean something, if there are any."""
    present = {topic: own for topic, own in quality.per_topic.items() if own.support}
    measured = {topic: own for topic, own in present.items() if own.support >= _RARE_BELOW} or present
    return sorted(measured, key=lambda topic: (measured[topic].f1, -measured[topic].support))[:_WEAKEST]


def _show_suspects(suspects: pa.Table) -> None:
    if len(suspects):
        say()
        say(f"Tags may be wrong in {counted(len(suspects), 'row')} (--suspects writes them all)", "bold")
        rows = suspects[:_WEAKEST].to_pylist()
        cells = ((row["row"], shortened(row["text"], 80), some(row["topics"]), some(row["suggested"])) for row in rows)
        show_table(("Row", "Text", "Tagged", "Suggested"), cells)


def _suspects_table(suspects: list[Suspect], rows: list[Row]) -> pa.Table:
    """With its topics put right, it can follow the training files as a corrections file."""
    names = pa.list_(TEXT)
    schema = {
        "file": TEXT,
        "row": pa.int64(),
        "text": TEXT,
        "topics": names,
        "suggested": names,
        "confidence": pa.float64(),
    }
    records = []
    for (_, missing, doubtful, confidence), row in zip(suspects, rows, strict=True):
        suggested = [topic for topic in row.topics if topic not in doubtful] + missing
        records.append(dict(zip(schema, (*row, suggested, round(confidence, 4)), strict=True)))
    return pa.Table.from_pylist(records, pa.schema(schema))
