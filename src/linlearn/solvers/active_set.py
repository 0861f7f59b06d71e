"""The exact optimum of a parabola plus l1·‖w‖₁.

Coordinate descent soon shows which weights are zero, but where columns are correlated it then
crawls. With the signs known, the penalty is a straight line, and one linear solve gives the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from .. import lasso
from ..core.compiling import compiled
from ..losses import Array

SWEEPS = 60  # between two solves, which cost about as much
MAX_ROUNDS = 100  # of sweeps and a solve; two or three are usual
NUDGE = 1e-13  # of the diagonal, added so that redundant columns do not make it singular
DUST = 1e-6  # of a negligible gain: a weight whose effect is smaller is only rounding


class Quadratic(NamedTuple):
    """One row of weights, and the loss's derivatives there. w and gradient change in place."""

    w: Array
    gradient: Array
    H: Array
    l1: Array


def compiled_descent() -> Callable[..., Any]:
    """`coordinate_descent`, as the chapter has it now."""
    return compiled(lasso.coordinate_descent)


def minimise_quadratic(problem: Quadratic, descend: Callable[..., Any], negligible: float) -> float:
    """Go to the optimum, and return by how much the objective fell."""
    total = 0.0
    for _ in range(MAX_ROUNDS):
        total += (gain := sweep_and_solve(problem, descend, negligible))
        if gain <= negligible or not _should_leave_zero(problem).any():
            break
    return total


def sweep_and_solve(problem: Quadratic, descend: Callable[..., Any], negligible: float) -> float:
    """Some sweeps, and then the best weights with the signs they found. Returns the gain."""
    start = _copy(problem)
    descend(*problem, SWEEPS, negligible)
    # Dropping at once all the weights that would change sign is quick, but may go uphill.
    solved = _solved(problem, drops_all=True)
    if _gain(problem, solved) < -negligible:
        solved = _solved(problem, drops_all=False)
    is_dust = (problem.H.diagonal() * solved.w**2 < DUST * negligible) & (problem.l1 > 0)
    problem.w[:], problem.gradient[:] = np.where(is_dust, 0.0, solved.w), solved.gradient
    return _gain(start, problem)


def _solved(problem: Quadratic, drops_all: bool) -> Quadratic:
    """The lowest point at which the zeros stay zero and no weight has the opposite sign."""
    w, gradient, H, l1 = solved = _copy(problem)
    while len(free := np.flatnonzero((w != 0) | (l1 == 0))):
        rows, old, strength = H[free], w[free], l1[free]
        move = _solve(rows[:, free], gradient[free] + strength * np.sign(old))
        crosses = (move * old > old**2) & (strength > 0)
        is_last = not crosses.any()
        if drops_all and not is_last:
            move = old * crosses
        elif not is_last:  # as far as the first zero, up to which the objective falls all the way
            shares = np.divide(old, move, out=np.ones(len(old)), where=crosses)
            move = np.where(shares == shares.min(), old, shares.min() * move)
        w[free] = old - move
        gradient -= move @ rows
        if is_last:
            break
    return solved


def _solve(H: Array, slopes: Array) -> Array:
    """H⁻¹·slopes. Where rounding has left H short of positive definite, it is nudged further."""
    diagonal, nudge = H.diagonal().copy(), NUDGE
    while True:
        np.fill_diagonal(H, diagonal * (1 + nudge))
        _, move, failed = lapack.dposv(H.T, slopes)
        if not failed or nudge > 1:
            return move
        nudge *= 100


def _should_leave_zero(problem: Quadratic) -> Array:
    return (problem.w == 0) & (np.abs(problem.gradient) > problem.l1)


def _gain(before: Quadratic, after: Quadratic) -> float:
    """A parabola falls by the length of a move times its mean slope."""
    fall = (before.w - after.w) @ (before.gradient + after.gradient) / 2
    return float(fall + before.l1 @ (np.abs(before.w) - np.abs(after.w)))


def _copy(problem: Quadratic) -> Quadratic:
    return Quadratic(problem.w.copy(), problem.gradient.copy(), problem.H, problem.l1)
