import os
from operator import add

import numpy as np
import psutil
import pytest

from topicset.core.rows import stack_rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.distributed.cluster import ClusterShards
from topicset.features.text import counting


@pytest.fixture(params=["here", "cluster"])
def spread(request):
    if request.param == "here":
        return lambda items: Shards(items, 2)
    return lambda items: ClusterShards.on(request.getfixturevalue("client"), items)


def test_shards_map_merge_and_regroup_in_order(spread):
    shards = spread([(1,), (2, 3), (), (4,), (5,)]).map(list)
    assert shards.gather(add, [0]) == [[1, 0], [2, 3, 0], [0], [4, 0], [5, 0]]
    assert shards.gather(add, shards.each([[9]]))[1] == [2, 3, 9]
    assert shards.gather(add, shards.each([[n] for n in range(5)]))[3] == [4, 3]
    assert shards.total(list) == [1, 2, 3, 4, 5]
    assert shards.first_rows(len) == [0, 1, 3, 3, 4, 5]
    assert shards.regrouped(lambda parts: [n for part in parts for n in part]).values() == [[1, 2, 3], [4, 5]]


def test_each_worker_keeps_its_own_shards_and_an_update_can_be_run_again(client):
    shards = ClusterShards.on(client, range(4)).map(np.zeros)
    homes = shards.gather(lambda shard: os.getpid())
    assert len(set(homes)) == 2
    assert shards.update(lambda shard: np.add(shard, 1, out=shard)).total(np.sum) == 6
    assert shards.total(np.sum) == 0


def test_a_local_cluster_listens_only_on_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = {one.laddr.ip for process in processes for one in process.net_connections() if one.status == "LISTEN"}
    assert listening == {"127.0.0.1"}


def test_words_are_counted_alike_however_the_texts_are_cut(spread, shop, monkeypatch):
    texts, run = shop.texts * 12, Run.of(0, 1)
    vocabulary, whole = counting.count_words(Shards([texts]), run, 3)
    monkeypatch.setattr(counting, "_BATCHES_PER_PIECE", 2)
    same, parts = counting.count_words(spread([texts[:7], [], texts[7:]]), run, 3)
    assert np.array_equal(same.hashes, vocabulary.hashes)
    for ours, theirs in zip(stack_rows(parts.values()), whole.values()[0], strict=True):
        assert np.array_equal(ours, theirs)
