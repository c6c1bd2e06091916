"""Bring the contents of an older model file up to the present format.

Users keep their files, so add steps, and never edit a released one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def _from_format_1(values: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    values |= {"familiarity": False, "at_most_one": False, "cleaning": False}
    arrays["footers"] = np.empty(0, np.uint64)
    values["columns"] = len(arrays.get("scales", ()))
    if values.get("method") == "auto":
        scorers = ["margin", "centroid", "mml"]
        others = ["name_words", "name_stems", "log_prior", "log_rank", "log_set_size", "log_length"]
        values["scorers"] = scorers
        values["calibrator_inputs"] = [*scorers, *(f"rival_{name}" for name in scorers), *others]
        values["candidates"] = values.pop("places", None)
        arrays["blend.name_scales"] = np.zeros(arrays.get("blend.log_priors", np.empty(0)).size, np.float32)
        margin_biases = arrays.get("blend.biases", np.empty(0)).ravel()
        arrays["blend.biases"] = np.pad(margin_biases, (0, 2 * len(margin_biases)))


MIGRATIONS = (_from_format_1,)
"""Step n changes, in place, the values and arrays of format n + 1 into those of the next."""
