"""The optimum of a loss with a corner, such as the hinge, by rounding the corner off."""

from dataclasses import replace

import numpy as np

from ..core.columns import ColumnStatistics
from ..losses import Loss
from ..objective import Objective
from .costs import newton_cost
from .evidence import LARGE_LOSS, NO_LOSS, PROVEN, penalty_is_weak, possible_gain, with_subgradient
from .iterates import Iterates, Point, last_iterate
from .newton import ROUNDING, newton
from .rounding import rounded, tangent
from .smooth import minimise_smooth

SHRINK = 3.0  # of the rounded part's width, from one stage to the next
STAGES = 25  # by then the width is 1e-12, and scores have no more digits than that
STEPS_PER_STAGE = 300  # far more than a stage needs, unless rounding keeps it from ending
FLOAT32_WIDTH = 0.01  # narrower than this, float32 misjudges which rows are on the rounded part
BOUND_WIDTH = 0.05  # wider than this, the dual bound is too loose to be worth a pass
IDLE_STAGES = 5  # with no l2 the answer moves in jumps, so one stage without a gain shows little
VANISHED = 1e-3  # of a weight: with less left at width zero, it shrinks as the width does
# A stage is solved to this share of width⁴, so early ones end quickly, but never beyond this share
# of tol·width, which is what the dual bound needs.
EARLY_TOL, FINAL_TOL = 1e-3, 1e-2


def minimise_with_corner(
    objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Iterates:
    """Minimise the loss rounded over a narrower and narrower width, until the duality gap closes.

    While the same samples lie on the rounded part, the optimum moves in a straight line as the
    width shrinks. Following that line gives the next start and, at width zero, the answer.
    """
    loss = objective.loss
    assert loss.corner
    weights = best = start[0]
    lowest, drift, bound, idle = start[1].loss, 0 * weights, 0.0, 0
    for stage in range(STAGES):
        width = SHRINK**-stage
        smooth = replace(objective, loss=rounded(loss, width))
        by_newton = stage and not objective.has_l1 and newton_cost(smooth) < np.inf
        method = newton if by_newton else minimise_smooth
        if width <= loss.corner.width:  # the loss's own rounding, which is Huber's δ, is reached
            curvature = rounded(loss, loss.corner.width).curvature
            smooth.loss = replace(loss, corner=None, curvature=curvature)
            return (yield from method(smooth, (best, smooth.evaluate(best)), stats, tol))
        if width < FLOAT32_WIDTH:
            smooth.dtype = np.float64
        guess = _extrapolated(objective, weights, drift / SHRINK)
        closeness = max(FINAL_TOL * tol * width, EARLY_TOL * width**4)
        iterates = method(smooth, (guess, smooth.evaluate(guess)), stats, closeness)
        found, converged = last_iterate(iterates, guess, STEPS_PER_STAGE)
        weights, drift = found, (found - weights) * (stage > 0)
        sharp = replace(smooth, loss=loss)
        onward = (1 - loss.corner.width / width) / (SHRINK - 1)
        at_the_end = _extrapolated(objective, weights, drift * onward)
        tried = [(w, sharp.evaluate(w, False)) for w in (at_the_end, weights)]
        lower, here = min(tried, key=lambda point: point[1].loss)
        gain, lowest = lowest - here.loss, min(lowest, here.loss)
        if gain > 0:
            best = lower
            yield best, here, f"stage {stage + 1} of rounding the corner off"
        if loss.corner.width:
            continue
        is_weak = penalty_is_weak(objective, here, stats)
        if width < BOUND_WIDTH and (converged or not is_weak):
            bound = max(bound, _dual_bound(smooth, tangent(loss, width), weights, stats))
        # An outlier adds much to the loss, and must not excuse a wide gap.
        gap, size = lowest - bound - NO_LOSS - ROUNDING * lowest, min(lowest, LARGE_LOSS)
        idle = idle + 1 if abs(gain) <= tol * size else 0
        patience = IDLE_STAGES if is_weak else 1
        if gap <= tol * size or (gap <= PROVEN * size and idle >= patience):
            return True
        if idle >= IDLE_STAGES and not converged:  # narrower widths would only add rounding
            break
    return not loss.corner.width and gap <= PROVEN * lowest


def _extrapolated(objective: Objective, weights: np.ndarray, move: np.ndarray) -> np.ndarray:
    """With l1, a weight that is zero stays so, as does one that this move takes to zero."""
    moved = weights + move
    if objective.has_l1:
        moved[:, 1:][(moved * weights <= VANISHED * weights**2)[:, 1:]] = 0.0
    return moved


def _dual_bound(
    smooth: Objective, line: Loss, weights: np.ndarray, stats: ColumnStatistics
) -> float:
    """A value that the objective cannot go below, from a rounded one's optimum.

    Keep each row's slope α fixed. Then α·slack lies under the loss everywhere, and has the
    rounded loss's gradient at these weights. Its minimum is the dual objective at α.
    """
    here = replace(smooth, loss=line, dtype=np.float64).evaluate(weights)
    return here.loss - possible_gain(smooth, with_subgradient(smooth, weights, here, stats), stats)
