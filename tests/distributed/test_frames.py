import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from planted import texts_of

import topicset
from topicset import InputError, distributed


@pytest.fixture
def current(client):
    with client.as_current():
        yield


def test_train_and_tag_a_data_frame(current, shop, inbox, tagger, tmp_path):
    """Dask turns a column of lists into their printed form, which must be read back as the lists."""
    frame = dd.from_pandas(pd.DataFrame({"message": shop.texts, "labels": shop.topics}), npartitions=5)
    trained = distributed.train(frame)
    assert trained.topics_ == tagger.topics_
    new = dd.from_pandas(
        pd.DataFrame({"message": inbox.texts, "n": range(140)}, index=np.arange(140) * 2), npartitions=3
    )
    new = new[(new["n"] < 45) | (new["n"] > 100)]  # which empties a partition
    result = distributed.tag(trained, new, lists=True).compute()
    assert list(result.index) == [*range(0, 90, 2), *range(202, 280, 2)]
    assert result["predicted_topics"].tolist() == (expected := trained.predict(result["message"]))
    distributed.tag(trained, new, explain=True).to_parquet(tmp_path / "out")
    assert len(pd.read_parquet(tmp_path / "out")) == len(expected)
    assert topicset.read(tmp_path / "out", topics="predicted_topics").topics == expected


def test_discover_in_a_data_frame(current, shop, inbox):
    known = dd.from_pandas(shop.table.to_pandas(), npartitions=3)
    [group, *_] = distributed.discover(dd.from_pandas(pd.Series(inbox.texts), npartitions=4), known)
    local = topicset.discover(inbox.texts, shop.texts, shop.topics)[0]
    assert len(np.intersect1d(group.members, local.members)) >= 0.8 * max(len(group), len(local))


def test_a_pandas_frame_is_refused(tagger):
    with pytest.raises(InputError, match="Dask DataFrame"):
        distributed.tag(tagger, pd.DataFrame({"text": ["a"]}))


@pytest.mark.parametrize("on_cluster", [False, True])
def test_discover_writes_parts_and_a_report(on_cluster, cli, write_parts, address, tmp_path):
    random = np.random.default_rng(0)
    values, planted = random.normal(size=(3000, 4)), np.arange(0, 3000, 50)
    values[planted] = random.normal(4, 0.3, (60, 4))
    write_parts("in", pa.table(dict(zip("abcd", values.T, strict=True))), 10)
    options = ["--cluster", address] * on_cluster
    shown = cli("discover", "in", "-o", "out", "--json", "--report", "report.html", *options)
    assert sorted(json.loads(shown.out)["groups"][0]["members"]) == planted.tolist()
    assert np.flatnonzero(topicset.read("out").table["group"].to_numpy() == 1).tolist() == planted.tolist()
    assert "Members" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_cluster_learns_from_a_topic_list_with_or_without_tags(current):
    texts = texts_of([100] * 3, 0)
    names = ["w1000", "w1040", "w1080"]
    truth = np.repeat(names, 100)
    for frame in pd.DataFrame({"text": texts}), pd.DataFrame({"text": texts, "topics": truth})[:200]:
        tagger = distributed.train(dd.from_pandas(frame, npartitions=4), topic_list=names)
        assert tagger.predict(names) == [[name] for name in names]
