import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score
from tiny_encoder import write_encoder

import topicset
from topicset import InputError, Tagger, propose
from topicset.discovery.proposals import propose as proposing
from topicset.discovery.proposals.clustering import silhouette
from topicset.discovery.proposals.naming import name_of

LETTERS = "abcdefghijklmnopqrstuvwxyz"
IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0x5000)))


def planted(sizes, alphabet=LETTERS, between=" ", n_words=20, seed=0):
    """Texts that each have six words of their topic and three that all topics share; their topics; and the words."""
    random = np.random.default_rng(seed)
    shape = len(sizes) + 1, n_words, 2 if alphabet is IDEOGRAPHS else 6
    *families, common = (["".join(word) for word in words] for words in random.choice(list(alphabet), shape))
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    words = ([*random.choice(families[topic], 6), *random.choice(common, 3)] for topic in truth)
    return [between.join(random.permutation(text)) for text in words], truth, families


def labels_of(topics, n_texts):
    labels = np.full(n_texts, -1)
    for number, topic in enumerate(topics):
        assert (labels[topic.members] == -1).all()
        labels[topic.members] = number
    return labels


@pytest.mark.parametrize("sizes", [(10, 10, 10), (60,) * 12, (600, 100, 30, 15), (200, 200)], ids=str)
def test_the_count_and_the_members_are_found(sizes):
    texts, truth, families = planted(sizes, n_words=min(*sizes, 20))
    topics = propose(texts)
    assert len(topics) == len(sizes)
    assert adjusted_rand_score(truth, labels_of(topics, len(texts))) > 0.95
    assert [len(topic.members) for topic in topics] == sorted((len(topic.members) for topic in topics), reverse=True)
    for topic in topics:
        assert set(topic.keywords[:3]) <= set(families[truth[topic.members[0]]])
        assert topic.keywords[0] in topic.name
        assert topic.examples == [texts[member] for member in topic.members[:3]]


@pytest.mark.parametrize(("alphabet", "between"), [("абвгдежзиклмнопрст", " "), (IDEOGRAPHS, "")], ids=["ru", "zh"])
def test_other_scripts(alphabet, between):
    texts, truth, _ = planted((50,) * 4, alphabet, between)
    topics = propose(texts)
    assert adjusted_rand_score(truth, labels_of(topics, len(texts))) > 0.95
    assert all(topic.name[0] in alphabet for topic in topics)


def test_texts_past_the_sample_join_the_nearest_topic(monkeypatch):
    monkeypatch.setattr(proposing, "SAMPLE_SIZE", 200)
    texts, truth, _ = planted((500, 300, 100))
    assert adjusted_rand_score(truth, labels_of(propose(texts), len(texts))) > 0.95


def test_embeddings_join_texts_that_share_no_word(tmp_path):
    families = [[f"{letter}{number}" for number in range(30)] for letter in "xyz"]
    texts = [word for family in families for word in family]
    topics = propose(texts, write_encoder(tmp_path / "encoder", families))
    assert adjusted_rand_score(np.repeat([0, 1, 2], 30), labels_of(topics, 90)) == 1
    assert len({topic.name for topic in topics}) == 3
    with pytest.raises(InputError, match="share a word"):
        propose(texts)


@pytest.mark.parametrize("n_topics", [1, 2, 7, 60])
def test_a_given_count_is_kept(n_topics):
    texts, _, _ = planted((40,) * 3)
    topics = propose(texts, n_topics=n_topics)
    assert len({topic.name.casefold() for topic in topics}) == len(topics) == n_topics


def test_copies_count_once_and_blank_texts_are_in_no_topic():
    texts, truth, _ = planted((40,) * 3)
    labels = labels_of(propose([*texts, *[texts[0]] * 500, "", None, "qqq"]), 623)
    assert adjusted_rand_score(truth, labels[:120]) == 1
    assert set(labels[120:620]) == {labels[0]}
    assert labels[620:].tolist() == [-1] * 3


@pytest.mark.parametrize("answers", [["my card is lost"], ["card lost", "late parcel", "wrong invoice"]], ids=len)
def test_a_few_answers_that_recur_are_the_topics(answers):
    topics = propose(answers * 20)
    assert sorted(topic.examples for topic in topics) == [[answer] for answer in sorted(answers)]


def test_the_same_texts_give_the_same_topics(shop):
    assert propose(shop.texts, n_jobs=1) == propose(np.array(shop.texts), n_jobs=2)


@pytest.mark.parametrize(
    ("texts", "n_topics", "message"),
    [
        ([], None, "at least 10 texts"),
        (["a b"] * 9 + [""], None, "Found: 9"),
        (["a b"] * 20, 21, "21 topics takes at least 21"),
        (["a b"] * 20, 0, "from 1 to 1,000"),
        (["a b"] * 20, 2.5, "whole number"),
        (np.zeros((20, 2)), None, "texts"),
    ],
)
def test_what_cannot_be_used_is_refused(texts, n_topics, message):
    with pytest.raises(InputError, match=message):
        propose(texts, n_topics=n_topics)


def test_the_silhouette_is_scikit_learns():
    random = np.random.default_rng(0)
    points = random.normal(size=(60, 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    labels = np.append(random.integers(4, size=59), 4)
    assert silhouette(points, labels) == pytest.approx(silhouette_score(points, labels, metric="cosine"))


@pytest.mark.parametrize(
    ("keywords", "texts", "taken", "name"),
    [
        (["activate", "card"], ["Please activate my card", "I want to activate my card."], [], "activate my card"),
        (["eggs", "egg", "boil"], ["Boil, eggs", "An egg: boil", "eggs"], [], "eggs & boil"),
        (["pizza", "oven"], ["pizza", "pizza", "pizza, oven"], [], "pizza"),
        (["top-up", "failed"], ["top-up"] * 3, ["Top ups"], "top-up & failed"),
        (["為替", "手数料"], ["この為替手数料は", "為替手数料が高い"], [], "為替手数料"),
        (["art", "work"], ["start working", "start working"], [], "art"),
        ([], [], ["Other"], "Other 2"),
        (["gnutls", "50", "cipher"], ["gnutls has 50", "50 is its cipher, for gnutls"], [], "gnutls & cipher"),
    ],
)
def test_names(keywords, texts, taken, name):
    assert name_of(keywords, texts, taken) == name


@pytest.mark.parametrize("output", ["topics.csv", "topics.xlsx", "topics.jsonl"])
def test_the_written_list_trains_a_tagger(cli, write_rows, output):
    texts, truth, _ = planted((40,) * 3)
    inbox = write_rows("inbox.csv", [{"id": row, "text": text} for row, text in enumerate(texts)])
    assert "3 topics in 120 texts" in cli("propose", inbox, "-o", output).out
    tagger = Tagger().fit(texts, topic_list=output)
    assert tagger.topics_ == sorted(topic.name for topic in propose(texts))
    assert adjusted_rand_score(truth, [topics[0] for topics in tagger.predict(texts)]) > 0.95


def test_an_edited_list_is_never_lost(cli, demo_folder, tmp_path):
    command = "propose", demo_folder / "tagged.csv", "-o", "topics.csv"
    listed = tmp_path / "topics.csv"
    cli(*command)
    cli(*command)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["topics.csv"]
    rows = list(csv.DictReader(listed.read_text("utf-8-sig").splitlines()))
    assert list(rows[0]) == ["name", "description", "size", "example_1", "example_2", "example_3"]
    assert sum(int(row["size"]) for row in rows) == len(topicset.read(command[1]))

    edited = listed.read_bytes() + b"my own topic,,,,,\n"
    listed.write_bytes(edited)
    assert "earlier-1-topics.csv" in cli(*command).err
    assert (tmp_path / "earlier-1-topics.csv").read_bytes() == edited
    listed.write_text("name\nbilling\ndelivery\n")
    assert "is not an earlier topic list" in cli(*command, status=1).err


@pytest.mark.parametrize("n_renames", [1, 2])
def test_an_edited_list_survives_a_crash_after_any_write(cli, demo_folder, tmp_path, monkeypatch, n_renames):
    command = "propose", demo_folder / "tagged.csv", "-o", "topics.csv"
    cli(*command)
    edited = (tmp_path / "topics.csv").read_bytes() + b"my own topic,,,,,\n"
    (tmp_path / "topics.csv").write_bytes(edited)
    rename = Path.replace
    renamed = []

    def rename_or_crash(draft, target):
        renamed.append(rename(draft, target))
        if len(renamed) == n_renames:
            raise SystemExit(9)

    monkeypatch.setattr(Path, "replace", rename_or_crash)
    cli(*command, status=9)
    assert edited in [path.read_bytes() for path in tmp_path.glob("*.csv")]


def test_a_table_of_numbers_is_refused(cli, write):
    numbers = write("numbers.csv", "a,b\n" + "1.5,2\n3.5,4\n" * 10)
    assert "--text" in cli("propose", numbers, status=1).err
