"""A table's columns: which are data, what they are called, and their values as numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .cells import MISSING, plain_text, to_numbers

INDEX_NAME = re.compile(r"(unnamed: \d+(\.\d+)?)?", re.I)
SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)
COUNTER_NAME = re.compile(r"index|level_0|id|row|rownames|no\.?|#", re.I)


def name_columns(
    frame: Any, header: list[str] | None, wanted: set[str], chosen: bool
) -> tuple[Any, list[str]]:
    """Drop empty columns and a saved index. Without a header, names are positions."""
    if frame.empty:
        raise ValueError("it holds no rows of data")
    first = frame[0]
    if SUMMARY.fullmatch(str(first.iloc[-1])) and (first == first.iloc[-1]).sum() == 1:
        raise ValueError(
            f"line {frame.index[-1]}, {first.iloc[-1]!r}, sums up the others. Delete it"
        )
    filled = frame.notna().to_numpy()
    used = np.flatnonzero(filled.any(axis=0))
    width = len(header) if header else np.median(filled.sum(axis=1)) + used[-1] + 1 - len(used)
    if header and used[-1] == len(header) and filled[:, used[-1]].all() and frame[0].is_unique:
        header, width = ["", *header], width + 1  # R leaves out the cell above its row names
        if frame[0].dtype.kind == "f" and (frame[0] % 1).any():
            width -= 1
    if used[-1] >= width and (header or filled[:, used[-1]].mean() < 0.5):
        line = frame.index[filled[:, used[-1]]][0]
        raise ValueError(
            f"line {line} has more cells than there are columns. Put any cell that holds the "
            "separator in quotes"
        )
    if header is None:
        if not chosen and len(used) > 2 and len(frame) > 4 and _counts(frame[used[0]], 0):
            raise ValueError(
                "its first column counts 0, 1, 2, … and may be a saved index. "
                "Choose the columns of X with features=[1, 2, …]"
            )
        return frame[used], [str(j) for j in range(len(used))]
    kept = [j for j, name in enumerate(header) if j in used or not INDEX_NAME.fullmatch(name)]
    while len(kept) > 2 and header[kept[0]].casefold() not in wanted:
        name, column = header[kept[0]], frame[kept[0]]
        counter = COUNTER_NAME.fullmatch(name) and (_counts(column, 0) or _counts(column, 1))
        if not (counter or (INDEX_NAME.fullmatch(name) and _is_index(column))):
            break
        kept.pop(0)
    return frame if len(kept) == frame.shape[1] else frame[kept], [
        header[j] or f"column {k}" for k, j in enumerate(kept)
    ]


def _counts(column: Any, first: int) -> bool:
    numbers = pd.to_numeric(column, errors="coerce")
    return bool((numbers == np.arange(first, first + len(column))).all())


def _is_index(column: Any) -> bool:
    """All whole numbers or all text. A mixture must be looked at."""
    numbers = pd.to_numeric(column, errors="coerce")
    return bool(column.notna().all() and (numbers.isna().all() or (numbers % 1 == 0).all()))


def position(column: Any, names: list[str]) -> int:
    if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        return int(column) % len(names)
    found = [j for j, name in enumerate(names) if name == column]
    found = found or [
        j for j, n in enumerate(names) if n.casefold() == str(column).strip().casefold()
    ]
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found) or 'no'} columns called {column!r}. Its columns are "
            f"{', '.join(names[:40])}; choose by name or by position"
        )
    return found[0]


def without_numbers(frame: Any, names: list[str], ys: list[int]) -> dict[str, str]:
    """The columns, such as names or remarks, that cannot be features, each with the reason."""
    reasons = {}
    for j, dtype in enumerate(frame.dtypes):
        if j in ys or (dtype.kind in "biuf" and not pd.isna(frame.iat[0, j])):
            continue
        text = plain_text(frame.iloc[:, j])
        words = text[~text.str.lower().isin(MISSING)]
        if words.empty:
            reasons[names[j]] = "It is empty."
        elif not words.str.match(r"\W{0,2}\d|(?:True|TRUE|False|FALSE)$").any():  # $5 is a number
            reasons[names[j]] = (
                f"It holds text, such as {words.iloc[0]!r} at line {words.index[0]}."
            )
    return reasons


def to_arrays(
    frame: Any, names: list[str], xs: list[int], ys: list[int], decimal: Any, drop_missing: bool
) -> tuple[np.ndarray, np.ndarray]:
    """X and y as arrays, or one error that names every column with a bad cell."""
    frame = frame.set_axis(range(len(names)), axis="columns")
    problems, keep, kinds = [], np.ones(len(frame), bool), [dtype.kind for dtype in frame.dtypes]
    floats = [j for j in xs + ys if kinds[j] == "f"]
    gaps = set(
        np.compress(~np.isfinite(frame.take(floats, axis=1).to_numpy(float)).all(axis=0), floats)
    )
    for j in (j for j in xs + ys if j in gaps or kinds[j] not in "biuf"):
        text = plain_text(frame[j])
        numbers = frame[j] if j in gaps else to_numbers(text, decimal or ".")
        missing, odd = text.str.lower().isin(MISSING), ~np.isfinite(numbers.astype(float))
        if 2 * (odd & ~missing).sum() <= (~missing).sum():
            frame[j] = numbers
        elif ys == [j] and not text.str.fullmatch(r"\W{0,2}\d[\d., ]*\W{0,2}").mean() > 0.5:
            odd = missing  # labels
        else:
            line = (odd & ~missing).idxmax()
            problems.append(
                f"Column {names[j]!r} holds text, such as {text[line]!r} at line {line}; "
                "make it numbers, or leave it out with features=[…]"
            )
            continue
        keep &= ~missing.to_numpy()
        if (bad := odd & ~missing if drop_missing else odd).any():
            line = bad.idxmax()
            what = f"has {text[line]!r}" if text[line] else "is empty"
            cure = "fill it in or pass drop_missing=True" if missing[line] else "make it a number"
            problems.append(
                f"Row {frame.index.get_loc(line) + 1} (line {line}), column {names[j]!r} {what}, "
                f"one of {bad.sum()} such cells there; {cure}"
            )
    if problems or not keep.any():
        raise ValueError("\n" + ".\n".join(problems[:20]) if problems else "no row is complete")
    frame = frame if keep.all() else frame[keep]
    y = frame.take(ys, axis=1).to_numpy(copy=True)
    if y.dtype.kind == "f" and (np.abs(y) < 2**53).all() and (y % 1 == 0).all():
        y = y.astype(np.int64)  # a blank row makes pandas read whole numbers as floats
    elif y.dtype == object:
        y = y.astype(str if len(ys) == 1 else float)
    return frame.take(xs, axis=1).to_numpy(np.float64, copy=True), y
