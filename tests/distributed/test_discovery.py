from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from planted import f1, new_synonym_topic, summary, texts_of
from scipy.sparse import csr_array

from benchmarks.discovery_trials import rare_words
from benchmarks.generated import Recipe
from topicset import InputError, discover
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.discover import discover_shards
from topicset.discovery.tables import candidates
from topicset.discovery.texts import settings
from topicset.distributed.cluster import ClusterShards


def here(n_workers):
    return partial(Shards, n_workers=n_workers)


def cut(rows, n_parts):
    """Runs of rows, with empty parts among them."""
    ends = np.linspace(0, np.shape(rows)[0], n_parts + 1).astype(int)
    return [rows[first:end] for first, end in pairwise([0, *ends, ends[-1]])]


def find(shards, parts, reference=None, topics=None, embeddings=None, n_jobs=1):
    numbered = topics and [TopicSets.from_names(part, [f"t{n}" for n in range(9)]) for part in topics]
    given = (None if one is None else shards(one) for one in (parts, reference, numbered))
    return discover_shards(*given, alpha=0.01, embeddings=embeddings, run=Run.of(0, n_jobs))


def thinly(rows, n_planted):
    """The last rows moved to evenly spaced places, the others shuffled; and those places."""
    places, n_others = np.linspace(0, len(rows), n_planted, endpoint=False).astype(int), len(rows) - n_planted
    others = np.random.default_rng(0).permutation(n_others)
    order = np.insert(others, places - np.arange(n_planted), np.arange(n_others, len(rows)))
    return rows[order] if isinstance(rows, np.ndarray) else [rows[at] for at in order], places


def table_of(n_rows, n_planted):
    """The group is a tight clump that no one member gives away."""
    rows = np.random.default_rng(0).normal(size=(n_rows, 5))
    rows[-n_planted:] = 0.1 * rows[-n_planted:] + [0, 2, 0, 0, 0]
    return thinly(rows, n_planted)


@pytest.fixture(scope="module")
def known():
    """Sorted by topic, so that no two parts are alike. The last of them is not tagged."""
    topics = [[f"t{row // 300}"] * (row < 900) for row in range(1200)]
    return cut(texts_of([300] * 4, 0), 12), [[], *(topics[at : at + 100] for at in range(0, 1200, 100)), []]


@pytest.fixture(params=[20, "cluster"])
def shards(request):
    """With 20 workers, each has two members of a planted group."""
    if request.param == "cluster":
        return partial(ClusterShards.on, request.getfixturevalue("client"))
    return here(request.param)


def test_a_thinly_spread_minority_of_texts_is_found(shards):
    texts, planted = thinly(texts_of([300, 300, 300, 40], 0), 40)
    group = find(shards, list(map(pa.array, cut(texts, 20))))[0]
    assert f1(group, planted) > 0.9
    assert all(1120 <= int(word[1:]) < 1160 for word in group.keywords)
    assert group.examples == [texts[row] for row in group.members[:3]]


def test_a_thinly_spread_new_topic_is_found(shards, known):
    texts, planted = thinly(texts_of([100, 100, 100, 100, 40], 1), 40)
    [group] = find(shards, cut(pd.Series(texts), 20), *known)
    assert f1(group, planted) > 0.9
    assert all(1160 <= int(word[1:]) < 1200 for word in group.keywords)


def test_a_thinly_spread_group_of_numbers_is_found(shards):
    rows, planted = table_of(3000, 40)
    frame = pd.DataFrame(rows, columns=list("abcde")).assign(number=range(3000), note="x")
    frame.loc[:149, "e"] = None  # all of the first part
    group = find(shards, cut(frame, 20))[0]
    assert f1(group, planted) > 0.9
    assert group.description.startswith("b is higher")


def test_shards_nominate_the_members_of_a_group_in_a_table_too_large_to_send():
    rows, planted = table_of(60_000, 80)
    [group] = find(here(16), cut(rows, 16))
    assert f1(group, planted) > 0.9


def test_a_reference_table_in_other_parts_makes_a_known_group_old_news():
    rows, planted = table_of(3000, 40)
    known = rows + np.random.default_rng(1).normal(0, 0.02, rows.shape)
    assert find(here(4), cut(rows, 7), cut(known, 2)) == []
    assert f1(find(here(4), cut(rows, 7), cut(np.delete(known, planted, axis=0), 2))[0], planted) > 0.9


def test_a_group_too_large_to_send_is_searched_in_a_sample_and_reported_whole(monkeypatch):
    monkeypatch.setattr(settings, "WITHOUT_REFERENCE", (400, 40))
    texts, planted = thinly(texts_of([1200, 160], 0), 160)
    assert f1(find(here(2), cut(texts, 2))[0], planted) > 0.95
    monkeypatch.setattr(candidates, "MEMBERS_READ", 60)
    rows, planted = table_of(3000, 200)
    assert f1(find(here(2), cut(rows, 2))[0], planted) > 0.95


def test_parts_on_one_worker_give_the_local_result(known):
    batch, (reference, topics) = texts_of([100, 100, 100, 100, 30], 1), known
    whole = discover(batch, [text for part in reference for text in part], [own for part in topics for own in part])
    assert [group.members.tolist() for group in find(here(1), cut(batch, 5), *known)] == [whole[0].members.tolist()]
    rows, _ = table_of(1000, 40)
    assert summary(find(here(1), cut(rows, 5))) == summary(discover(rows))


def test_neither_the_threads_nor_the_cluster_change_a_result(client):
    parts = cut(table_of(300, 20)[0], 2)
    expected = summary(find(here(2), parts))
    assert expected
    assert summary(find(here(2), parts, n_jobs=3)) == expected
    assert summary(find(partial(ClusterShards.on, client), parts)) == expected


def test_copies_on_different_shards_count_once(known):
    few = texts_of([0, 0, 0, 0, 0, 3], 2)
    assert find(here(8), [part + few for part in cut(texts_of([100] * 4, 1), 8)], *known) == []
    rows = np.random.default_rng(0).normal(size=(1000, 3))
    assert find(here(20), [np.vstack([part, [[4.0, 0.0, 0.0]]]) for part in cut(rows, 20)]) == []


def test_copies_of_a_member_are_members_on_every_shard(known):
    batch = texts_of([100, 100, 100, 100, 30], 1)
    [group] = find(here(4), [batch, [batch[405]], [""], [batch[405], batch[0]]], *known)
    assert {405, 430, 432} <= set(group.members)
    assert len(set(group.members)) == len(group) < 36


def test_shards_that_differ_from_each_other_are_nothing_new(known):
    assert find(here(4), cut(texts_of([220, 60, 60, 60], 1), 8), *known) == []
    assert find(here(4), cut(texts_of([100] * 4, 1), 1), *known) == []
    assert find(here(8), cut(np.sort(np.random.default_rng(0).lognormal(size=(2000, 1)), axis=0), 8)) == []


def test_word_counts_work_in_parts():
    texts, planted = thinly(texts_of([600, 40], 0), 40)
    counts = np.array([np.bincount([int(word[1:]) for word in text.split()], minlength=1100) for text in texts])
    assert f1(find(here(4), cut(csr_array(counts), 9))[0], planted) > 0.9


def test_embeddings_work_in_parts(tmp_path):
    batch, reference, encoder = new_synonym_topic(tmp_path)
    batch, planted = thinly(batch, 30)
    topics = [[[f"t{at}"]] * 300 for at in range(3)]
    assert f1(find(here(3), cut(batch, 2), cut(reference, 3)[1:-1], topics, encoder)[0], planted) > 0.7


@pytest.mark.parametrize("parts", [[[], []], [[""] * 20] * 3, [["a b"] * 20] * 3, [np.ones((50, 2))] * 3])
def test_blank_parts_have_no_group(parts):
    assert find(here(3), parts) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([["a", "b", "c"], np.eye(2)],), "same kind"),
        (([np.eye(2), ["a"]],), "same kind"),
        (([pd.DataFrame({"a": [1.5, 2.5]}), pd.DataFrame({"b": [1.5]})],), "lacks the column 'a'"),
        (([csr_array(np.eye(3)), csr_array(np.eye(2))],), "3 features"),
        (([["a"]], [[], []]), "not empty"),
        (([["a"]], [["a"], ["b"]], [[[], []], []]), "other parts"),
    ],
)
def test_parts_that_do_not_match_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        find(here(2), *arguments)


@pytest.fixture
def small_budgets(monkeypatch):
    """The sample alone would hold two or three members of a planted group."""
    monkeypatch.setattr(settings, "WITHOUT_REFERENCE", (400, 150))
    monkeypatch.setattr(settings, "WITH_REFERENCE", (600, 600))


@pytest.mark.parametrize("has_reference", [False, True])
def test_shards_nominate_the_members_of_a_thinly_spread_group_of_texts(small_budgets, shards, has_reference):
    texts, planted = thinly(texts_of([2000] * 3 + [40], 0), 40)
    reference = cut(texts_of([1000] * 3, 1), 5) if has_reference else None
    [group] = find(shards, cut([*texts, texts[planted[0]]], 20), reference)
    assert f1(group, planted) > 0.9
    assert len(texts) in group.members


@pytest.mark.parametrize("seed", range(3))
def test_nominating_texts_favours_neither_side(small_budgets, seed):
    trial = rare_words(Recipe(2000, 4, length=30, seed=seed), 2000)
    assert find(here(4), cut(trial.data, 4), cut(trial.reference.documents, 4)) == []


def test_a_long_history_is_thinned_and_the_batch_is_searched_whole(small_budgets):
    [group] = find(here(3), [texts_of([60, 60, 60, 25], 1)], cut(texts_of([2000] * 3, 0), 3))
    assert f1(group, range(180, 205)) > 0.9
