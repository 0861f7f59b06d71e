"""Linear regression: lower the mean squared error, exactly or by gradient descent.

Its penalty l1 is in lasso.py, and its other losses are in robust_losses.py.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from . import losses
from .descent import DescentModel
from .estimator.own_losses import check_regression_derivative
from .estimator.regressor import Regressor
from .estimator.summaries import (
    epochs_before_the_moments,
    has_moments,
    least_squares_so_far,
    redundant_columns,
    sweeps_on_moments,
)
from .estimator.task import Task
from .losses import Array
from .objective import Objective
from .robust_losses import ABSOLUTE, huber
from .solvers.descent_plans import Columns, LazyLeastSquares, general_plan, least_squares_plan
from .solvers.lasso_on_moments import lasso_on_moments
from .solvers.least_squares import LeastSquares
from .solvers.optimum import DEFAULT_TOL, minimise
from .solvers.residual_units import has_link, huber_thresholds, with_curvature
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
REGRESSION_LOSSES = ("squared", "absolute", "huber")


@dataclass(kw_only=True, repr=False, eq=False)
class LinearRegression(DescentModel, Regressor):
    """Minimise mean (W·x + b − y)² + l1·‖W‖₁ + l2/2·‖W‖².

    By default it solves the normal equations, or with `l1` uses coordinate descent. It also takes
    the settings of `DescentModel`, such as `learning_rate`, `epochs`, `batch_size`, `rule` and
    `patience`, and then descends the gradient. `solver="exact"` refuses them.

    Args:
        l2: The strength of ridge regression's penalty, or "cv" to choose it by cross-validation.
        loss: In place of the "squared" error: "absolute", "huber", or an `ll.Loss` of the scores
            and the targets.
        delta: The residual at which Huber's loss turns from a parabola to a line. "auto" is 1.35
            times the residuals' scale, which is fitted too.
    """

    l2: float | str = 0.0
    loss: losses.Loss | str = "squared"
    delta: float | str = "auto"

    @property
    def delta_(self) -> Any:
        """The δ of Huber's loss: (outputs,), or one number if y was a vector."""
        delta = self._found("delta", 'There is a delta_ only after a fit with loss="huber".')
        return delta[0] if self.scorer_.flat else delta

    def _complete_objective(self, task: Task) -> None:
        objective, task.state.delta = task.objective, None
        if self.loss == "huber":
            objective.loss = self._loss_for(objective, task.columns)
            assert objective.loss.corner
            task.state.delta = np.full(len(task.start), objective.loss.corner.width)
        # A line search cannot survive a wrong derivative.
        if not objective.loss.convex and not self._descends():
            check_regression_derivative(objective.loss, len(task.start))
        if has_link(objective):
            objective.loss = with_curvature(objective.loss)
        self._penalise(task, self.l1, self.l2)

    def _learn(self, task: Task) -> Trainer:
        objective = task.objective
        on_moments = sweeps_on_moments(task) if objective.has_l1 else has_moments(task)
        on_moments &= objective.loss.quadratic
        if task.partial and not on_moments and self.solver == "exact":
            raise ValueError('partial_fit is not exact on so wide a sparse X. Use solver="auto".')
        if self._descends() or (task.partial and not on_moments):
            return self._by_descent(task)
        if objective.loss.quadratic and not objective.has_l1:
            return self._exactly(task)
        if on_moments:
            return lasso_on_moments(least_squares_so_far(task), task.start)
        # In the squared error an outlier counts in full, so the plain standard units suit it.
        stats = objective.standard_units() if objective.loss.quadratic else task.columns()
        return minimise(objective, task.start, stats, DEFAULT_TOL)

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
        if task.objective.has_l1 or task.state.path or not task.objective.loss.quadratic:
            task.state.moments = None  # they would lack these rows
            plan = general_plan(task.objective, settings, task.start, task.columns)
            return (yield from self._descend(task, plan))
        due = epochs_before_the_moments(task, settings)
        lazy = LazyLeastSquares(partial(least_squares_so_far, task), normal_equations, due)
        rows = len(task.objective.X) if task.sample_weight is None else task.sample_weight.sum()
        plan = least_squares_plan(task.objective, settings, task.start, task.columns, lazy, rows)
        outcome = yield from self._descend(task, plan)
        if lazy.problem:
            outcome.message += redundant_columns(lazy.problem, task)
        return outcome

    def _loss(self, outputs: int) -> losses.Loss:
        if isinstance(self.loss, losses.Loss):
            return self.loss
        if self.loss == "huber":
            return huber(1.0 if self.delta == "auto" else float(self.delta))  # until δ is fitted
        return SQUARED_ERROR if self.loss == "squared" else ABSOLUTE

    def _loss_for(self, rows: Objective, columns: Columns) -> losses.Loss:
        return huber(huber_thresholds(rows, columns())) if self._fits_delta() else rows.loss

    def _is_least_squares(self) -> bool:
        return str(self.loss) == "squared" and not self._descends()

    def _fits_delta(self) -> bool:
        return str(self.loss) == "huber" and str(self.delta) == "auto"

    def _why_no_stream(self) -> str:
        if self._fits_delta():
            return 'delta="auto" needs all the rows at once. Give partial_fit a number as delta.'
        return super()._why_no_stream()

    def _descends(self) -> bool:
        return super()._descends() or bool(self.patience)  # the exact solution has no steps to stop

    def _check_settings(self) -> None:
        super()._check_settings()
        require_choice("solver", self.solver, ("auto", "exact", "gd"))
        require_number("l2", self.l2, zero=True, cv=True)
        require_number("delta", self.delta, auto=True)
        if not isinstance(self.loss, losses.Loss):
            require_choice("loss, if not an ll.Loss,", self.loss, REGRESSION_LOSSES)
        elif self.loss in losses.BY_NAME.values() and not self.loss.quadratic:
            raise ValueError(f"The {self.loss.name} loss is for labels. Use ll.LinearClassifier.")
        if self.delta != "auto" and self.loss != "huber":
            raise ValueError(
                'delta belongs to Huber\'s loss. Add loss="huber", or leave delta out.'
            )
        if self.solver == "exact" and (self.l1 or self.loss != "squared"):
            raise ValueError(
                'solver="exact" solves the normal equations, which hold only for the squared error '
                'with no l1. Use solver="auto".'
            )
        if self.solver == "exact" and self._descends():
            raise ValueError(
                'solver="exact" takes no steps, so it has no use for learning_rate, epochs, '
                'batch_size, momentum, rule or patience. Leave those out, or use solver="gd".'
            )
