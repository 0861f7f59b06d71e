"""A step of Newton's method for sparse X, on which a product by the Hessian is one cheap pass."""

import numpy as np

from ..core.blocks import sum_over
from ..core.columns import ColumnStatistics
from ..objective import Objective, weighted
from ..scorer import all_scores, linear_scores, weight_gradient
from .conjugate_gradients import conjugate_gradients, length
from .costs import whitens_products
from .hessians import curvatures
from .redundancy import balanced
from .whitening import whiten

# Scaling by the Hessian's diagonal would spread out the many directions in which only the penalty
# curves. So the loss's part counts for this much (Hsia, Chiang and Lin, 2018).
SHARE_OF_DIAGONAL = 0.03
MAX_PRODUCTS = 500  # for one step; the next goes on from wherever they end
# The share of the gradient that a step may leave unsolved. It shrinks with the gradient.
LOOSEST, TIGHTEST = 0.15, 1e-3
WORTH_A_COPY = 0.7  # if a smaller share of the rows has curvature, as for an SVM, the rest are left


def truncated_move(
    objective: Objective,
    stats: ColumnStatistics,
    weights: np.ndarray,
    gradient: np.ndarray,
    damping: np.ndarray,
    negligible: float,
    free: np.ndarray | None = None,
) -> np.ndarray:
    """About H⁻¹·gradient, in standard units. What could gain only `negligible` is left unsolved.

    If only some weights are `free`, the others stay where they are.
    """
    loss, n = objective.loss, len(objective.X)
    curvature = curvatures(objective, weights)
    ridge = stats.penalty_curvature(objective.l2 + objective.rounding) + damping
    if free is None and whitens_products(objective):
        T = whiten(objective, weights, stats, len(weights)).T
    else:
        T = (SHARE_OF_DIAGONAL * curvature.mean(axis=0)[:, None] + ridge) ** -0.5
        T = T if free is None else T * free
    if 0 < (curved := curvature.any(axis=1)).mean() < WORTH_A_COPY:
        objective, curvature = objective.subset(np.flatnonzero(curved)), curvature[curved]
    coupling = loss.coupling and loss.coupling(
        np.asfortranarray(all_scores(objective.X, weights)), objective.targets
    )
    blocks = [(rows, objective.X[rows]) for rows in objective.blocks()]

    def change_in_gradient(move: np.ndarray, rows: slice, X: np.ndarray) -> tuple[np.ndarray]:
        change = linear_scores(X, move)
        if not coupling:
            return (weight_gradient(X, curvature[rows] * change),)
        u, v = (each[rows] for each in coupling)
        slopes = _coupled(u, v, change)
        if coupling[0] is not coupling[1]:
            slopes = (slopes + _coupled(v, u, change)) / 2
        return (weight_gradient(X, weighted(slopes, objective.sample_weight_of(rows))),)

    def times_hessian(move: np.ndarray) -> np.ndarray:
        raw = stats.to_raw(move)
        (total,) = sum_over(blocks, lambda block: change_in_gradient(raw, *block))
        total[:, 0] *= objective.fit_intercept
        return stats.standard_gradient(total / n) + ridge * move

    size = length(gradient, T)
    share = min(max(size**0.5, TIGHTEST), LOOSEST)
    residual = max(share * size, LOOSEST * min(negligible**0.5, size))
    move = conjugate_gradients(times_hessian, gradient, T, residual, MAX_PRODUCTS)[0]
    return balanced(move) if loss.couples_classes and free is None else move


def _coupled(u: np.ndarray, v: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Σ uₖ·vₗ·(changeₖ − changeₗ) over the classes l. Only differences of scores matter."""
    return u * (change * v.sum(axis=1, keepdims=True) - (v * change).sum(axis=1, keepdims=True))
