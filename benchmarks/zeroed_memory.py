"""A workaround for fastText, alone and inside Annif. Runs in the peers' environments."""

import contextlib
import ctypes
from collections.abc import Iterator

_M_PERTURB = -6  # glibc's option to fill new memory with the complement of a byte


@contextlib.contextmanager
def zeroed_memory() -> Iterator[None]:
    """Zero all newly allocated memory, without which fastText on one thread may stop with "Encountered NaN"."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_PERTURB, 255)
    try:
        yield
    finally:
        mallopt(_M_PERTURB, 0)
