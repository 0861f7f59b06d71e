"""The perceptron: visit the samples in turn, and for each mistake add y·[1, x] to w."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import losses
from .core.vectors import add, dot
from .estimator.classifier import Classifier
from .estimator.task import Task
from .losses import Array
from .objective import Objective
from .support.checks import as_seed, require_choice, require_count
from .training.own_rules import require_function
from .training.perceptron_counts import Tally, note
from .training.perceptron_ending import count_mistakes, ending
from .training.perceptron_run import Order, PerceptronRun, Rule, pocket_spacing
from .training.state import Margin, PerceptronState
from .training.step import Step, Trainer


def perceptron_rule(score: float, y: float) -> float:
    """How much of [1, x] to add to w: y after a mistake, otherwise nothing."""
    return y if y * score <= 0 else 0.0


def visit_samples(
    rule: Rule, weights: Array, X: Array, signs: Array, order: Array, tally: Tally
) -> None:
    """Apply the rule to each sample, in this order."""
    for t, i in enumerate(order):
        for k in range(len(weights)):  # each class against the rest; two classes need one w
            w, x = weights[k], X[i]
            y = 1.0 if signs[k, i] > 0 else -1.0
            score = dot(w, x)  # w·[1, x]
            amount = rule(score, y)
            if amount != 0:
                add(w, amount, x)  # w ← w + amount·[1, x]
            note(tally, t, k, x, y * score, amount)  # for the history and the average


class Pocket(NamedTuple):
    weights: Array
    mistakes: float


def into_pocket(pocket: Pocket, weights: Array, data: Objective) -> Pocket:
    """The pocket algorithm: keep whichever weights make the fewest mistakes on all the data."""
    mistakes = count_mistakes(data, weights)
    return Pocket(weights, mistakes) if mistakes < pocket.mistakes else pocket


def average_weights(state: PerceptronState) -> Array:
    """The mean of the weights after each visit. An update at visit t is missing from t of them."""
    return state.weights - state.timed_updates / max(state.visits, 1)


# By default small data gets many epochs, since they cost little, and large data a few.
DEFAULT_VISITS, FEWEST_EPOCHS, MOST_EPOCHS = 10**6, 10, 1000


@dataclass(kw_only=True, repr=False, eq=False)
class Perceptron(Classifier):
    """Visit the samples; whenever y·(w·x + b) ≤ 0, add y·x to w and y to b.

    It stops after an epoch with no update. More than two classes each learn against the rest.

    Args:
        rule: Your own `rule(score, y)`, where y is +1 or −1. It returns how much of [1, x] to
            add to [b | w], and 0 for no update. Decorate it with `numba.njit` to run it compiled.
        epochs: The most passes over the data. By default a million visits' worth, but no fewer
            than 10 passes and no more than 1,000.
        order: "cyclic", "shuffle" (anew each epoch), or "random_mistake" (each update is made
            on a sample drawn from the current mistakes).
        keep: Which weights to end with: the "last", the "pocket" (those that made the fewest
            mistakes) or the "average" over all visits. "auto" keeps the last if they separate
            the data, and otherwise the better of the last and the average.
        random_state: The seed for the random orders.
        feature_map: φ, which makes the features that W multiplies: a map such as
            `ll.Polynomial(2)`, your own function of X, or a list of them to apply in turn.
    """

    rule: Rule | None = None
    epochs: int | None = None
    order: str = "cyclic"
    keep: str = "auto"
    random_state: int | None = 0
    feature_map: Any = None

    def _learn(self, task: Task) -> Trainer:
        data, averages = task.objective, self.keep in ("auto", "average")
        state = PerceptronState.resume(task.state.perceptron, task.start, averages)
        task.state.perceptron = state
        run = PerceptronRun(visit_samples, self.rule or perceptron_rule, data, state)
        pocket, spacing = Pocket(task.start, np.inf), None
        if self.keep == "pocket":
            pocket, spacing = into_pocket(pocket, task.start, data), pocket_spacing(data)

        for step in self._epochs(run, task, pause_every=1 if task.watch else spacing):
            ends_an_epoch = step.rows is None
            if spacing and (ends_an_epoch or run.updates_in_epoch % spacing == 0):
                pocket = into_pocket(pocket, step.weights, data)
            if ends_an_epoch and self.keep in ("pocket", "average"):
                step.kept = pocket.weights if spacing else average_weights(state)
            yield step

        candidates = {"last": state.weights, "pocket": pocket.weights}
        if averages:
            candidates["average"] = average_weights(state)
        names, cyclic = task.scorer.feature_names, self.order == "cyclic"
        return ending(run, candidates, self.keep, task.partial, cyclic, names)

    def _epochs(self, run: PerceptronRun, task: Task, pause_every: int | None) -> Iterator[Step]:
        """The start, each epoch's end, and the updates at which the run pauses."""
        n = len(task.objective.X)
        rng = None if self.order == "cyclic" else task.random(self.random_state)
        yield run.start()
        for _ in range(1 if task.partial else self._most_epochs(n)):
            yield from run.epoch(self._orders(n, rng), pause_every)
            if not run.updates_in_epoch:
                break

    def _most_epochs(self, rows: int) -> int:
        return self.epochs or min(max(DEFAULT_VISITS // rows, FEWEST_EPOCHS), MOST_EPOCHS)

    def _orders(self, n: int, rng: np.random.Generator | None) -> Iterator[Order]:
        """The rows that one epoch visits."""
        if rng is None:
            yield Order(None)
        elif self.order == "shuffle":
            yield Order(rng.permutation(n))
        else:
            # The first mistake met among random rows is a random one of all the mistakes. A
            # permutation comes first, because it sees every row and so can show that there is none.
            yield Order(rng.permutation(n), until_an_update=True)
            yield Order(rng.integers(n, size=n))

    @property
    def n_updates_(self) -> int:
        """The number of visits that moved the weights."""
        self._fitted()
        return self.history_.reached()[1]

    @property
    def margin_(self) -> float | None:
        """γ = min y·(w·[1, x]) / ‖w‖ of the separating weights; None if there are none."""
        return margin.gamma if (margin := self._margin()) else None

    @property
    def mistake_bound_(self) -> float | None:
        """(R/γ)², where R = max ‖[1, x]‖: the textbook rule makes no more updates from zeros."""
        return margin.mistake_bound if (margin := self._margin()) else None

    def _margin(self) -> Margin | None:
        self._fitted()
        return self._state.perceptron.margin if self._state.perceptron else None

    def _loss(self, outputs: int) -> losses.Loss:
        return losses.PERCEPTRON

    def _check_settings(self) -> None:
        require_function("rule", self.rule, "score, y")
        require_count("epochs", self.epochs)
        require_choice("order", self.order, ("cyclic", "shuffle", "random_mistake"))
        require_choice("keep", self.keep, ("auto", "last", "pocket", "average"))
        as_seed(self.random_state)
