"""Losses: what each score costs, and how that cost changes with the score.

`scores` is (samples, outputs). `signs` has the same shape: +1 for the sample's class, else −1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Array = np.ndarray
Formula = Callable[[Array, Array], Array]


@dataclass(frozen=True, repr=False)
class Loss:
    """A loss and its derivative with respect to the scores.

    Attributes:
        value: `value(scores, signs)` gives a loss for each score, or one for each sample.
        derivative: `derivative(scores, signs)` gives ∂value/∂scores, in the shape of the scores.
        name: How the loss is shown in plots and recorded in a saved model.
    """

    value: Formula
    derivative: Formula
    name: str = "custom"

    def __repr__(self) -> str:
        return f"Loss({self.name!r})"


@dataclass(frozen=True, repr=False, kw_only=True)
class CurvedLoss(Loss):
    """A convex loss that also knows its second derivative, which Newton's method needs."""

    curvature: Formula


def squared(scores: Array, targets: Array) -> Array:
    """(s − y)²: the loss of regression."""
    return (scores - targets) ** 2


def squared_derivative(scores: Array, targets: Array) -> Array:
    return 2.0 * (scores - targets)


def squared_curvature(scores: Array, targets: Array) -> Array:
    return np.full_like(scores, 2.0)


def perceptron(scores: Array, signs: Array) -> Array:
    """max(0, −y·s): zero as soon as a sample is on the right side."""
    return np.maximum(0.0, -signs * scores)


def perceptron_derivative(scores: Array, signs: Array) -> Array:
    return -signs * (signs * scores <= 0.0)


def hinge(scores: Array, signs: Array) -> Array:
    """max(0, 1 − y·s): zero once a sample is on the right side by a margin of 1."""
    return np.maximum(0.0, 1.0 - signs * scores)


def hinge_derivative(scores: Array, signs: Array) -> Array:
    return -signs * (signs * scores < 1.0)


def squared_hinge(scores: Array, signs: Array) -> Array:
    """max(0, 1 − y·s)²: the hinge with no corner, and harsher on large mistakes."""
    return hinge(scores, signs) ** 2


def squared_hinge_derivative(scores: Array, signs: Array) -> Array:
    return -2.0 * signs * hinge(scores, signs)


def squared_hinge_curvature(scores: Array, signs: Array) -> Array:
    return 2.0 * (signs * scores < 1.0)


def sigmoid(scores: Array) -> Array:
    """σ(s) = 1 / (1 + e^−s): a score as a probability."""
    return 1.0 / (1.0 + np.exp(np.minimum(-scores, 60.0)))  # capped, so that nothing overflows


def logistic(scores: Array, signs: Array) -> Array:
    """log(1 + e^(−y·s)): minus the log of the probability given to the right class."""
    return perceptron(scores, signs) + np.log1p(np.exp(-np.abs(scores)))  # e^x only of x ≤ 0


def logistic_derivative(scores: Array, signs: Array) -> Array:
    return -signs * sigmoid(-signs * scores)


def logistic_curvature(scores: Array, signs: Array) -> Array:
    p = sigmoid(-np.abs(scores))
    return p * (1.0 - p)


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=1, keepdims=True)  # the same answer, and e^x only of x ≤ 0
    return shifted - np.log(np.exp(np.maximum(shifted, -60.0)).sum(axis=1, keepdims=True))


def softmax(scores: Array) -> Array:
    """pₖ = e^sₖ / Σ e^s: a row of scores as probabilities."""
    # Below e^−60 the processor would meet subnormal floats, which are many times slower.
    powers = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60.0))
    return powers / powers.sum(axis=1, keepdims=True)


def probabilities(scores: Array) -> Array:
    """A column for each class, also where two classes share one score."""
    return sigmoid(scores * [-1.0, 1.0]) if scores.shape[1] == 1 else softmax(scores)


def cross_entropy(scores: Array, signs: Array) -> Array:
    """−log p of the right class, where p = softmax(s)."""
    return -(log_softmax(scores) * (signs > 0)).sum(axis=1)


def cross_entropy_derivative(scores: Array, signs: Array) -> Array:
    return softmax(scores) - (signs > 0)


def cross_entropy_curvature(scores: Array, signs: Array) -> Array:
    p = softmax(scores)
    return p * (1.0 - p)


SQUARED = CurvedLoss(squared, squared_derivative, "squared", curvature=squared_curvature)
PERCEPTRON = Loss(perceptron, perceptron_derivative, "perceptron")
HINGE = Loss(hinge, hinge_derivative, "hinge")
SQUARED_HINGE = CurvedLoss(
    squared_hinge, squared_hinge_derivative, "squared_hinge", curvature=squared_hinge_curvature
)
LOGISTIC = CurvedLoss(logistic, logistic_derivative, "logistic", curvature=logistic_curvature)
SOFTMAX = CurvedLoss(
    cross_entropy, cross_entropy_derivative, "softmax", curvature=cross_entropy_curvature
)

BY_NAME = {
    loss.name: loss for loss in (SQUARED, PERCEPTRON, HINGE, SQUARED_HINGE, LOGISTIC, SOFTMAX)
}


def rounded_hinge(width: float) -> Loss:
    """The hinge with its corner replaced by a parabola over 1 − width < y·s < 1."""

    def share(scores: Array, signs: Array) -> Array:
        return np.minimum(hinge(scores, signs) / width, 1.0)

    return CurvedLoss(
        lambda s, y: share(s, y) * (hinge(s, y) - share(s, y) * (width / 2)),
        lambda s, y: -y * share(s, y),
        "rounded_hinge",
        curvature=lambda s, y: (np.abs(1.0 - width / 2 - y * s) <= width / 2) / width,
    )


def hinge_tangent(width: float) -> Loss:
    """α·(1 − y·s), where α from 0 to 1 is the slope of the rounded hinge. Never above the hinge."""
    slope = rounded_hinge(width).derivative
    return Loss(lambda s, y: -y * slope(s, y) * hinge(s, y), slope, "hinge_tangent")
