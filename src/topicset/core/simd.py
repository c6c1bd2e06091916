"""A few instructions for kernels that Numba has no words for. `vectors.py` has those for floats."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from topicset.core.compiling import inlined
from topicset.core.rows import Indices

BYTES_AT_ONCE = 32
BITS = 64  # in a mask

_LISTED_AT_ONCE = 8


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
                copies = broadcast(builder, vector, builder.trunc(byte, ir.IntType(8)))
                matches = builder.and_(matches, builder.icmp_unsigned("==", block, copies))
            found = builder.or_(found, builder.bitcast(matches, found.type))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(buffer, types.intp, wanted), generate


@intrinsic  # type: ignore[untyped-decorator]
def at_least(typing: Any, array: Any, at: Any, level: Any) -> Any:
    """A mask whose bit i says whether array[at + i] >= level, for unsigned integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(block_address(context, builder, array, arguments[0], arguments[1], BITS), align=1)
        flags = builder.icmp_unsigned(">=", block, broadcast(builder, block.type, arguments[2]))
        return builder.bitcast(flags, ir.IntType(BITS))

    return types.uint64(array, types.intp, array.dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of a mask's lowest set bit, or `BITS`."""
    is_zero_undefined = ir.IntType(1)(0)
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.cttz(*arguments, is_zero_undefined)


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(typing: Any, mask: Any) -> Any:
    """How many of a mask's bits are set."""
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@intrinsic  # type: ignore[untyped-decorator]
def either(typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`, which LLVM may not turn into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = typing.unify_types(types.unliteral(then), types.unliteral(otherwise))
    return kind(types.boolean, kind, kind), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def stack_array(typing: Any, length: Any, dtype: Any) -> Any:
    """`np.empty` of a constant length, which costs nothing and lasts only until the kernel returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        with builder.goto_entry_block():  # Numba's `alloca_once` would fill it with zeros
            data = builder.alloca(ir.ArrayType(item, length.literal_value))
        size = cgutils.intp_t(context.get_abi_sizeof(item))
        array = context.make_array(kind)(context, builder)
        shape = [cgutils.intp_t(length.literal_value)]
        start = builder.bitcast(data, item.as_pointer())
        context.populate_array(array, data=start, shape=shape, strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(length, dtype), generate


@inlined
def list_bits(mask: np.uint64, first: int, positions: Indices, size: int) -> int:
    """Append `first` plus the position of each of the mask's bits, and return the new size. A few more are written."""
    new_size = size + bit_count(mask)
    while size < new_size:
        for offset in range(_LISTED_AT_ONCE):
            positions[np.uint64(size + offset)] = first + lowest_bit(mask)
            mask &= mask - np.uint64(1)
        size += _LISTED_AT_ONCE
    return new_size


def block_address(context: Any, builder: Any, kind: Any, value: Any, at: Any, length: int) -> Any:
    """For an intrinsic: a pointer to `array.flat[at:][:length]` as one vector. It obeys NUMBA_BOUNDSCHECK."""
    if kind.layout != "C":
        raise TypeError("A vector needs a contiguous array.")
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for end in at, builder.add(at, at.type(length - 1)):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), length)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def broadcast(builder: Any, vector: Any, value: Any) -> Any:
    """For an intrinsic: a vector of this type, with the value in every lane."""
    first_lane = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), vector.count)(None))
