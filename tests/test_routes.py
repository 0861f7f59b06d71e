"""Each route to an optimum, on awkward problems of the shape that takes it.

A case fails if its route was not taken, so that a change of the rules that choose a solver cannot
leave that solver untested. LINLEARN_TEST_PROBLEMS sets how many are drawn for each route.
"""

import os
import pkgutil
import warnings
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from conftest import seeds
from oracles import AnyProblem, Problem, awkward_columns, awkward_labels, least_squares_loss
from scipy import sparse

import linlearn as ll


def awkward(rng, n, d):
    return awkward_columns(rng, n, d)


def unscaled(rng, n, d):
    """Correlated columns in many units, with no far values."""
    Z = rng.normal(size=(n, d)) + rng.normal(size=(n, 1)) * rng.choice([0, 1, 3])
    return (Z + rng.normal(size=d) * 3) * 10 ** rng.uniform(-1, 1, d), Z


def far_from_zero(rng, n, d):
    X, Z = unscaled(rng, n, d)
    return X + 1e7, Z


def pixels(rng, n, d):
    Z = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    return np.clip(60 + 50 * Z, 0, 255).astype(np.uint8), Z


def words(rng, n, d):
    """Counts of a few common words and many rare ones, some of which never occur."""
    X = rng.poisson(rng.choice([3, 10]) / np.arange(1, d + 1) ** 0.9, (n, d)).astype(float)
    return sparse.csr_array(X), X * 4


class Route(NamedTuple):
    function: str  # in linlearn.solvers, as it is named where it is called
    columns: object
    shape: tuple
    loss: str
    classes: int = 0  # none for regression
    l1: float = 0.0
    l2: tuple = (1e-3, 1e-2, 1.0)


ROUTES = {
    "Newton": Route("newton._all_classes", awkward, (200, 6), "logistic", 3),
    "Newton by class": Route("newton._class_by_class", awkward, (900, 40), "squared_hinge", 3),
    "L-BFGS": Route("lbfgs._lbfgs", awkward, (2500, 60), "logistic", 2),
    "L-BFGS, softmax": Route("lbfgs._lbfgs", awkward, (600, 30), "logistic", 4),
    "L-BFGS, float32 steps": Route("lbfgs._lbfgs", unscaled, (600, 30), "logistic", 4),
    "L-BFGS, float32 of bytes": Route("lbfgs._lbfgs", pixels, (10_000, 100), "logistic", 2),
    "Newton-CG": Route("newton.truncated_move", words, (400, 500), "logistic", 2),
    "Newton-CG, softmax": Route("newton.truncated_move", words, (300, 200), "logistic", 3),
    "head start": Route("smooth._head_start", unscaled, (21_000, 18), "logistic", 2),
    "wide": Route("optimum.narrowed", unscaled, (40, 250), "logistic", 3),
    "centred copy": Route("optimum._shifted", far_from_zero, (100, 4), "logistic", 2),
    "smoothed hinge": Route("optimum.minimise_with_corner", awkward, (50, 4), "hinge", 2),
    "dual": Route("dual_ascent._round", unscaled, (150, 20), "hinge", 3),
    "dual, sparse": Route("dual_ascent._round", words, (300, 600), "squared_hinge", 2),
    "dual, all classes": Route("dual_ascent._round", unscaled, (120, 20), "multiclass_hinge", 3),
    "proximal Newton": Route("proximal_newton._by_sweeps", awkward, (200, 8), "logistic", 3, 0.01),
    "proximal CG": Route("proximal_newton._by_products", words, (500, 600), "logistic", 2, 3e-5),
    "lasso": Route("lasso_on_moments.sweep_and_solve", awkward, (100, 20), "squared", l1=0.1),
    "wide lasso": Route("proximal_newton.working_set", unscaled, (30, 1100), "squared", l1=0.1),
    "robust": Route("optimum.in_residual_units", unscaled, (300, 10), "huber"),
    "tall QR": Route("least_squares.factor_tall", unscaled, (2000, 12), "squared", l2=(0.0, 0.1)),
    "wide Gram": Route("least_squares.factor_wide", unscaled, (30, 200), "squared", l2=(0.0, 0.1)),
    "collinear": Route("least_squares.factor_collinear", words, (90, 60), "squared", l2=(0.0,)),
    "sparse CG": Route("sparse_least_squares.conjugate_gradients", words, (950, 1100), "squared"),
}


def excess_over_the_oracle(model, route, X, y):
    """How far the model's objective is above the lowest that other solvers find, as a share."""
    ones = np.ones(len(X))
    if route.loss == "squared" and not route.l1:
        ours = np.mean((model.predict(X) - y) ** 2) + model.l2 / 2 * model.coef_ @ model.coef_
        best = least_squares_loss(X, y, model.l2)
    elif route.l1 or route.loss in ("huber", "multiclass_hinge"):
        delta = getattr(model, "delta_", 0.0)
        problem = AnyProblem(route.loss, X, y, ones, route.l1, model.l2, delta)
        ours, best = problem.objective(problem.weights_of(model)), problem.lowest(model)
    else:
        problem = Problem(route.loss, X, y, ones, np.full(X.shape[1], model.l2))
        ours, best = problem.of_model(model), problem.lowest(model)
    assert model.history_.loss[-1] == pytest.approx(ours, rel=1e-3, abs=1e-9)
    return (ours - best) / max(best, 1e-9)


@pytest.mark.parametrize("seed", seeds(int(os.environ.get("LINLEARN_TEST_PROBLEMS", 6)), quick=1))
@pytest.mark.parametrize("name", ROUTES)
def test_a_route_is_taken_and_reaches_the_optimum(name, seed):
    route, rng = ROUTES[name], np.random.default_rng([seed, *name.encode()])
    X, Z = route.columns(rng, *route.shape)
    if name == "collinear":
        X = sparse.hstack([X, X[:, :3] * 2.54], format="csr")
    if route.classes:
        kind, y = ll.LinearClassifier, awkward_labels(rng, Z, route.classes)
    else:
        kind, y = ll.LinearRegression, Z @ rng.normal(size=Z.shape[1]) + rng.standard_t(3, len(Z))
    model = kind(loss=route.loss, l1=route.l1, l2=float(rng.choice(route.l2)))
    module, function = route.function.split(".")
    owner = pkgutil.resolve_name(f"linlearn.solvers.{module}")
    with mock.patch.object(owner, function, wraps=getattr(owner, function)) as spy:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The weight of .* is decided by its far values")
            model.fit(X, y)
        assert spy.called
    if "float32" in name:
        assert spy.call_args_list[0].args[0].dtype is np.float32
    assert model.history_.reason in ("converged", "exact")
    dense = X.toarray() if sparse.issparse(X) else X.astype(float)
    assert excess_over_the_oracle(model, route, dense, y) < 1e-4
