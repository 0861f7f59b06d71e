"""The folds of cross-validation. Each learns from the other rows alone: φ, units and Huber's δ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..core.blocks import rows_of, sum_over
from ..core.columns import measure_columns
from ..core.finite import require_finite
from ..core.moments import Moments, merge, summarise
from ..features.phi import relearnt_features
from ..losses import Array, Loss
from ..objective import Objective, weighted
from ..solvers.descent_plans import Columns
from ..solvers.least_squares import LeastSquares
from ..solvers.paths import Path, general_path, lasso_path, ridge_path
from ..support.checks import with_mean_one
from .splits import Split, is_partition
from .task import Task, rows_counted

LossFor = Callable[[Objective, Columns], Loss]


class Fold(NamedTuple):
    path: Path  # of the other rows
    errors: Callable[[Array], Array]  # of a path's weights, on the held-out rows


def folds_of_moments(task: Task, penalty: str, splits: list[Split]) -> tuple[list[Fold], Moments]:
    """For the squared error. Also returns the moments of all the rows."""
    objective, weights = task.objective, task.sample_weight

    def moments_of(X: Array, rows: Array) -> Moments:
        try:
            return summarise(rows_of(X, rows), objective.targets[rows], _part(weights, rows))
        except ValueError:
            require_finite(X)  # so that a NaN is named by its row in X, and not in the fold
            raise

    rows = len(objective.X) if weights is None else np.count_nonzero(weights)
    if _relearns(task) or not is_partition(splits, int(rows)):
        each = (
            (moments_of(X, split.held_out), [moments_of(X, split.training)])
            for split, X in zip(splits, _features(task, splits))
        )
        held_out, training = zip(*each)
        everything = summarise(objective.X, objective.targets, weights)
    else:  # one pass over X serves every fold, because the other folds make up its training rows
        (held_out,) = sum_over(splits, lambda s: [(moments_of(objective.X, s.held_out),)], True)
        training = tuple(held_out[:k] + held_out[k + 1 :] for k in range(len(splits)))
        everything = merge(*held_out)
    folds = [
        Fold(path_of_moments(objective, penalty, parts), LeastSquares(objective, own).losses)
        for parts, own in zip(training, held_out)
    ]
    return folds, everything


def path_of_moments(objective: Objective, penalty: str, parts: Sequence[Moments]) -> Path:
    def form() -> LeastSquares:
        return LeastSquares(objective, merge(*parts))

    return lasso_path(form()) if penalty == "l1" else ridge_path(form)


def folds_of_rows(task: Task, penalty: str, splits: list[Split], loss_for: LossFor) -> list[Fold]:
    """For any loss. A held-out row gets a weight of zero, so that X need not be copied."""
    whole = task.objective

    def fold(split: Split, X: Array) -> Fold:
        trains = np.bincount(split.training, minlength=len(X)).astype(np.float64)
        training = replace(whole, X=X)
        training.sample_weight = with_mean_one(weighted(trains, whole.sample_weight))
        count = rows_counted(len(split.training), _part(task.sample_weight, split.training))
        stats = measure_columns(X, training.sample_weight, count)
        stats = stats if whole.fit_intercept else stats.about_zero()
        training.loss = loss_for(training, lambda: stats)
        held_out = replace(whole, X=X, loss=training.loss, l1=0.0, l2=0.0).subset(split.held_out)
        held_out.sample_weight = with_mean_one(held_out.sample_weight)
        path = general_path(training, stats, penalty, training.standard_units().scale)
        return Fold(path, partial(_losses, held_out))

    return [*map(fold, splits, _features(task, splits))]


def _losses(rows: Objective, path: Array) -> Array:
    return np.array([rows.evaluate(weights, with_gradient=False).loss for weights in path])


def _relearns(task: Task) -> bool:
    return bool(task.scorer.phi and task.scorer.phi.depends_on_rows)


def _features(task: Task, splits: list[Split]) -> Iterator[Array]:
    """For each fold, the features of every row."""
    if not _relearns(task):
        return repeat(task.objective.X)
    scorer, row_sets = task.scorer, (split.training for split in splits)
    return relearnt_features(scorer.phi, task.inputs, scorer.recipe, row_sets, task.purpose)


def _part(sample_weight: Array | None, rows: Array) -> Array | None:
    return None if sample_weight is None else sample_weight[rows]
