"""Make machine code once for each kernel that Python calls, with all that it calls linked in.

Left to itself, Numba optimises every function and makes machine code of it, down to each `min` and `np.empty`, and then
does both again inside each of its callers. That is most of the time that LLVM takes.

This overrides private methods of Numba's `core/codegen.py`, which is why pyproject.toml bounds Numba's version.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.typed_passes import AnnotateTypes, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

# How the symbols of Numba's functions begin, and those of the wrappers through which Python calls them.
_FUNCTION = "_ZN"
_PYTHON_WRAPPER = "_ZN7cpython"
_MOST_INLINED_BLOCKS = 20  # LLVM would inline a function of any size into its only caller, and go over it again there
_DEFAULT_FLAGS = Flags().values()


class LinkingCompiler(Compiler):  # type: ignore[misc]
    """Numba's compiler, with a `_Library` for the function and for each of Numba's own that it calls."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.flags = _Flags(self.state.flags)
        codegen = self.state.targetctx.codegen()
        usual = codegen._library_class
        codegen._library_class = _Library  # Numba's lock keeps other threads' functions out meanwhile
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual

    def define_pipelines(self) -> list[Any]:
        """Without the passes that cannot change this function, each of which would still analyse all of it."""
        (pipeline,) = super().define_pipelines()
        needless = {AnnotateTypes}
        if not self.state.flags.nrt:  # they rewrite array expressions and comprehensions, which allocate
            needless |= {NopythonRewrites, InlineClosureLikes}
        pipeline.passes = [step for step in pipeline.passes if step[0] not in needless]
        pipeline.finalize()
        return [pipeline]


class _Flags(Flags):  # type: ignore[misc]
    """Numba compares these whenever it types an operation, which took a tenth of the time."""

    def values(self) -> dict[str, Any]:
        return _DEFAULT_FLAGS | self._values


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM code of one function. Unless Python calls it, it is only ever linked into others, and has no address."""

    _python_calls = False

    def add_ir_module(self, module: Any) -> None:
        self._python_calls |= module.name == "wrapper"
        if self._python_calls or module.name != "cfunc_wrapper":
            super().add_ir_module(module)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return super().get_pointer_to_function(name) if self._python_calls else 0

    @property
    def codegen(self) -> Any:
        """Numba stores an environment through this, at an address in the machine code."""
        return self._codegen if self._python_calls else SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith(_PYTHON_WRAPPER):
                self._only_tidy(function)
            elif not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()  # without these, many loops are not vectorised
                passes.run(function, builder)

    def _only_tidy(self, wrapper: Any) -> None:
        """A wrapper is long, and little but calls to Python, so optimising it would cost much and gain nothing."""
        passes = llvm.create_new_function_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(wrapper, self._codegen._pass_builder())
        wrapper.add_function_attribute("noinline")
        wrapper.add_function_attribute("optnone")

    def _optimize_final_module(self) -> None:
        if self._python_calls:
            for function in self._final_module.functions:
                if function.name.startswith(_FUNCTION) and function.linkage == llvm.Linkage.linkonce_odr:
                    function.linkage = llvm.Linkage.internal  # so that LLVM may fit a linked function to its callers
                    if sum(1 for _ in function.blocks) > _MOST_INLINED_BLOCKS and not _is_always_inlined(function):
                        function.add_function_attribute("noinline")
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._python_calls:
            super()._finalize_final_module()
        self._finalized = True


def _is_always_inlined(function: Any) -> bool:
    return any(b"alwaysinline" in attributes for attributes in function.attributes)
