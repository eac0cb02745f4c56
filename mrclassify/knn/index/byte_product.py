"""A matrix product of bytes, for processors with VNNI instructions, which do it four times as fast as one of float32.

NumPy has no such product, so the loop is written here in LLVM's language and compiled by llvmlite, which comes
with Numba. Without either, or on other processors, the search does without it.
"""

from __future__ import annotations

import logging
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mrclassify.knn.distance import Reals
from mrclassify.machine_code import Kernel, assembled, processor_has

ROWS_AT_ONCE = 6
QUERIES_AT_ONCE = 64
_COMPILING = 5e7  # nanoseconds
_SHAPES = {"avx512vnni": (16, 4), "avxvnni": (8, 2)}  # the lanes in a register, and the registers of sums for a row


class ByteProduct:
    def __init__(self, lanes: int, registers: int) -> None:
        self._kernel = Kernel(assembled(_source(lanes, registers)))

    def scores(self, rows: NDArray, sums: NDArray, steps: Reals, norms: Reals, queries: NDArray, own: Reals) -> Reals:
        """Compute norms + steps * own * (rows @ queries.T) in float32, as (rows, queries).

        rows, queries: int8, with the same multiple of 4 columns. sums, steps, norms: (rows,). own: (queries,).
        """
        assert len(rows) >= ROWS_AT_ONCE and rows.shape[1] == queries.shape[1] > 0
        groups, count = rows.shape[1] // 4, len(queries)
        padded = count + -count % QUERIES_AT_ONCE
        # The instruction takes one side unsigned. So 128 is added to the queries, and the sums start that much lower.
        packed, factors = np.zeros((groups, padded), np.uint32), np.zeros(padded, np.float32)
        packed[:, :count], factors[:count] = queries.view(np.uint32).T, own
        packed ^= 0x80808080
        scores = np.empty((len(rows), count), np.float32)
        arrays = rows, sums * np.int32(-128), steps, norms, packed, factors, scores
        self._kernel.call("scores", *arrays, len(rows), groups, count, padded)
        return scores


class Demand:
    """Keeps count of the float32 products that bytes could have done, and compiles as soon as that would have paid."""

    nanoseconds = 0.0

    @classmethod
    def is_met(cls, nanoseconds: float) -> bool:
        cls.nanoseconds += nanoseconds
        return cls.nanoseconds > _COMPILING and byte_product() is not None


@cache
def byte_product() -> ByteProduct | None:
    """Compile the product. Returns None if this machine cannot run it."""
    try:
        return next((ByteProduct(*shape) for name, shape in _SHAPES.items() if processor_has(name)), None)
    except Exception as error:  # llvmlite is absent or broken, or the system forbids compiled code
        logging.getLogger(__name__).debug("searching without products of bytes: %r", error)
        return None


def _source(lanes: int, registers: int) -> str:
    """Write the loops: over blocks of queries, over blocks of rows, and over groups of 4 columns."""
    ints, floats, mask = (f"<{lanes} x {kind}>" for kind in ("i32", "float", "i1"))
    dot, store = f"@llvm.x86.avx512.vpdpbusd.{32 * lanes}", f"@llvm.masked.store.v{lanes}f32.p0"

    def each(text: str, rows: int = ROWS_AT_ONCE, vectors: int = registers) -> str:
        """Repeat some lines for each row R and register V of a block."""
        places = product(range(rows), range(vectors))
        return "\n".join(text.replace("R", str(row)).replace("V", str(vector)) for row, vector in places)

    def spread(name: str, kind: str, array: str, place: str) -> str:
        """Load one item into every lane."""
        vector = f"<{lanes} x {kind}>"
        return f"""
            {name}.at = getelementptr {kind}, ptr {array}, i64 {place}
            {name}.item = load {kind}, ptr {name}.at, align 1
            {name}.lane = insertelement {vector} poison, {kind} {name}.item, i32 0
            {name} = shufflevector {vector} {name}.lane, {vector} poison, {ints} zeroinitializer"""

    begin_queries = f"""
        %skipV = mul i64 V, {lanes}
        %queryV = add i64 %query, %skipV
        %ownV.at = getelementptr float, ptr %own, i64 %queryV
        %ownV = load {floats}, ptr %ownV.at, align 1
        %maskV = call {mask} @llvm.get.active.lane.mask.v{lanes}i1.i64(i64 %queryV, i64 %count)"""
    begin_row = f"""
        %rowR = add i64 %first, R
        %cellsR = mul i64 %rowR, %groups
        %lineR = getelementptr i32, ptr %rows, i64 %cellsR
        {spread("%startR", "i32", "%starts", "%rowR")}"""
    load_queries = f"""
        %yV.at = getelementptr {ints}, ptr %block, i64 V
        %yV = load {ints}, ptr %yV.at, align 1"""
    end_row = f"""
        {spread("%stepR", "float", "%steps", "%rowR")}
        {spread("%normR", "float", "%norms", "%rowR")}
        %beforeR = mul i64 %rowR, %count
        %outR = getelementptr float, ptr %scores, i64 %beforeR"""
    end_pair = f"""
        %dotR.V = sitofp {ints} %newR.V to {floats}
        %factorR.V = fmul {floats} %stepR, %ownV
        %termR.V = fmul {floats} %dotR.V, %factorR.V
        %scoreR.V = fadd {floats} %termR.V, %normR
        %outR.V = getelementptr float, ptr %outR, i64 %queryV
        call void {store}({floats} %scoreR.V, ptr %outR.V, i32 1, {mask} %maskV)"""
    return f"""
        declare {ints} {dot}({ints}, {ints}, {ints})
        declare void {store}({floats}, ptr, i32, {mask})
        declare {mask} @llvm.get.active.lane.mask.v{lanes}i1.i64(i64, i64)
        declare i64 @llvm.smin.i64(i64, i64)
        define i64 @scores(ptr %rows, ptr %starts, ptr %steps, ptr %norms, ptr %packed, ptr %own, ptr %scores,
                            i64 %height, i64 %groups, i64 %count, i64 %padded) "min-legal-vector-width"="512" {{
        entry:
            %last = sub i64 %height, {ROWS_AT_ONCE}
            br label %query_loop
        query_loop:
            %query = phi i64 [0, %entry], [%query.next, %query_end]
            %column = getelementptr i32, ptr %packed, i64 %query
            {each(begin_queries, rows=1)}
            br label %row_loop
        row_loop:
            %row = phi i64 [0, %query_loop], [%row.next, %row_end]
            %first = call i64 @llvm.smin.i64(i64 %row, i64 %last) ; the last block overlaps the one before
            {each(begin_row, vectors=1)}
            br label %group_loop
        group_loop:
            %group = phi i64 [0, %row_loop], [%group.next, %group_loop]
            %block = phi ptr [%column, %row_loop], [%block.next, %group_loop]
            {each(f"%sumR.V = phi {ints} [%startR, %row_loop], [%newR.V, %group_loop]")}
            {each(load_queries, rows=1)}
            {each(spread("%xR", "i32", "%lineR", "%group"), vectors=1)}
            {each(f"%newR.V = call {ints} {dot}({ints} %sumR.V, {ints} %yV, {ints} %xR)")}
            %block.next = getelementptr i32, ptr %block, i64 %padded
            %group.next = add i64 %group, 1
            %group.more = icmp slt i64 %group.next, %groups
            br i1 %group.more, label %group_loop, label %row_end
        row_end:
            {each(end_row, vectors=1)}
            {each(end_pair)}
            %row.next = add i64 %row, {ROWS_AT_ONCE}
            %row.more = icmp slt i64 %row.next, %height
            br i1 %row.more, label %row_loop, label %query_end
        query_end:
            %query.next = add i64 %query, {lanes * registers}
            %query.more = icmp slt i64 %query.next, %count
            br i1 %query.more, label %query_loop, label %done
        done:
            ret i64 0
        }}"""
