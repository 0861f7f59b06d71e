"""Weights, samples and explanations, shown as pictures."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from ..estimator.labels import as_labels, to_signs
from ..features.decoding import read_image
from ..features.vectors import vector_to_image
from ..scorer import LinearScorer, margins
from .common import axes, colour, panels, plain, scorer_of

Size = tuple[int, int] | None
MAX_MAPS = 100


def show_picture(picture: Any, title: Any = "", *, ax: Axes | None = None) -> Axes:
    """A path, a Pillow image, or a grey or BGR array, in its true colours."""
    pixels, ax = read_image(picture), axes(ax, (4, 3.4))
    ax.imshow(pixels[..., ::-1])
    ax.set(xticks=[], yticks=[])
    ax.set_title(plain(title), fontsize="medium")
    return ax


def weight_maps(model: Any, size: Size = None, *, ax: Any = None) -> np.ndarray:
    """Each row of W as a picture, all on one scale that is centred at zero.

    For grey pictures, red pixels raise the score and blue ones lower it. For colour pictures,
    mid-grey is zero, and each map shows the colours that raise its score.

    Args:
        model: A fitted model, a `LinearScorer` or a `Step`.
        size: (width, height); by default the model's own, or a square.
        ax: One axes for each row of W.
    """
    scorer = scorer_of(model)
    maps = vector_to_image(scorer.W, size_of(scorer, size))
    if len(maps) > MAX_MAPS:
        raise ValueError(f"{len(maps)} maps are too many to read; the limit is {MAX_MAPS}.")
    grid, limit = panels(ax, len(maps)), colour_limit(maps)
    for panel, values, name in zip(grid, maps, scorer.score_names):
        image = signed_picture(panel, values, limit)
        panel.set_title(plain(name), fontsize="medium")
    if maps.ndim == 3:
        grid[0].figure.colorbar(image, ax=list(grid), label="weight", extend="both", shrink=0.8)
    return grid


def explain_prediction(model: Any, x: Any, size: Size = None, *, ax: Any = None) -> np.ndarray:
    """Three panels: a picture, its scores, and its pixels for and against the prediction.

    `x` is one vector; or a picture, if the model knows how to read one.
    """
    scorer = scorer_of(model)
    rows, size = scorer.rows(x)[0], size_of(scorer, size)
    if len(rows) != 1 or scorer.labels is None:
        raise ValueError("explain_prediction shows one picture, as a classifier sees it.")
    explanation, label = scorer.explain(rows[0]), scorer.predict(rows[0])
    scores, names = explanation.scores, np.array([plain(name) for name in scorer.score_names])
    # With a single score, the pixels that lower it speak for the first class.
    shares = explanation.shares[scores.argmax()] * (1 if len(scores) > 1 or scores[0] > 0 else -1)
    left, middle, right = grid = panels(ax, 3, side=2.7)

    show_picture(_viewable(rows, size)[0], f"predicted: {label}", ax=left)
    shown = np.sort(np.argsort(-scores)[:10])
    colours = [colour(int(scores[k] == scores.max())) for k in shown]
    middle.barh(range(len(shown)), scores[shown], color=colours, tick_label=names[shown])
    middle.axvline(0, color="black", lw=0.8)
    middle.set(xlabel="score", ylim=(len(shown) - 0.3, -0.7))
    middle.locator_params(axis="x", nbins=2)
    if len(scores) == 1:
        reach, (low, high) = 1.2 * abs(scores[0]) or 1.0, map(plain, scorer.labels)
        middle.set(xlim=(-reach, reach), ylim=(-1.5, 1.5), yticks=[])
        middle.set_title(f"← {low}  |  {high} →", fontsize="medium")
    by_pixel = np.atleast_3d(vector_to_image(shares, size)).sum(axis=2)
    image = signed_picture(right, by_pixel, colour_limit(by_pixel))
    right.set_title(plain(f"red: for {label}\nblue: against"), fontsize="medium")
    right.figure.colorbar(image, ax=right, label="weight × pixel", shrink=0.7, extend="both")
    return grid


def worst_mistakes(
    model: Any, X: Any, y: Any, size: Size = None, *, count: int = 10, ax: Any = None
) -> np.ndarray:
    """The `count` pictures that the model gets wrong by the widest margin."""
    scorer, y = scorer_of(model), as_labels(y)
    X, size = scorer.rows(X)[0], size_of(scorer, size)
    scores = scorer.scores(X)
    if scores.shape[1] == 2:
        scores = np.diff(scores)
    margin = margins(scores, to_signs(y, scorer.labels))
    worst = np.argsort(margin)[:count]
    worst = worst[scorer.predict(X[worst]) != y[worst]]
    grid = panels(ax, max(1, len(worst)))
    if not len(worst):
        grid[0].text(0.5, 0.5, "no mistakes", ha="center")
        grid[0].set_axis_off()
        return grid
    for panel, row, picture in zip(grid, worst, _viewable(X[worst], size)):
        show_picture(picture, f"true: {y[row]}\npredicted: {scorer.predict(X[row])}", ax=panel)
        panel.title.set_fontsize("small")
    return grid


def size_of(scorer: LinearScorer, size: Size) -> tuple[int, int]:
    if size is not None or scorer.recipe:
        return scorer.recipe.size if size is None else size
    d = scorer.W.shape[1]
    side = math.isqrt(d if math.isqrt(d) ** 2 == d else d // 3)
    if d not in (side**2, 3 * side**2):
        raise ValueError(f"{d} features are not a square picture. Pass size=(width, height).")
    return side, side


def colour_limit(values: np.ndarray) -> float:
    """The end of the scale. The few largest values go past it, or they would bleach the rest."""
    return float(np.quantile(np.abs(values[values != 0]), 0.99)) if values.any() else 1.0


def signed_picture(ax: Axes, values: np.ndarray, limit: float) -> AxesImage:
    ax.set(xticks=[], yticks=[])
    return ax.imshow(signed_pixels(values, limit), cmap="RdBu_r", vmin=-limit, vmax=limit)


def signed_pixels(values: np.ndarray, limit: float) -> np.ndarray:
    return values if values.ndim == 2 else np.clip(0.5 + values[..., ::-1] / limit / 2, 0, 1)


def _viewable(rows: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Rows as pictures. Unless they are bytes, their scale is unknown, and so is stretched."""
    if rows.dtype != np.uint8:
        rows = rows.astype(float)
        rows = np.rint((rows - rows.min()) * (255 / (np.ptp(rows) or 1))).astype(np.uint8)
    return vector_to_image(rows, size)
