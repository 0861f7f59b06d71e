"""With far more features than samples, the same objective has a much smaller form.

The penalty removes any part of W that no sample sees, so the best W is a mix of the n samples.
Their inner products then give n features on which the loss and the penalty are unchanged.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.blocks import row_blocks, sum_over
from ..core.columns import ColumnStatistics
from ..objective import Objective
from ..penalties import sparing_the_bias
from .costs import PRODUCT_BLOCK

DROWNED = 1e9  # a direction this many times the usual variance leaves the others too few digits
NO_VARIANCE = 1e-13  # of the largest; a direction with less is rounding


def narrowed(
    objective: Objective, stats: ColumnStatistics
) -> tuple[Objective, Callable[[np.ndarray], np.ndarray]] | None:
    """The objective on at most n features, and the function that takes its weights back.

    None if one huge column or value drowns the rest in the inner products.
    """
    X, unit = objective.X, _units(objective)
    bands = row_blocks(X.shape[1], len(X), PRODUCT_BLOCK // 2)

    def scaled(columns: slice) -> np.ndarray:
        Z = X[:, columns] - stats.mean[columns]
        Z *= unit[columns]
        return Z

    def products(columns: slice) -> tuple[np.ndarray]:
        Z = scaled(columns)
        return (np.dot(Z, Z.T),)

    variances, mixes = np.linalg.eigh(sum_over(bands, products, heavy=True)[0])
    if not 0 < variances[-1] < DROWNED * max(len(X), np.median(variances)):
        return None
    kept = variances > NO_VARIANCE * variances[-1]
    sizes, mixes = np.sqrt(variances[kept]), mixes[:, kept]

    def widen(weights: np.ndarray) -> np.ndarray:
        shares = (weights[:, 1:] / sizes) @ mixes.T
        W = sum(shares[:, rows] @ (X[rows] - stats.mean) for rows in row_blocks(*X.shape))
        W = W * unit**2
        return np.column_stack([weights[:, 0] - W @ stats.mean, W])

    l2 = sparing_the_bias(1.0, len(sizes))
    return replace(objective, X=mixes * sizes, l2=l2, rounding=0.0, dtype=np.float64), widen


def _units(objective: Objective) -> np.ndarray:
    """The scale of each column at which its l2 would be 1."""
    return np.asarray(objective.l2)[1:] ** -0.5
