"""Giving the compiled kernels a processor instruction that Numba lacks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic


def instruction(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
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


def load(builder: Any, array: Any, at: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(array, [at]), kind.as_pointer()), align=1)


def repeated(builder: Any, item: Any, count: int) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(item.type, count), None), item, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), count), None))
