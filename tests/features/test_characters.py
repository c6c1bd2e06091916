import hashlib
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from scripts.character_table import table
from topicset.features.text.characters import TABLE_FILE, UNICODE_VERSION, folds

FORMAT_1 = "e4e37ac3e0a13bce891f510b440c3295737dc2e3c88ccb6ca6376dc07f3d90b0"
DIGEST = """
import hashlib, sys
sys.modules["unicodedata"] = None
from topicset.features.text.characters import folds
print(hashlib.sha256(b"".join(part.tobytes() for part in folds())).hexdigest())
"""


def test_the_table_is_the_one_that_stored_models_were_trained_with():
    assert hashlib.sha256(b"".join(part.tobytes() for part in folds())).hexdigest() == FORMAT_1


def test_the_table_does_not_depend_on_this_pythons_unicode_database():
    assert subprocess.check_output([sys.executable, "-c", DIGEST], text=True).strip() == FORMAT_1


@pytest.mark.skipif(unicodedata.unidata_version != UNICODE_VERSION, reason="this Python has another Unicode version")
def test_the_file_holds_what_its_script_writes():
    with np.load(TABLE_FILE) as stored:
        np.testing.assert_equal(dict(stored), table())


def test_a_character_newer_than_the_table_counts_as_a_space(tagger):
    pink_heart, kawi_letter = "\U0001fa77", "\U00011f04"  # both from Unicode 15
    texts = [f"where is my{character}parcel" for character in (" ", pink_heart, kawi_letter)]
    plain, *others = tagger.predict_proba(texts)
    np.testing.assert_array_equal(others, [plain, plain])
