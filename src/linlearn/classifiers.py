"""Logistic regression, softmax and the SVM.

Each minimises mean loss(s, y) + penalty, where s = W·x + b, and y is +1 for a sample's own class
and −1 for the others. They differ only in the loss, which losses.py has beside its derivative:

    logistic         −log p of the right class, where p = σ(s)         two classes, with one score
    softmax          −log p of the right class, where p = softmax(s)   all the classes together
    SVM              max(0, 1 − y·s), or its square                    each class against the rest
    multiclass SVM   Σ max(0, sⱼ − s_right + 1), over the rivals j     all the classes together
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np

from . import losses
from .core.blocks import sum_over
from .core.columns import ColumnStatistics
from .descent import DescentModel
from .estimator.classifier import Classifier
from .estimator.conventions import if_streams
from .estimator.own_losses import check_derivative, compares_classes, on_one_score
from .estimator.sample_weights import with_class_weights
from .estimator.task import Task
from .objective import Objective, weighted
from .solvers.descent_plans import general_plan
from .solvers.optimum import DEFAULT_TOL, minimise
from .support.checks import require_choice, require_number
from .training.outliers import warn_of_outliers
from .training.step import Trainer


def probabilities(scores: np.ndarray) -> np.ndarray:
    """A column for each class: softmax(s), or σ(−s) and σ(s) where two classes share a score."""
    return losses.sigmoid(scores * [-1.0, 1.0]) if scores.shape[1] == 1 else losses.softmax(scores)


def loss_for_scores(loss: losses.Loss, outputs: int) -> losses.Loss:
    """The loss to minimise, given that two classes share one score and more have one each."""
    loss = losses.for_outputs(loss, outputs)
    if outputs == 1 and loss.couples_classes is not False and compares_classes(loss):
        return on_one_score(loss)  # an own loss that expects a score for each class
    return loss


# The default penalty's strength, and the row length from which it grows. They were chosen for
# their accuracy on the tables and pictures that docs/accuracy.md marks.
WEAKEST, STRONGEST, LONG_ROW = 2.0, 1000.0, 100


def default_penalty(stats: ColumnStatistics) -> np.ndarray:
    """An l2 for each column of W: strength·spread² / n.

    A strength of 2 is about scikit-learn's default after a StandardScaler. It grows where a row
    has hundreds of values that differ from their columns' medians, because so many repeat each
    other, as pixels do. A long row of word counts is mostly zeros, and needs no more.
    """
    strength = min(max((stats.share.sum() / LONG_ROW) ** 2, WEAKEST), STRONGEST)
    return strength / stats.count * stats.typical**2


ON_THE_MARGIN = 1e-3  # the solver leaves a margin of 1 as 1 ± this, at most


def support_vectors(objective: Objective, weights: np.ndarray) -> np.ndarray:
    """The rows on the margin or on its wrong side. The others have no slope, and so no say."""

    def have_slope(rows: slice) -> tuple[list[Any]]:
        _, scores, signs, sample_weight = objective.batch(weights * (1 - ON_THE_MARGIN), rows)
        return ([weighted(objective.loss.derivative(scores, signs), sample_weight).any(axis=1)],)

    return np.flatnonzero(np.concatenate(sum_over(objective.blocks(), have_slope)[0]))


LOSS_NAMES = ("logistic", "softmax", "hinge", "squared_hinge", "multiclass_hinge", "squared")


@dataclass(repr=False, eq=False)
class LinearClassifier(DescentModel, Classifier):
    """Minimise mean loss(W·x + b, y) + l1·‖W‖₁ + l2/2·‖W‖², for any loss.

    By default it uses the loss's curvature to reach the optimum in a few steps. It also takes the
    settings of `DescentModel`, such as `learning_rate`, `epochs`, `batch_size` and `rule`, and
    then descends the gradient.

    Args:
        loss: An `ll.Loss`, or "logistic" (softmax for three classes or more), "hinge",
            "squared_hinge", "multiclass_hinge" or "squared". Softmax and the multiclass hinge
            train the classes together, and the others train each against the rest.
        l2: The strength of the penalty on W, or "cv". "auto" measures each weight in units of
            its column's spread, so the answer does not depend on the units. With a numeric
            `learning_rate`, as in the textbook update, or with `l1`, "auto" is zero.
        tol: The default solver stops within about this share of the lowest loss.
        class_weight: "balanced", or a dict that gives labels their weights.
    """

    loss: losses.Loss | str = "logistic"
    _: KW_ONLY
    l2: float | str = "auto"
    tol: float = DEFAULT_TOL
    class_weight: dict[Any, float] | str | None = None

    def _complete_objective(self, task: Task) -> None:
        task.objective.sample_weight = with_class_weights(task, self.class_weight)
        l2 = self._l2_in_force()
        self._penalise(task, self.l1, default_penalty(task.columns()) if l2 == "auto" else l2)

    def _learn(self, task: Task) -> Trainer:
        objective, textbook = task.objective, self.learning_rate != "auto"
        if self._descends() or task.partial:
            settings = self._descent_settings(task)
            plan = general_plan(objective, settings, task.start, task.columns)
            outcome = yield from self._descend(task, plan)
        else:
            outcome = yield from minimise(objective, task.start, task.columns(), self.tol)
        if outcome.reason == "converged" and not textbook:
            warn_of_outliers(objective, outcome.weights, task.statistics, task.scorer.feature_names)
        if objective.loss.has_support_vectors and not task.partial:
            task.state.support = support_vectors(objective, outcome.weights)
        else:
            task.state.support = None
        return outcome

    @property
    def support_(self) -> np.ndarray:
        """An SVM's support vectors, as row numbers of the X that it was fitted on."""
        if_absent = "The model has no record of support vectors. Fit a hinge, to the end."
        return self._found("support", if_absent)

    def _support_among(self, X: Any, y: Any) -> np.ndarray | None:
        """The rows of any X that are on the margin or inside it. None if the loss has no margin."""
        if not self._chosen_loss().has_support_vectors:
            return None
        scorer, objective = self._read(X, y, self._fitted())
        return support_vectors(objective, scorer.weights)

    @if_streams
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
            return self._scores(X, then=probabilities)

        return predict_proba

    def _loss(self, outputs: int) -> losses.Loss:
        return loss_for_scores(self._chosen_loss(), outputs)

    def _chosen_loss(self) -> losses.Loss:
        if isinstance(self.loss, losses.Loss):
            return self.loss
        require_choice("loss, if not an ll.Loss,", self.loss, LOSS_NAMES)
        return losses.BY_NAME[self.loss]

    def _check_settings(self) -> None:
        super()._check_settings()
        require_choice("solver", self.solver, ("auto", "gd"))
        require_number("l2", self.l2, zero=True, auto=True, cv=True)
        require_number("tol", self.tol)
        # A line search cannot survive a wrong derivative.
        if not self._chosen_loss().convex and not self._descends():
            check_derivative(self._chosen_loss())


@dataclass(repr=False, eq=False)
class LogisticRegression(LinearClassifier):
    """`LinearClassifier` with the loss −log p(right class): logistic, or softmax."""

    loss: losses.Loss | str = field(default="logistic", init=False)


@dataclass(repr=False, eq=False)
class LinearSVM(LinearClassifier):
    """`LinearClassifier` with the loss max(0, 1 − y·s)², or "hinge", or "multiclass_hinge"."""

    loss: losses.Loss | str = "squared_hinge"
