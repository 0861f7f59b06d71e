"""Linear regression: lower the mean squared error, exactly or by gradient descent."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from . import losses
from .descent import DescentModel
from .estimator.regressor import Regressor
from .estimator.summaries import (
    epochs_before_the_moments,
    has_moments,
    least_squares_so_far,
    redundant_columns,
)
from .estimator.task import Task
from .losses import Array
from .penalties import sparing_the_bias
from .solvers.descent_plans import LazyLeastSquares, regression_plan
from .solvers.least_squares import LeastSquares
from .solvers.sparse_least_squares import SparseLeastSquares
from .support.checks import require_choice, require_number
from .training.step import Outcome, Step, Trainer


def squared_error(scores: Array, targets: Array) -> Array:
    """(s − y)², where s = W·x + b. Its mean over all samples and outputs is the MSE."""
    return (scores - targets) ** 2


def squared_error_derivative(scores: Array, targets: Array) -> Array:
    """The slope ∂loss/∂s. By the chain rule, the MSE's gradient is the mean of slope·[1, x]."""
    return 2.0 * (scores - targets)


def normal_equations(data: LeastSquares | SparseLeastSquares) -> Array:
    """The weights at which the gradient is zero: W·(XᵀX + ridge·I) = YᵀX, and b = ȳ − W·x̄.

    X and Y are centred. Unless X is large and sparse, they have also been shrunk to a few rows
    with the same XᵀX and YᵀX.
    """
    X, Y = data.X, data.Y
    W = data.solve(Y.T @ X)
    for _ in range(2):  # solving again for what is left over wins back the rounded digits
        W += data.solve((Y.T - W @ X.T) @ X - data.ridge * W)
    b = data.mean_y - W @ data.mean_x
    return np.column_stack([b, W])


# Its traits are those of the classifiers' squared loss, which is the same for targets of ±1.
SQUARED_ERROR = replace(losses.SQUARED, value=squared_error, derivative=squared_error_derivative)


@dataclass(kw_only=True, repr=False, eq=False)
class LinearRegression(DescentModel, Regressor):
    """Minimise mean (W·x + b − y)² + l2/2·‖W‖².

    By default it solves the normal equations. It also takes the settings of `DescentModel`, such
    as `learning_rate`, `epochs`, `batch_size`, `rule` and `patience`, and then descends the
    gradient. `solver="exact"` refuses them.

    Args:
        l2: The strength of the penalty on W.
    """

    l2: float = 0.0

    def _learn(self, task: Task) -> Trainer:
        task.objective.l2 = sparing_the_bias(self.l2, task.objective.X.shape[1])
        cannot_be_exact = task.partial and not has_moments(task)
        if cannot_be_exact and self.solver == "exact":
            raise ValueError('partial_fit is not exact on so wide a sparse X. Use solver="auto".')
        descends = self._descends() or cannot_be_exact
        return self._by_descent(task) if descends else self._exactly(task)

    def _exactly(self, task: Task) -> Trainer:
        problem = (
            least_squares_so_far(task) if has_moments(task) else SparseLeastSquares(task.objective)
        )
        yield Step(0, 0, task.start, problem.loss(task.start))
        weights = normal_equations(problem)
        loss = problem.loss(weights)
        yield Step(1, 1, weights, loss, before=task.start, rule="the exact solution")
        if isinstance(problem, SparseLeastSquares):
            return problem.ending(weights, loss)
        message = f"Solved exactly: the loss is {loss:.6g}." + redundant_columns(problem, task)
        return Outcome(weights, "exact", message, optimum=loss)

    def _by_descent(self, task: Task) -> Trainer:
        settings = self._descent_settings(task)
        due = epochs_before_the_moments(task, settings)
        lazy = LazyLeastSquares(partial(least_squares_so_far, task), normal_equations, due)
        rows = len(task.objective.X) if task.sample_weight is None else task.sample_weight.sum()
        plan = regression_plan(task.objective, settings, task.start, task.columns, lazy, rows)
        outcome = yield from self._descend(task, plan)
        if lazy.problem:
            outcome.message += redundant_columns(lazy.problem, task)
        return outcome

    def _loss(self, outputs: int) -> losses.Loss:
        return SQUARED_ERROR

    def _descends(self) -> bool:
        return super()._descends() or bool(self.patience)  # the exact solution has no steps to stop

    def _check_settings(self) -> None:
        super()._check_settings()
        require_choice("solver", self.solver, ("auto", "exact", "gd"))
        require_number("l2", self.l2, zero=True)
        if self.solver == "exact" and self._descends():
            raise ValueError(
                'solver="exact" takes no steps, so it has no use for learning_rate, epochs, '
                'batch_size, momentum, rule or patience. Leave those out, or use solver="gd".'
            )
