"""Where the table is in a text file: its separator, its header and its first row of data."""

import csv
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from .cells import decimal_mark, is_number, is_word

Row = list[str]


@dataclass
class Layout:
    sep: str  # " " stands for any run of spaces and tabs
    names: Row | None
    start: int  # the index of the first line of data
    width: int
    decimal: str | None  # if the first lines show it


def find_layout(lines: list[str], wanted: set[str], sep: str | None, header: bool | None) -> Layout:
    """Judge from a file's first lines. `wanted` holds the column names that were asked for."""
    if sep is None:
        tail = [line for line in lines if any(map(str.isdigit, line))][-12:]
        sep = max("\t;,| ", key=lambda each: _tidiness(_split(tail, each)))
    rows = _split(lines, sep)
    width, body = _body(rows)
    if not body:
        raise ValueError("it holds no rows of data")
    late = body[len(body) // 2 :][-15:]  # far from any title
    numeric = [j for j in range(width) if 2 * sum(is_number(row[j]) for row in late) >= len(late)]
    if not numeric:
        raise ValueError("it has no rows of numbers. If its separator is unusual, pass sep=")

    def count(test: Callable[[str], bool], row: Row) -> int:
        return sum(test(row[j]) for j in numeric if j < len(row))

    def is_data(row: Row) -> bool:
        """Even with gaps or a bad cell: "1.5,," and "1.5,oops,2" are, and "Year,2024," is not."""
        numbers, words, whole = (
            count(is_number, row),
            count(is_word, row),
            sum(map(bool, row)) >= filled,
        )
        return bool(numbers or whole) if not words else bool(numbers and whole)

    first_whole = next(
        (i for i, row in enumerate(rows) if count(is_number, row) == len(numeric)), 0
    )
    filled = len({j for row in late for j, cell in enumerate(row) if cell})
    # A header names every column but perhaps the index. A title or a note fills fewer cells.
    full = [
        i for i, row in enumerate(rows) if sum(map(bool, row)) >= max(min(2, filled), filled - 1)
    ]
    full = [i for i in full if i <= first_whole or not first_whole] or [first_whole]
    wordy = [i for i in full if 2 * count(is_word, rows[i]) > len(numeric) and i < first_whole]
    named = [i for i in full if wanted & {cell.casefold() for cell in rows[i]}]
    head = None
    if header is not False and (found := named or wordy or (full if header else [])):
        # Among a title, a row of group names and a row of units, the header is the fullest.
        head = max(found[:10], key=lambda i: min(len(set(rows[i]) - {""}), filled))
    if head is None:
        start = next((i for i, row in enumerate(rows) if is_data(row)), first_whole)
        if header is None and _counts_up([cell for cell in rows[start] if is_number(cell)]):
            raise ValueError(
                f"line {start + 1} could be data, or columns named by numbers. "
                "Pass header=True or header=False"
            )
    else:
        start = head + 1
        while start < len(rows) and not count(is_number, rows[start]):
            if "".join(rows[start]).strip("-") and not count(is_word, rows[start]):
                break  # a row of missing values, not of units
            start += 1
    names = None if head is None else _names(rows[head], width, sep)
    cells = [cell for row in rows[start:] for cell in row]
    widest = max([width, len(names or []), *map(len, rows[start:])])
    return Layout(sep, names, start, widest, decimal_mark(cells[:: len(cells) // 200 | 1]))


def _split(lines: list[str], sep: str) -> list[Row]:
    if sep == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif not any(sep in line for line in lines):
        return [[line.strip()] for line in lines]
    # Line by line, so that a stray quote in a title cannot swallow the table.
    rows = (next(csv.reader([line], delimiter=sep, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _body(rows: list[Row]) -> tuple[int, list[Row]]:
    """The commonest number of cells in a row that holds a number, and the rows that have it."""
    rows = [row for row in rows if any(map(is_number, row))] or [row for row in rows if any(row)]
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda each: (counts[each], each), default=0)
    return width, [row for row in rows if len(row) == width]


def _tidiness(rows: list[Row]) -> tuple[bool, float]:
    """The right separator gives rows of one length, whose cells are mostly numbers."""
    width, body = _body(rows)
    share = sum(sum(map(is_number, row[:50])) / sum(map(bool, row[:50]), 1e-9) for row in body)
    return width > 1 and share > 0, round(share, 6)


def _counts_up(cells: Row) -> bool:
    """Whether cells read 0, 1, 2, …, as pandas names columns, or are a run of years."""
    if len(cells) < 2 or not cells[0].isdecimal():
        return False
    first = int(cells[0])
    run = cells == [str(first + k) for k in range(len(cells))]
    return run and (1900 < first < 2100 or (first == 0 and len(cells) > 2))


def _names(row: Row, width: int, sep: str) -> Row:
    if row[0] == "#" and len(row) > width:  # NumPy writes its header as a comment
        row = row[1:]
    row = [row[0].removeprefix("# "), *row[1:]]
    if sep == " " and len(row) > width:
        raise ValueError(
            f"its header has {len(row)} words for {width} columns. Put names with spaces in "
            "quotes, or pass header=False and choose columns by position"
        )
    return row
