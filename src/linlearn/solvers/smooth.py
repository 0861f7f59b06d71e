"""The quick way to the optimum of a smooth loss: L-BFGS, Newton's method, or both in turn."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ..core.columns import ColumnStatistics
from ..objective import Evaluation, Objective
from .costs import head_start_stride, is_small, newton_cost
from .evidence import penalty_is_weak
from .iterates import Iterates, Point, last_iterate
from .lbfgs import quasi_newton
from .newton import newton
from .proximal_newton import proximal_newton

# A sample's optimum is itself some way from the true one, so it is not worth finding closely.
SAMPLE_TOL, SAMPLE_STEPS = 1e-4, 20


def minimise_smooth(
    objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Iterates:
    """Ever lower points, until the objective is within about `tol` of its minimum."""
    if (stride := head_start_stride(objective)) and not (start[0].any() or is_small(objective)):
        start = yield from _head_start(objective, start, stats, stride)
    if objective.has_l1:
        return (yield from proximal_newton(objective, start, stats, tol))
    if not is_small(objective):
        # L-BFGS has cheap steps and Newton few. Easy data is done before Newton would pay off.
        start, converged = yield from quasi_newton(objective, start, stats, tol)
        # With little or no penalty, only the Hessian shows the directions that are nearly flat.
        weak = penalty_is_weak(objective, start[1], stats)
        if (converged and not weak) or newton_cost(objective) == np.inf:
            return converged
        if weak:
            objective = replace(objective, dtype=np.float64)
            start = start[0], objective.evaluate(start[0])
    return (yield from newton(objective, start, stats, tol))


def _head_start(
    objective: Objective, start: Point, stats: ColumnStatistics, stride: int
) -> Generator[tuple[np.ndarray, Evaluation, str], None, Point]:
    """Where rows are plentiful, the optimum for a sample of them is most of the way there."""
    sample, zeros = objective.subset(np.arange(0, len(objective.X), stride)), start[0]
    iterates = minimise_smooth(sample, (zeros, sample.evaluate(zeros)), stats, SAMPLE_TOL)
    weights, _ = last_iterate(iterates, zeros, SAMPLE_STEPS)
    there = objective.evaluate(weights)
    if not there.loss < start[1].loss:
        return start
    yield weights, there, "a fit to a sample of the rows"
    return weights, there
