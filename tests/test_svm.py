"""The multiclass hinge, the dual, and support vectors."""

import os
import warnings

import numpy as np
import pytest
from conftest import noisy_classes, seeds
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Problem, awkward_columns, awkward_labels, default_l2
from scipy import optimize, sparse
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import linlearn as ll
from linlearn.solvers import costs


def naive_loss(scores, y):
    """CS231n's two loops."""
    total = 0.0
    for s, right in zip(scores, y):
        total += sum(max(0, s[j] - s[right] + 1) for j in range(len(s)) if j != right)
    return total / len(y)


def test_cs231ns_worked_example():
    W = [[0.01, -0.05, 0.1, 0.05], [0.7, 0.2, 0.05, 0.16], [0, -0.45, -0.2, 0.03]]
    scorer, x = ll.LinearScorer(W, [0, 0.2, -0.3], ["cat", "dog", "ship"]), [-15, 22, -44, 56]
    assert_allclose(scorer.scores(x), [-2.85, 0.86, 0.28])
    assert scorer.loss(x, "ship", "multiclass_hinge") == pytest.approx(1.58)
    assert scorer.loss(x, "ship") == pytest.approx(1.04, abs=5e-3)
    assert (scorer.accuracy(x, "ship"), scorer.accuracy([x, x], ["ship", "dog"])) == (0, 0.5)


def test_the_losses_of_zero_weights_on_ten_classes():
    X, y = noisy_classes(300, 3, 10)
    scorer = ll.LinearScorer(np.zeros((10, 3)), np.zeros(10))
    assert scorer.loss(X, y, "multiclass_hinge") == 9
    assert scorer.loss(X, y, "softmax") == pytest.approx(np.log(10))
    assert ll.LinearSVM("multiclass_hinge").fit(X, y).history_.loss[0] == 9


def test_the_optimum_meets_that_of_the_dual_problem():
    """Any α that is allowed gives a value which the objective cannot go below."""
    (X, y), l2 = load_iris(return_X_y=True), 0.01
    X, y = X[::3], y[::3]
    model = ll.LinearSVM("multiclass_hinge", l2=l2).fit(X, y)
    ours = naive_loss(model.decision_function(X), y) + l2 / 2 * np.sum(model.coef_**2)
    rows, rivals = np.nonzero(y[:, None] != np.arange(3))
    mixes = np.eye(3)[y[rows]] - np.eye(3)[rivals]
    A = (mixes[:, :, None] * (X - X.mean(axis=0))[rows, None]).reshape(len(rows), -1) / 50
    dual = optimize.minimize(
        lambda a: ((a @ A) @ (a @ A) / (2 * l2) - a.sum() / 50, A @ (a @ A) / l2 - 1 / 50),
        np.zeros(len(rows)),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(rows),
        constraints=optimize.LinearConstraint(mixes.T[:2], 0, 0),
        tol=1e-14,
        options={"maxiter": 1000},
    )
    assert ours == pytest.approx(-dual.fun, rel=1e-6)
    assert model.history_.optimum == pytest.approx(ours)
    assert_array_equal(model.support_, np.unique(rows[dual.x > 1e-4]))


def test_sparse_and_dense_rows_have_one_optimum():
    X = sparse.random_array((400, 150), density=0.05, rng=0, format="csr")
    y = (X @ np.random.default_rng(0).normal(size=(150, 4))).argmax(axis=1)
    found = [ll.LinearSVM("multiclass_hinge", l2=0.01).fit(each, y) for each in (X, X.toarray())]
    assert found[0].history_.optimum == pytest.approx(found[1].history_.optimum, rel=1e-6)


def test_two_classes_get_the_plain_hinge():
    X, y = noisy_classes(80, 3, 2)
    multiclass, plain = (ll.LinearSVM(loss).fit(X, y) for loss in ("multiclass_hinge", "hinge"))
    assert_array_equal(multiclass.coef_, plain.coef_)


@pytest.mark.parametrize("seed", range(5))
def test_the_support_vectors_are_libsvms(seed):
    X, y = noisy_classes(100, 2, 2, seed)
    X, weight = X / X.std(axis=0), np.arange(100) % 10 > 0
    model = ll.LinearSVM("hinge", l2=0.01).fit(X, y, sample_weight=weight)
    theirs = SVC(kernel="linear", C=1 / (0.01 * 90), tol=1e-9).fit(X[weight], y[weight])
    assert_array_equal(model.support_, np.sort(np.flatnonzero(weight)[theirs.support_]))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "multiclass_hinge"])
def test_the_support_vectors_alone_give_the_same_weights(loss):
    X, y = load_iris(return_X_y=True)
    X, y = (X, y) if loss == "multiclass_hinge" else (X[50:], y[50:])
    model = ll.LinearSVM(loss, l2=0.01).fit(X, y)
    kept = model.support_
    assert len(kept) < len(y) / 2
    again = ll.LinearSVM(loss, l2=0.01 * len(y) / len(kept)).fit(X[kept], y[kept])
    assert_allclose(again.coef_, model.coef_, atol=1e-4)


def test_only_a_hinge_that_saw_all_its_rows_has_support_vectors():
    X, y = noisy_classes(50, 2, 2)
    assert not hasattr(ll.LogisticRegression().fit(X, y), "support_")
    assert not hasattr(ll.LinearSVM().fit(X, y).partial_fit(X[:9], y[:9]), "support_")


BY_THE_DUAL = "coordinate ascent on the dual"


def rules(model, X, y, **options):
    return {step.rule for step in model.steps(X, y, **options)}


def words(classes, n=300, d=3000):
    X = sparse.random_array((n, d), density=0.01, rng=classes, format="lil")
    X[:5] = 0  # empty documents
    return X.tocsr(), (X @ np.random.default_rng(0).normal(size=(d, classes))).argmax(axis=1)


@pytest.mark.parametrize("kind", ["float64", "uint8", "by columns", "sparse"])
def test_the_dual_finds_libsvms_weights(kind):
    X, y = words(2) if kind == "sparse" else noisy_classes(300, 12, 2)
    if kind != "sparse":
        X = np.clip(30 * (X - X.mean(axis=0)) / X.std(axis=0) + 128, 0, 255).round()
        X = np.asfortranarray(X) if kind == "by columns" else X.astype(kind)
    weight, l2 = np.arange(300) % 3, 0.01 if kind == "sparse" else 10.0
    model = ll.LinearSVM("hinge", l2=l2, tol=1e-10)
    assert rules(model, X, y, sample_weight=weight) == {BY_THE_DUAL}
    rows, kept = X.toarray() if kind == "sparse" else X, weight > 0
    theirs = SVC(kernel="linear", C=1 / (l2 * 300), tol=1e-9)
    theirs.fit(rows[kept], y[kept], weight[kept])
    assert_allclose(model.decision_function(X), theirs.decision_function(rows), atol=1e-3)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "multiclass_hinge"])
def test_the_dual_and_newtons_method_reach_one_optimum(loss, fit_intercept, monkeypatch):
    X, y = words(3, 120, 2000)
    model = ll.LinearSVM(loss, l2=0.01, fit_intercept=fit_intercept, class_weight={0: 2})
    assert rules(model, X, y) == {BY_THE_DUAL} and model.intercept_.any() == fit_intercept
    by_the_dual = model.history_.optimum
    monkeypatch.setattr(costs, "WORTH_COMPILING", np.inf)
    assert BY_THE_DUAL not in rules(model, X, y)
    assert by_the_dual == pytest.approx(model.history_.optimum, rel=1e-6)


def test_a_dual_that_runs_out_of_visits_hands_over(monkeypatch):
    X, y = noisy_classes(300, 12, 2)
    model = ll.LinearSVM("hinge")
    optimum = model.fit(X, y).history_.optimum
    monkeypatch.setattr(costs, "ROUND_PRODUCTS", 50_000)  # so rounds also stop halfway
    assert rules(model, X, y) == {BY_THE_DUAL}
    assert model.history_.optimum == pytest.approx(optimum, rel=1e-6)
    monkeypatch.setattr(costs, "DUAL_EPOCHS", 5)
    assert rules(model, X, y) > {BY_THE_DUAL}
    assert model.history_.optimum == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("seed", seeds(int(os.environ.get("LINLEARN_TEST_PROBLEMS", 25)), quick=5))
def test_what_the_dual_calls_converged_is_the_optimum_of_an_awkward_problem(seed, monkeypatch):
    monkeypatch.setattr(costs, "WORTH_COMPILING", 0)
    rng = np.random.default_rng(seed)
    X, Z = awkward_columns(rng, 50, rng.choice([2, 6, 20]))
    y, weight = awkward_labels(rng, Z, rng.choice([2, 3])), rng.integers(1, 4, 50).astype(float)
    l2 = default_l2(X, weight) if seed % 2 else np.full(X.shape[1], 10 ** rng.uniform(-5, 0))
    model = ll.LinearSVM("hinge", l2="auto" if seed % 2 else l2[0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(X, y, sample_weight=weight)
    problem = Problem("hinge", X, y, weight, l2)
    ours = problem.of_model(model)
    assert model.history_.loss[-1] == pytest.approx(ours, rel=1e-4, abs=1e-9)
    assert model.history_.reason != "converged" or ours <= problem.lowest() * (1 + 1e-4) + 1e-9
