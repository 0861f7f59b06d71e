"""The default trainer of classifiers: it chooses the quick way to the optimum, and follows it."""

import math
from collections import deque
from collections.abc import Generator
from dataclasses import replace
from itertools import islice

import numpy as np

from .checks import non_finite_error
from .lbfgs import quasi_newton
from .losses import BY_NAME, HINGE, PERCEPTRON, SOFTMAX, balanced, rounded_hinge
from .newton import is_small, newton, newton_cost
from .objective import Evaluation, Objective, Path, Point
from .standard import Standard, measure_columns
from .step import Outcome, Step, Trainer
from .wide import is_wide, narrowed

MAX_EPOCHS = 5000
SHRINK = 3.0  # of the hinge's rounded part, from one stage to the next


def minimise(
    objective: Objective, weights: np.ndarray, standard: Standard, tol: float, epochs: int | None
) -> Trainer:
    built_in = objective.loss in BY_NAME.values()
    objective.suit_precision(standard)
    here = objective.evaluate(weights)
    if not math.isfinite(here.loss):
        raise non_finite_error(objective.X)
    yield (step := Step(0, 0, weights, here.loss, here.mistakes))
    if objective.loss is SOFTMAX and weights.any():
        here = objective.evaluate(weights := balanced(weights))
        yield (step := Step(1, 1, weights, here.loss, here.mistakes, step.weights, rule="centring"))
    wide = built_in and not weights.any() and is_wide(objective, standard)
    route = _narrowly if wide else _route
    for moved, there, rule in route(objective, (weights, here), standard, tol):
        n = step.number + 1
        yield (step := Step(n, n, moved, there.loss, there.mistakes, step.weights, rule=rule))
        if ending := separable(objective, step):
            return ending
        if n >= (epochs or MAX_EPOCHS):
            message = (
                f"After {n:,} epochs the loss is {step.loss:.6g} and still falling. "
                "Allow more epochs, or use a larger l2."
            )
            return Outcome(moved, "epoch_limit", message, warn=True)
    if not step.number and not weights.any() and (not built_in or objective.loss is PERCEPTRON):
        message = (
            "No step from zero weights lowers this loss, so nothing was learnt. Give it a margin, "
            "as the hinge has, or descend with a numeric learning_rate."
        )
        return Outcome(weights, "stalled", message, warn=True)
    # A loss with corners or with several valleys can stop short of its lowest point.
    arrival = "reached its optimum" if built_in else "stopped falling"
    message = f"The loss {arrival}, {step.loss:.6g}, in {step.number} steps."
    return Outcome(step.weights, "converged", message, optimum=step.loss if built_in else None)


def separable(objective: Objective, step: Step) -> Outcome | None:
    """The ending for data that can be classified perfectly, when nothing holds W back."""
    if objective.penalised or step.mistakes or abs(step.loss) * len(objective.X) > 0.01:
        return None
    message = (
        "The classes are separable and there is no penalty, so no weights are the best: longer "
        f"ones always do at least as well. Training stopped at epoch {step.epoch}, with no "
        "mistakes. Use l2 > 0 for a unique answer."
    )
    return Outcome(step.weights, "separable", message, warn=True, optimum=0.0)


def _route(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    route = round_the_corner if objective.loss is HINGE else path_to_optimum
    return route(objective, start, standard, tol)


def _narrowly(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    narrow, widen = narrowed(objective, standard)
    zeros = np.zeros((len(start[0]), 1 + narrow.X.shape[1]))
    standard = measure_columns(narrow.X, narrow.importance, standard.count)
    for weights, there, rule in _route(narrow, (zeros, narrow.evaluate(zeros)), standard, tol):
        yield widen(weights), there, rule


def path_to_optimum(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """Ever lower points, until the objective is estimated to be within `tol` of its minimum."""
    if not is_small(objective):
        if len(objective.X) > max(20_000, 100 * start[0].shape[1]) and not start[0].any():
            start = yield from _head_start(objective, start, standard)
        # L-BFGS has cheap steps and Newton few. Easy data is done before Newton would pay off.
        unfinished = yield from quasi_newton(
            objective, start, standard, tol, budget=0.6 * newton_cost(objective)
        )
        if unfinished is None:
            return
        start = unfinished
    yield from newton(objective, start, standard, tol)


def round_the_corner(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """The hinge has a corner, and so no curvature. Round it off, then less and less.

    While the same samples lie on the rounded part, the optimum moves in a straight line as the
    width shrinks. Following that line gives the next start and, at width zero, the answer.
    """
    weights, lowest, drift = start[0], start[1].loss, 0 * start[0]
    for stage in range(25):
        width = SHRINK**-stage
        smooth = replace(objective, loss=rounded_hinge(width))
        if width < 0.01:
            smooth.dtype = np.float64
        route = newton if stage and newton_cost(smooth) < np.inf else path_to_optimum
        guess = weights + drift / SHRINK
        closeness = max(tol * width / 100, 1e-3 * width**4)
        found = _last(route(smooth, (guess, smooth.evaluate(guess)), standard, closeness), guess)
        weights, drift = found, (found - weights) * (stage > 0)
        sharp = replace(smooth, loss=HINGE)
        tried = [(w, sharp.evaluate(w, False)) for w in (weights, weights + drift / (SHRINK - 1))]
        best, here = min(tried, key=lambda point: point[1].loss)
        gain, lowest = lowest - here.loss, min(lowest, here.loss)
        if gain > 0:
            yield best, here, f"the hinge, rounded over a width of {width:.2g}"
        if abs(gain) <= tol * lowest and width < 0.05:
            return


def _head_start(
    objective: Objective, start: Point, standard: Standard
) -> Generator[tuple[np.ndarray, Evaluation, str], None, Point]:
    """Where rows are plentiful, the optimum for a sample of them is most of the way there."""
    stride = max(17, objective.X.size // 1_200_000 | 1)
    sample, zeros = objective.subset(np.arange(0, len(objective.X), stride)), start[0]
    path = path_to_optimum(sample, (zeros, sample.evaluate(zeros)), standard, 1e-4)
    weights = _last(path, zeros, limit=20)
    there = objective.evaluate(weights)
    if not there.loss < start[1].loss:
        return start
    yield weights, there, "a fit to a sample of the rows"
    return weights, there


def _last(path: Path, start: np.ndarray, limit: int = 300) -> np.ndarray:
    """Where a path has got to after `limit` steps."""
    ends = deque(islice(path, limit), maxlen=1)
    return ends[0][0] if ends else start
