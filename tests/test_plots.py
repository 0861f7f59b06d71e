import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from conftest import frames_of, noisy_classes
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import linlearn as ll

POINTS = ll.datasets.make_noisy(60, margin=0.1, noise=0.05)
LINE_X = np.linspace(0, 4, 20)[:, None]
LINE_Y = 2 * LINE_X[:, 0] + 3 + np.sin(np.arange(20))


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def points_of(ax, gid):
    points = drawn(ax, gid)[0].get_xydata()
    return points[np.isfinite(points).all(axis=1)]


@pytest.fixture(autouse=True)
def no_global_change(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a plot called show"))
    before = dict(matplotlib.rcParams)
    yield
    assert dict(matplotlib.rcParams) == before


def test_curves_show_the_history():
    X, y = noisy_classes(80, 3, 2)
    model = ll.LogisticRegression().fit(X[:50], y[:50], validation=(X[50:], y[50:]))
    history, ax = model.history_, plt.subplots()[1]
    assert ll.plots.loss_curve(model, ax=ax) is ax
    assert_array_equal(points_of(ax, "objective"), np.c_[history.epoch, history.loss])
    assert_array_equal(points_of(ax, "validation")[:, 1], history.validation_loss)
    assert points_of(ax, "optimum")[0, 1] == history.loss[-1]
    other = ll.LinearSVM(batch_size=10, epochs=3).fit(X, y)
    ax = ll.plots.mistake_curve({"_a": history, "b": other}, by="step")
    assert drawn(ax, "mistakes")[1].get_xydata()[-1].tolist() == [24, np.sum(other.predict(X) != y)]
    assert [text.get_text() for text in ax.get_legend().texts] == ["_a", "_a, validation", "b"]


@pytest.mark.parametrize("scale", [[1, 1], [1e4, 0.01]])
def test_the_drawn_line_is_the_models_boundary(scale):
    X = POINTS.X * scale + 5
    model = ll.LinearSVM("hinge").fit(X, POINTS.y)
    ax = ll.plots.decision_boundary(model, X, POINTS.y)
    assert_allclose(model.decision_function(points_of(ax, "boundary")), 0, atol=1e-9)
    assert_allclose(model.decision_function(points_of(ax, "margin")), [1, 1, 1, -1, -1, -1])
    assert_array_equal(points_of(ax, "mistakes"), X[model.predict(X) != POINTS.y])
    arrow = np.subtract(drawn(ax, "w")[0].xy, drawn(ax, "w")[0].xyann) / model.coef_[0]
    assert arrow[0] > 0 and arrow[1] == pytest.approx(arrow[0], rel=1e-3)


@pytest.mark.parametrize("curved", [False, True])
def test_each_region_has_the_colour_of_its_class(curved):
    X, y = noisy_classes(90, 2, 3)
    model = make_pipeline(PolynomialFeatures(), ll.LinearSVM()) if curved else ll.LinearSVM()
    (image,) = drawn(ll.plots.decision_boundary(model.fit(X, y), X, y), "regions")
    left, right, bottom, top = image.get_extent()
    grid = np.dstack(np.meshgrid(np.linspace(left, right, 300), np.linspace(bottom, top, 300)))
    labels = model.predict(grid.reshape(-1, 2))
    pairs = np.unique(np.c_[labels, image.get_array().reshape(-1, 3)], axis=0)
    assert len(pairs) == len(set(labels)) == len(np.unique(pairs[:, 1:], axis=0)) > 1


def test_weight_maps_are_centred_and_in_true_colours():
    grey = ll.LinearScorer([np.arange(6), -np.ones(6)], [0, 0], ["a", "b"])
    image = ll.plots.weight_maps(grey, size=(3, 2))[0].images[0]
    assert image.get_array().tolist() == [[0, 1, 2], [3, 4, 5]]
    assert sum(image.get_clim()) == 0
    likes_blue = ll.LinearScorer([1, 0, -1] * 4, 0)
    assert ll.plots.weight_maps(likes_blue)[0].images[0].get_array()[0, 0].tolist() == [0, 0.5, 1]


def test_weight_maps_show_every_weight_as_it_is():
    digits = ll.datasets.load_digits().only(0, 1)
    model = ll.LogisticRegression().fit(digits.X, digits.y)
    image = ll.plots.weight_maps(model)[0].images[0]
    assert_array_equal(image.get_array().ravel(), model.coef_[0])
    assert image.get_alpha() is None


def test_a_prediction_is_explained():
    scorer, blue = ll.LinearScorer.random(["a", "b", "c"], 12), np.array([200, 0, 0] * 4, "u1")
    picture, bars, pixels = ll.plots.explain_prediction(scorer, blue)
    scores = scorer.W @ blue + scorer.b
    assert picture.images[0].get_array()[0, 0].tolist() == [0, 0, 200]
    assert_allclose([bar.get_width() for bar in bars.patches], scores)
    assert_allclose(pixels.images[0].get_array().ravel(), 200 * scorer.W[scores.argmax(), ::3])


def test_the_gallery_starts_with_the_worst_mistake():
    X = np.array([[10], [200], [120], [250]], np.uint8)
    scorer = ll.LinearScorer([1], -100, ["dark", "light"])
    panels = ll.plots.worst_mistakes(scorer, X, ["dark", "dark", "dark", "light"])
    assert [panel.images[0].get_array()[0, 0, 0] for panel in panels] == [200, 120]
    assert panels[0].get_title() == "true: dark\npredicted: light"


@pytest.mark.parametrize("X", [LINE_X, np.c_[LINE_X, np.cos(LINE_X)]])
def test_the_contours_are_the_loss_and_the_paths_are_the_runs(X):
    fitted, wild = (
        ll.LinearRegression(solver="gd").fit(X, LINE_Y),
        ll.LinearRegression(learning_rate=0.2),
    )
    ax = ll.plots.loss_surface({"auto": fitted, "wild": wild}, X, LINE_Y)
    assert_allclose(points_of(ax, "path")[-1], np.r_[fitted.coef_, fitted.intercept_][:2])
    assert "wild (diverges)" in [text.get_text() for text in ax.get_legend().texts]
    (contours,) = drawn(ax, "surface")
    u, v = contours.get_paths()[8].vertices[0]
    errors = X @ [u] + v - LINE_Y if X.shape[1] == 1 else X @ [u, v] - LINE_Y
    loss = np.mean(errors**2) if X.shape[1] == 1 else errors.var()
    assert loss == pytest.approx(contours.levels[8], rel=0.01)
    assert not hasattr(wild, "scorer_")


def test_regression_plots():
    model, (slope, intercept) = (
        ll.LinearRegression().fit(LINE_X, LINE_Y),
        np.polyfit(LINE_X[:, 0], LINE_Y, 1),
    )
    x, y = points_of(ll.plots.fit_line(model, LINE_X, LINE_Y), "fit").T
    assert_allclose(y, slope * x + intercept)
    fit = slope * LINE_X[:, 0] + intercept
    for plot, height in (
        (ll.plots.predicted_against_true, LINE_Y),
        (ll.plots.residuals, LINE_Y - fit),
    ):
        assert_allclose(
            plot(model, LINE_X, LINE_Y).collections[0].get_offsets(), np.c_[fit, height]
        )


def test_losses_and_the_confusion_matrix():
    margin, hinge = (
        next(x for x in ll.plots.compare_losses().lines if x.get_label() == "hinge").get_xydata().T
    )
    assert_allclose(hinge, np.clip(1 - margin, 0, None))
    X, y = noisy_classes(90, 2, 3)
    model = ll.LinearSVM().fit(X, y)
    counts = ll.plots.confusion_matrix(model, X, y).images[0].get_array()
    assert_array_equal(counts, confusion_matrix(y, model.predict(X)))


def test_users_text_is_never_a_formula():
    names = [r"$\oops{$", "_<b>$5 to $_"]  # as formulas, both would fail to draw
    X, y = pd.DataFrame(POINTS.X, columns=names), np.where(POINTS.y > 0, *names)
    model = ll.LogisticRegression().fit(X, y)
    line = ll.LinearRegression().fit(X[names[:1]], X[names[1]])
    for axes in (
        ll.plots.decision_boundary(model, X, y),
        ll.plots.loss_curve({names[0]: model}),
        ll.plots.weight_maps(model, (2, 1)),
        ll.plots.explain_prediction(model, POINTS.X[0], (2, 1)),
        ll.plots.worst_mistakes(model, X, y, (2, 1)),
        ll.plots.confusion_matrix(model, X, y),
        ll.plots.fit_line(line, X[names[:1]], X[names[1]]),
        ll.plots.loss_surface(line, X[names[:1]], X[names[1]]),
    ):
        figure = np.ravel(axes)[0].figure
        figure.canvas.draw()
        assert any(r"\$" in text.get_text() for text in figure.findobj(plt.Text))


def test_the_perceptrons_film_shows_each_update(tmp_path):
    points = ll.datasets.make_separable(40, margin=0.05, seed=2)
    steps = list(ll.Perceptron().steps(points.X, points.y))
    film = ll.plots.animate_perceptron(ll.Perceptron(), points.X, points.y)
    for k, step in enumerate(steps):
        film.draw(k)
        assert_allclose(
            step.scorer.scores(points_of(film.figure.axes[0], "boundary")), 0, atol=1e-9
        )
        assert_array_equal(points_of(film.figure.axes[0], "mistake"), points.X[step.rows])
    film.save(tmp_path / "film.gif")
    with Image.open(tmp_path / "film.gif") as gif:
        assert gif.n_frames == film.frames == len(steps) > 5
        gif.seek(gif.n_frames - 1)
        film.figure.canvas.draw()
        last = np.asarray(film.figure.canvas.buffer_rgba(), float)[..., :3]
        assert np.mean(np.abs(last - gif.convert("RGB")).max(axis=2) > 60) < 0.002


def test_a_long_run_is_thinned_and_ends_at_its_result(tmp_path):
    model = ll.LinearRegression(learning_rate=0.01, epochs=5000)
    film = ll.plots.animate_descent(model, LINE_X, LINE_Y, frames=12)
    surface, fit = film.figure.axes
    model.fit(LINE_X, LINE_Y)
    assert film.frames == len(points_of(surface, "path")) == 12
    assert_allclose(points_of(surface, "path")[-1], [model.coef_[0], model.intercept_])
    assert_allclose(points_of(fit, "fit")[:, 1], model.predict(points_of(fit, "fit")[:, :1]))
    film.save(tmp_path / "film.gif")
    assert len(frames_of(tmp_path / "film.gif")) == film.frames


def test_weight_maps_emerge_from_their_start():
    digits, start = ll.datasets.load_digits().only(0, 1), ll.LinearScorer(np.arange(64.0), 0)
    film = ll.plots.animate_weights(ll.Perceptron(), digits.X, digits.y, start, frames=5)
    end = ll.Perceptron().fit(digits.X, digits.y, start).scorer_
    for k, scorer in ((0, start), (4, end)):
        film.draw(k)
        shown = film.figure.axes[0].images[0].get_array().ravel()
        assert np.corrcoef(shown, scorer.W[0])[0, 1] == pytest.approx(1)
    assert 'type="range"' in film._repr_html_()


@pytest.mark.filterwarnings("ignore:The perceptron has not separated")
@pytest.mark.parametrize(
    "model",
    [
        ll.LogisticRegression(),
        ll.LinearSVM(class_weight={1: 3.0}, batch_size=8, epochs=4),
        ll.LinearRegression(l2=1.0, solver="gd"),
        *(ll.Perceptron(epochs=9, keep=keep) for keep in ("auto", "pocket", "average")),
    ],
    ids=repr,
)
def test_the_same_rows_give_the_same_curve(model):
    model.fit(POINTS.X, POINTS.y, validation=(POINTS.X, POINTS.y))
    ax = ll.plots.loss_curve(model)
    assert_array_equal(points_of(ax, "loss"), points_of(ax, "validation"))
    if hasattr(model, "classes_"):
        ax = ll.plots.mistake_curve(model)
        assert_array_equal(points_of(ax, "mistakes"), points_of(ax, "validation"))


@pytest.mark.filterwarnings("ignore:The perceptron has not separated")
def test_the_pockets_mistakes_can_be_plotted():
    def pocket(epochs):
        return ll.Perceptron(epochs=epochs, keep="pocket").fit(POINTS.X, POINTS.y)

    wrong = [np.sum(pocket(epochs).predict(POINTS.X) != POINTS.y) for epochs in range(1, 13)]
    assert points_of(ll.plots.mistake_curve(pocket(12)), "mistakes")[:, 1].tolist() == [60, *wrong]


def test_a_classifiers_line_is_its_sigmoid_or_its_prediction():
    labels = np.where(LINE_Y > 7, "yes", "no")
    model = ll.LogisticRegression().fit(LINE_X, labels)
    ax = ll.plots.fit_line(model, LINE_X, labels)
    x, p = points_of(ax, "fit").T
    assert_allclose(p, 1 / (1 + np.exp(-(model.coef_[0] * x + model.intercept_))))
    assert_array_equal(ax.lines[0].get_ydata(), LINE_Y > 7)
    assert ax.get_ylabel() == "probability of yes"
    svm = ll.LinearSVM().fit(LINE_X, labels)
    x, side = points_of(ll.plots.fit_line(svm, LINE_X, labels), "fit").T
    assert_array_equal(side, svm.coef_[0] * x + svm.intercept_ > 0)


def test_a_row_of_x_is_shown_as_its_picture(rng):
    digits, wide = ll.datasets.load_digits(), rng.integers(256, size=(3, 5, 3), dtype=np.uint8)
    x = digits.X[1]  # it runs from black to white, so other scales are stretched to the same
    for row in (x, x / 255, x.tolist()):
        shown = ll.plots.show_picture(row).images[0].get_array()
        assert shown[..., 0].tolist() == x.reshape(8, 8).tolist()
    shown = ll.plots.show_picture(wide.ravel(), size=(5, 3)).images[0].get_array()
    assert shown.tolist() == wide[..., ::-1].tolist()
    with pytest.raises(ValueError, match="size="):
        ll.plots.show_picture(wide.ravel())
