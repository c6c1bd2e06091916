"""Starting with few tags or none: proposing topics, and learning from names, untagged texts and a teacher.

The teacher comes from the Hugging Face Hub.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import silhouette_score

import topicset
from benchmarks.remembered_embeddings import ENCODER
from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import LARGE, LONG, SHORT, SMALL, WIDE, Bench, Feature, Part, seconds
from benchmarks.sweep.commands import peer_command
from benchmarks.sweep.formats import written
from benchmarks.sweep.processes import command_seconds
from topicset.features.encoder import Encoder

CHOSEN_K_MEANS = "scikit-learn's k-means, with the count chosen by silhouette"
SELF_TRAINING = "two rounds of self-training with scikit-learn's linear SVM"

_COUNTS = 5, 10, 20, 40  # of clusters
_SAMPLE = 5_000  # texts that are clustered
_ROUNDS = 2
_TAGGED_SHARE = 0.05
_DESCRIPTION_WORDS = 8
_ENCODER_BATCH = 32


def peer_proposal(bench: Bench) -> float:
    """Cluster a sample for each count, keep the best, and put every text in a cluster."""

    def propose() -> np.ndarray:
        rows = yardsticks.vectorizer_for(bench, TfidfVectorizer).fit_transform(bench.test.texts)
        sample = rows[:_SAMPLE]
        models = [KMeans(count, n_init=1, max_iter=10, random_state=0).fit(sample) for count in _COUNTS]
        return max(models, key=lambda model: silhouette_score(sample, model.labels_)).predict(rows)

    return bench.once("proposal", lambda: seconds(propose))


def _propose(bench: Bench) -> tuple[float, float]:
    return seconds(lambda: topicset.propose(bench.test.texts, n_jobs=1)), peer_proposal(bench)


def _propose_command(bench: Bench) -> tuple[float, float]:
    ours = command_seconds(bench, "propose", written(bench, "csv")[0], "-o", bench.folder / "proposed.csv")
    return ours, peer_command(bench, peer_proposal(bench))


def _descriptions(bench: Bench) -> dict[str, str]:
    """Each topic is described by the start of a text that has it."""
    described = zip(bench.test.texts, bench.test.topics, strict=True)
    return {topics[0]: " ".join(text.split()[:_DESCRIPTION_WORDS]) for text, topics in described}


def _few_tags(bench: Bench, share: float) -> list[list[str] | None]:
    n_tagged = int(share * len(bench.train.topics))
    return [topics if row < n_tagged else None for row, topics in enumerate(bench.train.topics)]


def peer_self_training(bench: Bench, share: float) -> float:
    """Fit to the descriptions and the tags; then guess the topics and fit again, twice. It measures nothing."""

    def self_train() -> float:
        descriptions = _descriptions(bench)
        n_tagged = int(share * len(bench.train.topics))
        texts = [*descriptions.values(), *bench.train.texts[:n_tagged]]
        topics = [*([topic] for topic in descriptions), *bench.train.topics[:n_tagged]]
        untagged = bench.train.texts[n_tagged:]
        _, first_fit = yardsticks.fit_svm(bench, Part(None, texts, topics))
        model, later_fit = yardsticks.linear_svm(bench)  # as costly as a fit to the guesses
        return first_fit + _ROUNDS * (seconds(lambda: model.predict(untagged)) + later_fit)

    return bench.once(("self-training", share), self_train)


def _peer_teaching(bench: Bench) -> float:
    """Embed in padded batches of like length, and fit ridge regression to the descriptions' and tagged vectors."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    fetched = partial(hf_hub_download, ENCODER, revision=Encoder(ENCODER).revision)
    graph_file = fetched("onnx/model.onnx")
    tokenizer_file = fetched("tokenizer.json")
    descriptions = _descriptions(bench)

    def teach() -> np.ndarray:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(graph_file, options)
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding = None
        tokenizer = tokenizer.compile()
        token_ids = [
            tokenizer.encode(text).ids for text in [*descriptions.values(), *sorted(bench.train.texts, key=len)]
        ]
        vectors = []
        for first in range(0, len(token_ids), _ENCODER_BATCH):
            batch = token_ids[first : first + _ENCODER_BATCH]
            ids = np.array([np.pad(row, (0, max(map(len, batch)) - len(row))) for row in batch], np.int64)
            mask = np.sign(ids)
            [states, *_] = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
            vectors.append((states * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True))
        stacked = np.concatenate(vectors)
        return RidgeClassifier().fit(stacked[: len(descriptions)], list(descriptions)).predict(stacked)

    return bench.once("teaching", lambda: seconds(teach) + yardsticks.linear_svm(bench)[1])


def _fit(share: float, teacher: str | None, bench: Bench) -> tuple[float, float]:
    tagger = topicset.Tagger(n_jobs=1, teacher=teacher)
    ours = seconds(partial(tagger.fit, bench.train.texts, _few_tags(bench, share), _descriptions(bench)))
    return ours, _peer_teaching(bench) if teacher else peer_self_training(bench, share)


def _train_command(teacher: str | None, bench: Bench) -> tuple[float, float]:
    descriptions = _descriptions(bench)
    topic_list = bench.folder / "topics.csv"
    pyarrow.csv.write_csv(
        pa.table({"name": list(descriptions), "description": list(descriptions.values())}), topic_list
    )
    flags = ["--topics", "none", "--topic-list", topic_list, *(["--teacher", teacher] if teacher else [])]
    ours = command_seconds(bench, "train", written(bench, "csv", "train")[0], *flags, "-o", bench.folder / "first")
    return ours, peer_command(bench, _peer_teaching(bench) if teacher else peer_self_training(bench, 0))


_CASES = SMALL, "base", LARGE, SHORT, LONG, "Chinese", WIDE
_CUT = {LARGE: 20_000, WIDE: 2_000}
_TEACHING = "onnxruntime, ridge regression and scikit-learn's linear SVM"
FEATURES = [
    Feature("propose", CHOSEN_K_MEANS, _propose, _CASES),
    Feature("CLI propose", CHOSEN_K_MEANS, _propose_command, (SMALL, LARGE)),
    Feature("untagged fit, names alone", SELF_TRAINING, partial(_fit, 0, None), _CASES, _CUT),
    Feature("untagged fit, 5% tagged", SELF_TRAINING, partial(_fit, _TAGGED_SHARE, None), _CASES, _CUT),
    Feature("CLI train, names alone", SELF_TRAINING, partial(_train_command, None), (SMALL, LARGE), _CUT),
    Feature("teacher fit, 5% tagged", _TEACHING, partial(_fit, _TAGGED_SHARE, ENCODER), (SMALL, SHORT), {SHORT: 1_000}),
    Feature("CLI train --teacher", _TEACHING, partial(_train_command, ENCODER), (SMALL,)),
]
