"""The compiled loop of `dual_ascent.py`: it sets one α at a time, and moves w along with it."""

from typing import Any, NamedTuple

import numpy as np

from ..core.vectors import dot
from ..losses import Array

# Each step goes this far past the best α, which shortens the zigzag between correlated rows
# (Mangasarian and Musicant, 1999). Any factor below 2 converges.
OVER_RELAXATION = 1.4


class Dual(NamedTuple):
    """Maximise Σ (α − softness·α²/2) − l2/2·‖w‖², where w = Σ α·y·(x − mean) / l2."""

    X: Any
    mean: Array
    per_l2: Array  # 1 / l2, for each column
    b_step: float  # what b has in place of 1 / l2; zero if there is no b
    largest: Array  # for each row, the most that its α may be
    softness: Array  # for each row
    curvature: Array  # of the dual, in each row's α
    right: Array  # for the multiclass hinge, each row's class; otherwise it is empty


def sweeps(
    dual: Dual, weights: Array, signs: Array, alphas: Array, order: Array, goal: float, allowed: int
) -> tuple[int, int, float]:
    """Sweep until no α has a slope above `goal`, or the visits that are allowed run out.

    `alphas` has a row for each sample and a column for each class, and `order` indexes it flat.
    Its last row holds each class's Σ α·y, which is zero when b is at its best.
    Returns the visits made, how many of `order` are still in use, and the steepest slope.
    """
    visits, count, steepest, imbalance = 0, len(order), np.inf, alphas[-1]
    while steepest > goal and visits < allowed:
        shuffle(order, count, allowed - visits)
        t, visits, earlier, steepest = 0, visits + count + 1, steepest, 0.0
        while t < count:
            i, k = divmod(order[t], np.uintp(len(weights)))
            x, y, alpha = dual.X[i], signs[i, k], alphas[i, k]
            score = dot(weights[k], x)
            if len(dual.right):
                score -= dot(weights[dual.right[i]], x)
            slope = 1.0 - y * score - dual.softness[i] * alpha
            best = min(max(alpha + OVER_RELAXATION * slope / dual.curvature[i], 0), dual.largest[i])
            if best != alpha:
                alphas[i, k], steepest, step = best, max(steepest, abs(slope)), (best - alpha) * y
                add(weights[k], step, x, dual)
                imbalance[k] += step
                if len(dual.right):
                    add(weights[dual.right[i]], -step, x, dual)
                    imbalance[dual.right[i]] -= step
            if best == alpha and abs(slope) > earlier:  # held firmly at a limit, so left out now
                count -= 1
                order[t], order[count] = order[count], order[t]
            else:
                t += 1
        for k in range(len(weights)):  # b is the Lagrange multiplier of Σ α·y = 0
            weights[k, 0] += dual.b_step * imbalance[k]
            steepest = max(steepest, abs(dual.b_step * imbalance[k]))
    return visits, count, steepest


def add(w: Array, step: float, x: Array, dual: Dual) -> None:
    """w ← w + step·(x − mean) / l2. b makes up for the centring, and takes its own step."""
    shift = 0.0
    for j in range(len(x)):
        change = step * dual.per_l2[j] * (x[j] - dual.mean[j])
        w[1 + j] += change
        shift += change * dual.mean[j]
    w[0] += step * dual.b_step - shift


def sparse_add(w: Array, step: float, x: tuple[Array, Array], dual: Dual) -> None:
    """The same with a mean of zero, because centring would fill in the zeros."""
    columns, values = x
    for j in range(len(values)):
        w[1 + columns[j]] += step * dual.per_l2[columns[j]] * values[j]
    w[0] += step * dual.b_step


def shuffle(order: Array, count: int, seed: int) -> None:
    """Shuffle the first so many, with Park and Miller's random numbers, which need no state."""
    for t in range(count):
        seed = seed * 48271 % (2**31 - 1)
        other = t + (seed * (count - t) >> 31)
        order[t], order[other] = order[other], order[t]
