"""Predictions, streams, feature maps, summaries, and growth with the number of rows."""

from functools import partial

import numpy as np
import pandas as pd
import races
from data import animals, pictures, table, word_counts
from harness import Race, Row, extra_megabytes, installed, seconds
from skimage.feature import hog
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import linlearn as ll


def predictions():
    X, y = table(2000, 20, 3)
    frame = pd.DataFrame(X).add_prefix("c")
    yield from _predictions("one row", X, y, X[:1], y[:1])
    yield from _predictions("DataFrame 2,000 × 20", frame, y, frame, y)
    yield from _predictions("1e6 × 20", X, y, *table(10**6, 20, 3))
    X, y = pictures("mnist")
    yield from _predictions("MNIST uint8", X[:500], y[:500], X, y)
    model = ll.Perceptron().fit(X[:500], y[:500])
    used = extra_megabytes(lambda: model.predict(X))
    yield Row("extra memory of predict, MNIST uint8", used, "X itself", X.nbytes / 1e6, "MB")
    floor = {"bare W * x": lambda: model.coef_ * X[:200, None]}
    yield Race("explain, 200 digits", lambda: model.explain(X[:200]), floor)


def _predictions(work, X_fit, y_fit, X, y):
    ours = ll.LogisticRegression().fit(X_fit, y_fit)
    theirs = linear_model.LogisticRegression().fit(X_fit, y_fit)
    for name, data in (("predict", (X,)), ("predict_proba", (X,)), ("score", (X, y))):
        mine, peer = (lambda f=getattr(m, name), a=data: f(*a) for m in (ours, theirs))  # noqa: B008
        yield Race(f"{name}, {work}", mine, {"scikit-learn": peer})


def streams():
    X, y = table(50_000, 30, 3, correlated=False)
    for ours, theirs in [
        (ll.Perceptron, lambda: linear_model.Perceptron(shuffle=False)),
        (ll.LogisticRegression, lambda: linear_model.SGDClassifier("log_loss")),
        (ll.LinearRegression, linear_model.SGDRegressor),
    ]:
        for size in (100, 5000):

            def stream(make, size=size, labelled=ours is not ll.LinearRegression):
                model, classes = make(), {"classes": [0, 1, 2]} if labelled else {}
                for start in range(0, 10 * size, size):
                    model.partial_fit(X[start : start + size], y[start : start + size], **classes)

            work = f"10 × partial_fit of {size:,} × 30, {ours.__name__}"
            yield Race(work, lambda m=ours: stream(m), {"scikit-learn": lambda m=theirs: stream(m)})
    if installed("torch"):
        X, y = table(200, 2, correlated=False)
        model = ll.LinearRegression(learning_rate=0.01, epochs=200)
        torch = {"PyTorch": races.torch_descent(X, y, 0.01, 200)}
        yield Race("200 watched steps, 200 × 2", lambda: list(model.steps(X, y)), torch)


def maps():
    X = table(100_000, 10)[0]
    peer = {"scikit-learn": lambda: PolynomialFeatures(3).fit_transform(X)}
    yield Race("Polynomial(3), 100,000 × 10", lambda: ll.Polynomial(3)(X), peer)
    peer = {"scikit-learn": lambda: StandardScaler().fit_transform(X)}
    yield Race("Standardize, 100,000 × 10", lambda: ll.Standardize()(X), peer)
    photos = animals()[0].reshape(-1, 32, 32, 3)
    large = np.random.default_rng(0).integers(0, 256, (100, 128, 128, 3), np.uint8)
    for stack in (photos, large):
        rows, (n, side, *_) = stack.reshape(len(stack), -1), stack.shape
        peer = {"scikit-image": lambda p=stack: [hog(x, channel_axis=-1) for x in p]}
        edges = ll.HOG(size=(side, side))
        yield Race(f"HOG, {n:,} of {side} × {side}", lambda r=rows, f=edges: f(r), peer)


def inference():
    import statsmodels.api as sm

    for n, d in [(10**6, 20), (200, 3)]:
        for kind, classes in ((ll.LinearRegression, 0), (ll.LogisticRegression, 2)):
            X, y = table(n, d, classes)
            with_ones = sm.add_constant(X)

            def ours(kind=kind, X=X, y=y):
                return str(ll.summary(kind().fit(X, y), X, y))

            def theirs(classes=classes, A=with_ones, y=y):
                return str(
                    (sm.Logit(y, A).fit(disp=0) if classes else sm.OLS(y, A).fit()).summary()
                )

            work = f"fit and summary, {kind.__name__}, {n:,} × {d}"
            yield Race(work, ours, {"statsmodels": theirs})


def scaling():
    """Ten times the rows. The ratio is 1 if time grows in step."""
    for model, classes in [
        (ll.Perceptron(epochs=5), 2),
        (ll.LinearRegression(), 0),
        (ll.LinearRegression(l1=0.1), 0),
        (ll.LogisticRegression(), 2),
        (ll.LogisticRegression(), 5),
        (ll.LinearSVM(), 2),
    ]:
        small, large = (partial(model.fit, *table(n, 20, classes)) for n in (300_000, 3_000_000))
        work = f"{model!r}, {f'{classes} classes, ' * bool(classes)}3,000,000 × 20"
        yield Row(work, seconds(large), "10 × the time of 300,000 rows", 10 * seconds(small))
        growth = (extra_megabytes(large) - extra_megabytes(small)) / 2.7
        yield Row(f"extra memory of {work}", growth, "X itself", 160, "bytes a row")
    X, y = word_counts(100_000, 100_000, 50, 1.0)
    for model in (ll.Perceptron(), ll.LogisticRegression(), ll.LinearSVM()):
        used, size = extra_megabytes(partial(model.fit, X, y)), X.data.nbytes + X.indices.nbytes
        yield Row(
            f"extra memory of {model!r}, 100,000 × 100,000 counts",
            used,
            "X itself",
            size / 1e6,
            "MB",
        )
