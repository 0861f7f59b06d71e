"""A sparse X gives what the same X gives dense, and is never filled in."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import linlearn as ll
from linlearn.core.columns import measure_columns
from linlearn.core.sparse import as_sparse_rows

pytestmark = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")


def word_counts(n, d, classes=2, length=20, seed=0):
    """Documents whose words follow Zipf's law, with noisy labels."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(5, d + 5)
    cells = rng.integers(n, size=n * length), rng.choice(d, n * length, p=chances / chances.sum())
    X = sparse.csr_array((np.ones(n * length, int), cells), shape=(n, d))
    scores = X @ rng.normal(size=(d, classes))
    return X, (scores - scores.mean(axis=0) + 2 * rng.gumbel(size=scores.shape)).argmax(axis=1)


MARGINS = [1.0]  # a rule that uses a list is not compiled


def interpreted_rule(score, y):
    return y if y * score <= MARGINS[0] else 0.0


OWN_LOSS = ll.Loss(
    lambda s, y: np.logaddexp(0, 1 - y * s), lambda s, y: -y / (1 + np.exp(y * s - 1))
)
SAME_STEPS = [
    ll.Perceptron(epochs=4),
    ll.Perceptron(epochs=3, order="shuffle", keep="average"),
    ll.Perceptron(epochs=2, order="random_mistake", keep="pocket"),
    ll.Perceptron(epochs=2, rule=interpreted_rule),
    ll.LinearRegression(),
    ll.LinearRegression(l2=0.1, fit_intercept=False),
    ll.LinearRegression(learning_rate=0.01, epochs=5),
    ll.LinearRegression(batch_size=16, epochs=3),
    ll.LinearRegression(batch_size=1, epochs=2),
    ll.LogisticRegression(learning_rate=0.1, epochs=5, momentum=0.5),
    ll.LogisticRegression(batch_size=16, epochs=3, rule="adam"),
    ll.LinearSVM(batch_size=1, learning_rate=0.01, epochs=2),
]
SAME_OPTIMUM = [
    ll.LogisticRegression(),
    ll.LogisticRegression(l2=1e-4, class_weight="balanced", fit_intercept=False),
    ll.LinearSVM(),
    ll.LinearSVM("hinge"),
    ll.LinearClassifier("squared"),
    ll.LinearClassifier(OWN_LOSS),
]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", SAME_STEPS, ids=repr)
def test_the_same_steps_as_on_the_dense_matrix(model, classes):
    X, y = word_counts(300, 40, classes)
    expected = clone(model).fit(X.toarray(), y)
    model = clone(model)
    for step in model.steps(X, y, validation=(X[:50], y[:50])):
        assert step.number > 3 or str(step).startswith(f"Step {step.number} ")
    assert_allclose(model.scorer_.weights, expected.scorer_.weights, rtol=1e-7, atol=1e-9)
    assert_allclose(model.scorer_.scores(X), expected.scorer_.scores(X.toarray()), atol=1e-7)
    assert_allclose(model.explain(X[[3]]), expected.explain(X[[3]].toarray()), atol=1e-7)
    for each, rows in ((model, X[:90]), (expected, X[:90].toarray())):
        each.partial_fit(rows, y[:90])
    assert_allclose(model.scorer_.weights, expected.scorer_.weights, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("shape", [(60, 8), (1500, 300), (200, 2500)])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", SAME_OPTIMUM, ids=lambda model: repr(model)[:40])
def test_the_same_optimum_as_on_the_dense_matrix(model, classes, shape):
    X, y = word_counts(*shape, classes)
    ours, expected = (clone(model).fit(each, y).history_ for each in (X, X.toarray()))
    assert ours.reason == expected.reason == "converged"
    assert ours.loss[-1] == pytest.approx(expected.loss[-1], rel=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_regression_is_scikit_learns(classes, rng):
    (X, y), weight = word_counts(2000, 5000, classes), rng.integers(0, 3, 2000)
    theirs = linear_model.LogisticRegression(solver="newton-cg", tol=1e-9).fit(X, y, weight)
    ours = ll.LogisticRegression(l2=1 / weight.sum()).fit(X, y, sample_weight=weight)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("settings", [{}, {"l2": 0.01}, {"fit_intercept": False}])
@pytest.mark.parametrize("shape", [(3000, 1100), (600, 2000), (3000, 200)])
def test_large_regressions_reach_the_exact_solution(shape, settings, rng):
    X, weight = word_counts(*shape, length=60)[0], rng.integers(1, 4, shape[0])
    Y = X @ rng.normal(size=(shape[1], 2)) * [1, 1e4] + rng.normal(size=(shape[0], 2)) + 7
    ours, exact = (
        ll.LinearRegression(**settings).fit(each, Y, sample_weight=weight)
        for each in (X, X.toarray())
    )
    assert ours.history_.reason == ("exact" if shape[1] < 1000 else "converged")
    scale = np.abs(exact.scorer_.weights).max(axis=1, keepdims=True)
    assert_allclose(ours.scorer_.weights / scale, exact.scorer_.weights / scale, atol=1e-6)


def test_a_regression_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr("linlearn.solvers.sparse_least_squares.MAX_PRODUCTS", 3)
    with pytest.warns(ll.ConvergenceWarning, match="not yet shown to be the optimum"):
        ll.LinearRegression().fit(*word_counts(600, 2000))


def test_a_wide_stream_descends_unless_it_was_asked_to_be_exact():
    X, y = word_counts(100, 2000)
    assert ll.LinearRegression().partial_fit(X, y).history_.reason == "partial"
    with pytest.raises(ValueError, match="not exact"):
        ll.LinearRegression(solver="exact").partial_fit(X, y)


@given(st.integers(0, 10**6), st.sampled_from([7, 60, 1500]), st.booleans())
@settings(max_examples=30)
def test_column_statistics_are_those_of_the_dense_matrix(seed, n, is_weighted):
    rng = np.random.default_rng(seed)
    X = np.round(rng.lognormal(0, 2, (n, 9)) * rng.choice([-1, 1], 9), 1)
    X = (X + 1e6 * (np.arange(9) == 8)) * (
        rng.random((n, 9)) < [0, 1e-3, 0.1, 0.3, 0.5, 0.5, 0.7, 1, 1]
    )
    weight = rng.integers(1, 3, n) if is_weighted else None
    given = (None, n) if weight is None else (weight / weight.mean(), weight.sum())
    ours, expected = (measure_columns(each, *given) for each in (as_sparse_rows(X), X))
    for name in ("mean", "variance", "spread", "share", "has_outliers"):
        assert_allclose(getattr(ours, name), getattr(expected, name), rtol=1e-4, atol=1e-9)


def test_sparse_pixels_get_the_penalty_of_pictures():
    X, y = load_digits(return_X_y=True)
    ours, expected = (ll.LogisticRegression().fit(each, y) for each in (sparse.csr_array(X), X))
    assert ours.history_.loss[-1] == pytest.approx(expected.history_.loss[-1], rel=1e-6)


def test_an_outlier_that_decides_a_weight_is_named(rng):
    X = rng.normal(size=(500, 2)) * (rng.random((500, 2)) < 0.4)
    y = X[:, 0] + 0.1 * rng.normal(size=500) > 0
    X[y.argmin(), 0] = 9999
    with pytest.warns(UserWarning, match=f"x0 is decided by its far values.*row {y.argmin()} "):
        ll.LogisticRegression().fit(sparse.csr_array(X), y)


@pytest.mark.parametrize(
    "form", ["csr_matrix", "csc_array", "coo_matrix", "lil_array", "dok_array"]
)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_any_format_and_type(form, dtype):
    X, y = word_counts(50, 10)
    X = getattr(sparse, form)(X.astype(dtype))
    for model in (ll.Perceptron(epochs=2), ll.LogisticRegression()):
        expected = model.fit(X.toarray(), y).decision_function(X.toarray())
        assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-5)


def test_repeated_entries_add_up_and_the_callers_matrix_stays_as_it_is():
    arrays = np.array([1.0, 2, 3, 0, 5]), np.array([1, 0, 1, 0, 0]), np.array([0, 3, 4, 5])
    X = sparse.csr_array(tuple(each.copy() for each in arrays), shape=(3, 2))
    model, expected = (
        ll.LogisticRegression().fit(each, [0, 1, 1]) for each in (X, [[2, 4], [0, 0], [5, 0]])
    )
    assert_allclose(model.coef_, expected.coef_)
    for after, before in zip((X.data, X.indices, X.indptr), arrays):
        assert_array_equal(after, before)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        ll.Perceptron(),
        ll.LogisticRegression(),
        ll.LogisticRegression(l2=0, tol=0.01),
        ll.LinearSVM(),
        ll.LinearSVM(batch_size=512, epochs=1),
        ll.LinearRegression(l2=0.01),
        ll.LinearRegression(epochs=3),
    ],
    ids=repr,
)
def test_memory_stays_of_the_order_of_x(model):
    X, y = word_counts(20_000, 20_000, length=100)
    clone(model).fit(X[:50], y[:50])  # imports and compiles
    with threadpool_limits(2):
        tracemalloc.start()
        accuracy = clone(model).fit(X, y).partial_fit(X[:500], y[:500]).score(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 3 * (X.data.nbytes + X.indices.nbytes) and np.isfinite(accuracy)


@pytest.mark.parametrize("kind", [ll.Perceptron, ll.LogisticRegression, ll.LinearSVM])
def test_text_is_classified_in_a_pipeline(kind):
    texts = ["a good film", "good fun", "so dull", "a dull film", "fun and good", "dull and bad"]
    pipeline = make_pipeline(CountVectorizer(), kind()).fit(texts, list("++--+-"))
    assert pipeline.predict(["good", "dull plot", "good good fun"]).tolist() == list("+-+")


@pytest.mark.parametrize("kind", [ll.LogisticRegression, ll.LinearRegression])
def test_products_by_halves_change_only_rounding(kind, monkeypatch):
    X = sparse.random_array((2000, 1100), density=0.02, rng=0, format="csr")
    y = (X @ np.random.default_rng(0).normal(size=(1100, 3))).argmax(axis=1)
    monkeypatch.setattr("linlearn.core.sparse.WORTH_HALVING", 0)
    model = kind(l2=0.01).fit(X, y)
    scores = X.toarray() @ np.transpose(model.coef_) + model.intercept_
    assert_allclose(model.scorer_.scores(X), scores.reshape(2000, -1), atol=1e-12)
    monkeypatch.undo()
    assert_allclose(model.coef_, kind(l2=0.01).fit(X, y).coef_, atol=1e-7)
