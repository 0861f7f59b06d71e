"""The one descent loop: its rules, and the settings that regression and classifiers share."""

import re
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from conftest import noisy_classes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn import datasets, linear_model, svm

import linlearn as ll
from linlearn.descent import adam_step, gradient_step, momentum_step
from linlearn.estimator import summaries

unfinished = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")
both_kinds = pytest.mark.parametrize("kind", [ll.LinearRegression, ll.LogisticRegression])
X, Y = noisy_classes(30, 3, 2)


def naive(kind, rule, size, weight, intercept, epochs=4, rate=1e-5, l2=0.1):
    """One weight at a time, by the formulas in PyTorch's documentation of SGD and Adam."""
    Z, w, t = np.c_[np.full(30, float(intercept)), X], np.zeros(4), 0
    velocity, first, second = np.zeros((3, 4))
    for start in list(range(0, 30, size or 30)) * epochs:
        rows, t = slice(start, start + (size or 30)), t + 1
        s = Z[rows] @ w
        slopes = 2 * (s - Y[rows]) if kind is ll.LinearRegression else special.expit(s) - Y[rows]
        for j in range(4):
            g = np.mean(weight[rows] / weight.mean() * slopes * Z[rows, j]) + l2 * w[j] * (j > 0)
            velocity[j] = 0.9 * velocity[j] + g
            first[j], second[j] = 0.9 * first[j] + 0.1 * g, 0.999 * second[j] + 0.001 * g * g
            adam = first[j] / (1 - 0.9**t) / (np.sqrt(second[j] / (1 - 0.999**t)) + 1e-8)
            w[j] -= rate * {"plain": g, "momentum": velocity[j], "adam": adam}[rule]
    return w


RULES = {
    "plain": [{}, {"rule": gradient_step}],
    "momentum": [{"momentum": 0.9}, {"rule": momentum_step}],
    "adam": [{"rule": "adam"}, {"rule": adam_step}],
}


@unfinished
@both_kinds
@pytest.mark.parametrize("rule", RULES)
@given(st.sampled_from([None, 1, 7]), st.booleans(), st.booleans())
def test_each_rule_gives_the_iterates_of_a_naive_loop(kind, rule, size, weighs, intercept):
    weight = np.arange(30) % 3 if weighs else np.ones(30)
    shared = {"learning_rate": 1e-5, "epochs": 4, "l2": 0.1, "shuffle": False}
    for settings in RULES[rule]:  # by its setting, and as a student would pass it
        model = kind(batch_size=size, fit_intercept=intercept, **shared, **settings)
        model.fit(X, Y, sample_weight=weight if weighs else None)
        expected = naive(kind, rule, size, weight, intercept)
        assert_allclose(model.scorer_.weights[0], expected, rtol=1e-9, atol=1e-15)


@unfinished
@pytest.mark.parametrize(
    ("loss", "classes"), [("logistic", 2), ("hinge", 3), ("squared_hinge", 2), ("squared", 3)]
)
def test_compiled_single_samples_equal_the_batched_loop(loss, classes, monkeypatch):
    data = noisy_classes(40, 3, classes)
    model = ll.LinearClassifier(loss, learning_rate=1e-5, epochs=3, batch_size=1, l2=5.0)
    with monkeypatch.context() as patch:
        patch.setattr("linlearn.descent.descend", lambda *_: pytest.fail("not compiled"))
        compiled = model.fit(*data).scorer_.weights
    assert_allclose(model.set_params(rule=gradient_step).fit(*data).scorer_.weights, compiled)


@unfinished
@both_kinds
@pytest.mark.parametrize("rule", ["momentum", "adam"])
def test_partial_fit_and_a_saved_model_keep_the_rules_memory(kind, rule, tmp_path):
    model = kind(learning_rate=1e-5, l2=0.1, **RULES[rule][0])
    for start in [0, 10, 20] * 4:
        model.partial_fit(X[start : start + 10], Y[start : start + 10])
        with pytest.raises(ValueError, match="NaN"):
            model.partial_fit(X * np.nan, Y)
        ll.save(model, tmp_path / "model.npz")
        model = ll.load(tmp_path / "model.npz")
    assert_allclose(model.scorer_.weights[0], naive(kind, rule, 10, np.ones(30), True))


@unfinished
def test_a_memory_that_is_not_numbers_is_left_out_of_the_file(tmp_path):
    def averaging(w, gradient, rate, memory):
        memory.setdefault("recent", deque(maxlen=3)).append(gradient)
        return w - rate * np.mean(memory["recent"], axis=0)

    model = ll.LinearRegression(rule=averaging, learning_rate=1e-4, epochs=3).fit(X, Y)
    ll.save(model, tmp_path / "model.npz")
    loaded = ll.load(tmp_path / "model.npz").set_params(rule=averaging)
    plain = ll.LinearRegression(learning_rate=1e-4, epochs=1).fit(X, Y, init=model)
    assert_allclose(loaded.partial_fit(X, Y).coef_, plain.coef_)


@unfinished
@both_kinds
def test_a_rule_may_change_its_arguments_and_keep_its_result(kind):
    def in_place(w, gradient, rate, memory):
        gradient *= rate
        w -= gradient
        memory.setdefault("w", w)[:] = w
        return memory["w"]

    ours, plain = (kind(rule=rule, learning_rate=1e-4, epochs=3) for rule in (in_place, None))
    for a, b in zip(list(ours.steps(X, Y)), plain.steps(X, Y), strict=True):
        assert_array_equal([a.before, a.gradient, a.weights], [b.before, b.gradient, b.weights])


@both_kinds
@pytest.mark.parametrize("settings", [{}, {"learning_rate": 1e-4}, {"batch_size": 1}])
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda w, g, rate, memory: None, r"returned None.* shape \(1, 4\)"),
        (lambda w, g, rate, memory: (w - rate * g).ravel(), r"shape \(4,\).* shape \(1, 4\)"),
        (lambda w, g, rate, memory: w[:, 1:], r"shape \(1, 3\).* b in its first column"),
        (lambda w, g, rate, memory: (w, memory), "type tuple"),
        (lambda w, g, rate, memory: w / w, "returned NaN for a weight of 0 with a gradient of"),
        (lambda w, g: w, r"function of \(w, gradient, rate, memory\); got <lambda>\(w, g\)"),
        ("Adam", "must be one of 'adam'"),
    ],
)
def test_a_wrong_rule_names_its_cause_and_leaves_the_model_whole(kind, settings, rule, cause):
    model = kind().fit(X, Y)
    before = model.coef_.copy()
    with pytest.raises((ValueError, TypeError), match=cause):
        model.set_params(rule=rule, **settings).fit(X, Y)
    assert_array_equal(model.coef_, before)


def test_a_rule_that_climbs_is_told_so_and_gets_no_rate_that_is_not_its_own():
    model = ll.LinearRegression(rule=lambda w, g, rate, memory: w + rate * g, learning_rate=1e-4)
    with pytest.warns(ll.ConvergenceWarning, match="above the .* own rule's sign"):
        model.set_params(epochs=5).fit(X, Y)
    with pytest.raises(ll.DivergenceError, match="own rule's sign"):
        model.set_params(epochs=None).fit(X, Y)


def test_the_stable_rate_counts_momentum():
    """The heavy ball is stable below 2·(1 + momentum) / curvature (Polyak, 1964)."""
    Z = np.c_[np.ones(30), X]
    limit = 2 * 1.5 / np.linalg.eigvalsh(2 * Z.T @ Z / 30)[-1]
    with pytest.raises(ll.DivergenceError) as error:
        ll.LinearRegression(momentum=0.5, learning_rate=1.02 * limit).fit(X, Y)
    advised = float(re.search(r"only for learning_rate < (\S+)", str(error.value))[1])
    assert 0.99 * limit < advised <= limit


@pytest.mark.parametrize("settings", [{"rule": "adam"}, {"rule": gradient_step}, {"momentum": 0.9}])
def test_a_rule_alone_converges_on_raw_data(settings):
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    best = linear_model.LinearRegression().fit(X, y).score(X, y)
    assert ll.LinearRegression(**settings).fit(X, y).score(X, y) == pytest.approx(best, rel=1e-4)
    X, y = datasets.load_wine(return_X_y=True)
    ours, best = (ll.LogisticRegression(**s).fit(X, y).history_ for s in (settings, {}))
    assert (ours.reason, ours.loss[-1]) == ("converged", pytest.approx(best.optimum, rel=1e-3))


@unfinished
def test_the_automatic_rate_keeps_the_signs_that_a_rule_sets():
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)

    def not_negative(w, gradient, rate, memory):
        w = w - rate * gradient
        w[:, 1:] = np.maximum(w[:, 1:], 0)
        return w

    theirs = linear_model.LinearRegression(positive=True).fit(X, y)
    assert_allclose(ll.LinearRegression(rule=not_negative).fit(X, y).coef_, theirs.coef_, 1e-3)


@unfinished
@both_kinds
def test_epochs_are_passes_of_gradient_descent(kind):
    steps = list(kind(epochs=3).steps(X, Y))
    assert [step.epoch for step in steps] == [1, 2, 3]
    assert all("down the whitened gradient" in str(step) for step in steps)
    assert kind(epochs=700, learning_rate=1e-4).fit(X, Y).n_iter_ == 700
    assert kind(learning_rate=1e-4).fit(X, Y).n_iter_ == 5000
    whole, oversized = (kind(epochs=3, batch_size=size).fit(X, Y) for size in (None, 99))
    assert_array_equal(whole.coef_, oversized.coef_)


def test_patience_stops_a_regression_at_its_best_epoch(rng):
    X, y = rng.normal(size=(240, 30)), rng.normal(size=240)
    y += X[:, 0] * 2
    model = ll.LinearRegression(learning_rate=0.05, patience=3)
    history = model.fit(X[:40], y[:40], validation=(X[40:], y[40:])).history_
    assert (history.reason, history.validation_loss.argmin()) == ("validation", len(history) - 4)
    assert history.validation_loss.min() == pytest.approx(np.mean((model.predict(X) - y)[40:] ** 2))


@pytest.mark.parametrize("shape", [(20, 3), (3000, 12), (15, 40)])
@pytest.mark.parametrize("way", ["exact", "gd", "stream"])
@pytest.mark.parametrize(("l2", "intercept"), [(0.0, True), (0.3, True), (0.3, False)])
def test_weighted_regression_is_scikit_learns(rng, shape, way, l2, intercept):
    X, Y = rng.normal(size=shape) + 9, rng.normal(size=(shape[0], 2))
    weight = rng.exponential(size=len(X)) * (np.arange(len(X)) % 5 > 0)
    X[weight == 0] *= 1e6  # these rows must not count at all
    ours = ll.LinearRegression(
        l2=l2, fit_intercept=intercept, solver="gd" if way == "gd" else "auto"
    )
    for rows in np.array_split(np.arange(len(X)), 3 if way == "stream" else 1):
        train = ours.partial_fit if way == "stream" else ours.fit
        train(X[rows], Y[rows], sample_weight=weight[rows])
    theirs = linear_model.Ridge(l2 * weight.sum() + 1e-9, fit_intercept=intercept, solver="svd")
    theirs.fit(X[weight > 0], Y[weight > 0], weight[weight > 0])
    assert_allclose(ours.scorer_.weights[:, 1:], theirs.coef_, atol=1e-6)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)


@pytest.mark.parametrize("shape", [(80, 3, 2), (1500, 40, 4), (30_000, 8, 2), (60, 300, 3)])
@pytest.mark.parametrize("solver", ["auto", "gd"])
def test_a_classifier_with_no_intercept_is_scikit_learns(shape, solver):
    X, y = noisy_classes(*shape)
    start = ll.LinearScorer.random(range(shape[2]), shape[1])
    ours = ll.LogisticRegression(l2=0.1, fit_intercept=False, solver=solver).fit(X, y, start)
    theirs = linear_model.LogisticRegression(
        C=10 / len(X), fit_intercept=False, solver="newton-cholesky", tol=1e-10
    ).fit(X, y)
    best = -theirs.predict_log_proba(X)[range(len(X)), y].mean() + 0.05 * np.sum(theirs.coef_**2)
    assert ours.history_.loss[-1] == pytest.approx(best, rel=1e-6 if solver == "auto" else 1e-3)
    assert not ours.intercept_.any()


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_an_svm_with_no_intercept_is_liblinears(loss):
    X, y = noisy_classes(100, 3, 2)
    X = X / X.std(axis=0)
    theirs = svm.LinearSVC(C=0.1, loss=loss, fit_intercept=False, tol=1e-10, max_iter=10**7)
    ours = ll.LinearSVM(loss, l2=0.1, fit_intercept=False)
    assert_allclose(ours.fit(X, y).coef_, theirs.fit(X, y).coef_, atol=1e-4)


def test_classes_that_only_a_bias_separates_are_not_called_separable():
    model = ll.LogisticRegression(l2=0, fit_intercept=False).fit([[0], [1], [9]], [0, 0, 1])
    assert model.history_.reason == "converged"


@pytest.mark.parametrize("rate", ["auto", 1e-5])
def test_a_short_run_of_mini_batches_never_sums_up_many_features(rng, monkeypatch, rate):
    monkeypatch.setattr(summaries, "summarise", lambda *_: pytest.fail("the moments were formed"))
    X = rng.normal(size=(700, 400))
    y, model = X[:, 0] + 3, ll.LinearRegression(batch_size=32, epochs=2, learning_rate=rate)
    losses = model.fit(X, y).partial_fit(X, y).history_.loss
    assert (np.diff(losses) < 0).all()
    assert losses[-1] == pytest.approx(np.mean((model.predict(X) - y) ** 2))
    with pytest.raises(ValueError, match="no summary of its rows"):
        model.set_params(batch_size=None, epochs=None, learning_rate="auto").partial_fit(X, y)


@pytest.mark.parametrize("batch_size", [None, 64])
def test_descent_takes_data_too_large_to_solve_exactly(rng, batch_size):
    # Each row is a window onto one list of numbers, so this takes no memory.
    X = np.lib.stride_tricks.sliding_window_view(rng.normal(size=32_000), 16_000)
    model = ll.LinearRegression(batch_size=batch_size, learning_rate=1e-5, epochs=1)
    losses = model.fit(X, X[:, 0]).history_.loss
    assert losses[1] < losses[0]


@pytest.mark.parametrize(("n", "l2"), [(900, 0.0), (270, 1.0)])
def test_a_long_run_of_mini_batches_on_many_features_converges(rng, n, l2):
    X = (rng.normal(size=(n, 300)) + rng.normal(size=(n, 1)) * 10) * np.geomspace(0.01, 100, 300)
    y = X @ rng.normal(size=300) + rng.normal(size=n) * 100 + 1e4
    history = ll.LinearRegression(batch_size=32, l2=l2).fit(X, y).history_
    theirs = linear_model.Ridge(l2 * n / 2 + 1e-12, solver="svd").fit(X, y)
    best = np.mean((theirs.predict(X) - y) ** 2) + l2 / 2 * theirs.coef_ @ theirs.coef_
    assert (history.reason, history.loss[-1]) == ("converged", pytest.approx(best, rel=1e-3))


@pytest.mark.parametrize("name", ["logistic", "hinge", "squared_hinge", "squared"])
def test_renaming_a_loss_changes_nothing(name):
    def run(loss):
        with pytest.raises(ll.DivergenceError) as error:
            ll.LinearClassifier(loss, learning_rate=1e3, l2=1.0).fit(X, Y)
        model = ll.LinearClassifier(loss).fit(X, Y)
        return str(error.value), model.history_.message, model.coef_.tolist()

    renamed = replace(ll.losses.BY_NAME[name], name="other" if "squared" in name else "squared")
    assert run(renamed) == run(name)


def test_mini_batches_go_on_from_the_moments_that_a_fit_has_kept(rng):
    X = rng.normal(size=(1000, 300))
    y = X[:, 0] + rng.normal(size=1000)
    model = ll.LinearRegression().fit(X[:900], y[:900]).set_params(batch_size=10)
    model.partial_fit(X[900:950], y[900:950]).set_params(batch_size=None)
    expected = linear_model.LinearRegression().fit(X, y).coef_
    assert_allclose(model.partial_fit(X[950:], y[950:]).coef_, expected, atol=1e-9)


def test_a_penalty_that_diverges_by_itself_is_named():
    digits = ll.datasets.load_digits()
    with pytest.raises(ll.DivergenceError, match=r"learning_rate × l2 is 2\.5\. Above 2,") as error:
        ll.LinearSVM("multiclass_hinge", learning_rate=5e-5, l2=5e4).fit(digits.X, digits.y)
    assert "standardise" not in str(error.value)


@pytest.mark.parametrize("rate", [0.1, 10])
def test_descent_on_separable_data_says_that_it_never_ends(rate):
    points, never_ends = ll.datasets.make_separable(100), r"separable.*weights grow, without end"
    with pytest.warns(ll.ConvergenceWarning, match=never_ends):
        model = ll.LogisticRegression(learning_rate=rate).fit(points.X, points.y)
    assert model.history_.reason == "separable"
    assert "separable" in model.set_params(epochs=3000).fit(points.X, points.y).history_.message
