"""A table of numbers from a text file, as people and spreadsheets save them."""

import csv
import io
import os
import re
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from ..core.tagged import tagged
from .cells import MISSING, NUMBER, decimal_mark, plain_text, to_numbers
from .dataset import Dataset
from .layout import Layout, find_layout

MAX_BYTES = 2**30
INDEX_NAME = re.compile(r"(unnamed: \d+(\.\d+)?)?", re.I)
COUNTER_NAME = re.compile(r"index|level_0|id|row|rownames|no\.?|#", re.I)

Columns = str | int | Sequence[str | int]


def load_table(
    path: str | os.PathLike[str],
    target: Columns | None = -1,
    *,
    features: Columns | None = None,
    drop_missing: bool = False,
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """A CSV or text table as X and y. Its layout is worked out, or an error says what to pass.

    Args:
        path: The file.
        target: The column to predict, by name or position, or a list of them; None for no y.
            Positions count from 0, and do not count a saved index column.
        features: The columns of X; by default all the others.
        drop_missing: Leave out rows with an empty, "?" or "NA" cell, in place of an error.
        header: Whether a row names the columns.
        sep: The separator; " " stands for any run of spaces and tabs.
        decimal: "." or ",".
        encoding: Needed only if it is not UTF-8, UTF-16 or Windows-1252.
    """
    if decimal not in (None, ".", ",") or (sep is not None and len(sep) != 1):
        raise ValueError('decimal must be "." or ",", and sep a single character such as ";".')
    wanted = {
        c.strip().casefold() for c in _listed(target) + _listed(features) if isinstance(c, str)
    }
    try:
        data = _read_text(Path(path).expanduser(), encoding)
        lines = [line.decode() for line in islice(io.BytesIO(data), 80)]
        layout = find_layout([line.rstrip("\n") for line in lines], wanted, sep, header)
        frame, decimal = _read_cells(data, layout, decimal)
        frame, names = _name_columns(frame, layout.names, wanted, features is not None)
        ys = [_position(column, names) for column in _listed(target)]
        xs = [_position(column, names) for column in _listed(features)]
        xs = xs or [j for j in range(len(names)) if j not in ys]
        if not xs or set(xs) & set(ys):
            raise ValueError("X needs at least one column, and none that is also the target")
        X, y = _values(frame, names, xs, ys, decimal, drop_missing)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read {path}: {str(error).strip().rstrip('.')}.") from None
    y = None if target is None else y if isinstance(target, list | tuple | range) else y[:, 0]
    if layout.names is None:
        return Dataset(X, y)
    x_names, y_names = [names[j] for j in xs], [names[j] for j in ys]
    y = None if y is None else tagged(y, tuple(y_names))
    return Dataset(tagged(X, tuple(x_names)), y, x_names, y_names)


def _listed(columns: Any) -> list[Any]:
    return [] if columns is None else [columns] if np.ndim(columns) == 0 else list(columns)


def _read_text(path: Path, encoding: str | None) -> bytes:
    """The file as UTF-8, with plain line ends."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("it is over the limit of 1 GB. Read it in chunks, and use partial_fit")
    data = path.read_bytes()
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError("it is a spreadsheet or an archive. Unpack it, or save it as CSV")
    encodings = [encoding] if encoding else ["utf-8", "windows-1252"]  # or what a BOM says
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise ValueError("it is not text in a known encoding. Pass encoding=, or save it as UTF-8")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "`" in text:  # the fence around a table pasted from a chat
        text = re.sub(r"(?m)^```.*$", "", text)
    return text.rstrip("\x1a").encode()


def _read_cells(data: bytes, layout: Layout, decimal: str | None) -> tuple[Any, str | None]:
    """The rows of data, indexed by their line in the file. Columns with odd cells stay text."""
    decimal = decimal or layout.decimal
    # Until the decimal mark is known, 1.234 must not be taken for a number.
    as_text = not decimal and layout.sep != "," and (b"." in data or b"," in data)

    def read(in_chunks: bool) -> Any:
        body = io.BytesIO(data)
        for _ in range(layout.start):
            body.readline()
        return pd.read_csv(
            body,
            sep=r"\s+" if layout.sep == " " else layout.sep,
            names=range(layout.width),
            index_col=False,
            decimal="," if decimal == "," != layout.sep else ".",
            dtype=str if as_text or decimal == layout.sep else None,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=in_chunks,
        )

    try:
        try:  # in chunks is twice as fast, but may read half of a column as text
            with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
                frame = read(in_chunks=True)
        except pd.errors.DtypeWarning:
            frame = read(in_chunks=False)
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + layout.start), str(error))
        raise ValueError(f"{cause.split('error: ')[-1].strip()}. Mend that line") from None
    frame.index += layout.start + 1
    texts = [j for j, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    for j in texts:
        frame[j] = plain_text(frame[j]).replace("", None)
    if not decimal and texts:
        cells = pd.unique(frame[texts].fillna("").to_numpy().ravel())
        decimal = decimal_mark(cells) or _unproven_mark(cells, layout.sep)
    blank = pd.isna(frame.to_numpy()).all(axis=1) if frame[0].hasnans else None
    return frame if blank is None else frame[~blank], decimal


def _unproven_mark(cells: Any, sep: str) -> str:
    for cell in cells:
        if NUMBER["."].fullmatch(cell) and ("," in cell or ("." in cell and sep == ";")):
            raise ValueError(
                f"in {cell!r} the mark could be a decimal one or separate thousands. "
                'Pass decimal="." or decimal=","'
            )
    return "."


def _name_columns(
    frame: Any, header: list[str] | None, wanted: set[str], chosen: bool
) -> tuple[Any, list[str]]:
    """Drop empty columns and a saved index. Without a header, names are positions."""
    if frame.empty:
        raise ValueError("it holds no rows of data")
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
    """All whole numbers or all text. A mixture, such as a last row "Total", must be looked at."""
    numbers = pd.to_numeric(column, errors="coerce")
    return bool(column.notna().all() and (numbers.isna().all() or (numbers % 1 == 0).all()))


def _position(column: Any, names: list[str]) -> int:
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


def _values(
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
                f"the first of {bad.sum()} such cells there; {cure}"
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
