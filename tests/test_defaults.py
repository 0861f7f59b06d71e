"""The default penalty and the default solver, on the data that most easily misleads them."""

import warnings

import numpy as np
import pytest
from conftest import noisy_classes
from numpy.testing import assert_allclose
from oracles import Problem, default_l2
from scipy import special
from sklearn import datasets

import linlearn as ll

LOSSES = ["logistic", "squared_hinge", "hinge"]


def with_an_outlier(rng, value, wrong_side=False):
    X = rng.normal(size=(500, 2))
    y = (X[:, 0] + 0.3 * rng.normal(size=500) > 0).astype(int)
    X[y.argmin() if wrong_side else y.argmax(), 0] = value
    return X, y


def problem(loss, X, y, l2="auto"):
    X, weight = np.array(X, float), np.ones(len(X))
    penalty = default_l2(X, weight) if l2 == "auto" else np.full(X.shape[1], l2)
    return Problem(loss, X, np.array(y), weight, penalty)


@pytest.mark.parametrize("settings", [{}, {"solver": "gd"}, {"batch_size": 32}])
@pytest.mark.parametrize("loss", LOSSES)
def test_an_outlier_does_not_switch_its_feature_off(rng, loss, settings):
    X, y = with_an_outlier(rng, 9999)
    true_rule = np.mean((X[:, 0] > 0) == y)
    assert ll.LinearClassifier(loss, **settings).fit(X, y).score(X, y) > true_rule - 0.01 > 0.9


@pytest.mark.parametrize("loss", LOSSES)
def test_an_outlier_that_outvotes_the_other_rows_is_named(rng, loss):
    X, y = with_an_outlier(rng, 9999, wrong_side=True)
    with pytest.warns(UserWarning, match=f"weight of x0 .* row {y.argmin()} holds 9999"):
        ll.LinearClassifier(loss).fit(X, y)
    with warnings.catch_warnings(action="error"):
        ll.LinearClassifier(loss).fit(*with_an_outlier(rng, 9999))


@pytest.mark.parametrize("n", [1000, 50_000])
def test_a_skewed_feature_is_learnt(rng, n):
    x = np.exp(3 * rng.normal(size=(n, 1)))
    assert ll.LogisticRegression().fit(x, x[:, 0] > 1).score(x, x[:, 0] > 1) > 0.985


@pytest.mark.parametrize("white", [255, 1.0])
def test_the_weights_of_digits_are_templates(mnist, white):
    X, y = mnist[0].X, mnist[0].y
    X, y = (X, y) if white == 255 else (X[:5000] / 255, y[:5000])
    W, lit = ll.LogisticRegression().fit(X, y).coef_, (X > 0).mean(axis=0)
    assert lit[np.abs(W).argmax(axis=1)].min() > 0.01
    assert np.abs(W[:, lit < 0.001]).max() < 0.3 * np.abs(W).max()
    for digit in range(10):
        assert np.corrcoef(W[digit], X[y == digit].mean(axis=0) - X.mean(axis=0))[0, 1] > 0.4


@pytest.mark.parametrize("way", ["fit", "batches", "stream"])
def test_rarely_lit_pixels_get_small_weights(way):
    X, y = datasets.load_digits(return_X_y=True)
    model = ll.LogisticRegression(batch_size=32 if way == "batches" else None)
    for rows in np.array_split(np.arange(len(X)), 10):
        model.partial_fit(X[rows], y[rows], classes=range(10))
    W = np.abs((model if way == "stream" else model.fit(X, y)).coef_)
    assert W[:, (X > 0).mean(axis=0) < 0.01].max() < 0.1 * W.max()


@pytest.mark.parametrize("n", [600, 3000])
def test_frequent_telling_words_lead(rng, n):
    y, rates = rng.integers(2, size=n), np.tile(1 / np.arange(1, 1501) ** 1.3, (2, 1)) * 3
    rates[0, 4:8] *= 3
    rates[1, 8:12] *= 3
    counts = rng.poisson(rates[y])
    weights = np.abs(ll.LogisticRegression().fit(counts, y).coef_[0])
    assert weights[counts.sum(axis=0) == 1].max() < weights[4:12].min()


def test_a_wide_table_of_marks_is_not_taken_for_pictures(rng):
    X = np.c_[rng.integers(0, 101, (600, 80)), y := rng.integers(2, size=600)]
    assert ll.LogisticRegression().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.98


def test_a_numeric_rate_brings_no_penalty():
    X, y = np.array([[1, 20], [2, 0], [0, 10]]), np.array([1, 0, 1])
    w, Z = np.zeros(3), np.c_[np.ones(3), X]
    for _ in range(2):
        w -= 0.01 * (special.expit(Z @ w) - y) @ Z / 3
    model = ll.LogisticRegression(learning_rate=0.01, epochs=2).fit(X, y)
    assert_allclose(model.scorer_.weights[0], w)
    assert round(model.coef_[0, 1], 4) == 0.0805


@pytest.mark.parametrize("settings", [{}, {"solver": "gd"}])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_far_start_reaches_the_optimum(loss, settings):
    X, y = datasets.load_wine(return_X_y=True)
    with pytest.warns(ll.ConvergenceWarning):
        start = ll.Perceptron().fit(X, y)
    model, oracle = ll.LinearClassifier(loss, **settings).fit(X, y, start), problem(loss, X, y)
    assert oracle.of_model(model) == pytest.approx(oracle.lowest(), rel=1e-3 if settings else 1e-5)


def test_the_hinge_on_a_small_skewed_problem():
    X, y = np.c_[[269.7, 0.24, 2.47, 1.84, 15.09, 18.56, 0.52, 23.68]], [1, 0, 2, 2, 1, 2, 0, 2]
    for l2 in ("auto", X.var() / 8, 1e-3):
        model, oracle = ll.LinearSVM("hinge", l2=l2).fit(X, y), problem("hinge", X, y, l2)
        assert oracle.of_model(model) == pytest.approx(oracle.lowest(), rel=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_small_gradient_that_leads_a_long_way(loss):
    """Only a weight of thousands of spreads tells the last row from the zeros, and it is cheap."""
    X, y = np.c_[[2e5, 1e5, 0, 0, 0, 0, 0, 1.0]], [0, 0, 1, 1, 1, 1, 0, 0]
    oracle, in_units = problem(loss, X, y, 0.01), problem(loss, X.clip(0, 50), y, 0.01)
    for start in (None, ll.LinearScorer([-1e-5], 0.3), ll.LinearScorer([-3e-4], 0.3)):
        model = ll.LinearClassifier(loss, l2=0.01).fit(X, y, start)
        assert oracle.of_model(model) == pytest.approx(in_units.lowest(), rel=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_rounding_of_a_total_column_is_not_fitted(loss):
    X, y = noisy_classes(50, 3, 4)
    shifted = X + np.array([0, 2000, 3e6])
    model = ll.LinearClassifier(loss, l2=0).fit(np.c_[shifted, shifted.sum(axis=1)], y)
    assert model.history_.optimum == pytest.approx(problem(loss, X, y, 0.0).lowest(), rel=1e-6)
    assert np.abs(model.coef_).max() < 100


@pytest.mark.parametrize("value", [1e8, 1e11])
def test_a_huge_outlier_with_no_penalty(rng, value):
    """On the right side it costs nothing, so the optimum is that of the other rows."""
    X, y = with_an_outlier(rng, value)
    near = X[:, 0] < value
    expected = problem("logistic", X[near], y[near], 0.0).lowest() * 499 / 500
    assert ll.LogisticRegression(l2=0).fit(X, y).history_.optimum == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"solver": "gd"}])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [0], [1], [1]], [0, 1, 1, 1]),
        ([[0, 0], [0, 0], [1, 1], [1, 1], [0, 1], [1, 0]], [0, 1, 0, 1, 0, 1]),
        datasets.load_iris(return_X_y=True),  # one species lies apart from the other two
    ],
    ids=["a category", "a diagonal", "iris"],
)
def test_partly_separable_data_has_no_optimum(X, y, settings):
    with pytest.warns(ll.ConvergenceWarning, match="(Part of the data is|in part).* no penalty"):
        history = ll.LogisticRegression(l2=0, **settings).fit(X, y).history_
    assert (history.reason, history.optimum) == ("separable", None)


def test_one_rare_category_among_many_rows_is_separable_until_one_row_objects():
    X, y = noisy_classes(30_000, 8, 2)
    rare = np.zeros(len(X))
    rare[np.flatnonzero(y)[:3]] = 1
    with pytest.warns(ll.ConvergenceWarning, match="Part of the data"):
        ll.LogisticRegression(l2=0).fit(np.c_[X, rare], y)
    rare[y.argmin()] = 1
    assert ll.LogisticRegression(l2=0).fit(np.c_[X, rare], y).history_.reason == "converged"


def test_a_rare_category_is_found_among_many_weights():
    X, y = noisy_classes(3000, 150, 3)
    rare = np.zeros(len(X))
    rare[[np.argmax(y == 0), np.argmax(y == 1)]] = 1
    with pytest.warns(ll.ConvergenceWarning, match="Part of the data"):
        ll.LogisticRegression(l2=0).fit(np.c_[X, rare], y)
    history = ll.LogisticRegression(l2=0).fit(X, y).history_
    assert history.optimum is None and "not checked" in history.message


def test_ngs_admissions_to_every_printed_digit(data):
    table = np.loadtxt(data / "tables" / "ex2data1.txt", delimiter=",")
    model = ll.LogisticRegression(l2=0).fit(table[:, :2], table[:, 2])
    assert model.scorer_.weights[0].round(3).tolist() == [-25.161, 0.206, 0.201]
    assert model.predict_proba([[45, 85]])[0, 1].round(3) == 0.776
    assert model.score(table[:, :2], table[:, 2]) == 0.89


def test_a_small_problem_is_solved_to_many_digits():
    """With one 0/1 feature, the optimum gives each group its own odds: 1 to 3, and 7 to 2."""
    model = ll.LogisticRegression(l2=0).fit([[0]] * 4 + [[1]] * 9, [1, 0, 0, 0, 0, 0, *[1] * 7])
    assert_allclose(model.scorer_.weights[0], np.log([1 / 3, 3 * 7 / 2]), rtol=1e-9)


def test_a_loose_tol_is_not_called_the_optimum():
    history = ll.LogisticRegression(tol=0.01).fit(*noisy_classes(3000, 40, 4)).history_
    assert history.optimum is None and "within about tol=0.01" in history.message


def multiclass_hinge(scores, signs):
    right = (scores * (signs > 0)).sum(axis=1, keepdims=True)
    return np.maximum(0, scores - right + 1) * (signs < 0)


def multiclass_hinge_derivative(scores, signs):
    violated = multiclass_hinge(scores, signs) > 0
    return violated - (signs > 0) * violated.sum(axis=1, keepdims=True)


@pytest.mark.filterwarnings("ignore:The loss stopped falling")
@pytest.mark.parametrize("classes", [2, 3])
def test_own_losses_that_compare_classes_with_a_value_for_each_score(classes):
    X, y = noisy_classes(200, 3, classes)
    softmax = ll.Loss(
        lambda s, signs: -special.log_softmax(s, axis=1) * (signs > 0),
        lambda s, signs: special.softmax(s, axis=1) - (signs > 0),
    )
    oracle = problem("logistic", X, y)
    assert oracle.of_model(ll.LinearClassifier(softmax).fit(X, y)) == pytest.approx(oracle.lowest())
    hinge = ll.LinearClassifier(ll.Loss(multiclass_hinge, multiclass_hinge_derivative)).fit(X, y)
    assert hinge.score(X, y) > ll.LogisticRegression().fit(X, y).score(X, y) - 0.03


def streamed(model, X, y, size):
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=np.unique(y))
    return model


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(("rows", "factor"), [(0, 1000), (0, 0.001), (700, 1000)])
@pytest.mark.parametrize("model", [ll.LogisticRegression, ll.LinearSVM])
def test_a_stream_recovers_from_rows_in_other_units(rng, model, rows, factor, size):
    X = rng.normal(size=(3000, 5))
    y = X @ [1, -1, 0.5, 0, 0] + 0.3 * rng.normal(size=3000) > 1
    spoilt, true_rule = X.copy(), np.mean((X @ [1, -1, 0.5, 0, 0] > 1) == y)
    spoilt[rows : rows + 100] *= factor
    assert streamed(model(), spoilt, y, size).score(X, y) > true_rule - 0.02


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 100, 500])
@pytest.mark.parametrize("model", [ll.LogisticRegression, ll.Perceptron])
def test_a_stream_sorted_by_class_is_told_to_shuffle(model, size):
    X, y = datasets.load_digits(return_X_y=True)
    with pytest.warns(UserWarning, match="Shuffle the rows"):
        streamed(model(), X[y.argsort()], np.sort(y), size)
    with warnings.catch_warnings(action="error"):
        streamed(model(), X, y, size).partial_fit(X[y.argsort()], np.sort(y))
