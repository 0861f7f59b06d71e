"""A table's columns as features.

    a number     stays as it is; a gap is filled with the column's median
    a category   becomes a 0/1 indicator for each level but the first, which is the baseline
    a gap        gets an indicator of its own, if the column had gaps in training

All of it is learnt from the training rows, and then applied to any others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.sparse import as_sparse_rows
from ..support.equations import number, shortened
from ..support.errors import warn
from ..support.spelling import bare
from ..support.tagged import are_counted, column_order, plain_name
from .frames import Table
from .limits import require_room

TRUTH = ["False", "True"]
# Features are held sparse if there are so many for each column, and so many cells in all.
SPARSE_WIDTH, SPARSE_CELLS = 5, 1_000_000


@dataclass(frozen=True)
class Column:
    """What training showed of one column."""

    name: str
    levels: list[str] | None = None  # of a category, the baseline first
    median: float = 0.0  # of a number
    has_gaps: bool = False
    left_out: str = ""  # the reason, if it gives no feature

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each level's number, under its own text and under its bare one."""
        exact = {level: k for k, level in enumerate(self.levels or [])}
        return {bare(level): k for level, k in exact.items()} | exact

    @cached_property
    def features(self) -> list[str]:
        own = [self.name] if self.levels is None else [f"{self.name}={x}" for x in self.levels[1:]]
        return own + [f"missing({self.name})"] * self.has_gaps


@dataclass(frozen=True)
class Encoding:
    columns: list[Column]

    @cached_property
    def used(self) -> list[Column]:
        return [column for column in self.columns if not column.left_out]

    @cached_property
    def features(self) -> list[str]:
        return [name for column in self.used for name in column.features]

    @cached_property
    def changes_nothing(self) -> bool:
        """Whether the training table was all numbers, with no gaps."""
        return not any(c.levels is not None or c.has_gaps or c.left_out for c in self.columns)

    def encode(self, table: Table, may_be_sparse: bool = True) -> Any:
        """A row of features for each row of the table."""
        positions, n = self.positions(table), len(table.frame)
        values, has_gaps = self._numbers(table, positions)
        if self.changes_nothing and not has_gaps.any():
            return values

        # Each entry says, for every row, which feature gets a value, and what value.
        entries: list[tuple[Any, Any]] = []
        numbers, first = iter(values.T), 0
        for column, position in zip(self.used, positions):
            if column.levels is None:
                gaps = np.isnan(x := next(numbers))
                entries.append((first, np.where(gaps, column.median, x)))
                entries += [(first + 1, gaps)] * column.has_gaps
            else:
                level = level_numbers(column, *table.texts(position))
                entries += [(first + np.maximum(level - 1, 0), level > 0)] * bool(column.features)
            first += len(column.features)
        return _assembled(entries, (n, first), may_be_sparse)

    def with_new_levels(self, table: Table) -> "Encoding":
        """The encoding that also knows the levels and the gaps of a stream's next batch."""
        columns, positions = list(self.columns), self.positions(table)
        has_gaps = iter(self._numbers(table, positions)[1].tolist())
        for k, position in zip((k for k, c in enumerate(columns) if not c.left_out), positions):
            column = columns[k]
            if column.levels is None:
                columns[k] = replace(column, has_gaps=True) if next(has_gaps) else column
                continue
            codes, texts = table.texts(position)
            new = {text for text in texts if text and _level_of(text, column) is None}
            gaps = column.has_gaps or count_filled(codes, texts) < len(codes)
            columns[k] = replace(column, levels=column.levels + sorted(new), has_gaps=gaps)
        return Encoding(columns)

    def with_medians_of(self, table: Table, rows: np.ndarray) -> "Encoding":
        """The same features, with gaps filled from some of the table's rows."""
        numbers = iter(self._numbers(table, self.positions(table))[0].T)

        def refilled(column: Column) -> Column:
            if column.left_out or column.levels:
                return column
            values = next(numbers)[rows]
            known = values[~np.isnan(values)] if column.has_gaps else []
            return replace(column, median=float(np.median(known)) if len(known) else 0.0)

        return Encoding([*map(refilled, self.columns)])

    def _numbers(self, table: Table, positions: list[int]) -> tuple[Any, np.ndarray]:
        return table.numbers([j for j, column in zip(positions, self.used) if not column.levels])

    def positions(self, table: Table) -> list[int]:
        """Where the table has the columns in use. Those that are left out may be there or not."""
        names, wanted = table.names, tuple(column.name for column in self.used)
        is_counted = are_counted(names) and not set(names) >= set(wanted)
        if len(names) == len(self.columns) and (is_counted or names == self.names):
            return [j for j, column in enumerate(self.columns) if not column.left_out]
        if is_counted and len(names) == len(wanted):
            return list(range(len(names)))
        if is_counted:
            raise ValueError(
                f"X has {len(names)} columns, but the model was fitted on {len(self.columns)}: "
                f"{shortened(self.names)}. Pass a table of rows, as they were before encoding."
            )
        unused = {plain_name(column.name) for column in self.columns if column.left_out}
        kept = [
            j for j, name in enumerate(names) if name in wanted or plain_name(name) not in unused
        ]
        return [kept[j] for j in column_order([names[j] for j in kept], wanted)]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def notes(self) -> list[str]:
        """What was done to the columns, as lines to print under an equation."""
        used = self.used
        parts = {
            "baselines": [f"{c.name}={c.levels[0]}" for c in used if c.levels],
            "gaps filled with the median": [
                f"{c.name} = {number(c.median)}" for c in used if c.has_gaps and c.levels is None
            ],
            "left out": [f"{c.name} ({c.left_out})" for c in self.columns if c.left_out],
        }
        return [f"{title}: {shortened(items)}" for title, items in parts.items() if items]


def count_filled(codes: np.ndarray, texts: list[str]) -> int:
    return int(np.count_nonzero(np.array([*map(bool, texts)])[codes]))


def _level_of(text: str, column: Column) -> int | None:
    """Its number, also if it is spelt a little otherwise, or a truth value as 0 or 1."""
    if column.levels == TRUTH and text in ("0", "1"):
        return int(text)
    return column.numbers[text] if text in column.numbers else column.numbers.get(bare(text))


def level_numbers(column: Column, codes: np.ndarray, texts: list[str]) -> np.ndarray:
    """0 for the baseline, and for what training never saw. A known gap comes after the levels."""
    assert column.levels
    found = [_level_of(text, column) for text in texts]
    if unseen := [text for text, level in zip(texts, found) if level is None and text]:
        warn(
            f"Column {column.name!r} holds {shortened([*map(repr, unseen)])}, which training never "
            f"saw. Those rows count as the baseline, {column.levels[0]!r}."
        )
    gap = len(column.levels) * column.has_gaps
    return np.array([level or 0 if text else gap for text, level in zip(texts, found)])[codes]


def _assembled(
    entries: Sequence[tuple[Any, Any]], shape: tuple[int, int], may_be_sparse: bool
) -> Any:
    (n, d), width = shape, len(entries)
    if may_be_sparse and d >= SPARSE_WIDTH * width and n * d >= SPARSE_CELLS:
        from scipy.sparse import csr_array

        features, values = np.empty((n, width), np.int32), np.empty((n, width))
        for k, entry in enumerate(entries):
            features[:, k], values[:, k] = entry
        X = csr_array((values.ravel(), features.ravel(), np.arange(n + 1) * width), shape)
        X.eliminate_zeros()
        return as_sparse_rows(X)
    require_room("Encoding the categories", n, d)
    X, rows = np.zeros(shape, order="F"), np.arange(n)
    for feature, value in entries:
        X[rows if np.ndim(feature) else slice(None), feature] = value
    return X
