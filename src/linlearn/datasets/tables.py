"""A table from a text file or a spreadsheet, as people save them."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import warn
from ..support.tagged import plain_name, tagged
from . import selection
from .cells import MISSING_MARKS, as_numbers, decimal_mark, typed
from .dataset import Dataset
from .footers import footer_length
from .layout import find_layout
from .table_files import cells_with_marks, read_rows, read_table

HEAD_LINES, HEAD_SIZE = 80, 2**20  # the layout is judged from no more of the file than this
NO_TARGET, DROPPED, INDEX = (
    "Its target is missing.",
    "It has a missing value.",
    selection.IS_AN_INDEX,
)
Columns = str | int | Sequence[str | int]


def load_table(
    path: str | os.PathLike[str],
    target: Columns | None = ...,  # type: ignore[assignment]
    *,
    features: Columns | None = None,
    categories: Columns | None = None,
    missing: str | Sequence[str] | None = None,
    drop_missing: bool = False,
    header: int | None = None,
    footer: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """A CSV, text or .xlsx table, with a DataFrame as X. All that is left out is in `skipped`.

    Args:
        path: The file.
        target: The column to predict, by name or position, or a list of them; by default the
            last. None is for a test file that has none. Positions do not count a saved index.
        features: The columns of X; by default all the others, except IDs.
        categories: Columns whose numbers stand for categories.
        missing: The marks of a missing value, besides an empty cell; by default NA, ? and the like.
        drop_missing: Leave out the rows with missing values, which a model would otherwise fill.
        header: Whether a row names the columns; or 2, if a second row of names follows it.
        footer: How many rows at the end are totals or notes.
        sep: The separator; " " stands for any run of spaces and tabs.
        decimal: "." or ",".
        encoding: Needed only if it is not UTF-8, UTF-16 or Windows-1252.
    """
    if decimal not in (None, ".", ",") or (sep is not None and len(sep) != 1):
        raise ValueError('decimal must be "." or ",", and sep a single character such as ";".')
    if not all(x is None or (isinstance(x, int) and x >= 0) for x in (header, footer)):
        raise ValueError("header and footer are numbers of rows, from 0 up.")
    asked = [_listed(-1 if target is ... else target), _listed(features), _listed(categories)]
    wanted = {plain_name(c) for each in asked for c in each if isinstance(c, str)}
    try:
        source = read_table(Path(path).expanduser(), encoding, sep, decimal)
        layout = find_layout(_head(source.text), wanted, source.sep, header)
        marks = MISSING_MARKS if missing is None else {"", *map(str, _listed(missing))}
        decimal = source.decimal or decimal_mark(cells_with_marks(source.text, layout), layout.sep)
        frame = read_rows(source := source._replace(decimal=decimal), layout, marks)
        if footer is None:
            numbers = [as_numbers(frame[j], decimal) for j in layout.numeric if j in frame]
            footer = footer_length(frame, numbers)
        if footer >= len(frame):
            raise ValueError(f"footer={footer} leaves none of its {len(frame)} rows")
        lost = dict.fromkeys(frame.index[len(frame) - footer :], "It is a total or a note.")
        names, indexes = selection.named(frame := frame[: -footer or None], layout.names, wanted)
        ys, xs, levels = ([selection.position(c, names) for c in each] for each in asked)
        if levels := levels + [j for j in source.codes if j in names]:  # these keep their text
            frame = read_rows(source, layout, marks, levels)[: len(frame)]
        frame = frame[list(names)].copy(deep=False)
        # The target is read first, so that rows without one have no say in the other columns.
        for part in (ys, xs := xs or [j for j in frame if j not in ys]):
            for j in frame[part].select_dtypes(exclude=["number", "bool"]):
                frame[j] = typed(frame[j], names[j], decimal, marks, j in levels)
            if (part is ys or drop_missing) and (gone := frame[part].isna().any(axis=1)).any():
                lost |= dict.fromkeys(frame.index[gone], NO_TARGET if part is ys else DROPPED)
                frame = frame[~gone].infer_objects()
            if frame.empty:
                raise ValueError("every row has a missing value. For a test file, pass target=None")
        if target is ...:
            selection.refuse_a_doubtful_target(frame, next(iter(names.values())))
        ids = [] if features is not None else selection.ids(frame, names, xs, levels)
        if not (xs := [j for j in xs if j not in ids]) or set(xs) & set(ys):
            where = ". Only the first visible sheet is read" * bool(source.other_sheets)
            raise ValueError(f"X needs a column, and none that is also the target{where}")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read {path}: {str(error).strip().rstrip('.')}.") from None
    skipped = indexes | {names[j]: selection.IS_AN_ID for j in ids}
    skipped |= {f"line {line}": why for line, why in sorted(lost.items())}
    if told := [f"{x}: {why}" for x, why in skipped.items() if why not in (DROPPED, INDEX)]:
        warn(f"Left out of {path} ({len(told):,} in all; see `skipped`): {' '.join(told[:3])}")
    frame = frame.astype(dict.fromkeys(set(levels) - set(ys), "category")).reset_index(drop=True)
    x_names, y_names = ([names[j] for j in js] if layout.names else None for js in (xs, ys))
    X, y = frame[xs].set_axis(x_names or range(len(xs)), axis=1), frame[ys].to_numpy(copy=True)
    if y.dtype.kind == "f" and (np.abs(y) < 2**53).all() and (y == y.round()).all():
        y = y.astype(np.int64)  # an empty cell makes pandas read whole numbers as floats
    elif y.dtype == object:  # UCI's files with no header may end every row with a full stop
        y = np.char.rstrip(y.astype(str), "" if x_names else ".")
    y = y[:, 0] if target is ... or np.isscalar(target) else y if ys else None
    y = tagged(y, tuple(y_names)) if y_names and y is not None else y
    sheets = {f"sheet {x}": "Only the first visible sheet is read." for x in source.other_sheets}
    return Dataset(X, y, x_names, y_names, skipped=sheets | layout.skipped | skipped)


def _head(text: bytes) -> list[str]:
    lines = text[:HEAD_SIZE].split(b"\n", HEAD_LINES)[:HEAD_LINES]
    return [line.decode(errors="ignore") for line in lines]  # the cut may fall inside a letter


def _listed(chosen: Any) -> list[Any]:
    return [] if chosen is None else [chosen] if np.ndim(chosen) == 0 else list(chosen)
