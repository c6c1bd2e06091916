import re

import pytest

from benchmarks.generated import SCRIPTS, Recipe, corpus
from benchmarks.sweep.__main__ import FEATURES, measured
from benchmarks.sweep.bench import SMALL

SAMPLED = r"svm|read|write|CLI tag --explain|HTTP explain|propose|untagged|table \w+$|workbook|trends|site save$"


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_generated_corpus_is_repeatable_and_has_no_copies(script):
    recipe = Recipe(12_000, n_topics=5, length=10, script=script)
    texts, topics = corpus(recipe)
    assert (texts, topics) == corpus(recipe)
    assert len(set(texts)) == len(topics) == 12_000


def test_the_sweep_reaches_every_interface():
    features = [one for one in FEATURES if re.match(SAMPLED, one.name)]
    assert [row.feature for row in measured(features, SMALL)] == features
