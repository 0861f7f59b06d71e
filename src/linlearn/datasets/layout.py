"""Where the table is in a text file: its separator, its header and its first row of data."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from .cells import is_number, is_word, split

IS_COMMENT, DIGITS = re.compile(r"#+( |[^\W\d])").match, re.compile(r"\W*\d").match


class Layout(NamedTuple):
    sep: str  # " " stands for any run of spaces and tabs
    names: list[str] | None
    start: int  # the index of the first line of data
    width: int
    widest: int  # with any empty cells at the ends of the rows
    numeric: list[int]  # the columns that begin with numbers
    skipped: dict[str, str]


def find_layout(lines: list[str], wanted: set[str], sep: str | None, header: int | None) -> Layout:
    """Judge from a file's first lines. `wanted` holds the column names that were asked for."""
    if not (tail := [line for line in lines if line.strip()][-12:]):
        raise ValueError("it holds no rows of data")
    sep = sep or max("\t;,| ", key=lambda each: _tidiness(_split(tail, each)))
    rows = _split(lines, sep)
    width, body = _body(rows)
    late = list(zip(*body[len(body) // 2 :][-15:]))  # columns, far from any title
    numeric = [j for j, x in enumerate(late) if sum(map(is_number, x)) > sum(map(is_word, x)) / 2]
    filled = sum(map(any, late))

    def count(test: Callable[[str], object], i: int) -> int:
        return sum(1 for j in numeric if j < len(rows[i]) and test(rows[i][j]))

    def recurring(i: int) -> float:
        """The share of its words that come again in their columns, as levels do."""
        words = [(j, x) for j, x in enumerate(rows[i]) if is_word(x)]
        again = sum(any(row[j : j + 1] == [x] for row in rows[i + 1 :]) for j, x in words)
        return again / max(len(words), 1)

    def doubt(i: int, cure: str) -> ValueError:
        return ValueError(f"line {i + 1}, {lines[i][:60]!r}, could be data or names. Pass {cure}")

    # A header names every column but perhaps the index. A title or a note fills fewer cells.
    full = [i for i, row in enumerate(rows) if sum(map(bool, row)) >= filled - (filled > 2)]
    plain = [i for i in full if not IS_COMMENT(lines[i])] or full or [0]
    first = next((i for i in plain if count(is_number, i) >= len(numeric)), plain[:10][-1])

    def likeness(i: int) -> tuple[bool, bool, bool, int]:
        """Among comments, a title, group names and units, the header is the fullest."""
        saved_index = [0] * (rows[i][:1] == [""])
        all_text = i in plain and numeric in ([], saved_index) and not recurring(i)
        wordy = all_text or (2 * count(is_word, i) > len(numeric) and recurring(i) < 1)
        is_named, cells = not wanted.isdisjoint(map(str.casefold, rows[i])), {*rows[i]} - {""}
        return is_named, wordy, i in plain, min(len(cells), filled)

    head = max([i for i in full if i <= first] or [first], key=likeness)
    is_header = any(likeness(head)[:2]) if header is None else bool(header)
    if is_header:
        names = _names(rows[head], width, lines[head : head + 2])
        start = next((i for i in range(head + 1, len(rows)) if any(rows[i])), head)
        # A second row with no number and no level holds units, or more names.
        is_odd = start > head and not (count(DIGITS, start) or recurring(start))
        has_units = is_odd and (count(is_word, start) or set(rows[start]) == {"-"})
        is_blank = numeric and not count(bool, start) and not any(map(is_number, rows[start]))
        if is_odd and is_blank and any(map(is_word, rows[start])) and header is None:
            raise doubt(start, "header=1 for data, or header=2 for names")
        start += start == head or max(bool(has_units), (header or 1) - 1)
        width = max((j + 1 for j, name in enumerate(names) if name), default=width)
    else:
        fits = (i for i, row in enumerate(rows) if len(row) == width and row in body)
        names, start = None, next((i for i in fits if i in plain or not count(is_word, i)), head)
        are_names = _are_names(rows[start:], recurring(start) > 0)
        is_unclear = count(is_word, start) if numeric else recurring(start) < 1
        if header is None and (is_unclear or are_names):
            raise doubt(start, "header=True or header=False")
    others = (i for i in range(start) if any(rows[i]) and not (is_header and i == head))
    skipped = {f"line {i + 1}": f"A title, a note or units: {lines[i][:60]!r}." for i in others}
    return Layout(sep, names, start, width, max([width, *map(len, rows[start:])]), numeric, skipped)


def _split(lines: list[str], sep: str) -> list[list[str]]:
    """Line by line, so that a stray quote in a title cannot swallow the table."""
    return [[cell.strip() for cell in next(split([line.encode()], sep), [])] for line in lines]


def _body(rows: list[list[str]]) -> tuple[int, list[list[str]]]:
    """The commonest number of cells, and the rows that have it. Rows with numbers count more."""
    counts = Counter(
        len(row) for row in rows + [x for x in rows if any(map(is_number, x))] if any(row)
    )
    width = max(counts, key=lambda each: (counts[each], each), default=0)
    return width, [row for row in rows if len(row) == width and any(row)]


def _tidiness(rows: list[list[str]]) -> tuple[bool, float]:
    """The right separator gives rows of one length, whose cells are mostly numbers."""
    width, body = _body(rows)
    share = sum(sum(map(is_number, row[:50])) / sum(map(bool, row[:50]), 1e-9) for row in body)
    return width > 1, round(share + len(body), 6)


def are_years(numbers: Any) -> bool:
    return all(1800 <= number <= 2100 for number in numbers)


def _are_names(rows: list[list[str]], recurs: bool) -> bool:
    """Whether the first row's numbers are years, or rise as positions and wavelengths do."""
    numbers = [int(cell) if cell.isdecimal() else -1 for cell in rows[0] if is_number(cell)]
    numbers = sorted(numbers) if are_years(numbers) else numbers
    if not numbers or -1 in numbers or numbers != sorted(set(numbers)):
        return False
    if any(map(is_word, rows[0])):
        return not recurs
    stand_out = len(rows) > 1 and not any(cell.isdecimal() for row in rows[1:] for cell in row[:-1])
    is_run = numbers[-1] - numbers[0] == len(numbers) - 1 and (numbers[0] == 0 or numbers[0] > 1900)
    return (is_run or stand_out) and len(numbers) > 2 - (numbers[0] > 1900)


def _names(row: list[str], width: int, lines: list[str]) -> list[str]:
    row = row[1:] if row[0] == "#" and len(row) > width else row  # NumPy's header is a comment
    # R leaves out the cell above its row names, which it quotes.
    has_row_names = len(row) == width - 1 and all(line.startswith('"') for line in lines)
    return [""] * has_row_names + [row[0].removeprefix("# "), *row[1:]]
