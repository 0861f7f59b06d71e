"""Newton's method: weights ← weights − H⁻¹·gradient, where H is the Hessian."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .blocks import row_blocks, sum_over
from .hessians import MAX_SIZE, class_hessian, curvatures, in_passes
from .losses import SOFTMAX, CurvedLoss, balanced, softmax
from .objective import Evaluation, Objective, Path, Point, penalty
from .scores import all_scores, block_scores
from .standard import Standard

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (weights, gradient) ↦ H⁻¹·gradient


def newton(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    weights, here = start
    solve = (_all_classes if is_small(objective) else _class_by_class)(objective, standard)
    while True:
        move = standard.to_raw(solve(weights, standard.gradient(here.gradient)))
        gain = np.vdot(here.gradient, move)  # twice the fall in the loss, if it is a parabola
        if not gain > tol * here.loss:
            return
        there = objective.evaluate(moved := weights - move)
        if not (there.loss < here.loss and abs(np.vdot(there.gradient, move)) < 0.4 * gain):
            moved = weights - _best_lengths(objective, weights, move, here, there) * move
            there = objective.evaluate(moved)
        if there.loss < here.loss:
            weights, here = moved, there
            yield weights, here, "Newton's method"
        elif objective.dtype is np.float64:
            return
        else:  # float32 products have taken it as far as they can
            objective = replace(objective, dtype=np.float64)
            here, solve = objective.evaluate(weights), _class_by_class(objective, standard)


def is_small(objective: Objective) -> bool:
    """Whether the Hessian of all the weights together costs next to nothing."""
    n, d = objective.X.shape
    size = (1 + d) * objective.targets.shape[1]
    return isinstance(objective.loss, CurvedLoss) and (size**2 + 200) * (n + size) <= 1e7


def newton_cost(objective: Objective) -> float:
    """About how many passes over X a step costs, class by class; infinity if it cannot be made."""
    n, d = objective.X.shape
    rows = n if n < 2 * d else n // 2
    independent = isinstance(objective.loss, CurvedLoss) and objective.loss is not SOFTMAX
    if not independent or min(rows, d) * d > MAX_SIZE or objective.targets.size > MAX_SIZE:
        return np.inf
    return 3 + objective.targets.shape[1] * in_passes(objective, min(rows, d), max(rows, d))


def _all_classes(objective: Objective, standard: Standard) -> Solver:
    Z, X, signs = standard.rows(objective.X), objective.X, objective.targets.astype(float)
    (n, width), outputs = Z.shape, signs.shape[1]
    ridge = np.diag(np.concatenate([standard.penalty(objective.l2) + 1e-11] * outputs))
    shares = objective.weighted(Z, slice(None)).T / n
    loss: Any = objective.loss

    def solve(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        scores, H = block_scores(X, weights), np.zeros(ridge.shape)
        if loss is SOFTMAX:  # raising one class's probability lowers the others'
            p = softmax(scores).T[:, None]
            H -= (p * shares).reshape(-1, n) @ (p * Z.T).reshape(-1, n).T
        for k, bends in enumerate(loss.curvature(scores, signs).T):
            own = slice(k * width, (k + 1) * width)
            H[own, own] = np.dot(shares * bends, Z)
        move = lapack.dgesv(H + ridge, gradient.ravel())[2].reshape(outputs, width)
        return balanced(move) if loss is SOFTMAX else move

    return solve


def _class_by_class(objective: Objective, standard: Standard) -> Solver:
    """Classes that each learn against the rest have a Hessian each."""

    def solve(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        bends, move = curvatures(objective, weights), np.empty(weights.shape)

        def fill(k: int) -> tuple[()]:
            move[k] = class_hessian(objective, bends[:, k], standard).solve(gradient[k])
            return ()

        sum_over(range(len(weights)), fill, heavy=objective.X.shape[1] > 100)
        return move

    return solve


def _best_lengths(
    objective: Objective, weights: np.ndarray, move: np.ndarray, here: Evaluation, there: Evaluation
) -> np.ndarray:
    """How far each class should follow its move: to where the slope along it is zero."""
    both = np.asfortranarray(all_scores(objective.X, np.concatenate([weights, move])))
    scores, change = both[:, : len(move)], both[:, len(move) :]
    blocks = row_blocks(len(scores), 2 * len(move))
    pull = penalty(move, objective.l2)[1]
    pull_here, pull_change = np.vecdot(pull, weights), np.vecdot(pull, move)

    def downhill(length: np.ndarray) -> np.ndarray:
        def measure(rows: slice) -> tuple[np.ndarray]:
            signs = objective.targets[rows].astype(float)
            slopes = objective.loss.derivative(scores[rows] - length * change[rows], signs)
            return (np.vecdot(objective.weighted(slopes, rows).T, change[rows].T),)

        return per_length(
            sum_over(blocks, measure)[0] / len(scores) + pull_here - length * pull_change
        )

    def per_length(slopes: np.ndarray) -> np.ndarray:
        return slopes.sum(keepdims=True) if objective.loss is SOFTMAX else slopes

    # Keep a length that is too short and one that is too long, and close in between them.
    first, slope = (per_length(np.vecdot(end.gradient, move)) for end in (here, there))
    short, at_short = 0 * first, first
    length, long, at_long = short + 1, short + np.inf, -first
    for attempt in range(60):
        done = (np.abs(slope) <= 0.1 * first) | (first <= 1e-9 * first.max())
        if done.all():
            break
        short, at_short = np.where(slope > 0, length, short), np.where(slope > 0, slope, at_short)
        long, at_long = np.where(slope > 0, long, length), np.where(slope > 0, at_long, slope)
        share = 0.3 if attempt % 2 else at_short / np.maximum(at_short - at_long, 1e-300)
        between = short + np.clip(share, 0.01, 0.99) * (np.minimum(long, 2 * length) - short)
        length = np.where(done, length, np.where(long < np.inf, between, 2 * length))
        slope = downhill(length)
    return np.where(done, length, short)[:, None]
