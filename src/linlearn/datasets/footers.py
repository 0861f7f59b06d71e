"""A row with the shape of data is data, unless arithmetic shows it to be a total."""

import re
from typing import Any

import numpy as np

TOTAL = re.compile(r"(grand |sub)?totals?\b.*|(sum|all):?", re.I)
STATISTIC = re.compile(r"(mean|average|avg|median|min|max|std|sd|count)(imum|\b).*", re.I)
LONGEST = 8  # rows of totals and statistics
# What a total with no such word needs, counting the rows that it adds up, its summed columns (up to
# two), and 2 for a blank cell or 1 for a label. 1 + 2 = 3 is too often a coincidence.
CLUES = 6
ROUNDED = 1e-3  # the share by which a labelled total may differ from the sum


def footer_length(frame: Any, columns: list[np.ndarray]) -> int:
    """How many of the last rows are totals and notes. `columns` are those that hold numbers."""
    end = len(frame)
    while end > 1 and _is_note(frame.iloc[end - 1]):
        end -= 1
    labels = {k: _label(frame, k) for k in range(max(1, end - LONGEST), end)}
    for k, label in labels.items():
        numbers = [(x[:k], x[k]) for x in columns if abs(x[k]) > 0]
        is_summary = _is_summary(label, numbers, frame.iloc[k].hasnans)
        rest = (TOTAL.fullmatch(x) or STATISTIC.fullmatch(x) for j, x in labels.items() if j > k)
        if (ends_the_table := all(rest)) and is_summary:
            return len(frame) - k
        if is_summary or (ends_the_table and numbers and TOTAL.fullmatch(label)):
            raise ValueError(
                f"line {frame.index[k]} could be a total or a row of data. Pass footer=0 to keep "
                f"every row, or footer={len(frame) - k} to leave out the rows from there on"
            )
    return len(frame) - end


def _is_note(row: Any) -> bool:
    """A lone text, or a comment that does not fill the row."""
    first, *others = row.dropna()
    is_lone = not others and len(row) > 2
    return isinstance(first, str) and (is_lone or (first[:2] == "# " and row.hasnans))


def _label(frame: Any, k: int) -> str:
    """The row's first text. A word for a total is a level if it has occurred before."""
    j, text = next(((j, x) for j, x in frame.iloc[k].items() if isinstance(x, str)), (0, ""))
    is_named = TOTAL.fullmatch(text) or STATISTIC.fullmatch(text)
    return "a level" if is_named and (frame[j].iloc[:k] == text).any() else text


def _is_summary(label: str, numbers: list[tuple[np.ndarray, float]], has_blank: bool) -> bool:
    """Each of the row's `numbers` comes with the column above it."""
    if TOTAL.fullmatch(label):
        return any(abs(np.nansum(above) - x) <= ROUNDED * abs(x) for above, x in numbers)
    if STATISTIC.fullmatch(label):
        return bool(numbers) and all(_is_a_middle(above, x) for above, x in numbers)
    # A long column's first rows already show that most numbers are too small to be its sum.
    large = [(above, x) for above, x in numbers if np.nansum(abs(above[:100])) < 2 * abs(x)]
    sums = [above for above, x in large if np.isclose(np.nansum(abs(above)), abs(x), 1e-9, 0)]
    terms = [count for above in sums if (count := np.count_nonzero(abs(above) > 0)) > 1]
    clues = min(len(terms), 2) + max(terms, default=0) + max(2 * has_blank, bool(label))
    return bool(2 * len(terms) > len(numbers) and clues >= CLUES)


def _is_a_middle(above: np.ndarray, x: float) -> bool:
    """Whether x is the mean or the median, to the decimals that it has."""
    known, decimals = above[~np.isnan(above)], len(f"{x:.12g}".partition(".")[2])
    middles = (known.mean(), np.median(known)) if len(known) > 1 else ()
    return any(abs(middle - x) <= 0.51 / 10**decimals for middle in middles)
