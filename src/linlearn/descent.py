"""Gradient descent: weights ← weights − rate·gradient, on all rows or on mini-batches."""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

from .core.blocks import row_blocks, rows_of
from .core.finite import non_finite_error, require_finite
from .objective import Evaluation, Objective, weighted
from .solvers.evidence import RESTART, is_far
from .support.errors import DivergenceError
from .training.step import Step


@dataclass
class Descent:
    """The settings of one run of gradient descent, and its velocity."""

    objective: Objective
    shortcut: Callable[[np.ndarray], Evaluation] | None  # the objective without a pass over X
    advice: Callable[[], str]  # which rates are stable; worked out only if this one is not
    rate: float
    batch_size: int | None = None
    rng: np.random.Generator | None = None  # shuffles the rows; None takes them in order
    momentum: float = 0.0
    # With learning_rate="auto": the change of coordinates, and how high the rate may adapt.
    precondition: Callable[[np.ndarray], np.ndarray] | None = None
    max_rate: float | None = None
    # Where curvature changes along the way, the coordinates for other weights, and how often.
    renew: Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]] | None = None
    renewal: int = 1
    fit_intercept: bool = True
    velocity: np.ndarray | float = 0.0
    level: float = 1e-7  # the share of the loss that ten epochs must gain to count as progress
    plateaus: int = 0
    lowest: deque[float] = field(default_factory=lambda: deque(maxlen=11))  # loss, by epoch

    @property
    def tolerance(self) -> float:
        """How far above the optimum, as a share of it, a run may end and be called converged."""
        return 1e-2 if self.batch_size else 1e-3

    def update(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The update rule."""
        direction = self.direction(gradient)
        if self.momentum:
            direction = self.velocity = self.momentum * self.velocity + direction
        return weights - self.rate * direction

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        if not self.fit_intercept:
            gradient[:, 0] = 0.0
        return self.precondition(gradient) if self.precondition else gradient

    def run(
        self, weights: np.ndarray, epochs: int, converged: Callable[[Step], bool], watch: bool
    ) -> Generator[Step, None, tuple[Step, Step, Step]]:
        """Descend until a Step has `arrived`. Returns the first Step and the last two."""
        here = self.evaluate(weights)
        if not (np.isfinite(here.loss) and np.isfinite(here.gradient).all()):
            raise non_finite_error(self.objective.X)
        start = step = Step(0, 0, weights, here.loss, here.mistakes)
        yield start
        # A start near the optimum has almost no loss, so growth is also judged against W = 0.
        at_zero = self.evaluate(0 * weights).loss if weights.any() else start.loss
        too_high = max(start.loss, at_zero) * (1e6 if self.objective.classifies else 1e4)
        for epoch in range(1, epochs + 1):
            last, there = step, here
            if self.renew and epoch > 1 and epoch % self.renewal == 0:
                self.precondition = self.renew(weights)
            if epoch == 1 and self.max_rate and not self.shortcut and is_far(here.loss, at_zero):
                here = self.evaluate(weights := 0 * weights)
                step = Step(1, 1, weights, here.loss, here.mistakes, last.weights, rule=RESTART)
            elif self.batch_size is None:
                with np.errstate(all="ignore"):  # an overflow is reported as divergence
                    weights = self.update(weights, there.gradient)
                here = self.evaluate(weights)
                step = self._step(last.number + 1, epoch, last.weights, weights, here, there)
            else:
                weights, number = yield from self._mini_batches(last, self.batch_size, watch)
                here = self.evaluate(weights)
                step = Step(number, epoch, weights, here.loss, here.mistakes)
            if self.max_rate is not None and not self._adapt(there.loss, here.loss):
                weights, here, self.velocity = last.weights, there, 0.0
                step = Step(step.number, epoch, weights, here.loss, here.mistakes)
            if not here.loss <= too_high:
                raise self.diverged(start, step)
            self.lowest.append(min(here.loss, self.lowest[-1] if self.lowest else np.inf))
            yield step
            if converged(step):
                break
        return start, last, step

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        if self.shortcut:
            return self.shortcut(weights)
        return self.objective.evaluate(weights, with_gradient=self.batch_size is None)

    def _adapt(self, before: float, after: float) -> bool:
        """Bolder while the loss falls, careful when it rises. False takes the epoch back."""
        assert self.max_rate is not None
        if not after <= 2 * before:
            self.rate /= 2
            return False
        self.rate = min(1.1 * self.rate, self.max_rate) if after < before else 0.85 * self.rate
        if self.levelled():  # it is circling the bottom, and smaller steps get closer
            self.rate = self.max_rate = self.rate / 3
            self.plateaus += 1
            self.lowest.clear()
        return True

    def converged(self) -> bool:
        """Whether the loss has levelled off; if the rate adapts, at several rates in turn."""
        if self.max_rate is None:
            return self.levelled()
        return self.plateaus >= (4 if self.batch_size else 2)

    def stuck(self) -> bool:
        """Whether the rate has been cut so often that no step can matter any more."""
        return self.plateaus >= 10

    def levelled(self) -> bool:
        lowest = self.lowest
        return len(lowest) > 10 and lowest[0] - lowest[-1] <= self.level * abs(lowest[0])

    def _mini_batches(
        self, last: Step, size: int, watch: bool
    ) -> Generator[Step, None, tuple[np.ndarray, int]]:
        """One epoch: an update for each `size` rows."""
        n, weights, number = len(self.objective.X), last.weights, last.number
        order = np.arange(n) if self.rng is None else self.rng.permutation(n)
        # Unwatched, the compiled sweep takes many single rows in a call.
        sweeps = size == 1 and self._can_sweep()
        for part in row_blocks(n, weights.shape[1]) if sweeps else [slice(None)]:
            rows = order[part]
            sweep = self._sweeper(rows) if sweeps else None
            stride = len(rows) if sweep and not watch else size
            for first in range(0, len(rows), stride):
                before, batch = weights, slice(first, first + stride)
                with np.errstate(all="ignore"):  # an overflow is reported as divergence
                    if sweep:
                        weights = sweep(weights, batch)
                    else:
                        gradient = self.objective.gradient(weights, rows[batch])
                        if self.precondition and first + size > n > size:
                            gradient *= (n - first) / size  # a short batch gets a short step
                        weights = self.update(weights, gradient)
                number += stride // size
                if watch and np.isfinite(weights).all():
                    seen = self.objective.subset(rows[batch]).evaluate(before)
                    step = self._step(number, last.epoch + 1, before, weights, seen, seen)
                    step.rows = rows[batch]
                    yield step
        return weights, number

    def _can_sweep(self) -> bool:
        """Whether each weight's update needs nothing but its own row's score."""
        objective = self.objective
        one_score_each = objective.loss.couples_classes is False
        return one_score_each and not (self.momentum or (self.precondition and objective.penalised))

    def _sweeper(self, rows: np.ndarray) -> Callable[[np.ndarray, slice], np.ndarray]:
        from .core.sweep import sample_descent

        objective = self.objective
        X = np.ascontiguousarray(rows_of(objective.X, rows), np.float64)
        targets = np.ascontiguousarray(rows_of(objective.targets, rows), np.float64)
        directions = self.direction(np.concatenate([np.ones((len(X), 1)), X], axis=1))
        directions *= self.rate / objective.terms_per_row
        directions = np.ascontiguousarray(weighted(directions, objective.sample_weight_of(rows)))
        shrink = 1.0 - self.rate * objective.l2 * np.ones(directions.shape[1])

        def sweep(weights: np.ndarray, part: slice) -> np.ndarray:
            moved = weights.copy()
            sample_descent(objective.loss)(X[part], directions[part], targets[part], moved, shrink)
            return moved

        return sweep

    def _step(
        self,
        number: int,
        epoch: int,
        before: np.ndarray,
        after: np.ndarray,
        shown: Evaluation,
        followed: Evaluation,
    ) -> Step:
        rule = "whitened gradient" if self.precondition else "gradient"
        step = Step(number, epoch, after, shown.loss, shown.mistakes, before, followed.gradient)
        step.learning_rate, step.objective = self.rate, self.objective
        step.rule = rule + " with momentum" if self.momentum else rule
        return step

    def diverged(self, start: Step, step: Step) -> DivergenceError:
        require_finite(self.objective.X)
        end = f"{step.loss:.3g}" if np.isfinite(step.loss) else "infinity"
        steps = step.number - start.number
        return DivergenceError(
            f"the loss grew from {start.loss:.3g} to {end} in {steps:,} step{'s' * (steps != 1)}. "
            f"{self.advice()}"
        )


def rate_advice(stable: float, given: float, exact: bool, size: float) -> str:
    """The sentence that follows a failed descent. `size` is that of the largest feature."""
    stable = stable if exact else min(stable, given / 2)
    # Rounded down, so that the number printed is itself a stable rate.
    digit = 10.0 ** (np.floor(np.log10(stable)) - 2)
    limit = f"learning_rate < {stable // digit * digit:.3g} (you gave {given:.3g})"
    claim = f"stable only for {limit}" if exact else f"safe for about {limit}"
    cause = ", because the features are large" if size > 10 else ""
    cure = ", or standardise X" if cause else ", or a smaller rate"
    return f'On this data gradient descent is {claim}{cause}. Use learning_rate="auto"{cure}.'
