"""The losses of classifiers: what each score costs, and how that cost changes with the score.

`scores` is (samples, outputs). `signs` has the same shape: +1 for the sample's class, else −1. A
curvature is a second derivative, which Newton's method needs. Regression's loss is in its chapter.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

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


def slack(scores: Array, signs: Array) -> Array:
    """1 − y·s: by how much a sample falls short of a margin of 1."""
    return 1.0 - signs * scores


def hinge(scores: Array, signs: Array) -> Array:
    """max(0, 1 − y·s): zero once a sample is on the right side by a margin of 1."""
    return np.maximum(0.0, slack(scores, signs))


def hinge_derivative(scores: Array, signs: Array) -> Array:
    return -signs * (signs * scores < 1.0)


def against_the_sign(slopes: Array, signs: Array) -> Array:
    """The chain rule: the slack falls as y·s rises."""
    return -signs * slopes


def multiclass_slack(scores: Array, signs: Array) -> Array:
    """sⱼ − s_right + 1: by how much the right class's lead over each rival falls short of 1."""
    right = (scores * (signs > 0)).sum(axis=1, keepdims=True)
    return scores - right - signs  # the right class is no rival of its own, and gets −1


def multiclass_hinge(scores: Array, signs: Array) -> Array:
    """Σ max(0, sⱼ − s_right + 1), over the rivals j (Weston and Watkins, 1999)."""
    return np.maximum(0.0, multiclass_slack(scores, signs)).sum(axis=1)


def multiclass_hinge_derivative(scores: Array, signs: Array) -> Array:
    return against_the_right_class(1.0 * (multiclass_slack(scores, signs) > 0), signs)


def against_the_right_class(slopes: Array, signs: Array) -> Array:
    """The chain rule: a slack rises with its rival's score, and falls with the right class's."""
    return slopes - (signs > 0) * slopes.sum(axis=1, keepdims=True)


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


def cross_entropy_coupling(scores: Array, signs: Array) -> tuple[Array, Array]:
    """Raising one class's score lowers another's probability, at the rate pₖ·pₗ."""
    return (p := softmax(scores)), p


def squared(scores: Array, signs: Array) -> Array:
    """(y − s)², which is (1 − y·s)²: the squared hinge, but a margin above 1 costs too."""
    return (signs - scores) ** 2


def squared_derivative(scores: Array, signs: Array) -> Array:
    return -2.0 * (signs - scores)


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
    has_support_vectors: bool = False  # a sample beyond the margin costs nothing
    quadratic: bool = False  # a parabola, whose curvature is the same everywhere
    couples_classes: bool | None = None  # a slope depends on other classes' scores; None: unknown
    curvature: Formula | None = None
    # Between two classes, ∂²loss/∂sₖ∂sₗ = −(uₖ·vₗ + uₗ·vₖ) / 2. This gives u and v.
    coupling: Callable[[Array, Array], tuple[Array, Array]] | None = None
    largest_curvature: float = 0.5  # limits the stable learning rate; softmax's, if not known
    corner: "Corner | None" = None
    probabilities: Callable[[Array], Array] | None = None  # p(scores), if the loss is −log p

    def __repr__(self) -> str:
        return f"Loss({self.name!r})"


class Corner(NamedTuple):
    """A loss made of two straight lines, which meet where a slack is zero. Solvers round it off."""

    slack: Formula
    chain_rule: Formula  # from slopes in the slacks, and the signs, to slopes in the scores
    slope_below: float = 0.0  # where the slack is negative; where it is positive, the slope is 1
    width: Any = 0.0  # over which the loss is rounded already: one number, or one for each output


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
    has_support_vectors=True,
    corner=Corner(slack, against_the_sign),
)
MULTICLASS_HINGE = Loss(
    multiclass_hinge,
    multiclass_hinge_derivative,
    "multiclass_hinge",
    convex=True,
    couples_classes=True,
    has_support_vectors=True,
    corner=Corner(multiclass_slack, against_the_right_class),
)
SQUARED_HINGE = Loss(
    squared_hinge,
    squared_hinge_derivative,
    "squared_hinge",
    convex=True,
    couples_classes=False,
    has_support_vectors=True,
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
    coupling=cross_entropy_coupling,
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
    loss.name: loss
    for loss in (PERCEPTRON, HINGE, MULTICLASS_HINGE, SQUARED_HINGE, LOGISTIC, SOFTMAX, SQUARED)
}


def for_outputs(loss: Loss, outputs: int) -> Loss:
    """Two classes share one score. On it softmax is the logistic loss, and the hinges are one."""
    if loss in (LOGISTIC, SOFTMAX):
        return LOGISTIC if outputs == 1 else SOFTMAX
    return HINGE if loss == MULTICLASS_HINGE and outputs == 1 else loss
