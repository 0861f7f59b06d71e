"""What training showed of a table's column, and reading a later table's column by that."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.equations import shortened
from ..support.errors import warn
from ..support.spelling import bare
from .frames import Table

TRUTH = ["False", "True"]
MISSING = ""  # the text of a missing value, which counts as one more level
UNKNOWN = -1  # the number of a level that training never saw
# Words that `pandas.read_csv` turns into NaN, so that one file may give either.
READ_AS_MISSING = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"}
UNLIKELY = 1e-6  # the chance, at the training rate, that a whole batch lacks a column's values


@dataclass(frozen=True)
class Column:
    name: str
    levels: list[str] | None = None  # of a category, in order
    counts: list[int] | None = None  # of the rows with each level, and then with a missing value
    missing_as: str = MISSING  # a level such as "None", which missing values count as
    median: float = 0.0  # of a number
    holds: str = ""  # for dates and durations, which become numbers: see dates.py
    missing_share: float = 0.0  # of the training rows
    left_out: str = ""  # the reason, if it is not used

    @cached_property
    def values(self) -> list[str]:
        """A category's levels, with the missing value as the last."""
        return [*(self.levels or []), MISSING]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Each value's number, under its own text and under its bare one."""
        exact = {level: k for k, level in enumerate(self.levels or [])}
        numbers = {bare(level): k for level, k in exact.items()} | exact
        missing = len(exact) if self.missing_share else UNKNOWN
        missing = exact.get(self.missing_as, missing)
        return dict.fromkeys(READ_AS_MISSING, missing) | numbers | {MISSING: missing}

    @cached_property
    def _codes(self) -> dict[float, list[int]]:
        """The levels that look like numbers, such as 02, which a reader may have made numbers."""
        codes: dict[float, list[int]] = {}
        for k, level in enumerate(["0", "1"] if self.levels == TRUTH else self.levels or []):
            codes.setdefault(as_float(level), []).append(k)
        return codes

    def number_of(self, text: str, is_number: bool) -> int:
        """A level's number, also if it is spelt a little otherwise."""
        if text in self._numbers and not is_number:
            return self._numbers[text]
        alike = self._codes.get(as_float(text), [])
        if is_number and len(alike) > 1:
            raise ValueError(
                f"Column {self.name!r} holds the number {text}, which could be any of the levels "
                f"{[self.values[k] for k in alike]}. Read it as text: with dtype=str in pandas, or "
                "categories= in load_table."
            )
        by_value = alike[0] if len(alike) == 1 else UNKNOWN
        return self._numbers.get(text, self._numbers.get(bare(text) or text, by_value))


def as_float(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    return float("nan")


def level_numbers(column: Column, table: Table, position: int) -> np.ndarray:
    """The number of each of the column's distinct texts, as `Table.texts` lists them."""
    is_number = table.dtypes[position].kind in "iuf"
    return np.array([column.number_of(text, is_number) for text in table.texts(position)[1]])


def warn_of_new_levels(column: Column, texts: list[str]) -> None:
    warn(
        f"Column {column.name!r} holds {shortened([*map(repr, texts)])}, which training never "
        f"saw. Those rows count as {_stand_in(column)}."
    )


def check_missing(column: Column, is_missing: np.ndarray) -> None:
    """Missing values that training gives no reason to expect are more often a slip than data."""
    if column.missing_as or not (count := np.count_nonzero(is_missing)):
        return
    if count == len(is_missing) > 1 and column.missing_share**count < UNLIKELY:
        found = f"Column {column.name!r} is missing in all {count:,} rows"
        cure = "Check how it was made: pandas' map, for one, gives NaN for any key that it lacks."
        if not column.missing_share:
            raise ValueError(f"{found}, and in no training row. {cure}")
        warn(f"{found}, and in few training rows. {cure}")
    elif not column.missing_share:
        warn(
            f"Column {column.name!r} has missing values, the first at row {is_missing.argmax()}, "
            f"and had none in training. They count as {_stand_in(column)}."
        )


def _stand_in(column: Column) -> str:
    if not (column.levels and column.counts):
        return "the training median"
    if np.count_nonzero(column.counts) == 1:
        return repr(column.values[int(np.argmax(column.counts))])
    return "an average of the training rows' levels"
