"""The quantity that training lowers, mean loss + l2/2·‖W‖², and its gradient."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .core.blocks import BLOCK_SIZE, row_blocks, rows_of, sum_over
from .losses import Loss
from .penalties import penalty
from .scorer import linear_scores, margins, weight_gradient


class Evaluation(NamedTuple):
    loss: float
    gradient: np.ndarray
    mistakes: int | None = None


Point = tuple[np.ndarray, Evaluation]
# Points, and the method that reached each. It returns whether the last is shown to be optimal.
Iterates = Generator[tuple[np.ndarray, Evaluation, str], None, bool]


@dataclass
class Objective:
    """A loss on data. The targets are int8 signs for a classifier, and floats for regression."""

    loss: Loss
    X: np.ndarray
    targets: np.ndarray
    l2: float | np.ndarray = 0.0
    sample_weight: np.ndarray | None = None  # sample weights, scaled to a mean of 1
    dtype: type = np.float64  # of the products with X
    # Rounding makes redundant columns differ a little, and with no penalty a solver would fit that
    # difference with huge weights. Steps are chosen as if W had this much more curvature.
    rounding: float | np.ndarray = 0.0

    def __post_init__(self) -> None:
        self.classifies = self.targets.dtype == np.int8
        # A classifier adds up its classes' losses; MSE averages over the outputs too.
        self.terms_per_row = 1 if self.classifies else self.targets.shape[1]

    @property
    def penalised(self) -> bool:
        return isinstance(self.l2, np.ndarray) or self.l2 > 0

    def suit_precision(self, stats: Any = None) -> None:
        """Multiply in float32, at twice the speed, where X is large and loses nothing by it."""
        if self.X.dtype not in (np.uint8, np.float32) or self.X.size < 1_000_000:
            return
        if stats is None or (
            (np.abs(stats.mean * stats.unit) < 100).all()
            and not stats.has_outliers.any()
            and 1e-9 < stats.scale.min() <= stats.scale.max() < 1e9
        ):
            self.dtype = np.float32

    @np.errstate(all="ignore")  # callers look at the loss for overflow, and name the cause
    def evaluate(self, weights: np.ndarray, with_gradient: bool = True) -> Evaluation:
        """The objective, its gradient and the number of mistakes, in one pass over X."""
        if not with_gradient and weights.shape[1] > 1 and not weights.any():  # X plays no part
            return replace(self, X=self.X[:, :0], l2=0.0).evaluate(weights[:, :1], False)
        cast: np.ndarray = weights.astype(self.dtype, copy=False)

        def measure(rows: slice) -> tuple[Any, Any, Any]:
            block, scores, targets = self.scored(rows, cast)
            losses = self.weighted(self.loss.value(scores, targets), rows)
            gradient = np.zeros(())  # float64, so that float32 blocks add up without loss
            if with_gradient:
                gradient = gradient + weight_gradient(block, self._slopes(scores, targets, rows))
            wrong = self.weighted(margins(scores, targets) <= 0, rows) if self.classifies else 0
            return np.add.reduce(losses, None, np.float64), gradient, np.count_nonzero(wrong)

        loss, gradient, mistakes = sum_over(self.blocks(), measure)
        cost, penalty_gradient = penalty(weights, self.l2)
        count = len(self.X) * self.terms_per_row
        return Evaluation(
            float(loss) / count + cost,
            gradient / count + penalty_gradient,
            int(mistakes) if self.classifies else None,
        )

    def batch_gradient(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The gradient as a mini-batch of rows sees it."""
        block, scores, targets = self.scored(rows, weights.astype(self.dtype, copy=False))
        slopes = self._slopes(scores, targets, rows) * (1 / (len(block) * self.terms_per_row))
        gradient = weight_gradient(block, slopes)
        return gradient + penalty(weights, self.l2)[1] if self.penalised else gradient

    def _slopes(self, scores: np.ndarray, targets: np.ndarray, rows: Any) -> np.ndarray:
        slopes = self.weighted(self.loss.derivative(scores, targets), rows)
        return slopes.astype(self.dtype, copy=False)

    def scored(self, rows: Any, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some rows of X as floats, with their scores and their targets."""
        block: np.ndarray = rows_of(self.X, rows).astype(self.dtype, copy=False)
        if not block.flags.forc:
            block = block.copy("K")  # once here, or BLAS would need a copy for each product
        targets = self.targets[rows].astype(self.dtype, order="F", copy=False)
        return block, linear_scores(block, weights), targets

    def weighted(self, values: np.ndarray, rows: Any) -> np.ndarray:
        return values if self.sample_weight is None else (values.T * self.sample_weight[rows]).T

    def blocks(self) -> list[slice]:
        width = self.X.shape[1] + 2 * self.targets.shape[1]
        return row_blocks(len(self.X), width, BLOCK_SIZE * (5 if self.dtype is np.float32 else 2))

    def subset(self, rows: Any) -> "Objective":
        sample_weight = None if self.sample_weight is None else self.sample_weight[rows]
        return replace(
            self, X=self.X[rows], targets=self.targets[rows], sample_weight=sample_weight
        )
