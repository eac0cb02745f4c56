"""A warning about columns that a few wild values squeeze, when k-NN scales them."""

import numpy as np

from mrclassify.evaluation.row_sample import RowSample
from mrclassify.evaluation.suspects import usual_range
from mrclassify.summaries.survey import Survey
from mrclassify.table.describe import MOST_OF_A_KIND
from mrclassify.table.schema import Schema
from mrclassify.wording import listed, quoted

WILD = 4  # deviations from the mean; values that set a scale and lie nearer are not few
SQUEEZED = {"zscore": 1 / 4, "minmax": 1 / 100}  # a usual range, once scaled; a normal column's is about 4, and 0.5


def wild_values(schema: Schema, sample: RowSample, survey: Survey, scaling: str) -> list[str]:
    """Point out columns whose scale is set by a few values, so that k-NN hardly sees the rest."""
    assert survey.moments is not None
    if len(schema.features) < 2:  # a lone column's scale changes no neighbour
        return []
    means, deviations = survey.moments.means, survey.moments.deviations
    found, widths = [], deviations if scaling == "zscore" else survey.high - survey.low
    suspect = np.maximum(means - survey.low, survey.high - means) > WILD * deviations
    for column in np.flatnonzero(suspect & np.array(schema.scaled, bool)).tolist():
        low, high = usual_range(sample.rows.numbers[:, column])
        if 0 < high - low < SQUEEZED[scaling] * widths[column]:
            _, wildest = max(
                (low - survey.low[column], survey.low[column]), (survey.high[column] - high, survey.high[column])
            )
            found.append((schema.feature_names[schema.numeric[column]], wildest, low, high))
    if not found:
        return []
    name, wildest, low, high = found[0]
    others = f" (so too in {listed([other[0] for other in found[1:]], MOST_OF_A_KIND)})" * (len(found) > 1)
    return [
        f"a few wild values, as far as {wildest:g}, set the scale of {quoted(name)}{others}, so its usual values, "
        f"{low:g} to {high:g}, hardly count; use --scale robust, or if a code stands for no value, name it in --missing"
    ]
