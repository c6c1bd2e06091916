import json

import pyarrow as pa
import pytest

from topicset import InputError
from topicset.comparison import compare
from topicset.tagging.methods.catalogue import METHODS, PAPER_METHODS


def test_every_method_is_measured_on_every_document_once(shop):
    results = compare(pa.array(shop.texts), shop.topics, n_folds=3, curves=True)
    assert list(results) == list(METHODS)
    assert max(results, key=lambda method: results[method].spread("example_f1")) == "auto"
    for method, result in results.items():
        for parts in result.qualities, result.by_size.values(), result.by_familiarity.values():
            assert sum(quality.documents for quality in parts) == len(shop)
        assert result.by_size["3"].documents == sum(len(topics) == 3 for topics in shop.topics)
        curve = list(result.mean_curve().values())
        assert len(curve) == 5
        assert curve[0] < curve[-1] == pytest.approx(result.spread("example_f1")[0])
        assert method == "auto" or result.settings[0] in PAPER_METHODS[method].candidates()


def test_the_seed_decides_and_the_threads_do_not(shop):
    def qualities(**options):
        return compare(shop.texts, shop.topics, ["mml"], n_folds=2, **options)["mml"].qualities

    assert qualities(n_jobs=1) == qualities(n_jobs=3) != qualities(random_state=1)


def test_too_little_is_refused(shop):
    with pytest.raises(InputError, match="5 different tagged documents"):
        compare(shop.texts[:9], shop.topics[:9])
    with pytest.raises(InputError, match="no method 'magic'"):
        compare(shop.texts, shop.topics, ["magic"])


def test_the_command(cli, demo_folder):
    arguments = "compare", demo_folder / "tagged.csv", "--method", "svm", "--method", "pmm1", "--folds", 2
    assert set(json.loads(cli(*arguments, "--json").out)) == {"svm", "pmm1"}
    out = cli(*arguments, "--curves", "--breakdown").out
    assert all(part in out for part in ("±", "Train, s", "number of training documents", "size of the true set"))
