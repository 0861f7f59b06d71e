"""The lasso for the squared error, whose derivatives need only the moments."""

from functools import partial

import numpy as np

from ..core.threads import factoring
from ..losses import Array
from ..objective import Evaluation
from ..training.step import Step, Trainer
from ..training.stopping import RESTART, at_the_optimum, is_far, short_of_the_optimum
from .active_set import MAX_ROUNDS, Quadratic, compiled_descent, sweep_and_solve
from .evidence import PROVEN
from .least_squares import LeastSquares

# A gain is negligible below this share of the loss, plus this share of the targets' variance.
NO_GAIN, NO_GAIN_NEAR_ZERO = 1e-13, 1e-24
SOLVE = "more sweeps, and then the exact solution for the weights that are not zero"


def lasso_on_moments(problem: LeastSquares, start: Array) -> Trainer:
    """Steps of two kinds in turn: one sweep, whose arithmetic is shown, and then a solve."""
    objective, H, descend = problem.objective, problem.hessian(), compiled_descent()
    l1, near_zero = np.asarray(objective.l1)[1:], NO_GAIN_NEAR_ZERO * problem.spread_of_targets()
    here = problem.evaluate(start)
    yield (step := Step(0, 0, start, here.loss))

    def after(last: Step, W: Array, rule: str) -> tuple[Step, Evaluation]:
        there = problem.evaluate(weights := problem.with_best_bias(W))
        n = last.number + 1
        return Step(n, n, weights, there.loss, before=last.weights, rule=rule), there

    if start.any() and is_far(here.loss, problem.loss(zeros := 0 * start)):
        yield (step := Step(1, 1, zeros, problem.loss(zeros), before=start, rule=RESTART))
    if start.any():
        here = problem.evaluate(problem.with_best_bias(step.W * problem.varies))
    for turn in range(MAX_ROUNDS):
        negligible = NO_GAIN * step.loss + near_zero
        W, gradient = step.W * problem.varies, problem.centred_gradient(here.gradient)
        outputs = [Quadratic(w, slopes, H, l1) for w, slopes in zip(W, gradient.copy())]
        is_idle = sum(descend(*output, 1, negligible) for output in outputs) == len(outputs)
        swept = W.copy()
        gain = sum(factoring(H, partial(sweep_and_solve, o, descend, negligible)) for o in outputs)
        if turn and is_idle and gain <= negligible:
            return at_the_optimum(objective, step)
        first, _ = after(step, swept, "a sweep of coordinate descent")
        first.gradient, first.hessian, first.objective = gradient, H, objective
        second, here = after(first, W, SOLVE)
        if turn and second.loss >= step.loss:  # rounding hides what is left to gain
            break
        yield first
        yield (step := second)
    if gain <= PROVEN * step.loss + near_zero / NO_GAIN and second is not step:
        return at_the_optimum(objective, step)
    return short_of_the_optimum(objective, step)
