"""learning_rate="auto": the coordinates in which to descend, and the rate to begin with."""

from dataclasses import replace

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.sparse import dense, is_sparse
from ..losses import Array
from ..objective import Objective
from ..robust_losses import huber
from ..training.descent_plan import Settings
from ..training.learning_rate import LearningRate, Scaling
from .costs import PRODUCT_BLOCK, whitening_schedule
from .least_squares import LeastSquares, largest_eigenvalue
from .residual_units import constant_fit
from .whitening import whiten

# A batch smaller than this is so noisy that its rate shrinks with it. It is also the number of
# batches beyond which their noise is worth lowering, by a rate that falls as 1 / √batches.
SMALL_BATCH = 16
SAMPLE_ROWS = 256  # enough to estimate the steepest curvature
FARTHEST = 10  # deviations, for that estimate; `Scaling` shortens the gradients of farther rows
# How far a rate may grow. On all rows the loss shows at once when it is too high; batches hide it.
GROWTH, MINI_BATCH_GROWTH = 1e6, 30
# With the inverse Hessian a rate of 1 lands on the optimum. Half of it leaves steps to watch. An
# epoch's batches share a little more than one such step.
DAMPED, PER_EPOCH = 0.5, 1.5
EXACT_LEVEL = 1e-7  # where the optimum is known a run goes on to it, so only a flat loss is level


def automatic_rate(
    objective: Objective, stats: ColumnStatistics, settings: Settings
) -> LearningRate:
    """In whitened coordinates, if those are cheap and the rule allows; or else in scaled ones."""
    constant = np.zeros((objective.targets.shape[1], 1 + len(stats.mean)))
    if objective.has_l1 or not objective.loss.quadratic:  # least squares descends from b = 0
        constant = constant_fit(objective)
    if settings.partial and objective.loss.corner and not objective.classifies:
        objective = replace(objective, loss=huber(_typical_residual(objective, constant[:, 0])))
    size = settings.batch_size
    rate = LearningRate((1 - settings.momentum) ** 0.5, bool(size), restarts=not settings.partial)
    matrices, renewal = whitening_schedule(objective)
    # The soft threshold, like Adam, works on each weight alone, so the weights must not be mixed.
    by_weight = settings.has_rule or objective.has_l1
    if matrices and not (size or by_weight):

        def renew(rate: LearningRate, epoch: int, weights: Array) -> tuple[LearningRate, Array]:
            if epoch > 1 and epoch % renewal == 0:
                rate.precondition = whiten(objective, weights, stats, matrices).precondition
            return rate, weights

        rate.precondition = whiten(objective, constant, stats, matrices).precondition
        rate.renew = renew
    else:
        # A batch that holds a rare value at all holds it far more often than the whole data does.
        rare = stats.varies * stats.typical**2 / max(size or np.inf, SMALL_BATCH)
        stats = replace(stats, variance=stats.variance + rare)
        scaling = Scaling(
            stats,
            whiten(objective, constant, stats, 0).T,
            _size_of_slopes(objective, constant[:, 0]),
        )
        rate.precondition = scaling.precondition
        rate.scaling = scaling if by_weight else None
        rate.value /= steepest(
            stats.standard_rows(a_batch(objective.X, size)).clip(-FARTHEST, FARTHEST)
        )
    if size:
        rate.value *= min(size / SMALL_BATCH, 1.0) / (1 + stats.count / size / SMALL_BATCH) ** 0.5
    if not settings.partial:  # one batch of a stream cannot tell whether the rate is right
        rate.limit = rate.value * (MINI_BATCH_GROWTH if size else GROWTH)
    return rate


def newton_rate(problem: LeastSquares, settings: Settings, share: float) -> LearningRate:
    """For least squares, with its inverse Hessian. `share` of the rows are in each batch."""
    value = min(DAMPED, PER_EPOCH * share) * (1 - settings.momentum) ** 0.5
    mini_batches = bool(settings.batch_size)
    return LearningRate(value, mini_batches, value, problem.precondition, level=EXACT_LEVEL)


def a_batch(X: Array, size: int | None) -> Array:
    """Evenly spaced rows, about as many as a batch has."""
    count = min(size or SAMPLE_ROWS, SAMPLE_ROWS)
    if is_sparse(X):
        count = min(count, PRODUCT_BLOCK // X.shape[1])
    return dense(X[:: max(1, len(X) // max(count, SMALL_BATCH))])


def steepest(Z: Array) -> float:
    """The largest eigenvalue of ZᵀZ / n."""
    return largest_eigenvalue(Z) / len(Z) or 1.0


def _typical_residual(objective: Objective, b: Array) -> Array:
    """A stream's rate cannot adapt, and a slope of ±1 does not show how far the optimum is."""
    assert objective.loss.corner
    typical = np.median(np.abs(objective.targets - b), axis=0)
    typical = np.where(typical > 0, typical, np.abs(objective.targets - b).mean(axis=0))
    if not (typical := np.maximum(typical, objective.loss.corner.width)).all():
        raise ValueError(
            "With the absolute error, partial_fit takes its step size from how y varies within a "
            "batch, and this one's does not. Pass more rows at once, or a numeric learning_rate."
        )
    return typical


def _size_of_slopes(objective: Objective, b: Array) -> float:
    """1 for signs. For numbers, half of the slope where s = b: for the MSE, the size of y − b."""
    if objective.classifies:
        return 1.0
    slopes = objective.loss.derivative(b + 0 * objective.targets, objective.targets)
    return float(np.mean(slopes**2)) ** 0.5 / 2 or 1.0
