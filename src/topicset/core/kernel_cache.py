"""Keep kernels' machine code on disk. Whatever is wrong with a cache file, the kernel is just compiled again.

Numba's cache trusts its files: it neither syncs nor checks them, and hands damaged machine code to LLVM, which aborts.
"""

import functools
import inspect
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import (
    CacheImpl,
    FunctionCache,
    IndexDataCacheFile,
    InTreeCacheLocator,
    UserProvidedCacheLocator,
    UserWideCacheLocator,
)
from numba.core.compiler import CompileResult

_CHECKSUM_BYTES = 4
_IMPORT = re.compile(rb"\nfrom (topicset[\w.]*) import (\([^)]*\)|.*)")


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache of one function, for which an unreadable file is a miss and a failed write is no error.

    Numba passes over a folder that it cannot write to. This reads it, as a container's image needs.
    Entries are keyed by signature, processor and the source's content, never by a file's time.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._py_func = function

    @functools.cached_property
    def cache_path(self) -> str | None:
        """The first of Numba's folders that can be written to."""
        source = inspect.getfile(self._py_func)
        locators = (kind.from_function(self._py_func, source) for kind in CacheImpl._locator_classes)
        return next((locator.get_cache_path() for locator in locators if locator), None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        key = self._index_key(signature, context.codegen())
        for folder in self._folders():
            if saved := self._files(folder).load(key):
                return CompileResult._rebuild(context, *saved)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self.cache_path and not compiled.library.has_dynamic_globals:  # those are addresses in this process
            with suppress(OSError):
                self._files(self.cache_path).save(self._index_key(signature, compiled.codegen), compiled._reduce())

    def _folders(self) -> Iterator[str]:
        """Numba's folders in its order, as far as the one that is written to."""
        for kind in CacheImpl._locator_classes:
            named = kind is UserProvidedCacheLocator and numba.config.CACHE_DIR
            if named or kind in (InTreeCacheLocator, UserWideCacheLocator):
                folder = kind(self._py_func, inspect.getfile(self._py_func)).get_cache_path()
                yield folder
                if folder == self.cache_path:
                    break

    def _files(self, folder: str) -> "_CheckedFiles":
        function = self._py_func
        name = f"{Path(inspect.getfile(function)).stem}.{function.__qualname__}.{sys.implementation.cache_tag}"
        return _CheckedFiles(folder, re.sub("[<>]", "", name), source_stamp(function.__module__))


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends in a checksum, which `pickle` ignores, and each data file says which signature it is for.

    The index is written first, so after a full disk or a race it may point to the code for another signature.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        return _loaded_if_intact(self._index_path, super()._load_index) or {}

    def _load_data(self, name: str) -> Any:
        return _loaded_if_intact(self._data_path(name), functools.partial(super()._load_data, name))

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        buffer = io.BytesIO()
        yield buffer
        content = buffer.getvalue()
        with super()._open_for_write(path) as file:
            file.write(content + _checksum(content))


def _loaded_if_intact(path: str, load: Callable[[], Any]) -> Any:
    with suppress(Exception):  # unpickling may raise anything, as when a class has moved
        content = Path(path).read_bytes()
        if content[-_CHECKSUM_BYTES:] == _checksum(content[:-_CHECKSUM_BYTES]):
            return load()
    return None


def _checksum(content: bytes) -> bytes:
    """It covers Numba's version too, which a data file does not otherwise record."""
    return zlib.crc32(content, zlib.crc32(numba.__version__.encode())).to_bytes(_CHECKSUM_BYTES)


@functools.cache
def source_stamp(module: str) -> int:
    """A checksum of a module's source, and of all the package's modules that it imports, directly or not.

    Numba watches only a kernel's own file, but it compiles in the functions and constants of others.
    """
    checksums: dict[str, int] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in checksums:
            checksums[name], imports = _checksum_and_imports(name)
            pending.extend(imports)
    return zlib.crc32(str(sorted(checksums.values())).encode())


@functools.cache
def _checksum_and_imports(module: str) -> tuple[int, list[str]]:
    """The imports are read from the source, because a constant does not record which module it came from."""
    source = Path(inspect.getfile(sys.modules[module])).read_bytes()
    candidates = []
    for parent, names in _IMPORT.findall(b"\n" + source):
        candidates.append(parent.decode())
        candidates.extend(f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode()))
    return zlib.crc32(source), [name for name in candidates if name in sys.modules]
