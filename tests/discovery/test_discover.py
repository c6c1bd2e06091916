import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import f1, new_synonym_topic, summary, texts_of
from scipy.sparse import csr_array

from benchmarks.discovery_trials import rare_words
from benchmarks.generated import Recipe, corpus, plant_topic
from topicset import InputError, discover, read


@pytest.fixture(scope="module")
def known():
    return texts_of([300] * 4, 0), [[f"t{row // 300}"] for row in range(1200)]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = random.normal(size=(1500, 4))
    rows[:40, 1] += 7
    return rows


@pytest.mark.parametrize("tagged", [True, False])
def test_only_new_topics_are_reported(known, tagged):
    groups = discover(texts_of([100, 100, 100, 30, 35, 25], 1), known[0], known[1] if tagged else None)
    assert len(groups) == 2
    assert f1(max(groups, key=len), range(330, 365)) > 0.9
    assert f1(min(groups, key=len), range(365, 390)) > 0.9
    assert groups[0].score >= groups[1].score
    assert all(1160 <= int(word[1:]) < 1200 for word in max(groups, key=len).keywords)


@pytest.mark.parametrize("sizes", [[100] * 4, [220, 60, 60, 60]], ids=["the same", "drifted"])
def test_known_topics_are_nothing_new(known, sizes):
    assert discover(texts_of(sizes, 1), *known) == []


def test_alpha_1_gives_candidates_that_are_not_significant(known):
    assert max(group.p_value for group in discover(texts_of([100] * 4, 1), *known, alpha=1)) > 0.01


@pytest.mark.parametrize("majority", [[900], [300, 300, 300]], ids=["plain", "mixed"])
def test_a_minority_of_texts_comes_first(majority):
    assert f1(discover(texts_of([*majority, 40], 0))[0], range(900, 940)) > 0.9


def test_a_minority_keeps_its_size_among_many_texts_with_rare_words():
    texts = corpus(Recipe(25_000, n_topics=1, length=60, n_words=200_000))[0]
    plant_topic(texts, range(100))
    assert [f1(group, range(100)) > 0.95 for group in discover(texts)] == [True]


def test_large_known_topics_with_rare_words_leave_only_the_new_one():
    recipe = Recipe(20_000, n_topics=4, length=60, n_words=1_000_000)
    texts = corpus(recipe._replace(seed=2))[0]
    plant_topic(texts, range(100))
    assert [f1(group, range(100)) > 0.95 for group in discover(texts, *corpus(recipe))] == [True]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n_batch", "n_known", "n_topics"), [(1500, 1500, 4), (3000, 1000, 8), (1000, 1000, 1)])
def test_rare_words_do_not_betray_which_documents_are_the_reference(n_batch, n_known, n_topics, seed):
    trial = rare_words(Recipe(n_known, n_topics, length=60, seed=seed), n_batch)
    assert discover(trial.data, *trial.reference) == []


def test_a_varied_new_topic_stays_in_one_group(demo_folder, inbox):
    tagged, new = read(demo_folder / "tagged.csv"), [row for row, own in enumerate(inbox.topics) if "assembly" in own]
    assert [f1(group, new) > 0.75 for group in discover(inbox.texts, tagged.texts, tagged.topics)] == [True]


def test_word_counts_work_like_texts():
    counts = np.zeros((640, 1100))
    for row, text in enumerate(texts_of([600, 40], 0)):
        np.add.at(counts[row], [int(word[1:]) for word in text.split()], 1)
    assert f1(discover(csr_array(counts))[0], range(600, 640)) > 0.9


def test_keywords_in_a_script_without_spaces_are_whole():
    group = discover(texts_of([600, 40], 0, alphabet=0x4E00))[0]
    assert f1(group, range(600, 640)) > 0.9
    assert min(map(len, group.keywords)) >= 2


def test_copies_are_not_a_topic(known):
    template = [f"{known[0][0][:30]} your order has been sent out today by van {row}" for row in range(40)]
    for copies in template, template[:1] * 40:
        assert discover(texts_of([600], 1) + copies) == []
        assert discover(texts_of([100] * 4, 1) + copies, *known) == []


def test_copies_of_a_member_are_members(known):
    batch = texts_of([100, 100, 100, 100, 30], 1)
    assert {405, 430} <= set(discover([*batch, batch[405], ""], *known)[0].members)


def test_embeddings_find_a_topic_whose_texts_share_few_words(tmp_path):
    batch, reference, encoder = new_synonym_topic(tmp_path)
    topics = [[str(row // 300)] for row in range(900)]
    [group] = discover(batch, reference, topics, embeddings=encoder)
    assert f1(group, range(270, 300)) > 0.7


def test_a_shifted_group_is_found_and_described(table):
    [group] = discover(
        pd.DataFrame(table, columns=["age", "spend", "visits", "score"]).assign(id=range(1500), note="x")
    )
    assert f1(group, range(40)) > 0.95
    assert group.description.startswith("spend is higher")
    assert group.differences[0].shift == pytest.approx(7, abs=0.6)


def blobs(seed, width):
    """Four well-separated normal populations of 1,000 rows, and then 70 rows at the edge of the last."""
    random, parts = np.random.default_rng(seed), []
    for _ in range(4):
        axes = np.diag(random.uniform(0.3, 1.5, width)) @ np.linalg.qr(random.normal(size=(width, width)))[0]
        mean = random.normal(0, 3, width)
        parts.append(random.normal(size=(1000, width)) @ axes + mean)
    return np.vstack([*parts, (5 / width**0.5 + 0.7 * random.normal(size=(70, width))) @ axes + mean])


@pytest.mark.parametrize("seed", range(3))
def test_among_normal_populations_only_the_minority_is_reported(seed):
    [group] = discover(rows := blobs(seed, 14))
    assert f1(group, range(4000, 4070)) > 0.85
    assert discover(rows[:4000]) == []


def test_a_mixed_majority_is_not_reported(table):
    mixed = table + np.outer(np.arange(1500) % 3 * (np.arange(1500) >= 40), [8, 0, 0, 0])
    [group] = discover(mixed)
    assert f1(group, range(40)) > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * [1e6, 1e-6, 1, 30] + 5,
        lambda x: np.column_stack([x, np.ones(len(x)), x[:, 0] - 2 * x[:, 2]]),
        lambda x: np.asfortranarray(x, np.float32),
        lambda x: x.round(1),
        lambda x: x[:, 1],
        lambda x: np.column_stack([x, np.random.default_rng(1).normal(size=(len(x), 50))]),
        lambda x: pl.DataFrame(np.where(np.random.default_rng(1).random(x.shape) < [0.02, 0, 0.02, 0], np.nan, x)),
    ],
    ids=[
        "units",
        "constant and singular",
        "layout",
        "rounded",
        "one column",
        "more columns than members",
        "empty cells",
    ],
)
def test_awkward_tables_give_the_same_group(table, change):
    [group] = discover(change(table))
    assert f1(group, range(40)) > 0.9


def test_a_reference_table_makes_a_known_group_old_news(table):
    batch = table + np.random.default_rng(1).normal(0, 0.3, table.shape)
    assert discover(batch, table) == []
    assert f1(discover(batch, table[40:])[0], range(40)) > 0.9


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal", "poisson"])
def test_one_distribution_has_no_group(draw):
    rows = getattr(np.random.default_rng(0), draw)(size=(800, 4))
    assert discover(np.vstack([rows, np.tile(rows[0], (50, 1))])) == []


@pytest.mark.parametrize("data", [[], [""], ["a b", "a c"], [""] * 50, np.zeros((0, 3)), np.ones((100, 3)), np.eye(5)])
def test_tiny_or_blank_input_has_no_group(data):
    assert discover(data) == []


def test_the_thread_count_changes_nothing(known, table):
    for arguments in (table,), (texts_of([500, 40], 0),), (texts_of([50, 50, 50, 50, 30], 1), *known):
        assert summary(discover(*arguments, n_jobs=1)) == summary(discover(*arguments, n_jobs=3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("one text",), "list of texts"),
        ((np.full((50, 2), np.nan),), "NaN"),
        ((np.full((50, 2), np.inf),), "infinity"),
        ((["a"], np.eye(3)), "same kind"),
        ((["a"], []), "not empty"),
        ((["a"], None, [["x"]]), "no reference"),
        ((["a"], ["b"], [["x"], ["y"]]), "1 documents but 2"),
        ((np.eye(3), np.eye(2)), "lacks the column"),
        ((["a"], None, None, 0), "alpha"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        discover(*arguments)


def test_the_command_writes_a_group_column(cli, demo_folder, inbox):
    out = cli("discover", demo_folder / "inbox.csv", "--reference", demo_folder / "tagged.csv", "-o", "out.xlsx").out
    assert "assembly" in out
    table = read("out.xlsx").table
    found = [topics for topics, group in zip(inbox.topics, table["group"].to_pylist(), strict=True) if group == 1]
    assert table.column_names == ["id", "text", "topics", "group"]
    assert found.count(["assembly"]) >= max(14, 0.8 * len(found))


def test_the_command_reads_a_table_as_people_save_it(cli, table, write):
    rows = [
        [f"{row:04}", "1", *(f"{value:.3f}".replace(".", ",") for value in values)] for row, values in enumerate(table)
    ]
    rows[100][2] = rows[200][5] = ""
    path = write("a.csv", "\r\n".join(map(";".join, [["Customer ID", "same", "a", "b", "c", "d"], *rows])))
    result = cli("discover", path, "--json")
    [group] = json.loads(result.out)["groups"]
    assert len(set(group["members"]) ^ set(range(40))) <= 2
    assert group["differences"][0]["column"] == "b"
    assert "features: same, a, b, c, d" in result.err
    assert "No group" in cli("discover", write("b.txt", "only one text")).out
