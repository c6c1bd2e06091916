"""topicset train"""

import dataclasses
from collections import Counter
from itertools import chain
from pathlib import Path

import pyarrow as pa

from topicset.cli.console import notice, say, shortened, show_table, some, working
from topicset.cli.inputs import read_tagged
from topicset.cli.quality import show_measures, show_topics
from topicset.files.cells import TEXT
from topicset.files.corrections import Corpus
from topicset.files.options import Options
from topicset.files.writing import check_output, output_format, write_file
from topicset.labeling.review import Suspect
from topicset.metrics import Quality
from topicset.tagger import Tagger
from topicset.wording import counted

_RARE_BELOW = 5  # documents
_WEAKEST = 5


def run_train(tagger: Tagger, files: list[str], output: Path, options: Options, suspects: Path | None = None) -> None:
    check_output(output, map(Path, files))
    if suspects is not None:
        output_format(suspects)
        check_output(suspects, [output, *map(Path, files)])
    with working() as progress:
        corpus, layout = read_tagged(files, options, progress)
        tagger.fit(corpus.texts, corpus.topics, progress=progress)
    tagger.layout_ = dataclasses.asdict(layout)
    tagger.save(output)

    uses = Counter(chain.from_iterable(corpus.topics))
    if rare := [topic for topic in tagger.topics_ if uses[topic] < _RARE_BELOW]:
        notice(
            f"Too rare to learn well, with under {_RARE_BELOW} documents: {counted(len(rare), 'topic')} ({some(rare)})."
        )
    notice(
        f"Learnt {counted(len(uses), 'topic')} from {counted(len(corpus.topics), 'document')}; wrote {output}.", "green"
    )
    assert tagger.quality_ is not None
    show_measures(f"Quality on {counted(tagger.quality_.documents, 'held-out document')}", tagger.quality_)
    show_topics("Weakest topics", tagger.quality_, _weakest(tagger.quality_))
    _show_suspects(tagger.suspects_, corpus)
    if suspects is not None:
        write_file(suspects, [_suspects_table(tagger.suspects_, corpus)])


def _weakest(quality: Quality) -> list[str]:
    """Topics with enough held-out documents for their F1 to mean something, if there are any."""
    present = {topic: own for topic, own in quality.per_topic.items() if own.support}
    measured = {topic: own for topic, own in present.items() if own.support >= _RARE_BELOW} or present
    return sorted(measured, key=lambda topic: (measured[topic].f1, -measured[topic].support))[:_WEAKEST]


def _show_suspects(suspects: list[Suspect], corpus: Corpus) -> None:
    if suspects:
        say()
        say(f"Tags may be wrong in {counted(len(suspects), 'row')} (--suspects writes them all)", "bold")
        rows = _suspects_table(suspects[:_WEAKEST], corpus).to_pylist()
        cells = ((row["row"], shortened(row["text"], 80), some(row["topics"]), some(row["suggested"])) for row in rows)
        show_table(("Row", "Text", "Tagged", "Suggested"), cells)


def _suspects_table(suspects: list[Suspect], corpus: Corpus) -> pa.Table:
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
    rows = []
    for row, missing, doubtful, confidence in suspects:
        text, topics = corpus.texts[row] if isinstance(corpus.texts, list) else "", corpus.topics[row]
        suggested = [topic for topic in topics if topic not in doubtful] + missing
        rows.append(
            dict(zip(schema, (*corpus.places[row], text, topics, suggested, round(confidence, 4)), strict=True))
        )
    return pa.Table.from_pylist(rows, pa.schema(schema))
