"""The one place that sets how kernels are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from topicset.core.kernel_cache import KernelCache, source_stamp

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise. Infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, and keep the machine code on disk if there is anywhere to write it."""
    function.__qualname__ += f"_{source_stamp(function.__module__):08x}"  # Numba names cache files after this
    compiled = numba.njit(**_OPTIONS, **options)(function)
    try:
        compiled._cache = KernelCache(function)  # in place of the one that `cache=True` installs
    except RuntimeError:  # both the package and the home folder are read-only
        _Announcer.kept = False
    compiled.__reduce_ex__ = lambda protocol: function.__name__  # pickled by name, or a worker would compile it again
    return cast(Function, compiled)


def in_place(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references. On short documents that is half the work."""
    return kernel(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile `function` into its callers, for steps so small that passing their arrays would cost more."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@contextmanager
def announcing_compilation(announce: Callable[[bool], None]) -> Iterator[None]:
    """Call `announce` when this process first has to compile a kernel instead of loading it.

    It is told whether the machine code can be kept.
    """
    with event.install_listener("numba:compile", _Announcer(announce)):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False
    kept = True

    def __init__(self, announce: Callable[[bool], None]) -> None:
        self.announce = announce

    def on_start(self, compilation: event.Event) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            self.announce(_Announcer.kept)

    def on_end(self, compilation: event.Event) -> None:
        pass
