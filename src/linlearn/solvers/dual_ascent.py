"""The SVM by coordinate ascent on its dual (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008).

At the optimum W is a sum of samples, each times its α, and α is zero beyond the margin. Setting
one α takes one row of X and no Hessian. That suits text, and any X with few rows for each weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.blocks import blocks_of, sum_over
from ..core.columns import ColumnStatistics
from ..core.compiling import calling, compiled
from ..core.sparse import is_sparse
from ..core.threads import with_one_blas_thread
from ..core.vectors import for_loops, sparse_dot
from ..losses import Array
from ..objective import Objective
from .costs import dual_visits, is_worth_threads, visits_per_round
from .dual_sweeps import Dual, sparse_add, sweeps
from .evidence import FLATTEST_BIAS, LARGE_LOSS
from .iterates import Iterates, Method, Point

B_SHARE = 0.01  # of a typical row's squared length, that b's constant feature counts as
TIGHTEN = 20.0  # from one round to the next, the slope that may be left shrinks by this factor
FINEST = 1e-13  # a smaller slope is rounding


@dataclass
class Group:
    """Classes that learn together: all of them, or one against the rest."""

    weights: Array
    signs: Array
    alphas: Array  # see `sweeps`
    order: Array  # of the α that are still being swept
    goal: float = 1.0


def dual_ascent(
    otherwise: Method, objective: Objective, start: Point, stats: ColumnStatistics, tol: float
) -> Iterates:
    """Rounds of sweeps, until the duality gap closes. If they crawl, the other method goes on."""
    dual, weights = _dual_of(objective, stats), np.zeros(start[0].shape)
    groups, budget = _groups(objective, weights), dual_visits(objective)
    a_round = partial(_round, _compiled_sweeps(objective), dual, visits_per_round(objective))
    while budget > 0 and (unfinished := [group for group in groups if group.goal > FINEST]):
        budget -= sum_over(unfinished, a_round, is_worth_threads(objective))[0]
        here = with_one_blas_thread(lambda: objective.evaluate(weights, False))
        if here.loss < start[1].loss:
            yield *(start := (weights.copy(), here)), "coordinate ascent on the dual"
        size = min(start[1].loss, LARGE_LOSS)
        if start[1].loss - _lower_bound(objective, dual, weights, groups, size) <= tol * size:
            return True
    return (yield from otherwise(objective, (start[0], objective.evaluate(start[0])), stats, tol))


def _round(loop: Callable[..., Any], dual: Dual, allowed: int, group: Group) -> tuple[int]:
    """Sweep towards the group's goal. Once there, set a nearer one. Returns the visits made."""
    if not len(group.order):
        is_term = group.signs < 0 if len(dual.right) else True  # no class is its own rival
        group.order = np.flatnonzero(is_term & (dual.largest[:, None] > 0)).view(np.uintp)
    state = group.weights, group.signs, group.alphas, group.order
    visits, count, steepest = loop(dual, *state, group.goal, allowed)
    if steepest <= group.goal:
        group.goal, count = max(steepest, group.goal / TIGHTEN) / TIGHTEN, 0
    group.order = group.order[:count]
    return (visits,)


def _groups(objective: Objective, weights: Array) -> list[Group]:
    """Each holds a view of its rows of the weights."""
    apart = [slice(k, k + 1) for k in range(len(weights))]
    groups = []
    for own in [slice(None)] if objective.loss.couples_classes else apart:
        signs = np.ascontiguousarray(objective.targets[:, own])
        alphas = np.zeros((len(signs) + 1, signs.shape[1]))
        groups.append(Group(weights[own], signs, alphas, order=np.empty(0)))
    return groups


def _dual_of(objective: Objective, stats: ColumnStatistics) -> Dual:
    """The hinge limits each α to its sample's share of the mean. Its square softens α instead."""
    X, n, per_l2 = objective.X, len(objective.X), 1 / np.asarray(objective.l2)[1:]
    mean = stats.mean * (not is_sparse(X))

    def squared_lengths(rows: slice) -> tuple[list[Array]]:
        x: Any = X[rows]
        squares = x.with_values(x.csr.data**2) if is_sparse(x) else np.square(x - mean)
        return ([np.dot(squares, per_l2)],)

    lengths = np.concatenate(sum_over(blocks_of(X), squared_lengths)[0])
    b_step = B_SHARE * float(np.median(lengths) or lengths.mean() or 1.0) * objective.fit_intercept
    share = np.ones(n) / n if objective.sample_weight is None else objective.sample_weight / n
    largest, softness = share, np.zeros(n)
    if not objective.loss.corner:
        largest, softness = np.where(share > 0, np.inf, 0.0), 0.5 / np.where(share > 0, share, 1.0)
    coupled = bool(objective.loss.couples_classes)
    right = objective.targets.argmax(axis=1) if coupled else np.empty(0, np.intp)
    curvature = (lengths + b_step) * (1 + coupled) + softness + 1e-300  # a row may be all zeros
    return Dual(for_loops(X), mean, per_l2, b_step, largest, softness, curvature, right)


def _compiled_sweeps(objective: Objective) -> Callable[..., Any]:
    loop = calling(sweeps, dot=sparse_dot, add=sparse_add) if is_sparse(objective.X) else sweeps
    return compiled(loop)


def _lower_bound(
    objective: Objective, dual: Dual, weights: Array, groups: list[Group], size: float
) -> float:
    """The dual objective, which no weights can go below."""
    bound, alphas = -objective.penalty(weights), [group.alphas for group in groups]
    for each in alphas:
        bound += float(np.sum(each[:-1] * (1 - dual.softness[:, None] * each[:-1] / 2)))
    # Σ α·y is the slope in b. What that could still gain is judged as `possible_gain` does.
    slopes = np.concatenate([each[-1] for each in alphas]) * objective.fit_intercept
    b = weights[:, 0] + weights[:, 1:] @ dual.mean
    return bound - b @ slopes - slopes @ slopes / (2 * FLATTEST_BIAS * size)
