import contextlib

import numpy as np
import pytest

from topicset import ModelFileError, Tagger
from topicset.files.model_file import Contents, reading_model, write_model
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.catalogue import METHODS


def contents_of(path):
    with reading_model(path) as contents:
        del contents.values["sha256"]
        return contents


def test_arrays_that_are_not_contiguous_survive(tmp_path):
    array = np.arange(12, dtype=np.float32).reshape(3, 4).T
    write_model(tmp_path / "model", Contents({}, {"array": array}))
    assert np.array_equal(contents_of(tmp_path / "model").arrays["array"], array)


def test_any_flipped_bit_or_cut_is_refused(model, write):
    good, random = model.read_bytes(), np.random.default_rng(0)
    for at in [*range(0, 700, 3), *random.integers(len(good), size=50)]:
        for bad in good[:at], good[:at] + bytes([good[at] ^ 1 << random.integers(8)]) + good[at + 1 :]:
            with pytest.raises(ModelFileError, match="damaged"):
                Tagger.load(write("bad", bad))


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path):
    contents = contents_of(model)
    contents.values["format"] += 1
    write_model(tmp_path / "newer", contents)
    with pytest.raises(ModelFileError, match="upgrade topicset"):
        Tagger.load(tmp_path / "newer")


def spoiled_array(array, random):
    changed = array.copy().ravel()
    if changed.size and array.dtype.kind == "f":
        changed[random.integers(changed.size)] = random.choice([np.nan, np.inf, -6e4, 0, 6e4])
    elif changed.size and array.dtype.kind != "b":
        changed[random.integers(changed.size)] = random.choice(
            [np.iinfo(array.dtype).max, np.iinfo(array.dtype).min, 99]
        )
    forms = [array[:-1], array[:0], array[..., :-1], array[None], array[::-1], array.astype(np.int16), array * 0]
    return [changed.reshape(array.shape), *forms][max(0, random.integers(-6, 8))]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_spoiled_contents_with_a_right_checksum_give_a_result_or_a_clear_error(method, shop, tmp_path):
    Tagger(method).fit(shop.texts[:150], shop.topics[:150]).save(tmp_path / "good")
    random, refused = np.random.default_rng(0), 0
    for _ in range(250):
        contents = contents_of(tmp_path / "good")
        name = random.choice([*contents.arrays, *contents.arrays, *contents.values])
        if name in contents.values:
            contents.values[name] = [None, -1, 10**12, "x", [], ["a", "a"], [1], {}, 0.5][random.integers(9)]
        elif random.random() < 0.1:
            del contents.arrays[name]
        else:
            contents.arrays[name] = spoiled_array(contents.arrays[name], random)
        write_model(tmp_path / "bad", contents)
        refused += 1
        with contextlib.suppress(ModelFileError):
            tagger = Tagger.load(tmp_path / "bad")
            refused -= 1
            assert len(tagger.tag(shop.texts[:20]).topics) == 20
            tagger.explain(shop.texts[0])
    assert refused > 100


def test_a_failed_save_leaves_the_old_file_whole(tagger, write, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    old = write("model", b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        tagger.save(old)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_model_from_before_a_scorer_and_its_inputs_were_added_loads(model, inbox, tmp_path):
    """It must tag as if the calibrator gave them no weight."""
    contents = contents_of(model)
    names, layers = contents.values["calibrator_inputs"], contents.arrays["blend.layers"]
    added = [names.index("mml"), names.index("rival_mml")]
    contents.arrays["blend.layers"] = layers * ~np.isin(np.arange(layers.shape[1]), added)
    write_model(tmp_path / "ignoring", contents)

    n_outputs = 2 * len(contents.values["topics"])
    weights = Weights.restore(contents, "blend", len(contents.arrays["scales"]), 32, np.float16)
    assert not len(weights.values)
    weights._replace(dense=weights.dense[:, :n_outputs]).store(contents, "blend")
    contents.values["scorers"].remove("mml")
    contents.values["calibrator_inputs"] = np.delete(names, added).tolist()
    contents.arrays["blend.layers"] = np.delete(layers, added, axis=1)
    contents.arrays["blend.biases"] = contents.arrays["blend.biases"][:n_outputs]
    write_model(tmp_path / "older", contents)

    assert Tagger.load(tmp_path / "older").tag(inbox.texts) == Tagger.load(tmp_path / "ignoring").tag(inbox.texts)
