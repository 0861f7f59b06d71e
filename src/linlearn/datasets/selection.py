"""Which parts of a table are its data, and which are IDs, totals and notes."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..support.tagged import plain_name

UNNAMED = re.compile(r"(unnamed: \d+(\.\d+)?)?", re.I)
INDEX_NAME = re.compile(r"index|level_0|id|row|rownames|no\.?|#", re.I)
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|(row|serial)[\W_]*(no\.?|number))|.*[a-z]I[Dd]")
TIME_NAME = re.compile(r"[tx]\d?|.*(time|second|minute|hour|day|week|month|year|step|age)s?", re.I)
SUMMARY = re.compile(r"((grand |sub)?totals?|sum|all|mean|average):?", re.I)
IS_AN_INDEX, IS_AN_ID = "It is a saved index.", "It is an ID. To keep it, name it in features=."
SHORT = 20  # rows, or labels; so few show nothing about a column


def named(frame: Any, header: list[str] | None, wanted: set[str]) -> tuple[Any, list[str], dict]:
    """The columns, their names, and the saved indexes. With no header, names are positions."""
    kept = [j for j in frame if (header and not UNNAMED.fullmatch(header[j])) or frame[j].count()]
    indexes = {}
    while header and len(kept) > 1 and (name := header[kept[0]]).casefold() not in wanted:
        numbers = pd.to_numeric(frame[kept[0]], errors="coerce")
        is_index = UNNAMED.fullmatch(name) and (_is_whole(numbers) or not numbers.count())
        if not (is_index or (INDEX_NAME.fullmatch(name) and _counts(numbers))):
            break
        indexes[name or f"unnamed column {kept[0]}"] = IS_AN_INDEX if is_index else IS_AN_ID
        del kept[0]
    names = [(header[j] or f"column {k}") if header else str(k) for k, j in enumerate(kept)]
    return frame[kept].set_axis(range(len(kept)), axis="columns"), names, indexes


def ids(frame: Any, names: list[str], xs: list[int], categories: list[int]) -> list[int]:
    """The columns that are named as IDs. Words that repeat are categories, whatever their name."""
    found = []
    for j in (j for j in xs if j not in categories):
        if (is_id := ID_NAME.fullmatch(names[j])) or INDEX_NAME.fullmatch(names[j]):
            is_whole = _is_whole(x := frame[j].dropna())
            found += [j] * bool((is_id and is_whole) or (x.is_unique and (is_id or is_whole)))
    first, *others = [j for j in xs if j not in found] or [0]
    is_long = len(frame) > (4 if names[first] == "0" else SHORT)
    if others and is_long and not TIME_NAME.fullmatch(names[first]) and _counts(frame[first]):
        raise ValueError(f"column {names[first]!r} may be an ID or a real x. Choose with features=")
    return found


def refuse_a_doubtful_target(frame: Any, first_name: str) -> None:
    """The last column is only a guess, and some files, such as MNIST's, have the label first."""
    x, y = frame[0], frame.iloc[:, -1]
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
    return column.iloc[0] in (0, 1) and _is_whole(column) and (np.diff(column) == 1).all()


def position(column: Any, names: list[str]) -> int:
    if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        return int(column) % len(names)
    found = [j for j, name in enumerate(names) if name == column]
    found = found or [j for j, x in enumerate(names) if plain_name(x) == plain_name(str(column))]
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found) or 'no'} columns called {column!r}. Its columns are "
            f"{', '.join(names[:40])}. For a test file with no target, pass target=None"
        )
    return found[0]


def closing_lines(frame: Any) -> dict[int, str]:
    """The totals and the notes below the data, each with the reason to leave it out."""
    found = {}
    for k in range(len(frame) - 1, 0, -1):
        (column, label), *rest = frame.iloc[k].dropna().items()
        is_note = isinstance(label, str) and (label[0] == "#" or (not rest and frame.shape[1] > 2))
        x = frame.iloc[:, column:].select_dtypes("number")  # totals may have no label
        adds_up = column and k > 1 and x.size and np.allclose(x.iloc[:k].sum(), x.iloc[k])
        is_total = adds_up or SUMMARY.fullmatch(str(label))
        if not (is_note or is_total) or (frame[column] == label).sum() > 1:
            break
        found[frame.index[k]] = f"A total or a note: {str(label)[:60]!r}."
    return found
