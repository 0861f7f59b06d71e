"""The first visible sheet of an .xlsx file, as the text of a CSV file that means the same."""

import csv
import io
import re
import warnings
from pathlib import Path
from typing import Any

from .cells import Source, decimal_mark


def read_sheet(path: Path, decimal: str | None) -> Source:
    """`decimal` is the mark of numbers that are stored as text. The rest are written with it."""
    sheet, *others = _sheets(path, data_only=False)
    if formulas := [cell.coordinate for row in sheet for cell in row if cell.data_type == "f"]:
        sheet = _sheets(path, data_only=True)[0]
    for cell in (
        sheet[x] for x in formulas if sheet[x].value is None and sheet[x].data_type == "n"
    ):
        raise ValueError(
            f"cell {cell.coordinate} holds a formula, but not its result. Open the file in a "
            "spreadsheet program, and save it again"
        )
    rows = [list(row) for row in sheet.values]
    for left, top, right, bottom in (merged.bounds for merged in sheet.merged_cells.ranges):
        is_title = top == bottom and rows[top - 1].count(None) == len(rows[top - 1]) - 1
        for row in [] if is_title else rows[top - 1 : bottom]:
            row[left - 1 : right] = [rows[top - 1][left - 1]] * (right - left + 1)
    texts = [(j, x) for row in rows for j, x in enumerate(row) if isinstance(x, str)]
    decimal = decimal or decimal_mark((x for _, x in texts), sep="")
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [str(x).replace(".", decimal) if isinstance(x, float) else x for x in row] for row in rows
    )
    codes = [*{j for j, x in texts if re.fullmatch(r"0\d+", x)}]
    return Source(text.getvalue().encode(), ",", decimal, [each.title for each in others], codes)


def _sheets(path: Path, data_only: bool) -> list[Any]:
    from openpyxl import load_workbook

    # openpyxl warns of the styles that it cannot keep, and judges a path by its ending.
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        sheets = load_workbook(file, data_only=data_only).worksheets
    return sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible")
