"""The playground's points, weights and settings. Each step is made by the model's own trainer."""

import warnings
from collections import deque
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ...classifiers import LinearClassifier
from ...descent import DescentModel
from ...estimator.start import starting_weights
from ...losses import Loss
from ...perceptron import Perceptron
from ...regression import REGRESSION_LOSSES, LinearRegression
from ...scorer import LinearScorer
from ...support.checks import as_numbers
from ...support.equations import counted, number
from ...support.errors import ConvergenceWarning
from ...support.labels import as_labels
from ...training.step import Step
from ..inputs import inputs_of

ENDLESS = 10**9  # epochs
MAX_POINTS, REMEMBERED_LOSSES = 20_000, 200


class Experiment:
    """It works on copies: the caller's model and arrays never change."""

    scorer: LinearScorer  # the current weights
    step: Step | None  # the last update, if nothing has changed since
    _steps: Iterator[Step] | None  # the trainer, once it has started
    _done: tuple[int, int]  # updates and epochs since the last reset
    _before: tuple[int, int]  # those of them that earlier trainers made

    def __init__(self, model: Any, X: Any, y: Any) -> None:
        if not isinstance(model, Perceptron | DescentModel):
            raise TypeError(f"Pass a linlearn model, such as ll.Perceptron(); got {model!r}.")
        self.is_regression = isinstance(model, LinearRegression)
        self.perceptron, self.descent = _endless_copies(model)
        self.model: Any = self.perceptron if isinstance(model, Perceptron) else self.descent
        task = self.model._task(X, y)
        start = starting_weights(getattr(model, "scorer_", None), task.scorer, task.objective)
        _require_room(task.scorer, model, self.is_regression)
        self.inputs = inputs_of(task.scorer, X)
        self.start = task.scorer.on_features().with_weights(start)
        if len(self.inputs.values) > MAX_POINTS:
            raise ValueError(f"The playground takes up to {MAX_POINTS:,} points. Pass some rows.")
        labels = np.ravel(as_numbers(y, "y")).astype(float) if self.is_regression else as_labels(y)
        self.given = self.inputs.values, np.array(labels)
        self.X, self.y = (each.copy() for each in self.given)
        self.losses: deque[float] = deque(maxlen=REMEMBERED_LOSSES)
        self.reset()

    @property
    def points(self) -> np.ndarray:
        """Where each sample is drawn."""
        return np.column_stack([self.X, self.y]) if self.is_regression else self.X

    def loss_choices(self) -> dict[str, Any]:
        """Each loss by its name, the model's own among them."""
        names = ["perceptron", "logistic", "hinge", "squared_hinge", "squared"]
        names += ["multiclass_hinge"] * (len(self.start.W) > 1)
        choices: dict[str, Any] = {
            x: x for x in (REGRESSION_LOSSES if self.is_regression else names)
        }
        loss = self.descent.loss
        return choices | {loss.name if isinstance(loss, Loss) else loss: loss}

    def advance(self) -> bool:
        """Make one update. If there is none to make, say why and return False."""
        if self._steps is None:
            self._trained = copy(self.model)
            self._steps = self._trained.steps(self.X, self.y, init=self.scorer)
        try:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                step = next(self._steps)
        except StopIteration:
            return self._end(
                f"Training has ended. Since the last change:\n{self._trained.history_.message}"
            )
        except ValueError as error:  # divergence, or an own rule that fails
            return self._end(f"{type(error).__name__}: {error}")
        self.step = replace(
            step, number=step.number + self._before[0], epoch=step.epoch + self._before[1]
        )
        self._done = self.step.number, self.step.epoch
        self.scorer, self.arithmetic = self.scorer.with_weights(step.weights), repr(self.step)
        self._measure()
        return True

    def _end(self, message: str) -> bool:
        self._steps, self._before, self.step, self.arithmetic = None, self._done, None, message
        return False

    def reset(self) -> None:
        self.scorer, self._done = self.start.with_weights(self.start.weights), (0, 0)
        self.losses.clear()
        self._changed()

    def restore_points(self) -> None:
        self.X, self.y = (each.copy() for each in self.given)
        self._changed()

    def move_point(self, row: int, place: tuple[float, float]) -> None:
        self.X[row] = place[: self.X.shape[1]]
        if self.is_regression:
            self.y[row] = place[1]
        self._changed()

    def add_point(self, place: tuple[float, float], label: Any) -> None:
        self.X = np.vstack([self.X, place[: self.X.shape[1]]])
        self.y = np.append(self.y, self.y[:1])
        self.y[-1] = place[1] if self.is_regression else label
        self._changed()

    def remove_point(self, row: int) -> None:
        alike = len(self.y) if self.is_regression else np.count_nonzero(self.y == self.y[row])
        if alike == 1:
            self._end("That point is the last of its kind, so it stays. Add another first.")
            return
        self.X, self.y = np.delete(self.X, row, axis=0), np.delete(self.y, row)
        self._changed()

    def set_weight(self, place: tuple[int, int], value: float) -> None:
        self.scorer.weights[place] = value
        self._changed()

    def set_loss(self, loss: Any) -> None:
        self.model = self.perceptron if loss == "perceptron" else self.descent
        if self.model is self.descent:
            self.descent.loss = loss
        if self.is_regression:
            self.descent.delta = self.descent.delta if loss == "huber" else "auto"
        self.losses.clear()
        self._changed()

    def set(self, name: str, value: Any) -> None:
        try:
            copy(self.descent).set_params(**{name: value})._check_settings()
        except ValueError as error:  # such as l1 with momentum
            self._end(str(error))
        else:
            setattr(self.descent, name, value)
            self._changed()

    def _changed(self) -> None:
        """The trainer knows the old problem, so the next step starts another from these weights."""
        self._steps = None
        self._before, self.step, self.arithmetic = self._done, None, ""
        self.objective = self.model._posed(self.X, self.y, scorer=self.scorer).objective
        self._measure()

    def _measure(self) -> None:
        self.loss, _, self.mistakes = self.objective.evaluate(self.scorer.weights, False)
        self.losses.append(self.loss)

    def status(self) -> str:
        text = f"loss = {number(self.loss, 4)}"
        if self.objective.penalised:
            text += f" (penalty {number(self.objective.penalty(self.scorer.weights), 3)})"
        return (
            text if self.mistakes is None else f"{text}, with {counted(self.mistakes, 'mistake')}"
        )


def _endless_copies(model: Any) -> tuple[Perceptron, Any]:
    """A perceptron and a model that descends, each with the settings of `model` that suit it."""
    if isinstance(model, Perceptron):
        settings: dict[str, Any] = model.get_params(deep=False) | {
            "epochs": ENDLESS,
            "keep": "last",
        }
        return Perceptron(**settings), LinearClassifier(l2=0.0, epochs=ENDLESS)
    settings = model.get_params(deep=False) | {
        "loss": model.loss,
        "epochs": ENDLESS,
        "patience": None,
    }
    settings |= {name: 0.0 for name in ("l1", "l2") if isinstance(settings[name], str)}
    kind = LinearRegression if isinstance(model, LinearRegression) else LinearClassifier
    return Perceptron(epochs=ENDLESS, keep="last"), kind(**settings | {"solver": "gd"})


def _require_room(scorer: Any, model: Any, is_regression: bool) -> None:
    outputs, features = scorer.W.shape
    is_plain = model.feature_map is None and features == scorer.n_inputs
    if is_plain and scorer.phi and scorer.phi.encoding:
        is_plain = scorer.phi.encoding.changes_nothing
    if not is_plain:
        raise ValueError(
            "The playground draws straight lines through plain numbers. Leave out the feature "
            "map, categories, dates and rows with missing values."
        )
    if features != 2 - is_regression or outputs > (1 if is_regression else 3):
        raise ValueError(
            "The playground has room for two features and up to three classes, or one feature "
            f"and one target; this data has {features} feature(s) and {outputs} score(s). Choose "
            "some, as in X[:, :2]."
        )
