"""Learning an encoding: which columns are numbers, which categories, and which neither."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.spread import middle, sample_of_rows
from ..support.errors import warn
from ..support.spelling import spelt_alike
from .encoding import TRUTH, Column, Encoding, count_filled
from .frames import Table, as_text

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(  # with the year first, the day first or the month first; and perhaps a time
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]\d\d?[-/.]|\W+{MONTH}\W)\d\d(\d\d)?"
    rf"|{MONTH} \d\d?,? \d{{4}})([ T].*)?",
    re.IGNORECASE,
)
FEW_LEVELS = 10  # a column with no more is believed to hold categories, however short it is
FEWEST_NAMES = 4  # texts that are all different; fewer may be a hand-made example of categories
STRAY_WORDS = 20  # the most kinds of word that are marks or slips among numbers; codes have more
NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")  # as pandas infers them
TIMES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")
CURES = {
    "free text": 'If its values are categories, use .astype("category").',
    "dates": "To use it, make it a number, such as a year or a count of days.",
    "empty": "Fill it in, or drop it.",
    "nested": "Give each value a column of its own.",
}


def learn_encoding(table: Table, is_stream: bool) -> Encoding:
    """A stream keeps the declared categories that its first batch lacks."""
    names, n = table.names, len(table.frame)
    numeric = [j for j, dtype in enumerate(table.frame.dtypes) if _holds_numbers(table, j, dtype)]
    values, has_gaps = table.numbers(numeric)
    # A column with no gaps may never need its median, so a sample of the rows is enough.
    sample = np.sort(values[sample_of_rows(n, None, n)].T.astype(np.float64, order="C"))
    medians = middle(sample).tolist()
    found = {j: Column(names[j], median=median) for j, median in zip(numeric, medians)}
    for k in np.flatnonzero(has_gaps):
        known, name = values[~np.isnan(values[:, k]), k], names[numeric[k]]
        found[numeric[k]] = Column(name, left_out="empty")
        if len(known):
            found[numeric[k]] = Column(name, median=float(np.median(known)), has_gaps=True)
    encoding = Encoding([found.get(j) or _category(table, j, is_stream) for j in range(len(names))])
    reasons = [
        f"Column {column.name!r} is left out ({column.left_out}). {CURES[column.left_out]}"
        for column in encoding.columns
        if column.left_out
    ]
    if not encoding.features:
        raise ValueError(" ".join(["X has no numbers, and no category that varies.", *reasons[:9]]))
    for reason in reasons:
        warn(reason)
    return encoding


def _holds_numbers(table: Table, position: int, dtype: Any) -> bool:
    from pandas.api.types import infer_dtype

    return dtype.kind in "iufc" or (dtype == "O" and infer_dtype(table.column(position)) in NUMBERS)


def _category(table: Table, position: int, is_stream: bool) -> Column:
    from pandas.api.types import infer_dtype

    name, values = table.names[position], table.column(position)
    kind = infer_dtype(values)
    if kind in TIMES:
        return Column(name, left_out="dates")
    try:
        codes, texts = table.texts(position)
    except (TypeError, NotImplementedError):  # lists and the like
        return Column(name, left_out="nested")
    seen, filled = set(texts) - {""}, count_filled(codes, texts)
    if kind == "boolean":
        levels = TRUTH
    elif kind == "categorical":
        declared = dict.fromkeys(map(as_text, values.cat.categories))
        levels = [level for level in declared if level in seen or (is_stream and level)]
    elif (levels := sorted(seen)) and (why := why_not_categories(name, levels, filled)):
        return Column(name, left_out=why)
    elif pair := spelt_alike(levels):
        warn(
            f"Column {name!r} has the levels {pair[0]!r} and {pair[1]!r}. If they are one, write "
            'it one way; if they are two, .astype("category") says so.'
        )
    return Column(name, levels, has_gaps=filled < len(codes), left_out="" if levels else "empty")


def why_not_categories(name: str, texts: Sequence[str], filled: int) -> str:
    """Why a column with these distinct texts, in so many cells, is left out. Empty if it is not."""
    if all(DATE.fullmatch(text) for text in texts):
        return "dates"
    words = [text for text in texts if not NUMBER.fullmatch(text)]
    if len(texts) > FEW_LEVELS and are_stray(words, len(texts)):
        found = f"numbers and text, such as {words[0]!r}" if words else "numbers written as text"
        raise ValueError(
            f"Column {name!r} holds {found}. Make it numbers with pd.to_numeric(column, "
            'errors="coerce"), or categories with column.astype("category").'
        )
    hardly_repeats = len(texts) > max(FEW_LEVELS, filled / 2)
    return "free text" if hardly_repeats or len(texts) == filled >= FEWEST_NAMES else ""


def are_stray(words: Sequence[str], distinct: int) -> bool:
    """Whether these words have strayed among a column's distinct values, which are numbers."""
    return 2 * len(words) <= distinct and sum(word[0].isalpha() for word in words) <= STRAY_WORDS
