"""The plain step on one sample at a time. That cannot be batched, so it is compiled.

The loop calls the same derivative, penalty and rule as `descend`, on single numbers. A test holds
the two to the same iterates.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..core.blocks import row_blocks, rows_of
from ..core.compiling import calling, compiled, is_built_in
from ..core.sparse import dense
from ..core.vectors import dot
from ..losses import Array
from ..objective import Objective, weighted
from ..penalties import l2_gradient
from .learning_rate import LearningRate
from .step import Update

# A run puts its loss's derivative and its rule in place of these, with `calling`.
derivative: Any = None
rule: Any = None


def _loop(weights: Array, X: Array, y: Array, directions: Array, l2: Array, rate: float) -> None:
    for i in range(len(X)):
        for k in range(len(weights)):
            w = weights[k]
            slope = derivative(dot(w, X[i]), y[i, k])
            for j in range(len(w)):
                gradient = slope * directions[i, j] + l2_gradient(w[j], l2[j])
                w[j] = rule(w[j], gradient, rate, None)


def compile_loop(derivative: Any, rule: Any) -> Callable[..., None] | None:
    """None for a user's own derivative, which is written for arrays and is called as Python."""
    if not is_built_in(derivative):
        return None
    return compiled(calling(_loop, derivative=derivative, rule=rule))


def single_samples(
    loop: Any, objective: Objective, w: Array, rate: LearningRate, order: Array, watch: bool
) -> Iterator[Update]:
    """One epoch. Unless it is watched, each Update covers a whole block of rows."""
    l2 = objective.l2 * np.ones(w.shape[1])
    for part in row_blocks(len(order), w.shape[1]):
        rows = order[part]
        X, y = (
            np.ascontiguousarray(dense(rows_of(a, rows)), float)
            for a in (objective.X, objective.targets)
        )
        # Each row's gradient is its slope times this: [1, x], weighted and preconditioned.
        directions = np.concatenate(
            [np.full((len(X), 1), float(objective.fit_intercept)), X], axis=1
        )
        directions = rate.precondition(directions) if rate.precondition else directions
        directions /= objective.terms_per_row
        directions = np.ascontiguousarray(weighted(directions, objective.sample_weight_of(rows)))
        for some in (slice(i, i + 1) for i in range(len(X))) if watch else [slice(None)]:
            before, w = w, w.copy()
            loop(w, X[some], y[some], directions[some], l2, rate.value)
            yield Update(before, w, None, rows[some])
