"""Every model's `fit`, on real tables, pictures and text, and on random numbers of many shapes."""

import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import races
from data import (
    animals,
    bundled,
    encoded,
    few_that_matter,
    frame,
    pictures,
    table,
    text,
    word_counts,
)
from harness import Race, installed
from scipy import sparse
from sklearn import linear_model
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

import linlearn as ll


def every_model(work, X, y, svm=True):
    yield races.perceptron(work, X, y)
    yield races.least_squares(work, X, y)
    yield races.classifier(work, X, y)
    if svm:
        yield races.classifier(work, X, y, "squared_hinge")


def tables():
    for name in ("wine", "breast_cancer", "digits"):
        yield from every_model(name.replace("_", " "), *bundled(name))
    yield from every_model("red wine quality", *encoded("winequality-red.csv"))
    yield from every_model("one-hot adult", *encoded("adult-train.csv"))
    yield races.classifier("breast cancer", *bundled("breast_cancer"), "hinge")
    yield races.classifier("one-hot adult", *encoded("adult-train.csv"), "hinge")
    yield races.at_both_defaults("digits", *bundled("digits"))
    yield races.at_both_defaults("one-hot adult", *encoded("adult-train.csv"))
    for name in ("adult-train.csv", "Heart.csv"):
        yield races.at_both_defaults(name, *frame(name))
        yield races.at_both_defaults(name, *frame(name), "squared_hinge")
    X, y = frame("insurance.csv")
    peer = {"LinearRegression": races.prepared(X, linear_model.LinearRegression())}
    yield races.fits("exact regression, insurance.csv", ll.LinearRegression(), peer, X, y)
    X, y = bundled("digits")
    yield races.grid_search("digits", X, y)
    yield races.grid_search("standardised digits", StandardScaler().fit_transform(X), y)


@numba.njit
def halved_rule(score, y):
    """A student's own rule: the perceptron with a learning rate of one half."""
    return 0.5 * y if y * score <= 0 else 0.0


def images():
    X, y = pictures("mnist")
    yield races.perceptron("MNIST uint8, 10 classes", X, y)
    yield races.perceptron("MNIST uint8, 2 classes", X, y % 2)
    yield races.perceptron("MNIST float64, 10 classes", X.astype(float), y)
    yield races.perceptron("MNIST uint8, an own rule with njit", X, y, rule=halved_rule, rate=0.5)
    yield from every_model("8,000 of MNIST", *pictures("mnist", 8000))
    yield races.classifier("3,000 animal photos", *animals())
    yield races.at_both_defaults("10,000 of Fashion-MNIST", *pictures("fashion-mnist", 10_000))
    for name, n, l2 in [("MNIST", 15_000, 2e-4), ("Fashion-MNIST", 20_000, 5e-5)]:
        X, y = pictures(name.lower(), n)
        for pixels in (X, X / 255):
            work = f"{n:,} of {name}, {pixels.dtype}"
            yield races.at_a_given_l2(work, pixels, y, l2, only="newton-cg")
    X, y = pictures("fashion-mnist")
    yield races.at_a_given_l2("all of Fashion-MNIST, uint8", X, y, 1e-4, only="newton-cg")


def words():
    for work, (X, y) in {
        "docstrings, tf-idf": text(tfidf=True),
        "docstrings, 0/1 words": text(),
        "100,000 × 100,000 counts, Zipf's law": word_counts(100_000, 100_000, 50, 1.0),
        "20,000 × 30,000 equally common words": word_counts(20_000, 30_000, 80, 0.0),
    }.items():
        yield races.perceptron(work, X, y)
        yield races.at_a_given_l2(work, X, y, 1 / len(y))
        if len(y) < 100_000:  # LinearSVC would take minutes
            yield races.at_a_given_l2(work, X, y, 1 / len(y), "squared_hinge")
    X, y = text(tfidf=True)
    yield races.at_a_given_l2("docstrings, tf-idf", X, y, 1 / len(y), "hinge")
    ours, peer = ll.LinearRegression(l2=2 / len(y)), {"Ridge": linear_model.Ridge()}
    yield races.fits("ridge, docstrings, tf-idf", ours, peer, X, 1.0 * y)
    yield races.lasso("docstrings, tf-idf", X, 1.0 * y, 100)
    yield races.logistic_with_l1("docstrings, 0/1 words", text()[0], 1 * (y == 1), 2e-4)
    yield races.logistic_with_l1("docstrings, tf-idf", X, y, 1e-4, "saga")


def shapes():
    yield from every_model("100 × 2", *table(100, 2, 2))
    yield races.perceptron("100 × 2, 1,000 epochs", *table(100, 2, 2), epochs=1000)
    yield from every_model("3,000 × 17", *table(3000, 17, 2))
    yield from every_model("500 × 20,000", *table(500, 20_000, 2))
    yield from every_model("20,000 × 100, 100 classes", *table(20_000, 100, 100), svm=False)
    X, y = table(70_000, 45, 10)
    yield from every_model("float32 70,000 × 45, 10 classes", X.astype(np.float32), y)
    X, y = table(200_000, 60, 2)
    yield from every_model("Fortran 200,000 × 60", np.asfortranarray(X), y)
    columns = pd.DataFrame(X[:50_000]).add_prefix("c")
    yield from every_model("DataFrame 50,000 × 60", columns, y[:50_000])
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "X.npy", X)
        yield from every_model("memory map 200,000 × 60", np.load(path, mmap_mode="r"), y)
    yield from every_model("1,000,000 × 20", *table(10**6, 20, 2))
    yield races.least_squares("100,000 × 500", *table(10**5, 500))
    yield races.classifier("5,000 × 40", *table(5000, 40, 2), "hinge")


def penalties():
    X, y = encoded("Hitters.csv", "Salary", drop_missing=True)
    yield races.lasso("Hitters", StandardScaler().fit_transform(X), y.astype(float), 100)
    for n, d in [(100_000, 300), (500, 20_000)]:
        X, y = few_that_matter(n, d)
        yield from (races.lasso(f"{n:,} × {d:,}", X, y, divisor) for divisor in (10, 100))
    X, y = few_that_matter(20_000, 100)
    peer = {"LassoCV": linear_model.LassoCV()}
    yield races.fits('l1="cv", 20,000 × 100', ll.LinearRegression(l1="cv"), peer, X, y)
    for n, d in [(20_000, 100), (200, 5000)]:
        X, y = few_that_matter(n, d)
        ours = ll.LinearRegression(l2="cv").fit(X, y)
        peer = {"RidgeCV": linear_model.RidgeCV(ours.path_.strengths[:100] * n / 2)}
        yield races.fits(f'l2="cv", {n:,} × {d:,}', ours, peer, X, y)
    X, y = encoded("adult-train.csv")
    yield races.logistic_with_l1("standardised adult", StandardScaler().fit_transform(X), y, 1e-3)
    X = sparse.csr_matrix(MaxAbsScaler().fit_transform(X))
    yield races.logistic_with_l1("sparse adult", X, y, 1e-4)
    yield races.logistic_with_l1("digits", *bundled("digits"), 0.01, "saga")


def losses():
    for n, d in [(300, 5), (5000, 20), (100_000, 20)]:
        X, y = table(n, d)
        X, y[::20] = StandardScaler().fit_transform(X), 50
        peer = {"HuberRegressor": linear_model.HuberRegressor()}
        yield races.fits(f"Huber, {n:,} × {d}", ll.LinearRegression(loss="huber"), peer, X, y)
        if n <= 5000:
            peer = {"QuantileRegressor": linear_model.QuantileRegressor(alpha=0)}
            ours = ll.LinearRegression(loss="absolute")
            yield races.fits(f"absolute error, {n:,} × {d}", ours, peer, X, y)
    for work, (X, y) in {"digits": bundled("digits"), "5,000 × 20": table(5000, 20, 4)}.items():
        X = StandardScaler().fit_transform(X)
        yield races.at_a_given_l2(work, X, y, 1 / len(y), "multiclass_hinge")


def descent():
    """A fixed number of updates at a fixed rate."""
    X, y = table(200_000, 30, correlated=False)
    ours = ll.LinearRegression(learning_rate=0.001, batch_size=1, epochs=5)
    peer = linear_model.SGDRegressor(
        penalty=None, learning_rate="constant", eta0=0.002, max_iter=5, tol=None
    )
    yield races.fits("5 single-sample epochs, 200,000 × 30", ours, {"SGDRegressor": peer}, X, y)
    if not installed("torch"):
        return

    def race(work, model, X, y, **options):
        peer = races.torch_descent(X, y, model.learning_rate, model.epochs, **options)
        return Race(work, partial(model.fit, X, y), {"PyTorch": peer})

    for n, d in [(5, 3), (20_000, 8), (10**6, 20), (10**5, 500)]:
        model = ll.LinearRegression(learning_rate=0.01, epochs=100)
        yield race(f"100 full-batch steps, {n:,} × {d}", model, *table(n, d, correlated=False))
    epoch = {"batch_size": 64, "epochs": 1}
    model, work = ll.LogisticRegression(learning_rate=1e-6, **epoch), "an epoch of batches of 64"
    X, y = pictures("fashion-mnist")
    yield race(f"{work}, Fashion-MNIST", model, X, y, batch_size=64, classes=10)
    model = ll.LinearRegression(rule="adam", learning_rate=0.01, **epoch)
    X, y = table(20_000, 8, correlated=False)
    yield race(f"{work} by Adam, 20,000 × 8", model, X, y, batch_size=64, rule="Adam")


GROUPS = tables, images, words, shapes, penalties, losses, descent
