"""The rules that visit one sample at a time. Each visit needs the last, so Numba compiles them.

Set NUMBA_DISABLE_JIT=1 to step through these loops in a debugger.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from .. import losses


def compiled(function: Callable[..., Any], signature: Any = None) -> Any:
    # Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
    options = {"fastmath": {"reassoc", "contract"}, "nogil": True}
    with suppress(RuntimeError):  # raised if there is no writable folder for the cache
        return numba.njit(signature, cache=True, **options)(function)
    return numba.njit(signature, **options)(function)


def _sample_descent(
    derivative: Callable[[float, float], float],
    X: np.ndarray,
    directions: np.ndarray,
    targets: np.ndarray,
    w: np.ndarray,
    shrink: np.ndarray,
) -> None:
    """For each sample, w ← shrink·w − ∂loss/∂s · direction, where direction = rate·[1, x]."""
    for i in range(len(X)):
        for k in range(len(w)):
            score = w[k, 0]
            for j in range(X.shape[1]):
                score += w[k, 1 + j] * X[i, j]
            slope = derivative(score, targets[i, k])
            for j in range(w.shape[1]):
                w[k, j] = shrink[j] * w[k, j] - slope * directions[i, j]


register_jitable(losses.hinge)  # the derivatives call these two
register_jitable(losses.sigmoid)


@cache
def sample_descent(loss: losses.Loss) -> Callable[..., None]:
    """Gradient descent on single samples, compiled with the derivative that arrays use too."""
    real = numba.float64
    table, formula = real[:, ::1], real(real, real)
    # With its argument typed as a function, one cached loop serves every loss.
    signature = numba.void(numba.types.FunctionType(formula), table, table, table, table, real[::1])
    loop, derivative = compiled(_sample_descent, signature), compiled(loss.derivative, formula)
    return lambda *arrays: loop(derivative, *arrays)
