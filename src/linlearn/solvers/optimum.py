"""The default trainer beyond least squares: it finds the optimum, and says whether it has."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.blocks import MAX_COPY
from ..core.columns import ColumnStatistics, measure_columns
from ..core.finite import non_finite_error
from ..core.sparse import dense
from ..objective import Objective
from ..training.descent_plan import Optimum
from ..training.step import Outcome, Step, Trainer
from ..training.stopping import (
    RESTART,
    at_the_optimum,
    is_far,
    loss_and_steps,
    separable,
    short_of_the_optimum,
)
from .corners import minimise_with_corner
from .costs import dual_visits, is_wide, product_type
from .dual_ascent import dual_ascent
from .evidence import PROVEN
from .iterates import Iterates, Method, Point
from .redundancy import without_redundant_weight
from .residual_units import in_residual_units
from .separation import partly_separable
from .smooth import minimise_smooth
from .wide import narrowed

DEFAULT_TOL = 1e-7  # the loss is then right to the six digits that messages print
LOOSE_TOL = PROVEN / 100  # a looser one also loosens the evidence
MAX_EPOCHS = 5000  # only a safeguard: the methods end by themselves
FAR_FROM_ZERO = 1000  # deviations; beyond this, scores lose three digits to cancellation


def minimise(
    objective: Objective, weights: np.ndarray, stats: ColumnStatistics, tol: float
) -> Trainer:
    is_delicate = objective.has_l1 or not objective.classifies  # float32 blurs zeros and residuals
    objective.dtype = np.float64 if is_delicate else product_type(objective.X, stats)
    objective.rounding = np.append(0.0, np.spacing(np.abs(stats.mean)) * stats.scale)
    here = objective.evaluate(weights, objective.classifies)  # regression starts in other units
    if not (math.isfinite(here.loss) or weights.any()):
        raise non_finite_error(objective.X)
    yield (step := Step(0, 0, weights, here.loss, here.mistakes))
    iterates = _iterates(objective, (weights, here), stats, tol)
    while True:
        try:
            moved, there, rule = next(iterates)
        except StopIteration as end:
            return _ending(objective, step, stats, tol, converged=end.value)
        if step.number >= MAX_EPOCHS:
            message = (
                f"After {step.number:,} epochs the loss is {step.loss:.6g}, and it is not yet "
                "shown to be the optimum. Use a larger l2."
            )
            return Outcome(step.weights, "epoch_limit", message, warn=True)
        n = step.number + 1
        yield (step := Step(n, n, moved, there.loss, there.mistakes, step.weights, rule=rule))
        if ending := separable(objective, step):
            return ending


def _iterates(objective: Objective, start: Point, stats: ColumnStatistics, tol: float) -> Iterates:
    convex, (weights, here) = objective.loss.convex, start
    if weights.any():
        # A convex loss has one optimum. An own loss may have several, so its start matters.
        zeros = 0 * weights, objective.evaluate(0 * weights, objective.classifies)
        if is_far(here.loss, zeros[1].loss) or (convex and here.loss >= zeros[1].loss):
            yield *(start := zeros), RESTART
        elif ((tidy := without_redundant_weight(objective, weights, stats)) != weights).any():
            yield *(start := (tidy, objective.evaluate(tidy))), "the same predictions, by shorter W"
    other = convex and not start[0].any() and is_wide(objective) and narrowed(objective, stats)
    if other:
        inner, restore = other
        weights = np.zeros((len(weights), 1 + inner.X.shape[1]))
        stats = measure_columns(inner.X, inner.sample_weight, stats.count)
        stats = stats if inner.fit_intercept else stats.about_zero()
    elif objective.X.size <= MAX_COPY and np.abs(stats.mean * stats.unit).max() > FAR_FROM_ZERO:
        # Scores of columns far from zero, such as timestamps, would lose digits to cancellation.
        inner = replace(objective, X=dense(objective.X) - stats.mean)
        weights, restore = _shifted(start[0], stats.mean), partial(_shifted, by=-stats.mean)
        stats = replace(stats, mean=0 * stats.mean, variance=stats.variance * stats.varies)
    else:
        return (yield from _method(objective)(objective, start, stats, tol))
    here = inner.evaluate(weights)
    iterates = _method(inner)(inner, (weights, here), stats, tol)
    try:
        while True:
            weights, here, rule = next(iterates)
            yield restore(weights), here, rule
    except StopIteration as end:  # the claim must also hold for the weights in the user's units
        restored = objective.evaluate(restore(weights), False).loss
        return end.value and restored <= here.loss + PROVEN * max(abs(here.loss), PROVEN)


def _method(objective: Objective) -> Method:
    method: Method = minimise_with_corner if objective.loss.corner else minimise_smooth
    if not objective.classifies:
        return partial(in_residual_units, method)
    return partial(dual_ascent, method) if dual_visits(objective) else method


def _shifted(weights: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The weights that give the same scores on X − by."""
    return np.column_stack([weights[:, 0] + weights[:, 1:] @ by, weights[:, 1:]])


def _ending(
    objective: Objective, step: Step, stats: ColumnStatistics, tol: float, converged: bool
) -> Outcome:
    """Say what is known of the last weights, and no more."""
    loss, weights, convex = objective.loss, step.weights, objective.loss.convex
    reached = loss_and_steps(step)
    may_lack_margin = objective.classifies and not (convex and loss.has_margin)
    if may_lack_margin and not (weights.any() or objective.has_l1):
        message = (
            "No step from zero weights lowers this loss, so nothing was learnt. Give it a margin, "
            "as the hinge has, or descend with a numeric learning_rate."
        )
        return Outcome(weights, "stalled", message, warn=True)
    if ending := separable(objective, step):
        return ending
    may_grow = loss.probabilities is not None and not objective.penalised
    grows = may_grow and partly_separable(objective, weights, stats)
    if grows:
        message = (
            "Part of the data is separable and there is no penalty, so no optimum exists: some "
            f"weights could grow for ever. The loss fell to {reached}. Use l2 > 0 for an answer."
        )
        return Outcome(weights, "separable", message, warn=True)
    if not converged:
        return short_of_the_optimum(objective, step)
    if not convex or grows is None:
        doubt = "An own loss may have lower minima elsewhere."
        if convex:
            doubt = "With no penalty, some weights may have no best value; that was not checked."
        message = f"The gradient vanished at a loss of {reached}. {doubt}"
        return Outcome(weights, "converged", message)
    if tol > LOOSE_TOL:
        message = f"The loss came to within about tol={tol:g} of its optimum, at {reached}."
        return Outcome(weights, "converged", message)
    return at_the_optimum(objective, step)


def optimum_from(objective: Objective, weights: np.ndarray, stats: ColumnStatistics) -> Optimum:
    """How the default trainer ends from these weights."""
    step, ending = run_unwatched(minimise(objective, weights, stats, DEFAULT_TOL))
    is_global = ending.optimum is not None and ending.reason == "converged"
    return Optimum(step.loss, ending.reason, is_global, PROVEN)


def run_unwatched(trainer: Trainer) -> tuple[Step, Outcome]:
    """The last step, and the outcome."""
    try:
        while True:
            step = next(trainer)
    except StopIteration as end:
        return step, end.value
