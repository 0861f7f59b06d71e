"""Why a model predicts what it does, for a picture or for a row of a table."""

from typing import Any

import numpy as np

from ..core.sparse import dense
from ..features.frames import as_frame, is_labelled
from ..scorer import LinearScorer, margins, winners
from ..support.checks import as_numbers, as_rows, require_one_each
from ..support.equations import number
from ..support.labels import as_labels, to_signs
from .bars import score_bars, share_bars
from .common import panels, plain, scorer_of
from .feature_pictures import Size, as_pictures, part_shown, placed_part, size_of, takes_pictures
from .inputs import has_map
from .pixels import colour_limit, show_picture, signed_picture, viewable


def explain_prediction(model: Any, x: Any, size: Size = None, *, ax: Any = None) -> np.ndarray:
    """What speaks for one sample's prediction, and what against it.

    A picture gets three panels: itself, its scores, and its pixels for and against. A row of a
    table gets its scores and its features' shares; for a regression, each output's shares.

    Args:
        model: A fitted model, a `LinearScorer` or a `Step`.
        x: One row, as a vector, a Series or a dict; or a picture, if the model can read one.
        size: (width, height), for a picture whose size the model does not know.
        ax: One axes for each panel.
    """
    scorer = scorer_of(model)
    x = _decoded(scorer, x)
    if len(rows := scorer.rows(x)[0]) != 1:
        raise ValueError("explain_prediction shows one picture or row. Pass one, as in X.iloc[0].")
    features, scores = dense(rows)[0], scorer.on_features().scores(rows)[0]
    if scorer.labels is None:
        grid = panels(ax, len(scores), side=3.8)
        for panel, name, w, score in zip(grid, scorer.score_names, scorer.weights, scores):
            share_bars(panel, scorer, features, w, 12)
            panel.set_title(plain(f"{name} = {number(score, 5)}"), fontsize="medium")
        return grid

    label = scorer.on_features().predict(features)
    weights = _class_weights(scorer, label)
    is_picture = takes_pictures(scorer, rows, size)
    grid = panels(ax, 2 + is_picture, side=2.7 if is_picture else 3.6)
    score_bars(grid[-2], scorer, scores)
    right = grid[-1]
    if is_picture:
        show_picture(_pictures(scorer, x, [0], size)[0], f"predicted: {label}", ax=grid[0])
    if is_picture and placed_part(scorer):
        shares = as_pictures(scorer, (weights[1:] * features)[None], size)[0]
        shares = np.atleast_3d(shares).sum(axis=2)
        image = signed_picture(right, shares, colour_limit(shares))
        unit = "feature" if has_map(scorer) else "pixel"
        right.figure.colorbar(image, ax=right, label=f"weight × {unit}", shrink=0.7, extend="both")
        right.set_xlabel(part_shown(scorer))
    else:
        share_bars(right, scorer, features, weights, 12)
    right.set_title(plain(f"red: for {label}\nblue: against"), fontsize="medium")
    return grid


def worst_mistakes(
    model: Any, X: Any, y: Any, size: Size = None, *, count: int = 10, ax: Any = None
) -> np.ndarray:
    """The `count` samples that the model gets wrong by the most.

    Pictures are shown as they are. A row is shown as its features' shares in the lead of the
    predicted class over the true one; or for a regression of one output, in the prediction.
    """
    scorer = scorer_of(model)
    X = _decoded(scorer, X)
    rows = scorer.rows(X)[0]
    y, scores = _truth(scorer, y, len(rows)), scorer.on_features().scores(rows)
    if scorer.labels is None:
        predicted = scores[:, 0]
        error = np.abs(predicted - y)
    else:
        predicted = scorer.labels[winners(scores)]
        leads = np.diff(scores) if scores.shape[1] == 2 else scores
        error = -margins(leads, to_signs(y, scorer.labels))
    wrong = np.flatnonzero(predicted != y)
    worst = wrong[np.argsort(-error[wrong], kind="stable")[:count]]
    is_picture = takes_pictures(scorer, rows, size)
    grid = panels(ax, max(1, len(worst)), side=1.5 if is_picture else 3.0)
    if not len(worst):
        grid[0].text(0.5, 0.5, "no mistakes", ha="center")
        grid[0].set_axis_off()
        return grid
    pictures = _pictures(scorer, X, worst, size) if is_picture else None
    for k, (panel, row) in enumerate(zip(grid, worst)):
        true, guess = (
            x[row] if scorer.outputs is None else number(x[row], 5) for x in (y, predicted)
        )
        title = f"true: {true}\npredicted: {guess}"
        if pictures is not None:
            show_picture(pictures[k], title, ax=panel)
        else:
            weights = scorer.weights[0]
            if scorer.labels is not None and len(scorer.W) == 1:
                weights = _class_weights(scorer, guess)
            elif scorer.labels is not None:
                weights = _class_weights(scorer, guess) - _class_weights(scorer, true)
            share_bars(panel, scorer, dense(rows[[row]])[0], weights, 6)
            panel.set_title(plain(f"row {row}\n{title}"))
            if scorer.labels is not None:
                panel.set_xlabel(plain(f"towards {guess} →"))
        panel.title.set_fontsize("small")
    return grid


def _truth(scorer: LinearScorer, y: Any, count: int) -> np.ndarray:
    if scorer.outputs and len(scorer.outputs) > 1:
        raise ValueError("worst_mistakes ranks one output. For several, use residuals.")
    y = np.ravel(as_numbers(y, "y")) if scorer.outputs else as_labels(y)
    require_one_each(count, len(y))
    return y


def _class_weights(scorer: LinearScorer, label: Any) -> np.ndarray:
    """[b | w] of a class's score. A single score's negative speaks for the first class."""
    k = int(np.flatnonzero(scorer.labels == label)[0])
    return scorer.weights[k] if len(scorer.W) > 1 else scorer.weights[0] * (2 * k - 1)


def _decoded(scorer: LinearScorer, X: Any) -> Any:
    """Files are read once, though both the scores and the panels need their pixels."""
    return scorer.recipe.vectors_if_pictures(X) if scorer.recipe else X


def _pictures(scorer: LinearScorer, X: Any, chosen: Any, size: Size) -> np.ndarray:
    """Some of the samples as they were before φ."""
    X = as_frame(X)[0] if is_labelled(X) else X
    pixels = as_rows(X, scorer.input_names, scorer.n_inputs, "the model")[0]
    return viewable(dense(pixels[chosen]), size_of(scorer, size))
