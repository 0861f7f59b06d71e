"""The perceptron: for each mistake, w ← w + y·[1, x]. The loop is in core/sweep.py."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import losses
from .estimator.classifier import Classifier
from .estimator.task import Task
from .support.checks import as_seed, require_choice, require_count
from .training.perceptron_messages import perceptron_advice
from .training.perceptron_run import Walk, fewest_mistakes, margin_and_bound
from .training.step import Outcome, Step, Trainer


@dataclass(kw_only=True, repr=False, eq=False)
class Perceptron(Classifier):
    """Visit the samples; whenever y·(w·x + b) ≤ 0, add y·x to w and y to b.

    It stops after an epoch with no mistake. More than two classes each learn against the rest.

    Args:
        epochs: The most passes over the data. By default a million visits' worth, but no fewer
            than 10 passes and no more than 1,000.
        order: "cyclic", "shuffle" (anew each epoch), or "random_mistake" (each update is made
            on a sample drawn from the current mistakes).
        keep: Which weights to end with: the "last", the "pocket" (those that made the fewest
            mistakes) or the "average" over all visits. "auto" keeps the last if they separate
            the data, and otherwise the better of the last and the average.
        random_state: The seed for the random orders.
    """

    epochs: int | None = None
    order: str = "cyclic"
    keep: str = "auto"
    random_state: int | None = 0

    def _learn(self, task: Task) -> Trainer:
        n, partial = len(task.objective.X), task.partial
        walk = Walk(task.objective, task.start, self.keep, task.watch, task.state.perceptron)
        yield self._with_kept(walk.start(), walk)
        rng = None if self.order == "cyclic" else task.random(self.random_state)
        epochs = 1 if partial else self.epochs or min(max(10**6 // n, 10), 1000)
        for epoch in range(1, epochs + 1):
            step = yield from walk.epoch(epoch, self._visits(n, rng))
            yield self._with_kept(step, walk)
            if not step.mistakes:
                break
        return self._ending(walk, step, task)

    def _with_kept(self, step: Step, walk: Walk) -> Step:
        """The curves follow the weights that the run is to end with."""
        if self.keep in ("pocket", "average"):
            step.kept = walk.kept().get(self.keep, step.weights)
        return step

    def _visits(self, n: int, rng: Any) -> Iterator[tuple[np.ndarray | None, bool]]:
        """An epoch's lists of rows (None: in order), and whether each ends at its first mistake."""
        if self.order == "random_mistake":
            # The first mistake met among random rows is a random one of all the mistakes.
            yield rng.permutation(n), True  # sees every row, and so can prove there is none
            yield rng.integers(n, size=n), False
        else:
            yield (rng.permutation(n) if rng else None), False

    def _ending(self, walk: Walk, step: Step, task: Task) -> Outcome:
        partial = task.partial
        separated = not step.mistakes and not partial
        kept = "last" if separated and self.keep != "average" else self.keep
        weights, state = walk.kept(), walk.state()
        task.state.perceptron = state
        if kept == "auto":
            kept = fewest_mistakes(walk.objective, {k: weights[k] for k in ("average", "last")})
        if partial:
            return Outcome(weights[kept], "partial", "partial_fit made one pass.")
        if separated:
            state.margin = margin_and_bound(walk.objective, walk.w)
            message = (
                f"The classes are separated: epoch {step.epoch} had no mistake, after "
                f"{step.number:,} updates. The margin is {state.margin.gamma:.3g}."
            )
            return Outcome(weights[kept], "separated", message)
        message = (
            f"The perceptron has not separated the classes: it made {step.mistakes:,} mistakes in "
            f"epoch {step.epoch}, its last, and kept the {kept} weights. "
            + perceptron_advice(walk.objective, task.scorer.feature_names, self.order == "cyclic")
        )
        return Outcome(weights[kept], "epoch_limit", message, warn=True)

    @property
    def n_updates_(self) -> int:
        """The number of mistakes that moved the weights."""
        self._fitted()
        return self.history_.reached()[1]

    @property
    def margin_(self) -> float | None:
        """γ = min y·(w·[1, x]) / ‖w‖ of the separating weights; None if there are none."""
        self._fitted()
        return state.margin.gamma if (state := self._state.perceptron) and state.margin else None

    @property
    def mistake_bound_(self) -> float | None:
        """(R/γ)², where R = max ‖[1, x]‖: a run from zero weights cannot make more updates."""
        self._fitted()
        state = self._state.perceptron
        return state.margin.mistake_bound if state and state.margin else None

    def _loss(self, outputs: int) -> losses.Loss:
        return losses.PERCEPTRON

    def _check_settings(self) -> None:
        require_count("epochs", self.epochs)
        require_choice("order", self.order, ("cyclic", "shuffle", "random_mistake"))
        require_choice("keep", self.keep, ("auto", "last", "pocket", "average"))
        as_seed(self.random_state)
