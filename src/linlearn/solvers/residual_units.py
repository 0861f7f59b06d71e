"""Regression by the classifiers' solvers, which expect scores and losses of about 1.

So y is measured in units of the residuals' scale, and each output is solved by itself.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics
from ..losses import Array, Loss
from ..objective import Evaluation, Objective
from ..robust_losses import ABSOLUTE, HUBER_DEVIATIONS, huber, huber_scale
from ..scorer import all_scores
from .costs import newton_cost
from .iterates import Iterates, Method, Point, last_iterate
from .newton import newton
from .rounding import rounded
from .smooth import minimise_smooth

ATTEMPTS, OTHER_SCALE = 3, 3.0  # a solver that stalls tries again if the scale has changed so much
FINEST = 1e-6  # of the targets' scale: where a fit is exact, the residuals' own would be zero
ROUNDING = 1e-13  # of the largest target
# Huber's threshold and his weights are improved in turn, until it changes by less than this share.
SETTLED, MAX_TURNS = 1e-5, 100
LBFGS_STEPS = 20  # in a turn, in place of one of Newton's
NEARBY = 0.01  # a small step: of a score, or as a share of the targets' range
ROWS_PER_WEIGHT = 2  # with fewer, a fit passes through most rows, and its residuals have no scale


def in_residual_units(
    method: Method, objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Iterates:
    if has_link(objective):  # its scores are not in the units of y
        here = objective.evaluate(
            weights := start[0] if start[0].any() else constant_fit(objective)
        )
        if here.loss < start[1].loss:
            yield weights, here, "b is set to the best constant"
        return (yield from method(objective, (weights, here), stats, tol))
    weights, converged = start[0], True
    parts = _apart(objective)
    losses = [start[1].loss]
    if len(parts) > 1:
        losses = [part.evaluate(weights[outputs], False).loss for outputs, part in parts]
    for k, (outputs, part) in enumerate(parts):
        iterates = _one_part(method, part, (weights[outputs], losses[k]), stats, tol)
        try:
            while True:
                weights = weights.copy()
                weights[outputs], here, rule = next(iterates)
                losses[k] = here.loss
                yield weights, here._replace(loss=sum(losses) / len(losses)), rule
        except StopIteration as end:
            converged &= end.value
    return converged


def huber_thresholds(objective: Objective, stats: ColumnStatistics) -> float | Array:
    """δ for each output: 1.35 times the scale of the residuals that Huber's own fit leaves.

    That fit has no penalty, so δ is the same whatever the strength.
    """
    smooth, thresholds = rounded(ABSOLUTE, HUBER_DEVIATIONS), []
    plain = replace(objective, loss=smooth, l1=0.0, l2=0.0)
    method, steps = (newton, 1) if newton_cost(plain) < np.inf else (minimise_smooth, LBFGS_STEPS)
    has_residuals = stats.count >= ROWS_PER_WEIGHT * (1 + stats.varies.sum())
    for _, part in _apart(plain):
        weights = constant_fit(part)
        scale = first = _scale(part, weights)
        for _ in range(MAX_TURNS * bool(has_residuals)):
            inner = replace(part, targets=part.targets / scale)
            start = weights / scale, inner.evaluate(weights / scale)
            iterates = method(inner, start, stats, SETTLED**2)
            weights = scale * last_iterate(iterates, start[0], steps)[0]
            residuals = _residuals(part, weights)
            last, scale = scale, max(huber_scale(residuals, part.sample_weight), FINEST * first)
            if abs(scale - last) <= SETTLED * last:
                break
        thresholds.append(HUBER_DEVIATIONS * scale)
    return np.array(thresholds) if thresholds[1:] else thresholds[0]


def constant_fit(objective: Objective) -> Array:
    """The weights that predict the median, or zero where there is no bias or no number."""
    weights = np.zeros((objective.targets.shape[1], 1 + objective.X.shape[1]))
    if not objective.fit_intercept or objective.classifies:
        return weights
    if has_link(objective):
        weights[:, 0] = _best_constant(objective.loss, objective.targets)
    else:
        weights[:, 0] = np.quantile(
            objective.targets, 0.5, axis=0, method="inverted_cdf", weights=objective.sample_weight
        )
    return weights


@np.errstate(all="ignore")
def has_link(objective: Objective) -> bool:
    """Whether an own loss is lowest somewhere other than at s = y, as Poisson's is at s = log y."""
    if objective.loss.convex:
        return False
    below, at, above = _around_the_targets(objective, NEARBY * (np.ptp(objective.targets) or 1.0))
    return not at <= min(below, above) < np.inf


def _around_the_targets(objective: Objective, step: float) -> list[float]:
    """The mean loss of the scores y − step, y and y + step."""
    value, y = objective.loss.value, objective.targets
    return [value(y + k * step, y).mean() for k in (-1, 0, 1)]


@np.errstate(all="ignore")
def _best_constant(loss: Loss, y: Array) -> float:
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(lambda b: loss.value(np.full_like(y, b), y).mean())
    return float(best.x) if best.success else 0.0


def with_curvature(loss: Loss) -> Loss:
    """With a link, the residuals do not show the curvature. It is the loss's own, or measured."""

    def curvature(scores: Array, y: Array) -> Array:
        if loss.curvature:
            return np.abs(loss.curvature(scores, y))
        return np.abs(loss.derivative(scores + NEARBY, y) - loss.derivative(scores, y)) / NEARBY

    return replace(loss, curvature=curvature)


def _apart(objective: Objective) -> list[tuple[slice, Objective]]:
    """An objective for each output, whose mean is the whole. An own loss may join its outputs."""
    loss, count = objective.loss, objective.targets.shape[1]
    if count == 1 or loss.couples_classes is not False:
        return [(slice(None), objective)]
    widths = np.broadcast_to(loss.corner.width if loss.corner else 0.0, count)
    whole = replace(objective, l1=objective.l1 * count, l2=objective.l2 * count)
    return [
        (own, replace(whole, loss=huber(width) if width else loss, targets=whole.targets[:, own]))
        for own, width in ((slice(k, k + 1), float(widths[k])) for k in range(count))
    ]


def _one_part(
    method: Method,
    objective: Objective,
    start: tuple[Array, float],
    stats: ColumnStatistics,
    tol: float,
) -> Iterates:
    (weights, loss), constant = start, constant_fit(objective)
    if not weights.any() and (here := objective.evaluate(constant, False)).loss < loss:
        weights, loss = constant, here.loss
        yield weights, here, "b is set to the median of y"
    unit, targets = _scale(objective, constant), objective.targets
    finest = FINEST * unit
    for _ in range(ATTEMPTS):
        inner, height = _in_units(objective, unit)
        iterates = method(inner, (weights / unit, inner.evaluate(weights / unit)), stats, tol)
        try:
            while True:
                moved, here, rule = next(iterates)
                weights, loss = moved * unit, here.loss * height
                yield weights, Evaluation(loss, here.gradient * (height / unit)), rule
        except StopIteration as end:
            if end.value:
                return True
        rounding = objective.loss.value(targets + ROUNDING * np.abs(targets).max(), targets).mean()
        if 0 <= loss <= rounding and not objective.loss.value(targets, targets).any():
            return True  # the fit is exact
        last, unit = unit, max(_scale(objective, weights), finest)
        if last / OTHER_SCALE < unit < last * OTHER_SCALE:
            break
    return False


def _in_units(objective: Objective, unit: float) -> tuple[Objective, float]:
    """The objective of y / unit, and the height by which its values have been divided."""
    loss, targets = objective.loss, objective.targets
    if loss.corner:
        loss, height = huber(loss.corner.width / unit) if loss.corner.width else loss, unit
    elif loss.quadratic:
        height = unit**2
    else:
        loss = _own_in_units(loss, unit, height := _height(objective, unit))
    l1, l2 = objective.l1 * (unit / height), objective.l2 * (unit**2 / height)
    return replace(objective, loss=loss, targets=targets / unit, l1=l1, l2=l2), height


@np.errstate(all="ignore")
def _height(objective: Objective, unit: float) -> float:
    """What a residual of one unit adds to the loss; 1 if the loss is not lowest where s = y."""
    below, at, above = _around_the_targets(objective, unit)
    is_lowest = at < min(below, above) and below + above < np.inf
    return float((below + above) / 2 - at) if is_lowest else 1.0


def _own_in_units(loss: Loss, unit: float, height: float) -> Loss:
    curvature: Any = loss.curvature
    return Loss(
        lambda s, y: loss.value(s * unit, y * unit) / height,
        lambda s, y: loss.derivative(s * unit, y * unit) * (unit / height),
        loss.name,
        curvature=curvature
        and (lambda s, y: abs(curvature(s * unit, y * unit)) * unit**2 / height),
    )


def _residuals(objective: Objective, weights: Array) -> Array:
    scores = all_scores(objective.X, weights) if weights[:, 1:].any() else weights[:, 0]
    return np.abs(scores - objective.targets).max(axis=1)


def _scale(objective: Objective, weights: Array) -> float:
    """Huber's scale of the residuals; or, if about half of them are zero, their mean size."""
    residuals, sample_weight = _residuals(objective, weights), objective.sample_weight
    scale = huber_scale(residuals, sample_weight) or np.average(residuals, weights=sample_weight)
    return float(scale) or 1.0
