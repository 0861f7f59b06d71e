"""Probabilities, thresholds, support vectors, intervals and the surfaces of other losses."""

import numpy as np
import pandas as pd
import pytest
from conftest import frames_of, noisy_classes
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, huber
from sklearn import metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_plots import LINE_X, LINE_Y, POINTS, drawn, points_of

import linlearn as ll

X1, Y1 = POINTS.X[:, :1], POINTS.y


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().texts]


@pytest.mark.parametrize("feature_map", [None, ll.Polynomial(2)])
def test_a_shade_is_the_colour_bars_at_that_probability(feature_map):
    model = ll.LogisticRegression(feature_map=feature_map).fit(POINTS.X, POINTS.y)
    ax = ll.plots.decision_boundary(model, POINTS.X, POINTS.y)
    (image,), (bar,) = drawn(ax, "regions"), ax.child_axes
    left, right, bottom, top = image.get_extent()
    grid = np.dstack(np.meshgrid(np.linspace(left, right, 300), np.linspace(bottom, top, 300)))
    chances = model.predict_proba(grid.reshape(-1, 2))[:, 1]
    key = bar.collections[-1].to_rgba(chances)[:, :3]
    assert_allclose(image.get_array().reshape(-1, 3), key, atol=0.01)
    assert bar.get_ylabel() == "probability of 1" and np.ptp(key) > 0.3


def test_support_vectors_are_ringed_and_called_so_only_on_the_training_rows():
    X = pd.DataFrame(POINTS.X, columns=["a", "b"], copy=True)
    X.loc[0, "a"] = np.nan
    model = ll.LinearSVM("hinge").fit(X, POINTS.y)
    ax = ll.plots.decision_boundary(model, X, POINTS.y)
    assert_array_equal(points_of(ax, "support vectors"), X.iloc[model.support_].dropna())
    ax = ll.plots.decision_boundary(model, X[30:], POINTS.y[30:])
    assert not drawn(ax, "support vectors") and drawn(ax, "within the margin")


@pytest.mark.parametrize(
    ("model", "threshold"),
    [
        (ll.LogisticRegression(), 0.3),
        (make_pipeline(StandardScaler(), ll.LogisticRegression()), None),
        (ll.LinearSVM(), None),
    ],
)
def test_a_threshold_is_marked_on_each_curve(model, threshold):
    X, y = noisy_classes(200, 3, 2)
    left, right = ll.plots.threshold_curves(model.fit(X, y), X, y, threshold)
    called = model.predict_proba(X)[:, 1] > threshold if threshold else model.predict(X) == 1
    precision, recall = np.mean(y[called]), np.mean(called[y == 1])
    assert legend_of(left)[:2] == [f"precision ({precision:.2f})", f"recall ({recall:.2f})"]
    cuts, heights = points_of(left, "precision").T
    assert heights[np.searchsorted(cuts, left.lines[-1].get_xdata()[0])] == precision
    assert_allclose(points_of(right, "threshold"), [[np.mean(called[y == 0]), recall]])
    area = metrics.roc_auc_score(y, model.decision_function(X))
    assert np.trapezoid(*points_of(right, "roc").T[::-1]) == pytest.approx(area)


def test_a_threshold_needs_two_classes():
    X, y = noisy_classes(60, 2, 3)
    with pytest.raises(ValueError, match="between two classes"):
        ll.plots.threshold_curves(ll.LogisticRegression().fit(X, y), X, y)
    model = ll.LogisticRegression().fit(X, y > 0)
    with pytest.raises(ValueError, match="both classes"):
        ll.plots.threshold_curves(model, X[y > 0], y[y > 0] > 0)
    with pytest.raises(ValueError, match="from 0 to 1"):
        ll.plots.threshold_curves(model, X, y > 0, 50)


def test_the_bands_are_the_summarys_intervals():
    frame = pd.DataFrame({"x": LINE_X[:, 0], "side": ["left", "right"] * 10})
    report = ll.summary(ll.LinearRegression().fit(frame, LINE_Y), frame, LINE_Y, confidence=0.9)
    ax = ll.plots.fit_line(report, frame, LINE_Y)
    for kind in ("mean", "new"):
        for band, side in zip(drawn(ax, kind), ["left", "right"], strict=True):
            x, height = band.get_paths()[0].vertices.T
            ends = report.interval({"x": x, "side": side}, kind)
            assert np.abs(ends - height[:, None]).min(axis=1).max() < 1e-9
    assert legend_of(ax)[2:] == ["90% for the mean", "90% for a new row"]


def test_a_logistic_band_surrounds_the_unpenalised_curve():
    report = ll.summary(ll.LogisticRegression().fit(X1, Y1), X1, Y1)
    ax = ll.plots.fit_line(report, X1, Y1)
    x, p = points_of(ax, "fit").T
    b, w = report.table.weight
    assert_allclose(p, expit(w * x + b))
    assert len(drawn(ax, "mean")) == 1 and not drawn(ax, "new")


@pytest.mark.parametrize(
    ("model", "objective"),
    [
        (ll.LogisticRegression(l2=0.1), lambda s, w: np.logaddexp(0, -Y1 * s) + 0.05 * w**2),
        (ll.LinearSVM("hinge", l1=0.1), lambda s, w: np.maximum(0, 1 - Y1 * s) + 0.1 * abs(w)),
        (ll.LinearRegression(l1=0.2), lambda s, w: (s - Y1) ** 2 + 0.2 * abs(w)),
        (ll.LinearRegression(loss="huber", delta=1), lambda s, w: huber(1, s - Y1)),
    ],
)
def test_the_contours_are_the_objective(model, objective):
    ax = ll.plots.loss_surface(model, X1, Y1)
    (contours,) = drawn(ax, "surface")
    for w, b in contours.get_paths()[8].vertices[::20]:
        assert objective(w * X1[:, 0] + b, w).mean() == pytest.approx(contours.levels[8], rel=2e-3)
    assert_allclose(points_of(ax, "path")[-1], points_of(ax, "optimum")[0], atol=1e-6)


def test_separable_classes_have_no_optimum_to_mark():
    model = ll.LogisticRegression(learning_rate=1.0, epochs=20)
    assert not drawn(ll.plots.loss_surface(model, X1, X1[:, 0] > 0), "optimum")


def test_a_sigmoid_follows_the_descent(tmp_path):
    model = ll.LogisticRegression(learning_rate=1.0, epochs=10)
    film = ll.plots.animate_descent(model, X1, Y1, frames=4)
    film.save(tmp_path / "film.gif")
    assert len(frames_of(tmp_path / "film.gif")) == film.frames
    assert not hasattr(model, "scorer_")
    surface, curve = film.figure.axes
    (w, b), (x, p) = points_of(surface, "path")[-1], points_of(curve, "fit").T
    assert_allclose([b, w], model.fit(X1, Y1).scorer_.weights[0])
    assert_allclose(p, expit(w * x + b))
    assert curve.get_title() == f"loss {model.history_.loss[-1]:.4g}"


def test_the_surface_of_an_own_loss_that_gives_each_class_a_value():
    """Two classes share a score, but such a loss still returns two values for each row."""
    each = ll.Loss(lambda s, y: -ll.losses.log_softmax(s) * (y > 0), ll.losses.SOFTMAX.derivative)
    models = ll.LinearClassifier(each, l2=0.1), ll.LogisticRegression(l2=0.1)
    own, built_in = (drawn(ll.plots.loss_surface(m, X1, Y1), "surface")[0] for m in models)
    assert_allclose(own.levels[0], built_in.levels[0], rtol=1e-3)
