"""SciPy's L-BFGS, run in whitened coordinates that are renewed as the curvature changes."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.threads import with_one_blas_thread
from ..objective import Evaluation, Objective
from .costs import in_float32, lbfgs_budget, next_lbfgs_run
from .evidence import is_flat
from .iterates import Point
from .whitening import Whitening, whiten

NO_GAIN = 1e-4  # of tol: a start whose Newton step promises less needs no iteration at all
MEMORY = 15  # the steps from which L-BFGS estimates curvature, each held as two vectors
RECENT_STEPS = 5  # whose lowest curvature bounds what is still to gain
# Trials in a line search. An outlier can need a step many orders of magnitude shorter than the
# first trial. float32 gives up early, because float64 takes over from it.
MAX_TRIALS: dict[type, int] = {np.float64: 60, np.float32: 5}


def quasi_newton(
    objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Generator[tuple[np.ndarray, Evaluation, str], None, tuple[Point, bool]]:
    """Ever lower points, for a budget of passes. Returns the last, and whether it is optimal."""
    passes, budget, rough = 0, lbfgs_budget(objective), in_float32(objective, stats)
    while passes < budget:
        matrices, length = next_lbfgs_run(objective, passes)
        whitening = with_one_blas_thread(partial(whiten, rough, start[0], stats, matrices))
        points, converged = with_one_blas_thread(
            partial(_lbfgs, rough, start, whitening, length, tol)
        )
        passes += length
        if rough is not objective and points and (converged or passes >= budget):
            points[-1] = points[-1][0], objective.evaluate(points[-1][0])
            converged, rough = (
                converged and is_flat(objective, points[-1][1], stats, tol),
                objective,
            )
        for start in points:
            yield *start, "L-BFGS"
        if converged or (not points and rough.dtype is np.float64):
            return start, converged or is_flat(objective, start[1], stats, tol)
        if not points:  # float32 products have taken it as far as they can
            rough = objective = replace(objective, dtype=np.float64)
            start = start[0], objective.evaluate(start[0])
    return start, False


def _lbfgs(
    objective: Objective, start: Point, whitening: Whitening, length: int, tol: float
) -> tuple[list[Point], bool]:
    """Up to `length` iterations. Returns the points reached, and whether the last is optimal."""
    from scipy.optimize import minimize

    origin, here = start
    slope = whitening.gradient(here.gradient)
    # SciPy's first trial step has length 1; in these units that is Newton's step.
    unit = float(np.linalg.norm(slope))
    if unit**2 <= NO_GAIN * tol * abs(here.loss) and is_flat(objective, here, whitening.stats, tol):
        return [], True
    if not 0 < unit < np.inf:
        return [], False
    points: list[Point] = []
    trial, last = (start, slope.ravel() / unit), (np.zeros(origin.size), slope.ravel() / unit)
    flatness, converged = [1.0], False

    def evaluate(u: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal trial
        if u.any():
            weights = origin + whitening.to_raw(unit * u.reshape(origin.shape))
            there = objective.evaluate(weights)
            if not np.isfinite(there.loss + there.gradient.sum()):  # too far: SciPy must back off
                return (here.loss + abs(here.loss) + 1) / unit**2, -last[1]
            trial = (weights, there), whitening.gradient(there.gradient).ravel() / unit
        return trial[0][1].loss / unit**2, trial[1]

    def accept(u: np.ndarray) -> None:
        nonlocal last, converged
        point, gradient = trial
        points.append(point)
        move, change = u - last[0], gradient - last[1]
        last = u.copy(), gradient
        # The gain that is left is at most gradient² / (2 × the lowest curvature).
        flatness.append(move @ move / max(move @ change, 1e-300))
        left = gradient @ gradient * unit**2 * max(flatness[-RECENT_STEPS:]) / 2
        converged = left <= tol * abs(point[1].loss)
        if converged := converged and is_flat(objective, point[1], whitening.stats, tol):
            raise StopIteration

    options = {"maxiter": length, "ftol": 0.0, "gtol": 0.0, "maxcor": min(length, MEMORY)}
    options["maxls"] = MAX_TRIALS[objective.dtype]
    minimize(evaluate, last[0], jac=True, method="L-BFGS-B", callback=accept, options=options)
    return [point for point in points if point[1].loss < here.loss or converged], bool(converged)
