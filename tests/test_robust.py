"""Regression by the absolute error, Huber's loss and an own loss."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import huber
from sklearn.linear_model import HuberRegressor, QuantileRegressor
from test_lasso import few_that_matter

import linlearn as ll
from linlearn import robust_losses

LOG_COSH = ll.Loss(lambda s, y: np.logaddexp(s - y, y - s), lambda s, y: np.tanh(s - y), "log cosh")
SQUARED = ll.Loss(lambda s, y: (s - y) ** 2, lambda s, y: 2 * (s - y))


def with_wild_targets(n=200, d=5):
    X, y = few_that_matter(n, d)
    y[::10] += 30
    return X, y


def huber_regressor(alpha=0.0):
    return HuberRegressor(alpha=alpha, tol=1e-12, max_iter=10_000)


@pytest.mark.parametrize("loss", [robust_losses.ABSOLUTE, robust_losses.huber(0.7)], ids=repr)
def test_the_derivatives(loss):
    assert ll.check_gradient(loss) < 1e-6


@pytest.mark.parametrize("l1", [0.0, 0.3])
def test_the_absolute_error_is_the_median_regression(l1):
    X, y = with_wild_targets()
    weight = np.arange(200) % 3
    models = ll.LinearRegression(loss="absolute", l1=l1), QuantileRegressor(alpha=l1 / 2)
    ours, theirs = (
        np.average(np.abs(model.fit(X, y, sample_weight=weight).predict(X) - y), weights=weight)
        + l1 * np.abs(model.coef_).sum()
        for model in models
    )
    assert ours == pytest.approx(theirs, rel=1e-6)
    assert (models[0].coef_ == 0).tolist() == (models[1].coef_ == 0).tolist()


def test_hubers_threshold_and_weights_are_scikit_learns():
    X, y = with_wild_targets()
    weight = np.arange(200) % 3 + 1
    ours = ll.LinearRegression(loss="huber").fit(X, y, sample_weight=weight)
    theirs = huber_regressor().fit(X, y, sample_weight=weight)
    assert ours.delta_ == pytest.approx(1.35 * theirs.scale_, rel=1e-4)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


def test_a_given_threshold_with_a_penalty():
    X, y = with_wild_targets()
    theirs, l2 = huber_regressor(alpha=20).fit(X, y), 20 / (1.35 * 200)
    delta = 1.35 * theirs.scale_
    ours = ll.LinearRegression(loss="huber", delta=delta, l2=l2).fit(X, y)
    best = huber(delta, theirs.predict(X) - y).mean() / delta + l2 / 2 * theirs.coef_ @ theirs.coef_
    assert ours.history_.optimum == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_each_output_is_fitted_in_its_own_units(loss):
    X, y = with_wild_targets()
    alone = ll.LinearRegression(loss=loss).fit(X, y)
    both = ll.LinearRegression(loss=loss).fit(X, np.c_[1e-4 * y, 1e6 * y + 1e9])
    assert_allclose(both.coef_, np.outer([1e-4, 1e6], alone.coef_), rtol=1e-3)
    assert both.history_.loss[-1] == pytest.approx(1e6 * alone.history_.loss[-1] / 2)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
@pytest.mark.parametrize("wild", [[], [500], [-3, 1e9]])
def test_a_line_is_found_through_the_exact_rows(loss, wild):
    x = np.arange(20.0)[:, None]
    y = np.r_[2 * x[: 20 - len(wild), 0] + 1, wild]
    model = ll.LinearRegression(loss=loss).fit(x, y)
    assert_allclose(model.scorer_.weights, [[1, 2]], atol=1e-4)
    assert model.history_.reason == "converged"


@pytest.mark.parametrize("loss", ["huber", "absolute", LOG_COSH], ids=str)
@pytest.mark.parametrize("settings", [{"solver": "gd"}, {"batch_size": 16}], ids=str)
def test_descent_arrives_from_far_away(loss, settings):
    X, y = with_wild_targets()
    model = ll.LinearRegression(loss=loss, **settings).fit(X, y + 1e5)
    best = ll.LinearRegression(loss=loss).fit(X, y).history_.loss[-1]
    assert model.history_.loss[-1] == pytest.approx(best, rel=0.01)


def test_a_step_down_hubers_loss_by_hand():
    model = ll.LinearRegression(loss="huber", delta=2, learning_rate=0.1, epochs=1)
    (step,) = model.steps([[1], [2]], [1, 10])
    assert "slopes = ∂loss/∂s = [−0.5, −1]" in str(step)
    assert_allclose(step.weights, [[0.075, 0.125]])
    assert model.history_.loss[0] == (1 / 4 + 9) / 2


@pytest.mark.parametrize("size", [1e-4, 1, 1e5])
@pytest.mark.parametrize("l1", [0.0, 0.5])
def test_an_own_squared_error_gives_the_built_in_ones_weights(size, l1):
    X, y = with_wild_targets()
    Y = np.c_[y, y[::-1]] * size
    own, built_in = (ll.LinearRegression(loss=x, l1=l1 * size) for x in (SQUARED, "squared"))
    assert_allclose(own.fit(X, Y).coef_, built_in.fit(X, Y).coef_, atol=2e-3 * size)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"loss": "hinge"}, "'squared', 'absolute', 'huber'"),
        ({"loss": ll.losses.HINGE}, "is for labels"),
        ({"loss": ll.Loss(SQUARED.value, np.subtract)}, "does not match its value"),
        ({"delta": 1.0}, "belongs to Huber"),
        ({"loss": "huber", "delta": 0}, "delta must be a positive number"),
        ({"loss": "absolute", "solver": "exact"}, "normal equations"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ll.LinearRegression(**settings).fit(*with_wild_targets())


def test_a_stream_needs_a_threshold():
    X, y = with_wild_targets()
    with pytest.raises(ValueError, match="Give partial_fit a number as delta"):
        ll.LinearRegression(loss="huber").partial_fit(X, y)
    model = ll.LinearRegression(loss="huber", delta=1)
    for _ in range(30):
        model.partial_fit(X, y)
    assert_allclose(model.coef_, huber_regressor().fit(X, y).coef_, atol=0.1)


@pytest.mark.parametrize("typical", [0.5, 3, 150, 20_000])
@pytest.mark.parametrize("settings", [{}, {"solver": "gd"}, {"l1": 1e-9}], ids=str)
@pytest.mark.parametrize("declared", [False, True])
def test_an_own_poisson_loss_reaches_statsmodels_optimum(rng, typical, settings, declared):
    X = rng.normal(size=(200, 3)) * [1, 10, 0.1] + [0, 50, 0]
    y, calls = rng.poisson(typical * np.exp((X - X.mean(axis=0)) @ [0.3, -0.02, 1])), []

    def curvature(s, y):
        calls.append(s)
        return np.exp(s)

    formulas = lambda s, y: np.exp(s) - y * s, lambda s, y: np.exp(s) - y
    loss = ll.Loss(*formulas, curvature=curvature if declared else None)
    model = ll.LinearRegression(loss=loss, **settings).fit(X, y)
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Poisson()).fit().params
    assert_allclose(model.scorer_.weights[0], expected, rtol=1e-3, atol=1e-4)
    assert (model.history_.reason, bool(calls)) == ("converged", declared)
