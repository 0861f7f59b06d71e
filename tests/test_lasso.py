"""The l1 penalty, against scikit-learn and against arithmetic by hand."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import noisy_classes, slow
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import AnyProblem
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_diabetes
from sklearn.preprocessing import StandardScaler

import linlearn as ll
from linlearn.lasso import soft_threshold
from linlearn.solvers import costs

FOUR_X, FOUR_Y = np.array([[1, 0], [2, 1], [3, 1], [4, 3]]), np.array([1, 3, 4, 7])


def few_that_matter(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    return X * rng.uniform(0.5, 5, d) + 3, X[:, :4] @ [3, -2, 1, 0.5] + rng.normal(size=n)


def objective(model, X, y, l1, l2=0.0, weight=None):
    errors = np.average((model.predict(X) - y) ** 2, axis=0, weights=weight).mean()
    return errors + l1 * np.abs(model.coef_).sum() + l2 / 2 * np.square(model.coef_).sum()


def elastic_net(l1, l2, **settings):
    alpha = (l1 + l2) / 2
    tight = {"tol": 1e-12, "max_iter": 100_000}
    return linear_model.ElasticNet(alpha, l1_ratio=l1 / (l1 + l2), **tight, **settings)


@given(st.floats(-5, 5), st.floats(0, 5))
def test_the_soft_threshold_is_the_lowest_point(z, threshold):
    w = np.linspace(-5, 5, 10_001)
    lowest = w[np.argmin((w - z) ** 2 / 2 + threshold * np.abs(w))]
    assert soft_threshold(z, threshold) == pytest.approx(lowest, abs=1e-3)


@pytest.mark.parametrize("shape", [(40, 8), (3000, 60), (30, 200), slow((60, 1500))])
@pytest.mark.parametrize(("l1", "l2"), [(0.5, 0.0), (0.05, 0.0), (0.2, 0.3)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_optimum_and_its_zeros_are_scikit_learns(shape, l1, l2, fit_intercept):
    X, y = few_that_matter(*shape)
    weight = np.arange(len(y)) % 3
    ours = ll.LinearRegression(l1=l1, l2=l2, fit_intercept=fit_intercept)
    theirs = elastic_net(l1, l2, fit_intercept=fit_intercept)
    found = [
        objective(m.fit(X, y, sample_weight=weight), X, y, l1, l2, weight) for m in (ours, theirs)
    ]
    assert found[0] == pytest.approx(found[1], rel=1e-8)
    assert ours.history_.optimum == pytest.approx(found[0], rel=1e-9)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("d", [6, 1200])
def test_several_outputs_share_the_mean(d):
    X, y = few_that_matter(50, d)
    Y = np.c_[y, 10 * X[:, 4]]
    model = ll.LinearRegression(l1=0.2).fit(X, Y)
    for k in range(2):
        assert_allclose(model.coef_[k], elastic_net(0.4, 0).fit(X, Y[:, k]).coef_, atol=1e-5)
    assert model.history_.loss[-1] == pytest.approx(objective(model, X, Y, 0.2))


def test_raw_powers_meet_the_conditions_of_an_optimum():
    x = np.linspace(0, 10, 80)[:, None]
    model = ll.LinearRegression(l1=0.2, feature_map=ll.Polynomial(6)).fit(x, y := np.sin(x[:, 0]))
    X, used = model.features(x), model.coef_ != 0
    slopes = 2 * (model.predict(x) - y) @ (X - X.mean(axis=0)) / 80
    assert_allclose(slopes[used], -0.2 * np.sign(model.coef_[used]), rtol=1e-3)
    assert 0 < used.sum() < 6 and (np.abs(slopes[~used]) < 0.2).all()


@pytest.mark.slow
@pytest.mark.parametrize("l1", [1e-2, 3e-4])
def test_sparse_input_with_few_and_with_many_weights_in_use(l1):
    X = sparse.random_array((1500, 3000), density=0.01, rng=0, format="csr")
    y = X @ np.random.default_rng(0).standard_t(2, 3000)
    ours, theirs = ll.LinearRegression(l1=l1).fit(X, y), elastic_net(l1, 0).fit(X, y)
    assert objective(ours, X, y, l1) == pytest.approx(objective(theirs, X, y, l1), rel=1e-6)
    assert np.mean((ours.coef_ == 0) == (theirs.coef_ == 0)) > 0.995


def test_a_sweep_prints_the_arithmetic_that_is_done_by_hand():
    first, *_, last = (model := ll.LinearRegression(l1=1)).steps(FOUR_X, FOUR_Y)
    # x0 has a variance of 1.25, and a covariance of 2.375 with y.
    assert "x0: z = 0 − (−4.75)/2.5 = 1.9; w ← soft_threshold(1.9, 0.4) = 1.5" in str(first)
    X, y = FOUR_X - FOUR_X.mean(axis=0), FOUR_Y - FOUR_Y.mean()
    slope, curvature = 2 * np.mean((1.5 * X[:, 0] - y) * X[:, 1]), 2 * X[:, 1].var()
    assert f"x1: z = 0 − (−{-slope:g})/{curvature:g}" in str(first)
    assert_allclose(first.W, [[1.5, (-slope - 1) / curvature]])
    assert_array_equal(last.weights, model.fit(FOUR_X, FOUR_Y).scorer_.weights)


@pytest.mark.parametrize("batch_size", [None, 2, 1])
def test_a_numeric_rate_is_the_textbooks_proximal_step(batch_size):
    settings = {"learning_rate": 0.02, "epochs": 5, "batch_size": batch_size, "shuffle": False}
    steps = list(ll.LinearRegression(l1=6, l2=0.5, **settings).steps(FOUR_X, FOUR_Y))
    w, b, size = np.zeros(2), 0.0, batch_size or 4
    for start in [*range(0, 4, size)] * 5:
        X, y = FOUR_X[start : start + size], FOUR_Y[start : start + size]
        slopes = 2 * (X @ w + b - y) / size
        z, b = w - 0.02 * (slopes @ X + 0.5 * w), b - 0.02 * slopes.sum()
        w = np.where(np.abs(z) > 0.12, z - 0.12 * np.sign(z), 0)
    assert_allclose(steps[-1].weights, [[b, *w]])
    assert re.search(r"= soft_threshold\(\[0, 0\] − 0.02×.*, 0.12\)", str(steps[0]))


def test_descent_at_the_automatic_rate_finds_the_zeros_of_raw_data():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = ll.LinearRegression(l1=10, solver="gd").fit(X, y)
    assert model.history_.reason == "converged"
    assert_array_equal(model.coef_ == 0, elastic_net(10, 0).fit(X, y).coef_ == 0)


def test_a_stream_gives_the_lasso_of_all_its_rows():
    X, y = few_that_matter(90, 8)
    model = ll.LinearRegression(l1=0.5)
    for rows in np.split(np.arange(90), [1, 5, 40]):
        model.partial_fit(X[rows], y[rows])
    assert_allclose(model.coef_, elastic_net(0.5, 0).fit(X, y).coef_, atol=1e-8)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l2", [0.0, 0.02])
@pytest.mark.parametrize("forms_hessian", [True, False])
def test_logistic_regression_is_sagas(classes, l2, forms_hessian, monkeypatch):
    if not forms_hessian:
        monkeypatch.setattr(costs, "WORKING_SET", 0)
    X, y = noisy_classes(300, 12, classes)
    X, l1 = StandardScaler().fit_transform(X), 0.03
    theirs = linear_model.LogisticRegression(solver="saga", tol=1e-10, max_iter=100_000)
    theirs.set_params(C=1 / (300 * (l1 + l2)), l1_ratio=l1 / (l1 + l2))
    if theirs.get_params().get("penalty") == "l2":  # before scikit-learn 1.8
        theirs.set_params(penalty="elasticnet")
    theirs.fit(X, y)
    ours = ll.LogisticRegression(l1=l1, l2=l2).fit(X, y)
    problem = AnyProblem("logistic", X, y, np.ones(300), l1, l2)
    found = [problem.objective(problem.weights_of(model)) for model in (ours, theirs)]
    assert found[0] == pytest.approx(found[1], rel=1e-6)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert (ours.coef_ == 0).any()


@pytest.mark.parametrize("loss", ["hinge", "multiclass_hinge"])
@pytest.mark.parametrize("l1", [0.02, 10.0])
def test_a_hinge_has_the_exact_zeros_of_its_linear_programme(loss, l1):
    X, y = noisy_classes(120, 8, 3)
    model, problem = (
        ll.LinearSVM(loss, l1=l1).fit(X, y),
        AnyProblem(loss, X, y, np.ones(120), l1, 0),
    )
    assert model.history_.optimum == pytest.approx(problem.lowest(model), rel=1e-6)
    sizes = np.abs(model.coef_ * X.std(axis=0))
    assert (sizes == 0).any() and not ((sizes > 0) & (sizes < 1e-4)).any()


def test_l1_takes_the_place_of_the_default_penalty():
    X, y = noisy_classes(80, 4, 2)
    default, none = (ll.LogisticRegression(l1=0.01, l2=l2).fit(X, y) for l2 in ("auto", 0))
    assert_array_equal(default.coef_, none.coef_)
    assert (default.l1_, default.l2_) == (0.01, 0)
    assert not hasattr(ll.LogisticRegression().fit(X, y), "l2_")


def test_a_level_of_no_use_is_dropped_by_name(rng):
    frame = pd.DataFrame({"town": rng.choice(["Bonn", "Jena", "Ulm"], 200), "age": rng.random(200)})
    model = ll.LinearRegression(l1=0.1).fit(frame, 5.0 * (frame.town == "Ulm"))
    assert "0·town=Jena" in str(model)
    assert "Weights that are zero: 3 of 4" in model.history_.message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"l1": -1}, 'l1 must be zero or a positive number, or "cv"'),
        ({"l1": 1, "momentum": 0.9}, "soft threshold"),
        ({"l1": 1, "rule": "adam"}, "soft threshold"),
        ({"l1": 1, "solver": "exact"}, "normal equations"),
        ({"l1": "cv", "l2": "cv"}, "Only one"),
        ({"l1": "cv", "cv": 1}, "folds from 2 up"),
        ({"l1": "cv", "cv": [([0, 1], [9])]}, "row numbers of this X"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ll.LinearRegression(**settings).fit(FOUR_X, FOUR_Y)
