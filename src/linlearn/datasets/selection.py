"""Which columns of a table are its data, and which only number or name its rows."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..features.dates import DATE
from ..support.tagged import plain_name
from .layout import are_years

UNNAMED = re.compile(r"(unnamed: \d+(\.\d+)?)?", re.I)
INDEX_NAME = re.compile(r"index|level_0|id|row([\W_]?names?)?|no\.?|#", re.I)
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|(row|serial)[\W_]*(no\.?|number))|.*[a-z]I[Dd]")
TIME_NAME = re.compile(r"[tx]\d?|.*(time|second|minute|hour|day|week|month|year|step|age)s?", re.I)
IS_AN_INDEX, IS_AN_ID = "It is a saved index.", "It is an ID. To keep it, name it in features=."
SHORT = 20  # rows, or labels; so few show nothing about a column


def named(frame: Any, header: list[str] | None, wanted: set[str]) -> tuple[dict[int, str], dict]:
    """Each column's name, and the saved indexes. With no header, names are positions."""
    kept = [j for j in frame if (header and not UNNAMED.fullmatch(header[j])) or frame[j].count()]
    indexes = {}
    while header and len(kept) > 1 and (name := header[kept[0]]).casefold() not in wanted:
        numbers = pd.to_numeric(frame[kept[0]], errors="coerce")
        is_time = are_years(numbers) or DATE.fullmatch(str(frame[kept[0]].iloc[0]))
        is_index = UNNAMED.fullmatch(name) and (_is_whole(numbers) or not numbers.count())
        if is_time or not (is_index or (INDEX_NAME.fullmatch(name) and _counts(numbers))):
            break
        indexes[name or f"unnamed column {kept[0]}"] = IS_AN_INDEX if is_index else IS_AN_ID
        del kept[0]
    return {
        j: (header[j] or f"column {k}") if header else str(k) for k, j in enumerate(kept)
    }, indexes


def ids(frame: Any, names: dict[int, str], xs: list[int], categories: list[int]) -> list[int]:
    """The columns that are named as IDs, and hold whole numbers or text that never repeats."""

    def is_id(name: str, x: Any) -> bool:
        if ID_NAME.fullmatch(name):  # 0 and 1 answer a question, such as has_id
            return x.max() > 1 if _is_whole(x) else x.is_unique and x.dtype.kind not in "fb"
        is_index = INDEX_NAME.fullmatch(name) and name.lower() != "no"  # that is also a gas
        return bool(is_index and x.is_unique and _is_whole(x))

    found = [j for j in xs if j not in categories and is_id(names[j], frame[j].dropna())]
    first, *others = [j for j in xs if j not in found] or [next(iter(names))]
    is_long = len(frame) > (4 if names[first] == "0" else SHORT)
    if others and is_long and not TIME_NAME.fullmatch(names[first]) and _counts(frame[first]):
        raise ValueError(f"column {names[first]!r} may be an ID or a real x. Choose with features=")
    return found


def refuse_a_doubtful_target(frame: Any, first_name: str) -> None:
    """The last column is only a guess, and some files, such as MNIST's, have the label first."""
    x, y = frame.iloc[:, 0], frame.iloc[:, -1]
    may_be_labels = first_name.lower() in ("0", "label", "class", "target") and _is_whole(y)
    are_labels = may_be_labels and x.nunique() <= SHORT < y.nunique()
    if len(y) > SHORT and (are_labels or (y == y.iloc[0]).all()):
        found = (
            f"its first column has {x.nunique()} different values, and its last has {y.nunique()}"
        )
        raise ValueError(f"{found}. Say which to predict with target=0, target=-1 or a name")


def _is_whole(column: Any) -> bool:
    return column.dtype.kind in "iuf" and (np.isfinite(column) & (column == column.round())).all()


def _counts(column: Any) -> bool:
    """0, 1, 2, … or 1, 2, 3, …, perhaps with a few rows removed."""
    if not (column.iloc[0] in (0, 1) and _is_whole(column)):
        return False
    return bool((np.diff(column) >= 1).all() and column.iloc[-1] <= 1.1 * len(column))


def position(column: Any, names: dict[int, str]) -> int:
    if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        return list(names)[column]
    found = [j for j, name in names.items() if name == column]
    found = found or [j for j, x in names.items() if plain_name(x) == plain_name(str(column))]
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found) or 'no'} columns called {column!r}. Its columns are "
            f"{', '.join([*names.values()][:40])}. For a test file with no target, pass target=None"
        )
    return found[0]
