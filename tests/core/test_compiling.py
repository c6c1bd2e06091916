import pickle

import numba
import numpy as np
import pytest

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import squared_lengths


@inlined
def clipped(value, limit):
    return min(value, limit)


@in_place
def clip_all(values, limit):
    for at in range(len(values)):
        values[at] = clipped(values[at], limit)


@kernel
def clipped_range(length):
    values = np.arange(length)
    clip_all(values, 2)
    clip_all(values[:2], 0)
    return values


@in_place
def same(values):
    return values


@kernel
def length_of_same(values):
    return len(same(values))


@kernel
def refusing(value):
    if value < 0:
        raise ValueError("negative")
    return value


@kernel
def twice_refusing(value):
    return 2 * refusing(value)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def test_a_kernel_of_any_kind_is_called_from_python_and_from_kernels():
    assert clipped_range(5).tolist() == [0, 0, 2, 2, 2]
    assert not clip_all.signatures  # it has no machine code of its own
    assert len(clip_all._callee.signatures) == 1  # for both constants
    values = np.arange(4)
    clip_all(values, 1)
    assert values.tolist() == [0, 1, 1, 1]
    assert clipped(7, 3) == 3


def test_an_exception_comes_through_the_callers():
    assert twice_refusing(2) == 4
    with pytest.raises(ValueError, match="negative"):
        twice_refusing(-1)


def test_an_array_is_not_returned_without_counting_its_references():
    with pytest.raises(TypeError, match="same returns an array"):
        length_of_same(np.arange(3))


def test_the_programs_own_numba_functions_still_compile():
    clipped_range(1)
    assert numba.njit(lambda length: min(np.arange(length).sum(), 9))(4) == 6
    assert numba.cfunc("int64(int64)")(lambda value: min(value, 3)).ctypes(5) == 3


def test_a_kernel_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(squared_lengths)) is squared_lengths
