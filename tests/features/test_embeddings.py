import shutil
import sys

import numpy as np
import pytest
from tiny_encoder import write_encoder

from topicset import InputError, ModelFileError, Tagger

FAMILIES = [[f"{name}{n}" for n in range(12)] for name in ("a", "b", "c")]


@pytest.fixture
def saved(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(FAMILIES[row % 3][:10], 3)) for row in range(150)]
    encoder = write_encoder(tmp_path / "encoder", FAMILIES)
    Tagger(embeddings=encoder).fit(texts, [["xyz"[row % 3]] for row in range(150)]).save(tmp_path / "model")
    return tmp_path / "model"


def test_words_never_seen_are_tagged_by_their_meaning(saved):
    tagger = Tagger.load(saved)
    assert tagger.predict(["a11", "b10 b11", "c11", " "]) == [["x"], ["y"], ["z"], []]
    assert tagger.explain("a1 c11 a2")[0].topic == "x"
    assert np.array_equal(tagger.predict_proba(["a1", "b2", "c1 c2"])[1:2], tagger.predict_proba(["b2"]))


def test_a_moved_encoder_is_accepted_and_a_different_one_is_refused(saved, tmp_path):
    shutil.move(tmp_path / "encoder", tmp_path / "moved")
    assert Tagger.load(saved, embeddings=tmp_path / "moved").predict(["a1"]) == [["x"]]
    write_encoder(tmp_path / "encoder", FAMILIES, seed=1)
    with pytest.raises(ModelFileError, match="are different"):
        Tagger.load(saved)


def test_a_folder_without_an_encoder_is_explained(shop, tmp_path):
    with pytest.raises(InputError, match=r"tokenizer\.json"):
        Tagger(embeddings=tmp_path).fit(shop.texts, shop.topics)


def test_the_missing_extra_is_named(shop, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r'pip install "topicset\[embeddings\]"'):
        Tagger(embeddings=tmp_path).fit(shop.texts, shop.topics)
