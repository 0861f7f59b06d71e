"""Losses for regression that give a wild target less say than the squared error does.

The squared error's slope grows with the residual s − y, so one far target can outvote all the
others. These slopes never exceed 1.
"""

from dataclasses import replace

import numpy as np

from .losses import SQUARED, Array, Corner, Loss

# Huber's δ, in units of the residuals' scale. On normal errors it then loses little to the MSE.
HUBER_DEVIATIONS = 1.35


def absolute_error(scores: Array, targets: Array) -> Array:
    """|s − y|. The best constant is the median of y, as for the squared error it is the mean."""
    return np.abs(scores - targets)


def absolute_error_derivative(scores: Array, targets: Array) -> Array:
    return np.sign(scores - targets)


def huber(delta: float | Array) -> Loss:
    """r² / 2δ for a residual r within ±δ, and |r| − δ/2 beyond: a parabola with straight ends."""

    def value(scores: Array, targets: Array) -> Array:
        r = np.abs(scores - targets)
        return np.where(r <= delta, r**2 / (2 * delta), r - delta / 2)

    def derivative(scores: Array, targets: Array) -> Array:
        return np.minimum(np.maximum((scores - targets) / delta, -1.0), 1.0)

    corner = CORNER._replace(width=delta)
    return replace(ABSOLUTE, value=value, derivative=derivative, name="huber", corner=corner)


def huber_scale(residuals: Array, sample_weight: Array | None) -> float:
    """Huber's σ: the root mean square of the residuals, once each is clipped at 1.35σ."""
    squares, most = residuals**2, HUBER_DEVIATIONS**2
    share = np.ones(len(squares)) if sample_weight is None else sample_weight
    variance, last = share @ squares / share.sum(), np.inf
    while 0 < variance < last:  # solve for σ² with these residuals clipped; then more may be
        clipped = squares > most * variance
        last, variance = variance, share @ (squares * ~clipped) / (share @ (1 - most * clipped))
    return float(max(variance, 0.0)) ** 0.5


def _unchanged(slopes: Array, targets: Array) -> Array:
    """The chain rule: the residual rises as the score does."""
    return slopes


CORNER = Corner(np.subtract, _unchanged, slope_below=-1.0)
ABSOLUTE = Loss(
    absolute_error,
    absolute_error_derivative,
    "absolute",
    convex=True,
    couples_classes=False,
    corner=CORNER,
)

# The losses of regression that need no setting.
BY_NAME = {"squared": SQUARED, "absolute": ABSOLUTE}
