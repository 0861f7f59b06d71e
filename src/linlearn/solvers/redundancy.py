"""Weight that changes no prediction, and that only the penalty sees."""

import numpy as np

from ..core.columns import ColumnStatistics
from ..objective import Objective


def balanced(weights: np.ndarray) -> np.ndarray:
    """Rows that add up to zero. Softmax ignores what all classes share; the penalty does not."""
    return weights - np.add.reduce(weights) / len(weights)


def without_redundant_weight(
    objective: Objective, weights: np.ndarray, stats: ColumnStatistics
) -> np.ndarray:
    """The same predictions, without the weight that only the penalty sees.

    No solver moves the weight of a constant column, or what all the classes of a softmax share.
    """
    constant = weights[:, 1:] * ~stats.varies
    weights = weights + np.column_stack([constant @ stats.mean, -constant])
    is_shared = objective.loss.couples_classes and not objective.has_l1  # l1 prefers zeros
    return balanced(weights) if is_shared else weights
