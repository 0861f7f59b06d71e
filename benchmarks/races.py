"""A fit by linlearn, beside the other libraries' ways to the same result.

Every solver keeps its default tolerance. A peer is only given enough iterations to reach it.
"""

from functools import partial
from importlib import import_module

import numpy as np
from harness import Race, installed
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import linlearn as ll
from linlearn.classifiers import default_penalty
from linlearn.core.columns import measure_columns

ITERATIONS = 100_000


def fits(work, ours, peers, X, y, objective=None):
    """A race of `fit` between models."""
    peers = {name: partial(peer.fit, X, y) for name, peer in peers.items()}
    return Race(work, partial(ours.fit, X, y), peers, objective)


def perceptron(work, X, y, epochs=5, rule=None, rate=1.0):
    """Cyclic, for a fixed number of epochs, which on dense X gives both sides the same weights."""
    ours = ll.Perceptron(epochs=epochs, keep="last", rule=rule)
    made = ours.fit(X, y).n_iter_  # fewer, if the data separates
    peer = partial(linear_model.Perceptron, max_iter=made, tol=None, shuffle=False, eta0=rate)
    peers = {"scikit-learn": peer()}
    if len(ours.classes_) > 2:
        peers["scikit-learn, 2 jobs"] = peer(n_jobs=2)
    return fits(f"perceptron, {work}", ours, peers, X, y)


def least_squares(work, X, y):
    peers = {
        "Ridge": linear_model.Ridge(1e-9, solver="cholesky"),
        "LinearRegression": linear_model.LinearRegression(),
    }
    if installed("sklearnex") and X.shape[1] < len(X):
        peers["intelex"] = import_module("sklearnex.linear_model").LinearRegression()
    y = np.asarray(y, float)

    def objective(model):
        return np.mean((model.predict(X) - y) ** 2)

    is_exact = X.shape[1] >= len(X)  # so that both objectives are rounding
    work = f"exact regression, {work}"
    return fits(work, ll.LinearRegression(), peers, X, y, None if is_exact else objective)


def solvers(loss, X, y, **settings):
    """The peers for a classifier's loss, without those that are hopeless on this shape."""
    settings["max_iter"], classes = ITERATIONS, len(np.unique(y))
    if loss == "multiclass_hinge":
        return {"Crammer–Singer": svm.LinearSVC(multi_class="crammer_singer", **settings)}
    if loss != "logistic":
        return {"LinearSVC": svm.LinearSVC(loss=loss, **settings)}
    names = ["newton-cg", "lbfgs"] + ["newton-cholesky"] * (X.shape[1] * classes < 2000)
    names += ["liblinear"] * (classes == 2)
    peers = {name: linear_model.LogisticRegression(solver=name, **settings) for name in names}
    if installed("sklearnex") and not sparse.issparse(X):
        peers["intelex"] = import_module("sklearnex.linear_model").LogisticRegression(**settings)
    return peers


def _objective(loss, X, y, l2, l1=0.0):
    """Mean loss + penalty, for a model or a pipeline. `l2` gives the strength for one."""

    def objective(model):
        scores = np.asarray(model.decision_function(X), float).reshape(len(y), -1)
        signs = np.where(np.asarray(y)[:, None] == np.unique(y), 1.0, -1.0)[:, -scores.shape[1] :]
        formula = ll.losses.for_outputs(ll.losses.BY_NAME[loss], scores.shape[1])
        W = np.asarray(_last(model).coef_, float)
        penalty = np.sum(l2(model) * W**2) / 2 + l1 * np.abs(W).sum()
        return formula.value(scores, signs).sum() / len(y) + penalty

    return objective


def _last(model):
    return model[-1] if hasattr(model, "named_steps") else model


def classifier(work, X, y, loss="logistic"):
    """linlearn's default objective. Peers get it by dividing centred X by linlearn's spreads.

    That division is timed, as a scaler would be. Finding the spreads is timed only for linlearn.
    """
    columns = measure_columns(np.asarray(X), None, len(X))
    l2, spreads = default_penalty(columns), columns.typical
    strength = l2[0] / spreads[0] ** 2
    divide = FunctionTransformer(lambda Z: np.divide(Z, spreads, out=Z))
    peers = {
        name: make_pipeline(StandardScaler(with_std=False), divide, solver)
        for name, solver in solvers(loss, X, y, C=1 / (strength * len(X))).items()
    }
    ours = ll.LinearClassifier(loss)
    objective = _objective(loss, X, y, lambda model: l2 if model is ours else strength)
    return fits(f"{_name(loss, y)}, {work}", ours, peers, X, y, objective)


def at_a_given_l2(work, X, y, l2, loss="logistic", only=None):
    """No scaler, except that the peers divide bytes by 255, without which they are far slower."""
    white = 255.0 if X.dtype == np.uint8 else 1.0
    ours, peers = ll.LinearClassifier(loss, l2=l2 * white**2), {}
    for name, solver in solvers(loss, X, y, C=1 / (l2 * len(y))).items():
        if only in (None, name):
            scaler = FunctionTransformer(lambda X: X / white)
            peers[name] = solver if white == 1 else make_pipeline(scaler, solver)
    objective = _objective(loss, X, y, lambda model: ours.l2 if model is ours else l2)
    return fits(f"{_name(loss, y)}, {work}", ours, peers, X, y, objective)


def at_both_defaults(work, X, y, loss="logistic"):
    """Each side's own default penalty. The peers' time includes their scaler and encoder."""
    peers = {name: prepared(X, solver) for name, solver in solvers(loss, X, y).items()}
    return fits(f"{_name(loss, y)}, {work}, own penalties", ll.LinearClassifier(loss), peers, X, y)


def prepared(X, model):
    if isinstance(X, np.ndarray):
        return make_pipeline(StandardScaler(), model)
    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    numbers, encoded = list(X.select_dtypes("number")), OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((scaled, numbers), remainder=encoded), model)


def _name(loss, y):
    if loss == "logistic":
        return loss if len(np.unique(y)) == 2 else "softmax"
    return "SVM" if loss == "squared_hinge" else loss.replace("_", " ")


def grid_search(work, X, y):
    """Five folds and ten strengths of l2, which are the same on both sides."""
    strengths, rows = np.logspace(-4, 1, 10), 0.8 * len(y)
    ours = GridSearchCV(ll.LogisticRegression(), {"l2": strengths})
    peers = {
        name: GridSearchCV(solver, {"C": 1 / (strengths * rows)})
        for name, solver in solvers("logistic", X, y).items()
        if name != "intelex"
    }
    return fits(f"GridSearchCV, {work}", ours, peers, X, y)


def lasso(work, X, y, divisor):
    """The strongest l1 is the least that makes W zero."""
    l1 = 2 * np.abs((y - y.mean()) @ X).max() / len(y) / divisor
    peers = {"Lasso": linear_model.Lasso(l1 / 2, max_iter=ITERATIONS)}
    if X.shape[1] < X.shape[0] and not sparse.issparse(X):
        peers["Lasso, precompute"] = linear_model.Lasso(l1 / 2, precompute=True)
    for package in filter(installed, ("skglm", "celer")):
        peers[package] = import_module(package).Lasso(l1 / 2)

    def objective(model):
        return np.mean((model.predict(X) - y) ** 2) + l1 * np.abs(model.coef_).sum()

    work = f"lasso, {work}, strongest l1 / {divisor}"
    return fits(work, ll.LinearRegression(l1=l1), peers, X, y, objective)


def logistic_with_l1(work, X, y, l1, solver="liblinear"):
    settings = {"l1_ratio": 1, "C": 1 / (l1 * len(y)), "max_iter": ITERATIONS}
    peers = {solver: linear_model.LogisticRegression(solver=solver, **settings)}
    if installed("skglm") and len(np.unique(y)) == 2:
        peers["skglm"] = import_module("skglm").SparseLogisticRegression(l1)
    objective = _objective("logistic", X, y, lambda model: 0.0, l1)
    work = f"{_name('logistic', y)} with l1, {work}"
    return fits(work, ll.LogisticRegression(l1=l1), peers, X, y, objective)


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
