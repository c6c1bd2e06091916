"""Vectors of 16 floats that stay in registers, for kernels. They have +, -, * and /, also with a float32.

LLVM vectorises a plain loop only behind checks of length and overlap, and leaves a remainder to scalar code. On a row
of a few dozen topics that costs several times the arithmetic.
"""

import operator
import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from topicset.core.compiling import inlined
from topicset.core.rows import Floats
from topicset.core.simd import block_address, broadcast

LANES = 16  # processors with narrower vectors split them

Vector = Any
Halves = NDArray[np.uint16]
"""The bits of float16 numbers, for which Numba has no type. `load` widens them."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FAST = "contract", "reassoc", "nsz"


def padded(width: int) -> int:
    """The width, rounded up to whole vectors."""
    return -(-width // LANES) * LANES


def aligned_zeros(n_rows: int, width: int, dtype: Any = np.float32) -> NDArray[Any]:
    """A zero matrix that starts on a cache line, so that no vector straddles two."""
    memory = np.zeros(n_rows * width + 2 * LANES, dtype)
    skipped = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skipped : skipped + n_rows * width].reshape(n_rows, width)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("vector")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any, at: Any) -> Any:
    """array.flat[at:][:LANES], from floats or `Halves`."""
    if array.dtype not in (types.float32, types.uint16):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(block_address(context, builder, array, arguments[0], arguments[1], LANES), align=2)
        return block if array.dtype == types.float32 else _widened(context, builder, block)

    return _VECTOR(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """array.flat[at:][:LANES] = vector, which may be one float32 for every lane."""
    if array.dtype != types.float32:
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = block_address(context, builder, array, arguments[0], arguments[1], LANES)
        builder.store(_as_vector(builder, arguments[2]), address, align=4)

    return types.void(array, types.intp, _operand(vector)), generate


@intrinsic  # type: ignore[untyped-decorator]
def filled(typing: Any, value: Any) -> Any:
    """A vector with this value in every lane."""
    return _VECTOR(types.float32), lambda context, builder, signature, arguments: _as_vector(builder, arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def if_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, lane by lane. Of four floats, it is a float."""
    operands = [_operand(kind) for kind in (left, right, then, otherwise)]
    result = _VECTOR if _VECTOR in operands else types.float32

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [_as_vector(builder, value) if result == _VECTOR else value for value in arguments]
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return result(*operands), generate


@intrinsic  # type: ignore[untyped-decorator]
def lanes_above(typing: Any, vector: Any, level: Any) -> Any:
    """A bit for each lane that is above the level."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_ordered(">", arguments[0], _as_vector(builder, arguments[1]))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(_VECTOR, _operand(level)), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane_sum(typing: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(function, [ir.FloatType()(0), arguments[0]], fastmath=_FAST)

    return types.float32(_VECTOR), generate


@inlined
def larger(left: Vector, right: Vector) -> Vector:
    """Lane by lane, or of two floats. Unlike `max` it is one instruction, which gives `left` if either is NaN."""
    return if_less(left, right, right, left)


@inlined
def smaller(left: Vector, right: Vector) -> Vector:
    """As `larger`."""
    return if_less(right, left, right, left)


@inlined
def add_scaled(target: Any, target_at: int, source: Floats, source_at: int, width: int, scale: np.float32) -> None:
    """target.flat[target_at:][:width] += scale * source.flat[source_at:][:width], in whole vectors."""
    for at in range(0, width, LANES):
        store(target, target_at + at, load(target, target_at + at) + scale * load(source, source_at + at))


@inlined
def clear(array: Floats, width: int) -> None:
    """array.flat[:width] = 0, in whole vectors."""
    for at in range(0, width, LANES):
        store(array, at, np.float32(0))


@inlined
def as_half(value: np.float32) -> np.uint16:
    """The bits of the nearest float16. One too small for full precision becomes 0, and one too large the largest."""
    bits = np.int64(np.float32(value).view(np.uint32))
    magnitude = ((bits & 0x7FFFFFFF) - (112 << 23) + (1 << 12)) >> 13
    bounded = 0 if magnitude < 0x400 else 0x7BFF if magnitude > 0x7BFF else magnitude
    return np.uint16(bits >> 16 & 0x8000 | bounded)


def _operand(kind: Any) -> Any:
    return _VECTOR if kind == _VECTOR else types.float32


def _as_vector(builder: Any, value: Any) -> Any:
    return value if value.type == _FLOATS else broadcast(builder, _FLOATS, value)


def _widened(context: Any, builder: Any, halves: Any) -> Any:
    """An x86 processor without F16C would call a library that is not linked, so there the bits are moved by hand."""
    _, _, features = context.codegen().magic_tuple()
    if "+f16c" in features or platform.machine().lower() in ("arm64", "aarch64"):
        return builder.fpext(builder.bitcast(halves, ir.VectorType(ir.HalfType(), LANES)), _FLOATS)
    shifted = builder.shl(builder.sext(halves, _INTEGERS), _INTEGERS([13] * LANES))
    bits = builder.and_(shifted, _INTEGERS([0x8FFFFFFF] * LANES))
    return builder.fmul(builder.bitcast(bits, _FLOATS), _FLOATS([2.0**112] * LANES))  # the exponents' biases differ


def _define(operation: Any, instruction: str) -> None:
    operands = (_VECTOR, _VECTOR), (_VECTOR, types.float32), (types.float32, _VECTOR)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*(_as_vector(builder, value) for value in arguments), flags=_FAST)

    type_callable(operation)(lambda context: lambda left, right: _VECTOR if (left, right) in operands else None)
    for pair in operands:
        lower_builtin(operation, *pair)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
