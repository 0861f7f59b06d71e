"""What a notebook shows of a dataset: its first rows or pictures, and its class counts."""

import base64
import io
from html import escape
from typing import Any

import numpy as np

from ..support.equations import shortened
from ..support.tagged import is_table, names_of

ROWS, COLUMNS, PICTURES, PICTURE_WIDTH = 5, 20, 10, 64
MOST_CLASSES = 10  # more different numbers than this are a quantity


def has_classes(y: Any) -> bool:
    if np.ndim(y) != 1:
        return False
    if y.dtype.kind not in "iuf":
        return True
    return not (y % 1).any() and len(np.unique(y)) <= min(MOST_CLASSES, max(2, len(y) // 2))


def first_of_each(y: Any, rows: int, count: int) -> np.ndarray:
    """The first row of each class, then the second of each, and so on."""
    if not has_classes(y):
        return np.arange(min(count, rows))
    order = np.argsort(y, kind="stable")
    places = np.arange(rows) - np.searchsorted(y[order], y[order])
    return order[np.argsort(places, kind="stable")[:count]]


def as_html(data: Any) -> str:
    lines = [repr(data)]
    if has_classes(data.y):
        counts = zip(*np.unique(np.asarray(data.y), return_counts=True))
        lines.append("classes: " + shortened([f"{label} ({n:,})" for label, n in counts], 20))
    if data.skipped:
        lines.append("skipped: " + shortened([*map(str, data.skipped)], 5))
    text, shown = escape("\n".join(lines)), _pictures(data) if data.size else _rows(data)
    # The classes keep a notebook from reading a $ in the data as the start of a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><pre>{text}</pre>{shown}</div>'


def _rows(data: Any) -> str:
    import pandas as pd

    head = data.X.head(ROWS) if is_table(data.X) else pd.DataFrame(np.asarray(data.X[:ROWS]))
    parts = {"X": head.set_axis(names_of(data.X) or names_of(head), axis=1)}
    if data.y is not None:
        parts["y"] = pd.DataFrame(np.asarray(data.y[:ROWS]), head.index)
        parts["y"].columns = data.target_names or [""] * parts["y"].shape[1]
    return pd.concat(parts, axis=1).to_html(max_cols=COLUMNS)


def _pictures(data: Any) -> str:
    from PIL import Image

    from ..features.vectors import vector_to_image  # here, so that a table needs no OpenCV

    figures = []
    for row in first_of_each(data.y, len(data), PICTURES):
        pixels, png = vector_to_image(data.X[row], data.size).astype(np.uint8), io.BytesIO()
        Image.fromarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels).save(png, "PNG")
        label = "" if data.y is None else str(data.y[row])
        figures.append(
            '<figure style="display: inline-block; margin: 4px; text-align: center">'
            f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}" '
            f'width="{PICTURE_WIDTH}" style="image-rendering: pixelated">'
            f"<figcaption>{escape(label)}</figcaption></figure>"
        )
    return "".join(figures)
