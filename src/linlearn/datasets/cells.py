"""What the text in a table's cell means."""

import re
from collections.abc import Iterable

import pandas as pd

MISSING = {"", "?", "-", "na", "n/a", "nan", "null", "#n/a", "inf", "-inf", "infinity"}
# Full-width digits, the true minus sign and the spaces that group thousands.
TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－−’\xa0\u202f\u2009", "0123456789.,--'   ")


def _number(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), f"[{',' if decimal == '.' else '.'} ']"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?")


NUMBER = {decimal: _number(decimal) for decimal in ".,"}


def _readings(cell: str) -> tuple[bool, bool]:
    """Whether a cell is a number with a decimal point, and with a decimal comma."""
    cell = cell if cell.isascii() else cell.translate(TYPOGRAPHY)
    return bool(NUMBER["."].fullmatch(cell)), bool(NUMBER[","].fullmatch(cell))


def is_number(cell: str) -> bool:
    return any(_readings(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more cells are numbers. 1,5 and 1,234.5 tell; 15 and 1,234 do not."""
    lead = sum(point - comma for point, comma in map(_readings, cells))
    return None if lead == 0 else "." if lead > 0 else ","


def plain_text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.strip().astype(object)


def to_numbers(text: pd.Series, decimal: str) -> pd.Series:
    """NaN wherever the cell is not a number."""
    text = text.replace({"True": "1", "TRUE": "1", "False": "0", "FALSE": "0"})
    text = text.str.translate(TYPOGRAPHY)
    numbers = text.where(text.str.fullmatch(NUMBER[decimal].pattern))
    numbers = numbers.str.replace(rf"[^-+\deE{decimal}]", "", regex=True)
    return pd.to_numeric(numbers.str.replace(",", "."), errors="coerce")
