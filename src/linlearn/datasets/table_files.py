"""Reading a table's file: its text, also from a spreadsheet, and then its rows of cells."""

import io
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

import pandas as pd
from charset_normalizer import from_bytes

from .cells import split
from .layout import Layout

MAX_BYTES, ENCODINGS = 2**30, ["utf_8", "utf_16", "cp1252"]
QUOTED = re.compile(rb'(?<![^,;|\t\n])"(?:[^"]|"")*+"(?![^,;|\t\n])')  # a whole cell
NOT_A_TABLE = "not text, and not a whole .xlsx file. Unpack it, or save it as CSV"
OTHER_FORMATS = {
    rb"\A(\xd0\xcf|\x1f\x8b|PK\x03)": NOT_A_TABLE,
    rb"(?im)^@attribute\s": "ARFF. Use pd.DataFrame(scipy.io.arff.loadarff(path)[0])",
    rb"\A\S+( \d+:[-+.\de]+){2,}\s*\n": "LIBSVM. Use sklearn.datasets.load_svmlight_file(path)",
}


class Source(NamedTuple):
    text: bytes  # UTF-8, with \n at the end of each line
    sep: str | None  # if it is known
    skipped: dict[str, str]  # the other sheets
    file: Path | None = None  # if it holds the same lines: pandas reads only files on every core


def read_table(path: Path, encoding: str | None, sep: str | None) -> Source:
    is_sheet = is_zipfile(path)
    sizes = [x.file_size for x in ZipFile(path).infolist()] if is_sheet else [path.stat().st_size]
    if sum(sizes) > MAX_BYTES:
        raise ValueError("it is over the limit of 1 GB. Read it in chunks, and use partial_fit")
    if not is_sheet:
        text = _as_utf8(data := path.read_bytes(), encoding)
        if b"\r" in text and re.search(rb"\r(?!\n)", text):  # as old Macs ended a line
            return Source(re.sub(rb"\r\n?", b"\n", text), sep, {})
        return Source(text.replace(b"\r", b""), sep, {}, path if text == data else None)
    try:  # openpyxl warns of the styles that it cannot keep
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as book:
            cells = book.parse(header=None, dtype=object, keep_default_na=False)
    except (BadZipFile, KeyError, OSError):
        raise ValueError(f"it is {NOT_A_TABLE}") from None
    others = {f"sheet {name}": "Only the first sheet is read." for name in book.sheet_names[1:]}
    text = cells.to_csv(header=False, index=False, lineterminator="\n").encode()
    return Source(text, ",", others)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    for pattern, what in OTHER_FORMATS.items():
        if re.search(pattern, data[:20_000]):
            raise ValueError(f"it is {what}")
    if encoding or not data.isascii():
        data = _decoded(data, encoding).strip("\ufeff").encode()
    if b"\0" in data:
        raise ValueError("it is not text in a known encoding. Pass encoding=, or save it as UTF-8")
    return data.strip(b"\x1a")


def _decoded(data: bytes, encoding: str | None) -> str:
    # The library would rank by how the text looks, and so may take UTF-8's "−" for three letters.
    fitting: Any = [] if encoding else from_bytes(data, threshold=1e9, cp_isolation=ENCODINGS)
    encoding = encoding or min((x.encoding for x in fitting), key=ENCODINGS.index, default="utf_8")
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it is not {encoding} text ({error}). Pass the right encoding=") from None


def with_a_row_on_each_line(source: Source) -> Source:
    text = QUOTED.sub(lambda cell: cell[0].replace(b"\n", b" "), source.text)
    return source._replace(text=text, file=None)


def read_rows(source: Source, layout: Layout, decimal: str, gaps: set[str]) -> Any:
    """The rows that are not blank, indexed by line. A column with any odd cell stays text."""
    text, sep, columns = source.text, layout.sep, range(layout.widest)
    body = lines_from(text, layout.start)
    # While pandas skips lines it heeds their quotes, so a stray one would swallow some rows.
    file = source.file if b'"' not in QUOTED.sub(b"", text[: body.tell()]) else None
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                file or body,
                skiprows=layout.start if file else 0,
                compression=None,
                sep=r"\s+" if sep == " " else sep,
                names=columns,
                index_col=False,
                decimal="," if decimal == "," != sep else ".",
                dtype=str if decimal == sep else None,
                na_values={j: gaps if j in layout.numeric else [""] for j in columns},
                keep_default_na=False,
                skipinitialspace=text.find(b" ", body.tell()) >= 0,  # it takes a fifth longer
                skip_blank_lines=False,
            )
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
