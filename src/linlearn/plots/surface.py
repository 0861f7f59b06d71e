"""Contours of the squared loss, with the paths that descend it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.moments import summarise
from ..penalties import sparing_the_bias
from ..regression import LinearRegression, normal_equations
from ..scorer import LinearScorer
from ..solvers.least_squares import LeastSquares
from .common import axes, axis_name, by_name, colour, legend, path_of, watch


def loss_surface(runs: Any, X: Any, y: Any, init: Any = None, *, ax: Axes | None = None) -> Axes:
    """Contours of the loss, and the path of each run.

    With one feature the axes are w and b. With two they are the two weights, and the height is
    that of the best b for them.

    Args:
        runs: A `LinearRegression`, or several as a list or a dict by name. A fitted one shows
            its history. An unfitted one is trained on a copy, and may diverge.
        X: (samples, 1) or (samples, 2).
        y: One output.
        init: A `LinearScorer` from which the unfitted runs start.
        ax: The axes to draw on.
    """
    runs, paths = by_name(runs), {}
    scorer, problem = least_squares_of(next(iter(runs.values())), X, y)
    for name, model in runs.items():
        if model.__sklearn_is_fitted__():
            paths[name or "path"] = model.history_.weights
            continue
        steps, diverged = watch(model, X, y, init, 500)
        name = (name or "path") + " (diverges)" * diverged
        path = path_of(steps)
        paths[name] = path[:4] if diverged else path  # enough to see it climb
    ax = axes(ax, (6.4, 4.4))
    draw_contours(ax, scorer, problem, np.concatenate(list(paths.values())))
    for k, (name, path) in enumerate(paths.items()):
        style: Any = {"color": colour(k), "lw": 1.2, "ms": 5, "zorder": 4 - k / len(paths)}
        ax.plot(*on_plane(path).T, ".-", label=name, gid="path", **style)
    legend(ax)
    return ax


def least_squares_of(model: Any, X: Any, y: Any) -> tuple[LinearScorer, LeastSquares]:
    if not isinstance(model, LinearRegression):
        raise TypeError("The loss surface is drawn for ll.LinearRegression.")
    scorer, objective = model._read(X, y, getattr(model, "scorer_", None))
    if scorer.W.shape not in ((1, 1), (1, 2)):
        raise ValueError(
            "A surface has room for one output and one or two features; this data has "
            f"{len(scorer.W)} and {scorer.W.shape[1]}. Choose columns, as in X[:, :1] and y[:, 0]."
        )
    objective.l2 = sparing_the_bias(model.l2, scorer.W.shape[1])
    return scorer, LeastSquares(objective, summarise(objective.X, objective.targets))


def on_plane(weights: np.ndarray) -> np.ndarray:
    """Weights (…, 1, 1 + features) as points: (w, b) for one feature, (w0, w1) for two."""
    return weights[..., 0, ::-1] if weights.shape[-1] == 2 else weights[..., 0, 1:]


def draw_contours(
    ax: Axes, scorer: LinearScorer, problem: LeastSquares, visited: np.ndarray
) -> None:
    """Contours in a frame that holds the optimum and the visited weights."""
    solution = normal_equations(problem)
    points = on_plane(np.array([solution, *visited]))
    span = np.ptp(points, axis=0)
    span = np.where(span > 0, span, np.abs(points[0]) + 1)
    room = 0.15 * span
    if span.max() < 4 * span.min():  # on equal scales, round contours look round
        room = 0.65 * span.max() - span / 2
        ax.set_aspect("equal")
    low, high = points.min(axis=0) - room, points.max(axis=0) + room
    u, v = np.meshgrid(*np.linspace(low, high, 250).T)
    # The loss is a parabola, so the change in its slope along two directions gives all of it.
    mean = problem.mean_x
    moves = np.eye(2)[::-1] if problem.d == 1 else np.column_stack([-mean, np.eye(2)])
    slope = problem.evaluate(solution).gradient[0]
    H = (
        np.array([problem.evaluate(solution + move).gradient[0] - slope for move in moves])
        @ moves.T
    )
    offset = np.stack([u, v], axis=-1) - points[0]
    height = problem.loss(solution) + offset @ (moves @ slope) + np.vecdot(offset @ H, offset) / 2
    levels = height.min() + np.ptp(height) * np.geomspace(1e-4, 1, 12)
    ax.contour(u, v, height, levels, colors="0.75", linewidths=0.8).set_gid("surface")
    ax.plot(*points[0], "*", color="black", ms=11, label="optimum", gid="optimum", zorder=5)
    names = [f"weight of {axis_name(scorer, j)}" for j in range(problem.d)] + ["b"]
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=names[0], ylabel=names[1])
