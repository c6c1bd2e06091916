import os
import signal

import numpy as np
import pyarrow as pa
import pytest

import topicset
from benchmarks.generated import Recipe, corpus
from topicset import Tagger, evaluate
from topicset.core.progress import silent
from topicset.core.rows import rows_from_matrix
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.distributed.cluster import ClusterShards
from topicset.distributed.parts.reading import read_parts
from topicset.distributed.parts.training import train_on_parts
from topicset.features.fitting import fit_plain
from topicset.files.options import Options
from topicset.files.parts import tables_in
from topicset.tagging import dealing
from topicset.tagging.methods.mml import training as mml
from topicset.tagging.methods.mml.rounds import Stop


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(dealing, "_SMALLEST_SHARD", 100)


@pytest.fixture(scope="module")
def unseen():
    return corpus(Recipe(10_000, n_topics=12, length=20, n_words=5000, seed=1))


def example_f1(tagger, unseen):
    return evaluate(unseen[1], tagger.predict(unseen[0])).example_f1


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("n_shards", [2, 5])
def test_merged_updates_reach_the_optimum_of_one_shard(n_shards, loss):
    random = np.random.default_rng(n_shards)
    is_present = random.random((90, 12)) < np.geomspace(0.02, 1, 12)  # so that the features' dampings differ
    x, y = is_present * random.normal(size=(90, 12)) / 2, random.random((90, 4)) < 0.3
    settings = mml.SolverSettings(loss=loss, bias=0.5, stop=Stop(1e-4, 5000))

    def solved(count):
        rows, sets, weights = (Shards(np.array_split(whole, count)) for whole in (x, y, np.ones(90)))
        examples = mml.Examples(rows.map(rows_from_matrix), sets.map(TopicSets.from_matrix), weights)
        return mml.train(examples, (12, 4), settings, random)

    one, several = solved(1), solved(n_shards)
    assert several.convergence.converged
    assert several.convergence.objective == pytest.approx(one.convergence.objective, rel=2e-4)
    assert several.model.weights.dense == pytest.approx(one.model.weights.dense, abs=0.03)


def test_mml_on_a_cluster_reaches_the_local_objective(client, generated):
    featurizer, rows = fit_plain(generated["text"].to_pylist(), "log-tfidf")
    sets = TopicSets.from_names(generated["topics"].to_pylist(), [f"topic-{n}" for n in range(12)])
    settings, halves = (
        mml.SolverSettings(stop=Stop(0.005, 1000), rank_tolerance=3e-3),
        np.split(np.arange(6000), 2),
    )
    spread = (ClusterShards.on(client, [whole.take(half) for half in halves]) for whole in (rows, sets, np.ones(6000)))
    local, distributed = (
        mml.train(examples, (featurizer.n_features, 12), settings, np.random.default_rng(0)).convergence
        for examples in (mml.Examples(rows, sets, np.ones(6000)), mml.Examples(*spread))
    )
    assert distributed.rounds > 1
    assert distributed.objective == pytest.approx(local.objective, rel=0.01)


@pytest.mark.parametrize("method", ["auto", "mml", "svm"])
def test_a_cluster_trains_as_good_a_model(method, cli, generated, write_parts, address, unseen):
    write_parts("in", generated, 7, (".parquet", ".jsonl"))
    cli("train", "in", "-o", "here.topicset", "--method", method)
    shown = cli("train", "in", "-o", "there.topicset", "--method", method, "--cluster", address)
    assert "12 topics from 6,000 documents" in shown.err
    here, there = Tagger.load("here.topicset"), Tagger.load("there.topicset")
    assert example_f1(there, unseen) == pytest.approx(example_f1(here, unseen), abs=0.005)
    assert there.layout_ == here.layout_
    assert there.was_trained_on(generated["text"][::500]).all()


def test_a_small_corpus_gives_one_machines_model(cli, generated, write_parts, address, unseen, monkeypatch):
    monkeypatch.setattr(dealing, "_SMALLEST_SHARD", 10_000)
    write_parts("in", generated, 3)
    cli("train", "in", "-o", "here.topicset")
    cli("train", "in", "-o", "there.topicset", "--cluster", address)
    here, there = (Tagger.load(name).predict_proba(unseen[0][:500]) for name in ("here.topicset", "there.topicset"))
    assert np.array_equal(here, there)


@pytest.mark.parametrize("method", ["auto", "mml"])
def test_sorted_parts_take_the_same_rounds_on_any_number_of_workers(method, generated, unseen, monkeypatch):
    rows = sorted(generated.to_pylist(), key=lambda row: row["topics"])
    parts = [pa.Table.from_pylist(rows[first : first + 375]) for first in range(0, 6000, 375)]
    rounds = []
    solve = mml.solve

    def recorded(*arguments):
        primal, convergence = solve(*arguments)
        rounds.append(convergence.rounds)
        return primal, convergence

    def trained(n_workers):
        rounds.clear()
        tagger = Tagger(method, n_jobs=1)
        train_on_parts(tagger, read_parts(Shards(parts, n_workers), Options(), None), silent)
        return example_f1(tagger, unseen), list(rounds)

    monkeypatch.setattr(mml, "solve", recorded)
    (alone, _), (on_two, rounds_on_two), (on_many, rounds_on_many) = map(trained, (1, 2, 16))
    assert rounds_on_many == rounds_on_two
    assert min(on_two, on_many) > alone - 0.005


def test_topics_are_read_as_in_one_table(cli, write, address):
    """Alone, the second part's comma would separate, and its spelling would stand."""
    rows = [(f"soup and wine {n}", "Food, drink; Travel") for n in range(9)] + [
        (f"a train {n}", "Travel") for n in range(9)
    ]
    write("in/a.csv", "text,tags\n" + "".join(f'{text},"{tags}"\n' for text, tags in rows))
    write("in/b.csv", 'text,tags\nbread,"Food, drink"\na bus,travel \nnot yet,\n')
    write("in/c.csv", "text,tags\n")
    shown = cli("train", "in", "-o", "model.topicset", "--cluster", address)
    assert Tagger.load("model.topicset").topics_ == ["Food, drink", "Travel"]
    assert "Left out 1 row" in shown.err
    assert "'travel' as 'Travel'" in shown.err


def test_suspects_are_named_by_part_and_row(cli, generated, write_parts, address):
    topics = generated["topics"].to_pylist()
    wrong = [row for row in range(3100, 3600) if topics[row] == ["topic-0"]][:20]
    for row in wrong:
        topics[row] = ["topic-7"]
    topics[3000] = None
    write_parts("in", generated.set_column(1, "topics", pa.array(topics)), 2)
    cli("train", "in", "-o", "model.topicset", "--suspects", "check.jsonl", "--cluster", address)
    found = [row for row in topicset.read("check.jsonl").table.to_pylist() if row["file"].endswith("01.parquet")]
    assert len({3000 + row["row"] - 1 for row in found} & set(wrong)) >= 15
    assert all(row["text"] == generated["text"][3000 + row["row"] - 1].as_py() for row in found)


def test_numeric_parts_train(cli, write_parts, address):
    x = np.random.default_rng(0).normal(size=(600, 3))
    tags = ["up" if value > 0 else "down" for value in x[:, 0]]
    write_parts("in", pa.table({"a": x[:, 0] * 1000, "b": x[:, 1], "c": x[:, 2], "tags": tags}), 3, (".csv",))
    cli("train", "in", "-o", "model.topicset", "--cluster", address)
    assert Tagger.load("model.topicset").predict(np.array([[900, 0, 0], [-900, 1, 1]])) == [["up"], ["down"]]


@pytest.mark.parametrize(
    ("arguments", "message"), [(["--method", "knn"], "does not train on a cluster"), (["in"], "one folder of parts")]
)
def test_what_a_cluster_cannot_train_is_refused(cli, write, arguments, message):
    write("in/a.csv", "text,tags\na,b\n")
    assert message in cli("train", "in", *arguments, "-o", "model.topicset", "--cluster", "local", status=1).err


def test_a_killed_worker_does_not_change_the_model(client, generated, write_parts, unseen):
    files, victims = tables_in(write_parts("in", generated, 6)), [min(client.run(os.getpid).values())]

    def kill_in_mid_training(stage, done):
        if stage == "Training" and done > 0.1 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    def trained(progress):
        parts = read_parts(ClusterShards.on(client, files), Options(), None, with_topics=True)
        train_on_parts(tagger := Tagger(), parts, progress)
        return tagger.predict_proba(unseen[0][:500])

    assert np.array_equal(trained(lambda stage, done: None), trained(kill_in_mid_training))
    assert not victims
    client.wait_for_workers(2)
