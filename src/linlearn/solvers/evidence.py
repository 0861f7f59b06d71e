"""The evidence that weights are optimal. A loss that has stopped falling is none."""

import numpy as np

from ..core.columns import ColumnStatistics
from ..objective import Evaluation, Objective
from ..penalties import l1_subgradient

PROVEN = 1e-4  # the share of the loss that "converged" may leave unaccounted for
NO_LOSS = 1e-18  # a loss this near to zero is rounding, and so is its gradient
# The least curvature assumed, as a share of the loss: for b, and for W beyond its penalty.
FLATTEST_BIAS, FLATTEST = 1e-5, 1e-6
WEAK_PENALTY = FLATTEST / 5  # then most of the curvature in the bound is assumed, and not known
BOUND_SLACK = 1000  # `possible_gain` is about this many times the real gain
LARGE_LOSS = 10.0  # beside a larger loss, any gradient would look small


def possible_gain(
    objective: Objective, here: Evaluation, stats: ColumnStatistics, flattest: float = FLATTEST
) -> float:
    """How much lower the objective could be: Σ gradient² / (2·curvature), in standard units.

    A convex loss plus a penalty curves at least as much as the penalty does, which makes this an
    upper bound. Standard units ignore outliers, so one far row cannot hide the others' gradient.
    """
    if not objective.fit_intercept:  # uncentred columns far from zero are all nearly the same one
        flattest *= min(1.0, float((stats.typical / stats.scale).min()) ** 2)
    curvature = stats.penalty_curvature(objective.l2) + flattest * _size(here)
    curvature[0] = FLATTEST_BIAS * _size(here)
    return float((stats.standard_gradient(here.gradient) ** 2 / curvature).sum()) / 2


def with_subgradient(
    objective: Objective, weights: np.ndarray, here: Evaluation, stats: ColumnStatistics
) -> Evaluation:
    """With l1's slope added to the gradient, so that at the optimum it is zero, as any other is."""
    if not objective.has_l1:
        return here
    centred = here.gradient - here.gradient[:, :1] * np.append(0.0, stats.mean)
    return here._replace(gradient=here.gradient + l1_subgradient(weights, objective.l1, centred))


def is_flat(
    objective: Objective,
    here: Evaluation,
    stats: ColumnStatistics,
    tol: float,
    flattest: float = FLATTEST,
) -> bool:
    """Whether the gradient leaves no room for a gain that matters."""
    allowed = max(PROVEN, BOUND_SLACK * tol) * _size(here)
    return abs(here.loss) < NO_LOSS or possible_gain(objective, here, stats, flattest) <= allowed


def penalty_is_weak(objective: Objective, here: Evaluation, stats: ColumnStatistics) -> bool:
    """Whether `possible_gain` rests on the curvature it assumes, and so needs Newton's support."""
    penalties = stats.penalty_curvature(objective.l2)[1:][stats.varies]
    return bool((penalties < WEAK_PENALTY * _size(here)).any())


def _size(here: Evaluation) -> float:
    """What gains are measured against."""
    return min(abs(here.loss), LARGE_LOSS) + NO_LOSS
