"""topicset evaluate"""

import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path

from topicset.cli.against import Verdict
from topicset.cli.console import notice, say, show_json, working
from topicset.cli.inputs import read_tagged
from topicset.cli.quality import show_drift, show_measures, show_ranking, show_topics
from topicset.cli.request import ModelRequest
from topicset.core.wording import abridged, counted
from topicset.files.options import Layout, Options
from topicset.files.outputs import REPORT, Outputs
from topicset.files.topic_list import TopicList
from topicset.metrics import Quality, evaluate, evaluate_ranking, weakest_topics
from topicset.reports.evaluation import Evaluation, write_evaluation
from topicset.tagging.blend.goals import GOALS
from topicset.tagging.familiarity.drift import count_unfamiliar
from topicset.tagging.topic_names import as_ids

_MOST_TOPICS_SHOWN = 30  # so that the measures stay on the screen
_WEAKEST_SHOWN = 5


def run_evaluate(
    request: ModelRequest,
    file: str,
    options: Options,
    *,
    as_json: bool,
    report: Path | None = None,
    top: int = 5,
    against: Path | None = None,
) -> None:
    """Measure a model on a tagged file, and show the result. Exit with 1 if it is worse than the one `against`."""
    Outputs({REPORT: report}, filter(None, [request.model, file, against])).check_replaceable()
    with working() as progress:
        tagger = request.load()
        known_topics = TopicList.of_model(tagger.topics_, tagger.names_).ids_and_names
        corpus = read_tagged(file, options, progress, Layout.from_stored(tagger.layout_), known_topics)
        corpus.topics = list(map(list, as_ids(corpus.topics, tagger.topics_, tagger.names_)))
        tags = tagger.tag(corpus.texts, min_precision=request.min_precision)
        predicted = tags.topics
        n_unfamiliar = count_unfamiliar(corpus.texts, tags.familiarity)
        ranking = evaluate_ranking(corpus.topics, tagger.tag(corpus.texts, top=top).topics, top)
        quality = evaluate(corpus.topics, predicted)
        was_trained_on = tagger.was_trained_on(corpus.texts)
        verdict = None
        if against is not None:
            verdict = Verdict.of(request._replace(model=against), tagger, corpus, predicted, was_trained_on)
    in_training = int(was_trained_on.sum())
    unseen = sorted(quality.per_topic.keys() - tagger.topics_)
    warnings = [*_warnings(unseen, in_training), *(verdict.warnings() if verdict else ())]
    for warning in warnings:
        notice(warning)
    show_drift(n_unfamiliar, quality.documents, file)
    settings = list(_settings(request, tagger.goal))
    weakest = weakest_topics(quality, _WEAKEST_SHOWN, set(unseen))
    if report is not None:
        measures_familiarity = tags.familiarity[0] is not None
        evaluation = Evaluation(
            tagger,
            corpus.texts,
            corpus.topics,
            predicted,
            quality,
            ranking,
            weakest,
            n_unfamiliar if measures_familiarity else None,
        )
        notes = [*([verdict.sentence()] if verdict else ()), *settings, *warnings]
        write_evaluation(report, evaluation, model=request.model.name, file=Path(file).name, notes=notes)
        notice(f"Wrote {report}.", "green")
    if as_json:
        extras = {
            "goal": tagger.goal if tagger.method == "auto" else None,
            "min_precision": request.min_precision,
            "weakest_topics": weakest,
            "unseen_topics": unseen,
            "documents_in_training": in_training,
            "unfamiliar": n_unfamiliar,
            **({"against": verdict.as_json_object()} if verdict else {}),
        }
        show_json(dataclasses.asdict(quality) | dataclasses.asdict(ranking) | extras)
    else:
        show_measures(f"Quality on {counted(quality.documents, 'document')}", quality)
        for setting in settings:
            say(setting)
        show_ranking(ranking)
        _show_commonest_topics(quality, tagger.names_)
        if weakest:
            show_topics("Weakest topics", quality, weakest, tagger.names_)
        if verdict:
            verdict.show(tagger.names_)
    if verdict and verdict.is_worse:
        sys.exit(1)


def _show_commonest_topics(quality: Quality, names: dict[str, str]) -> None:
    topics = sorted(quality.per_topic, key=lambda topic: -quality.per_topic[topic].support)
    title = "Topics"
    if len(topics) > _MOST_TOPICS_SHOWN:
        title = f"The {_MOST_TOPICS_SHOWN} commonest topics (--report and --json have all)"
    show_topics(title, quality, topics[:_MOST_TOPICS_SHOWN], names)


def _settings(request: ModelRequest, goal: str) -> Iterator[str]:
    """What shaped the figures besides the model, and a goal of its own that a reader would not expect."""
    if request.goal is not None:
        yield f"The sets were chosen for --goal {goal}. Another goal gives other figures."
    elif goal != GOALS[0]:
        yield f"The sets were chosen for the goal that the model was trained with, {goal}."
    if request.min_precision is not None:
        yield f"Unsure tags were withheld for --min-precision {request.min_precision}, and count as missed."


def _warnings(unseen: list[str], in_training: int) -> Iterator[str]:
    if unseen:
        yield f"Never seen in training, so counted as missed: {counted(len(unseen), 'topic')} ({abridged(unseen, 20)})."
    if in_training:
        yield f"Also in the training data, which flatters the result: {counted(in_training, 'document')}."
