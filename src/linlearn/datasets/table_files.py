"""Reading a table's file: its text, also from a spreadsheet, and then its rows of cells."""

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from ..core.blocks import sum_over
from .cells import split
from .layout import Layout

MAX_BYTES, ENCODINGS = 2**30, ["utf_8", "utf_16", "cp1252"]
PART_SIZE = 2**22  # bytes that one core reads at a time
NOT_A_TABLE = "not text, and not a whole .xlsx file. Unpack it, or save it as CSV"
OTHER_FORMATS = {
    rb"\A(\xd0\xcf|\x1f\x8b|PK\x03)": NOT_A_TABLE,
    rb"(?im)^@attribute\s": "ARFF. Use pd.DataFrame(scipy.io.arff.loadarff(path)[0])",
    rb"\A\S+( \d+:[-+.\de]+){2,}\s*\n": "LIBSVM. Use sklearn.datasets.load_svmlight_file(path)",
}


def read_table(path: Path, encoding: str | None, sep: str | None) -> tuple[bytes, str | None, dict]:
    """The text as UTF-8, its separator if that is known, and the sheets that are skipped."""
    is_sheet = is_zipfile(path)
    sizes = [x.file_size for x in ZipFile(path).infolist()] if is_sheet else [path.stat().st_size]
    if sum(sizes) > MAX_BYTES:
        raise ValueError("it is over the limit of 1 GB. Read it in chunks, and use partial_fit")
    if not is_sheet:
        return _as_utf8(path.read_bytes(), encoding), sep, {}
    try:  # openpyxl warns of the styles that it cannot keep
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as book:
            cells = book.parse(header=None, dtype=object, keep_default_na=False)
    except (BadZipFile, KeyError, OSError):
        raise ValueError(f"it is {NOT_A_TABLE}") from None
    others = {f"sheet {name}": "Only the first sheet is read." for name in book.sheet_names[1:]}
    return cells.to_csv(header=False, index=False, lineterminator="\n").encode(), ",", others


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    for pattern, what in OTHER_FORMATS.items():
        if re.search(pattern, data[:20_000]):
            raise ValueError(f"it is {what}")
    if encoding or not data.isascii():
        data = _decoded(data, encoding).strip("\ufeff").encode()
    if b"\0" in data:
        raise ValueError("it is not text in a known encoding. Pass encoding=, or save it as UTF-8")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    return data.strip(b"\x1a")


def _decoded(data: bytes, encoding: str | None) -> str:
    # The library would rank by how the text looks, and so may take UTF-8's "−" for three letters.
    fitting: Any = [] if encoding else from_bytes(data, threshold=1e9, cp_isolation=ENCODINGS)
    encoding = encoding or min((x.encoding for x in fitting), key=ENCODINGS.index, default="utf_8")
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it is not {encoding} text ({error}). Pass the right encoding=") from None


def read_rows(text: bytes, layout: Layout, decimal: str, gaps: set[str]) -> Any:
    """The rows that are not blank, indexed by line. A column with any odd cell stays text."""
    sep, columns = layout.sep, range(layout.widest)
    read = partial(
        pd.read_csv,
        sep=r"\s+" if sep == " " else sep,
        names=columns,
        index_col=False,
        decimal="," if decimal == "," != sep else ".",
        dtype=str if decimal == sep else None,
        na_values={j: gaps if j in layout.numeric else [""] for j in columns},
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = _in_parts(read, text, layout.start)
    except pd.errors.ParserError:
        _require_whole_rows(text, layout)
        raise
    frame.index += layout.start + 1
    frame = frame.dropna(how="all") if frame[0].hasnans else frame
    if frame.iloc[:, layout.width :].notna().any(axis=None) or frame[layout.width - 1].hasnans:
        _require_whole_rows(text, layout)
    if frame.empty:
        raise ValueError("it holds no rows of data")
    return frame.iloc[:, : layout.width]


def _in_parts(read: Callable[[Any], Any], text: bytes, start: int) -> Any:
    """A long text is cut between lines and read on every core, unless a quote may span a cut."""
    body = lines_from(text, start)
    if len(text) < 2 * PART_SIZE or text.find(b'"', body.tell()) >= 0:
        return read(body)
    first_line = body.readline()
    count = len(text) // (2 * PART_SIZE) * 2  # even, so that two cores finish together
    nearby = np.linspace(body.tell(), len(text), count, endpoint=False, dtype=int)[1:]
    cuts = {text.find(b"\n", near) + 1 for near in nearby} - {0, len(text)}
    spans = pairwise([body.tell(), *sorted(cuts), len(text)])

    def read_part(span: tuple[int, int]) -> tuple[list[Any]]:
        # Each begins with the first line, against which pandas checks the number of cells.
        part = read(io.BytesIO(first_line + memoryview(text)[slice(*span)]))
        return ([part if span[0] == body.tell() else part[1:]],)

    return pd.concat(sum_over(list(spans), read_part, heavy=True)[0], ignore_index=True)


def lines_from(text: bytes, start: int) -> io.BytesIO:
    """The text as a file, with so many lines already read. It is not copied."""
    file = io.BytesIO(text)
    for _ in range(start):
        file.readline()
    return file


def _require_whole_rows(text: bytes, layout: Layout) -> None:
    """A cell too many or too few may have shifted all the others. A lone cell is a note."""
    for line, row in enumerate(split(lines_from(text, layout.start), layout.sep), layout.start + 1):
        is_short = len(row) < layout.width and "".join(row[1:]).strip() and row[0][:1] != "#"
        if is_short or (len(row) > layout.width and "".join(row[layout.width :]).strip()):
            raise ValueError(
                f"line {line} has {'fewer' if is_short else 'more'} cells than there are columns. "
                "Name every column, write NA in gaps, and quote cells that hold the separator"
            )
