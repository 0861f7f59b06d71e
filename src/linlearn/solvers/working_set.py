"""With l1, most weights are zero and will stay so. A step looks only at the others.

The working set has the weights that are not zero, and the zeros that are nearest to leaving it.
"""

from typing import Any

import numpy as np

from ..core.blocks import sum_over
from ..core.columns import ColumnStatistics
from ..core.sparse import is_sparse, stored
from ..losses import Array
from ..objective import Evaluation, Objective, weighted
from ..scorer import linear_scores
from .costs import square_blocks
from .hessians import between_classes

# The zeros in a working set: so many, and this share of the number of weights in use.
FEWEST_CANDIDATES, GROWTH = 100, 0.25
SPARE = 0.1  # a share more, of those that are nearly ready to leave zero


def working_set(
    objective: Objective, weights: Array, here: Evaluation, stats: ColumnStatistics
) -> Array:
    """True for the weights that this step may move. Each class gets its own candidates."""
    l1 = stats.penalty_slope(objective.l1)[1:]
    excess = np.abs(stats.standard_gradient(here.gradient)[:, 1:]) - l1
    excess = np.where(weights[:, 1:] != 0, np.inf, excess)
    working = np.zeros(weights.shape, bool)
    fewest = FEWEST_CANDIDATES / (len(weights) ** 0.5 if objective.loss.coupling else 1)
    for chosen, row in zip(working[:, 1:], np.where(stats.varies, excess, -np.inf)):
        used = np.count_nonzero(row == np.inf)
        wanted = min(float(np.count_nonzero(row > 0)), used * (1 + GROWTH) + fewest)
        size = min(int((wanted + fewest * SPARE) * (1 + SPARE)) + 1, len(row))
        chosen[np.argpartition(-row, size - 1)[:size]] = True
        chosen &= stats.varies
    working[:, 0] = objective.fit_intercept
    return working


def hessian_of_some(
    objective: Objective,
    stats: ColumnStatistics,
    weights: np.ndarray,
    curvature: np.ndarray,
    classes: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """The loss's Hessian in some weights, each named by its class and its column of [b | W]."""
    used = np.union1d(0, columns)
    features, places = used[1:] - 1, np.searchsorted(used, columns)
    stats, coupling = stats.of_columns(features), objective.loss.coupling

    def part(rows: slice) -> tuple[np.ndarray]:
        X = objective.X[rows]
        if len(features) < X.shape[1]:
            # `take` is quicker, but would copy the whole of an X that is stored by columns.
            by_rows = not is_sparse(X) and X.flags.c_contiguous
            X = X.take(features, axis=1) if by_rows else X[:, features]
        if not coupling:
            return (_weighted_square(X, curvature[rows, classes[0]], stats),)
        scores = linear_scores(X, weights[:, used])  # all the other weights are zero
        u, v = coupling(scores, objective.targets[rows].astype(np.float64))
        sample_weight = objective.sample_weight_of(rows)
        H = between_classes(stats.standard_rows(X), u, weighted(v, sample_weight), classes, places)
        for k in np.unique(classes):
            own = slice(*np.searchsorted(classes, [k, k + 1]))
            square = _weighted_square(X, curvature[rows, k], stats)
            H[own, own] = square[places[own]][:, places[own]]
        return (H,)

    n, width = len(objective.X), len(columns)
    if is_sparse(objective.X) and not coupling:
        width = stored(objective.X) // n
    blocks = square_blocks(n, width, len(columns))
    return sum_over(blocks, part)[0][-len(columns) :, -len(columns) :] / n  # b may be left out


def _weighted_square(X: Any, curvature: np.ndarray, stats: ColumnStatistics) -> np.ndarray:
    """Σ curvature·zzᵀ."""
    if not curvature.all():
        X, curvature = X[np.flatnonzero(curvature)], curvature[curvature != 0]
    if not is_sparse(X):
        Z = stats.standard_rows(X)
        Z *= np.sqrt(curvature)[:, None]
        return np.dot(Z.T, Z)
    # Centring would fill in the zeros, so the square is taken to standard units afterwards.
    raw = np.empty((1 + X.shape[1], 1 + X.shape[1]))
    raw[0] = raw[:, 0] = np.append(curvature.sum(), np.dot(curvature, X))
    scaled = X.with_values(X.csr.data * np.repeat(curvature, np.diff(X.csr.indptr)))
    raw[1:, 1:] = (X.csr.T.tocsr() @ scaled.csr).toarray()
    return stats.standard_gradient(stats.standard_gradient(raw).T)
