"""The other libraries, each set to do the same job to the same quality."""

import numpy as np
from harness import Row, installed, seconds
from sklearn import linear_model, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import linlearn as ll
from linlearn.classifiers import default_penalty
from linlearn.core.columns import measure_columns


def perceptrons(X, y, epochs, rate=1.0):
    """Cyclic, for a fixed number of epochs, which gives linlearn's weights exactly."""
    settings = {"max_iter": epochs, "tol": None, "shuffle": False, "eta0": rate}
    return {
        "scikit-learn" + ", 2 jobs" * (jobs == 2): (
            lambda jobs=jobs: linear_model.Perceptron(n_jobs=jobs, **settings).fit(X, y)
        )
        for jobs in ([None, 2] if len(np.unique(y)) > 2 else [None])
    }


def least_squares(X, y):
    peers = {
        "scikit-learn": lambda: linear_model.LinearRegression().fit(X, y),
        "scikit-learn Ridge": lambda: linear_model.Ridge(1e-9, solver="cholesky").fit(X, y),
    }
    if installed("sklearnex") and X.shape[1] < 5000:
        from sklearnex.linear_model import LinearRegression

        peers["intelex"] = lambda: LinearRegression().fit(X, y)
    # mlxtend inverts XᵀX, and so fails on wide data and on constant columns.
    if installed("mlxtend") and X.shape[1] < len(X) and np.ptp(X, axis=0).all():
        from mlxtend import regressor

        plain = np.asarray(X)
        peers["mlxtend"] = lambda: regressor.LinearRegression().fit(plain, y)
    return peers


def torch_descent(X, y, rate, epochs, batch_size=None, classes=None, rule="SGD"):
    """The usual loop, in float32, with the tensors made beforehand."""
    import torch

    X, y = torch.tensor(X, dtype=torch.float32), torch.tensor(y)
    y = y if classes else y.float().reshape(len(X), -1)
    loss = torch.nn.CrossEntropyLoss() if classes else torch.nn.MSELoss()

    def run():
        model = torch.nn.Linear(X.shape[1], classes or y.shape[1])
        optimiser = getattr(torch.optim, rule)(model.parameters(), lr=rate)
        for _ in range(epochs):
            for rows in torch.randperm(len(X)).split(batch_size) if batch_size else [slice(None)]:
                optimiser.zero_grad()
                loss(model(X[rows]), y[rows]).backward()
                optimiser.step()

    return run


def classifier_race(work, X, y, loss, solvers=None, target=None):
    """Each side's time to within 0.1% of the optimum of linlearn's default objective.

    The peers centre X, divide it by linlearn's spreads and get the matching C, so that their
    objective is the same. Every contender, linlearn too, runs at the loosest tolerance that
    arrives. A solver that has fallen far behind the best is dropped; if none arrives in 45 s, the
    last time stands as a lower bound.
    """
    n, columns = len(X), measure_columns(np.asarray(X), None, len(X))
    spreads = columns.typical
    strength = default_penalty(columns)[0] * n / spreads[0] ** 2
    best = ll.LinearClassifier(loss).fit(X, y)

    def scaler():
        divide = FunctionTransformer(lambda Z: np.divide(Z, spreads, out=Z))
        return StandardScaler(with_std=False), divide

    Z = make_pipeline(*scaler()).fit_transform(np.asarray(X, float))
    signs = np.where(np.asarray(y)[:, None] == best.classes_, 1.0, -1.0)[:, -len(best.coef_) :]
    formula = ll.losses.BY_NAME["softmax" if loss == "logistic" and len(signs.T) > 1 else loss]

    def objective(model):
        if isinstance(model, ll.LinearClassifier):
            return model.history_.loss[-1]
        W, b = model[-1].coef_, model[-1].intercept_
        return (formula.value(Z @ W.T + b, signs).sum() + strength / 2 * (W**2).sum()) / n

    def time_to_arrive(name, make, limit):
        for tol in 10.0 ** -np.arange(1, 8):
            fitted = []
            took = seconds(lambda: fitted.append(make(tol).fit(X, y)), once=True)  # noqa: B023
            if objective(fitted[0]) <= 1.001 * objective(best):
                return took if took > 5 else seconds(lambda: make(tol).fit(X, y))  # noqa: B023
            if took > limit:
                break
        short.add(name)
        return took

    times, short = {}, set()
    for name, make in _solvers(loss, X.shape, len(best.classes_), 1 / strength).items():
        if solvers is None or name in solvers:
            limit = min([1.5 * times[each] for each in times.keys() - short], default=45)
            times[name] = time_to_arrive(
                name, lambda tol, make=make: make_pipeline(*scaler(), make(tol)), limit
            )
    fastest = min(times, key=lambda name: (name in short, times[name]))
    ours = time_to_arrive("ours", lambda tol: ll.LinearClassifier(loss, tol=tol), np.inf)
    assert "ours" not in short
    return Row(work, ours, fastest + ", not yet there" * (fastest in short), times[fastest], target)


def _solvers(loss, shape, classes, C):
    if loss != "logistic":
        # liblinear penalises its intercept; a large constant feature makes that negligible.
        dual = loss == "hinge" or shape[0] < shape[1]
        settings = {"C": C, "loss": loss, "intercept_scaling": 5 if dual else 30, "max_iter": 10**5}
        return {"LinearSVC": lambda tol: svm.LinearSVC(tol=tol, dual=dual, **settings)}

    def logistic(kind, solver):
        return lambda tol: kind(C=C, solver=solver, tol=tol, max_iter=10_000)

    names = ["newton-cg", "lbfgs"]
    names += ["newton-cholesky"] * (shape[1] * classes < 2000) + ["liblinear"] * (classes == 2)
    solvers = {name: logistic(linear_model.LogisticRegression, name) for name in names}
    if installed("sklearnex"):
        from sklearnex.linear_model import LogisticRegression

        solvers["intelex"] = logistic(LogisticRegression, "lbfgs")
    return solvers
