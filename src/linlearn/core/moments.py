"""Squared loss needs the data only once.

The loss of any weights depends on the table Z = [1 | X | Y] only through its moments ZᵀZ. So any
table with the same moments can stand in for the data, and there is one with about as many rows
as columns. Residuals computed from it stay accurate where a formula in ZᵀZ would cancel.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .blocks import BLOCK_SIZE, as_floats, row_blocks, sum_over
from .columns import are_pixels
from .finite import non_finite_error, require_finite
from .sparse import dense, is_sparse
from .threads import factoring

MAX_RANK = 15_000  # of min(samples, features): the table is a square of this side
SMALL = 8192  # numbers; up to here the data itself is factored, which keeps the most digits
LARGEST = 1e150  # the square of a larger value would overflow
BLOCK_ROWS = 2048  # each block adds a whole square to the total, so wide blocks need many rows
FEWEST_BLOCKS = 16  # but not so many rows that the cores have too few blocks to share
# Bytes are multiplied in float32, at twice the speed. Less grey, so many add up with no rounding.
GREY, BYTE_ROWS = 128, 1024
SAMPLE_ROWS = 128  # enough to tell whether a column lies far from zero
FAR_FROM_ZERO = 4  # deviations; nearer than this, products lose at most a digit
ILL_CONDITIONED = 1e7  # Σ 1/eigenvalue of the correlations, beyond which half the digits are lost
# A column that adds less than this share of its variance to the others is measured anew.
WEAK = 1e-6
LAPACK_BLOCK = 64  # columns; with less room to work in, its QR goes a column at a time
EPS = float(np.finfo(np.float64).eps)


@dataclass
class Moments:
    count: float  # of samples, or their total weight
    mean: np.ndarray  # of [X | Y]
    table: np.ndarray  # the same moments: first the row √count·[1 | mean], then rows [0 | spread]
    rounding: np.ndarray  # for each feature, the relative precision of its values


def summarise(X: np.ndarray, Y: np.ndarray, sample_weight: np.ndarray | None = None) -> Moments:
    """A row with a weight of 2 counts twice."""
    n, d = X.shape
    if min(n, d) > MAX_RANK:
        raise ValueError(
            f"X has {n:,} samples and {d:,} features; exact regression needs one of the two to be "
            f"at most {MAX_RANK:,}. Use fewer features, or give a batch_size for gradient descent."
        )
    rounding = np.full(d, float(np.finfo(X.dtype).eps) if X.dtype == np.float32 else EPS)
    count = n if sample_weight is None else float(sample_weight.sum())
    if is_summed(X):
        return _moments(count, *_from_products(X, Y, sample_weight, count), rounding)
    table = np.concatenate([np.zeros((n, 1)), dense(X), Y], axis=1, dtype=np.float64)
    weight = np.ones(n) if sample_weight is None else sample_weight
    if not weight.all():  # such rows would look like repeated ones, which take longer to solve
        require_finite(X)
        table, weight = table[weight > 0], weight[weight > 0]
    values, root = table[:, 1:], np.sqrt(weight)[:, None]
    with np.errstate(all="ignore"):
        # Differences from a real row are exact for a constant column, whose mean is rounded. That
        # rounding would stay behind in every centred row, and look like variation.
        values -= (origin := values[weight.argmax()].copy())
        offset = np.einsum("i,ij->j", weight, values) / count
        mean = origin + offset
    if not np.abs(mean).max() < LARGEST:
        raise non_finite_error(X)
    # Small data and wide data are their own table.
    if len(values) > d:
        return _moments(count, mean, root * (values - offset), rounding)
    # Centred rows sum to zero, so one is redundant, and wide data would look singular.
    # This shift (a Householder reflection) shares the first among the others.
    values[1:] -= offset + (values[0] - offset) / (count**0.5 / root[0] + 1)
    if sample_weight is not None:
        values *= root
    table[0] = count**0.5 * np.append(1.0, mean)
    return Moments(count, mean, table, rounding)


def is_summed(X: np.ndarray) -> bool:
    """Whether the table is made from sums of products. Otherwise it holds the rows themselves."""
    return len(X) > X.shape[1] and X.size > SMALL


def merge(*parts: Moments) -> Moments:
    """The moments of several sets of rows together. The table has all their rows."""
    count, mean, rows = parts[0].count, parts[0].mean, [parts[0].table[1:, 1:]]
    for part in parts[1:]:
        share, gap = part.count / (count + part.count), part.mean - mean
        rows += [part.table[1:, 1:], (count * share) ** 0.5 * gap]
        count, mean = count + part.count, mean + share * gap
    rounding = np.max([part.rounding for part in parts], axis=0)
    return _moments(count, mean, np.vstack(rows), rounding)


def compact(moments: Moments) -> Moments:
    """The same moments as a triangle, from which no single sample can be read back."""
    spread = triangle(moments.table[1:, 1:])
    return _moments(moments.count, moments.mean, spread, moments.rounding)


def triangle(rows: np.ndarray) -> np.ndarray:
    """R of the QR factorisation: a triangle with RᵀR = rowsᵀ·rows."""
    from scipy.linalg import lapack  # not at the top, or opening any saved model would load SciPy

    if not rows.size or (not rows[-1, 0] and not np.tril(rows, -1).any()):  # it is one already
        return rows[: rows.shape[1]]
    width = rows.shape[1]
    factored = factoring(rows, lambda: lapack.dgeqrf(rows, lwork=LAPACK_BLOCK * width)[0])[:width]
    return np.triu(factored)


def _moments(count: float, mean: np.ndarray, spread: np.ndarray, rounding: np.ndarray) -> Moments:
    table = np.zeros((1 + len(spread), 1 + len(mean)))
    table[0, 0], table[0, 1:], table[1:, 1:] = count**0.5, count**0.5 * mean, spread
    return Moments(count, mean, table, rounding)


def _from_products(
    X: np.ndarray, Y: np.ndarray, sample_weight: np.ndarray | None, count: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the spread of tall data, by way of one pass that forms ZᵀZ."""
    n, d = X.shape
    blocks = row_blocks(n, d + Y.shape[1], max(BLOCK_SIZE, min(BLOCK_ROWS, n // FEWEST_BLOCKS) * d))
    # Products of values far from zero would drown their variation, so those are shifted first.
    with np.errstate(all="ignore"):
        some = _evenly_spaced(n, sample_weight)
        sample = dense(X[some]).astype(np.float64)
        x_shift, y_shift = sample.mean(axis=0), Y[some].mean(axis=0)
        shifted = bool(
            (x_shift**2 > FAR_FROM_ZERO**2 * ((sample - x_shift) ** 2).mean(axis=0)).any()
        )

    if pixels := X.dtype == np.uint8 and are_pixels(X, sample_weight) and not shifted:
        blocks = row_blocks(n, 1, BYTE_ROWS)

    def weighted(values: np.ndarray, rows: slice) -> np.ndarray:
        """Times the root of each row's weight, so that their products get the weight itself."""
        return values if sample_weight is None else values * np.sqrt(sample_weight[rows, None])

    def products(rows: slice) -> tuple[np.ndarray, ...]:
        x = as_floats(dense(X[rows]) - x_shift if shifted else X[rows], np.float64)
        y = np.ones((1 + Y.shape[1], len(x)))
        np.subtract(Y[rows].T, y_shift[:, None], out=y[1:])
        y = weighted(y.T, rows).T
        if is_sparse(x):
            x = weighted(x.csr, rows)
            return (x.T @ x).toarray(), y @ x, np.dot(y, y.T)
        x = weighted(x, rows)
        square = np.subtract(X[rows], GREY, dtype=np.float32) if pixels else x
        return np.dot(square.T, square).astype(float, copy=False), np.dot(y, x), np.dot(y, y.T)

    xx, yx, yy = sum_over(blocks, products)
    if pixels:  # these are whole numbers, so the shift is undone exactly
        xx += GREY * (yx[0] + yx[0, :, None] - n * GREY)
    if not np.isfinite(xx.trace() + yy.trace()):
        raise non_finite_error(X)
    offset = np.append(yx[0], yy[0, 1:]) / count
    mean = np.append(x_shift * shifted, y_shift) + offset
    gram = np.vstack([np.hstack([xx, yx[1:].T]), np.hstack([yx[1:], yy[1:, 1:]])])
    gram -= count * np.outer(offset, offset)

    scale = np.sqrt(np.maximum(gram.diagonal(), 0.0))
    scale[scale <= count**0.5 * EPS * np.abs(mean)] = 0.0  # a constant column
    unit = np.divide(1.0, scale, out=np.zeros_like(scale), where=scale > 0)
    gram *= unit * unit[:, None]
    np.fill_diagonal(gram, 1.0)

    def products_along(directions: np.ndarray) -> Any:
        def measure(rows: slice) -> tuple[np.ndarray, ...]:
            z = np.hstack([dense(X[rows]), Y[rows]], dtype=np.float64)
            z -= mean
            z = weighted(z, rows)
            along = np.dot(z, unit[:, None] * directions)
            return unit[:, None] * np.dot(z.T, along), np.dot(along.T, along)

        return sum_over(blocks, measure)

    return mean, factoring(gram, lambda: _square_root(gram, products_along)) * scale


def _evenly_spaced(n: int, sample_weight: np.ndarray | None) -> slice | np.ndarray:
    """A sample of the rows, in which each has a chance in proportion to its weight."""
    if sample_weight is None:
        return slice(None, None, max(1, n // SAMPLE_ROWS))
    running = np.cumsum(sample_weight)
    return np.searchsorted(running, (np.arange(SAMPLE_ROWS) + 0.5) / SAMPLE_ROWS * running[-1])


def _square_root(gram: np.ndarray, products_along: Any) -> np.ndarray:
    """R with RᵀR = gram, as accurate as if the data itself had been factored."""
    from scipy.linalg import lapack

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
