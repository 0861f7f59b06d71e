"""The options that the plots share: the axes to draw on, the picture's size, and the output."""

import inspect

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_plots import LINE_X, LINE_Y, POINTS, no_global_change, points_of  # noqa: F401

import linlearn as ll

LINE, PLANE = (LINE_X, LINE_Y), (POINTS.X, POINTS.y)
STRIPS = np.random.default_rng(0).integers(0, 256, (40, 12), np.uint8), np.arange(40) % 2
SQUARES = STRIPS[0][:, :9], STRIPS[1]


def fitted(data, kind=ll.LogisticRegression, **settings):
    return kind(**settings).fit(*data), *data


# For each plot, how many axes it takes (0 for one that is not in a list), and its arguments.
PLOTS = {
    "animate_descent": (2, lambda: (ll.LinearRegression(learning_rate=0.05, epochs=5), *LINE)),
    "animate_perceptron": (0, lambda: (ll.Perceptron(epochs=2), *PLANE)),
    "animate_weights": (1, lambda: (ll.Perceptron(epochs=2), *SQUARES)),
    "compare_losses": (0, tuple),
    "confusion_matrix": (0, lambda: fitted(PLANE)),
    "decision_boundary": (0, lambda: fitted(PLANE)),
    "explain_prediction": (2, lambda: (fitted(PLANE)[0], POINTS.X[0])),
    "fit_line": (0, lambda: fitted(LINE, ll.LinearRegression)),
    "loss_curve": (0, lambda: fitted(PLANE)[:1]),
    "loss_surface": (0, lambda: fitted(LINE, ll.LinearRegression)),
    "mistake_curve": (0, lambda: fitted(PLANE)[:1]),
    "penalty_path": (2, lambda: fitted(LINE, ll.LinearRegression, l2="cv")[:1]),
    "predicted_against_true": (0, lambda: fitted(LINE, ll.LinearRegression)),
    "residuals": (0, lambda: fitted(LINE, ll.LinearRegression)),
    "show_data": (1, lambda: LINE),
    "show_picture": (0, lambda: (STRIPS[0],)),
    "threshold_curves": (2, lambda: fitted(PLANE)),
    "weight_bars": (0, lambda: fitted(PLANE)[:1]),
    "weight_maps": (1, lambda: fitted(SQUARES)[:1]),
    "worst_mistakes": (10, lambda: fitted(PLANE)),
}


def takes_axes(name):
    plot = getattr(ll.plots, name)
    return inspect.isfunction(plot) and "ax" in inspect.signature(plot).parameters


@pytest.mark.parametrize("name", [*filter(takes_axes, ll.plots.__all__)])
def test_a_plot_draws_on_the_axes_that_it_is_given(name):
    count, arguments = PLOTS[name]
    figure, grid = plt.subplots(1, count or 1, squeeze=False)
    result = getattr(ll.plots, name)(*arguments(), ax=grid[0] if count else grid[0, 0])
    if name.startswith("animate"):
        assert result.figure is figure
    else:
        used = np.ravel(result)
        assert [*used] == [*grid[0, : len(used)]] and all(ax.has_data() for ax in used)
    figure.canvas.draw()
    assert plt.get_fignums() == [figure.number] and grid[0, 0].has_data()


def test_a_size_shapes_pictures_that_are_not_square():
    assert ll.plots.show_data(*STRIPS, (4, 3))[0].images[0].get_array().shape[:2] == (3, 4)
    film = ll.plots.animate_weights(ll.Perceptron(epochs=1), *STRIPS, size=(6, 2))
    film.figure.canvas.draw()
    assert film.figure.axes[0].images[0].get_array().shape == (2, 6)


def test_a_film_starts_from_init():
    start = ll.LinearScorer([1.0, -2.0], 0.5)
    film = ll.plots.animate_perceptron(ll.Perceptron(epochs=1), *PLANE, start)
    film.figure.canvas.draw()
    film.draw(0)
    assert_allclose(start.scores(points_of(film.figure.axes[0], "before")), 0, atol=1e-9)


@pytest.mark.parametrize("output", [0, 1])
def test_output_picks_the_column_of_y(output):
    Y = np.c_[LINE_Y, LINE_Y**2]
    model = ll.LinearRegression().fit(LINE_X, Y)
    true, predicted = (
        Y[:, output],
        np.polyval(np.polyfit(LINE_X[:, 0], Y[:, output], 1), LINE_X[:, 0]),
    )
    for plot, heights in (
        (ll.plots.predicted_against_true, true),
        (ll.plots.residuals, true - predicted),
    ):
        dots = plot(model, LINE_X, Y, output=output).collections[0].get_offsets()
        assert_allclose(dots, np.c_[predicted, heights], atol=1e-9)
