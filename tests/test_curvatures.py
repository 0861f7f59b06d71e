"""Second derivatives, against differences of first ones. A wrong one would only slow a fit."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import noisy_classes
from numpy.testing import assert_allclose
from scipy import sparse

import linlearn as ll
from linlearn.core.sparse import as_sparse_rows
from linlearn.regression import SQUARED_ERROR
from linlearn.robust_losses import ABSOLUTE
from linlearn.solvers import hessians, newton, truncated_newton, working_set
from linlearn.solvers.rounding import rounded

CORNERS = ll.losses.HINGE, ll.losses.MULTICLASS_HINGE, ABSOLUTE
CURVED = [loss for loss in ll.losses.BY_NAME.values() if loss.curvature]
CURVED += [SQUARED_ERROR, *(rounded(loss, 0.7) for loss in CORNERS)]
H = 1e-6


def differences(gradient, at):
    """[..., k]: the change of the gradient with the k-th entry along the last axis."""
    steps = H * np.eye(at.shape[-1])
    return np.stack([gradient(at + h) - gradient(at - h) for h in steps], axis=-1) / (2 * H)


@pytest.mark.parametrize("loss", CURVED, ids=repr)
def test_curvature_and_coupling_are_the_changes_of_the_derivative(loss, rng):
    scores, signs = 2 * rng.normal(size=(200, 4)), 2 * np.eye(4)[rng.integers(4, size=200)] - 1
    measured = differences(lambda s: loss.derivative(s, signs), scores)
    declared = np.zeros((200, 4, 4))
    if loss.coupling:
        u, v = loss.coupling(scores, signs)
        declared = -(u[:, :, None] * v[:, None] + u[:, None] * v[:, :, None]) / 2
    declared[:, range(4), range(4)] = loss.curvature(scores, signs)
    assert declared.any()
    assert_allclose(declared, measured, atol=1e-6)
    assert bool(loss.coupling) == loss.couples_classes
    if loss in ll.losses.BY_NAME.values():
        assert np.linalg.eigvalsh(measured).max() <= loss.largest_curvature + 1e-6


@pytest.fixture(params=["logistic", "squared_hinge"])
def problem(request, rng):
    """Some weights, with the gradient and the measured Hessian there, in standard units."""
    X, y = noisy_classes(60, 3, 3)
    task = ll.LinearClassifier(request.param, l2=0.01)._posed(X, y)
    objective, stats = task.objective, task.columns()
    objective.sample_weight = rng.uniform(0.5, 1.5, 60)

    def gradient(flat):
        raw = objective.evaluate(stats.to_raw(flat.reshape(3, 4))).gradient
        return stats.standard_gradient(raw).ravel()

    at = rng.normal(size=12) / 2
    weights, slopes = stats.to_raw(at.reshape(3, 4)), gradient(at).reshape(3, 4)
    return objective, stats, weights, slopes, differences(gradient, at)


def test_each_way_to_newtons_step_solves_with_the_true_hessian(problem, monkeypatch):
    objective, stats, weights, gradient, hessian = problem
    gradient = 1e-7 * (gradient - gradient.mean(axis=0))  # so small that nothing is damped
    monkeypatch.setattr(truncated_newton, "TIGHTEST", 0.0)
    arguments = objective, stats, weights, gradient
    moves = [newton._all_classes(*arguments), truncated_newton.truncated_move(*arguments, 0.0, 0.0)]
    if not objective.loss.couples_classes:
        moves.append(newton._class_by_class(*arguments))
    for move in moves:
        assert_allclose(hessian @ move.ravel(), gradient.ravel(), atol=2e-3 * abs(gradient).max())


def test_the_hessian_of_some_weights_is_a_part_of_the_whole(problem):
    objective, stats, weights, _, hessian = problem
    chosen = np.arange(12 if objective.loss.coupling else 4)
    hessian = hessian - np.diag(np.tile(stats.penalty_curvature(objective.l2), 3))
    curvature = hessians.curvatures(objective, weights)
    for X in (objective.X, as_sparse_rows(sparse.csr_array(objective.X))):
        found = working_set.hessian_of_some(
            replace(objective, X=X), stats, weights, curvature, *np.divmod(chosen, 4)
        )
        assert_allclose(found, hessian[np.ix_(chosen, chosen)], atol=1e-6)
