"""The lasso: add l1·‖W‖₁ to the loss, and the weights that earn less than l1 become exactly zero.

|w| has a corner at zero, so no gradient there can be set to zero. But for one weight at a time,
with the others held still, the lowest point has a formula: the soft threshold. With l2 as well as
l1, this is the elastic net.
"""

import numpy as np

from .losses import Array
from .penalties import Strengths


def soft_threshold(z: Array, threshold: Strengths) -> Array:
    """The w that minimises (w − z)²/2 + threshold·|w|: z moved towards zero, and never past it."""
    return np.sign(z) * np.maximum(np.abs(z) - threshold, 0.0) + 0.0  # adding 0 turns −0 into 0


def sweep(w: Array, gradient: Array, H: Array, l1: Array) -> float:
    """Give each weight in turn its best value. The objective falls by at least the gain returned.

    `gradient` and H are the first and second derivatives of the loss. For the MSE on centred data
    they are 2·Xᵀ(X·w − y)/n and 2·XᵀX/n. For another loss, those of the parabola nearest to it.
    """
    gain = 0.0
    for j in range(len(w)):
        z = w[j] - gradient[j] / H[j, j]  # its best value if there were no penalty
        best = soft_threshold(z, l1[j] / H[j, j])
        change, w[j] = best - w[j], best
        if change != 0:
            for k in range(len(w)):  # the residuals have changed, and with them every slope
                gradient[k] += H[j, k] * change
            gain += H[j, j] * change**2 / 2
    return gain


def coordinate_descent(
    w: Array, gradient: Array, H: Array, l1: Array, sweeps: int, negligible: float
) -> bool:
    """Sweep until the gain is negligible, and say if it came to that. w and gradient change."""
    for _ in range(sweeps):
        gain = sweep(w, gradient, H, l1)
        if gain <= negligible:
            return True
    return False


def proximal_step(w: Array, gradient: Array, rate: float, memory: dict, l1: Strengths) -> Array:
    """The rule of gradient descent for the lasso: step down the loss, then soft-threshold."""
    return soft_threshold(w - rate * gradient, rate * l1)
