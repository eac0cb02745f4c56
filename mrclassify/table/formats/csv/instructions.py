"""The few processor instructions that the kernel needs and Numba lacks. LLVM finds their like on any processor."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, pack_array
from numba.extending import intrinsic

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


def _instruction(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that writes LLVM's code into one that compiled code can call."""

    def define(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return write(builder, *values)

        typers = {
            1: lambda context, a: (result(*arguments), generate),
            2: lambda context, a, b: (result(*arguments), generate),
            3: lambda context, a, b, c: (result(*arguments), generate),
            4: lambda context, a, b, c, d: (result(*arguments), generate),
        }
        return intrinsic(typers[len(arguments)])

    return define


def _load(builder: Any, text: Any, at: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(text, [at]), kind.as_pointer()), align=1)


def _repeated(builder: Any, byte: Any, count: int) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(_BYTE, count), None), byte, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), count), None))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _WORD)


_TEXT = types.CPointer(types.uint8)


@_instruction(types.uint64, _TEXT, types.int64)
def word_at(builder: Any, text: Any, at: Any) -> Any:
    """Load 8 bytes, the first of them lowest."""
    return _load(builder, text, at, _WORD)


@_instruction(types.uint64, _TEXT, types.int64, types.uint8)
def matches(builder: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each of 64 bytes, set if it is this one."""
    loaded = _load(builder, text, at, ir.VectorType(_BYTE, 64))
    return _bits(builder, builder.icmp_unsigned("==", loaded, _repeated(builder, byte, 64)))


@_instruction(types.uint64, _TEXT, types.int64)
def non_digits(builder: Any, text: Any, at: Any) -> Any:
    """A bit for each of 32 bytes, set if it is no digit."""
    digits = builder.sub(_load(builder, text, at, ir.VectorType(_BYTE, 32)), _repeated(builder, _BYTE(ord("0")), 32))
    return _bits(builder, builder.icmp_unsigned(">", digits, _repeated(builder, _BYTE(9), 32)))


@_instruction(types.UniTuple(types.uint64, 4), _TEXT, types.int64, types.int64, types.int64)
def digits_before(builder: Any, text: Any, end: Any, count: Any, decimals: Any) -> Any:
    """Read up to 32 digits, as four numbers of 8. A decimal mark before the last `decimals` of them is skipped."""
    kind = ir.VectorType(_BYTE, 32)

    def last(length: Any) -> Any:
        return builder.icmp_signed(
            "<", kind(list(range(31, -1, -1))), _repeated(builder, builder.trunc(length, _BYTE), 32)
        )

    after, before = (_load(builder, text, builder.sub(end, _WORD(back)), kind) for back in (32, 33))
    digits = builder.and_(builder.select(last(decimals), after, before), kind([15] * 32))
    digits = builder.select(last(count), digits, kind(None))
    for bits in (8, 16, 32):  # join neighbours: digits to pairs, pairs to fours, and fours to eights
        lanes = ir.VectorType(ir.IntType(2 * bits), 128 // bits)
        joined = builder.mul(builder.bitcast(digits, lanes), lanes([10 ** (bits // 8) << bits | 1] * lanes.count))
        digits = builder.lshr(joined, lanes([bits] * lanes.count))
    return pack_array(builder, [builder.extract_element(digits, _WORD(lane)) for lane in range(4)])


@_instruction(types.uint64, _TEXT, types.int64, types.int64)
def differences(builder: Any, text: Any, one: Any, other: Any) -> Any:
    """A bit for each of 32 bytes, set if they differ at these two places."""
    loaded = [_load(builder, text, at, ir.VectorType(_BYTE, 32)) for at in (one, other)]
    return _bits(builder, builder.icmp_unsigned("!=", *loaded))


@_instruction(types.void, types.CPointer(types.int32), types.int64)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start to bring an item into the cache."""
    address, number = builder.gep(array, [at]), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(number, (0, 3, 1))])


@_instruction(types.int64, types.uint64)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(0))  # 64 for zero


@_instruction(types.int64, types.uint64)
def leading_zeros(builder: Any, word: Any) -> Any:
    return builder.ctlz(word, ir.IntType(1)(0))


@_instruction(types.int64, types.uint64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_instruction(types.uint64, types.uint64, types.uint64)
def high_product(builder: Any, one: Any, other: Any) -> Any:
    """The high 64 bits of a product of 128."""
    wide = ir.IntType(128)
    return builder.trunc(builder.lshr(builder.mul(builder.zext(one, wide), builder.zext(other, wide)), wide(64)), _WORD)
