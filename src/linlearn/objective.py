"""The quantity that training lowers, mean loss + penalty, and its gradient.

Every model that follows a gradient gets it here: for all rows, for a mini-batch, and for the small
table that sums up a regression's data.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .core.blocks import BLOCK_SIZE, as_floats, blocks_of, rows_of, sum_over
from .core.columns import ColumnStatistics, mean_and_variance
from .losses import Array, Loss
from .penalties import Strengths, l1_penalty, l2_gradient, l2_penalty
from .scorer import linear_scores, margins, weight_gradient

# Numbers in a block. It is read twice, so it must stay in the cache; in float32, more of them fit.
BLOCK_SIZES: dict[type, int] = {np.float64: 2 * BLOCK_SIZE, np.float32: 5 * BLOCK_SIZE}


class Batch(NamedTuple):
    """Some rows of the data, with their scores s = W·x + b."""

    X: Array
    scores: Array
    targets: Array
    sample_weight: Array | None = None


def total_loss(loss: Loss, batch: Batch) -> float:
    """Σ loss(s, y), over the rows of a batch."""
    losses = loss.value(batch.scores, batch.targets)
    return float(weighted(losses, batch.sample_weight).sum(dtype=np.float64))


def total_gradient(loss: Loss, batch: Batch) -> Array:
    """Σ slope·[1, x], where slope = ∂loss/∂s."""
    slopes = weighted(loss.derivative(batch.scores, batch.targets), batch.sample_weight)
    return weight_gradient(batch.X, slopes.astype(batch.X.dtype, copy=False))


def weighted(values: Array, sample_weight: Array | None) -> Array:
    """Each row of values times its sample's weight."""
    return values if sample_weight is None else (values.T * sample_weight).T


class Evaluation(NamedTuple):
    loss: float  # with the penalty
    gradient: Array  # without that of l1·‖W‖₁, which has none where a weight is zero
    mistakes: int | None = None


@dataclass
class Objective:
    """A loss on data. The targets are int8 signs for a classifier, and floats for regression."""

    loss: Loss
    X: Array
    targets: Array
    l2: Strengths = 0.0
    sample_weight: Array | None = None  # scaled to a mean of 1
    fit_intercept: bool = True
    dtype: type = np.float64  # of the products with X
    # Rounding makes redundant columns differ a little, and with no penalty a solver would fit that
    # difference with huge weights. Steps are chosen as if W had this much more curvature.
    rounding: Strengths = 0.0
    l1: Strengths = 0.0

    def __post_init__(self) -> None:
        self.classifies = self.targets.dtype == np.int8
        # A classifier adds up its classes' losses; MSE averages over the outputs too.
        self.terms_per_row = 1 if self.classifies else self.targets.shape[1]

    @property
    def is_mse(self) -> bool:
        return self.loss.quadratic and not self.classifies

    @property
    def has_l1(self) -> bool:
        return isinstance(self.l1, np.ndarray)

    @property
    def has_l2(self) -> bool:
        return isinstance(self.l2, np.ndarray)

    @property
    def penalised(self) -> bool:
        return self.has_l1 or self.has_l2

    def penalty(self, weights: Array) -> float:
        ridge = l2_penalty(weights, self.l2) if self.has_l2 else 0.0
        return ridge + l1_penalty(weights, self.l1) if self.has_l1 else ridge

    def from_total_loss(self, total: float, count: float, weights: Array) -> float:
        """The objective, given the total loss of `count` rows."""
        return total / (count * self.terms_per_row) + self.penalty(weights)

    def from_total_gradient(self, total: Array, count: float, weights: Array) -> Array:
        """The objective's gradient, given the total gradient of `count` rows."""
        mean = total / (count * self.terms_per_row)
        if not self.fit_intercept:
            mean[:, 0] = 0.0
        return mean + l2_gradient(weights, self.l2) if self.has_l2 else mean

    def gradient(self, weights: Array, rows: Any) -> Array:
        """The gradient, as a mini-batch of rows sees it."""
        batch = self.batch(weights, rows)
        return self.from_total_gradient(total_gradient(self.loss, batch), len(batch.X), weights)

    @np.errstate(all="ignore")  # callers look at the loss for overflow, and name the cause
    def evaluate(self, weights: Array, with_gradient: bool = True) -> Evaluation:
        """The objective, its gradient and the number of mistakes, in one pass over X."""
        if not with_gradient and weights.shape[1] > 1 and not weights[:, 1:].any():  # X is idle
            no_columns = replace(self, X=np.empty((len(self.X), 0)), l1=0.0, l2=0.0)
            return no_columns.evaluate(weights[:, :1], False)

        def totals(rows: slice) -> tuple[float, Array, int]:
            batch = self.batch(weights, rows)
            gradient = total_gradient(self.loss, batch) if with_gradient else np.zeros((1, 1))
            mistakes = _mistakes(batch) if self.classifies else 0
            # In float64, so that float32 blocks add up without loss.
            return total_loss(self.loss, batch), np.asarray(gradient, np.float64), mistakes

        loss, gradient, mistakes = sum_over(self.blocks(), totals)
        return Evaluation(
            self.from_total_loss(loss, len(self.X), weights),
            self.from_total_gradient(gradient, len(self.X), weights),
            mistakes if self.classifies else None,
        )

    def batch(self, weights: Array, rows: Any) -> Batch:
        """Some rows of X, as floats, scored by these weights."""
        X = as_floats(rows_of(self.X, rows), self.dtype)
        scores = linear_scores(X, weights.astype(self.dtype, copy=False))
        targets = self.targets[rows].astype(self.dtype, order="F", copy=False)
        return Batch(X, scores, targets, self.sample_weight_of(rows))

    def standard_units(self) -> ColumnStatistics:
        """The columns' means and standard deviations, as `Standardize` would find them."""
        measured = mean_and_variance(self.X, self.sample_weight)
        stats = ColumnStatistics.without_spread(len(self.X), *measured)
        return stats if self.fit_intercept else stats.about_zero()

    def sample_weight_of(self, rows: Any) -> Array | None:
        return None if self.sample_weight is None else self.sample_weight[rows]

    def subset(self, rows: Any) -> "Objective":
        """The same objective on fewer rows."""
        return replace(
            self,
            X=self.X[rows],
            targets=self.targets[rows],
            sample_weight=self.sample_weight_of(rows),
        )

    def blocks(self) -> list[slice]:
        """Cache-sized ranges of rows."""
        return blocks_of(self.X, 2 * self.targets.shape[1], BLOCK_SIZES[self.dtype])


def _mistakes(batch: Batch) -> int:
    """Rows of zero weight do not count."""
    wrong = margins(batch.scores, batch.targets) <= 0
    return int(np.count_nonzero(weighted(wrong, batch.sample_weight)))
