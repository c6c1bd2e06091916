from pathlib import Path

import numpy as np
import pytest
from planted import f1, synonym_texts, synonyms, texts_of
from scipy.sparse import csr_array
from sklearn.neighbors import kneighbors_graph
from tiny_encoder import write_encoder

from benchmarks.discovery_trials import generated_texts
from benchmarks.other_inputs import as_emails
from topicset import discover, read
from topicset.core.rows import rows_from_matrix, unit_rows
from topicset.discovery.texts import clusters, keyword_game
from topicset.features.neighbours import all_similarities, most_similar

CASES = Path(__file__).parent / "cases"


def tagged(sizes, seed=0):
    return texts_of(sizes, seed), [[f"t{topic}"] for topic, size in enumerate(sizes) for _ in range(size)]


def smallest_p_value(groups):
    return min((group.p_value for group in (*groups, *groups.leads)), default=1)


def assert_no_smaller_than_uniform(p_values):
    """Each level may be reached by its share of the runs, and two standard errors more."""
    for level in 0.01, 0.05, 0.2, 0.5:
        allowed = level + 2 * np.sqrt(level * (1 - level) / len(p_values))
        assert np.mean(np.array(p_values) <= level) <= allowed


def test_stock_answers_join_no_group():
    reference = read(CASES / "no-comment-reference.csv")
    [group] = discover(read(CASES / "no-comment.csv").texts, reference.texts, reference.topics)
    assert sorted(group.members) == list(range(30, 42))
    assert group.keywords[0] != "no"


@pytest.mark.parametrize("answers", [["No"] * 5, ["No idea"], ["no, nothing more, thanks"] * 4])
def test_other_stock_answers_join_no_group(answers):
    reference = read(CASES / "no-comment-reference.csv")
    [group] = discover([*read(CASES / "no-comment.csv").texts[:42], *answers], reference.texts, reference.topics)
    assert sorted(group.members) == list(range(30, 42))


def test_a_group_too_small_to_prove_is_the_first_lead():
    groups = discover(texts_of([100, 100, 100, 9], 2), *tagged([60] * 3), alpha=0.001)
    assert groups == []
    assert set(range(300, 309)) <= set(groups.leads[0].members)
    assert groups.smallest_provable > 9


def test_a_distinct_group_of_twice_the_smallest_provable_size_is_proved():
    reference = tagged([100] * 3)
    size = 2 * discover(texts_of([100] * 3, 1), *reference).smallest_provable
    assert f1(discover(texts_of([100, 100, 100, size], 1), *reference)[0], range(300, 300 + size)) > 0.9


def test_a_surge_names_its_topic_and_a_new_topic_none():
    groups = discover(texts_of([100, 100, 100, 100, 40], 1), *tagged([400, 400, 400, 40]))
    assert {group.surge_in: int(np.median(group.members)) // 100 for group in groups} == {"t3": 3, None: 4}


def test_emails_are_grouped_and_described_by_their_messages():
    random = np.random.default_rng(0)
    texts = texts_of([100, 100, 100, 40], 1)
    known, topics = tagged([300] * 3)
    [group] = discover(as_emails(texts, random), as_emails(known, random), topics)
    assert f1(group, range(300, 340)) > 0.9
    assert set(group.examples) <= set(texts[300:])
    assert all(1120 <= int(word[1:]) < 1160 for word in group.keywords)


def test_a_minority_ranks_above_a_thread_within_the_majority():
    texts = texts_of([800, 40], 0)
    random = np.random.default_rng(0)
    for row in range(60):
        texts[row] += "".join(f" thread{word}" for word in random.choice(15, 8))
    assert f1(discover(texts)[0], range(800, 840)) > 0.9


def test_equally_common_topics_are_no_minorities():
    assert discover(texts_of([150] * 6, 0)) == []
    assert [f1(group, range(900, 930)) > 0.9 for group in discover(texts_of([150] * 6 + [30], 0))] == [True]


@pytest.mark.parametrize("sizes", [[200] * 10 + [50], [2000] * 10 + [300]], ids=["whole", "sampled"])
def test_equally_common_topics_that_overlap_are_no_minorities_either(sizes):
    texts, topics = generated_texts(sizes, 0)
    assert [f1(group, np.flatnonzero(topics == 10)) > 0.9 for group in discover(texts)] == [True]


@pytest.mark.parametrize("seed", range(4))
def test_a_part_of_a_large_topic_is_no_minority(seed):
    assert discover(texts_of([300] * 3, seed)) == []


def test_embeddings_find_a_minority_whose_texts_share_few_words(tmp_path):
    [texts] = synonym_texts(synonyms(300), [400, 30])
    groups = discover(texts, embeddings=write_encoder(tmp_path / "encoder", synonyms(300)[:2]))
    assert f1(groups[0], range(400, 430)) > 0.7
    assert discover(texts) == []


@pytest.mark.parametrize("length", [4, 30])
def test_p_values_without_a_reference_hold_their_level(length):
    draws = (generated_texts([200], seed, length)[0] for seed in range(50))
    assert_no_smaller_than_uniform([smallest_p_value(discover(texts, n_jobs=1)) for texts in draws])


def test_p_values_with_a_reference_hold_their_level():
    p_values = []
    for seed in range(50):
        texts, topics = generated_texts([60] * 3, seed, length=8)
        known = [[str(topic)] for topic in topics[60:]]
        p_values.append(smallest_p_value(discover(texts[:60], texts[60:], known, n_jobs=1)))
    assert_no_smaller_than_uniform(p_values)


def test_p_values_hold_their_level_where_one_word_moves_an_embedding_far(tmp_path):
    """One word in fifty is of another family, so the texts that were dealt one lie far from the rest."""
    encoder = write_encoder(tmp_path / "encoder", synonyms(300)[:2])
    p_values = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        words = np.where(random.random((300, 5)) < 0.02, *(random.choice(synonyms(300)[at], (300, 5)) for at in (1, 0)))
        p_values.append(smallest_p_value(discover(list(map(" ".join, words)), embeddings=encoder, n_jobs=1)))
    assert_no_smaller_than_uniform(p_values)


@pytest.mark.parametrize("phrase", ["vision-language", "magnetic resonance imaging", "ヴァイオリン協奏曲"])
def test_one_fixed_phrase_proves_no_group(phrase):
    p_values = []
    for seed in range(10):
        texts = generated_texts([500], seed, length=8)[0]
        texts[:40] = [f"{text} {phrase}" for text in texts[:40]]
        p_values.append(smallest_p_value(discover(texts, n_jobs=1)))
    assert_no_smaller_than_uniform(p_values)


def test_texts_that_open_with_no_words_are_searched():
    assert f1(discover(["* " * 600 + text for text in texts_of([300, 30], 0)])[0], range(300, 330)) > 0.9


@pytest.mark.parametrize(("n_texts", "size"), [(500, 30), (8000, 60)], ids=["whole", "sampled"])
def test_short_texts_are_proved_by_words_that_keep_together_without_being_a_phrase(n_texts, size):
    random = np.random.default_rng(0)
    texts = generated_texts([n_texts], 0, length=6)[0]
    for row in range(size):
        words = [*texts[row].split()[:5], *(f"topic{word}" for word in random.choice(12, 3, replace=False))]
        texts[row] = " ".join(random.permutation(words))
    [group] = discover(texts)
    assert np.isin(range(size), group.members).mean() > 0.8
    assert all(word.startswith("topic") for word in group.keywords)


@pytest.mark.parametrize("width", [0, 2])
def test_the_keyword_game_is_fair_on_random_deals_with_any_embeddings(width):
    """Word 0 is in ten of 40 documents, and four uses of each of 30 other words are dealt three to a document."""
    random = np.random.default_rng(0)
    embeddings = random.normal(0, 0.5, (31, width)).astype(np.float32)
    wealth = []
    for _ in range(1000):
        present = np.zeros((40, 31))
        present[:10, 0] = 1
        present[np.arange(120) // 3, 1 + random.permutation(120) // 4] = 1
        rows = map(rows_from_matrix, (present, present.T))
        deck = keyword_game.Deck(*rows, present.sum(axis=0), embeddings, np.ones(31, np.float32), prior=0.5)
        wealth.append(keyword_game.winnings(deck, 0, np.ones(40, bool)))
    p_values = np.exp(-np.array(wealth))
    assert_no_smaller_than_uniform(p_values)
    assert np.mean(p_values <= 0.2) > 0.05  # the bets are real


def test_cosines_and_neighbours_match_brute_force():
    random = np.random.default_rng(0)
    rows = unit_rows(random.random((300, 200), np.float32) * (random.random((300, 200)) < np.linspace(0, 0.4, 200)))
    cosines = all_similarities(csr_array(rows))
    assert np.allclose(cosines, rows @ rows.T, atol=1e-5)
    expected = kneighbors_graph(rows, 5, metric="cosine")
    assert np.array_equal(
        clusters.neighbour_graph(most_similar(cosines, 5)).toarray(), (expected + expected.T).toarray()
    )
