"""Learning rates for classifiers, from the curvature of the loss and of the data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.columns import ColumnStatistics
from ..descent import Descent, rate_advice
from .costs import whitening_cost
from .redundancy import without_redundant_weight
from .whitening import Whitening, whiten

LONGEST_GRADIENT = 3.0  # for each weight, in standard units: far beyond an ordinary batch's


def choose_rate(
    descent: Descent, start: np.ndarray, stats: ColumnStatistics, partial: bool
) -> None:
    """Give a descent its coordinates and its first rate, and rid `start` of idle weight."""
    objective, cost = descent.objective, whitening_cost(descent.objective)
    if not partial:
        start[:] = without_redundant_weight(objective, start, stats)
    if descent.batch_size is None and cost < 1000:
        # A matrix for each class where they are cheap, renewed as often as their cost allows.
        matrices = len(start) if len(start) * cost < 100 else 1
        descent.renew = lambda weights: whiten(objective, weights, stats, matrices).precondition
        descent.renewal, rate = int(matrices * cost / 2 + 1), 1.0
        descent.precondition = descent.renew(0 * start)
    else:
        # A batch that holds a rare value at all holds it far more often than the whole data does.
        rare = stats.varies * stats.typical**2 / max(descent.batch_size or np.inf, 16)
        stats = replace(stats, variance=stats.variance + rare)
        descent.precondition = _clipped(whiten(objective, 0 * start, stats, 0))
        rate = 1 / _steepest(stats.standard_rows(_a_batch(descent)).clip(-10, 10))
    descent.rate = rate * (1 - descent.momentum) ** 0.5
    if size := descent.batch_size:
        # A batch's gradient is noisy. The more batches there are, the gentler each can be.
        descent.rate *= min(size / 16, 1.0) / (1 + stats.count / size / 16) ** 0.5
    if not partial:  # one batch of a stream cannot tell whether the rate is right
        descent.max_rate = descent.rate * (30 if size else 1e6)


def _clipped(whitening: Whitening) -> Callable[[np.ndarray], np.ndarray]:
    """The whitened gradient, shortened if a far row would otherwise throw the weights away."""

    def precondition(gradient: np.ndarray) -> np.ndarray:
        gradient = whitening.stats.standard_gradient(gradient)
        length = np.sqrt(np.vecdot(gradient, gradient) / gradient.shape[1])[:, None]
        gradient *= whitening.T**2 / np.maximum(length / LONGEST_GRADIENT, 1.0)
        return whitening.stats.to_raw(gradient)

    return precondition


def stable_rate_advice(descent: Descent) -> str:
    objective, X = descent.objective, _a_batch(descent).astype(np.float64)
    steepest = _steepest(np.column_stack([np.ones(len(X)), X]))
    curvature = objective.loss.largest_curvature * steepest + np.max(objective.l2)
    size = float(np.square(X).mean(axis=0).max()) ** 0.5
    return rate_advice(1 / curvature, descent.rate, False, size)


def _a_batch(descent: Descent) -> np.ndarray:
    X = descent.objective.X
    return X[:: max(1, len(X) // min(max(descent.batch_size or 256, 16), 256))]


def _steepest(Z: np.ndarray) -> float:
    """The largest eigenvalue of ZᵀZ / n."""
    return float(np.linalg.eigvalsh(Z @ Z.T if len(Z) < Z.shape[1] else Z.T @ Z)[-1]) / len(Z)
