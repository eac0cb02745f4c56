"""The few processor instructions that the kernel needs and Numba lacks. LLVM finds their like on any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, pack_array

from mrclassify.instructions import instruction, load, repeated

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _WORD)


_TEXT = types.CPointer(types.uint8)


@instruction(types.uint64, _TEXT, types.int64)
def word_at(builder: Any, text: Any, at: Any) -> Any:
    """Load 8 bytes, the first of them lowest."""
    return load(builder, text, at, _WORD)


@instruction(types.uint64, _TEXT, types.int64, types.uint8)
def matches(builder: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each of 64 bytes, set if it is this one."""
    loaded = load(builder, text, at, ir.VectorType(_BYTE, 64))
    return _bits(builder, builder.icmp_unsigned("==", loaded, repeated(builder, byte, 64)))


@instruction(types.uint64, _TEXT, types.int64)
def non_digits(builder: Any, text: Any, at: Any) -> Any:
    """A bit for each of 32 bytes, set if it is no digit."""
    digits = builder.sub(load(builder, text, at, ir.VectorType(_BYTE, 32)), repeated(builder, _BYTE(ord("0")), 32))
    return _bits(builder, builder.icmp_unsigned(">", digits, repeated(builder, _BYTE(9), 32)))


@instruction(types.UniTuple(types.uint64, 4), _TEXT, types.int64, types.int64, types.int64)
def digits_before(builder: Any, text: Any, end: Any, count: Any, decimals: Any) -> Any:
    """Read up to 32 digits, as four numbers of 8. A decimal mark before the last `decimals` of them is skipped."""
    kind = ir.VectorType(_BYTE, 32)

    def last(length: Any) -> Any:
        return builder.icmp_signed(
            "<", kind(list(range(31, -1, -1))), repeated(builder, builder.trunc(length, _BYTE), 32)
        )

    after, before = (load(builder, text, builder.sub(end, _WORD(back)), kind) for back in (32, 33))
    digits = builder.and_(builder.select(last(decimals), after, before), kind([15] * 32))
    digits = builder.select(last(count), digits, kind(None))
    for bits in (8, 16, 32):  # join neighbours: digits to pairs, pairs to fours, and fours to eights
        lanes = ir.VectorType(ir.IntType(2 * bits), 128 // bits)
        joined = builder.mul(builder.bitcast(digits, lanes), lanes([10 ** (bits // 8) << bits | 1] * lanes.count))
        digits = builder.lshr(joined, lanes([bits] * lanes.count))
    return pack_array(builder, [builder.extract_element(digits, _WORD(lane)) for lane in range(4)])


@instruction(types.uint64, _TEXT, types.int64, types.int64)
def differences(builder: Any, text: Any, one: Any, other: Any) -> Any:
    """A bit for each of 32 bytes, set if they differ at these two places."""
    loaded = [load(builder, text, at, ir.VectorType(_BYTE, 32)) for at in (one, other)]
    return _bits(builder, builder.icmp_unsigned("!=", *loaded))


@instruction(types.void, types.CPointer(types.int32), types.int64)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start to bring an item into the cache."""
    address, number = builder.gep(array, [at]), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(number, (0, 3, 1))])


@instruction(types.int64, types.uint64)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(0))  # 64 for zero


@instruction(types.int64, types.uint64)
def leading_zeros(builder: Any, word: Any) -> Any:
    return builder.ctlz(word, ir.IntType(1)(0))


@instruction(types.int64, types.uint64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@instruction(types.uint64, types.uint64, types.uint64)
def high_product(builder: Any, one: Any, other: Any) -> Any:
    """The high 64 bits of a product of 128."""
    wide = ir.IntType(128)
    return builder.trunc(builder.lshr(builder.mul(builder.zext(one, wide), builder.zext(other, wide)), wide(64)), _WORD)
