"""Plots, films, the playground, and checking a student's code."""

import io
import tempfile
from pathlib import Path

import numpy as np
from data import pictures
from harness import Race, Row, seconds

import linlearn as ll


def plots():
    import matplotlib.pyplot as plt
    from sklearn.inspection import DecisionBoundaryDisplay

    def drawn(plot):
        def draw():
            plot()
            plt.savefig(io.BytesIO())
            plt.close("all")

        return draw

    data = ll.datasets.make_noisy(60_000)
    X, y, model = data.X, data.y, ll.LogisticRegression().fit(data.X, data.y)
    boundary = drawn(lambda: ll.plots.decision_boundary(model, X, y))
    display = DecisionBoundaryDisplay.from_estimator
    peer = drawn(lambda: display(model, X, response_method="predict").ax_.scatter(*X.T, c=y))
    yield Race("decision_boundary, 60,000 points", boundary, {"scikit-learn": peer})
    digits, labels = pictures("mnist")
    softmax = ll.LogisticRegression().fit(digits[:2000], labels[:2000])
    line, x = ll.LinearRegression(learning_rate=0.02, epochs=100), X[:, :1]
    line.fit(x, y)
    for name, arguments in {
        "loss_curve": (softmax,),
        "weight_maps": (softmax,),
        "explain_prediction": (softmax, digits[0]),
        "worst_mistakes": (softmax, digits, labels),
        "confusion_matrix": (softmax, digits, labels),
        "loss_surface": (line, x, y),
        "fit_line": (line, x, y),
        "predicted_against_true": (line, x, y),
        "residuals": (line, x, y),
    }.items():
        plot = drawn(lambda f=getattr(ll.plots, name), a=arguments: f(*a))  # noqa: B008
        yield Row(f"{name}, 60,000 samples", seconds(plot))
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in {
            "animate_perceptron": (ll.Perceptron(epochs=20), X[:100], y[:100]),
            "animate_descent": (line, x[:100], y[:100]),
            "animate_weights": (ll.Perceptron(epochs=1), digits[:1000], labels[:1000]),
        }.items():

            def save(animate=getattr(ll.plots, name), arguments=arguments):  # noqa: B008
                animate(*arguments, frames=100).save(Path(folder) / "film.gif")

            yield Row(f"{name}, 100 frames to GIF", seconds(save))


def playground_rows():
    import matplotlib.pyplot as plt
    from matplotlib.backend_bases import MouseEvent

    two = ll.datasets.make_noisy(200)
    scenes = {
        "perceptron": (ll.Perceptron(), two.X, two.y),
        "three classes": (ll.LogisticRegression(learning_rate=0.1), two.X, np.arange(200) % 3),
        "regression": (ll.LinearRegression(learning_rate=0.01), two.X[:, :1], two.X @ [3, 1]),
    }
    for name, scene in scenes.items():
        play = ll.plots.playground(*scene)
        canvas, middle = play.figure.canvas, play.ax.transAxes.transform((0.5, 0.5))
        canvas.draw()

        def mouse(event="motion_notify_event", canvas=canvas, middle=middle):
            canvas.callbacks.process(event, MouseEvent(event, canvas, *middle, 1))

        yield Row(f"playground, {name}, 200 points: a step", seconds(play.step))
        mouse("button_press_event")
        yield Row(f"playground, {name}, 200 points: a drag", seconds(mouse))
        plt.close(play.figure)


def softmax_loss(W, X, y):
    scores = X @ W
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    p, one_hot = powers / powers.sum(axis=1, keepdims=True), np.eye(W.shape[1])[y]
    return -np.log((p * one_hot).sum(axis=1)).mean(), X.T @ (p - one_hot) / len(X)


def gradient_rows():
    rng = np.random.default_rng(0)
    X, y, W = rng.normal(size=(500, 3073)), rng.integers(10, size=500), np.zeros((3073, 10))
    check = seconds(lambda: ll.check_gradient(lambda W: softmax_loss(W, X, y), at=W))
    yield Row("check_gradient, 30,730 weights", check)
    from scipy.optimize import check_grad

    X, W = X[:, :100].copy(), W[:100]

    def part(k):
        return lambda w: np.ravel(softmax_loss(w.reshape(W.shape), X, y)[k]).squeeze()

    yield Race(
        "check_gradient, 1,000 weights",
        lambda: ll.check_gradient(lambda W: softmax_loss(W, X, y), at=W),
        {"SciPy's check_grad": lambda: check_grad(part(0), part(1), W.ravel())},
    )


def loop_rows():
    X, y = pictures("mnist")
    for n, epochs in ((100, 1000), (10_000, 20)):
        rows, labels = X[:n, 300:310] / 255 if n == 100 else X[:n] / 255, y[:n] % 3
        model = ll.LogisticRegression(learning_rate=0.1, epochs=epochs)
        right = [(step.W, step.b) for step in model.steps(rows, labels)]
        work = f"{epochs:,} updates on {n:,} × {rows.shape[1]}"
        for name, weights in {
            "right": right,
            "no slip fits": [(W**2, b) for W, b in right],
        }.items():
            check = seconds(lambda: ll.check_steps(weights, model, rows, labels))  # noqa: B023
            yield Row(f"check_steps, {work}: {name}", check)
        replay = seconds(lambda: ll.replay(right, rows, labels, "softmax"))  # noqa: B023
        yield Row(f"replay, {work}", replay)


def homework():
    for rows in (playground_rows, gradient_rows, loop_rows):
        yield from rows()
