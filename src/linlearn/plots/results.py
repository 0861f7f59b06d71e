"""Predictions against the truth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator

from ..estimator.labels import as_labels, to_signs
from ..support.checks import as_numbers
from .boundary import dot_size
from .common import axes, axis_name, colour, is_pipeline, legend, named_like, plain, scorer_of


def fit_line(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The samples of one feature, and the model's line; or a pipeline's curve.

    For a classifier of two classes, the curve is the second's probability, or else its prediction.
    """
    classes = getattr(model, "classes_", None) if is_pipeline(model) else scorer_of(model).labels
    if classes is not None and len(classes) > 2:
        raise ValueError(f"fit_line draws two classes, and this model has {len(classes)}.")
    x = as_numbers(X, "X")
    y = np.ravel(as_numbers(y, "y") if classes is None else to_signs(as_labels(y), classes) > 0)
    if x.shape != (len(y), 1):
        raise ValueError(
            f"fit_line draws one feature and one output, and X has shape {x.shape}. "
            "For more, use predicted_against_true."
        )
    grid, names = np.linspace(x.min(), x.max(), 200)[:, None], ["x", "y"]
    if is_pipeline(model):
        predictor, rows = model, named_like(X, grid)
    else:
        predictor, rows = scorer_of(model), grid
        names = [axis_name(predictor, 0), plain(predictor.score_names[0])]
    label, fitted = "fit", predictor.predict(rows)
    if classes is not None and hasattr(model, "predict_proba"):
        label, fitted = "probability", model.predict_proba(rows)[:, 1]
        names[1] = plain(f"probability of {classes[1]}")
    elif classes is not None:
        label, fitted, names[1] = "prediction", fitted == classes[1], "class"
    ax = axes(ax)
    ax.plot(x, y, "o", color=colour(0), ms=dot_size(len(y)), mew=0, label="samples")
    ax.plot(grid, fitted, color=colour(5), lw=2, label=label, gid="fit")
    if classes is not None and label == "prediction":
        ax.set_yticks([0, 1], [plain(each) for each in classes])
    ax.set(xlabel=names[0], ylabel=names[1])
    legend(ax)
    return ax


def predicted_against_true(
    model: Any, X: Any, y: Any, *, output: int = 0, ax: Axes | None = None
) -> Axes:
    """A dot for each sample; a perfect fit lies on the diagonal. `output` picks y's column."""
    return _errors("actual_vs_predicted", model, X, y, output, ax)


def residuals(model: Any, X: Any, y: Any, *, output: int = 0, ax: Axes | None = None) -> Axes:
    """True minus predicted, against predicted. A pattern here is something the model missed."""
    return _errors("residual_vs_predicted", model, X, y, output, ax)


def _errors(kind: str, model: Any, X: Any, y: Any, output: int, ax: Axes | None) -> Axes:
    from sklearn.metrics import PredictionErrorDisplay

    true, predicted = (np.reshape(v, (len(v), -1)) for v in (as_numbers(y, "y"), model.predict(X)))
    dots = {"color": colour(0), "s": dot_size(len(true)) ** 2, "linewidths": 0}
    display = PredictionErrorDisplay(y_true=true[:, output], y_pred=predicted[:, output])
    ax = axes(ax)
    display.plot(ax, kind=kind, scatter_kwargs=dots)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(AutoLocator())  # round numbers
    return ax


def confusion_matrix(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """How often each true class is given each label."""
    from sklearn.metrics import ConfusionMatrixDisplay

    y, predicted = as_labels(y), model.predict(X)
    known = getattr(model, "labels", None)
    labels = np.union1d(model.classes_ if known is None else known, y)
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (np.searchsorted(labels, y), np.searchsorted(labels, predicted)), 1)
    names, side = [plain(label) for label in labels], min(3 + 0.25 * len(labels), 12)
    return (
        ConfusionMatrixDisplay(counts, display_labels=names)
        .plot(
            ax=axes(ax, (side, side)),
            cmap="Blues",
            colorbar=False,
            include_values=len(labels) <= 25,
            values_format="d",
            xticks_rotation="vertical" if len(labels) * max(map(len, names)) > 36 else "horizontal",
            text_kw={"fontsize": "small"},
        )
        .ax_
    )
