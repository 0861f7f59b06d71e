"""Classifiers: choose a loss, add a penalty, and optimise."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np

from . import losses
from .core.columns import ColumnStatistics, measure_columns
from .descent import Descent
from .estimator.classifier import Classifier
from .estimator.own_losses import check_gradient, compares_classes, on_one_score
from .estimator.sample_weights import row_weights
from .estimator.streams import follow_columns
from .estimator.task import Task
from .penalties import sparing_the_bias
from .solvers.automatic_rate import choose_rate, stable_rate_advice
from .solvers.costs import product_type
from .solvers.optimum import DEFAULT_TOL, minimise
from .solvers.separation import separable
from .support.checks import require_choice, require_count, require_descent_settings, require_number
from .support.errors import warn
from .training.outliers import outlier_warning
from .training.step import Outcome, Step, Trainer
from .training.stopping import Verdict

# The default penalty's strength, and the row length from which it grows. They were chosen for
# their accuracy on the tables and pictures that docs/performance.md marks.
WEAKEST, STRONGEST, LONG_ROW = 2.0, 1000.0, 100
LOSS_NAMES = ("logistic", "softmax", "hinge", "squared_hinge", "squared")


def loss_for_scores(loss: losses.Loss, outputs: int) -> losses.Loss:
    """Two classes share one score, and more have one each. This fits the loss to that count."""
    if loss.probabilities and loss.couples_classes != (outputs > 1):
        return losses.LOGISTIC if outputs == 1 else losses.SOFTMAX
    if outputs == 1 and loss.couples_classes is not False and compares_classes(loss):
        return on_one_score(loss)
    return loss


def probabilities(scores: np.ndarray) -> np.ndarray:
    """A column for each class: softmax(s), or σ(−s) and σ(s) where two classes share a score."""
    return losses.sigmoid(scores * [-1.0, 1.0]) if scores.shape[1] == 1 else losses.softmax(scores)


@dataclass(repr=False, eq=False)
class LinearClassifier(Classifier):
    """Minimise mean loss(W·x + b, y) + l2/2·‖W‖², for any loss.

    Args:
        loss: An `ll.Loss`, or "logistic" (softmax for three classes or more), "hinge",
            "squared_hinge" or "squared". All but softmax train each class against the rest.
        l2: The strength of the penalty on W. "auto" measures each weight in units of its
            column's spread, so the answer does not depend on the units. With a numeric
            `learning_rate`, "auto" is no penalty, as in the textbook update.
        solver: "gd" is gradient descent. "auto" uses the loss's curvature to reach the optimum
            quickly, unless one of the next three settings asks for gradient descent.
        learning_rate: A number gives the textbook update, W ← W − rate·gradient. "auto" makes
            that update in coordinates that even out the curvature, at a rate that adapts.
        batch_size: Rows for each update: all by default, 1 for stochastic gradient descent.
        momentum: The share of the last move that is repeated, from 0 up to 1.
        epochs: The most passes over the data. With a numeric rate, exactly this many are made.
        tol: The default solver stops within about this share of the lowest loss.
        class_weight: "balanced", or a dict that gives labels their weights.
        patience: Stop once the validation loss has not improved for this many epochs, and keep
            the best weights.
        shuffle: Whether mini-batches take the rows in a new order each epoch.
        random_state: The seed for shuffling.
    """

    loss: losses.Loss | str = "logistic"
    _: KW_ONLY
    l2: float | str = "auto"
    solver: str = "auto"
    learning_rate: float | str = "auto"
    batch_size: int | None = None
    momentum: float = 0.0
    epochs: int | None = None
    tol: float = DEFAULT_TOL
    class_weight: dict[Any, float] | str | None = None
    patience: int | None = None
    shuffle: bool = True
    random_state: int | None = 0

    def _learn(self, task: Task) -> Trainer:
        objective = task.objective
        objective.sample_weight, count = row_weights(
            objective.targets,
            task.scorer.labels,
            task.sample_weight,
            self.class_weight,
            task.partial,
        )
        if self.l2 != "auto":
            objective.l2 = sparing_the_bias(float(self.l2), objective.X.shape[1])
        if self.learning_rate != "auto":  # the textbook's way needs no look at the data
            return (yield from self._descend(task, None))
        stats = measure_columns(objective.X, objective.sample_weight, count)
        stats, task.state.columns = follow_columns(task.state.columns, stats, task.start)
        if self.l2 == "auto":
            objective.l2 = sparing_the_bias(default_penalty(stats), objective.X.shape[1])
        if self._descends() or task.partial:
            outcome = yield from self._descend(task, stats)
        else:
            outcome = yield from minimise(objective, task.start, stats, self.tol, self.epochs)
        if outcome.reason == "converged" and (
            warning := outlier_warning(objective, outcome.weights, stats, task.scorer.feature_names)
        ):
            warn(warning)
        return outcome

    def _descend(self, task: Task, stats: ColumnStatistics | None) -> Trainer:
        objective, partial = task.objective, task.partial
        size, auto = self.batch_size, self.learning_rate == "auto"
        if size is None and partial and auto:
            size = min(max(32, len(objective.X) // 16), 512)
        if size or auto:
            objective.dtype = product_type(objective.X, stats)

        def advice() -> str:
            return stable_rate_advice(descent)

        descent = Descent(objective, None, advice, 0.0 if auto else float(self.learning_rate), size)
        descent.momentum, descent.level = self.momentum, 1e-3 if size else 1e-5
        if size and self.shuffle:
            descent.rng = task.random(self.random_state)
        if auto and stats:
            choose_rate(descent, task.start, stats, partial)
        runs_on, verdict = self.epochs and not auto, Verdict(descent, stats)

        def converged(step: Step) -> bool:
            return not (runs_on or partial) and verdict.is_done(step)

        epochs = 1 if partial else self.epochs or (500 if size else 5000)
        start, _, step = yield from descent.run(task.start, epochs, converged, task.watch)
        if partial:
            return Outcome(step.weights, "partial", "partial_fit made one pass.")
        if step.loss > start.loss * 1.001 and not auto:
            message = (
                f"After {step.epoch:,} epochs the loss is {step.loss:.6g}, above the "
                f"{start.loss:.6g} it started from. {advice()}"
            )
            return Outcome(step.weights, "epoch_limit", message, warn=True)
        if not runs_on and (ending := separable(objective, step)):
            return ending
        return verdict.outcome(step, epochs_were_chosen=self.epochs is not None)

    def fit(
        self, X: Any, y: Any, init: Any = None, *, sample_weight: Any = None, validation: Any = None
    ) -> Self:
        """As every model's `fit`. A `sample_weight` of 2 counts its row twice."""
        return self._drain(self._train(X, y, init, validation, sample_weight))

    def steps(
        self, X: Any, y: Any, init: Any = None, *, sample_weight: Any = None, validation: Any = None
    ) -> Iterator[Step]:
        """The same training as `fit`, one `Step` at a time."""
        return self._train(X, y, init, validation, sample_weight, watch=True)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """One epoch of gradient descent on these rows. Name all `classes` in the first call."""
        run = self._train(X, y, sample_weight=sample_weight, classes=classes, partial=True)
        return self._drain(run)

    @property
    def predict_proba(self) -> Callable[[Any], np.ndarray]:
        """`predict_proba(X)`: each class's probability, for the logistic loss."""
        if not self._chosen_loss().probabilities:
            raise AttributeError(
                "Only the logistic loss gives probabilities. Use decision_function."
            )

        def predict_proba(X: Any) -> np.ndarray:
            return self._fitted().scores(self._prepared(X), then=probabilities)

        return predict_proba

    def _loss(self, outputs: int) -> losses.Loss:
        return loss_for_scores(self._chosen_loss(), outputs)

    def _chosen_loss(self) -> losses.Loss:
        if isinstance(self.loss, losses.Loss):
            return self.loss
        require_choice("loss, if not an ll.Loss,", self.loss, LOSS_NAMES)
        return losses.BY_NAME[self.loss]

    def _descends(self) -> bool:
        asks_for_steps = self.learning_rate != "auto" or self.batch_size or self.momentum
        return self.solver == "gd" or bool(asks_for_steps)

    def _check_settings(self) -> None:
        require_choice("solver", self.solver, ("auto", "gd"))
        require_number("l2", self.l2, zero=True, auto=True)
        require_number("tol", self.tol)
        require_number("momentum", self.momentum, zero=True)
        if self.momentum >= 1:
            raise ValueError(f"momentum must be below 1, such as 0.9; got {self.momentum}.")
        require_count("patience", self.patience)
        require_descent_settings(self)
        # A line search cannot survive a wrong derivative.
        if not self._chosen_loss().convex and not self._descends():
            check_gradient(self._chosen_loss())


@dataclass(repr=False, eq=False)
class LogisticRegression(LinearClassifier):
    """`LinearClassifier` with the loss −log p(right class): logistic, or softmax."""

    loss: losses.Loss | str = field(default="logistic", init=False)


@dataclass(repr=False, eq=False)
class LinearSVM(LinearClassifier):
    """`LinearClassifier` with the loss max(0, 1 − y·s)², or with `loss="hinge"` max(0, 1 − y·s)."""

    loss: losses.Loss | str = "squared_hinge"


def default_penalty(stats: ColumnStatistics) -> np.ndarray:
    """An l2 for each column of W: strength·spread² / n.

    A strength of 2 is about scikit-learn's default after a StandardScaler. It grows where a row
    has hundreds of values that differ from their columns' medians, because so many repeat each
    other, as pixels do. A long row of word counts is mostly zeros, and needs no more.
    """
    strength = min(max((stats.share.sum() / LONG_ROW) ** 2, WEAKEST), STRONGEST)
    return strength / stats.count * stats.typical**2
