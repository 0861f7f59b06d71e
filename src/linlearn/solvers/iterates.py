"""What a solver produces: ever lower points, and at the end whether the last is optimal."""

from collections.abc import Callable, Generator

import numpy as np

from ..core.columns import ColumnStatistics
from ..objective import Evaluation, Objective

Point = tuple[np.ndarray, Evaluation]
# Points, each with the method that reached it. It returns whether the last is shown to be optimal.
Iterates = Generator[tuple[np.ndarray, Evaluation, str], None, bool]
Method = Callable[[Objective, Point, ColumnStatistics, float], Iterates]  # the float is tol


def last_iterate(iterates: Iterates, weights: np.ndarray, limit: int) -> tuple[np.ndarray, bool]:
    """The weights after at most `limit` steps from these, and whether they are optimal."""
    try:
        for _ in range(limit):
            weights = next(iterates)[0]
    except StopIteration as end:
        return weights, end.value
    return weights, False
