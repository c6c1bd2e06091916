"""topicset train"""

import dataclasses
from collections import Counter
from itertools import chain
from pathlib import Path

from topicset.cli.console import counted, notice, some, working
from topicset.cli.inputs import read_tagged
from topicset.cli.quality import show_measures, show_topics
from topicset.files.options import Options
from topicset.files.writing import check_output
from topicset.metrics import Quality
from topicset.tagger import Tagger

_RARE_BELOW = 5  # documents
_WEAKEST = 5


def run_train(tagger: Tagger, files: list[str], output: Path, options: Options) -> None:
    check_output(output, map(Path, files))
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


def _weakest(quality: Quality) -> list[str]:
    """Topics with enough held-out documents for their F1 to mean something, if there are any."""
    present = {topic: own for topic, own in quality.per_topic.items() if own.support}
    measured = {topic: own for topic, own in present.items() if own.support >= _RARE_BELOW} or present
    return sorted(measured, key=lambda topic: (measured[topic].f1, -measured[topic].support))[:_WEAKEST]
