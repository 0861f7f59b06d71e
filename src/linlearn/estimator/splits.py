"""Which rows each fold of a cross-validation trains on, and which it holds out."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..losses import Array
from ..objective import Objective, weighted
from ..scorer import winners


class Split(NamedTuple):
    training: Array
    held_out: Array


def split_rows(objective: Objective, cv: Any, seed: int | None) -> list[Split]:
    """`cv` is the model's setting. Rows of zero weight take no part."""
    counts = weighted(np.ones(len(objective.X)), objective.sample_weight) > 0
    classes = winners(objective.targets) if objective.classifies else None
    if isinstance(cv, Integral) and int(cv) >= 2:
        splits = list(_shuffled(counts, classes, int(cv), seed))
    elif isinstance(cv, list | tuple) or (hasattr(cv, "split") and not isinstance(cv, str)):
        y = objective.targets if classes is None else classes
        pairs = cv if isinstance(cv, list | tuple) else _pairs_of(cv, y)
        splits = [Split(_rows(train, counts), _rows(held, counts)) for train, held in pairs]
        if classes is not None:
            _require_every_class(splits, classes, counts)
    else:
        raise ValueError(
            "cv must be a number of folds from 2 up, a scikit-learn splitter, or a list of pairs "
            f"of row numbers, such as list(GroupKFold().split(X, y, groups)); got {cv!r}."
        )
    if not (splits := [split for split in splits if len(split.training) and len(split.held_out)]):
        raise ValueError(
            "Cross-validation has no row to hold out, as with only 1 sample, or 1 sample of each "
            "class. Give the strength as a number."
        )
    return splits


def _pairs_of(splitter: Any, y: Array) -> list[Any]:
    try:
        return list(splitter.split(np.empty((len(y), 0)), y))
    except ValueError as error:
        if "groups" not in str(error):
            raise
        raise ValueError(
            f"{type(splitter).__name__} needs each row's group, and fit is not told them. Pass "
            f"the folds themselves: cv=list({type(splitter).__name__}().split(X, y, groups))."
        ) from error


def _require_every_class(splits: list[Split], classes: Array, counts: Array) -> None:
    """A class with only one row cannot both train and be held out, so it is excused."""
    can_do_both = np.bincount(classes, counts) > 1
    for number, split in enumerate(splits, 1):
        unseen = np.setdiff1d(classes[split.held_out], classes[split.training])
        if len(split.training) and can_do_both[unseen].any():
            raise ValueError(
                f"Fold {number} of cv holds out a class that it never trains on, as happens when "
                "the rows are sorted by class. Its error would then choose far too strong a "
                "penalty. Use a number, such as cv=5, which shuffles and stratifies the rows."
            )


def is_partition(splits: list[Split], rows: int) -> bool:
    """Whether each of so many rows is held out once, and trains in every other fold."""
    times_held_out = np.bincount(np.concatenate([split.held_out for split in splits]))
    used = (np.bincount(np.concatenate(split)) for split in splits)
    return all(np.count_nonzero(times) == times.sum() == rows for times in (times_held_out, *used))


def _shuffled(counts: Array, classes: Any, folds: int, seed: int | None) -> Iterator[Split]:
    """As by scikit-learn's KFold. A classifier's folds each get a share of each class."""
    order = np.random.RandomState(seed).permutation(np.flatnonzero(counts))
    folds = min(folds, len(order))
    if classes is None:
        parts = np.array_split(order, folds)
    else:
        order = order[np.bincount(classes[order])[classes[order]] > 1]  # a class's only row trains
        order = order[np.argsort(classes[order], kind="stable")]
        parts = [order[k::folds] for k in range(folds)]
    for part in parts:
        trains = counts.copy()
        trains[part] = False
        yield Split(np.flatnonzero(trains), np.flatnonzero(counts ^ trains))


def _rows(part: Any, counts: Array) -> Array:
    try:
        rows = np.arange(len(counts))[np.asarray(part)] if len(part) else np.arange(0)
    except IndexError as error:
        raise ValueError(f"cv must hold row numbers of this X, below {len(counts):,}.") from error
    return rows[counts[rows]]
