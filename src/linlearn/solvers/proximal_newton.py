"""Newton's method with l1: each step solves a lasso for the parabola that is nearest the loss."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.threads import with_one_blas_thread
from ..losses import Array
from ..objective import Objective
from .active_set import Quadratic, compiled_descent, minimise_quadratic
from .costs import forms_hessian
from .evidence import NO_LOSS, PROVEN, is_flat, with_subgradient
from .hessians import LEAST_CURVATURE, curvatures
from .iterates import Iterates, Point
from .line_search import best_lengths
from .newton import MAX_IDLE_STEPS, ROUNDING, damping_for
from .truncated_newton import truncated_move
from .working_set import hessian_of_some, working_set

INNER_TOL = 1e-4  # of what the whole solver may leave, that one step's lasso may
GOOD_FALL = 0.1  # a step that brings this share of the fall that its slope promises is taken whole
MAX_HALVINGS = 40  # of a step; by then it is lost in rounding


def proximal_newton(
    objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Iterates:
    """It has converged when a step gains less than `tol` and leaves a flat subgradient."""
    (weights, here), descend, idle = start, compiled_descent(), 0
    steepest = with_subgradient(objective, weights, here, stats)

    def is_optimal(tol: float) -> bool:
        return bool(gain <= tol * abs(here.loss)) and is_flat(objective, steepest, stats, tol)

    def has_no_slope() -> bool:
        """A step on a parabola is exact, so it needs no further step to confirm it."""
        return is_flat(replace(objective, l2=0.0), steepest, stats, 0.0, LEAST_CURVATURE)

    while idle < MAX_IDLE_STEPS:
        if abs(here.loss) < NO_LOSS or (objective.loss.quadratic and has_no_slope()):
            return True
        slopes = stats.standard_gradient(steepest.gradient)
        working = working_set(objective, weights, here, stats)
        negligible = tol * abs(here.loss)
        side = working.sum(axis=None if objective.loss.coupling else 1).max()
        method = partial(_by_sweeps, descend) if forms_hessian(objective, side) else _by_products
        step = partial(method, objective, (weights, here), slopes, stats, working, negligible)
        (moved, there), gain = with_one_blas_thread(step)
        fall = (here.loss - there.loss) / abs(here.loss)
        if not fall >= -ROUNDING or (moved == weights).all():
            break
        if objective.loss.couples_classes:  # what all the biases share changes nothing
            moved[:, 0] -= moved[:, 0].mean()
        weights, here = moved, there
        steepest = with_subgradient(objective, weights, here, stats)
        yield weights, here, "Newton's method, with soft thresholding"
        if is_optimal(tol):
            return True
        idle = 0 if fall > ROUNDING else idle + 1
    return is_optimal(max(tol, PROVEN / 1000))


def _by_sweeps(
    descend: Callable[..., Any],
    objective: Objective,
    start: Point,
    slopes: Array,
    stats: ColumnStatistics,
    working: Array,
    negligible: float,
) -> tuple[Point, float]:
    """The next point, by coordinate descent on the Hessian, and the gain that it promised."""
    (weights, here), gain = start, 0.0
    before, gradient = stats.from_raw(weights), stats.standard_gradient(here.gradient)
    after, l1 = before.copy(), stats.penalty_slope(objective.l1)
    damping = damping_for(slopes * (not objective.loss.quadratic))  # a parabola's step is exact
    ridge = stats.penalty_curvature(objective.l2 + objective.rounding) + damping
    curvature = curvatures(objective, weights)
    # Classes that learn apart have a Hessian each.
    for group in [True] if objective.loss.coupling else np.eye(len(weights), dtype=bool):
        chosen = np.nonzero(working & np.reshape(group, (-1, 1)))
        H = hessian_of_some(objective, stats, weights, curvature, *chosen)
        np.fill_diagonal(H, H.diagonal() + ridge[chosen])
        problem = Quadratic(before[chosen], gradient[chosen], H, l1[chosen[1]])
        gain += minimise_quadratic(problem, descend, INNER_TOL * negligible)
        after[chosen] = problem.w
    there = objective.evaluate(moved := stats.to_raw(after))
    if not here.loss - there.loss >= GOOD_FALL * gain - ROUNDING * abs(here.loss):
        lengths = best_lengths(objective, weights, weights - moved, here, there)
        there = objective.evaluate(moved := weights - lengths * (weights - moved))
    return (moved, there), gain


def _by_products(
    objective: Objective,
    start: Point,
    slopes: Array,
    stats: ColumnStatistics,
    working: Array,
    negligible: float,
) -> tuple[Point, float]:
    """The same, where the Hessian is too large to form: Newton's step, cut off at each zero.

    While no weight changes its sign, the penalty is a straight line (Andrew and Gao, 2007).
    """
    weights, here = start
    before = stats.from_raw(weights)
    signs = np.where(weights == 0, -np.sign(slopes), np.sign(weights))
    is_held = (weights == 0) & (np.abs(slopes) <= ROUNDING * np.abs(slopes).max())
    free = working & ~is_held
    move = truncated_move(objective, stats, weights, slopes, damping_for(slopes), negligible, free)
    for halvings in range(MAX_HALVINGS):
        after = before - move / 2**halvings
        after[:, 1:][(after * signs < 0)[:, 1:]] = 0.0
        there = objective.evaluate(moved := stats.to_raw(after))
        if here.loss - there.loss >= GOOD_FALL * max(np.vdot(slopes, before - after), 0.0):
            break
    return (moved, there), float(np.vdot(slopes, move)) / 2
