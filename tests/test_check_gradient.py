"""Checking a student's whole gradient."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linlearn as ll


def svm(X, y, reg):
    """The multiclass hinge, with W as (features, classes)."""
    rows = np.arange(len(X))

    def f(W):
        W = W.astype(X.dtype)
        scores = X @ W
        slack = scores - scores[rows, y][:, None] + 1
        slack[rows, y] = 0
        slopes = (slack > 0).astype(X.dtype)
        slopes[rows, y] = -slopes.sum(axis=1)
        return np.maximum(slack, 0).sum() / len(X) + reg * (W * W).sum(), X.T @ slopes / len(
            X
        ) + 2 * reg * W

    return f


def softmax(X, y, reg):
    def f(W):
        W = W.astype(X.dtype)
        scores = X @ W
        scores -= scores.max(axis=1, keepdims=True)
        log_p = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        one_hot = np.eye(W.shape[1], dtype=X.dtype)[y]
        loss = -(log_p * one_hot).sum() / len(X) + reg * (W * W).sum()
        return loss, X.T @ (np.exp(log_p) - one_hot) / len(X) + 2 * reg * W

    return f


def squares(X, y, reg):
    def f(W):
        W = W.astype(X.dtype)
        errors = X @ W - y[:, None].astype(X.dtype)
        return (errors**2).mean() + reg * (
            W * W
        ).sum(), 2 * X.T @ errors / errors.size + 2 * reg * W

    return f


def spoilt(f, change):
    return lambda W: (f(W)[0], change(f(W)[1], W))


@pytest.mark.parametrize("loss", [svm, softmax])
def test_30000_weights_take_few_calls_and_one_wrong_entry_is_named(loss, rng):
    X, y = rng.integers(0, 256, (200, 3073)) - 128.0, rng.integers(10, size=200)
    f, W, calls = loss(X, y, 5.0), rng.normal(size=(3073, 10)) * 1e-4, []
    assert ll.check_gradient(lambda W: calls.append(1) or f(W), at=W) < 1e-5
    assert len(calls) < 90
    one = np.zeros(W.shape)
    one[1234, 7] = 0.5
    with pytest.raises(ValueError, match=r"entry \[1234, 7\]"):
        ll.check_gradient(spoilt(f, lambda g, W: g + one), at=W)


@given(
    loss=st.sampled_from([svm, softmax, squares]),
    dtype=st.sampled_from([np.float64, np.float32]),
    seed=st.integers(0, 10**6),
    features=st.sampled_from([1, 3, 200]),
    scale=st.sampled_from([1e-3, 1, 255]),
    size=st.sampled_from([0, 1e-4, 1]),
)
def test_right_gradients_pass_and_wrong_ones_fail(loss, dtype, seed, features, scale, size):
    rng = np.random.default_rng(seed)
    X, y = (scale * rng.normal(size=(40, features))).astype(dtype), rng.integers(3, size=40)
    f, W = loss(X, y, 0.1), size * rng.normal(size=(features, 3))
    with warnings.catch_warnings(record=True, action="always") as too_coarse:
        ll.check_gradient(f, at=W)
    assert dtype is np.float32 or not too_coarse
    for factor in () if too_coarse else (-1, 2, 0):
        with pytest.raises(ValueError, match="does not match"):
            ll.check_gradient(spoilt(f, lambda g, W, factor=factor: factor * g), at=W)


def test_either_side_of_a_corner_passes_but_a_wrong_slope_does_not_hide_there():
    x, at = np.array([1.0, 1.0]), np.array([0.5, 0.5])

    def hinge(slope):
        return lambda w: (max(0, 1 - x @ w), -slope(x @ w) * x)

    assert ll.check_gradient(hinge(lambda margin: 1.0 * (margin < 1)), at=at) < 1e-6
    assert ll.check_gradient(hinge(lambda margin: 1.0 * (margin <= 1)), at=at) < 1e-6
    with pytest.raises(ValueError, match="does not match"):
        ll.check_gradient(hinge(lambda margin: 0.5), at=at)


def test_a_perfect_fit_has_no_gradient_and_passes(rng):
    X, w = 100 * rng.normal(size=(30, 3)), rng.normal(size=3)

    def mse(v):
        return np.mean((X @ v - X @ w) ** 2), 2 * X.T @ (X @ v - X @ w) / 30

    assert ll.check_gradient(mse, w) < 1e-4


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (lambda g, W: -g, "−1 times what it should be. Check its sign"),
        (lambda g, W: 20 * g, "20 times"),
        (lambda g, W: g - 0.2 * W, "such as the penalty"),
        (lambda g, W: g.T, "transpose"),
        (lambda g, W: g * np.nan, "NaN"),
    ],
)
def test_the_error_names_the_likely_cause(change, hint, rng):
    f = softmax(rng.normal(size=(20, 4)), rng.integers(3, size=20), 0.1)
    with pytest.raises(ValueError, match=hint):
        ll.check_gradient(spoilt(f, change), at=rng.normal(size=(4, 3)))


def test_w_and_b_apart_and_a_function_that_changes_its_argument():
    X, y, w = np.array([[1.0, 2], [3, 5]]), np.array([1.0, 0]), np.array([0.5, -1])

    def f(w, b, factor=2):
        errors = X @ w + b - y
        w *= 0
        return np.mean(errors**2), X.T @ errors, factor * errors.mean()

    assert ll.check_gradient(f, at=(w, 0.3)) < 1e-6
    assert w.tolist() == [0.5, -1]
    with pytest.raises(ValueError, match=r"For argument 2 it gives −2\.7, but .* is −5\.4"):
        ll.check_gradient(lambda w, b: f(w, b, 1), at=(w, 0.3))


def test_misuse_is_explained(rng):
    with pytest.raises(TypeError, match="at=W"):
        ll.check_gradient(lambda w: (0, w))
    with pytest.raises(TypeError, match="a pair"):
        ll.check_gradient(lambda w: w @ w, at=np.ones(2))
    with pytest.raises(ValueError, match="one number"):
        ll.check_gradient(lambda w: (w * w, 2 * w), at=np.ones(2))
    with pytest.raises(ValueError, match="another loss each time"):
        ll.check_gradient(lambda w: (rng.random(), w), at=np.ones(2))
