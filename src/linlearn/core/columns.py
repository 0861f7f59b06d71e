"""Column statistics, and the standard units z = (x − mean) / scale that they define.

Weights and gradients are converted between the two units. X itself is never standardised whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .blocks import blocks_of, row_blocks, sum_over
from .finite import non_finite_error
from .sparse import column_sums, dense, is_sparse
from .spread import ROUNDING, measure_spread

OUTLYING = 10  # a variance this many times that of the ordinary rows comes from a few far values
EXACT_ROWS = 256  # sums of this many squared bytes are exact in float32
WIDE_PIXELS = 256  # columns; with fewer, blocks of so few rows are too small to be quick


@dataclass
class ColumnStatistics:
    """Statistics of the columns of X."""

    count: float  # of rows
    mean: np.ndarray
    variance: np.ndarray
    spread: np.ndarray  # see `measure_spread`
    share: np.ndarray  # of the rows, that differ from the median
    # The columns whose variance is mostly that of a few far values. Standard units would squash
    # their other rows, so `mean` and `variance` describe those rows instead.
    has_outliers: np.ndarray
    one: float = 1.0  # the constant feature that b multiplies, or 0 if there is no b

    @staticmethod
    def without_spread(
        count: float, mean: np.ndarray, variance: np.ndarray, one: float = 1.0
    ) -> "ColumnStatistics":
        """Plain standard units, in which outliers count in full."""
        none = np.zeros(len(mean))
        return ColumnStatistics(count, mean, variance, none, none, none > 0, one)

    @cached_property
    def varies(self) -> np.ndarray:
        """False for a column that is constant but for rounding."""
        return self.variance > (ROUNDING * self.mean) ** 2

    @cached_property
    def typical(self) -> np.ndarray:
        """The spread; or the scale, where none is known, as in a stream of single rows."""
        return np.where(self.share > 0, self.spread, self.scale)

    @cached_property
    def scale(self) -> np.ndarray:
        return np.where(self.varies, np.sqrt(self.variance), 1.0)

    @cached_property
    def unit(self) -> np.ndarray:
        """1 / scale, and 0 for a constant column, whose weight then stays where it is."""
        return self.varies / self.scale

    def standard_rows(self, X: np.ndarray) -> np.ndarray:
        """[1, z] for each row of X."""
        Z = self.centred_rows(X, np.float64)
        Z *= self.row_unit
        return Z

    def centred_rows(self, X: np.ndarray, dtype: type) -> np.ndarray:
        """[1, x − mean] for each row of X. Times `row_unit`, that is [1, z]."""
        Z = np.empty((len(X), 1 + X.shape[1]), dtype)
        Z[:, 0], Z[:, 1:] = self.one, dense(X)
        Z -= self._row_mean.astype(dtype)
        return Z

    @cached_property
    def row_unit(self) -> np.ndarray:
        return np.append(1.0, self.unit)

    @cached_property
    def _row_mean(self) -> np.ndarray:
        return np.append(0.0, self.mean)

    def standard_gradient(self, gradient: np.ndarray) -> np.ndarray:
        """A gradient in the user's units, as it would be on standardised data."""
        slope = gradient[:, :1]
        return np.concatenate([slope, (gradient[:, 1:] - slope * self.mean) * self.unit], axis=1)

    def to_raw(self, weights: np.ndarray) -> np.ndarray:
        """Weights for standardised data, as the weights that give the same scores on X."""
        W = weights[:, 1:] * self.unit
        return np.concatenate([weights[:, :1] - np.dot(W, self.mean)[:, None], W], axis=1)

    def from_raw(self, weights: np.ndarray) -> np.ndarray:
        """The reverse of `to_raw`."""
        b, W = weights[:, :1], weights[:, 1:]
        return np.concatenate([b + np.dot(W, self.mean)[:, None], W * self.scale], axis=1)

    def of_columns(self, columns: np.ndarray) -> "ColumnStatistics":
        return self.without_spread(self.count, self.mean[columns], self.variance[columns], self.one)

    def about_zero(self) -> "ColumnStatistics":
        """The units for a model with no bias, which could not make up for centring."""
        return replace(self, mean=0 * self.mean, variance=self.variance + self.mean**2, one=0.0)

    def penalty_slope(self, l1: float | np.ndarray) -> np.ndarray:
        """The slope that the l1 penalty has in each standardised weight."""
        return l1 * np.append(0.0, self.unit)

    def penalty_curvature(self, l2: float | np.ndarray) -> np.ndarray:
        """The curvature that the penalty adds to each standardised weight."""
        return l2 / np.concatenate([[np.inf], self.scale**2])

    def merge(self, other: "ColumnStatistics") -> "ColumnStatistics":
        """The statistics of two sets of rows together."""
        count, gap = self.count + other.count, other.mean - self.mean
        part = other.count / count
        variance = (1 - part) * (self.variance + part * gap**2) + part * other.variance
        # Medians cannot be merged. Their geometric mean is also little moved by one odd batch.
        share = (1 - part) * self.share + part * other.share
        theirs = part * other.share / np.maximum(share, 1e-300)
        spread = self.spread ** (1 - theirs) * other.spread**theirs
        outliers = self.has_outliers | other.has_outliers
        return ColumnStatistics(count, self.mean + part * gap, variance, spread, share, outliers)


def measure_columns(
    X: np.ndarray, sample_weight: Any, count: float, is_table: bool = False
) -> ColumnStatistics:
    """If X `is_table`, it is never taken for pictures."""
    mean, variance = mean_and_variance(X, sample_weight)
    median, spread, share = measure_spread(X, sample_weight, count, variance > 0, is_table)
    ordinary = 2 * share * spread**2  # about the variance of bell-shaped data with this spread
    outliers = (variance > OUTLYING * ordinary) & (share > 0)
    mean, variance = np.where(outliers, median, mean), np.where(outliers, ordinary, variance)
    return ColumnStatistics(count, mean, variance, spread, share, outliers)


def are_pixels(X: np.ndarray, sample_weight: Any) -> bool:
    """Whether X is many columns of bytes, whose products float32 can add up exactly."""
    return X.dtype.itemsize == 1 and X.shape[1] >= WIDE_PIXELS and sample_weight is None


def mean_and_variance(X: np.ndarray, sample_weight: Any = None) -> tuple[np.ndarray, np.ndarray]:
    # Differences from a real row stay small however far the data is from zero.
    pixels = are_pixels(X, sample_weight)
    dtype = np.float32 if pixels else np.float64
    origin = X[0 if sample_weight is None else sample_weight.argmax()].astype(dtype)

    def sums(rows: slice) -> Sequence[np.ndarray]:
        block = X[rows]
        share = np.ones(len(block), dtype) if sample_weight is None else sample_weight[rows]
        if is_sparse(block):
            return column_sums(block, lambda x, j: [g := x - origin[j], g * g], share)
        gaps = block - origin
        total = np.dot(share, gaps).astype(np.float64)
        return total, np.dot(share, np.square(gaps, out=gaps)).astype(np.float64)

    blocks = row_blocks(len(X), 1, EXACT_ROWS) if pixels else blocks_of(X)
    total, squares = sum_over(blocks, sums)
    if not np.isfinite(squares).all():
        raise non_finite_error(X)
    offset = total / len(X)
    return origin + offset, np.maximum(squares / len(X) - offset**2, 0.0)
