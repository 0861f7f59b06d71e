"""The data by itself, before any model is fitted."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.sparse import dense
from ..datasets.dataset import Dataset
from ..datasets.preview import first_of_each, has_classes
from ..features.frames import as_frame, texts_of
from ..features.table_columns import Column
from ..support.checks import as_matrix, require_one_each
from ..support.equations import feature_name
from ..support.tagged import is_table, names_of, recipe_of
from .boundary import dot_size, draw_samples
from .common import axes, colour, legend, panels, plain
from .feature_pictures import Size
from .inputs import Inputs, note_gaps
from .pixels import show_picture, viewable

MAX_PANELS, MAX_LEVELS = 15, 12


def show_data(X: Any, y: Any = None, size: Size = None, *, ax: Any = None) -> np.ndarray:
    """Some pictures of each class; two numbers by class; or else each column against y.

    Args:
        X: Rows or a DataFrame; or a `Dataset`, which brings its own y and size.
        y: Labels or numbers, one for each row.
        size: (width, height), if the rows are pictures that do not remember it.
        ax: One axes for each panel.
    """
    if isinstance(X, Dataset):
        X, y, size = X.X, X.y if y is None else y, size or X.size
    size = size or getattr(recipe_of(X), "size", None)
    table = as_frame(X)[0] if is_table(X) else as_matrix(X)
    y_name, y = (names_of(y, "y") or ("y",))[0], None if y is None else np.asarray(y)
    if y is not None:
        require_one_each(len(table), len(y))
        if y.size != len(y):
            raise ValueError("show_data draws one target. Pass one column of y, as in y[:, 0].")
        y = y.ravel()
    if size:
        rows = first_of_each(y, len(table), 10)
        grid = panels(ax, len(rows))
        for panel, row, picture in zip(grid, rows, viewable(dense(as_matrix(X)[rows]), size)):
            show_picture(picture, "" if y is None else y[row], ax=panel)
        return grid

    total, classes = table.shape[1], np.unique(y) if has_classes(y) else None
    names = names_of(X) or [feature_name(None, j) for j in range(min(total, MAX_PANELS))]
    frame: Any = table if is_table(X) else as_frame(dense(table[:, :MAX_PANELS]))[0]
    if classes is not None and [dtype.kind in "iuf" for dtype in frame.dtypes] == [True, True]:
        inputs = Inputs([*map(Column, names)], frame.to_numpy(float, na_value=np.nan))
        ax = axes(None if ax is None else np.ravel(ax)[0])
        draw_samples(ax, inputs, y, classes)
        legend(ax, outside=True)
        note_gaps(ax, inputs)
        return np.array([ax])

    grid = panels(ax, min(total, MAX_PANELS), side=2.8)
    for j, panel in enumerate(grid):
        values = frame.iloc[:, j]
        draw = _numbers if values.dtype.kind in "iuf" else _levels
        note = draw(panel, values, y, classes)
        panel.set_title(plain(f"{names[j]}\n{note}".strip()), fontsize="medium")
        axis = panel.yaxis if draw is _numbers else panel.xaxis
        axis.set_label_text("rows" if y is None or classes is not None else plain(y_name))
    if classes is not None:
        keys = [grid[0].fill([], [], color=colour(k))[0] for k in range(len(classes))]
        grid[0].figure.legend(keys, [*map(plain, classes)], loc="outside right upper")
    if total > len(grid):
        grid[0].figure.suptitle(f"the first {len(grid)} of {total:,} columns", fontsize="medium")
    return grid


def _groups(y: Any, classes: Any, count: int) -> list[np.ndarray]:
    return [np.ones(count, bool)] if classes is None else [y == label for label in classes]


def _numbers(ax: Axes, values: Any, y: Any, classes: Any) -> str:
    """Dots against a numeric y, or a histogram stacked by class. Returns what is not drawn."""
    x = values.to_numpy(float, na_value=np.nan)
    known = np.isfinite(x)
    if y is not None and classes is None:
        ax.plot(x, y, "o", color=colour(0), ms=0.7 * dot_size(len(x)), mew=0)
    elif known.any():
        groups = [x[known & own] for own in _groups(y, classes, len(x))]
        ax.hist(groups, 20, stacked=True, color=[colour(k) for k in range(len(groups))])
    ax.locator_params(nbins=3)
    return "" if known.all() else f"({(~known).sum():,} missing)"


def _levels(ax: Axes, values: Any, y: Any, classes: Any) -> str:
    """For the commonest levels, a box of a numeric y, or a count stacked by class."""
    codes, texts = texts_of(values)
    levels, numbers = np.unique(texts, return_inverse=True)
    counts = np.bincount(codes := numbers[codes], minlength=len(levels))
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts))])
    places, before = np.arange(len(shown)), np.zeros(len(shown))
    if y is not None and classes is None:
        boxes = [y[codes == level] for level in shown]
        ax.boxplot(boxes, positions=places, orientation="horizontal", flierprops={"ms": 2})
    else:
        for k, own in enumerate(_groups(y, classes, len(codes))):
            rows = np.bincount(codes[own], minlength=len(levels))[shown]
            ax.barh(places, rows, left=before, color=colour(k))
            before = before + rows
    ax.set_yticks(places, [plain(levels[k][:18] or "(missing)") for k in shown], fontsize="small")
    ax.invert_yaxis()
    ax.locator_params(axis="x", nbins=2)
    total = np.count_nonzero(counts)
    return f"({len(shown)} of {total:,} values)" if len(shown) < total else ""
