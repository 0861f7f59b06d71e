"""Any table or row as a pandas DataFrame, and its columns as numbers or as text."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from ..core.finite import require_finite
from ..support.checks import as_numbers
from ..support.tagged import is_table, names_of

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")  # as pandas infers them


def is_labelled(x: Any) -> bool:
    """Whether it has a name for each value: a table, a Series, a dict or a list of those."""
    first = x[0] if isinstance(x, list | tuple) and x else x
    return is_table(x) or isinstance(first, Mapping) or hasattr(first, "iloc")


def as_frame(x: Any) -> tuple[Any, bool]:
    """A pandas DataFrame, and whether x was a single row."""
    import pandas as pd

    if isinstance(x, pd.DataFrame):
        return x, False
    if isinstance(x, pd.Series):
        return x.to_frame().T, True
    if hasattr(type(x), "column_names"):
        return _from_arrow(x), False
    if is_table(x):  # polars, whose own to_pandas would need pyarrow
        return pd.DataFrame({name: _from_polars(x[name]) for name in x.columns}), False
    if isinstance(x, Mapping):
        single = not any(map(np.ndim, x.values()))
        return pd.DataFrame([x] if single else x), single
    if is_labelled(x):
        return pd.DataFrame(x), False
    rows = x if isinstance(x, np.ndarray) else np.array(x, dtype=object)
    if rows.ndim not in (1, 2):
        raise ValueError("This model was fitted on a table. Pass a DataFrame, or a row as a dict.")
    require_finite(np.atleast_2d(rows))
    return pd.DataFrame(
        np.atleast_2d(rows), columns=names_of(x) or [""] * rows.shape[-1]
    ), rows.ndim == 1


def _from_arrow(table: Any) -> Any:
    frame = table.to_pandas(ignore_metadata=True)
    for name, dtype in frame.dtypes.items():
        # Unless they are ordered, Arrow lists levels as it happens to meet them.
        if getattr(dtype, "ordered", True) is False:
            frame[name] = frame[name].cat.reorder_categories(dtype.categories.sort_values())
    return frame


def _from_polars(column: Any) -> Any:
    import pandas as pd

    if type(column.dtype).__name__ == "Enum":
        return pd.Categorical(column.to_list(), column.dtype.categories.to_list())
    if type(column.dtype).__name__ == "Categorical":
        return pd.Categorical(column.to_list())
    return column.to_list() if column.dtype.is_nested() else column.to_numpy()


class Table:
    """A pandas DataFrame whose columns are read once, though `fit` both learns and encodes them."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.names = frame, names_of(frame) or ()
        self._read: dict[int | tuple[int, ...], Any] = {}

    @cached_property
    def dtypes(self) -> list[Any]:
        return self.frame.dtypes.tolist()

    def column(self, position: int) -> Any:
        return self.frame.iloc[:, position]

    def with_columns(self, columns: dict[int, np.ndarray]) -> "Table":
        frame = self.frame.copy(deep=False)
        for position, values in columns.items():
            frame.isetitem(position, values)
        return Table(frame)

    def holds_numbers(self, position: int) -> bool:
        from pandas.api.types import infer_dtype

        kind = self.dtypes[position].kind
        return kind in "iufc" or (kind == "O" and infer_dtype(self.column(position)) in NUMBERS)

    def counts(self, position: int) -> list[int]:
        """How many rows hold each of the column's `texts`."""
        codes, texts = self.texts(position)
        return np.roll(np.bincount(codes + 1, minlength=len(texts)), -1).tolist()

    def numbers(self, positions: list[int]) -> tuple[Any, np.ndarray]:
        if (key := tuple(positions)) not in self._read:
            self._read[key] = _numbers_of(self.frame, positions, [self.names[j] for j in positions])
        return self._read[key]

    def texts(self, position: int) -> tuple[np.ndarray, list[str]]:
        if position not in self._read:
            self._read[position] = texts_of(self.column(position))
        return self._read[position]


def _numbers_of(frame: Any, positions: list[int], names: Sequence[str]) -> tuple[Any, np.ndarray]:
    """These columns as one array, and which of them have missing values."""
    part = frame if positions == list(range(frame.shape[1])) else frame.take(positions, axis=1)
    try:
        values = as_numbers(part, "X")
    except (TypeError, ValueError):
        values = np.column_stack(
            [as_numbers(part.iloc[:, k], f"Column {name!r}") for k, name in enumerate(names)]
        )
    with np.errstate(all="ignore"):
        if values.dtype.kind != "f" or np.isfinite(values.sum()):
            return values, np.zeros(len(positions), bool)
    for row, k in np.argwhere(np.isinf(values))[:1]:
        raise ValueError(
            f"Column {names[k]!r} contains infinity at row {row}. Make it a number, or NaN to have "
            "it filled as a missing value."
        )
    return values, np.isnan(values).any(axis=0)


def texts_of(column: Any) -> tuple[np.ndarray, list[str]]:
    """A column as codes into a list of texts. The last is empty, and means missing."""
    codes, distinct = column.factorize()
    return codes, [*map(as_text, distinct), ""]


def as_text(value: Any) -> str:
    """One text for what looks the same: 2 and 2.0, any kind of space, é as one letter or two."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return " ".join(normalize("NFC", text).split())
