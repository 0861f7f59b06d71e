"""Scoring all of X, a block of rows at a time. The formulas themselves are in scorer.py."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .blocks import BLOCK_SIZE, blocks_of, row_blocks, sum_over
from .finite import non_finite_error
from .sparse import is_sparse
from .threads import with_one_blas_thread

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (rows of X, weights) to scores

BLOCK_BYTES = 16 * BLOCK_SIZE  # a block is read only once here, so it may be larger than usual
WORTH_FLOAT32 = 1_000_000  # numbers of X; a pass over fewer takes under a millisecond anyway
FLOAT32_RANGE = 1e-20, 1e20  # sums of such terms neither underflow nor overflow


def in_blocks(score: Score, X: np.ndarray, weights: np.ndarray, then: Any = None) -> np.ndarray:
    """The scores of every row of X, in the weights' precision; or `then` of those scores."""

    def of_rows(rows: slice) -> np.ndarray:
        scores = score(X[rows].astype(weights.dtype, copy=False), weights)
        if not np.isfinite(scores.sum()):
            raise non_finite_error(X)
        return then(scores) if then else scores

    blocks = blocks_of(X, len(weights), BLOCK_BYTES // weights.itemsize)
    if len(blocks) == 1:  # a perceptron's pocket scores small data after every update
        return sum_over(blocks, lambda rows: [of_rows(rows)])[0]
    like = of_rows(slice(0))
    result = np.empty((len(X), *like.shape[1:]), like.dtype)

    def fill(rows: slice) -> tuple[()]:
        result[rows] = of_rows(rows)
        return ()

    sum_over(blocks, fill)
    return result


def winners_in_blocks(score: Score, winners: Any, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`winners` of every row. For many pixels float32 decides, and float64 only the close calls."""
    if X.dtype != np.uint8 or X.size < WORTH_FLOAT32:
        return in_blocks(score, X, weights, winners)
    # Rounding cannot move the gap between two scores by more than this.
    doubt = (weights.shape[1] + 4) * 2.0**-23 * 255 * np.abs(weights).sum(axis=1).max()
    if not FLOAT32_RANGE[0] < doubt < FLOAT32_RANGE[1]:
        return in_blocks(score, X, weights, winners)

    def clear_winners(scores: np.ndarray) -> np.ndarray:
        rivals = scores * [0, 1] if scores.shape[1] == 1 else scores
        close = (rivals >= rivals.max(axis=1, keepdims=True) - doubt).sum(axis=1) > 1
        return np.where(close, -1, winners(scores))

    chosen = in_blocks(score, X, weights.astype(np.float32), clear_winners)
    unsure = np.flatnonzero(chosen < 0)

    def decide_close_calls() -> None:
        for part in row_blocks(len(unsure), X.shape[1]):
            chosen[unsure[part]] = in_blocks(score, X[unsure[part]], weights, winners)

    with_one_blas_thread(decide_close_calls)
    return chosen


def radius_squared(X: Any) -> float:
    """R² = max ‖[1, x]‖², which limits how far one sample can move a score."""
    if is_sparse(X):
        return 1 + float(np.dot(X.with_values(X.csr.data**2), np.ones(X.shape[1])).max())
    blocks = (X[rows].astype(np.float64, copy=False) for rows in row_blocks(*X.shape))
    return 1 + max(float(np.vecdot(block, block).max()) for block in blocks)
