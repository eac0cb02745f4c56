"""A row of 32-bit lanes that stays in the processor's registers, and the VNNI instruction on it. Numba has neither."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, register_model

from mrclassify.instructions import instruction, load, repeated
from mrclassify.machine_code import processor_has

# The lanes in one register, and in a row: six rows of sums and one of factors must fit in the registers.
_EACH, LANES = (16, 64) if processor_has("avx512vnni") else (8, 16)
_ROW, _REGISTER = (ir.VectorType(ir.IntType(32), count) for count in (LANES, _EACH))


class _Lanes(types.Type):
    pass


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROW))
_LANES, _INTEGERS = _Lanes("lanes"), types.CPointer(types.int32)


@instruction(_LANES, types.int32)
def filled(builder: Any, value: Any) -> Any:
    return repeated(builder, value, LANES)


@instruction(_LANES, _INTEGERS, types.int64)
def lanes_at(builder: Any, array: Any, at: Any) -> Any:
    return load(builder, array, at, _ROW)


@instruction(types.void, _LANES, _INTEGERS, types.int64)
def store(builder: Any, lanes: Any, array: Any, at: Any) -> None:
    builder.store(lanes, builder.bitcast(builder.gep(array, [at]), _ROW.as_pointer()), align=4)


@instruction(_LANES, _LANES, _LANES, types.int32)
def add_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each sum the dot product of its lane's four unsigned bytes and four signed ones."""

    def picked(one: Any, other: Any, places: range) -> Any:
        return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(places))(list(places)))

    name, factors = f"llvm.x86.avx512.vpdpbusd.{32 * _EACH}", repeated(builder, signed, _EACH)
    dot = get_or_insert_function(builder.module, ir.FunctionType(_REGISTER, [_REGISTER] * 3), name)
    registers = (range(start, start + _EACH) for start in range(0, LANES, _EACH))
    parts = [builder.call(dot, [picked(sums, sums, at), picked(unsigned, unsigned, at), factors]) for at in registers]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [picked(one, other, range(2 * one.type.count)) for one, other in pairs]
    return parts[0]
