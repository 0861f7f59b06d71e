"""Preparing gradient descent: its rate, and the optimum with which to compare it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.scores import radius_squared
from ..losses import Array
from ..objective import Objective
from ..training.descent_plan import Optimum, Plan, Settings, StableRate
from ..training.learning_rate import LearningRate
from ..training.step import Step
from ..training.stopping import is_far
from .automatic_rate import EXACT_LEVEL, a_batch, automatic_rate, newton_rate, steepest
from .costs import product_type
from .least_squares import LeastSquares
from .optimum import optimum_from
from .redundancy import without_redundant_weight
from .residual_units import constant_fit

Columns = Callable[[], ColumnStatistics]  # measured only if they are needed

# partial_fit cuts its rows into about this many batches, of a size within these limits.
STREAM_BATCHES, SMALLEST_BATCH, LARGEST_BATCH = 16, 32, 512


def general_plan(objective: Objective, settings: Settings, start: Array, columns: Columns) -> Plan:
    """An automatic rate also rids `start`, in place, of weight that descent could not move.

    For regression, it moves a start of zeros, or a very bad one, to the median of y.
    """
    rate = LearningRate(settings.rate or 0.0, bool(settings.batch_size))
    found: Optimum | None = None
    if settings.rate is None:
        if not objective.classifies and (not start.any() or not settings.partial):
            constant = constant_fit(objective)
            losses = (objective.evaluate(weights, False).loss for weights in (start, constant))
            start[:] = start if start.any() and not is_far(*losses) else constant
        if not settings.partial:
            start[:] = without_redundant_weight(objective, start, columns())
        elif settings.batch_size is None:
            size = min(max(SMALLEST_BATCH, len(objective.X) // STREAM_BATCHES), LARGEST_BATCH)
            settings = settings._replace(batch_size=size)
        objective.dtype = product_type(objective.X, columns())
        rate = automatic_rate(objective, columns(), settings)
    elif settings.batch_size:
        objective.dtype = product_type(objective.X, None)

    def find_optimum(step: Step, has_settled: bool) -> Optimum | None:
        nonlocal found
        if has_settled and not found:
            found = optimum_from(replace(objective), step.weights, columns())
        return found

    return Plan(settings, rate, find_optimum, partial(_estimated_stable_rate, objective, settings))


@dataclass
class LazyLeastSquares:
    """A regression's moments and its exact solution, each found when it is first wanted."""

    form: Callable[[], LeastSquares]
    solve: Callable[[LeastSquares], Array]
    due: float  # the number of epochs after which the moments are worth their cost
    problem: LeastSquares | None = None

    def after(self, epochs: int) -> LeastSquares | None:
        if self.problem is None and epochs >= self.due:
            self.problem = self.form()
        return self.problem

    @cached_property
    def solution(self) -> Array:
        assert self.problem
        return self.solve(self.problem)

    @cached_property
    def optimum(self) -> Optimum:
        assert self.problem
        scale = self.problem.spread_of_targets() or self.problem.loss(0 * self.solution)
        return Optimum(self.problem.loss(self.solution), scale=scale)


def least_squares_plan(
    objective: Objective,
    settings: Settings,
    start: Array,
    columns: Columns,
    lazy: LazyLeastSquares,
    rows: float,
) -> Plan:
    """`rows` is the total weight of the objective's rows; a stream's moments hold earlier ones too.

    With moments, the automatic rate is a damped Newton step. Until then it is the classifiers'.
    """
    n, problem = len(objective.X), lazy.after(0)
    if settings.partial and not settings.batch_size and (settings.rate or not problem):
        settings = settings._replace(batch_size=n)  # the textbook steps on these rows alone

    def with_moments(problem: LeastSquares, weights: Array) -> tuple[LearningRate, Array]:
        if objective.penalised and weights.any():
            # The preconditioned gradient cannot move weight between redundant columns, as the
            # penalty asks. This moves it at once, and changes no prediction.
            weights = lazy.solution + problem.precondition(problem.evaluate(weights).gradient)
        size = settings.batch_size
        share = min(size / n, 1) * rows / problem.moments.count if size else 1.0
        return newton_rate(problem, settings, share), weights

    def renew(rate: LearningRate, epoch: int, weights: Array) -> tuple[LearningRate, Array]:
        return with_moments(known, weights) if (known := lazy.after(epoch - 1)) else (rate, weights)

    if settings.rate:
        rate = LearningRate(settings.rate, bool(settings.batch_size))
    elif problem and not settings.has_rule:
        rate, start[:] = with_moments(problem, start)
    else:
        rate = automatic_rate(objective, problem.columns() if problem else columns(), settings)
        if settings.partial and objective.fit_intercept and not start.any():
            # One pass would not carry b all the way from zero.
            start[:, 0] = np.average(objective.targets, axis=0, weights=objective.sample_weight)
        if not settings.has_rule:
            rate.renew = renew
        elif problem:
            rate.level = EXACT_LEVEL

    def find_optimum(step: Step, has_settled: bool) -> Optimum | None:
        return lazy.optimum if lazy.after(sys.maxsize if has_settled else step.epoch) else None

    def stable_rate() -> StableRate:
        if not lazy.problem:
            return _estimated_stable_rate(objective, settings)
        curvature, size = lazy.problem.steepest_curvature(), settings.batch_size
        if size:  # a few rows may be steeper than all of them together
            one_row = 2 * radius_squared(objective.X) / objective.terms_per_row + lazy.problem.l2
            curvature = min(one_row, 2 * (curvature + one_row / size))
        limit = 2 / curvature * (1 if size else 1 + settings.momentum)
        return StableRate(limit, not size, lazy.problem.largest_feature())

    return Plan(settings, rate, find_optimum, stable_rate, problem.evaluate if problem else None)


def _estimated_stable_rate(objective: Objective, settings: Settings) -> StableRate:
    """Half of the limit, 2 / curvature, that one batch of rows suggests."""
    X = a_batch(objective.X, settings.batch_size).astype(np.float64)
    rows = np.column_stack([np.ones(len(X)), X])
    curvature = objective.loss.largest_curvature * steepest(rows) + float(np.max(objective.l2))
    return StableRate(1 / curvature, False, float(np.square(X).mean(axis=0).max()) ** 0.5)
