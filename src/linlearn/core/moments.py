"""Squared loss needs the data only once.

The loss of any weights depends on the table Z = [1 | X | Y] only through its moments ZᵀZ. So any
table with the same moments can stand in for the data, and there is one with about as many rows
as columns. Residuals computed from it stay accurate where a formula in ZᵀZ would cancel.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .blocks import BLOCK_SIZE, row_blocks, sum_over
from .finite import non_finite_error
from .threads import factoring

MAX_RANK = 15_000  # of min(samples, features): the table is a square of this side
SMALL = 8192  # numbers; up to here, factoring the data itself is the quickest way
LARGEST = 1e150  # the square of a larger value would overflow
BLOCK_ROWS = 2048  # each block adds a whole square to the total, so wide blocks need many rows
SAMPLE_ROWS = 128  # enough to tell whether a column lies far from zero
FAR_FROM_ZERO = 4  # deviations; nearer than this, products lose at most a digit
ILL_CONDITIONED = 1e7  # Σ 1/eigenvalue of the correlations, beyond which half the digits are lost
WEAK = (
    1e-6  # a column that adds less than this share of its variance to the others is measured anew
)
EPS = float(np.finfo(np.float64).eps)


@dataclass
class Moments:
    count: int  # of samples
    mean: np.ndarray  # of [X | Y]
    table: np.ndarray  # the same moments: first the row √count·[1 | mean], then rows [0 | spread]
    rounding: np.ndarray  # for each feature, the relative precision of its values


def summarise(X: np.ndarray, Y: np.ndarray) -> Moments:
    n, d = X.shape
    if min(n, d) > MAX_RANK:
        raise ValueError(
            f"X has {n:,} samples and {d:,} features; regression needs one of the two to be at "
            f"most {MAX_RANK:,}. Use fewer features, for example smaller pictures."
        )
    rounding = np.full(d, float(np.finfo(X.dtype).eps) if X.dtype == np.float32 else EPS)
    if n > d and X.size > SMALL:
        mean, spread = _from_products(X, Y)
        return _moments(n, mean, spread, rounding)
    table = np.concatenate([np.zeros((n, 1)), X, Y], axis=1, dtype=np.float64)
    values = table[:, 1:]
    with np.errstate(all="ignore"):
        # Differences from a real row are exact for a constant column, whose mean is rounded. That
        # rounding would stay behind in every centred row, and look like variation.
        values -= (origin := values[0].copy())
        offset = values.sum(axis=0) / n
        mean = origin + offset
    if not np.abs(mean).max() < LARGEST:
        raise non_finite_error(X)
    # Small data and wide data stand in for themselves.
    if n > d:
        return _moments(n, mean, values - offset, rounding)
    # Centred rows sum to zero, so one is redundant, and wide data would look singular.
    # This shift (a Householder reflection) shares the first among the others.
    values[1:] -= offset - offset / (n**0.5 + 1)
    table[0] = n**0.5 * np.append(1.0, mean)
    return Moments(n, mean, table, rounding)


def merge(a: Moments, b: Moments) -> Moments:
    """The moments of two sets of rows together."""
    count, gap = a.count + b.count, b.mean - a.mean
    between = (a.count * b.count / count) ** 0.5 * gap
    spread = triangle(np.vstack([a.table[1:, 1:], b.table[1:, 1:], between]))
    mean = a.mean + gap * (b.count / count)
    return _moments(count, mean, spread, np.maximum(a.rounding, b.rounding))


def compact(moments: Moments) -> Moments:
    """The same moments as a triangle, from which no single sample can be read back."""
    spread = triangle(moments.table[1:, 1:])
    return _moments(moments.count, moments.mean, spread, moments.rounding)


def triangle(rows: np.ndarray) -> np.ndarray:
    """R of the QR factorisation: a triangle with RᵀR = rowsᵀ·rows."""
    if not rows.size or (not rows[-1, 0] and not np.tril(rows, -1).any()):
        return rows[: rows.shape[1]]
    width = rows.shape[1]
    factored = factoring(rows, lambda: lapack.dgeqrf(rows, lwork=64 * width)[0])[:width]
    return factored * _upper(*factored.shape) if factored.size < SMALL else np.triu(factored)


@lru_cache(maxsize=16)
def _upper(height: int, width: int) -> np.ndarray:
    """np.triu builds this mask on every call, which shows in a tiny fit."""
    return np.triu(np.ones((height, width)))


def _moments(count: int, mean: np.ndarray, spread: np.ndarray, rounding: np.ndarray) -> Moments:
    table = np.zeros((1 + len(spread), 1 + len(mean)))
    table[0, 0], table[0, 1:], table[1:, 1:] = count**0.5, count**0.5 * mean, spread
    return Moments(count, mean, table, rounding)


def _from_products(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the spread of tall data, by way of one pass that forms ZᵀZ."""
    n, d = X.shape
    blocks = row_blocks(n, d + Y.shape[1], max(BLOCK_SIZE, min(BLOCK_ROWS, n // 16) * d))
    # Products of values far from zero would drown their variation, so those are shifted first.
    with np.errstate(all="ignore"):
        sample = X[:: max(1, n // SAMPLE_ROWS)].astype(np.float64)
        x_shift, y_shift = sample.mean(axis=0), Y[:: max(1, n // SAMPLE_ROWS)].mean(axis=0)
        shifted = bool(
            (x_shift**2 > FAR_FROM_ZERO**2 * ((sample - x_shift) ** 2).mean(axis=0)).any()
        )

    def products(rows: slice) -> tuple[np.ndarray, ...]:
        x = X[rows] - x_shift if shifted else X[rows].astype(np.float64, copy=False)
        x = x if x.flags.forc else x.copy("K")
        y = np.ones((1 + Y.shape[1], len(x)))
        np.subtract(Y[rows].T, y_shift[:, None], out=y[1:])
        return np.dot(x.T, x), np.dot(y, x), np.dot(y, y.T)

    xx, yx, yy = sum_over(blocks, products)
    if not np.isfinite(xx.trace() + yy.trace()):
        raise non_finite_error(X)
    offset = np.append(yx[0], yy[0, 1:]) / n
    mean = np.append(x_shift * shifted, y_shift) + offset
    gram = np.vstack([np.hstack([xx, yx[1:].T]), np.hstack([yx[1:], yy[1:, 1:]])])
    gram -= n * np.outer(offset, offset)

    scale = np.sqrt(np.maximum(gram.diagonal(), 0.0))
    scale[scale <= n**0.5 * EPS * np.abs(mean)] = 0.0  # a constant column
    unit = np.divide(1.0, scale, out=np.zeros_like(scale), where=scale > 0)
    gram *= unit * unit[:, None]
    np.fill_diagonal(gram, 1.0)

    def products_along(directions: np.ndarray) -> Any:
        def measure(rows: slice) -> tuple[np.ndarray, ...]:
            z = np.hstack([X[rows], Y[rows]], dtype=np.float64)
            z -= mean
            along = np.dot(z, unit[:, None] * directions)
            return unit[:, None] * np.dot(z.T, along), np.dot(along.T, along)

        return sum_over(blocks, measure)

    return mean, factoring(gram, lambda: triangle(_square_root(gram, products_along))) * scale


def _square_root(gram: np.ndarray, products_along: Any) -> np.ndarray:
    """R with RᵀR = gram, as accurate as if the data itself had been factored."""
    root, failed = lapack.dpotrf(gram)
    if not failed and np.square(lapack.dtrtri(root)[0]).sum() < ILL_CONDITIONED:
        return root
    # Collinear columns, or a near-perfect fit. Squaring has lost what little some columns add to
    # the others, so a second pass measures those leftovers alone, at their own scale.
    root, order, rank, _ = lapack.dpstrf(gram, tol=WEAK)
    root, strong, weak = np.triu(root), order[:rank] - 1, order[rank:] - 1
    if len(weak):
        inverse, leftovers = lapack.dtrtri(root[:rank, :rank])[0], np.eye(len(gram))[:, weak]
        leftovers[strong] = -inverse @ root[:rank, rank:]
        with_all, own = products_along(leftovers)
        overlap = inverse.T @ with_all[strong]
        size = np.sqrt(np.maximum(own.diagonal(), 1e-60))
        variances, turn = np.linalg.eigh((own - overlap.T @ overlap) / size / size[:, None])
        root[:rank, rank:] += overlap
        root[rank:, rank:] = np.sqrt(np.maximum(variances, 0.0))[:, None] * turn.T * size
    return root[:, np.argsort(order)]
