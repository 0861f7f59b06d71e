"""Classes that can be separated, wholly or in part. With no penalty, W then grows for ever."""

import numpy as np

from ..core.blocks import blocks_of, row_blocks, rows_of, sum_over
from ..core.columns import ColumnStatistics
from ..core.sparse import column_range
from ..objective import Objective, weighted
from ..scorer import all_scores, margins, winners

MAX_WEIGHTS = 400  # beyond this, the linear programme takes far longer than the fit
CERTAIN = 4  # a lead in score that makes one class 55 times as likely as another
MAX_ROUNDS = 50  # of adding rows; a few are usual
NO_GAIN, NO_HARM = 1e-4, 1e-7  # for all rows together, and for one: the programme's own tolerances


def partly_separable(
    objective: Objective, weights: np.ndarray, stats: ColumnStatistics
) -> bool | None:
    """Whether some change of the weights helps some rows and harms none. None if it is not known.

    The logistic loss falls for ever along such a change. Finding one is a linear programme (Albert
    and Anderson, 1984). It is solved for a few rows, adding rows that object until none does.
    """
    X, outputs = objective.X, len(weights)
    rows = np.flatnonzero(weighted(np.ones(len(X)), objective.sample_weight))
    scores = all_scores(X, weights)
    # Along such a change, training would have made some row certain that it is not of some class.
    if np.abs(scores if outputs == 1 else np.ptp(scores, axis=1))[rows].max() < CERTAIN:
        return False
    if weights.size > MAX_WEIGHTS:
        return (objective.fit_intercept and _one_column_separates(objective, rows)) or None
    from scipy.optimize import linprog

    def unit_rows(chosen: np.ndarray) -> np.ndarray:
        Z = stats.standard_rows(rows_of(X, chosen))
        Z *= 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", Z, Z)), 1e-300)[:, None]
        return Z

    def gains(chosen: np.ndarray) -> np.ndarray:
        """A line for each row and rival class: how the row's lead grows with each weight."""
        Z, signs = unit_rows(chosen), objective.targets[chosen]
        if outputs == 1:
            return Z * signs
        leads = np.eye(outputs)[winners(signs), None] - np.eye(outputs)
        return (leads[..., None] * Z[:, None, None])[signs < 0].reshape(-1, weights.size)

    def smallest_gain(chosen: np.ndarray, change: np.ndarray) -> np.ndarray:
        return margins(unit_rows(chosen) @ change.T, objective.targets[chosen])

    blocks = [rows[part] for part in row_blocks(len(rows), weights.size * outputs)]
    (total,) = sum_over(blocks, lambda block: [np.einsum("ij->j", gains(block))])
    batch = 4 * (weights.shape[1] + 5)  # a few rows for each weight of a class, and some to spare
    leads = margins(scores, objective.targets)[rows]
    chosen = rows[np.argpartition(leads, min(batch, len(rows)) - 1)[:batch]]
    for _ in range(MAX_ROUNDS):
        limits = -gains(chosen)
        best = linprog(-total, limits, np.zeros(len(limits)), bounds=(-1, 1))
        if not best.success:
            return None
        if -best.fun < NO_GAIN:
            return False
        change = best.x.reshape(weights.shape)
        worst = np.concatenate([smallest_gain(block, change) for block in blocks])
        objectors = np.argsort(worst)[: min(batch, np.count_nonzero(worst < -NO_HARM))]
        if not len(objectors):
            return True
        chosen = np.union1d(chosen, rows[objectors])
    return None


def _one_column_separates(objective: Objective, rows: np.ndarray) -> bool:
    """Whether some class always has a column's lowest value, or its highest: a rare pixel, say."""
    X, targets = objective.X, objective.targets
    low = np.full((max(2, targets.shape[1]), X.shape[1]), np.inf)
    high, classes = -low, winners(targets)[rows]
    for k in np.unique(classes):
        members = rows[classes == k]
        for part in (part for part in blocks_of(X) if part.start < len(members)):
            least, most = column_range(X[members[part]])
            low[k], high[k] = np.minimum(low[k], least), np.maximum(high[k], most)
    lowest, highest = low.min(axis=0), high.max(axis=0)
    return bool((((high == lowest) | (low == highest)) & (lowest < highest)).any())
