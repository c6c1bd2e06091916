"""The one place that sets how kernels are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar, cast

from numba import types
from numba.core import event
from numba.core.registry import CPUDispatcher, cpu_target

from topicset.core.kernel_cache import KernelCache, source_stamp
from topicset.core.linking import LinkingCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered so that loops vectorise. Infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk if there is anywhere to write it."""
    return cast(Function, Kernel(function, counts_references=True, inline=False))


def in_place(function: Function) -> Function:
    """A kernel that neither allocates nor returns arrays, and so need not count references.

    On short documents that is half the work.
    """
    return cast(Function, Kernel(function, counts_references=False, inline=False))


def inlined(function: Function) -> Function:
    """An `in_place` kernel that becomes part of its callers, for steps so small that a call would cost more."""
    return cast(Function, Kernel(function, counts_references=False, inline=True))


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """A compiled function as Python calls it. Other kernels call its `_Callee`."""

    def __init__(self, function: Callable[..., Any], *, counts_references: bool, inline: bool) -> None:
        function.__qualname__ += f"_{source_stamp(function.__module__):08x}"  # names its symbols and its cache files
        options = _OPTIONS | {"nopython": True, "boundscheck": None, "_nrt": counts_references, "forceinline": inline}
        super().__init__(function, {}, options, LinkingCompiler)
        self._cache = KernelCache(function)  # in place of the one that `cache=True` installs

    def __reduce_ex__(self, protocol: object) -> str:
        return self.__name__  # pickled by name, or a worker would compile it again

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._callee)

    @cached_property
    def _callee(self) -> "_Callee":
        return _Callee(self.py_func, {}, self.targetoptions | {"no_cpython_wrapper": True}, LinkingCompiler)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A compiled function as other kernels call it. It is cached as a part of them."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile the function again for each constant that it is given, and each counter's first value."""
        constants = types.IntegerLiteral, types.BooleanLiteral
        general = [kind.literal_type if isinstance(kind, constants) else kind for kind in arguments]
        return super().get_call_template(general, keywords)

    def add_overload(self, compiled: Any) -> None:
        returned = self.targetctx.data_model_manager[compiled.signature.return_type]
        if returned.contains_nrt_meminfo() and not self.targetoptions["_nrt"]:  # its caller would free it too soon
            raise TypeError(f"{self.__name__} returns an array, so it must be a @kernel.")
        super().add_overload(compiled)


def can_keep_kernels() -> bool:
    """Whether there is a folder that machine code can be written to."""
    return KernelCache(kernel).cache_path is not None


def processor_name() -> str:
    """LLVM's name for the processor that kernels are compiled for."""
    _, name, _ = cpu_target.target_context.codegen().magic_tuple()
    return str(name)


def has_compiled() -> bool:
    """Whether this process has had to compile a kernel while `announcing_compilation`."""
    return _Announcer.announced


@contextmanager
def announcing_compilation(announce: Callable[[bool], None]) -> Iterator[None]:
    """Call `announce` when this process first has to compile a kernel instead of loading it.

    It is told whether the machine code can be kept.
    """
    with event.install_listener("numba:compile", _Announcer(announce)):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def __init__(self, announce: Callable[[bool], None]) -> None:
        self.announce = announce

    def on_start(self, compilation: event.Event) -> None:
        if isinstance(compilation.data["dispatcher"], Kernel) and not _Announcer.announced:
            _Announcer.announced = True
            self.announce(can_keep_kernels())

    def on_end(self, compilation: event.Event) -> None:
        pass
