"""Penalties: what large weights cost, and how that cost changes with the weights."""

import numpy as np


def penalty(weights: np.ndarray, l2: float | np.ndarray) -> tuple[float, np.ndarray]:
    """l2/2·‖W‖² and its gradient, l2·W. The bias is free. l2 may differ from column to column."""
    gradient = l2 * weights
    gradient[:, 0] = 0.0
    return 0.5 * float(np.vdot(gradient, weights)), gradient
