"""Arithmetic on one sample, written as loops because Numba compiles those best.

w is one row [b | w] of the weights, so it is one longer than x.
"""

import numpy as np


def dot(w: np.ndarray, x: np.ndarray) -> float:
    """w·[1, x]."""
    total = 0.0
    for j in range(len(x)):
        total += w[1 + j] * x[j]
    return w[0] + total


def add(w: np.ndarray, amount: float, x: np.ndarray) -> None:
    """w ← w + amount·[1, x]."""
    w[0] += amount
    for j in range(len(x)):
        w[1 + j] += amount * x[j]
