"""The scorer's arithmetic: s = W·x + b, its derivative, and the class that scores choose."""

import math
from typing import Any

import numpy as np

from .blocks import row_blocks, sum_over
from .checks import non_finite_error


def block_scores(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """s = W·x + b for each row x: (samples, outputs)."""
    # Column-major, because sums and maxima across a few classes are then vectorised.
    return np.add(np.dot(block, weights[:, 1:].T), weights[:, 0], order="F")


def weight_gradient(block: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The chain rule. Given slopes = ∂loss/∂s: ∂loss/∂b = Σ slope and ∂loss/∂W = Σ slope·x."""
    return np.concatenate([slopes.sum(axis=0)[:, None], np.dot(slopes.T, block)], axis=1)


def all_scores(X: np.ndarray, weights: np.ndarray, then: Any = None) -> np.ndarray:
    """The scores of every row of X, in float64 whatever X holds; or `then` of those scores."""

    def score(rows: slice) -> np.ndarray:
        scores = block_scores(X[rows].astype(np.float64, copy=False), weights)
        if not math.isfinite(np.add.reduce(scores, axis=None)):
            raise non_finite_error(X)
        return then(scores) if then else scores

    blocks = row_blocks(len(X), X.shape[1] + len(weights))
    with np.errstate(all="ignore"):
        first = score(blocks[0])
    if len(blocks) == 1:
        return first
    result = np.empty((len(X), *first.shape[1:]), first.dtype)
    result[blocks[0]] = first

    def fill(rows: slice) -> tuple[()]:
        result[rows] = score(rows)
        return ()

    sum_over(blocks[1:], fill)
    return result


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
