"""What partial_fit remembers of the batches before: their columns, and their classes."""

from dataclasses import replace

import numpy as np

from ..core.columns import ColumnStatistics
from ..scorer import winners
from ..support.errors import warn
from ..training.state import ColumnHistory

WINDOW = 32  # rows, the fewest from which anything is concluded
RECENT_SHARE = 3  # the recent rows replace the older once they are one in this many of the stream
NEW_UNITS = 3  # a spread that grows by more than this factor is no accident of sampling
FEWEST_FOR_SPREAD = 5  # rows; a smaller batch cannot tell an outlier from the rest
FARTHEST = 10  # spreads from the older rows' mean, that such a batch is believed to lie
BEYOND_CHANCE = 15  # rows of a class; where so many are due, chance hardly ever brings none


def follow_columns(
    history: ColumnHistory | None, batch: ColumnStatistics, weights: np.ndarray
) -> tuple[ColumnStatistics, ColumnHistory]:
    """The column statistics to train this batch with, and their history for the next.

    They describe an older run of rows and the recent ones. Once the recent rows are a third of
    the stream they replace the older, so a start in other units is soon forgotten. Where that
    start was in far smaller units, its `weights` are scaled down, in place.
    """
    if history is None:
        return batch, ColumnHistory(batch)
    older, recent, forgotten = history
    if older.count >= WINDOW:
        batch = _clipped(batch, older)
    recent = recent.merge(batch) if recent else batch
    total = forgotten + older.count + recent.count
    if recent.count < max(WINDOW, total / RECENT_SHARE):
        return replace(older.merge(recent), count=total), ColumnHistory(older, recent, forgotten)
    growth = np.where(older.varies & recent.varies, recent.typical / older.typical, 1.0)
    weights[:, 1:] /= np.where(growth > NEW_UNITS, growth, 1.0)
    return replace(recent, count=total), ColumnHistory(recent, None, total - recent.count)


def _clipped(batch: ColumnStatistics, older: ColumnStatistics) -> ColumnStatistics:
    """A batch too small to have a spread of its own may be one outlier. Limit its effect."""
    reach = np.where(
        older.varies & (batch.count < FEWEST_FOR_SPREAD), FARTHEST * older.typical, np.inf
    )
    return replace(
        batch,
        mean=np.clip(batch.mean, older.mean - reach, older.mean + reach),
        variance=np.minimum(batch.variance, reach**2),
        spread=np.minimum(batch.spread, reach),
    )


def follow_classes(seen: np.ndarray | None, signs: np.ndarray) -> np.ndarray:
    """Count each class in the earlier rows and the latest, and warn if one has stopped coming."""
    counts = np.bincount(winners(signs), minlength=max(2, signs.shape[1]))
    earlier, latest = np.zeros((2, len(counts)), int) if seen is None else seen
    latest = latest + counts
    if latest.sum() < WINDOW:
        return np.array([earlier, latest])
    due = earlier * min(latest.sum() / max(earlier.sum(), 1), 1)
    if (due[latest == 0] >= BEYOND_CHANCE).any():
        warn(
            "A class that was common in the earlier rows is absent from the latest, as when "
            "data is sorted by class. partial_fit then forgets the earlier classes. Shuffle the "
            "rows before you cut them into batches."
        )
    return np.array([earlier + latest, 0 * latest])
