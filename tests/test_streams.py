"""A stream comes near the whole fit's result, or is refused with the cure."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import linlearn as ll


def streamed(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.mark.parametrize("size", [32, 500])
@pytest.mark.parametrize("unit", [1e-3, 1, 1000])
@pytest.mark.parametrize(
    "settings", [{"loss": "absolute"}, {"loss": "huber", "delta": 1e-3}], ids=str
)
def test_a_robust_stream_learns_in_any_units_of_y(rng, settings, unit, size):
    X = rng.normal(size=(4000, 4)) * [1, 10, 100, 0.1]
    y = unit * (X @ [3, 0.1, -0.02, 10] + 5 + 0.5 * rng.normal(size=4000))
    whole = linear_model.LinearRegression().fit(X, y).score(X, y)
    assert streamed(ll.LinearRegression(**settings), X, y, size).score(X, y) > whole - 0.02


def test_the_absolute_error_of_single_rows_needs_a_rate():
    with pytest.raises(ValueError, match="more rows at once, or a numeric learning_rate"):
        ll.LinearRegression(loss="absolute").partial_fit([[1]], [3000])


def test_many_levels_and_a_y_far_from_zero(rng):
    shops = rng.integers(1100, size=20_000)
    X = pd.DataFrame({"shop": [f"shop {k}" for k in shops]})
    y = pd.Series(100 + rng.normal(size=1100)[shops] + 0.5 * rng.normal(size=20_000))
    whole = 1 - (y - y.groupby(shops).transform("mean")).var() / y.var()
    assert streamed(ll.LinearRegression(), X, y, 5000).score(X, y) > whole - 0.05


def test_a_column_that_hardly_repeats_in_the_first_batch_must_be_declared():
    cities = np.arange(320) % 30
    X, y = pd.DataFrame({"city": [f"city {k}" for k in cities], "x": 1.0}), 1.0 * cities
    with pytest.raises(ValueError, match=r"'city' hardly repeats in the first batch.*category"):
        streamed(ll.LinearRegression(), X, y, 32)
    X = X.astype({"city": "category"})
    assert streamed(ll.LinearRegression(), X, y, 32).score(X, y) == pytest.approx(1)


def test_standardize_needs_a_first_batch_to_learn_from():
    with pytest.raises(ValueError, match=r"first batch, and this one has 1 row\. Begin with 10"):
        ll.Perceptron(feature_map=ll.Standardize()).partial_fit([[5.0]], [1], classes=[0, 1])


@pytest.mark.parametrize("first", [None, ll.Polynomial(2), [np.square, ll.Polynomial(3)]])
def test_a_streams_feature_map_cannot_change(first):
    X, y = np.arange(12.0)[:, None], np.arange(12.0)
    model = streamed(ll.LinearRegression(feature_map=first), X, y, 6)
    with pytest.raises(ValueError, match=r"feature_map has changed.*fit"):
        model.set_params(feature_map=ll.Polynomial(3)).partial_fit(X, y)
