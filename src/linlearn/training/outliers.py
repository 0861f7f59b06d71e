"""Noticing when a few far values decide a weight against the other rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.blocks import sum_over
from ..core.columns import ColumnStatistics
from ..core.sparse import column_sums
from ..objective import Objective, weighted
from ..support.equations import feature_name, number
from ..support.errors import warn

FAR = 30  # spreads from the median, which even skewed data seldom reaches
BEYOND_CHANCE = 5  # standard deviations; many, because every column and class is tested


def warn_of_outliers(
    objective: Objective, weights: np.ndarray, stats: ColumnStatistics, names: Sequence[str] | None
) -> None:
    """A convex loss charges a row for how far it is on the wrong side, so one row can outvote all.

    That has happened if the near rows together have a clear gradient, which the far ones cancel.
    """
    columns = np.flatnonzero(stats.has_outliers)
    if not len(columns):
        return
    median, reach = stats.mean[columns], FAR * stats.spread[columns]

    def parts(values: np.ndarray, j: Any) -> list[np.ndarray]:
        gaps = values - median[j]
        near = gaps * (np.abs(gaps) <= reach[j])
        return [near, gaps - near]

    def sums(rows: slice) -> list[np.ndarray]:
        X, scores, signs, sample_weight = objective.batch(weights, rows)
        slopes = weighted(objective.loss.derivative(scores, signs), sample_weight).T
        X = X[:, columns]
        squares = column_sums(X, lambda values, j: [parts(values, j)[0] ** 2], slopes**2)
        return column_sums(X, parts, slopes) + squares

    near, far, variance = sum_over(objective.blocks(), sums)
    outvoted = (near**2 > BEYOND_CHANCE**2 * variance) & (-far * near > near**2 / 2)
    if not outvoted.any():
        return
    column = columns[outvoted.any(axis=0).argmax()]
    values, middle = objective.X[:, column], stats.mean[column]
    row = weighted(np.abs(values - middle), objective.sample_weight).argmax()
    warn(
        f"The weight of {feature_name(names, column)} is decided by its far values, against the "
        f"other rows: row {row} holds {number(values[row])}, and the median is "
        f"{number(middle, 3)}. If they are errors or codes for missing values, drop those rows. "
        "Otherwise try the column's logarithm."
    )
