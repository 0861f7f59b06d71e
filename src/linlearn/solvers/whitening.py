"""Coordinates in which the curvature is the same in every direction, so descent goes straight.

A whitening is a matrix T with TᵀHT ≈ I, where H is a class's Hessian. An error in T slows
training down, and never changes where it ends.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..core.blocks import sum_over
from ..core.columns import ColumnStatistics
from ..objective import Objective
from .costs import MANY_FEATURES, MAX_SIZE, sample_size
from .hessians import curvatures, leverages, sampled_hessian
from .redundancy import balanced

# Curvatures are measured on this many rows for each that a Hessian then keeps, or on a few hundred
# if only their mean is wanted.
ROWS_PER_KEPT, ROWS_FOR_MEAN = 8, 300
LEAST_MEAN_CURVATURE = 1e-6  # keeps the scaling finite where every row is beyond its margin


@dataclass
class Whitening:
    stats: ColumnStatistics
    T: np.ndarray  # a diagonal for each class (2-D), or a matrix for each class or for all (3-D)
    for_softmax: bool = False  # moves then stay balanced; undoing a shared one would be slow

    def gradient(self, gradient: np.ndarray) -> np.ndarray:
        """A gradient in the user's units, in the whitened coordinates."""
        return times(self._balance(self.stats.standard_gradient(gradient)), self.T)

    def to_raw(self, move: np.ndarray) -> np.ndarray:
        """A move in the whitened coordinates, in the user's units."""
        move = times(move, transposed(self.T))
        return self.stats.to_raw(self._balance(move))

    def _balance(self, rows: np.ndarray) -> np.ndarray:
        return balanced(rows) if self.for_softmax else rows

    def precondition(self, gradient: np.ndarray) -> np.ndarray:
        """T·Tᵀ·gradient, which is about H⁻¹·gradient, in the user's units."""
        return self.to_raw(self.gradient(gradient))


def transposed(T: np.ndarray) -> np.ndarray:
    return T.mT if T.ndim == 3 else T


def times(rows: np.ndarray, T: np.ndarray) -> np.ndarray:
    if T.ndim < 3:
        return rows * T
    rows = rows.astype(T.dtype, copy=False)
    return (rows @ T[0] if len(T) == 1 else (rows[:, None] @ T)[:, 0]).astype(np.float64)


def whiten(
    objective: Objective, weights: np.ndarray, stats: ColumnStatistics, matrices: int
) -> Whitening:
    """With a matrix for each class, with one that serves them all, or (0) by scaling alone."""
    n, d = objective.X.shape
    stride = n // (ROWS_PER_KEPT * sample_size(objective) if matrices else ROWS_FOR_MEAN) | 1
    leverage: np.ndarray | float = 1.0
    if matrices and stats.has_outliers.any():  # one far row can be most of a Hessian
        stride, leverage = 1, leverages(objective.X, stats)
    curvature = curvatures(objective.subset(slice(None, None, stride)), weights)
    if not matrices:
        diagonal = curvature.mean() + LEAST_MEAN_CURVATURE + stats.penalty_curvature(objective.l2)
        return Whitening(stats, diagonal[None] ** -0.5)
    if matrices == 1 or matrices * d * d > MAX_SIZE:
        curvature = curvature.mean(axis=1, keepdims=True)
    T = np.empty((curvature.shape[1], 1 + d, 1 + d), objective.dtype).mT  # as LAPACK stores it

    def fill(k: int) -> tuple[()]:
        root = sampled_hessian(objective, curvature[:, k], stats, stride, leverage).root()
        T[k] = lapack.get_lapack_funcs("trtri", [root])(root, overwrite_c=True)[0]
        return ()

    sum_over(range(len(T)), fill, heavy=d > MANY_FEATURES)
    return Whitening(stats, T, for_softmax=bool(objective.loss.couples_classes))
