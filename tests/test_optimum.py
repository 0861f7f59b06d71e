"""A run that says "exact" or "converged" is at the optimum, on problems drawn to be awkward.

LINLEARN_TEST_PROBLEMS sets how many are drawn of each of five kinds. With --junitxml, the report
holds each run's reason for stopping, and its excess over the oracle. Most of these problems are
small; test_routes.py has those that reach the solvers of large data.
"""

import os
import warnings

import numpy as np
import pytest
from conftest import seeds
from oracles import (
    AnyProblem,
    Problem,
    awkward_columns,
    awkward_labels,
    default_l2,
    least_squares_loss,
)

import linlearn as ll

SEEDS = seeds(int(os.environ.get("LINLEARN_TEST_PROBLEMS", 60)), quick=3)
SHAPES = [(8, 1), (20, 2), (50, 4), (50, 4), (150, 6), (300, 12), (12, 30)]
LARGE = [(3000, 40), (25_000, 5), (40, 250)]  # for L-BFGS, a head start and the wide form
DESCENTS = [{"solver": "gd"}, {"momentum": 0.9}, {"batch_size": 16}, {"batch_size": 1}]
OWN_LOGISTIC = ll.Loss(ll.losses.cross_entropy, ll.losses.cross_entropy_derivative)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def a_start(rng, outputs, d):
    size = pick(rng, [0, 0, 0.01, 1, 1000])
    return ll.LinearScorer(size * rng.normal(size=(outputs, d)), size * rng.normal(size=outputs))


def fitted(model, *data, **options):
    """The model's reason for stopping, and whether it warned."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        reason = model.fit(*data, **options).history_.reason
    warned = any(each.category is ll.ConvergenceWarning for each in caught)
    return reason, warned


def classifier_case(seed, descends):
    rng = np.random.default_rng([seed, descends])
    large = not descends and rng.random() < 0.1
    n, d = pick(rng, LARGE if large else SHAPES)
    X, Z = awkward_columns(rng, n, d)
    classes = rng.integers(2, 6)
    y, weight = awkward_labels(rng, Z, classes), np.ones(n)
    if rng.random() < 0.3:
        weight[classes:] = rng.integers(0, 4, n - classes)
    name = pick(rng, ["logistic", "logistic", "hinge", "hinge", "squared_hinge", "squared"])
    loss = OWN_LOGISTIC if name == "logistic" and rng.random() < 0.2 else name
    # On over 1,000 rows the default penalty rests on a sample, which the oracle does not know.
    l2 = pick(rng, ["auto"] * 3 * (n < 1000) + [0.0, 1e-4, 1e-2, 1.0])
    settings = dict(pick(rng, DESCENTS)) if descends else {}
    if descends and rng.random() < 0.2:
        settings["learning_rate"], l2 = pick(rng, [1e-7, 1e-3, 0.1]), pick(rng, [0.0, 0.1])
    if settings.get("batch_size") == 1 and n > 50:
        settings["batch_size"] = 32
    penalty = default_l2(X, weight) if l2 == "auto" else np.full(X.shape[1], l2)
    model = ll.LinearClassifier(loss, l2=l2, **settings)
    return (
        model,
        Problem(name, X, y, weight, penalty),
        a_start(rng, 1 if classes == 2 else classes, X.shape[1]),
    )


@pytest.mark.parametrize("descends", [False, True], ids=["default", "descent"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_classifier_is_at_its_optimum_or_warns(seed, descends, record_property):
    model, problem, start = classifier_case(seed, descends)
    try:
        reason, warned = fitted(model, problem.X, problem.y, start, sample_weight=problem.weight)
    except ll.DivergenceError:
        assert model.learning_rate != "auto"
        return record_property("reason", "diverged")
    record_property("reason", reason)
    assert warned == (reason != "converged")
    if reason == "separable":
        assert model.l2 == 0
    if model.loss == "logistic" and model.l2 == 0 and len(problem.X) < 1000 and not descends:
        assert (reason == "separable") == problem.is_separable()
    if not descends and np.abs(problem.Z).max() < 1e5:  # only a huge outlier may stop it short
        assert reason in ("converged", "separable")
    if reason == "converged":
        ours, best = problem.of_model(model), problem.lowest(model)
        record_property("excess", float((ours - best) / max(best, 1e-9)))
        assert ours <= best * (1.01 if model.batch_size else 1.001) + 1e-8
        assert model.history_.loss[-1] == pytest.approx(ours, rel=1e-3, abs=1e-8)


def regression_case(seed):
    rng = np.random.default_rng([seed, 2])
    n, d = pick(rng, SHAPES + LARGE)
    X, Z = awkward_columns(rng, n, d)
    y = Z @ rng.normal(size=d) + rng.normal(size=n) * pick(rng, [0.01, 1]) + pick(rng, [0, 1e4])
    settings = pick(rng, [{}, {}, {}, {"solver": "gd"}, {"batch_size": 1}, {"batch_size": 64}])
    model = ll.LinearRegression(l2=pick(rng, [0.0, 0.0, 1e-4, 1.0]), **settings if n < 1000 else {})
    return model, X, y, a_start(rng, 1, X.shape[1]), rng


@pytest.mark.parametrize("seed", SEEDS)
def test_a_regression_is_at_its_optimum_or_says_that_it_is_not(seed, record_property):
    model, X, y, start, rng = regression_case(seed)
    exact = model.solver == "auto" and not model.batch_size
    if exact and rng.random() < 0.3:
        for rows in np.array_split(np.arange(len(X)), 4):
            reason = model.partial_fit(X[rows], y[rows]).history_.reason
    else:
        reason, warned = fitted(model, X, y, start)
        assert warned == (reason not in ("exact", "converged"))
    record_property("reason", reason)
    assert (reason == "exact") == exact
    ours = np.mean((model.predict(X) - y) ** 2) + model.l2 / 2 * model.coef_ @ model.coef_
    best = least_squares_loss(X, y, model.l2)
    assert model.history_.optimum <= best * 1.001 + 1e-9 * y.var()
    if reason in ("exact", "converged"):
        record_property("excess", float((ours - best) / max(best, 1e-6 * y.var())))
        assert ours <= best * (1.01 if model.batch_size else 1.001) + 1e-9 * y.var()


def penalised_case(seed, regresses):
    """Every loss with l1, and the multiclass hinge and the robust losses with and without."""
    rng = np.random.default_rng([seed, 3, regresses])
    n, d = pick(rng, [(1500, 15), (30, 1100)] if rng.random() < 0.05 else SHAPES)
    X, Z = awkward_columns(rng, n, d)
    weight, size = np.ones(n), 1.0
    if rng.random() < 0.3:
        weight[5:] = rng.integers(0, 4, n - 5)
    if regresses:
        kind, name = ll.LinearRegression, pick(rng, ["squared", "huber", "absolute"])
        y = Z @ (rng.normal(size=d) * (rng.random(d) < 0.6))
        y += rng.standard_t(pick(rng, [1, 30]), n) * pick(rng, [0, 0.01, 1, 1]) + pick(
            rng, [0, 1e4]
        )
        y *= (size := pick(rng, [1e-3, 1, 1, 1e4]))
    else:
        names = ["logistic", "hinge", "squared_hinge", "squared", *["multiclass_hinge"] * 2]
        kind, name = ll.LinearClassifier, pick(rng, names)
        y = awkward_labels(rng, Z, rng.integers(2, 6))
    is_new = name in ("huber", "absolute", "multiclass_hinge")
    l1 = pick(rng, [0.0] * 3 * is_new + [1e-4, 1e-2, 0.1, 1.0]) * (size if name == "squared" else 1)
    l2 = pick(rng, [0.0, 0.0, 1e-4, 0.1]) / (1 if name == "squared" else size)
    settings = {}
    if rng.random() < 0.15 and n * d < 1000:
        settings = pick(rng, [{"solver": "gd"}, {"batch_size": 16}])
    model = kind(loss=name, l1=l1, l2=l2, **settings)
    outputs = 1 if regresses or y.max() == 1 else y.max() + 1
    return model, AnyProblem(name, X, y, weight, l1, l2), a_start(rng, outputs, X.shape[1])


@pytest.mark.parametrize("regresses", [False, True], ids=["classifier", "regression"])
@pytest.mark.parametrize("seed", SEEDS)
def test_any_loss_and_penalty_is_at_its_optimum_or_warns(seed, regresses, record_property):
    model, problem, start = penalised_case(seed, regresses)
    reason, warned = fitted(model, problem.X, problem.y, start, sample_weight=problem.weight)
    record_property("reason", reason)
    assert warned == (reason != "converged")
    if reason == "separable":
        assert model.l1 == model.l2 == 0
    # Only a huge outlier may stop the default solver short, or a loss too small to show its slope.
    is_ordinary = np.abs(problem.Z).max() < 1e5 and model.history_.loss[-1] > 1e-6
    if model.solver == "auto" and not model.batch_size and is_ordinary:
        assert reason in ("converged", "separable")
    if reason == "converged":
        problem.delta = getattr(model, "delta_", 0.0)
        weights = problem.weights_of(model)
        ours, best = problem.objective(weights), problem.lowest(model)
        rounding = 1e-9 * problem.objective(0 * weights)
        record_property("excess", float((ours - best) / max(best, 1e3 * rounding, 1e-300)))
        assert ours <= best * (1.01 if model.batch_size else 1.001) + rounding
        assert model.history_.loss[-1] == pytest.approx(ours, rel=1e-3, abs=rounding)
