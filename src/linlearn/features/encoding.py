"""A table's columns as features.

    a number          stays as it is; a missing one is filled with the column's median
    a date            becomes a number of days
    a category        becomes a 0/1 indicator for each level, except perhaps a baseline
    a missing value   gets an indicator of its own, if the column had some in training
    a new level       counts as an average training row: each indicator is its level's share

Each column's first feature keeps the column's position, and further indicators follow them all.
All of it is learnt from the training rows, and then applied to any others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.sparse import as_sparse_rows
from ..support.equations import number, shortened
from ..support.tagged import column_order, goes_by_position
from .dates import as_days
from .frames import Table
from .limits import require_room
from .table_columns import (
    MISSING,
    TRUTH,
    UNKNOWN,
    Column,
    as_float,
    check_missing,
    level_numbers,
    warn_of_new_levels,
)

# Features are held sparse if there are so many for each column, and so many cells in all.
SPARSE_WIDTH, SPARSE_CELLS = 5, 1_000_000

# For every row, which feature gets a value, and what value.
Entry = tuple[Any, Any]
# Some rows, some features, and the values of those features in each of those rows.
Patch = tuple[np.ndarray, list[int], np.ndarray]


@dataclass(frozen=True)
class Feature:
    column: int
    # The value that it indicates. None is the column's own number, or 0 if it is not used.
    level: str | None = None


@dataclass(frozen=True)
class Encoding:
    columns: list[Column]
    features: list[Feature]

    def encode(self, table: Table, may_be_sparse: bool = True) -> Any:
        """A row of features for each row of the table."""
        positions = self.positions(table)
        values, has_missing = self.numbers(table, positions)
        if self.changes_nothing and not has_missing.any():
            return values

        entries: list[Entry] = []
        patches: list[Patch] = []
        numbers = iter(values.T)
        for j, position in positions.items():
            column, places = self.columns[j], self._places[j]
            if column.levels is None:
                check_missing(column, is_missing := np.isnan(x := next(numbers)))
                entries.append((places[None], np.where(is_missing, column.median, x)))
                entries += [(places[MISSING], is_missing)] if MISSING in places else []
            else:
                own_entries, own_patches = _indicators(column, places, table, position)
                entries, patches = entries + own_entries, patches + own_patches
        return _assembled(entries, patches, (len(table.frame), len(self.features)), may_be_sparse)

    def numbers(self, table: Table, positions: dict[int, int]) -> tuple[Any, np.ndarray]:
        """The columns of numbers and dates as one array, and which of them have missing values."""
        columns = {k: self.columns[j] for j, k in positions.items() if not self.columns[j].levels}
        # Rows with no names, such as the points of a plot, may give their dates in days.
        dates = {
            k: as_days(table.column(k), column.name, column.holds)
            for k, column in columns.items()
            if column.holds and (any(table.names) or not table.holds_numbers(k))
        }
        return (table.with_columns(dates) if dates else table).numbers([*columns])

    def positions(self, table: Table) -> dict[int, int]:
        """For each column in use, where the table has it. Its other columns are ignored."""
        used = [j for j, column in enumerate(self.columns) if not column.left_out]
        if table.names == self.names:
            return dict(zip(used, used))
        if any(table.names) and not goes_by_position(table.frame, self.names):
            return dict(zip(used, column_order(table.names, [self.names[j] for j in used])))
        if len(table.names) not in (len(self.columns), len(used)):
            raise ValueError(
                f"X has {len(table.names)} columns, but the model was fitted on {len(self.names)}: "
                f"{shortened(self.names)}. Pass a table of rows, as they were before encoding."
            )
        return dict(zip(used, used if len(table.names) > len(used) else range(len(used))))

    def with_medians_of(self, table: Table, rows: np.ndarray) -> "Encoding":
        """The same features, with missing values filled from some of the table's rows."""
        columns, positions = list(self.columns), self.positions(table)
        numeric = [j for j in positions if not columns[j].levels]
        for j, values in zip(numeric, self.numbers(table, positions)[0].T):
            if columns[j].missing_share:
                known = values[rows][~np.isnan(values[rows])]
                columns[j] = replace(columns[j], median=np.median(known) if len(known) else 0.0)
        return replace(self, columns=columns)

    @cached_property
    def used(self) -> list[Column]:
        return [column for column in self.columns if not column.left_out]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def kinds(self) -> list[str]:
        """Whether each feature is a "number", an "indicator", or "unused" and always zero."""

        def kind(column: Column, level: str | None) -> str:
            if level is not None:
                return "indicator"
            return "unused" if column.levels or column.left_out else "number"

        return [kind(self.columns[each.column], each.level) for each in self.features]

    @cached_property
    def feature_names(self) -> list[str]:
        def name(column: Column, level: str | None, kind: str) -> str:
            if level is not None:
                return f"{column.name}={level}" if level else f"missing({column.name})"
            if kind == "unused":
                return f"unused({column.name})"
            return f"days({column.name})" if column.holds else column.name

        pairs = zip(self.features, self.kinds)
        return [name(self.columns[each.column], each.level, kind) for each, kind in pairs]

    @cached_property
    def changes_nothing(self) -> bool:
        """Whether the training table was all numbers, with none missing."""
        return not any(c.levels or c.holds or c.missing_share or c.left_out for c in self.columns)

    @cached_property
    def _places(self) -> list[dict[str | None, int]]:
        """For each column, the position of each of its features."""
        places: list[dict[str | None, int]] = [{} for _ in self.columns]
        for k, feature in enumerate(self.features):
            places[feature.column][feature.level] = k
        return places

    def notes(self) -> list[str]:
        """What was done to the columns, as lines to print under an equation."""
        used, pairs = self.used, zip(self.columns, self._places)
        parts = {
            "baselines": [
                f"{c.name}={c.levels[0]}" for c, own in pairs if c.levels and c.levels[0] not in own
            ],
            "missing values filled with the median": [
                f"{c.name} = {number(c.median)}" for c in used if c.missing_share and not c.levels
            ],
            "missing values count as": [f"{c.name}={c.missing_as}" for c in used if c.missing_as],
            "days since 1970-01-01": [c.name for c in used if c.holds not in ("", "durations")],
            "left out": [f"{c.name} ({c.left_out})" for c in self.columns if c.left_out],
        }
        return [f"{title}: {shortened(items)}" for title, items in parts.items() if items]


def _indicators(
    column: Column, places: dict[str | None, int], table: Table, position: int
) -> tuple[list[Entry], list[Patch]]:
    """A 1 for each row's level. A row whose level is not known gets a mix of the levels."""
    (codes, texts), levels = table.texts(position), level_numbers(column, table, position)
    check_missing(column, np.array([text == MISSING for text in texts])[codes])
    has_feature = [k for k, value in enumerate(column.values) if value in places]
    features = [places[column.values[k]] for k in has_feature]
    mixes: list[Sequence[float]] = []
    new: list[str] = []
    for text, level in zip(texts, levels):
        # True and False are also 1 and 0, so a number between them is a mix of the two.
        if level == UNKNOWN and column.levels == TRUTH and np.isfinite(share := as_float(text)):
            mixes.append([1 - share, share, 0.0])
        elif level == UNKNOWN:
            mixes.append(column.counts or [])
            new += [text] * (text != MISSING)
    if new:
        warn_of_new_levels(column, new)
    if not features:
        return [], []
    place = np.array([places.get(value, -1) for value in column.values] + [-1])[levels]
    entries = [(np.where(place < 0, features[0], place)[codes], (place >= 0)[codes])]
    if not len(rows := np.flatnonzero((levels == UNKNOWN)[codes])):
        return entries, []
    require_room("Encoding the new levels", len(rows), len(features))
    shares = np.array(mixes)[:, has_feature] / np.sum(mixes, axis=1, keepdims=True)
    return entries, [(rows, features, shares[np.cumsum(levels == UNKNOWN)[codes[rows]] - 1])]


def _assembled(
    entries: Sequence[Entry], patches: Sequence[Patch], shape: tuple[int, int], may_be_sparse: bool
) -> Any:
    (n, d), width = shape, len(entries)
    if may_be_sparse and d >= SPARSE_WIDTH * width and n * d >= SPARSE_CELLS:
        from scipy.sparse import csr_array

        features, values = np.empty((n, width), np.int32), np.empty((n, width))
        for k, entry in enumerate(entries):
            features[:, k], values[:, k] = entry
        X = csr_array((values.ravel(), features.ravel(), np.arange(n + 1) * width), shape)
        X.eliminate_zeros()
        X.sort_indices()
        for rows, own, shares in patches:
            X += csr_array(
                (shares.ravel(), (rows.repeat(len(own)), np.tile(own, len(rows)))), shape
            )
        return as_sparse_rows(X)
    require_room("Encoding the categories", n, d)
    X, every_row = np.zeros(shape, order="F"), np.arange(n)
    for feature, value in entries:
        X[every_row if np.ndim(feature) else slice(None), feature] = value
    for rows, own, shares in patches:
        X[rows[:, None], own] = shares
    return X
