"""Newton's method: weights ← weights − H⁻¹·gradient, where H is the Hessian."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from ..core.blocks import row_blocks, sum_over
from ..core.columns import ColumnStatistics
from ..core.sparse import dense
from ..core.threads import factoring, with_one_blas_thread
from ..objective import Objective, weighted
from ..scorer import linear_scores
from .costs import MANY_FEATURES, PRODUCT_BLOCK, is_hessian_free, is_small
from .evidence import FLATTEST, NO_LOSS, PROVEN, is_flat
from .hessians import LEAST_CURVATURE, between_classes, curvatures, exact_hessian
from .iterates import Iterates, Point
from .line_search import best_lengths
from .redundancy import balanced
from .truncated_newton import truncated_move

ROUNDING = 1e-12  # of the loss, as a share of it
DAMPING = 1e-4  # the curvature added for each unit of gradient
MAX_IDLE_STEPS = 30  # that move only an outlier's score, and so leave the loss as it is
CONFIRMING_STEPS = 5  # with a small gain and a small gradient, before they are believed
SLOPE_LEFT = 0.3  # a full step that leaves less than this share of the slope needs no line search
NUDGE = 1e-13  # added to a unit diagonal, so that redundant columns do not make it singular


def newton(objective: Objective, start: Point, stats: ColumnStatistics, tol: float) -> Iterates:
    """It has converged when a step gains less than `tol` and leaves a flat gradient.

    With a weak penalty a small gradient can still lead a long way. Then the gradient must be as
    good as zero, or stay small for several steps.
    """
    (weights, here), idle, confirmed = start, 0, 0
    together = objective.loss.couples_classes or is_small(objective)
    solve = _all_classes if together else _class_by_class

    def settled(tol: float, flattest: float) -> bool:
        return bool(gain <= tol * abs(here.loss)) and is_flat(objective, here, stats, tol, flattest)

    while idle < MAX_IDLE_STEPS and confirmed < CONFIRMING_STEPS:
        if abs(here.loss) < NO_LOSS:
            return True
        gradient = stats.standard_gradient(here.gradient)
        problem = objective, stats, weights, gradient
        if is_hessian_free(objective):
            truncated = partial(
                truncated_move, *problem, damping_for(gradient), tol * abs(here.loss)
            )
            move = stats.to_raw(with_one_blas_thread(truncated))
        else:
            move = stats.to_raw(solve(*problem))
        gain = np.vdot(here.gradient, move)  # twice the fall in the loss, if it is a parabola
        if settled(tol**2, LEAST_CURVATURE):
            return True
        last = settled(tol, LEAST_CURVATURE)  # one more step doubles the correct digits
        there = objective.evaluate(moved := weights - move)
        good_length = (
            there.loss < here.loss and abs(np.vdot(there.gradient, move)) < SLOPE_LEFT * gain
        )
        if not (good_length or last):
            moved = weights - best_lengths(objective, weights, move, here, there) * move
            there = objective.evaluate(moved)
        fall = (here.loss - there.loss) / abs(here.loss)
        if fall > 0 or (fall >= -ROUNDING and objective.dtype is np.float64):
            weights, here = moved, there
            yield weights, here, "Newton's method"
            if last or (fall <= tol and settled(tol, LEAST_CURVATURE)):
                return True
            idle = 0 if fall > ROUNDING else idle + 1
            confirmed = confirmed + 1 if fall <= tol and settled(tol, FLATTEST) else 0
        elif last or objective.dtype is np.float64:
            break
        else:  # float32 products have taken it as far as they can
            objective = replace(objective, dtype=np.float64)
            here = objective.evaluate(weights)
    return bool(gain <= max(tol, PROVEN) * abs(here.loss)) and is_flat(objective, here, stats, tol)


def damping_for(gradient: np.ndarray) -> np.ndarray:
    """A little curvature for each class, so that a direction with none still gives a finite step.

    It vanishes with the gradient, and so does not slow the last steps (Levenberg and Marquardt).
    """
    return DAMPING * np.minimum(np.abs(gradient).max(axis=1, keepdims=True), 1) + LEAST_CURVATURE


def _all_classes(
    objective: Objective, stats: ColumnStatistics, weights: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """H⁻¹·gradient, with the Hessian of all the weights together."""
    (outputs, width), loss = weights.shape, objective.loss
    H, own = np.zeros((outputs, width, outputs, width)), np.arange(outputs)
    for rows in row_blocks(len(objective.X), weights.size, PRODUCT_BLOCK):
        X = dense(objective.X[rows])
        Z, scores = stats.standard_rows(X), linear_scores(X, weights)
        signs, sample_weight = (
            objective.targets[rows].astype(float),
            objective.sample_weight_of(rows),
        )
        if loss.coupling:
            u, v = loss.coupling(scores, signs)
            everyone = np.divmod(np.arange(weights.size), width)
            H += between_classes(Z, u, weighted(v, sample_weight), *everyone).reshape(H.shape)
        elif loss.curvature:
            curvature, shares = loss.curvature(scores, signs), weighted(Z, sample_weight).T
            for k in own:
                H[k, :, k] += np.dot(shares * curvature[:, k], Z)
    H /= len(objective.X)
    if loss.couples_classes:
        # A class's own curvature is the sum of its couplings; so written, nothing cancels.
        H[own, :, own] = 0.0
        H[own, :, own] = -H.sum(axis=2)
        # What all classes share changes nothing. Any curvature for it keeps H invertible.
        H += np.diag(np.einsum("kjkj->kj", H).min(axis=0))[:, None] / outputs
    square = H.reshape(weights.size, -1)
    ridge = stats.penalty_curvature(objective.l2 + objective.rounding) + damping_for(gradient)
    # Each weight is measured by its own curvature, because an outlier makes them differ widely.
    unit = (square.diagonal() + ridge.ravel()) ** -0.5
    square *= unit * unit[:, None]
    np.fill_diagonal(square, 1 + NUDGE)
    solved = factoring(square, lambda: lapack.dgesv(square, unit * gradient.ravel())[2])
    move = (unit * solved).reshape(outputs, width)
    return balanced(move) if loss.couples_classes else move


def _class_by_class(
    objective: Objective, stats: ColumnStatistics, weights: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """H⁻¹·gradient, for classes that each learn against the rest and so have a Hessian each."""
    curvature, move = curvatures(objective, weights), np.empty(weights.shape)
    damping = damping_for(gradient)

    def fill(k: int) -> tuple[()]:
        hessian = exact_hessian(objective, curvature[:, k], stats)
        hessian.ridge += damping[k]
        move[k] = hessian.solve(gradient[k])
        return ()

    sum_over(range(len(weights)), fill, heavy=objective.X.shape[1] > MANY_FEATURES)
    return move
