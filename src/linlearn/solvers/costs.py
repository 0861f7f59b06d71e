"""What each method costs, and so which one a problem gets."""

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.scores import WORTH_FLOAT32


def product_type(X: np.ndarray, stats: ColumnStatistics | None) -> type:
    """float32, at twice the speed, where X is large and loses nothing by it. Otherwise float64."""
    if X.dtype not in (np.uint8, np.float32) or X.size < WORTH_FLOAT32:
        return np.float64
    safe = stats is None or (
        (np.abs(stats.mean * stats.unit) < 100).all()
        and not stats.has_outliers.any()
        and 1e-9 < stats.scale.min() <= stats.scale.max() < 1e9
    )
    return np.float32 if safe else np.float64
