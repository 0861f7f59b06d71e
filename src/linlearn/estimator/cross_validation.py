"""l1="cv" and l2="cv": try many strengths, and keep the one that predicts held-out rows best."""

from typing import NamedTuple

import numpy as np

from ..losses import Array
from ..solvers.least_squares import LeastSquares
from ..solvers.paths import general_path
from ..solvers.residual_units import constant_fit
from ..training.penalty_path import PenaltyPath
from ..training.progress import Progress
from .folds import Fold, LossFor, folds_of_moments, folds_of_rows, path_of_moments
from .splits import Split
from .summaries import has_moments, sweeps_on_moments
from .task import Task


class Grid(NamedTuple):
    """Strengths that fall by a constant factor. They are tried in runs, of the lengths given."""

    per_decade: float
    first_run: int
    later_runs: int
    most: int


# On the moments a strength costs next to nothing. Otherwise it costs a fit for each fold.
ON_MOMENTS = {"l1": Grid(33, 100, 33, 232), "l2": Grid(99 / 8, 100, 25, 150)}
ON_ROWS = {"l1": Grid(8, 9, 4, 49), "l2": Grid(3, 10, 3, 34)}
# Shares of the validation error: a fall that is worth following, a rise that shows overfitting,
# and a change over a decade which shows that the penalty no longer matters.
BETTER, RISEN, LEVEL = 1e-3, 0.1, 1e-5
LITTLE_GAIN = 0.005  # of the loss: the most that the weights can gain under the strongest l2


def cross_validate(task: Task, penalty: str, splits: list[Split], loss_for: LossFor) -> PenaltyPath:
    """The objective already holds the other penalty. `loss_for` gives a fold its loss."""
    objective = task.objective
    can_solve = sweeps_on_moments(task) if penalty == "l1" else not objective.has_l1
    if objective.is_mse and has_moments(task) and can_solve:
        folds, task.moments = folds_of_moments(task, penalty, splits)
        problem, grid = LeastSquares(objective, task.moments), ON_MOMENTS[penalty]
        scale, path = problem.columns().scale, path_of_moments(objective, penalty, [task.moments])
        loss, gradient = problem.spread_of_targets(), problem.gradient_at_zero() / scale
    else:
        folds, grid = folds_of_rows(task, penalty, splits, loss_for), ON_ROWS[penalty]
        units, here = objective.standard_units(), objective.evaluate(constant_fit(objective))
        scale, path = units.scale, general_path(objective, task.columns(), penalty, units.scale)
        loss, gradient = here.loss, units.standard_gradient(here.gradient)[:, 1:]
    strengths, errors = _search(folds, _strongest(penalty, loss, gradient), grid)
    return PenaltyPath(penalty, strengths, path(strengths)[..., 1:], scale, errors)


def _strongest(penalty: str, loss: float, gradient: Array) -> float:
    """A strength at which W is about zero, from the loss and the gradient of a constant fit."""
    if not gradient.any():
        return 1.0
    if penalty == "l1":  # a weight stays at zero while its slope is less than l1
        return float(np.abs(gradient).max())
    return float(np.vdot(gradient, gradient)) / (2 * LITTLE_GAIN * abs(loss))


def _search(folds: list[Fold], strongest: float, grid: Grid) -> tuple[Array, Array]:
    """The strengths tried and their errors. It goes on while weaker ones are found to be better."""
    strengths = strongest * 10 ** (-np.arange(grid.most) / grid.per_decade)
    errors, wanted = np.empty((0, len(folds))), 0

    def errors_at(some: Array) -> Array:
        return np.transpose([fold.errors(fold.path(some)) for fold in folds])

    def better_ahead(lowest: float, last: float) -> int:
        """With correlated columns the error can lie level for decades. Try one strength in each."""
        decade = round(grid.per_decade)
        for k in range(len(errors) + decade - 1, grid.most, decade):
            if last > lowest + RISEN * abs(lowest):
                break
            before, last = last, errors_at(strengths[k : k + 1]).mean()
            if _is_better(last, lowest):
                return k + 1
            if abs(last - before) <= LEVEL * abs(before):
                break
        return 0

    with Progress("strengths") as progress:
        for run in np.split(strengths, range(grid.first_run, grid.most, grid.later_runs)):
            errors = np.vstack([errors, errors_at(run)])
            progress.advance(len(run))
            mean = errors.mean(axis=1)
            is_falling = _is_better(mean.min(), mean[: -grid.later_runs // 2].min())
            if is_falling or len(errors) < wanted:
                continue
            if not (wanted := better_ahead(mean.min(), mean[-1])):
                break
    return strengths[: len(errors)], errors


def _is_better(error: float, than: float) -> bool:
    return error < than - BETTER * abs(than)
