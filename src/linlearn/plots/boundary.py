"""A classifier on two features: its regions, its boundary and its mistakes."""

from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb

from ..scorer import LinearScorer
from ..support.labels import as_labels, to_signs
from .common import MARKERS, axes, colour, legend, plain
from .inputs import Inputs, has_map, inputs_of, label_axis, note_gaps
from .predictors import predictor_of

BREAK = np.full((1, 2), np.nan)
# The share of a class's colour in its region: with no probabilities, and at a probability of 1.
FLAT, SUREST = 0.18, 0.4


def decision_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The samples on the regions that a model gives each class, with its mistakes ringed.

    Two classes also get the weight vector and the margin: where the score is ±1 for an SVM, and
    otherwise at the nearest sample, if none is a mistake. A feature map curves these lines.
    Where the model gives probabilities, the regions fade as it grows unsure. An SVM's support
    vectors get a wider ring.

    Args:
        model: Anything with `predict`, or a `Step`. Only linlearn's own have a margin drawn.
        X: (samples, 2).
        y: Their labels.
        ax: The axes to draw on.
    """
    scorer, classes, predict, chances, _ = predictor_of(model, X, y, classifies=True)
    inputs = two_columns(scorer, X)
    ax = axes(ax, (6.4, 4.4))
    draw_samples(ax, inputs, as_labels(y), classes)
    support = model._support_among(X, y) if hasattr(model, "_support_among") else None
    if support is not None:
        _ring_support_vectors(ax, model, support, inputs)
    points, y = inputs.values[inputs.complete], as_labels(y)[inputs.complete]

    grid = _grid(ax, 300)
    member = _over(grid, predict) == classes[:, None, None]
    colours, depth = np.array([to_rgb(colour(k)) for k in range(len(classes))]), FLAT
    if chances:
        surest = _over(grid, lambda rows: chances(rows).max(1))
        depth = SUREST * ((surest * len(classes) - 1) / (len(classes) - 1))[..., None]
        _probability_bar(ax, classes, colours)
    shades, frame = 1 - depth * (1 - colours[member.argmax(0)]), (*ax.get_xlim(), *ax.get_ylim())
    ax.imshow(shades, extent=frame, origin="lower", aspect=ax.get_aspect(), gid="regions")
    wrong = predict(points) != y
    if scorer is not None and len(classes) == 2:
        _draw_line(ax, scorer, points, support is not None, wrong.any())
    else:
        for region in member[member.any(axis=(1, 2)) & ~member.all(axis=(1, 2))]:
            ax.contour(*grid, region, levels=[0.5], colors="black", linewidths=0.7)
    _ring(ax, points, wrong, "mistakes", 2.0, "black")
    legend(ax, outside=True)
    note_gaps(ax, inputs)
    return ax


def _ring(ax: Axes, points: np.ndarray, chosen: Any, name: str, size: float, edge: str) -> None:
    """`size` is that of a ring, in dots."""
    if chosen.any():
        dot, label = dot_size(len(points)), f"{name} ({chosen.sum():,})"
        ring: Any = {"ms": size * dot, "mew": min(1, dot / 5), "mfc": "none", "mec": edge}
        ax.plot(*points[chosen].T, "o", label=label, gid=name, **ring)


def _ring_support_vectors(ax: Axes, model: Any, rows: np.ndarray, inputs: Inputs) -> None:
    """Only the rows that it was fitted on can be called support vectors."""
    is_own = hasattr(model, "support_") and np.array_equal(rows, model.support_)
    name = "support vectors" if is_own else "within the margin"
    chosen = np.isin(np.flatnonzero(inputs.complete), rows)
    _ring(ax, inputs.values[inputs.complete], chosen, name, 2.8, colour(6))


def _probability_bar(ax: Axes, classes: np.ndarray, colours: np.ndarray) -> None:
    """The key to the shading, under the legend."""
    deepest, lowest = 1 - SUREST * (1 - colours), 0.0
    shades, label = [deepest[0], "white", deepest[1]], f"probability of {plain(classes[1])}"
    if len(classes) > 2:
        shades, label, lowest = ["white", str(1 - SUREST)], "highest probability", 1 / len(classes)
    key = ScalarMappable(Normalize(lowest, 1), LinearSegmentedColormap.from_list("", shades))
    ax.figure.colorbar(key, cax=ax.inset_axes((1.04, 0, 0.04, 0.45)), label=label)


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
    """[b, w0, w1]. Any other features, such as those of missing values, are 0 on the plane."""
    encoding = scorer.phi and scorer.phi.encoding
    kinds = encoding.kinds if encoding else ["number"] * 2
    return one_row(scorer.weights)[[0, *(1 + j for j, x in enumerate(kinds) if x == "number")]]


def dot_size(count: int) -> float:
    return float(np.clip(90 / count**0.5, 0.8, 5.5))


def draw_samples(ax: Axes, inputs: Inputs, y: np.ndarray, classes: np.ndarray) -> None:
    """A colour and a shape for each class, in a frame that later lines do not widen."""
    if classes is None or len(y) != len(inputs.values):
        raise ValueError("This plot needs a classifier, and one label for each row of X.")
    to_signs(y, classes)  # names any label that the model does not know
    points, y = inputs.values[inputs.complete], y[inputs.complete]
    for k, label in enumerate(classes):
        style: Any = {"color": colour(k), "ms": dot_size(len(y)), "mew": 0, "zorder": 3}
        ax.plot(*points[y == label].T, MARKERS[k % len(MARKERS)], label=plain(label), **style)
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    ax.set_xlim(low[0] - 0.08 * span[0], high[0] + 0.08 * span[0])
    ax.set_ylim(low[1] - 0.08 * span[1], high[1] + 0.08 * span[1])
    ax.locator_params(nbins=6)
    for axis, column in zip((ax.xaxis, ax.yaxis), inputs.columns):
        label_axis(axis, column)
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
