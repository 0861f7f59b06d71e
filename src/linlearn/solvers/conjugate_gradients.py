"""Solving H·x = g with nothing but products by H, where H itself would be too large to form."""

from collections.abc import Callable

import numpy as np

from .whitening import times, transposed


def conjugate_gradients(
    times_H: Callable[[np.ndarray], np.ndarray],
    g: np.ndarray,
    T: np.ndarray,
    residual: float,
    max_products: int,
) -> tuple[np.ndarray, bool]:
    """x, and whether the `length` of g − H·x has come down to `residual`.

    T is a whitening, for which TᵀHT is about I. The nearer it is, the fewer products are needed.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    def to_x(u: np.ndarray) -> np.ndarray:
        return times(u.reshape(g.shape), transposed(T))

    H = LinearOperator((g.size, g.size), lambda u: times(times_H(to_x(u)), T), dtype=float)
    u, unfinished = cg(
        H, times(g, T).ravel(), rtol=0, atol=residual or 1e-300, maxiter=max_products
    )
    return to_x(u), not unfinished


def length(g: np.ndarray, T: np.ndarray) -> float:
    return float(np.linalg.norm(times(g, T)))
