"""Solving H·x = g with nothing but products by H, where H itself would be too large to form."""

from collections.abc import Callable

import numpy as np


def conjugate_gradients(
    times_H: Callable[[np.ndarray], np.ndarray],
    g: np.ndarray,
    diagonal: np.ndarray,
    residual: float,
    max_products: int,
) -> tuple[np.ndarray, bool]:
    """x, and whether the `length` of g − H·x has come down to `residual`.

    `diagonal` is about that of H. Dividing by it evens out the scales of the columns.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    unit = diagonal**-0.5
    H = LinearOperator(
        (g.size, g.size), lambda u: unit * times_H(unit * u.reshape(g.shape)), dtype=float
    )
    u, unfinished = cg(H, (unit * g).ravel(), rtol=0, atol=residual or 1e-300, maxiter=max_products)
    return unit * u.reshape(g.shape), not unfinished


def length(g: np.ndarray, diagonal: np.ndarray) -> float:
    return float(np.sum(g**2 / diagonal)) ** 0.5
