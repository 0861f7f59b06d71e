"""What the text in a table's cells means."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..features.column_kinds import are_stray
from ..features.frames import as_text
from ..features.table_columns import READ_AS_MISSING

NOT_KNOWN = (READ_AS_MISSING - {"None"}) | {"", "?", "na"}
MISSING_MARKS = NOT_KNOWN | {"-", "–", "—", ".", "None"}  # among words, these others may be meant
# Full-width digits, the true minus sign, the spaces that group thousands, and no currency sign.
TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－−’\xa0\u202f", "0123456789.,--'  ", "$€£¥")
DIGITS = r"[-+]?(([1-9]\d{0,2}([%s ']\d{3})+|\d+)([%s]\d*)?|[%s]\d+)([eE][-+]?\d+)?( ?%%)?"
NUMBER = {mark: re.compile(DIGITS % (group, mark, mark)) for mark, group in (".,", ",.")}


class Source(NamedTuple):
    text: bytes  # UTF-8, with \n at the end of each line
    sep: str | None  # if it is known
    decimal: str | None
    other_sheets: Sequence[str] = ()
    codes: Sequence[int] = ()  # the columns in which a spreadsheet has text such as 01234
    file: Path | None = None  # if it holds the same lines: pandas reads only files on every core


def split(lines: Any, sep: str) -> Any:
    """Lines of UTF-8 as rows of cells."""
    lines = (b" ".join(line.split()) for line in lines) if sep == " " else lines
    return csv.reader(map(bytes.decode, lines), delimiter=sep, skipinitialspace=True)


def to_number(cell: str, decimal: str) -> float | None:
    if not NUMBER[decimal].fullmatch(cell := cell.translate(TYPOGRAPHY).strip()):
        return None
    value = float(re.sub(rf"[^-+\deE{decimal}]", "", cell).replace(",", "."))
    return value / 100 if cell[-1] == "%" else value


def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell.translate(TYPOGRAPHY).strip()) for form in NUMBER.values())


def is_word(cell: str) -> bool:
    return cell not in MISSING_MARKS and not is_number(cell)


def decimal_mark(cells: Iterable[str], sep: str) -> str:
    """1,5 and 1,234.5 show the mark. 1,234 does not, and nor does 1.234 unless commas separate."""
    votes, doubtful = list[str](), ""
    for cell in (cell for cell in cells if "." in cell or "," in cell):
        marks = [mark for mark in ".," if to_number(cell, mark) is not None]
        if len(marks) == 2 and (sep != "," or "," in cell):
            doubtful = doubtful or cell
        elif len(votes := votes + marks[:1]) > 50:
            break
    if doubtful and not votes:
        raise ValueError(f'{doubtful!r} could be either of two numbers. Pass decimal="." or ","')
    return max(".,", key=votes.count)


def as_numbers(column: Any, decimal: str) -> np.ndarray:
    """With NaN for each cell that is no number."""
    if column.dtype.kind in "iuf":
        return column.to_numpy()
    codes, distinct = column.factorize()
    # pandas reads a long file in parts, and may have made floats of some.
    numbers = [x if isinstance(x, float) else to_number(str(x), decimal) for x in distinct]
    return np.array([*numbers, None], float)[codes]


def typed(column: Any, name: str, decimal: str, missing: set[str], is_category: bool) -> Any:
    """A column of text as floats, truth values or words, with NaN for its missing values."""
    codes, distinct = column.factorize()
    texts, numbers = [as_text(cell) for cell in distinct], as_numbers(distinct, decimal)
    words = [text for text, x in zip(texts, numbers) if np.isnan(x) and text not in missing]
    if is_category:  # as numbers, 3.10 would become 3.1, and 007 would become 7
        pairs = ((text.removesuffix(".0"), x) for text, x in zip(texts, numbers))
        words += [text for text, x in pairs if text != as_text(x) and text not in missing]
    if not words:
        return pd.Series(np.append(numbers, np.nan)[codes], column.index)
    if are_stray([*filter(is_word, words)], len(set(texts) - missing)) and not is_category:
        line = column.index[codes == texts.index(words[0])][0]
        raise ValueError(
            f"line {line}, column {name!r} has {words[0]!r} among numbers. Make it a number, or "
            f"pass missing={words[:3]} for missing values, or categories={[name]}"
        )
    if missing is MISSING_MARKS:  # beside codes such as EU and AS, NA is one more code
        missing = NOT_KNOWN - {"NA" if all(re.fullmatch("[A-Z]{2}", x) for x in words) else None}
    cells: list[Any] = [np.nan if text in missing else text for text in texts]
    if {word.lower() for word in words} <= {"true", "false"}:
        cells = [{"true": True, "false": False}.get(text.lower(), np.nan) for text in texts]
    return pd.Series(np.array([*cells, np.nan], object)[codes], column.index).infer_objects()
