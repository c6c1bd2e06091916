"""A few instructions for kernels that Numba has no words for.

LLVM vectorises `target[:] += scale * source[:]` only behind checks of length and overlap, which cost several times the
arithmetic when a row has a few dozen numbers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

BYTES_AT_ONCE = 32
LANES = 16  # floats in a vector; processors with narrower ones split it


def padded(width: int) -> int:
    """The width, rounded up to whole vectors."""
    return -(-width // LANES) * LANES


def aligned_zeros(n_rows: int, width: int) -> NDArray[np.float32]:
    """A zero matrix that starts on a cache line, so that no vector load straddles two."""
    memory = np.zeros(n_rows * width + LANES, np.float32)
    skipped = -memory.ctypes.data % 64 // 4
    return memory[skipped : skipped + n_rows * width].reshape(n_rows, width)


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing: Any, target: Any, target_at: Any, source: Any, source_at: Any, scale: Any) -> Any:
    """target.flat[target_at:][:LANES] += scale * source.flat[source_at:][:LANES], with no check of bounds."""
    if not all(array.dtype == types.float32 and array.layout == "C" for array in (target, source)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(position: int) -> Any:
            data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
            return builder.bitcast(builder.gep(data, [arguments[position + 1]]), vector.as_pointer())

        scales = _broadcast(builder, vector, arguments[4])
        product = builder.fmul(scales, builder.load(address(2), align=4), flags=["contract"])
        builder.store(builder.fadd(builder.load(address(0), align=4), product, flags=["contract"]), address(0), align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to bring array.flat[at] into the cache. A place outside the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # for reading, to keep, and data

    return types.void(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def first_of(typing: Any, buffer: Any, at: Any, wanted: Any) -> Any:
    """The offset of the first of the `wanted` runs of bytes to start in buffer[at:][:BYTES_AT_ONCE], or BYTES_AT_ONCE.

    `wanted` is a tuple of bytes, or of equally long tuples of them. Unchecked: a run may be read past that block.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), BYTES_AT_ONCE)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        found = ir.IntType(BYTES_AT_ONCE)(0)
        for run in cgutils.unpack_tuple(builder, arguments[2]):
            matches = ir.VectorType(ir.IntType(1), BYTES_AT_ONCE)([1] * BYTES_AT_ONCE)
            members = [run] if isinstance(run.type, ir.IntType) else cgutils.unpack_tuple(builder, run)
            for offset, byte in enumerate(members):
                address = builder.gep(data, [builder.add(arguments[1], arguments[1].type(offset))])
                block = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
                copies = _broadcast(builder, vector, builder.trunc(byte, ir.IntType(8)))
                matches = builder.and_(matches, builder.icmp_unsigned("==", block, copies))
            found = builder.or_(found, builder.bitcast(matches, found.type))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(buffer, types.intp, wanted), generate


def _broadcast(builder: Any, vector: Any, value: Any) -> Any:
    first_lane = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), vector.count)(None))
