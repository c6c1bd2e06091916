"""Tune and test one peer on one corpus, or only time it, and write the result as JSON."""

import argparse
import importlib
import json
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.corpora import Split, fit_and_validation, train_and_test
from benchmarks.peers import PEERS, Peer, Scorer, Training
from benchmarks.thresholds import MEASURES, Choice, best_thresholds, is_tagged
from benchmarks.timing import batches, best_of_three, one_at_a_time, tagging_speed, timed

LANGUAGES = {"kirjastonhoitaja": "fi", "livedoor": "ja"}  # the rest are in English
_MOST_STEPS = 3  # beyond an end of the grid


class Trial(NamedTuple):
    """One value of a peer's parameter, on validation data."""

    choices: dict[str, Choice]  # by measure
    seconds: float  # to make the features, fit, and score the validation part


class Learner:
    """A peer with the features of some training documents, which all values of its parameter share."""

    def __init__(self, peer: Peer, split: Split, language: str, scratch: str) -> None:
        binarizer = MultiLabelBinarizer(sparse_output=True)
        y = binarizer.fit_transform(split.topics)
        self.peer = peer
        self.topics = binarizer.classes_.astype(str)
        self.training = Training(split.documents, y, self.topics, language, Path(tempfile.mkdtemp(dir=scratch)))
        self.x, self.transform = peer.features(self.training)

    def fit(self, parameter: Any) -> Scorer:
        return self.peer.fit(self.x, self.training.y, self.training.scratch, parameter)

    def fit_for_texts(self, parameter: Any) -> Scorer:
        score = self.fit(parameter)
        return lambda texts: score(self.transform(texts))


def best_parameter(trials: dict[Any, Trial], measure: str) -> Any:
    return max(trials, key=lambda parameter: trials[parameter].choices[measure].value)


def tune(peer: Peer, train: Split, language: str, scratch: str) -> dict[Any, Trial]:
    """Try each value in the grid. A grid of numbers grows, by its own ratio, while an end is best at example F1."""
    fit, validation = fit_and_validation(train)
    learner, feature_seconds = timed(Learner, peer, fit, language, scratch)
    x, transform_seconds = timed(learner.transform, validation.documents)
    trials = {}

    def attempt(parameter: Any) -> None:
        try:
            scores, seconds = timed(lambda: learner.fit(parameter)(x))
        except RuntimeError as error:
            if "Encountered NaN" in str(error):  # fastText diverged at this learning rate
                return
            raise
        choices = best_thresholds(scores, learner.topics, validation.topics, may_be_empty=not all(train.topics))
        trials[parameter] = Trial(choices, feature_seconds + transform_seconds + seconds)

    for parameter in peer.grid:
        attempt(parameter)
    if isinstance(peer.grid[0], float):
        ratio = peer.grid[1] / peer.grid[0]
        for end, step in (peer.grid[0], 1 / ratio), (peer.grid[-1], ratio):
            for _ in range(_MOST_STEPS):
                if best_parameter(trials, "example_f1") != end:
                    break
                end *= step
                attempt(end)
    return trials


def tune_and_test(peer: Peer, train: Split, test: Split, language: str, scratch: str) -> dict[str, Any]:
    """For each measure, the parameter that is best for it and the test documents' topics at its threshold.

    The timings are single laps, at the parameter for example F1.
    """
    if peer.is_tuned:
        trials = tune(peer, train, language, scratch)
    else:
        trials = {peer.grid[0]: Trial(dict.fromkeys(MEASURES, Choice(value=0.0, threshold=0.0)), seconds=0.0)}
    parameters = {measure: best_parameter(trials, measure) for measure in MEASURES}

    learner, feature_seconds = timed(Learner, peer, train, language, scratch)
    x, transform_seconds = timed(list, map(learner.transform, batches(test.documents)))
    scores = {}
    timings = {}
    for parameter in set(parameters.values()):
        score, fit_seconds = timed(learner.fit, parameter)
        parts, score_seconds = timed(list, map(score, x))
        scores[parameter] = np.concatenate(parts)
        if parameter == parameters["example_f1"]:
            timings["fit"] = feature_seconds + fit_seconds
            timings["per_second"] = len(test.documents) / (transform_seconds + score_seconds)
            timings["one"] = one_at_a_time(lambda texts, score=score: score(learner.transform(texts)), test.documents)
    if peer.is_tuned:
        timings["tuned_fit"] = timings["fit"] + trials[parameters["example_f1"]].seconds

    predictions = {}
    for measure, parameter in parameters.items():
        threshold = trials[parameter].choices[measure].threshold
        tagged = is_tagged(scores[parameter], threshold, may_be_empty=not all(train.topics))
        predictions[measure] = [learner.topics[row].tolist() for row in tagged]
    validation = [(parameter, trial.choices["example_f1"].value) for parameter, trial in trials.items()]
    return {"parameters": parameters, "predictions": predictions, "validation_f1": validation, **timings}


def time_at(
    parameter: Any, peer: Peer, train: Split, test: Split, language: str, scratch: str, *, with_tuning: bool
) -> dict[str, float]:
    """Tuning counts as one more fit and its scores for the validation part, however large the grid is."""

    def trained(split: Split) -> Scorer:
        return Learner(peer, split, language, scratch).fit_for_texts(parameter)

    score, seconds = best_of_three(lambda: trained(train))
    timings = {"fit": seconds, **tagging_speed(lambda texts: score(texts) > 0, test.documents)}
    if with_tuning:
        fit, validation = fit_and_validation(train)
        timings["tuned_fit"] = seconds + best_of_three(lambda: trained(fit)(validation.documents))[1]
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("out", type=Path)
    parser.add_argument("--time", type=json.loads, metavar="PARAMETER", help="only time the peer, at this value")
    parser.add_argument("--with-tuning", action="store_true", help="also time its tuning")
    arguments = parser.parse_args()
    peer = PEERS[arguments.peer]
    importlib.import_module(peer.module)
    train, test = train_and_test(arguments.data, arguments.corpus)
    language = LANGUAGES.get(arguments.corpus, "en")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.time is None:
            result = tune_and_test(peer, train, test, language, scratch)
        else:
            result = time_at(arguments.time, peer, train, test, language, scratch, with_tuning=arguments.with_tuning)
    arguments.out.write_text(json.dumps(result))


if __name__ == "__main__":
    main()
