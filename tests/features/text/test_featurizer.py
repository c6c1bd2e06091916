import re
import unicodedata

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from topicset.core import limits
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.features.fitting import fit_plain, suitable_options
from topicset.features.text import counting
from topicset.features.text.tokenizer import PAIRS, STEMS


def count_words(texts, options=0):
    vocabulary, counts = counting.count_words(Shards([texts]), Run.of(0, None), options)
    return vocabulary, counts.values()[0]


def tokens(text):
    return set(count_words([text] * 2)[0].hashes.tolist())


def words(text):
    """Each known token, as the text has it."""
    _, firsts, lasts, starts, ends, _ = count_words([text] * 2)[0].locate(text)
    return [text[start:end] for start, end in zip(starts[firsts], ends[lasts], strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, WORLD-42.", ["Hello", "WORLD", "42"]),
        ("C++ and C#, not c", ["C++", "and", "C#", "not", "c"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("한국어 문서", ["한국어", "문서"]),
        ("great👍🏽❤️ €5", ["great", "👍", "❤", "€", "5"]),
        ("東京がiPhone", ["東", "東京", "京", "京が", "が", "iPhone"]),
        ("ที่ดี", ["ที่", "ที่ดี", "ดี"]),
        ("𠮷田", ["𠮷", "𠮷田", "田"]),
        (
            "ﬁn Cafe\u0301 Acme™ co\u00adop a\x00b\ud800c",
            ["ﬁn", "Cafe\u0301", "Acme", "™", "co\u00adop", "a", "b", "c"],
        ),
        (" \u0301 ... ", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("café", "cafe\u0301"),
        ("ＡＢＣ１", "abc1"),
        ("a\u2009b\n", "a b"),
        ("ｶﾞｽ", "ガス"),
        ("ệ", "ê\u0323"),
        ("ﬁn", "fin"),
        ("Straße ΟΔΟΣ", "STRASSE οδος"),
        ("co\u00adop", "coop"),
    ],
)
def test_equivalent_spellings_have_the_same_words(a, b):
    assert tokens(a) == tokens(b)


def test_random_unicode_is_unchanged_by_canonical_normalisation():
    random = np.random.default_rng(0)
    ranges = [(0x20, 0x340), (0x590, 0x6FF), (0x900, 0x97F), (0x1E00, 0x1EFF), (0x3040, 0x30FF), (0xFB00, 0xFDFF)]
    alphabet = [chr(code) for first, last in ranges for code in range(first, last)]
    for _ in range(300):
        text = "".join(random.choice(alphabet, 30))
        assert tokens(text) == tokens(unicodedata.normalize("NFC", text)) == tokens(unicodedata.normalize("NFD", text))


def test_text_that_grows_when_folded_is_counted_whole():
    _, counts = count_words(["\ufdfa " * 5000])
    assert counts.values.tolist() == [5000] * 4


@pytest.fixture(scope="module")
def corpus():
    random = np.random.default_rng(0)
    return [" ".join(f"W{word}" for word in random.zipf(1.3, random.integers(0, 400)) % 9000) for _ in range(1500)]


@pytest.mark.parametrize("scheme", ["binary", "tf", "tfidf", "log-tfidf"])
def test_weights_follow_the_paper(corpus, scheme):
    featurizer, rows = fit_plain(corpus, scheme)
    vectorizer = CountVectorizer(dtype=float).fit(corpus)
    columns = featurizer.vocabulary.count(vectorizer.get_feature_names_out()).columns
    counts = vectorizer.transform(corpus)[:, np.argsort(columns)]
    assert counts.sum() == sum(len(text.split()) for text in corpus)
    idf = np.log(len(corpus) / np.asarray((counts > 0).sum(axis=0)))
    counts.data = {"binary": np.sign, "log-tfidf": lambda n: 1 + np.log(n)}.get(scheme, np.abs)(counts.data)
    expected = normalize(counts.multiply(idf) if scheme.endswith("idf") else counts)
    for actual in rows, featurizer.transform(corpus):
        assert abs(actual.to_scipy(featurizer.n_features) - expected).max() < 1e-6


def test_only_the_commonest_words_are_kept(monkeypatch):
    monkeypatch.setattr(limits, "WORDS", 2)
    vocabulary, counts = count_words(["a b c", "c b", "c c d"])
    assert vocabulary.count(["a", "b", "c"]).columns.tolist() == [1, 0]
    assert counts.to_scipy(2).toarray().tolist() == [[1, 1], [1, 1], [2, 0]]


@pytest.mark.parametrize(
    ("options", "text", "known"),
    [
        (0, "kirjastossa", 0),
        (STEMS, "kirjastossa", 2),
        (STEMS, "autokirjastoon", 1),
        (STEMS, "not good", 3),
        (PAIRS, "not good", 3),
        (PAIRS, "good not", 2),
    ],
)
def test_stems_and_pairs(options, text, known):
    vocabulary, _ = count_words(["kirjastoon not good"] * 2, options)
    assert len(vocabulary.count([text]).columns) == known


def test_pairs_are_for_short_texts_and_scripts_without_spaces():
    assert suitable_options(Shards([["a few words"]])) & suitable_options(Shards([["東京" * 500]])) & PAIRS
    assert not suitable_options(Shards([["many words " * 100]])) & PAIRS


def test_words_are_found_wherever_they_fall_in_a_block():
    random = np.random.default_rng(0)
    pieces = ["a", "bc", "7", "long" * 20, "\u0301", "\u0301" * 70, " ", ".", "€", "+", "#"]
    word = re.compile(r"(?:[a-z7][a-z7\u0301]+|7|[a-z](?:([+#])\1?\u0301*)?|€\u0301*)")
    for _ in range(200):
        text = "".join(random.choice(pieces, 60))
        assert words(text) == [found[0] for found in word.finditer(text)]


def test_early_tokens_count_for_more():
    featurizer, rows = fit_plain([" ".join(f"w{word}" for word in range(2000))] * 2, "early-log-tf")
    weights = rows.values[:2000] / rows.values[1999]
    assert weights[[0, 70, 1500]] == pytest.approx([2.5, 1.75, 1])
    assert np.array_equal(featurizer.transform(["w5 w9"]).values, featurizer.transform(["w9 w5"]).values)


@pytest.mark.parametrize(("length", "smallest_topic", "is_kept"), [(600, 200, False), (600, 5, True), (20, 200, True)])
def test_a_rare_stem_is_dropped_only_from_long_texts_of_large_topics(length, smallest_topic, is_kept):
    texts = [" ".join(map(str, range(length)))] * 397 + ["refunded", "refunds", "refunding"]
    vocabulary, _ = counting.count_words(Shards([texts]), Run.of(0, 1), STEMS, smallest_topic=smallest_topic)
    assert len(vocabulary.count(["refundable"]).columns) == is_kept
    assert len(vocabulary.count(["refunds"]).columns) >= 1
