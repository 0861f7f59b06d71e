"""Training: the project's stated targets, and then a spread of shapes, types and class counts."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from harness import DATA, Row, extra_megabytes, installed, pictures, race, seconds, table
from sklearn import datasets, linear_model

import linlearn as ll


def perceptron_race(work, X, y, target=None, epochs=5):
    model = ll.Perceptron(epochs=epochs, keep="last")
    made = model.fit(X, y).n_iter_  # fewer, if the data separates
    return race(
        f"perceptron, {work}", lambda: model.fit(X, y), peers.perceptrons(X, y, made), target
    )


def exact_race(work, X, y):
    model = ll.LinearRegression()
    return race(f"exact fit, {work}", lambda: model.fit(X, y), peers.least_squares(X, y))


def halved_rule(score, y):
    """A student's own rule: the perceptron with a learning rate of one half."""
    return 0.5 * y if y * score <= 0 else 0.0


def perceptron():
    X, y = pictures("mnist")
    own = ll.Perceptron(rule=halved_rule, epochs=5, keep="last")
    for labels, classes in ((y % 2, 2), (y, 10)):
        work, others = (
            f"an own rule, MNIST uint8, {classes} classes",
            peers.perceptrons(X, labels, 5, 0.5),
        )
        yield race(work, lambda labels=labels: own.fit(X, labels), others, 5)
    yield perceptron_race("MNIST uint8, 2 classes", X, y % 2, 10)
    yield perceptron_race("MNIST uint8, 10 classes", X, y, 5)
    yield perceptron_race("MNIST float64, 2 classes", X.astype(float), y % 2, 2)
    yield perceptron_race("MNIST float64, 10 classes", X.astype(float), y, 2)
    yield perceptron_race("noisy 1e6 × 20", *table(10**6, 20, 2), 3)


def regression():
    for n, d, target in [(5, 3, 3), (20_000, 8, 10), (10**6, 20, 20), (10**5, 500, 20)]:
        yield from _regression_rows(*table(n, d, correlated=False), target)


def _regression_rows(X, y, target):
    shape = f"{len(X):,} × {X.shape[1]}"
    descent, exact = ll.LinearRegression(learning_rate=0.01, epochs=100), ll.LinearRegression()
    if installed("torch"):
        torch = {"PyTorch": peers.torch_descent(X, y, 0.01, 100)}
        yield race(f"100 full-batch steps, {shape}", lambda: descent.fit(X, y), torch, target)
    if X.size > 10**6:
        work, others = f"exact fit, {shape}", peers.least_squares(X, y)
        yield race(work, lambda: exact.fit(X, y), {"scikit-learn": others["scikit-learn"]}, 5)
        yield race(work, lambda: exact.fit(X, y), {"bare X.T @ X": lambda: X.T @ X}, 0.8)
        if "intelex" in others:
            yield race(work, lambda: exact.fit(X, y), {"intelex": others["intelex"]}, 1)
        used = max(extra_megabytes(lambda m=m: m.fit(X, y)) for m in (exact, descent))
        yield Row(f"extra memory of regression, {shape}", used, "X itself", X.nbytes / 1e6, 4, "MB")


def classifiers():
    X, y = pictures("fashion-mnist")
    for n in (20_000, 60_000):
        for solver, target in (("newton-cg", 3), ("lbfgs", 8)):
            work = f"softmax, Fashion-MNIST, {n:,} rows"
            yield peers.classifier_race(work, X[:n], y[:n], "logistic", [solver], target)
    yield peers.classifier_race("logistic, 1e6 × 20", *table(10**6, 20, 2), "logistic", target=2)
    X, y = pictures("mnist")
    yield peers.classifier_race("SVM, MNIST", X, y, "squared_hinge", target=2)


def batches():
    X, y = pictures("fashion-mnist")
    if installed("torch"):
        model = ll.LogisticRegression(l2=0.0, learning_rate=1e-6, batch_size=64, epochs=1)
        torch = {"PyTorch": peers.torch_descent(X, y, 1e-6, 1, batch_size=64, classes=10)}
        yield race("mini-batch epoch of 64, Fashion-MNIST", lambda: model.fit(X, y), torch, 3)
        X, y = table(2500, 1500, correlated=False)
        line = ll.LinearRegression(learning_rate=1e-4, batch_size=64, epochs=1)
        torch = {"PyTorch": peers.torch_descent(X, y, 1e-4, 1, batch_size=64)}
        yield race("regression's epoch of 64, 2,500 × 1,500", lambda: line.fit(X, y), torch)
        X, y = table(20_000, 8, correlated=False)
        adam = ll.LinearRegression(rule="adam", learning_rate=0.01, batch_size=64, epochs=1)
        torch = {"PyTorch": peers.torch_descent(X, y, 0.01, 1, batch_size=64, rule="Adam")}
        yield race("Adam's epoch of 64, 20,000 × 8", lambda: adam.fit(X, y), torch)
    X, y = table(200_000, 30, correlated=False)
    model = ll.LinearRegression(learning_rate=0.001, batch_size=1, epochs=5)
    sgd = linear_model.SGDRegressor(
        penalty=None, learning_rate="constant", eta0=0.002, max_iter=5, tol=None
    )
    peer = {"scikit-learn": lambda: sgd.fit(X, y)}
    yield race("5 single-sample epochs, 200,000 × 30", lambda: model.fit(X, y), peer)


def tiny():
    X, y = table(100, 2, 2)
    numbers = table(100, 2)[1]
    for name, ours, theirs, targets in [
        ("regression", ll.LinearRegression, linear_model.LinearRegression, numbers),
        ("logistic", ll.LogisticRegression, linear_model.LogisticRegression, y),
        ("SVM", ll.LinearSVM, peers.svm.LinearSVC, y),
    ]:
        peer = {"scikit-learn's defaults": lambda m=theirs, t=targets: m().fit(X, t)}
        yield race(f"{name}, 100 × 2", lambda m=ours, t=targets: m().fit(X, t), peer, 5)
    data = ll.datasets.make_separable(100)
    yield perceptron_race("separable 100 × 2", data.X, data.y, 5, epochs=100)
    yield perceptron_race("noisy 100 × 2, 1,000 epochs", X, y, epochs=1000)


def shapes():
    """The rows behind the geometric mean: every model on every kind of X."""
    with tempfile.TemporaryDirectory() as folder:
        for work, X, y in _spread(Path(folder)):
            yield perceptron_race(work, X, y)
            yield exact_race(work, X, np.asarray(y, float))
            yield peers.classifier_race(f"logistic, {work}", X, y, "logistic")
            if len(np.unique(y)) < 100:  # LinearSVC would take many minutes
                yield peers.classifier_race(f"SVM, {work}", X, y, "squared_hinge")
    yield peers.classifier_race(
        "hinge, breast cancer", *datasets.load_breast_cancer(return_X_y=True), "hinge"
    )
    yield peers.classifier_race("hinge, 5,000 × 40", *table(5000, 40, 2), "hinge")


def _spread(folder):
    yield "100 × 2", *table(100, 2, 2)
    yield "wine", *datasets.load_wine(return_X_y=True)
    yield "digits, 10 classes", *datasets.load_digits(return_X_y=True)
    yield "3,000 × 17", *table(3000, 17, 2)
    yield "wide 500 × 20,000", *table(500, 20_000, 2)
    yield "20,000 × 100, 100 classes", *table(20_000, 100, 100)
    X, y = table(70_000, 45, 10)
    yield "float32 70,000 × 45, 10 classes", X.astype(np.float32), y
    X, y = table(200_000, 60, 2)
    yield "Fortran 200,000 × 60", np.asfortranarray(X), y
    yield "DataFrame 50,000 × 60", pd.DataFrame(X[:50_000]).add_prefix("c"), y[:50_000]
    np.save(folder / "X.npy", X)
    yield "memory map 200,000 × 60", np.load(folder / "X.npy", mmap_mode="r"), y
    if DATA.is_dir():
        X, y = pictures("mnist")
        yield "uint8 MNIST 8,000 rows, 10 classes", X[:8000], y[:8000]


def scaling():
    """Ten times the rows. The ratio is 1 if time grows in step, or if memory stays flat."""
    for model, classes in [
        (ll.Perceptron(epochs=5), 2),
        (ll.LinearRegression(), 0),
        (ll.LogisticRegression(), 2),
    ]:
        small, large = (
            lambda m=model, data=table(n, 20, classes): m.fit(*data)  # noqa: B008
            for n in (300_000, 3_000_000)
        )
        name = f"{type(model).__name__}, 3e6 × 20"
        yield Row(name, seconds(large), "10 × the time of 3e5 rows", 10 * seconds(small), 0.8)
        used = extra_megabytes(large), extra_megabytes(small)
        yield Row(f"extra memory of {name}", used[0], "that of 3e5 rows", used[1], 0.8, "MB")
