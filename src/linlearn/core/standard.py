"""Standard units, z = (x − mean) / scale, as a change of coordinates that X never sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .blocks import row_blocks, sum_over
from .checks import non_finite_error


@dataclass
class Standard:
    count: float
    mean: np.ndarray
    variance: np.ndarray

    @cached_property
    def varies(self) -> np.ndarray:
        """False for a column that is constant but for rounding."""
        return self.variance > (1e-15 * self.mean) ** 2

    @cached_property
    def scale(self) -> np.ndarray:
        return np.where(self.varies, np.sqrt(self.variance), 1.0)

    @cached_property
    def unit(self) -> np.ndarray:
        """1 / scale, and 0 for a constant column, whose weight then stays where it is."""
        return self.varies / self.scale

    def rows(self, X: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """[1, z] for each row of X."""
        Z = np.ones((len(X), 1 + X.shape[1]), dtype)
        np.multiply(X - self.mean.astype(dtype), self.unit.astype(dtype), out=Z[:, 1:])
        return Z

    def gradient(self, gradient: np.ndarray) -> np.ndarray:
        """A gradient in the user's units, as it would be on standardised data."""
        slope = gradient[:, :1]
        return np.concatenate([slope, (gradient[:, 1:] - slope * self.mean) * self.unit], axis=1)

    def to_raw(self, weights: np.ndarray) -> np.ndarray:
        """Weights for standardised data, as the weights that give the same scores on X."""
        W = weights[:, 1:] * self.unit
        return np.concatenate([weights[:, :1] - np.dot(W, self.mean)[:, None], W], axis=1)

    def penalty(self, l2: float | np.ndarray) -> np.ndarray:
        """The curvature that the penalty adds to each standardised weight."""
        return l2 / np.concatenate([[np.inf], self.scale**2])

    def state(self) -> dict[str, np.ndarray]:
        return {"count": np.array(self.count), "mean": self.mean, "variance": self.variance}

    def merge(self, other: "Standard") -> "Standard":
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / count
        variance = (1 - share) * (self.variance + share * gap**2) + share * other.variance
        return Standard(count, self.mean + share * gap, variance)


def measure_columns(X: np.ndarray, importance: Any, count: float, earlier: Any) -> Standard:
    """Each column's mean and variance, in one pass, joined to an `earlier` state if any."""
    # Differences from a real row stay small however far the data is from zero.
    pixels = X.dtype.itemsize == 1 and X.shape[1] >= 256 and importance is None
    dtype = np.float32 if pixels else np.float64
    origin = X[0 if importance is None else importance.argmax()].astype(dtype)

    def sums(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        gaps = X[rows] - origin
        share = np.ones(len(gaps), dtype) if importance is None else importance[rows]
        total = np.dot(share, gaps).astype(np.float64)
        return total, np.dot(share, np.square(gaps, out=gaps)).astype(np.float64)

    # Sums of up to 256 squared bytes are exact in float32.
    blocks = row_blocks(len(X), 1, size=256) if pixels else row_blocks(*X.shape)
    total, squares = sum_over(blocks, sums)
    if not np.isfinite(squares).all():
        raise non_finite_error(X)
    offset = total / len(X)
    standard = Standard(count, origin + offset, np.maximum(squares / len(X) - offset**2, 0.0))
    if earlier:
        return Standard(float(earlier["count"]), earlier["mean"], earlier["variance"]).merge(
            standard
        )
    return standard
