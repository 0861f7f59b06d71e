"""The optimum at each of many strengths of one penalty, from the strongest to the weakest.

A path is a function from strengths to their weights, (strengths, outputs, 1 + features). It can be
called again with others. A strength is that on standardised features.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics
from ..losses import Array
from ..objective import Objective
from ..penalties import in_standard_units
from .active_set import SWEEPS, Quadratic, compiled_descent, minimise_quadratic
from .least_squares import LeastSquares
from .optimum import minimise, run_unwatched

Path = Callable[[Array], Array]

# Neighbouring strengths differ by far more than these errors: a share of the strength that a slope
# may be off by, and a share of the loss.
SLOPE_ERROR, LOSS_ERROR = 1e-3, 1e-5
WIDE_SLOPE_ERROR = 1e-5  # with few rows, very different weights have nearly the same slopes


def lasso_path(problem: LeastSquares) -> Path:
    """For the squared error. While the same weights are zero, the path is a straight line."""
    H, descend, scale = problem.hessian(), compiled_descent(), problem.columns().scale
    at_zero = problem.gradient_at_zero()
    steepest = float((H.diagonal() / scale**2)[problem.varies].max(initial=1e-300))
    slope_error = SLOPE_ERROR if problem.moments.count > 2 * problem.d else WIDE_SLOPE_ERROR
    # The last two points, each a strength and [W, gradient], from which the line is continued.
    points = [(np.inf, np.array([0 * at_zero, at_zero]))] * 2

    def optimum(strength: float) -> Array:
        (older_strength, older), (last_strength, last) = points
        onward = 0.0
        if older_strength < np.inf:
            onward = (strength - last_strength) / (last_strength - older_strength)
        point, l1 = last + onward * (last - older), strength * scale
        negligible = (slope_error * strength) ** 2 / steepest
        for k in range(len(at_zero)):
            output = point[0, k], point[1, k], H, l1
            if not descend(*output, SWEEPS, negligible):
                minimise_quadratic(Quadratic(*output), descend, negligible)
        points[:] = points[1], (strength, point)
        return point[0]

    return lambda strengths: problem.with_best_bias(np.array([*map(optimum, strengths.tolist())]))


def ridge_path(form: Callable[[], LeastSquares]) -> Path:
    """For the squared error. Along each eigenvector of XᵀX, the normal equations are a division.

    The problem is formed anew for each call, because with wide data it is as large as X.
    """
    eigen: Any = None

    def follow(strengths: Array) -> Array:
        nonlocal eigen
        problem = form()
        unit = problem.varies / problem.columns().scale
        Z, ridges = problem.X * unit, strengths[:, None, None] * problem.terms / 2
        # With few rows, W is a mix of them, and the smaller ZZᵀ has the same eigenvalues.
        is_wide = len(Z) < problem.d
        variances, vectors = eigen = eigen or np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
        right_side = problem.Y.T if is_wide else problem.Y.T @ Z
        solved = np.tensordot(right_side @ vectors / (variances.clip(0) + ridges), vectors.T, 1)
        return problem.with_best_bias((np.tensordot(solved, Z, 1) if is_wide else solved) * unit)

    return follow


def general_path(objective: Objective, stats: ColumnStatistics, penalty: str, scale: Array) -> Path:
    """For any loss: the default solver, starting each time from the last optimum."""
    weights = np.zeros((objective.targets.shape[1], 1 + len(scale)))

    def optimum(strength: float) -> Array:
        nonlocal weights
        penalised = replace(objective)
        setattr(penalised, penalty, in_standard_units(penalty, strength, scale))
        weights = run_unwatched(minimise(penalised, weights, stats, LOSS_ERROR))[1].weights
        return weights

    return lambda strengths: np.array([*map(optimum, strengths.tolist())])
