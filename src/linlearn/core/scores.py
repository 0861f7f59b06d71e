"""The scorer's arithmetic: s = W·x + b, its derivative, and the class that scores choose."""

import math
from typing import Any

import numpy as np

from .blocks import BLOCK_SIZE, row_blocks, sum_over
from .finite import non_finite_error
from .threads import with_one_blas_thread


def linear_scores(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """s = W·x + b for each row x: (samples, outputs)."""
    # Column-major, because sums and maxima across a few classes are then vectorised.
    return np.add(np.dot(block, weights[:, 1:].T), weights[:, 0], order="F")


def weight_gradient(block: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The chain rule. Given slopes = ∂loss/∂s: ∂loss/∂b = Σ slope and ∂loss/∂W = Σ slope·x."""
    return np.concatenate([np.add.reduce(slopes)[:, None], np.dot(slopes.T, block)], axis=1)


def all_scores(X: np.ndarray, weights: np.ndarray, then: Any = None) -> np.ndarray:
    """The scores of every row of X, in the weights' precision; or `then` of those scores."""

    def score(rows: slice) -> np.ndarray:
        scores = linear_scores(X[rows].astype(weights.dtype, copy=False), weights)
        if not math.isfinite(np.add.reduce(scores, axis=None)):
            raise non_finite_error(X)
        return then(scores) if then else scores

    blocks = row_blocks(len(X), X.shape[1] + len(weights), BLOCK_SIZE * 16 // weights.itemsize)
    if len(blocks) == 1:
        return sum_over(blocks, lambda rows: [score(rows)])[0]
    like = score(slice(0))
    result = np.empty((len(X), *like.shape[1:]), like.dtype)

    def fill(rows: slice) -> tuple[()]:
        result[rows] = score(rows)
        return ()

    sum_over(blocks, fill)
    return result


def all_winners(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`winners` of every row. For many pixels float32 decides, and float64 only the close calls."""
    if X.dtype != np.uint8 or X.size < 1_000_000:
        return all_scores(X, weights, winners)
    # Rounding cannot move the gap between two scores by more than this.
    doubt = (weights.shape[1] + 4) * 2.0**-23 * 255 * np.abs(weights).sum(axis=1).max()
    if not 1e-20 < doubt < 1e20:
        return all_scores(X, weights, winners)

    def clear_winners(scores: np.ndarray) -> np.ndarray:
        rivals = scores * [0, 1] if scores.shape[1] == 1 else scores
        close = (rivals >= rivals.max(axis=1, keepdims=True) - doubt).sum(axis=1) > 1
        return np.where(close, -1, winners(scores))

    chosen = all_scores(X, weights.astype(np.float32), clear_winners)
    unsure = np.flatnonzero(chosen < 0)

    def decide_close_calls() -> None:
        for part in row_blocks(len(unsure), X.shape[1]):
            chosen[unsure[part]] = all_scores(X[unsure[part]], weights, winners)

    with_one_blas_thread(decide_close_calls)
    return chosen


def winners(scores: np.ndarray) -> np.ndarray:
    """The index of the predicted class. A lone score picks the second class if it is above 0."""
    if scores.shape[-1] == 1:
        return (scores[..., 0] > 0).astype(np.intp)
    return scores.argmax(axis=-1)


def margins(scores: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """By how much each sample's own class wins. Zero or less is a mistake."""
    if scores.shape[1] == 1:
        return signs[:, 0] * scores[:, 0]
    own = np.where(signs > 0, scores, -np.inf).max(axis=1)
    return own - np.where(signs > 0, -np.inf, scores).max(axis=1)


def radius_squared(X: np.ndarray) -> float:
    """R² = max ‖[1, x]‖², which limits how far one sample can move a score."""
    blocks = (X[rows].astype(np.float64, copy=False) for rows in row_blocks(*X.shape))
    return 1 + max(float(np.vecdot(block, block).max()) for block in blocks)
