"""Small sets that need no download."""

import numpy as np

from ..support.checks import require_count
from ..support.tagged import tagged
from .dataset import Dataset


def load_digits() -> Dataset:
    """The 1,797 UCI digits (Alpaydin and Kaynak) that scikit-learn ships: 8 × 8, white on black.

    Their values 0–16 are stretched to 0–255, the scale of every other picture.
    """
    from sklearn import datasets

    X, y = datasets.load_digits(return_X_y=True)
    return Dataset(np.rint(X * (255 / 16)).astype(np.uint8), y, size=(8, 8))


def load_crops() -> Dataset:
    """Weather and fruit yields in India, Pakistan, Australia, France and Spain: a toy table."""
    features, targets = ["temperature", "humidity", "rainfall"], ["mango", "lychee"]
    X = np.array([[82, 43, 89], [21, 43, 67], [11, 24, 33], [112, 435, 11], [11, 22, 56]], float)
    Y = np.array([[56, 70], [77, 101], [112, 435], [22, 37], [104, 201]], float)
    return Dataset(tagged(X, tuple(features)), tagged(Y, tuple(targets)), features, targets)


def make_separable(n: int = 100, margin: float = 0.1, seed: int | None = 0) -> Dataset:
    """Points in [−1, 1]², labelled ±1 by a random line, and none nearer to it than `margin`."""
    require_count("n", n)
    if not 0 <= margin <= 0.7:
        raise ValueError(f"margin must be from 0 to 0.7, to leave room for points; got {margin}.")
    rng = np.random.default_rng(seed)
    angle, offset = rng.uniform(0, 2 * np.pi), rng.uniform(-0.2, 0.2)
    X, y = np.empty((n, 2)), rng.permutation(np.resize([1, -1], n))
    redraw = np.arange(n)
    while len(redraw):
        X[redraw] = rng.uniform(-1, 1, (len(redraw), 2))
        distance = X[redraw] @ [np.cos(angle), np.sin(angle)] + offset
        redraw = redraw[y[redraw] * distance <= margin]
    return Dataset(X, y)


def make_noisy(
    n: int = 100, margin: float = 0.0, noise: float = 0.1, seed: int | None = 0
) -> Dataset:
    """`make_separable`, with the share `noise` of the labels flipped."""
    if not 0 <= noise <= 1:
        raise ValueError(f"noise is the share of labels to flip, from 0 to 1; got {noise}.")
    data = make_separable(n, margin, seed)
    data.y[: round(noise * n)] *= -1
    return data.take(np.random.default_rng(seed).permutation(n))


def make_xor(n: int = 100, margin: float = 0.1, seed: int | None = 0) -> Dataset:
    """Points in [−1, 1]², labelled by the sign of x₀·x₁, and `margin` away from the axes."""
    require_count("n", n)
    if not 0 <= margin < 1:
        raise ValueError(f"margin must be from 0 up to 1; got {margin}.")
    corners = np.resize([[1, 1], [-1, 1], [-1, -1], [1, -1]], (n, 2))
    X = corners * np.random.default_rng(seed).uniform(margin, 1, (n, 2))
    return Dataset(X, corners.prod(axis=1))
