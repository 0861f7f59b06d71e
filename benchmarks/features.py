"""Tables, feature maps and sparse text, with default settings on both sides."""

import numpy as np
import pandas as pd
from harness import DATA, Row, extra_megabytes, race, table
from scipy import sparse
from skimage.feature import hog
from sklearn import linear_model, svm
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import linlearn as ll

SOLVERS = ("lbfgs", "newton-cg", "liblinear")


def features():
    yield from _sparse()
    yield from _maps()
    yield from _tables()


def _pipeline(X, model):
    numbers = list(X.select_dtypes("number"))
    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoded = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((scaled, numbers), remainder=encoded), model)


def _tables():
    def load(name, target=-1):
        return ll.datasets.load_table(DATA / "tables" / name, target)

    adult, heart, insurance = load("adult-train.csv"), load("Heart.csv"), load("insurance.csv")
    for name, train, test, target in [
        ("adult", adult, load("adult-test.csv").X, 2),
        ("Heart", heart, heart.X, None),
    ]:
        peers = {
            f"scikit-learn, {solver}": _pipeline(
                train.X, linear_model.LogisticRegression(solver=solver)
            )
            for solver in (*SOLVERS, "newton-cholesky")
        }
        yield from _fit_and_predict(
            f"logistic on {name}", ll.LogisticRegression(), peers, train, test, target
        )
    peers = {"scikit-learn": _pipeline(adult.X, svm.LinearSVC())}
    yield _fit("SVM on adult", ll.LinearSVM(), peers, adult.X, adult.y)
    peers = {"scikit-learn": _pipeline(insurance.X, linear_model.LinearRegression())}
    yield _fit("regression on insurance", ll.LinearRegression(), peers, insurance.X, insurance.y)
    X, y = table(10**6, 20)
    peers = {"scikit-learn": linear_model.LinearRegression()}
    yield _fit("regression, DataFrame 1e6 × 20", ll.LinearRegression(), peers, pd.DataFrame(X), y)


def _fit(work, ours, peers, X, y, target=None):
    fits = {name: lambda peer=peer: peer.fit(X, y) for name, peer in peers.items()}
    return race(f"{work}: fit", lambda: ours.fit(X, y), fits, target)


def _fit_and_predict(work, ours, peers, train, X, target):
    yield (row := _fit(work, ours, peers, train.X, train.y, target))
    peer = {"scikit-learn": lambda: peers[row.peer].predict(X)}
    yield race(f"{work}: predict", lambda: ours.predict(X), peer, target)


def _maps():
    X = table(100_000, 10)[0]
    peer = {"scikit-learn": lambda: PolynomialFeatures(3).fit_transform(X)}
    yield race("Polynomial(3), 100,000 × 10", lambda: ll.Polynomial(3)(X), peer)
    peer = {"scikit-learn": lambda: StandardScaler().fit_transform(X)}
    yield race("Standardize, 100,000 × 10", lambda: ll.Standardize()(X), peer)
    photos = np.load(DATA / "animals-32x32.npz")["X"].reshape(-1, 32, 32, 3)
    large = np.random.default_rng(0).integers(0, 256, (100, 128, 128, 3), np.uint8)
    for pictures, target in ((photos, 10), (large, None)):
        rows, (n, side, *_) = pictures.reshape(len(pictures), -1), pictures.shape
        peer = {"scikit-image": lambda p=pictures: [hog(x, channel_axis=-1) for x in p]}
        yield race(f"HOG, {n:,} of {side} × {side}", lambda r=rows: ll.HOG()(r), peer, target)


def word_counts(n, d, length, zipf):
    """Documents whose words follow Zipf's law, as real ones do, or else are equally common."""
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(10, d + 10) ** zipf
    words = rng.permutation(d)[rng.choice(d, n * length, p=chances / chances.sum())]
    cells = np.repeat(np.arange(n, dtype=np.int32), length), words.astype(np.int32)
    X = sparse.csr_array((np.ones(n * length), cells), shape=(n, d))
    scores = X @ rng.normal(size=d)
    return X, 4 * (scores - scores.mean()) / scores.std() + rng.logistic(size=n) > 0


def _to_the_same_optimum(work, X, y):
    """scikit-learn's default penalty on both sides, and its loosest tolerance that comes near."""
    ours, signs = ll.LogisticRegression(l2=1 / len(y)), 2 * y - 1
    optimum, excesses = ours.fit(X, y).history_.optimum, []
    for tol in (1e-4, 3e-5, 1e-5, 3e-6, 1e-6):
        peer = linear_model.LogisticRegression(solver="newton-cg", tol=tol).fit(X, y)
        losses = np.logaddexp(0, -signs * peer.decision_function(X))
        excesses.append((losses.sum() + np.sum(peer.coef_**2) / 2) / len(y) / optimum - 1)
        if excesses[-1] < 1e-3:
            break
    name = f"newton-cg to within 0.1%; its default ends {100 * excesses[0]:.2g}% high"
    return _fit(f"{work}, same objective", ours, {name: peer}, X, y, 2)


def _sparse():
    for name, zipf in (("Zipf's law", 1.0), ("equally common words", 0.0)):
        X, y = word_counts(100_000, 100_000, 50, zipf)
        work, size = f"100,000 × 100,000 counts, {name}", (X.data.nbytes + X.indices.nbytes) / 1e6
        logistic = {
            f"scikit-learn, {s}": linear_model.LogisticRegression(solver=s) for s in SOLVERS
        }
        for kind, ours, peers in [
            ("perceptron", ll.Perceptron(), {"scikit-learn": linear_model.Perceptron()}),
            ("logistic", ll.LogisticRegression(), logistic),
        ]:
            yield _fit(f"{kind}, {work}", ours, peers, X, y, 2)
            if zipf:
                used = extra_megabytes(lambda m=ours, X=X, y=y: m.fit(X, y))
                yield Row(f"extra memory of {kind}, {work}", used, "X itself", size, 0.5, "MB")
        yield _to_the_same_optimum(f"logistic, {work}", X, y)
    X, y = word_counts(20_000, 30_000, 80, 1.0)
    for kind, ours, theirs in [
        ("SVM", ll.LinearSVM(), svm.LinearSVC()),
        ("hinge", ll.LinearSVM("hinge"), svm.LinearSVC(loss="hinge")),
        ("ridge", ll.LinearRegression(l2=2 / len(y)), linear_model.Ridge()),
    ]:
        yield _fit(f"{kind}, 20,000 × 30,000 counts", ours, {"scikit-learn": theirs}, X, 1.0 * y)
