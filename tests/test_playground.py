"""The playground, played with by synthetic mouse events."""

import gc
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backend_bases import MouseEvent
from nbclient import NotebookClient
from nbformat import v4

import linlearn as ll

POINTS = ll.datasets.make_separable(20, margin=0.2, seed=2)
X, Y = POINTS.X, POINTS.y
THREE = np.array(["a", "$b$", "c"])[np.argsort(np.argsort(X[:, 0])) * 3 // 20]
LINE = X[:, :1], X @ [3, 1] + 2


def opened(model, X, y):
    with pytest.warns(UserWarning, match="%matplotlib widget"):
        play = ll.plots.playground(model, X, y)
    play.figure.canvas.draw()
    return play


def mouse(figure, *pixels, button=1):
    """Press at the first place, move through the others, and let go."""
    names = [
        "button_press_event",
        *["motion_notify_event"] * len(pixels[1:]),
        "button_release_event",
    ]
    for name, place in zip(names, [*pixels, pixels[-1]]):
        figure.canvas.callbacks.process(name, MouseEvent(name, figure.canvas, *place, button))


def on_picture(play, *places, button=1):
    mouse(play.figure, *play.ax.transData.transform(places), button=button)


def press(play, name, across=0.5):
    mouse(play.figure, play.widgets[name].ax.transAxes.transform((across, 0.5)))


def choose(play, name, option=0):
    mouse(play.figure, play.widgets[name].labels[option].get_window_extent().corners().mean(0))


def screen(play):
    return np.array(play.figure.canvas.buffer_rgba())


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (ll.Perceptron(), X, Y),
        (ll.Perceptron(rule=lambda score, y: y if y * score <= 1 else 0.0), X, THREE),
        (ll.LogisticRegression(learning_rate=0.5, l2=0.1), X, THREE),
        (ll.LinearSVM("hinge", learning_rate=0.5, batch_size=4, momentum=0.5), X, Y),
        (ll.LinearRegression(learning_rate=0.1, l1=0.1), *LINE),
        (ll.LinearRegression(solver="gd"), *LINE),
    ],
)
def test_step_makes_the_real_trainers_updates_and_reset_undoes_them(model, X, y):
    play = opened(model, X, y)
    first = screen(play)
    assert not hasattr(model, "scorer_")
    for _, step in zip(range(4), model.steps(X, y)):
        press(play, "step")
        assert play.scorer.weights == pytest.approx(step.weights)
        assert play.text.split(":")[0] == str(step).split(":")[0]
    quick, play.figure.stale = screen(play), True
    play.figure.canvas.draw()
    assert (quick == screen(play)).all() and (quick != first).any()
    press(play, "reset")
    assert not play.scorer.weights.any() and (screen(play) == first).all()


def test_points_are_dragged_added_and_removed_and_the_callers_stay():
    given_X, given_y = X.copy(), THREE.copy()
    play = opened(ll.LogisticRegression(), given_X, given_y)
    on_picture(play, X[3], (0.2, 0.1), (0.0, 0.05))
    assert play.X[3] == pytest.approx([0, 0.05], abs=0.01) and len(play.X) == 20
    choose(play, "new points", 2)
    on_picture(play, (0.0, -0.3))
    assert play.X[20] == pytest.approx([0, -0.3], abs=0.01) and play.y[20] == "c"
    on_picture(play, X[0], button=3)
    assert play.y.tolist() == [*THREE[1:], "c"]
    assert play.ax.lines[2].get_xydata().tolist() == play.X[play.y == "c"].tolist()
    assert (given_X == X).all() and (given_y == THREE).all()
    press(play, "restore points")
    assert (play.X == X).all()


def test_a_step_after_a_drag_is_on_the_new_points():
    play = opened(
        ll.LinearRegression(learning_rate=0.1), pd.DataFrame({"$x": [1, 2, 4]}), [2, 4, 5]
    )
    press(play, "step")
    on_picture(play, (4, 5), (3.5, 2.5))
    (b, w), x, y = play.scorer.weights[0], play.X[:, 0], play.y
    assert y[2] == pytest.approx(2.5, abs=0.02)
    assert play.loss == pytest.approx(np.mean((w * x + b - y) ** 2))
    press(play, "step")
    assert play.scorer.W[0, 0] == pytest.approx(w - 0.2 * np.mean((w * x + b - y) * x))
    assert play.text.startswith("Step 2 ")


def test_the_sliders_set_the_weights_the_rate_and_the_penalty_and_the_list_the_loss():
    play = opened(ll.Perceptron(), X, Y)
    for name, across in {"w0": 0.8, "w1": 0.3, "b": 0.55, "rate": 0.6, "l2": 0.7}.items():
        press(play, name, across)
    b, *w = play.scorer.weights[0]
    assert w[0] > 0 > w[1] and b > 0
    margins = Y * (X @ w + b)
    assert play.loss == pytest.approx(np.maximum(0, -margins).mean())
    choose(play, "loss", 2)
    rate, l2 = (float(play.widgets[name].valtext.get_text()) for name in ("rate", "l2"))
    assert play.loss == pytest.approx(np.maximum(0, 1 - margins).mean() + l2 / 2 * np.dot(w, w))
    press(play, "step")
    gradient = -(Y * (margins < 1)) @ X / 20 + l2 * np.array(w)
    assert play.scorer.W[0] == pytest.approx(w - rate * gradient)
    choose(play, "automatic rate")
    press(play, "step")
    assert "whitened" in play.text


@pytest.mark.parametrize("y", [Y, THREE])
def test_each_region_has_the_colour_of_the_class_predicted_there(y, rng):
    model = ll.LogisticRegression().fit(X, y)
    play, places = opened(model, X, y), rng.uniform(-0.8, 0.8, (200, 2))
    assert (play.scorer.weights == model.scorer_.weights).all()
    for label, region in zip(model.classes_, play.ax.patches):
        inside = region.get_path().contains_points(places)
        assert inside.tolist() == (model.predict(places) == label).tolist()


def test_steps_drags_and_sliders_do_not_redraw_the_still_parts():
    play, full_draws = opened(ll.LogisticRegression(), X, THREE), []
    play.figure.canvas.mpl_connect("draw_event", full_draws.append)
    for name in ("step", "play", "W[1,0]", "l2", "reset"):
        press(play, name)
    on_picture(play, X[3], (0.2, 0.1))
    assert not full_draws
    play.ax.set_xlim(-3, 3)
    press(play, "step")
    assert len(full_draws) == 1


def tick(play):
    for callback, arguments, _ in play._timer.callbacks:
        callback(*arguments)


def test_play_goes_on_until_training_ends_or_diverges():
    play = opened(ll.Perceptron(), X, Y)
    press(play, "play")
    assert play.is_playing and play.widgets["play"].label.get_text() == "pause"
    while play.is_playing:
        tick(play)
    assert play.scorer.accuracy(X, Y) == 1 and "Training has ended" in play.text
    play = opened(ll.LinearRegression(learning_rate=3.0), *LINE)
    press(play, "play")
    while play.is_playing:
        tick(play)
    assert play.text.startswith("DivergenceError") and "stable only for" in play.text


def test_the_last_point_of_a_class_stays():
    play = opened(ll.Perceptron(), [[0, 0], [1, 1], [2, 0]], [0, 1, 0])
    on_picture(play, (1, 1), button=3)
    assert len(play.y) == 3 and "last of its kind" in play.text


def test_it_lives_with_no_reference_and_is_saved_whole():
    opened(ll.LinearRegression(), *LINE)
    gc.collect()
    figure, file = plt.gcf(), io.BytesIO()
    mouse(figure, figure.axes[0].transAxes.transform((0.1, 0.9)))
    assert len(figure.axes[0].lines[0].get_xdata()) == 21
    shown = np.array(figure.canvas.buffer_rgba())
    figure.savefig(file, format="raw")
    saved = np.frombuffer(file.getvalue(), np.uint8).reshape(shown.shape)
    assert np.mean(saved != shown) < 0.005


@pytest.mark.slow
@settings(max_examples=8)
@given(
    seed=st.integers(0, 999),
    case=st.sampled_from([(ll.LinearSVM, X, THREE), (ll.LinearRegression, *LINE)]),
)
def test_no_run_of_clicks_breaks_it(seed, case):
    rng, play = np.random.default_rng(seed), opened(case[0](), *case[1:])
    for ax in rng.choice([*play.figure.axes, *[play.widgets["step"].ax] * 5], 25):
        mouse(
            play.figure, *ax.transAxes.transform(rng.random((2, 2))), button=rng.choice([1, 1, 3])
        )
        assert np.isfinite(play.loss) and not play.text.startswith("ValueError")
    plt.close(play.figure)


@pytest.mark.parametrize(
    ("model", "X", "y", "cure"),
    [
        (ll.Perceptron(), np.c_[X, X], Y, "two features"),
        (ll.Perceptron(), X, np.arange(20) % 4, "three classes"),
        (ll.LinearRegression(), X, Y, "one feature"),
        (ll.Perceptron(feature_map=ll.Standardize()), X, Y, "feature map"),
        (ll.Perceptron(), pd.DataFrame({"a": X[:, 0], "b": Y > 0}), Y, "categories"),
        (ll.Perceptron(), X * [1, np.nan], Y, "NaN"),
    ],
)
def test_what_has_no_room_is_refused_before_a_figure_opens(model, X, y, cure):
    with pytest.raises(ValueError, match=cure):
        ll.plots.playground(model, X, y)
    assert not plt.get_fignums()


def test_a_setting_that_the_model_refuses_is_explained_and_not_made():
    play = opened(ll.LogisticRegression(momentum=0.9), X, Y)
    press(play, "l1")
    assert "l1 has a rule of its own" in play.text and play.widgets["l1"].valtext.get_text() == "0"
    on_picture(play, (0.0, 0.0))
    press(play, "step")
    assert "with momentum" in play.text


@pytest.mark.slow
def test_a_notebook_with_no_widgets_gets_a_still_picture_and_the_cure(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    code = "import linlearn as ll\nll.plots.playground(ll.LinearRegression(), [[0], [1]], [0, 1]);"
    notebook = NotebookClient(v4.new_notebook(cells=[v4.new_code_cell(code)])).execute()
    *said, picture = notebook.cells[0].outputs
    assert "%matplotlib widget" in "".join(x.text for x in said) and "image/png" in picture.data
