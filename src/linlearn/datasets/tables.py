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

from ..support.errors import warn
from ..support.tagged import tagged
from .cells import NUMBER, decimal_mark, plain_text
from .columns import name_columns, position, to_arrays, without_numbers
from .dataset import Dataset
from .layout import Layout, find_layout

MAX_BYTES = 2**30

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
        features: The columns of X; by default all the others. One of those that is empty or
            holds only words is left out, with a warning, and listed in `skipped`.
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
        frame, names = name_columns(frame, layout.names, wanted, features is not None)
        ys = [position(column, names) for column in _listed(target)]
        xs = [position(column, names) for column in _listed(features)]
        skipped = {} if xs else without_numbers(frame, names, ys)
        xs = xs or [j for j, name in enumerate(names) if j not in ys and name not in skipped]
        if not xs or set(xs) & set(ys):
            raise ValueError("X needs a column of numbers, and none that is also the target")
        X, Y = to_arrays(frame, names, xs, ys, decimal, drop_missing)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read {path}: {str(error).strip().rstrip('.')}.") from None
    for name, why in skipped.items():
        warn(f"Column {name!r} of {path} is left out of X. {why}")
    y = None if target is None else Y if np.ndim(target) else Y[:, 0]
    if layout.names is None:
        return Dataset(X, y, skipped=skipped)
    x_names, y_names = [names[j] for j in xs], [names[j] for j in ys]
    y = None if y is None else tagged(y, tuple(y_names))
    return Dataset(tagged(X, tuple(x_names)), y, x_names, y_names, skipped=skipped)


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
        cells = pd.unique(frame[texts].to_numpy(object, na_value="").ravel())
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
