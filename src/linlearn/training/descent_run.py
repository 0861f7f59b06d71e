"""Running the loop of gradient descent epoch after epoch, with its loss measured after each."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.finite import non_finite_error
from ..losses import Array
from ..objective import Evaluation, Objective
from .descent_plan import Plan
from .divergence import Divergence
from .single_samples import compile_loop, single_samples
from .step import Memory, Rule, Step, Trainer, Update
from .stopping import RESTART, Stopping, is_far

_quietly_next = np.errstate(all="ignore")(next)  # an overflow is reported as divergence


@dataclass
class DescentRun:
    descend: Callable[..., Iterator[Update]]
    rule: Rule
    rule_name: str  # empty for the plain step
    memory: Memory
    objective: Objective
    plan: Plan
    rng: np.random.Generator | None  # shuffles the rows; None takes them in order
    watch: bool

    def __post_init__(self) -> None:
        self.rate, self.batch_size = self.plan.rate, self.plan.settings.batch_size

    def train(self, weights: Array) -> Trainer:
        here = self._evaluate(weights)
        if not (np.isfinite(here.loss) and np.isfinite(here.gradient).all()):
            raise non_finite_error(self.objective.X)
        yield (step := Step(0, 0, weights, here.loss, here.mistakes))
        at_zero = self._evaluate(0 * weights).loss if weights.any() else here.loss
        divergence = Divergence(self.objective, self.plan, step, at_zero)
        stopping, epochs = Stopping(self.objective, self.plan), self.plan.settings.most_epochs()
        for epoch in range(1, epochs + 1):
            if self.rate.renew:
                self.rate, weights = self.rate.renew(self.rate, epoch, step.weights)
                if weights is not step.weights:
                    here = self._evaluate(weights)
                    step = replace(step, weights=weights, loss=here.loss)
            last, there = step, here
            if epoch == 1 and self.rate.restarts and is_far(here.loss, at_zero):
                here = self._evaluate(zeros := 0 * weights)
                step = Step(1, 1, zeros, here.loss, here.mistakes, weights, rule=RESTART)
            else:
                step, here = yield from self._epoch(last, there)
            if not self.rate.after_epoch(there.loss, here.loss):
                self.memory.clear()
                here = there
                step = Step(step.number, epoch, last.weights, here.loss, here.mistakes)
            divergence.check(last, step, is_final=epoch == epochs)
            yield step
            if stopping.is_done(step, self.rate):
                break
        return divergence.ending_above_the_start(step) or stopping.ending(step, self.rate)

    def _evaluate(self, weights: Array) -> Evaluation:
        if self.plan.shortcut:
            return self.plan.shortcut(weights)
        return self.objective.evaluate(weights, with_gradient=self.batch_size is None)

    def _epoch(
        self, last: Step, there: Evaluation
    ) -> Generator[Step, None, tuple[Step, Evaluation]]:
        """Returns the Step that ends the epoch. If watched, it yields each mini-batch's too."""
        weights, number, epoch = last.weights, last.number, last.epoch + 1
        if self.batch_size is None:  # the pass that measured the loss found the gradient too
            only = _quietly_next(self._descend(lambda w, rows: there.gradient, weights, [None]))
            here = self._evaluate(only.after)
            return self._step(number + 1, epoch, only, here), here
        updates = self._mini_batches(weights, self.batch_size)
        while update := _quietly_next(updates, None):
            weights, number = update.after, number + max(1, len(update.rows) // self.batch_size)
            if self.watch and np.isfinite(weights).all():
                seen = self.objective.subset(update.rows).evaluate(update.before)
                yield self._step(number, epoch, update._replace(gradient=seen.gradient), seen)
        here = self._evaluate(weights)
        return Step(number, epoch, weights, here.loss, here.mistakes), here

    def _descend(self, gradient_at: Any, weights: Array, batches: Any) -> Iterator[Update]:
        rule = self.rate.in_coordinates(self.rule)
        return self.descend(gradient_at, weights, rule, self.rate.value, batches, self.memory)

    def _mini_batches(self, weights: Array, size: int) -> Iterator[Update]:
        n, objective = len(self.objective.X), self.objective
        order = np.arange(n) if self.rng is None else self.rng.permutation(n)
        if size == 1 and (loop := self._single_sample_loop):
            return single_samples(loop, objective, weights, self.rate, order, self.watch)

        def gradient_at(weights: Array, rows: Array) -> Array:
            gradient = objective.gradient(weights, rows)
            if self.plan.settings.rate is None and len(rows) < size < n:
                gradient *= len(rows) / size  # at the automatic rate, a short batch counts less
            return gradient

        return self._descend(gradient_at, weights, (order[i : i + size] for i in range(0, n, size)))

    @cached_property
    def _single_sample_loop(self) -> Callable[..., None] | None:
        """It serves where each weight's update needs nothing but its own row's score."""
        loss = self.objective.loss
        mixes_weights = self.rate.precondition and self.objective.penalised
        if self.rule_name or mixes_weights or loss.couples_classes is not False:
            return None
        return compile_loop(loss.derivative, self.rule)

    def _step(self, number: int, epoch: int, update: Update, shown: Evaluation) -> Step:
        before, after, gradient, rows = update
        step = Step(number, epoch, after, shown.loss, shown.mistakes, before, gradient)
        step.learning_rate, step.rows, step.objective = self.rate.value, rows, self.objective
        step.rule, step.whitened = self.rule_name, self.plan.settings.rate is None
        return step
