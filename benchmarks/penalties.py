"""The lasso, cross-validation, summary and the robust losses, at default settings."""

from importlib import import_module

import numpy as np
from features import word_counts
from harness import DATA, installed, race, table
from sklearn import linear_model, svm
from sklearn.datasets import load_digits
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

import linlearn as ll


def few_that_matter(n, d, used=30):
    """Each column has a correlation of 0.6 with the last. The noise is a third of the signal."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d))
    for j in range(1, d):
        X[:, j] = 0.6 * X[:, j - 1] + 0.8 * X[:, j]
    signal = X[:, rng.choice(d, used, replace=False)] @ rng.standard_normal(used)
    return X, signal + signal.std() / 3 * rng.standard_normal(n)


def encoded(name, target, **options):
    rows = ll.datasets.load_table(DATA / "tables" / name, target, **options)
    y = np.asarray(rows.y)
    y = np.unique(y, return_inverse=True)[1] if y.dtype.kind in "OUT" else y
    return ll.LinearRegression().fit(rows.X, y).features(rows.X), y


def _race(work, ours, peers, X, y, objective=None, target=None):
    """Every contender is fitted once first, which compiles it and shows its objective."""
    for name, peer in peers.items() if objective else []:
        lowest, theirs = objective(ours.fit(X, y)), objective(peer.fit(X, y))
        assert lowest <= theirs * (1 + 1e-7), f"{name} has the lower objective on {work}"
    fits = {name: lambda peer=peer: peer.fit(X, y) for name, peer in peers.items()}
    return race(work, lambda: ours.fit(X, y), fits, target)


def _lasso(name, X, y, divisor, target):
    l1 = 2 * np.abs((y - y.mean()) @ X).max() / len(y) / divisor
    peers = {"scikit-learn": linear_model.Lasso(l1 / 2)}
    if X.shape[1] < X.shape[0]:
        peers["scikit-learn, precompute"] = linear_model.Lasso(l1 / 2, precompute=True)
    peers |= {
        each: import_module(each).Lasso(l1 / 2) for each in ("skglm", "celer") if installed(each)
    }

    def objective(model):
        return np.mean((model.predict(X) - y) ** 2) + l1 * np.abs(model.coef_).sum()

    work = f"lasso, {name}, strongest l1 / {divisor}"
    return _race(work, ll.LinearRegression(l1=l1), peers, X, y, objective, target)


def _logistic(name, X, y, l1, target, solvers=("liblinear", "saga")):
    same = {"l1_ratio": 1, "C": 1 / (l1 * len(y))}
    peers = {each: linear_model.LogisticRegression(solver=each, **same) for each in solvers}
    if installed("skglm"):
        peers["skglm"] = import_module("skglm").SparseLogisticRegression(l1)

    def objective(model):
        losses = np.logaddexp(0, (1 - 2 * y) * np.ravel(model.decision_function(X)))
        return losses.mean() + l1 * np.abs(model.coef_).sum()

    work = f"L1 logistic, {name}, l1 = {l1:g}"
    return _race(work, ll.LogisticRegression(l1=l1), peers, X, y, objective, target)


def lasso():
    X, y = encoded("Hitters.csv", "Salary", drop_missing=True)
    sets = {"Hitters 263 × 19": (StandardScaler().fit_transform(X), y.astype(float))}
    sets |= {f"{n:,} × {d:,}": few_that_matter(n, d) for n, d in [(100_000, 300), (500, 20_000)]}
    for name, (X, y) in sets.items():
        yield from (_lasso(name, X, y, divisor, 2) for divisor in (10, 100))
    X, y = sets["100,000 × 300"]
    model = ll.LinearRegression(l1=0.1)
    yield race(
        "lasso, 100,000 × 300", lambda: model.fit(X, y), {"bare X.T @ X": lambda: X.T @ X}, 0.8
    )

    for name, (X, y) in {
        "chained": few_that_matter(20_000, 100),
        "factor": table(20_000, 100),
    }.items():
        X, work = StandardScaler().fit_transform(X), f"20,000 × 100, {name} columns"
        peer = {"LassoCV": linear_model.LassoCV()}
        yield _race(f'l1="cv", {work}', ll.LinearRegression(l1="cv"), peer, X, y, target=10)
        yield _ridge(work, X, y, 3)
    yield _ridge("200 × 5,000", *few_that_matter(200, 5000))

    X, y = encoded("adult-train.csv", -1)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    for l1 in (1e-3, 1e-4):
        yield _logistic("adult, sparse", MaxAbsScaler().fit_transform(X), y, l1, 2)
        yield _logistic(
            "adult, standardised", StandardScaler().fit_transform(X.toarray()), y, l1, 2
        )
    X, y = word_counts(20_000, 30_000, 80, 1.0)
    yield _logistic("20,000 × 30,000 counts", X, 1 * y, 2e-4, None, ["liblinear"])
    yield _lasso("20,000 × 30,000 counts", X, 1.0 * y, 100, None)
    X, y = load_digits(return_X_y=True)
    peer = linear_model.LogisticRegression(solver="saga", l1_ratio=1, C=1 / (0.01 * len(y)))
    yield _race("L1 softmax, digits", ll.LogisticRegression(l1=0.01), {"saga": peer}, X, y)


def _ridge(work, X, y, target=None):
    ours = ll.LinearRegression(l2="cv").fit(X, y)
    peer = {"RidgeCV": linear_model.RidgeCV(ours.path_.strengths[:100] * len(y) / 2)}
    return _race(f'l2="cv", {work}', ours, peer, X, y, target=target)


def inference():
    import statsmodels.api as sm

    for n, d, target in [(10**6, 20, 5), (200, 3, None)]:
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
            yield race(work, ours, {"statsmodels": theirs}, target)


def losses():
    for n, d in [(300, 5), (5000, 20), (100_000, 20)]:
        X, y = table(n, d)
        X, y[::20] = StandardScaler().fit_transform(X), 50
        peer = {"HuberRegressor": linear_model.HuberRegressor()}
        yield _race(f"Huber, {n:,} × {d}", ll.LinearRegression(loss="huber"), peer, X, y)
        if n <= 5000:
            peer = {"QuantileRegressor": linear_model.QuantileRegressor(alpha=0)}
            yield _race(f"absolute, {n:,} × {d}", ll.LinearRegression(loss="absolute"), peer, X, y)
    for name, (X, y) in {
        "digits": load_digits(return_X_y=True),
        "5,000 × 20": table(5000, 20, 4),
    }.items():
        X, ours = StandardScaler().fit_transform(X), ll.LinearSVM("multiclass_hinge", l2=1 / len(y))
        peer = {"liblinear's Crammer–Singer": svm.LinearSVC(multi_class="crammer_singer")}
        yield _race(f"multiclass hinge, {name}", ours, peer, X, y)
