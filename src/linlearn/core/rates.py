"""Learning rates for classifiers, from the curvature of the loss and of the data."""

import numpy as np

from .descent import Descent, rate_advice
from .losses import balanced
from .standard import Standard
from .whitening import whiten, whitening_cost


def choose_rate(descent: Descent, start: np.ndarray, standard: Standard, partial: bool) -> None:
    """Give a descent its coordinates and its first rate."""
    objective, zeros = descent.objective, 0 * start
    if descent.batch_size is None and whitening_cost(objective) < 1000:
        whitening, rate = whiten(objective, zeros, standard, matrices=1), 1.0
        if whitening.for_softmax:
            start[:] = balanced(start)
    else:
        whitening = whiten(objective, zeros, standard, matrices=0)
        rate = 1 / _steepest(standard.rows(_a_batch(descent)))
    descent.straighten = whitening.straighten
    descent.rate = rate * (1 - descent.momentum) ** 0.5
    if size := descent.batch_size:
        # A batch's gradient is noisy. The more batches there are, the gentler each can be.
        descent.rate *= min(size / 16, 1.0) / (1 + standard.count / size / 16) ** 0.5
    if not partial:  # one batch of a stream cannot tell whether the rate is right
        descent.max_rate = descent.rate * (30 if size else 1e6)


def stable_rate_advice(descent: Descent) -> str:
    objective, X = descent.objective, _a_batch(descent).astype(np.float64)
    bend = 2.0 if "squared" in objective.loss.name else 0.5  # the loss's largest curvature
    curvature = bend * _steepest(np.column_stack([np.ones(len(X)), X])) + np.max(objective.l2)
    size = float(np.square(X).mean(axis=0).max()) ** 0.5
    return rate_advice(1 / curvature, descent.rate, False, size)


def _a_batch(descent: Descent) -> np.ndarray:
    X = descent.objective.X
    return X[:: max(1, len(X) // min(max(descent.batch_size or 256, 16), 256))]


def _steepest(Z: np.ndarray) -> float:
    """The largest eigenvalue of ZᵀZ / n."""
    return float(np.linalg.eigvalsh(Z @ Z.T if len(Z) < Z.shape[1] else Z.T @ Z)[-1]) / len(Z)
