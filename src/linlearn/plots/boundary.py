"""A classifier on two features: its regions, its boundary and its mistakes."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from ..scorer import LinearScorer
from ..support.labels import as_labels, to_signs
from .common import (
    MARKERS,
    axes,
    colour,
    is_pipeline,
    legend,
    named_like,
    plain,
    scorer_of,
)
from .inputs import Inputs, has_map, inputs_of, note_gaps

BREAK = np.full((1, 2), np.nan)


def decision_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The samples on the regions that a model gives each class, with its mistakes ringed.

    Two classes also get the weight vector and the margin: where the score is ±1 for an SVM, and
    otherwise at the nearest sample, if none is a mistake. A feature map curves these lines.

    Args:
        model: A classifier, a `LinearScorer` or a `Step`; or a pipeline that ends in one.
        X: (samples, 2).
        y: Their labels.
        ax: The axes to draw on.
    """
    scorer = None if is_pipeline(model) else scorer_of(model)
    inputs, classes = two_columns(scorer, X), model.classes_ if scorer is None else scorer.labels
    ax = axes(ax, (6.4, 4.4))
    draw_samples(ax, inputs, as_labels(y), classes)
    points, y = inputs.values[inputs.complete], as_labels(y)[inputs.complete]

    def predict(rows: np.ndarray) -> np.ndarray:
        return scorer.predict(rows) if scorer else model.predict(named_like(X, rows))

    grid = _grid(ax, 300)
    member = _over(grid, predict) == classes[:, None, None]
    tints = 0.82 + 0.18 * np.array([to_rgb(colour(k)) for k in range(len(classes))])
    frame = (*ax.get_xlim(), *ax.get_ylim())
    ax.imshow(
        tints[member.argmax(0)], extent=frame, origin="lower", aspect=ax.get_aspect(), gid="regions"
    )
    wrong = predict(points) != y
    if scorer is not None and len(classes) == 2:
        _draw_line(ax, scorer, points, "hinge" in str(getattr(model, "loss", "")), wrong.any())
    else:
        for region in member:
            ax.contour(*grid, region, levels=[0.5], colors="black", linewidths=0.7)
    if wrong.any():
        ring: Any = {
            "marker": "o",
            "ms": 2 * dot_size(len(y)),
            "mfc": "none",
            "mec": "black",
            "ls": "",
        }
        ax.plot(
            *points[wrong].T,
            mew=min(1, dot_size(len(y)) / 5),
            label=f"mistakes ({wrong.sum():,})",
            gid="mistakes",
            **ring,
        )
    legend(ax, outside=True)
    note_gaps(ax, inputs)
    return ax


def two_columns(scorer: LinearScorer | None, X: Any) -> Inputs:
    inputs = inputs_of(scorer, X)
    if len(inputs.columns) != 2:
        raise ValueError(
            f"A boundary is drawn on 2 features, and X has {len(inputs.columns)}. Fit a model on "
            "two of them, such as X[:, :2]; or see weight_bars, and for pictures weight_maps."
        )
    for name in (column.name for column in inputs.columns if column.levels):
        raise ValueError(f"A boundary needs two numbers, and {name!r} is a category. Use fit_line.")
    return inputs


def _grid(ax: Axes, side: int) -> np.ndarray:
    """Points all over the axes: (2, side, side)."""
    return np.stack(np.meshgrid(*(np.linspace(*x, side) for x in (ax.get_xlim(), ax.get_ylim()))))


def _over(grid: np.ndarray, function: Any) -> np.ndarray:
    """A few lines at a time, because a map may make many features of each point."""
    parts = np.array_split(grid.reshape(2, -1).T, 20)
    return np.concatenate([function(part) for part in parts]).reshape(grid.shape[1:])


def level_line(ax: Axes, scorer: LinearScorer, level: float = 0.0) -> np.ndarray:
    """Points along which the score between two classes has this value. NaN parts two pieces."""
    if not has_map(scorer):
        return line_across(ax, plane_weights(scorer), level)
    grid = _grid(ax, 150)
    scores = _over(grid, lambda points: one_row(scorer.scores(points).T))
    pieces: Any = contour_generator(grid[0], grid[1], scores).lines(level)
    return np.vstack([part for piece in pieces for part in (piece, BREAK)] or [BREAK])


def plane_weights(scorer: LinearScorer) -> np.ndarray:
    """[b, w0, w1]. The indicators of gaps, which may lie between them, are 0 on the plane."""
    encoding = scorer.phi and scorer.phi.encoding
    second = 2 + bool(encoding and encoding.used[0].has_gaps)
    return one_row(scorer.weights)[[0, 1, second]]


def dot_size(count: int) -> float:
    return float(np.clip(90 / count**0.5, 0.8, 5.5))


def draw_samples(ax: Axes, inputs: Inputs, y: np.ndarray, classes: np.ndarray) -> None:
    """A colour and a shape for each class, in a frame that later lines do not widen."""
    if classes is None or len(y) != len(inputs.values):
        raise ValueError("This plot needs a classifier, and one label for each row of X.")
    to_signs(y, classes)  # names any label that the model does not know
    points, y = inputs.values[inputs.complete], y[inputs.complete]
    ax.set(xlabel=plain(inputs.columns[0].name), ylabel=plain(inputs.columns[1].name))
    for k, label in enumerate(classes):
        style: Any = {"color": colour(k), "ms": dot_size(len(y)), "mew": 0, "zorder": 3}
        ax.plot(*points[y == label].T, MARKERS[k % len(MARKERS)], label=plain(label), **style)
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    ax.set_xlim(low[0] - 0.08 * span[0], high[0] + 0.08 * span[0])
    ax.set_ylim(low[1] - 0.08 * span[1], high[1] + 0.08 * span[1])
    ax.locator_params(nbins=6)
    # Only on equal scales does w look perpendicular to the boundary.
    ax.set_aspect("equal" if 1 / 2 < span[0] / span[1] < 2 else "auto")


def line_across(ax: Axes, weights: np.ndarray, level: float = 0.0) -> np.ndarray:
    """Three points, (3, 2), where w·x + b = level: one near the centre, and one out each side."""
    frame = np.array([ax.get_xlim(), ax.get_ylim()])
    centre, span = frame.mean(axis=1), np.ptp(frame, axis=1)
    w = weights[1:] * span  # in units of the frame
    if not w.any():
        return np.full((3, 2), np.nan)
    middle = w * (level - weights[0] - weights[1:] @ centre) / (w @ w)
    along = np.array([-w[1], w[0]]) / np.hypot(*w)
    return centre + span * (middle + np.outer([-1, 0, 1], along))


def weight_arrow(ax: Axes, weights: np.ndarray) -> tuple[Any, Any]:
    """The tail and the tip of an arrow that stands on the boundary and points along w."""
    span, tail = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1), line_across(ax, weights)[1]
    return tail, tail + 0.18 * weights[1:] / (np.hypot(*(weights[1:] / span)) or 1.0)


def one_row(weights: np.ndarray) -> np.ndarray:
    """The single score that decides between two classes."""
    return weights[0] if len(weights) == 1 else weights[1] - weights[0]


ARROW = {"arrowstyle": "-|>", "color": "black", "lw": 1.5, "shrinkA": 0}


def _draw_line(ax: Axes, scorer: LinearScorer, points: np.ndarray, svm: bool, errs: bool) -> None:
    ax.plot(*level_line(ax, scorer).T, color="black", label="boundary", gid="boundary", zorder=4)
    if svm or not errs:
        level = 1.0 if svm else np.abs(one_row(scorer.scores(points).T)).min()
        sides = np.vstack([level_line(ax, scorer, level), BREAK, level_line(ax, scorer, -level)])
        ax.plot(*sides.T, color="black", ls="--", lw=0.8, label="margin", gid="margin")
    if not has_map(scorer) and (weights := plane_weights(scorer))[1:].any():
        tail, tip = weight_arrow(ax, weights)
        ax.annotate("", tip, tail, arrowprops=ARROW, gid="w", zorder=5)
        ax.annotate("w", tip + (tip - tail) / 5, ha="center", va="center", weight="bold", zorder=5)
