"""SciPy's sparse matrices, as a table in memory with one column of sparse rows."""

from typing import Any

import numpy as np
import pyarrow as pa

from mrclassify.errors import UserError
from mrclassify.table.formats.frame import Frame
from mrclassify.table.lists import Lists


class SparseFrame(Frame):
    """`cells` is a matrix of any layout. Its first column has the position `first`."""

    def __init__(self, cells: Any, labels: pa.Array | None = None, first: int = 0) -> None:
        super().__init__(cells, labels)
        self.width, self.types, self.first = 1, [None], first

    def _column(self, place: int) -> Any:
        if self.cells.dtype.kind == "c":
            raise UserError("Complex data not supported")
        matrix = self.cells.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        values = matrix.data if matrix.dtype == np.float32 else matrix.data.astype(np.float64, copy=False)
        positions = matrix.indices + np.int64(self.first) if self.first else matrix.indices
        extent = self.first, self.first + matrix.shape[1] - 1
        return Lists.sparse(matrix.indptr, positions, values, extent)
