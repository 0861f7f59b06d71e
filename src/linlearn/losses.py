"""The losses of classifiers: what each score costs, and how that cost changes with the score.

`scores` is (samples, outputs). `signs` has the same shape: +1 for the sample's class, else −1. A
curvature is a second derivative, which Newton's method needs. Regression's loss is in its chapter.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

Array = np.ndarray
Formula = Callable[[Array, Array], Array]

# e^−60 is as good as zero. Far below it lie the subnormal floats, which are many times slower.
LARGEST_EXPONENT = 60.0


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
    return 1.0 / (1.0 + np.exp(np.minimum(-scores, LARGEST_EXPONENT)))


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
    return shifted - np.log(
        np.exp(np.maximum(shifted, -LARGEST_EXPONENT)).sum(axis=1, keepdims=True)
    )


def softmax(scores: Array) -> Array:
    """pₖ = e^sₖ / Σ e^s: a row of scores as probabilities."""
    powers = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -LARGEST_EXPONENT))
    return powers / powers.sum(axis=1, keepdims=True)


def cross_entropy(scores: Array, signs: Array) -> Array:
    """−log p of the right class, where p = softmax(s)."""
    return -(log_softmax(scores) * (signs > 0)).sum(axis=1)


def cross_entropy_derivative(scores: Array, signs: Array) -> Array:
    return softmax(scores) - (signs > 0)


def cross_entropy_curvature(scores: Array, signs: Array) -> Array:
    p = softmax(scores)
    return p * (1.0 - p)


def squared(scores: Array, signs: Array) -> Array:
    """(1 − y·s)²: the squared hinge with no floor, so a margin above 1 costs too."""
    return (1.0 - signs * scores) ** 2


def squared_derivative(scores: Array, signs: Array) -> Array:
    return -2.0 * signs * (1.0 - signs * scores)


def squared_curvature(scores: Array, signs: Array) -> Array:
    return np.full_like(scores, 2.0)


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
    # What the loss declares about itself. Solvers ask only this, and never which loss it is.
    _: KW_ONLY
    convex: bool = False  # so a point with no gradient is the optimum
    has_margin: bool = True  # without one, zero weights already have the lowest loss
    quadratic: bool = False  # a parabola, whose curvature is the same everywhere
    couples_classes: bool | None = None  # a slope depends on other classes' scores; None: unknown
    curvature: Formula | None = None
    largest_curvature: float = 0.5  # limits the stable learning rate; softmax's, if not known
    corner: "Corner | None" = None
    probabilities: Callable[[Array], Array] | None = None  # p(scores), if the loss is −log p

    def __repr__(self) -> str:
        return f"Loss({self.name!r})"


class Corner(NamedTuple):
    """What a solver uses in place of a loss that has a corner, and so no curvature."""

    rounded: Callable[[float], Loss]  # the loss, with its corner rounded over some width
    tangent: Callable[[float], Loss]  # a line under the loss, with that rounded loss's slope
    curvature: Formula  # of the parabola that lies above the loss and touches it at this score


def rounded_hinge(width: float) -> Loss:
    """The hinge with its corner replaced by a parabola over 1 − width < y·s < 1."""

    def share(scores: Array, signs: Array) -> Array:
        return np.minimum(hinge(scores, signs) / width, 1.0)

    return Loss(
        lambda s, y: share(s, y) * (hinge(s, y) - share(s, y) * (width / 2)),
        lambda s, y: -y * share(s, y),
        "rounded_hinge",
        convex=True,
        curvature=lambda s, y: (np.abs(1.0 - width / 2 - y * s) <= width / 2) / width,
    )


def hinge_tangent(width: float) -> Loss:
    """α·(1 − y·s), where α from 0 to 1 is the slope of the rounded hinge. Never above the hinge."""
    slope = rounded_hinge(width).derivative
    return Loss(lambda s, y: -y * slope(s, y) * hinge(s, y), slope, "hinge_tangent")


def hinge_parabola_curvature(scores: Array, signs: Array, nearest: float = 1e-3) -> Array:
    """On the corner it would be infinite, so no score counts as closer to it than `nearest`."""
    return 0.5 / np.maximum(np.abs(1.0 - signs * scores), nearest)


PERCEPTRON = Loss(
    perceptron,
    perceptron_derivative,
    "perceptron",
    convex=True,
    couples_classes=False,
    has_margin=False,
)
HINGE = Loss(
    hinge,
    hinge_derivative,
    "hinge",
    convex=True,
    couples_classes=False,
    corner=Corner(rounded_hinge, hinge_tangent, hinge_parabola_curvature),
)
SQUARED_HINGE = Loss(
    squared_hinge,
    squared_hinge_derivative,
    "squared_hinge",
    convex=True,
    couples_classes=False,
    curvature=squared_hinge_curvature,
    largest_curvature=2.0,
)
LOGISTIC = Loss(
    logistic,
    logistic_derivative,
    "logistic",
    convex=True,
    couples_classes=False,
    curvature=logistic_curvature,
    probabilities=sigmoid,
)
SOFTMAX = Loss(
    cross_entropy,
    cross_entropy_derivative,
    "softmax",
    convex=True,
    couples_classes=True,
    curvature=cross_entropy_curvature,
    probabilities=softmax,
)
SQUARED = Loss(
    squared,
    squared_derivative,
    "squared",
    convex=True,
    quadratic=True,
    couples_classes=False,
    curvature=squared_curvature,
    largest_curvature=2.0,
)

BY_NAME = {
    loss.name: loss for loss in (PERCEPTRON, HINGE, SQUARED_HINGE, LOGISTIC, SOFTMAX, SQUARED)
}
