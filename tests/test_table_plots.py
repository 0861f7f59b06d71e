"""Plots of models with categories, gaps and feature maps, and of data by itself."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from conftest import frames_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from test_plots import drawn, no_global_change, points_of  # noqa: F401

import linlearn as ll

rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age $": np.r_[np.nan, rng.normal(40, 9, 59)],
        "year": rng.normal(2000, 5, 60),
        "town": rng.choice(["_a", "$b$"], 60),
    }
)
COST = (PEOPLE["age $"].fillna(40) + 20 * (PEOPLE.town == "_a") + rng.normal(0, 5, 60)).to_numpy()
XOR = ll.datasets.make_xor(80)


def names(ax):
    ax.figure.canvas.draw()  # fails if any text is taken for a broken formula
    return [label.get_text() for label in ax.get_yticklabels()]


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def test_a_map_curves_the_boundary_and_its_margin():
    model = ll.LinearSVM(feature_map=ll.Polynomial()).fit(XOR.X, XOR.y)
    ax = ll.plots.decision_boundary(model, XOR.X, XOR.y)
    boundary = points_of(ax, "boundary")
    assert len(boundary) > 100
    assert_allclose(model.decision_function(boundary), 0, atol=1e-3)
    assert_allclose(abs(model.decision_function(points_of(ax, "margin"))), 1, atol=1e-3)
    assert not drawn(ax, "w")


def test_rows_with_gaps_are_counted_and_the_line_is_that_of_the_others():
    X, y = PEOPLE[["age $", "year"]], COST > 50
    model = ll.LogisticRegression().fit(X, y)
    ax = ll.plots.decision_boundary(model, X.iloc[:, ::-1], y)
    assert_allclose(model.decision_function(points_of(ax, "boundary")), 0, atol=1e-9)
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"age \$", "year")
    assert "1 incomplete row" in ax.get_legend().get_title().get_text()
    with pytest.raises(ValueError, match="'town' is a category"):
        ll.plots.decision_boundary(model.fit(X := PEOPLE[["year", "town"]], y), X, y)


@pytest.mark.parametrize("columns", [["age $"], ["town", "age $"]])
def test_a_fitted_curve_for_each_level(columns):
    model = ll.LinearRegression(feature_map=ll.Polynomial(3)).fit(PEOPLE[columns], COST)
    curves = drawn(ll.plots.fit_line(model, PEOPLE[columns], COST), "fit")
    assert len(curves) == len(columns)
    for curve, town in zip(curves, ["$b$", "_a"]):
        rows = pd.DataFrame({"age $": curve.get_xdata(), "town": town})
        assert_allclose(curve.get_ydata(), model.predict(rows[columns]))


def test_the_films_curve_too(tmp_path):
    model = ll.Perceptron(feature_map=ll.Polynomial())
    film = ll.plots.animate_perceptron(model, XOR.X, XOR.y, frames=3)
    film.save(tmp_path / "film.gif")
    assert len(frames_of(tmp_path / "film.gif")) == film.frames
    boundary = points_of(film.figure.axes[0], "boundary")
    assert_allclose(model.fit(XOR.X, XOR.y).decision_function(boundary), 0, atol=1e-2)
    x, model = XOR.X[:, :1], ll.LinearRegression(solver="gd", feature_map=ll.Polynomial())
    film = ll.plots.animate_descent(model, x, 3 * x[:, 0] ** 2, frames=3)
    film.save(tmp_path / "film.gif")
    assert len(frames_of(tmp_path / "film.gif")) == film.frames
    surface, line = film.figure.axes
    assert surface.get_ylabel() == "weight of x0²"
    assert_allclose(points_of(line, "fit")[:, 1], 3 * points_of(line, "fit")[:, 0] ** 2, atol=0.01)


def test_weight_bars_in_raw_and_in_comparable_units():
    X = PEOPLE[1:].assign(year=PEOPLE.year / 1e4)
    model = ll.LinearRegression().fit(X, COST[1:])
    raw, comparable = ll.plots.weight_bars(model), ll.plots.weight_bars(model, X, count=2)
    assert names(raw) == ["year", "town=_a", r"age \$"]
    assert_array_equal(widths(raw), model.coef_[[1, 2, 0]])
    assert (
        names(comparable) == ["town=_a", r"age \$"] and "2 largest of 3" in comparable.get_title()
    )
    deviations = np.std(X.town == "_a"), np.std(X["age $"])
    assert_allclose(widths(comparable), model.coef_[[2, 0]] * deviations)


def test_weight_bars_name_a_pipelines_words():
    texts, labels = ["good film", "dull film", "odd film"] * 2, ["+", "-", "?"] * 2
    pipeline = make_pipeline(CountVectorizer(), ll.LogisticRegression()).fit(texts, labels)
    ax = ll.plots.weight_bars(pipeline, texts, count=3)
    assert sorted(names(ax)) == ["dull", "good", "odd"] and len(ax.patches) == 9


def test_a_rows_shares_add_up_to_its_score_from_a_typical_row():
    model, row = ll.LinearRegression().fit(PEOPLE, COST), PEOPLE[PEOPLE.town == "_a"].iloc[1]
    (ax,) = ll.plots.explain_prediction(model, row)
    assert sum(widths(ax)) == pytest.approx(model.predict(row))
    typical = {**PEOPLE.median(numeric_only=True), "town": "$b$"}
    assert (names(ax)[0], names(ax)[-1]) == ("town=_a", "a typical row")
    assert widths(ax)[-1] == pytest.approx(model.predict(typical))
    X = PEOPLE.iloc[1:, :2].to_numpy()
    model = ll.LogisticRegression().fit(X, COST[1:] > 50)
    for x in X[:6]:
        shares = ll.plots.explain_prediction(model, x)[1]
        assert sum(widths(shares)) == pytest.approx(abs(model.scorer_.scores(x).item()))


def test_the_worst_rows_come_first():
    y = np.digitize(COST, [45, 55])
    model = ll.LogisticRegression().fit(PEOPLE, y)
    scores = model.decision_function(PEOPLE)
    lead = scores.max(axis=1) - scores[np.arange(60), y]
    panels = ll.plots.worst_mistakes(model, PEOPLE, y, count=3)
    assert_allclose([sum(widths(ax)) for ax in panels], np.sort(lead)[:-4:-1])
    assert panels[0].get_title().startswith(f"row {lead.argmax()}\ntrue: {y[lead.argmax()]}")
    model = ll.LinearRegression().fit(PEOPLE, COST)
    (worst,) = ll.plots.worst_mistakes(model, PEOPLE, COST, count=1)
    assert worst.get_title().startswith(f"row {np.abs(model.predict(PEOPLE) - COST).argmax()}\n")


def test_hogs_weights_are_strokes_along_the_edges():
    upright = np.tile(np.arange(16) % 8 * 30, (16, 1)).astype(np.uint8)
    X, y = np.array([upright.ravel(), 0 * upright.ravel()]), ["stripes", "blank"]
    hog = ll.HOG(pixels_per_cell=8, cells_per_block=1)
    model = ll.LogisticRegression(feature_map=ll.ColorHistogram() + hog).fit(X, y)
    cell = ll.plots.weight_maps(model)[0].images[0].get_array()[:15, :15]
    assert cell[:, 6:9].sum() > 0.9 * cell.sum() > 0
    picture, _, shares = ll.plots.explain_prediction(model, X[0])
    assert_array_equal(picture.images[0].get_array()[..., 0], upright)
    assert shares.get_xlabel() == "(HOG features only)"
    (wrong,) = ll.plots.worst_mistakes(model, X, ["blank", "blank"])
    assert_array_equal(wrong.images[0].get_array()[..., 0], upright)
    assert ll.plots.animate_weights(model, X, y, frames=2).figure.axes[0].images[0].get_size() == (
        30,
        30,
    )
    with pytest.raises(ValueError, match="Use weight_bars"):
        ll.plots.weight_maps(model.set_params(feature_map=ll.ColorHistogram()).fit(X, y))


def test_the_data_is_shown_before_any_fit():
    age, _, town = ll.plots.show_data(PEOPLE, COST > 50)
    assert sum(bar.get_height() for bar in age.patches if hasattr(bar, "get_height")) == 59
    assert "1 missing" in age.get_title()
    assert names(town) == [r"\$b\$", "_a"]
    assert widths(town) == pd.crosstab(COST > 50, PEOPLE.town).to_numpy().ravel().tolist()
    assert_array_equal(
        ll.plots.show_data(PEOPLE, COST)[1].lines[0].get_xydata(), np.c_[PEOPLE.year, COST]
    )
    (plane,) = ll.plots.show_data(XOR)
    assert_array_equal(plane.lines[1].get_xydata(), XOR.X[XOR.y == 1])
    digits = ll.plots.show_data(ll.datasets.load_digits().only(3, 8))
    assert [panel.get_title() for panel in digits] == ["3", "8"] * 5


def test_a_notebook_shows_first_rows_or_pictures_with_the_class_counts():
    table = ll.datasets.Dataset(PEOPLE.assign(town="<b>"), np.repeat(["<i>", "no"], [20, 40]))
    page = table._repr_html_()
    assert "&lt;i&gt; (20), no (40)" in page and page.count("&lt;b&gt;") == 5
    assert "<b>" not in page and "<i>" not in page
    crops = ll.datasets.load_crops()._repr_html_()
    assert "mango" in crops and "classes" not in crops
    blue = ll.datasets.Dataset(np.array([[255, 0, 0] * 6], np.uint8), None, size=(3, 2))
    (png,) = re.findall('base64,(.*?)"', blue._repr_html_())
    picture = Image.open(io.BytesIO(base64.b64decode(png)))
    assert (picture.size, picture.getpixel((0, 0))) == ((3, 2), (0, 0, 255))
