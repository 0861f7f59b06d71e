"""Linear regression: lower the mean squared error, exactly or by gradient descent."""

from dataclasses import dataclass, replace

import numpy as np

from . import losses
from .core.moments import Moments, compact, merge, summarise
from .core.scores import radius_squared
from .descent import Descent, rate_advice
from .estimator.regressor import Regressor
from .estimator.task import Task
from .penalties import sparing_the_bias
from .solvers.least_squares import LeastSquares
from .support.checks import require_choice, require_descent_settings, require_number
from .support.equations import listed
from .training.step import Outcome, Step, Trainer


def squared_error(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(s − y)², where s = W·x + b. Its mean over all samples and outputs is the MSE."""
    return (scores - targets) ** 2


def squared_error_derivative(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The slope ∂loss/∂s. By the chain rule, the MSE's gradient is the mean of slope·[1, x]."""
    return 2.0 * (scores - targets)


# It is the classifiers' squared loss, for targets other than ±1, and has the same traits.
SQUARED_ERROR = replace(losses.SQUARED, value=squared_error, derivative=squared_error_derivative)


@dataclass(kw_only=True, repr=False, eq=False)
class LinearRegression(Regressor):
    """Minimise mean (W·x + b − y)² + l2/2·‖W‖².

    Args:
        solver: "exact", or "gd" for gradient descent. "auto" is exact unless one of the next
            three settings is given.
        learning_rate: A number gives the textbook update, W ← W − rate·gradient. "auto" makes
            the same update in whitened coordinates, where it is a damped Newton step.
        epochs: The most passes over the data; by default 1,000. With a numeric rate, exactly
            this many are made.
        batch_size: Rows for each update: all by default, 1 for stochastic gradient descent.
        l2: The strength of the penalty on W.
        fit_intercept: If False, b stays zero.
        shuffle: Whether mini-batches take the rows in a new order each epoch.
        random_state: The seed for shuffling.
    """

    solver: str = "auto"
    learning_rate: float | str = "auto"
    epochs: int | None = None
    batch_size: int | None = None
    l2: float = 0.0
    fit_intercept: bool = True
    shuffle: bool = True
    random_state: int | None = 0

    def _learn(self, task: Task) -> Trainer:
        task.objective.l2 = sparing_the_bias(self.l2, task.objective.X.shape[1])
        task.objective.fit_intercept = self.fit_intercept
        task.start[:, 0] *= self.fit_intercept
        moments = _moments_so_far(task)
        problem = LeastSquares(task.objective, moments)
        descends = self.solver == "gd" or self._asks_for_steps()
        outcome = yield from (self._descend if descends else self._solve)(task, problem)
        outcome.message += _redundant_columns(problem, task)
        return outcome

    def _solve(self, task: Task, problem: LeastSquares) -> Trainer:
        yield Step(0, 0, task.start, problem.loss(task.start))
        weights = problem.solution()
        loss = problem.loss(weights)
        yield Step(1, 1, weights, loss, before=task.start, rule="the exact solution")
        return Outcome(weights, "exact", f"Solved exactly: the loss is {loss:.6g}.", optimum=loss)

    def _descend(self, task: Task, problem: LeastSquares) -> Trainer:
        descent, partial = self._descent(task, problem), task.partial
        solution = problem.solution()
        optimum, at_zero = problem.loss(solution), problem.loss(0 * task.start)
        if self.l2 and self.learning_rate == "auto" and task.start.any():
            # The whitened gradient cannot move weight between redundant columns, as the penalty
            # asks. This moves it at once, and changes no prediction.
            task.start = solution + problem.precondition(problem.evaluate(task.start).gradient)
        spread = problem.spread_of_targets() or at_zero
        close = optimum * (1 + (1e-6 if descent.batch_size else 1e-13)) + 1e-24 * spread
        runs_on = self.epochs and self.learning_rate != "auto"

        def converged(step: Step) -> bool:
            return not runs_on and (step.loss <= close or descent.stuck())

        epochs = 1 if partial else self.epochs or 1000
        start, last, step = yield from descent.run(task.start, epochs, converged, task.watch)
        far = step.loss > 1.01 * optimum + 1e-6 * spread
        if far and self.learning_rate != "auto" and step.loss > min(last.loss, start.loss):
            unstable = descent.rate * problem.steepest_curvature() > 2
            if unstable or step.loss > max(start.loss, 2 * at_zero):
                raise descent.diverged(min(start, last, key=lambda s: s.loss), step)
        if partial:
            return Outcome(step.weights, "partial", "partial_fit made one pass.", optimum=optimum)
        within = optimum * (1 + descent.tolerance) + 1e-16 * spread
        reason = (
            "converged" if step.loss <= (within if descent.stuck() else close) else "epoch_limit"
        )
        message = (
            f"After {step.epoch:,} epochs the loss is {step.loss:,.7g}; "
            f"the optimum is {optimum:,.7g}."
        )
        if descent.stuck() and reason != "converged":
            message = f'Gradient descent has stalled. {message} Use solver="exact" alone.'
            return Outcome(step.weights, "stalled", message, warn=True, optimum=optimum)
        if far := far or (self.epochs is None and step.loss > within):
            cure = "" if self.learning_rate == "auto" else 'learning_rate="auto", '
            cure += 'more epochs or solver="exact" alone'
            message = f"Gradient descent has not arrived. {message} Use {cure}."
        return Outcome(step.weights, reason, message, warn=far, optimum=optimum)

    def _descent(self, task: Task, problem: LeastSquares) -> Descent:
        n, size = len(task.objective.X), self.batch_size
        if size is not None and size >= n:
            size = None
        if size is None and n < problem.moments.count and self.learning_rate != "auto":
            size = n  # the bowl holds the earlier calls' rows too; the textbook steps on these

        def advice() -> str:
            curvature = problem.steepest_curvature()
            if size:  # a few rows may be steeper than all of them together
                one_row = 2 * radius_squared(task.objective.X) / len(task.start) + self.l2
                curvature = min(one_row, 2 * (curvature + one_row / size))
            return rate_advice(2 / curvature, descent.rate, not size, problem.largest_feature())

        descent = Descent(task.objective, problem.evaluate, advice, 0.0, size)
        descent.fit_intercept = self.fit_intercept
        if size and self.shuffle:
            descent.rng = task.random(self.random_state)
        if self.learning_rate == "auto":
            # In the round bowl a rate of 1 lands on the bottom. An epoch's batches share that step.
            descent.precondition = problem.precondition
            descent.rate = descent.max_rate = min(
                0.5, 1.5 * (size or np.inf) / problem.moments.count
            )
        else:
            descent.rate = float(self.learning_rate)
        return descent

    def _loss(self, outputs: int) -> losses.Loss:
        return SQUARED_ERROR

    def _asks_for_steps(self) -> bool:
        return bool(self.learning_rate != "auto" or self.epochs or self.batch_size)

    def _check_settings(self) -> None:
        require_choice("solver", self.solver, ("auto", "exact", "gd"))
        require_number("l2", self.l2, zero=True)
        require_descent_settings(self)
        if self.solver == "exact" and self._asks_for_steps():
            raise ValueError(
                'solver="exact" takes no steps, so it has no use for learning_rate, epochs or '
                'batch_size. Leave those out, or use solver="gd".'
            )


def _redundant_columns(problem: LeastSquares, task: Task) -> str:
    """The sentences that name the columns whose weights the data does not decide."""
    _, constant, dependent = problem.factored
    sentences = ""
    if len(constant):
        sentences += f" Constant, and so of no use: {listed(task.scorer.feature_names, constant)}."
    if len(dependent) and not problem.l2:
        cause = f"{listed(task.scorer.feature_names, dependent)} are linearly dependent"
        if len(dependent) >= problem.moments.count:
            cause = "there are too few rows for so many columns"
        sentences += f" Other weights fit equally well, because {cause}."
    return sentences


def _moments_so_far(task: Task) -> Moments:
    """The moments of every row seen. They are also kept, for partial_fit to go on from."""
    X, earlier = task.objective.X, task.state.moments
    if task.epochs_done and earlier is None:
        raise ValueError(
            "partial_fit cannot go on from this fit: past 1,000 features, fit keeps no summary "
            "of its rows. Use partial_fit from the first batch on."
        )
    moments = summarise(X, task.objective.targets)
    moments = merge(earlier, moments) if earlier else moments
    if task.partial or X.shape[1] <= 1000:  # with more, the summary would far outweigh the model
        task.state.moments = compact(moments)
    return moments
