"""A classifier on two features: its regions, its boundary and its mistakes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from ..core.finite import require_finite
from ..estimator.labels import as_labels, to_signs
from ..scorer import LinearScorer
from ..support.checks import as_matrix
from ..support.tagged import names_of
from .common import (
    MARKERS,
    axes,
    axis_name,
    colour,
    is_pipeline,
    legend,
    named_like,
    plain,
    scorer_of,
)


def decision_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The samples on the regions that a model gives each class, with its mistakes ringed.

    Two classes also get the weight vector and the margin: where the score is ±1 for an SVM, and
    otherwise at the nearest sample, if none is a mistake.

    Args:
        model: A classifier, a `LinearScorer` or a `Step`; or a pipeline that ends in one.
        X: (samples, 2).
        y: Their labels.
        ax: The axes to draw on.
    """
    scorer = None if is_pipeline(model) else scorer_of(model)
    points = two_columns(X if scorer is None else scorer.rows(X)[0])
    classes = model.classes_ if scorer is None else scorer.labels
    y, ax = as_labels(y), axes(ax, (6.4, 4.4))
    draw_samples(ax, points, y, classes)

    def predict(rows: np.ndarray) -> np.ndarray:
        return scorer.predict(rows) if scorer else model.predict(named_like(X, rows))

    grid = np.stack(np.meshgrid(np.linspace(*ax.get_xlim(), 300), np.linspace(*ax.get_ylim(), 300)))
    member = predict(grid.reshape(2, -1).T).reshape(300, 300) == classes[:, None, None]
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
    names = [plain(name) for name in names_of(X) or ("x0", "x1")]
    names = [axis_name(scorer, j) for j in (0, 1)] if scorer and scorer.feature_names else names
    ax.set(xlabel=names[0], ylabel=names[1])
    legend(ax, outside=True)
    return ax


def two_columns(X: Any) -> np.ndarray:
    points = as_matrix(X).astype(float)
    if points.shape[1] != 2:
        raise ValueError(
            f"A boundary is drawn on 2 features, and X has {points.shape[1]}. Fit a model on two "
            "of them, such as X[:, :2]; for pictures, see weight_maps."
        )
    require_finite(points)
    return points


def dot_size(count: int) -> float:
    return float(np.clip(90 / count**0.5, 0.8, 5.5))


def draw_samples(ax: Axes, points: np.ndarray, y: np.ndarray, classes: np.ndarray) -> None:
    """A colour and a shape for each class, in a frame that later lines do not widen."""
    if classes is None or len(y) != len(points):
        raise ValueError("This plot needs a classifier, and one label for each row of X.")
    to_signs(y, classes)  # names any label that the model does not know
    for k, label in enumerate(classes):
        style: Any = {"color": colour(k), "ms": dot_size(len(y)), "mew": 0, "zorder": 3}
        ax.plot(*points[y == label].T, MARKERS[k % len(MARKERS)], label=plain(label), **style)
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    ax.set_xlim(low[0] - 0.08 * span[0], high[0] + 0.08 * span[0])
    ax.set_ylim(low[1] - 0.08 * span[1], high[1] + 0.08 * span[1])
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
    weights = one_row(scorer.weights)
    ax.plot(*line_across(ax, weights).T, color="black", label="boundary", gid="boundary", zorder=4)
    if svm or not errs:
        level = 1.0 if svm else np.abs(points @ weights[1:] + weights[0]).min()
        sides: Any = [
            line_across(ax, weights, level),
            [[np.nan] * 2],
            line_across(ax, weights, -level),
        ]
        ax.plot(*np.vstack(sides).T, color="black", ls="--", lw=0.8, label="margin", gid="margin")
    if weights[1:].any():
        tail, tip = weight_arrow(ax, weights)
        ax.annotate("", tip, tail, arrowprops=ARROW, gid="w", zorder=5)
        ax.annotate("w", tip + (tip - tail) / 5, ha="center", va="center", weight="bold", zorder=5)
