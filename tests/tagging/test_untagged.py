"""Learning from topic names and untagged texts, through the tagger."""

import shutil
from unittest import mock

import numpy as np
import pytest
from planted import synonym_texts, synonyms, texts_of
from tiny_encoder import write_encoder

from benchmarks.corpora import whole_part
from benchmarks.few_tags import few_tags
from topicset import InputError, Tagger
from topicset.tagging.guessing import pool, settings

NAMES = ["w1000", "w1040", "w1080", "w1120"]  # one of each planted topic's forty words


def corpus(sizes, seed, tagged_each=None):
    """Texts and their topics, of which only the first few of each may be given."""
    given = [
        [name] if tagged_each is None or row < tagged_each else None
        for name, size in zip(NAMES, sizes, strict=False)
        for row in range(size)
    ]
    return texts_of(sizes, seed), given


def test_names_alone_give_a_tagger_that_claims_no_quality(tmp_path):
    Tagger().fit(texts_of([150] * 4, 0), topic_list=NAMES).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert tagger.score(*corpus([50] * 4, 1)) > 0.95
    assert (tagger.quality_, tagger.suspects_, tagger.names_) == (None, [], {})
    with pytest.raises(InputError, match="no true tags"):
        tagger.tag(["w1000"], min_precision=0.9)


def test_names_alone_never_make_a_tagger_certain():
    tagger = Tagger().fit(texts_of([150] * 4, 0), topic_list=NAMES)
    best = tagger.predict_proba(texts_of([50] * 4, 1)).max(axis=1)
    assert 0.6 < np.median(best) < 0.9
    assert best.max() < 0.99


def test_untagged_texts_help_even_where_topics_differ_thirtyfold_in_size():
    sizes = [900, 200, 60, 30]
    texts, topics = corpus(sizes, 0, tagged_each=1)
    topics = [given and [NAMES.index(*given)] for given in topics]  # numbers, so that no name helps
    test, truth = corpus(sizes, 1)
    truth = [NAMES.index(*given) for given in truth]
    assert Tagger().fit(texts, topics, sample_weight=[given is not None for given in topics]).score(test, truth) < 0.9
    assert min(Tagger(random_state=seed).fit(texts, topics).score(test, truth) for seed in range(3)) > 0.98


def test_a_topic_whose_name_no_text_has_is_not_filled_with_other_texts():
    tagger = Tagger().fit(texts_of([150] * 4, 0), topic_list=[*NAMES[:3], "zebra"])
    assert tagger.score(*corpus([50] * 3, 1)) > 0.98
    assert not any("zebra" in topics for topics in tagger.predict(texts_of([50] * 4, 1)))


@pytest.mark.parametrize("tagged_each", [0, 3, 20])
def test_untagged_texts_of_an_unknown_topic_stay_unfamiliar(tagged_each):
    texts, topics = corpus([200] * 3, 0, tagged_each)
    foreign = texts_of([250], 0, alphabet=0x4E00)
    tagger = Tagger().fit(texts + foreign[:200], topics + [None] * 200, NAMES[:3])
    assert np.mean(tagger.tag(foreign[200:]).needs_review) > 0.95
    assert np.mean(tagger.tag(texts_of([50] * 3, 1)).needs_review) < 0.3


@pytest.mark.parametrize("tagged_each", [2, 25])
def test_quality_and_suspects_are_of_the_true_tags_alone(tagged_each):
    texts, topics = corpus([150] * 4, 0, tagged_each)
    topics[150] = [NAMES[0]]
    tagger = Tagger().fit(texts, topics)
    assert tagger.quality_.documents == 4 * tagged_each
    assert {suspect.row for suspect in tagger.suspects_} <= {150}
    assert tagger.was_trained_on(texts).tolist() == [given is not None for given in topics]


def test_a_held_out_tag_does_not_reach_its_own_guesses():
    """Random tags cannot be predicted, unless they leak through the neighbours that were guessed from them."""
    random = np.random.default_rng(0)
    kinds = [" ".join(f"k{kind}w{word}" for word in range(6)) for kind in range(120)]
    texts = [f"{kind} copy{copy}" for kind in kinds for copy in range(8)]
    topics = [[int(random.integers(4))] if row % 8 == 0 else None for row in range(len(texts))]
    assert Tagger().fit(texts, topics).quality_.example_f1 < 0.4


def test_a_teacher_leaves_a_model_that_needs_no_encoder(tmp_path):
    families = synonyms(150)
    texts, test = synonym_texts(families, [200] * 4, [50] * 4)
    names = [family[0] for family in families]
    truth = np.repeat(names, 50)
    teacher = write_encoder(tmp_path / "encoder", families)
    Tagger(teacher=teacher).fit(texts, topic_list=names).save(tmp_path / "model")
    shutil.rmtree(teacher)

    tagger = Tagger.load(tmp_path / "model")
    assert tagger.embeddings is None
    assert tagger.score(test, truth) > 0.95
    assert {test[0][start:end] for start, end, _ in tagger.explain(test[0])[0].spans} <= set(families[0])


def test_texts_are_compared_with_the_names_once_for_all_folds(tmp_path):
    families = synonyms(150)
    texts, _ = synonym_texts(families, [30] * 4, [1] * 4)
    names = [family[0] for family in families]
    topics = [names[row // 30] if row % 3 == 0 else None for row in range(120)]
    with mock.patch.object(pool, "_cosines_to_names", wraps=pool._cosines_to_names) as comparing:
        Tagger(teacher=write_encoder(tmp_path / "encoder", families)).fit(texts, topics, names)
    assert comparing.call_count == 1


def test_a_models_own_embeddings_teach_it_too(tmp_path):
    families = synonyms(150)
    texts, test = synonym_texts(families, [30] * 4, [50] * 4)
    names = [family[0] for family in families]
    tagger = Tagger(embeddings=write_encoder(tmp_path / "encoder", families)).fit(texts, topic_list=names)
    assert tagger.score(test, np.repeat(names, 50)) > 0.95


@pytest.mark.parametrize("method", ["auto", "mml", "pmm1"])
def test_a_description_teaches_a_topic_that_has_no_document(shop, method):
    tagger = Tagger(method).fit(shop.texts, shop.topics, {"gardening": "compost, seedlings and trowels"})
    assert len(tagger.topics_) == 9
    assert tagger.tag(["seedlings compost trowels"], top=1).topics == [["gardening"]]


def test_ids_are_given_with_their_names(write, tmp_path):
    listed = write("topics.csv", "id,name\n" + "".join(f"T{number},{name}\n" for number, name in enumerate(NAMES)))
    texts, topics = corpus([40] * 4, 0)
    topics[0] = ["T0", NAMES[0].upper()]  # a tag may give either
    Tagger().fit(texts, topics, listed).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert tagger.topics_ == ["T0", "T1", "T2", "T3"]
    assert tagger.tag(texts[-1:]).to_frame().iloc[0, :2].to_dict() == {"topics": ["T3"], "names": [NAMES[3]]}


def test_threads_do_not_change_the_model():
    texts, topics = corpus([100] * 4, 0, 3)
    one, two = (Tagger(n_jobs=n_jobs).fit(texts, topics).predict_proba(texts) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_past_the_limit_a_sample_is_used(monkeypatch):
    monkeypatch.setattr(settings, "MOST_UNTAGGED", 200)
    tagger = Tagger().fit(texts_of([300] * 4, 0), topic_list=NAMES)  # sorted by topic, so the first 200 would not do
    assert tagger.score(*corpus([50] * 4, 1)) > 0.85


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.filterwarnings("error")
def test_any_small_input_trains_or_is_refused_clearly(seed, tmp_path):
    random = np.random.default_rng(seed)
    words = ["cat", "dog", "fish", "the", "?", "7", ""]
    texts = [" ".join(random.choice(words, random.integers(4))) for _ in range(random.integers(1, 25))]
    names = list(random.choice(["cat", "dog food", "zebra", "12"], random.integers(1, 4), replace=False))
    share = random.choice([0, 0.1, 0.4])
    topics = [names[: random.integers(3)] if random.random() < share else None for _ in texts]
    try:
        Tagger().fit(texts, topics, names if seed % 3 else None).save(tmp_path / "model")
    except InputError:
        assert sum(map(bool, topics)) < 2 or len(set(texts)) < 8
    else:
        probabilities = Tagger.load(tmp_path / "model").predict_proba(texts)
        assert ((probabilities >= 0) & (probabilities <= 1)).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["a cat", "a dog"],), "Or give a topic list"),
        (([], None, ["cats"]), "topic list and untagged texts"),
        ((["a cat", "a dog"], None, [1, 2]), "names or descriptions in words"),
        ((["a cat", "a dog"], None, ["kissa", "koira"]), "names say nothing about these texts"),
        ((["a cat", "a dog"], None, [f"topic {number}" for number in range(5000)]), "too many to guess among"),
        ((["a cat", "a dog"], None, 5), "topic_list must be"),
    ],
)
def test_what_is_missing_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Tagger().fit(*arguments)


def test_two_tags_for_each_topic_of_a_real_corpus(data):
    train, test = (whole_part(data, "banking77", part) for part in ("train", "test"))
    assert Tagger().fit(*few_tags(train, 7, each=2)).score(*test) > 0.6
