"""Predictions against the truth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator

from ..support.checks import as_numbers
from ..support.labels import as_labels, to_signs
from .boundary import dot_size
from .common import axes, colour, legend, plain
from .inputs import inputs_of, label_axis, note_gaps
from .predictors import Predictor, predictor_of


def fit_line(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The samples of one feature, and the model's line or curve; with a category, each level's.

    For a classifier of two classes, the curve is the second's probability, or else its prediction.

    Pass `ll.summary(model, X, y)` in place of the model to see its intervals as bands.
    """
    scorer, classes, *_ = predictor = predictor_of(model, X, y, hasattr(model, "predict_proba"))
    if classes is not None and len(classes) > 2:
        raise ValueError(f"fit_line draws two classes, and this model has {len(classes)}.")
    inputs = inputs_of(scorer, X)
    y = np.ravel(as_numbers(y, "y") if classes is None else to_signs(as_labels(y), classes) > 0)
    numeric = [j for j, column in enumerate(inputs.columns) if not column.levels]
    if len(numeric) != 1 or len(inputs.columns) > 2 or len(inputs.values) != len(y):
        raise ValueError(
            "fit_line draws one feature and one output, and X has shape "
            f"{len(inputs.values), len(inputs.columns)}. For more, use predicted_against_true."
        )
    values, y = inputs.values[inputs.complete], y[inputs.complete]
    x = values[:, numeric[0]]
    ax, grid = axes(ax), np.linspace(x.min(), x.max(), 200)
    label, output, fitted = curve_of(predictor)
    dots: Any = {"ms": dot_size(len(y)), "mew": 0}
    if len(inputs.columns) == 1:
        rows: Any = grid[:, None]
        ax.plot(x, y, "o", color=colour(0), label="samples", **dots)
        ax.plot(grid, fitted(rows), color=colour(5), lw=2, label=label, gid="fit")
        curves = [rows]
    else:
        curves = []
        category, levels = inputs.columns[1 - numeric[0]], values[:, 1 - numeric[0]]
        for k, level in enumerate(category.levels or []):
            rows, key = np.full((len(grid), 2), level, object), f"{category.name}={level}"
            rows[:, numeric[0]] = grid
            ax.plot(x[levels == k], y[levels == k], "o", color=colour(k), alpha=0.6, **dots)
            ax.plot(grid, fitted(rows), color=colour(k), lw=2, label=plain(key), gid="fit")
            curves.append(rows)
    if classes is not None and label == "prediction":
        ax.set_yticks([0, 1], [plain(each) for each in classes])
    label_axis(ax.xaxis, inputs.columns[numeric[0]])
    ax.set_ylabel(plain(output))
    if hasattr(model, "interval"):
        _draw_bands(ax, model, grid, curves)
    legend(ax)
    note_gaps(ax, inputs)
    return ax


def _draw_bands(ax: Axes, report: Any, x: np.ndarray, curves: list[Any]) -> None:
    """`curves` holds the rows along each fitted curve."""
    tints = [line.get_color() for line in ax.lines if line.get_gid() == "fit"]
    bands = [("mean", "the mean", 0.35), ("new", "a new row", 0.1)]
    if report.scorer.labels is not None:
        bands = [("mean", "the probability", 0.35)]
    for kind, what, opacity in bands:
        for rows, tint in zip(curves, tints):
            low, high = report.interval(rows, kind).T
            ax.fill_between(x, low, high, color=tint, alpha=opacity, lw=0, gid=kind, zorder=1)
        key, tint = f"{100 * report.confidence:g}% for {what}", "0.3" if tints[1:] else tints[0]
        ax.plot([], [], color=tint, alpha=opacity, lw=8, solid_capstyle="butt", label=key)


def curve_of(predictor: Predictor) -> tuple[str, str, Any]:
    """The curve's name in the legend and on the axis, and its heights as a function of rows."""
    scorer, classes, predict, chances, _ = predictor
    if classes is None:
        return "fit", scorer.score_names[0] if scorer else "y", predict
    if chances:
        return "probability", f"probability of {classes[1]}", lambda x: chances(x)[:, 1]
    return "prediction", "class", lambda x: predict(x) == classes[1]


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

    both = as_numbers(y, "y"), predictor_of(model, X, y).predict(X)
    true, predicted = (np.reshape(values, (len(values), -1)) for values in both)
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

    predictor, y = predictor_of(model, X, y, classifies=True), as_labels(y)
    if predictor.classes is None:
        raise ValueError("A regression has no classes to confuse. Use predicted_against_true.")
    predicted = predictor.predict(X)
    labels = np.union1d(np.union1d(predictor.classes, y), predicted)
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
