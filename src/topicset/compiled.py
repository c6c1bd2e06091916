"""The one place that sets how kernels are compiled."""

import functools
import inspect
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise. Infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk if there is anywhere to write it."""
    function.__qualname__ += _stamp_of_imported_kernels(function)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # both the package and the home folder are read-only
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile `function` into its callers, for steps so small that passing their arrays would cost more."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` when this process first has to compile a kernel instead of loading it."""
    with event.install_listener("numba:compile", _Announcer(announce)):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def __init__(self, announce: Callable[[], None]) -> None:
        self.announce = announce

    def on_start(self, compilation: event.Event) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            self.announce()

    def on_end(self, compilation: event.Event) -> None:
        pass


def _stamp_of_imported_kernels(function: Callable[..., Any]) -> str:
    """Numba watches only a kernel's own file, so the name it is cached under must cover the other files it calls."""
    imported = [
        value.py_func
        for value in function.__globals__.values()
        if is_jitted(value) and value.py_func.__module__ != function.__module__
    ]
    stamps = "".join(f"{callee.__qualname__}{_checksum(inspect.getfile(callee))}" for callee in imported)
    return f"_{zlib.crc32(stamps.encode()):08x}" if imported else ""


@functools.cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
