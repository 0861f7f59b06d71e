"""Coordinates in which the objective's bowl is nearly round, so that downhill points at its bottom.

A whitening is a matrix T with TᵀHT ≈ I, where H = Σ curvature·zzᵀ / n + penalty is the Hessian
for one class. An error in T slows training down, and never changes where it ends.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from .blocks import row_blocks, sum_over
from .objective import Objective
from .standard import Standard

MAX_SIZE = 20_000_000  # numbers in the matrices T


@dataclass
class Whitening:
    standard: Standard
    T: np.ndarray  # a diagonal for each class (2-D), or a matrix for each class or for all (3-D)

    def gradient(self, gradient: np.ndarray) -> np.ndarray:
        """A gradient in the user's units, in the round coordinates."""
        return _times(self.standard.gradient(gradient), self.T)

    def to_raw(self, move: np.ndarray) -> np.ndarray:
        """A move in the round coordinates, in the user's units."""
        return self.standard.to_raw(_times(move, self.T.mT if self.T.ndim == 3 else self.T))

    def straighten(self, gradient: np.ndarray) -> np.ndarray:
        """The way downhill in the round coordinates, in the user's units."""
        return self.to_raw(self.gradient(gradient))


def _times(rows: np.ndarray, T: np.ndarray) -> np.ndarray:
    if T.ndim == 2:
        return rows * T
    rows = rows.astype(T.dtype, copy=False)
    return (rows @ T[0] if len(T) == 1 else (rows[:, None] @ T)[:, 0]).astype(np.float64)


def curvatures(objective: Objective, weights: np.ndarray) -> np.ndarray:
    """∂²loss/∂score² for each row and class; a typical value, if the loss does not give it."""
    curvature, result = objective.loss.curvature, np.empty(objective.targets.shape, order="F")
    cast = weights.astype(objective.dtype)

    def fill(rows: slice) -> tuple[()]:
        if curvature is None:
            result[rows] = 0.1
        else:
            result[rows] = curvature(*objective.scored(rows, cast)[1:])
        result[rows] = objective.weighted(result[rows], rows)
        return ()

    sum_over(objective.blocks(), fill)
    return result


def rough_whitening(objective: Objective, weights: np.ndarray, standard: Standard) -> Whitening:
    """Scaling alone, which ignores how features are correlated and costs next to nothing."""
    sample = objective.subset(slice(None, None, max(1, len(objective.X) // 1000)))
    typical = curvatures(sample, weights).mean() + 1e-6
    return Whitening(standard, (typical + standard.penalty(objective.l2)[None]) ** -0.5)


def whitening_cost(objective: Objective) -> float:
    """About how many passes over X a full whitening costs."""
    (n, d), outputs = objective.X.shape, objective.targets.shape[1]
    if d * d > MAX_SIZE:
        return np.inf
    matrices = outputs if outputs * d * d <= MAX_SIZE else 1
    return (
        matrices * d * d * (min(n, _sample_size(d)) + 2 * d) / (n * (d + 20) * (20 + 4 * outputs))
    )


def _sample_size(d: int) -> int:
    return max(6 * d, 20_000_000 // (d + 20) ** 2)


def full_whitening(objective: Objective, weights: np.ndarray, standard: Standard) -> Whitening:
    """Each class's Hessian, estimated from the rows that bend the loss most, and inverted."""
    (n, d), size = objective.X.shape, _sample_size(objective.X.shape[1])
    stride = 1 if objective.loss.name == "rounded_hinge" else max(1, n // (10 * size))
    sample = objective.subset(slice(None, None, stride))
    bends = curvatures(sample, weights) / len(sample.X)
    if len(weights) * d * d > MAX_SIZE or objective.loss.curvature is None:
        bends = bends.mean(axis=1, keepdims=True)  # one matrix serves every class
    T = np.empty((bends.shape[1], 1 + d, 1 + d), objective.dtype)

    def fill(k: int) -> tuple[()]:
        # Draw rows in proportion to their bend, at even steps along its running total.
        total = bends[:, k].sum()
        chance = np.minimum(bends[:, k] * (size / (total + 1e-300)), 1.0)
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0.0))
        H = hessian(sample.X, rows, bends[rows, k] / chance[rows], standard, objective.dtype)
        # A rare feature may be missing from the sample, so no direction is taken to be flat.
        missed = 1.0 - chance[rows].mean() / stride if len(rows) else 1.0
        floor = (total + 1e-9) * (DAMP * missed * d / size + 1e3 * np.finfo(T.dtype).eps)
        H[np.diag_indices(1 + d)] += standard.penalty(objective.l2) + floor
        root, failed = lapack.dpotrf(H)
        T[k] = np.diag(H.diagonal() ** -0.5) if failed else lapack.dtrtri(root)[0]
        return ()

    sum_over(range(len(T)), fill)
    return Whitening(standard, T)


DAMP = 0.1


def hessian(
    X: np.ndarray, rows: np.ndarray, bends: np.ndarray, standard: Standard, dtype: type
) -> np.ndarray:
    """Σ bend·zzᵀ over some rows of X, where z = [1, standardised x]."""
    H = np.zeros((1 + X.shape[1],) * 2)
    for part in row_blocks(len(rows), X.shape[1], size=2**20):
        Z = standard.rows(X[rows[part]], dtype)
        Z *= np.sqrt(bends[part], dtype=dtype)[:, None]
        H += np.dot(Z.T, Z)
    return H
