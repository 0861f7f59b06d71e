"""Every printed number is true: worked out by hand, the text gives the model's own answer."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import linlearn as ll

YEARS = np.arange(1990.0, 2021)[:, None]


def by_hand(text, x):
    formula = text.split(" = ")[1].replace("−", "-").replace("·", "*")
    return eval(re.sub(r"\(\w+\)", "", formula), {f"x{j}": value for j, value in enumerate(x)})


def test_the_line_through_the_years():
    model = ll.LinearRegression().fit(YEARS, 100 + 1.234 * (YEARS[:, 0] - 2000))
    assert str(model.scorer_) == "y = 1.234·x0 − 2368"
    assert str(model.explain([2020])) == "y: 124.68 = 2492.68 (x0) − 2368 (bias)"


@pytest.mark.parametrize("X", [YEARS - 2000, YEARS, YEARS ** [1, 2], YEARS + 1.7e9], ids=range(4))
def test_an_equation_has_the_digits_to_give_its_predictions(rng, X):
    y = 100 + np.pi * np.arange(31) + 0.1 * np.arange(31) ** 2 + rng.normal(size=31)
    model = ll.LinearRegression().fit(X, y)
    for written in (lambda x: str(model.scorer_), lambda x: str(model.explain(x))):
        assert_allclose(
            [by_hand(written(x), x) for x in X], model.predict(X), atol=1e-3 * np.ptp(y)
        )


def test_of_many_terms_the_largest_are_written(rng):
    X = rng.normal(size=(100, 20)) * np.r_[1e-6, np.ones(19)]
    y = X[:, [0, 19, 7, 12, 15]] @ [1e3, 5, -4, 3, 2]
    text = str(ll.LinearRegression().fit(X, y).scorer_)
    assert text == "y = 1000·x0 − 4·x7 + 3·x12 + 2·x15 + 5·x19 + 0   (15 of 20 weights are 0)"
    text = str(ll.LinearRegression().fit(X, y + 1e-9 * X.sum(axis=1)).scorer_)
    assert text == "y = 5·x19 − 4·x7 + 3·x12 + 2·x15 + … (16 more) + 0"


def test_a_softmax_step_by_hand():
    model = ll.LogisticRegression(learning_rate=0.3, l2=0.5)
    steps = model.steps([[1], [2], [3]], ["a", "b", "c"])
    first, second = str(next(steps)), str(next(steps))
    for line in (
        "probabilities p = softmax(s) = [[0.3333333, 0.3333333, 0.3333333], ",
        "targets y = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]",
        "slopes = p − y = [[−0.6666667, 0.3333333, 0.3333333], ",
        "+ l2·W = [[0.3333333], [0], [−0.3333333]]",
        "∂loss/∂b = Σ slope / 3 = [0, 0, 0]",
    ):
        assert line in first
    assert "+ 0.005 (penalty)" in second and "with l2 = 0.5" in second  # 0.5/2 · (0.1² + 0.1²)
    assert "e-1" not in first + second


def test_a_step_with_no_intercept_claims_no_gradient_for_it():
    model = ll.LinearRegression(learning_rate=0.1, fit_intercept=False)
    text = str(next(model.steps([[1], [2]], [2, 4])))
    assert "b stays 0" in text and "∂b" not in text and "[0] − 0.1×[−10]" in text
