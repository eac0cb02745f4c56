"""The `sample_weight` that callers pass, checked and rounded as a column of weights is."""

from dataclasses import replace
from typing import Any

import numpy as np

from mrclassify.block import Block, Floats
from mrclassify.errors import UserError
from mrclassify.summaries.magnitudes import BAD_WEIGHT, Magnitudes, are_bad, rounded
from mrclassify.table.schema import Schema
from mrclassify.wording import counted


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    """(rows,). One number is every row's weight."""
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(f"sample_weight must hold numbers ({error})") from error
    weights = weights if weights.ndim else np.full(rows, weights)
    if weights.shape != (rows,):
        raise UserError(f"X has {counted(rows, 'row')}, but sample_weight has the shape {weights.shape}")
    if (bad := are_bad(weights)).any():
        raise UserError(f"sample_weight[{bad.argmax()}] is {weights[bad.argmax()]:g}, {BAD_WEIGHT}")
    if not weights.any():
        raise UserError("the weights in sample_weight are all zero; give some row a weight above 0")
    return weights


def weighed(schema: Schema, block: Block, weights: Floats | None, earlier: Magnitudes | None) -> tuple[Schema, Block]:
    """Give a block its weights, none of them 0. earlier: those of the rows that it will be added to."""
    own = Magnitudes.of_ones(len(block)) if weights is None else Magnitudes.of(weights)
    every = Magnitudes.merge([own, earlier] if earlier else [own])
    if fault := every.fault(every.step):
        raise UserError(f"the weights in sample_weight {fault}")
    return replace(schema, magnitudes=every), replace(
        block, weights=None if weights is None else rounded(weights, every.step)
    )
