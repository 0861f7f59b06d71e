"""Reading a table's file: its text, and then its rows of cells."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from .cells import Source, split
from .layout import Layout
from .spreadsheets import read_sheet

MAX_BYTES, ENCODINGS = 2**30, ["utf_8", "utf_16", "cp1252"]
QUOTED = re.compile(rb'(?<![^,;|\t\n])"(?:[^"]|"")*+"(?![^,;|\t\n])')  # a whole cell
# Another alphabet, read as Windows-1252, makes whole words of accented letters, or long runs.
NOT_WESTERN = re.compile(r"(?<![A-Za-z])[¡¢¤-ÿ]{2,}+(?![A-Za-z])|[À-ÿ]{4}")
NOT_A_TABLE = "not text, and not a whole .xlsx file. Unpack it, or save it as CSV"
OTHER_FORMATS = {
    rb"\A(\xd0\xcf|\x1f\x8b|PK\x03)": NOT_A_TABLE,
    rb"\AMATLAB \d\.\d MAT-file": "a MATLAB file. Use scipy.io.loadmat(path)",
    rb"(?im)^@attribute\s": "ARFF. Use pd.DataFrame(scipy.io.arff.loadarff(path)[0])",
    rb"\A\S+( \d+:[-+.\de]+){2,}\s*\n": "LIBSVM. Use sklearn.datasets.load_svmlight_file(path)",
}


def read_table(path: Path, encoding: str | None, sep: str | None, decimal: str | None) -> Source:
    is_sheet = is_zipfile(path)
    sizes = [x.file_size for x in ZipFile(path).infolist()] if is_sheet else [path.stat().st_size]
    if sum(sizes) > MAX_BYTES:
        raise ValueError("it is over the limit of 1 GB. Read it in chunks, and use partial_fit")
    if not is_sheet:
        text = _as_utf8(data := path.read_bytes(), encoding)
        if b"\r" in text and re.search(rb"\r(?!\n)", text):  # as old Macs ended a line
            text = re.sub(rb"\r\n?", b"\n", text)
        cleaned = _with_a_row_on_each_line(lines := text.replace(b"\r", b""))
        return Source(
            cleaned, sep, decimal, file=path if text == data and cleaned is lines else None
        )
    try:
        source = read_sheet(path, decimal)
    except (BadZipFile, KeyError, OSError):
        raise ValueError(f"it is {NOT_A_TABLE}") from None
    return source._replace(text=QUOTED.sub(_on_one_line, source.text))


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    for pattern, what in OTHER_FORMATS.items():
        if re.search(pattern, data[:20_000]):
            raise ValueError(f"it is {what}")
    if encoding or not data.isascii():
        data = _decoded(data, encoding).strip("\ufeff").encode()
    if b"\0" in data:
        raise ValueError("it is not text in a known encoding. Pass encoding=, or save it as UTF-8")
    return data.strip(b"\x1a")


def _decoded(data: bytes, given: str | None) -> str:
    # The library would rank by how the text looks, and so may take UTF-8's "−" for three letters.
    fitting: Any = [] if given else from_bytes(data, threshold=1e9, cp_isolation=ENCODINGS)
    encoding = given or min((x.encoding for x in fitting), key=ENCODINGS.index, default="utf_8")
    try:
        text = data.decode(encoding)
        if not given and encoding == "cp1252" and (garbled := NOT_WESTERN.search(text)):
            raise UnicodeError(f"it would hold {garbled[0]!r}")
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it is not {encoding} text ({error}). Pass the right encoding=") from None
    return text


def _with_a_row_on_each_line(text: bytes) -> bytes:
    """A quoted cell may span lines, unless those lines are whole rows: then its quotes are text."""
    characters = np.frombuffer(text if b'"' in text else b"", np.uint8)
    quotes, ends = (np.flatnonzero(characters == ord(each)) for each in '"\n')
    if not len(open_ends := np.flatnonzero(np.searchsorted(quotes, ends) % 2)):
        return text
    lines = text.split(b"\n")
    spanned = [line for line in lines[max(open_ends[0] - 1, 0) : open_ends[-1] + 2] if line]
    # Between commas, two lines of one cell can easily look like two rows.
    for sep in [b"\t", b",", b";"][: 3 if len(open_ends) > 1 else 1]:
        if sep in spanned[0] and len({line.count(sep) for line in spanned}) == 1:
            rows = (line.split(sep) for line in lines)
            return b"\n".join(sep.join(map(_quoted, row)) for row in rows)
    return QUOTED.sub(_on_one_line, text)


def _on_one_line(cell: re.Match[bytes]) -> bytes:
    return b" ".join(cell[0].splitlines())


def _quoted(cell: bytes) -> bytes:
    return b'"%s"' % cell.replace(b'"', b'""') if cell.count(b'"') % 2 else cell


def read_rows(source: Source, layout: Layout, missing: set[str], texts: Any = ()) -> Any:
    """The rows that are not blank, indexed by line. `texts` and any odd columns stay text."""
    text, decimal, sep, columns = source.text, source.decimal, layout.sep, range(layout.widest)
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
                dtype=dict.fromkeys(columns if decimal == sep else texts, str) or None,
                na_values={j: missing if j in layout.numeric else [""] for j in columns},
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


def cells_with_marks(text: bytes, layout: Layout) -> Iterator[str]:
    """The cells of the data; or none, if no cell can hold a decimal mark."""
    if b"." in text or (b'"' if layout.sep == "," else b",") in text:
        yield from chain.from_iterable(split(lines_from(text, layout.start), layout.sep))


def lines_from(text: bytes, start: int) -> io.BytesIO:
    """The text as a file, with so many lines already read. It is not copied."""
    file = io.BytesIO(text)
    for _ in range(start):
        file.readline()
    return file


def _require_whole_rows(text: bytes, layout: Layout) -> None:
    """A cell too many or too few may have shifted all the others. A lone cell is a note."""
    for line, row in enumerate(split(lines_from(text, layout.start), layout.sep), layout.start + 1):
        is_short = len(row) < layout.width and "".join(row[1:]).strip() and row[0][:2] != "# "
        if is_short or (len(row) > layout.width and "".join(row[layout.width :]).strip()):
            raise ValueError(
                f"line {line} has {'fewer' if is_short else 'more'} cells than there are columns. "
                "Name every column, write NA in empty cells, and quote any that hold the separator"
            )
