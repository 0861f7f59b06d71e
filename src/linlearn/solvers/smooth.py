"""The quick way to the optimum of a smooth loss: L-BFGS, Newton's method, or both in turn."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ..core.columns import Standard
from ..losses import SOFTMAX
from ..objective import Evaluation, Objective, Path, Point
from .evidence import penalty_is_weak
from .lbfgs import quasi_newton
from .newton import is_small, newton, newton_cost


def smooth_path(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """Ever lower points, until the objective is within about `tol` of its minimum."""
    if not is_small(objective):
        if len(objective.X) > max(20_000, 100 * start[0].shape[1]) and not start[0].any():
            start = yield from _head_start(objective, start, standard)
        # L-BFGS has cheap steps and Newton few. Easy data is done before Newton would pay off.
        cost = newton_cost(objective)
        budget = (3 if objective.loss is SOFTMAX else 0.6) * cost
        start, arrived = yield from quasi_newton(objective, start, standard, tol, budget)
        # With little or no penalty, only the Hessian shows the directions that are nearly flat.
        weak = penalty_is_weak(objective, start[1], standard)
        if (arrived and not weak) or cost == np.inf:
            return arrived
        if weak:
            objective = replace(objective, dtype=np.float64)
            start = start[0], objective.evaluate(start[0])
    return (yield from newton(objective, start, standard, tol))


def _head_start(
    objective: Objective, start: Point, standard: Standard
) -> Generator[tuple[np.ndarray, Evaluation, str], None, Point]:
    """Where rows are plentiful, the optimum for a sample of them is most of the way there."""
    stride = max(17, objective.X.size // 1_200_000 | 1)
    sample, zeros = objective.subset(np.arange(0, len(objective.X), stride)), start[0]
    path = smooth_path(sample, (zeros, sample.evaluate(zeros)), standard, 1e-4)
    weights, _ = end_of(path, zeros, limit=20)
    there = objective.evaluate(weights)
    if not there.loss < start[1].loss:
        return start
    yield weights, there, "a fit to a sample of the rows"
    return weights, there


def end_of(path: Path, weights: np.ndarray, limit: int = 300) -> tuple[np.ndarray, bool]:
    """Where a path from these weights is after `limit` steps, and whether it has arrived."""
    try:
        for _ in range(limit):
            weights = next(path)[0]
    except StopIteration as end:
        return weights, end.value
    return weights, False
