"""What partial_fit remembers of the batches before: their columns, and their classes."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics
from ..scorer import winners
from ..support.errors import warn

State = dict[str, Any]

WINDOW = 32  # rows, the fewest from which anything is concluded
RECENT_SHARE = 3  # the recent rows replace the older once they are one in this many of the stream
NEW_UNITS = 3  # a spread that grows by more than this factor is no accident of sampling
FEWEST_FOR_SPREAD = 5  # rows; a smaller batch cannot tell an outlier from the rest
FARTHEST = 10  # spreads from the older rows' mean, that such a batch is believed to lie
# A G statistic above this, and this much more for each class, hardly ever comes by chance.
BEYOND_CHANCE, PER_CLASS = 40, 3


def remember_columns(stats: ColumnStatistics, prefix: str = "") -> State:
    return {prefix + each.name: np.asarray(getattr(stats, each.name)) for each in fields(stats)}


def _recall(state: State, prefix: str) -> ColumnStatistics | None:
    if prefix + "count" not in state:
        return None
    return ColumnStatistics(
        **{each.name: state[prefix + each.name] for each in fields(ColumnStatistics)}
    )


def follow_columns(
    state: State, batch: ColumnStatistics, weights: np.ndarray
) -> tuple[ColumnStatistics, State]:
    """The column statistics to train this batch with, and the state for the next.

    They describe an older run of rows and the recent ones. Once the recent rows are a third of
    the stream they replace the older, so a start in other units is soon forgotten. Where that
    start was in far smaller units, its `weights` are scaled down, in place.
    """
    older, recent = _recall(state, ""), _recall(state, "recent_")
    forgotten = state.get("forgotten", np.zeros(()))
    if older and older.count >= WINDOW:
        batch = _clipped(batch, older)
    recent = recent.merge(batch) if recent else batch
    total = float(forgotten + recent.count + (older.count if older else 0))
    if older and recent.count < max(WINDOW, total / RECENT_SHARE):
        stats = older.merge(recent)
        state = remember_columns(older) | remember_columns(recent, "recent_")
    else:
        if older:
            growth = np.where(older.varies & recent.varies, recent.typical / older.typical, 1.0)
            weights[:, 1:] /= np.where(growth > NEW_UNITS, growth, 1.0)
        stats, forgotten = recent, np.array(total - recent.count)
        state = remember_columns(recent)
    return replace(stats, count=total), state | {"forgotten": forgotten}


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


def follow_classes(state: State, signs: np.ndarray) -> State:
    """Count each class among the earlier rows and the latest, and warn if they differ widely."""
    counts = np.bincount(winners(signs), minlength=max(2, signs.shape[1]))
    earlier, latest = state.get("class_counts", np.zeros((2, len(counts)), int))
    latest = latest + counts
    if latest.sum() < WINDOW:
        return {"class_counts": np.array([earlier, latest])}
    if earlier.any() and _differ(np.array([earlier, latest])):
        warn(
            "The latest rows hold very different classes from the earlier ones, as they do when "
            "data is sorted by class. partial_fit then forgets the earlier classes. Shuffle the "
            "rows before you cut them into batches."
        )
    return {"class_counts": np.array([earlier + latest, 0 * latest])}


def _differ(counts: np.ndarray) -> bool:
    """Whether two rows of counts differ by over half, and by far more than chance (a G-test)."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0))[counts > 0] / counts.sum()
    G = 2 * counts[counts > 0] @ np.log(counts[counts > 0] / expected)
    by_chance = BEYOND_CHANCE + PER_CLASS * counts.shape[1]
    return bool(np.abs(shares[0] - shares[1]).sum() / 2 > 0.5 and by_chance < G)
