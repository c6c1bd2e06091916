"""topicset evaluate"""

import dataclasses
import json

from topicset.cli.console import counted, notice, results, some, working
from topicset.cli.inputs import read_tagged
from topicset.cli.quality import show_measures, show_topics
from topicset.cli.request import Request
from topicset.files.options import Layout, Options
from topicset.metrics import evaluate

_MOST_TOPICS_SHOWN = 100


def run_evaluate(request: Request, file: str, options: Options, *, as_json: bool) -> None:
    with working() as progress:
        tagger = request.load()
        corpus, _ = read_tagged([file], options, progress, Layout.from_stored(tagger.layout_), tagger.topics_)
        quality = evaluate(corpus.topics, tagger.predict(corpus.texts, min_precision=request.min_precision))
        in_training = int(tagger.was_trained_on(corpus.texts).sum())
    unseen = sorted(quality.per_topic.keys() - tagger.topics_)
    if unseen:
        notice(f"Never seen in training, so counted as missed: {counted(len(unseen), 'topic')} ({some(unseen, 20)}).")
    if in_training:
        notice(f"Also in the training data, which flatters the result: {counted(in_training, 'document')}.")
    if as_json:
        extras = {"unseen_topics": unseen, "documents_in_training": in_training}
        results.out(json.dumps(dataclasses.asdict(quality) | extras, indent=2))
        return
    show_measures(f"Quality on {counted(quality.documents, 'document')}", quality)
    topics = sorted(quality.per_topic, key=lambda topic: -quality.per_topic[topic].support)
    title = (
        "Topics" if len(topics) <= _MOST_TOPICS_SHOWN else f"The {_MOST_TOPICS_SHOWN} commonest topics (--json has all)"
    )
    show_topics(title, quality, topics[:_MOST_TOPICS_SHOWN])
