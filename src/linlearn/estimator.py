"""What every model shares: fit, steps and predict. A chapter adds only its `_learn`."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar, Self

import numpy as np

from .conventions import Conventions, not_fitted
from .core import losses
from .core.checks import as_matrix, as_numbers, as_sample_weights, require_finite
from .core.history import History
from .core.labels import as_labels, find_classes, to_signs
from .core.objective import Objective
from .core.step import Step, Trainer
from .core.tagged import in_order, names_of, recipe_of
from .core.training import train
from .scorer import Explanation, LinearScorer


@dataclass(slots=True)
class Task:
    """Checked data and a starting point, as a chapter receives them."""

    objective: Objective
    start: np.ndarray  # [b | W]
    labels: Any
    sample_weight: np.ndarray | None
    state: dict[str, np.ndarray] | None  # for partial_fit, what the calls before it left behind
    watch: bool
    epochs_done: int

    def random(self, seed: int | None) -> np.random.Generator:
        """A private stream, which differs from one call of partial_fit to the next."""
        return np.random.default_rng([seed, self.epochs_done] if seed is not None else None)


class Model(Conventions):
    """The methods of every model.

    Attributes:
        scorer_: The fitted `LinearScorer`.
        history_: The `History` of training, with the reason it stopped.
    """

    scorer_: LinearScorer
    history_: History
    _state: dict[str, np.ndarray]
    _kind: ClassVar[str]

    def fit(self, X: Any, y: Any, init: Any = None, *, validation: Any = None) -> Self:
        """Learn W and b. If it fails, the model stays as it was.

        Args:
            X: (samples, features), of any numeric type; it is never changed or copied whole.
            y: A label or a number for each sample; for regression, also a row of numbers.
            init: A `LinearScorer` or a fitted model to start from, in place of zeros.
            validation: A pair (X, y) whose loss and mistakes are recorded after each epoch.
        """
        return self._drain(self._train(X, y, init, validation))

    def steps(self, X: Any, y: Any, init: Any = None, *, validation: Any = None) -> Iterator[Step]:
        """The same training as `fit`, one `Step` at a time. The model keeps up with the steps."""
        return self._train(X, y, init, validation, watch=True)

    def _train(
        self,
        X: Any,
        y: Any,
        init: Any = None,
        validation: Any = None,
        sample_weight: Any = None,
        classes: Any = None,
        watch: bool = False,
        partial: bool = False,
    ) -> Generator[Step, None, None]:
        self._check_settings()
        resumes = partial and self.__sklearn_is_fitted__()
        scorer, objective = self._read(X, y, self.scorer_ if resumes else None, classes)
        start = scorer.weights if init is None else _starting_weights(init, scorer)
        if sample_weight is not None:
            sample_weight = as_sample_weights(sample_weight, len(objective.X))
        state = (self._state if resumes else {}) if partial else None
        history = self.history_.copy() if resumes else History()
        done = history.reached()[0]
        task = Task(objective, start.copy(), scorer.labels, sample_weight, state, watch, done)
        held_out = self._held_out(validation, scorer, partial)
        patience = getattr(self, "patience", None)

        run = train(self._learn(task), history, held_out, patience, watch)
        earlier = vars(self).copy()
        try:
            while True:
                step = next(run)
                step.make_scorer = scorer.with_weights
                self.scorer_, self.history_, self._state = step.scorer, history, {}
                yield step
        except StopIteration as end:
            self.scorer_ = scorer.with_weights(end.value.weights)
            self.history_, self._state = history, end.value.state
        except Exception:
            self.__dict__ = earlier
            raise

    def _drain(self, steps: Iterator[Step]) -> Self:
        for _ in steps:
            pass
        return self

    def _read(
        self, X: Any, y: Any, scorer: LinearScorer | None, classes: Any = None
    ) -> tuple[LinearScorer, Objective]:
        """The data as an objective, in the scorer's terms. With no scorer, one of zeros is made."""
        if y is None:
            raise ValueError("The model requires y to be passed, but the target y is None.")
        matrix = as_matrix(X) if scorer is None else self._rows(X, scorer)[0]
        targets, meaning = self._targets(y, scorer, classes, len(matrix))
        if scorer is None:
            W = np.zeros((targets.shape[1], matrix.shape[1]))
            columns = {"feature_names": names_of(X), "recipe": recipe_of(X)}
            scorer = LinearScorer(W, W[:, 0], **meaning, **columns)
        return scorer, Objective(self._loss(targets.shape[1]), matrix, targets)

    def _held_out(self, validation: Any, scorer: LinearScorer, partial: bool) -> Objective | None:
        if validation is None:
            if getattr(self, "patience", None) and not partial:
                raise ValueError("patience needs a set to watch: fit(X, y, validation=(X2, y2)).")
            return None
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise TypeError("validation must be a pair: validation=(X_held_out, y_held_out).")
        return self._read(validation[0], validation[1], scorer)[1]

    def _rows(self, X: Any, scorer: LinearScorer) -> tuple[np.ndarray, bool]:
        """A model takes a batch or one picture. A bare vector could be a row or a column."""
        matrix, single = scorer.rows(X, type(self).__name__)
        if single and np.ndim(X) == 1:
            as_matrix(X)
        return matrix, single

    def _prepared(self, X: Any) -> np.ndarray:
        matrix, single = self._rows(X, self._fitted())
        return matrix[0] if single else matrix

    def _fitted(self) -> LinearScorer:
        if "scorer_" not in vars(self):
            raise not_fitted(self)
        return self.scorer_

    def predict(self, X: Any) -> Any:
        """A prediction for each row. A model trained on pictures also takes their paths."""
        return self._fitted().predict(self._prepared(X))

    def explain(self, x: Any) -> Explanation:
        """Each feature's share of each score, for one sample or a batch."""
        return self._fitted().explain(x)

    @property
    def n_features_in_(self) -> int:
        return self._fitted().W.shape[1]

    @property
    def feature_names_in_(self) -> np.ndarray:
        if (names := self._fitted().feature_names) is None:
            raise AttributeError("The model was fitted on columns that had no names.")
        return np.array(names, dtype=object)

    @property
    def n_iter_(self) -> int:
        self._fitted()
        return self.history_.reached()[0]

    def __sklearn_is_fitted__(self) -> bool:
        return "scorer_" in vars(self)

    def __str__(self) -> str:
        return f"{self!r}\n{self.scorer_}" if self.__sklearn_is_fitted__() else repr(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _loss(self, outputs: int) -> losses.Loss:
        raise NotImplementedError

    def _learn(self, task: Task) -> Trainer:
        raise NotImplementedError

    def _targets(self, y: Any, scorer: Any, classes: Any, count: int) -> tuple[np.ndarray, Any]:
        """y as a matrix, and the arguments that tell a scorer what its columns mean."""
        raise NotImplementedError


class Classifier(Model):
    """A model that predicts labels."""

    _kind = "classifier"

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One more epoch, on these rows. Name all `classes` if the first batch lacks some."""
        return self._drain(self._train(X, y, classes=classes, partial=True))

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores: (samples, classes), or (samples,) for two classes."""
        scores = self._fitted().scores(self._prepared(X))
        return scores[..., 0] if scores.shape[-1] == 1 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy: the share of samples predicted right."""
        predicted, labels = np.atleast_1d(self.predict(X)), as_labels(y)
        _require_one_each(len(predicted), len(labels))
        if len({isinstance(each[0], str) for each in (labels, predicted)}) > 1:
            to_signs(labels, self.classes_)  # text against numbers: this names the cause
        return float(np.average(predicted == labels, weights=sample_weight))

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted. Of two, the second is the positive class."""
        return self._fitted().labels

    @property
    def coef_(self) -> np.ndarray:
        """W: (classes, features), or (1, features) for two classes."""
        return self._fitted().W

    @property
    def intercept_(self) -> np.ndarray:
        """b."""
        return self._fitted().b

    def _targets(self, y: Any, scorer: Any, classes: Any, count: int) -> tuple[np.ndarray, Any]:
        labels = as_labels(y)
        _require_one_each(count, len(labels))
        if scorer is None or classes is not None:
            classes = find_classes(labels if classes is None else as_labels(classes))
        if scorer is not None:
            if classes is not None and not np.array_equal(classes, scorer.labels):
                raise ValueError("classes differs from the first call. Use fit to start again.")
            classes = scorer.labels
        return to_signs(labels, classes), {"labels": classes}


class Regressor(Model):
    """A model that predicts numbers. Like scikit-learn's, it gives a vector for a vector y."""

    _kind = "regressor"

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Take in more rows: exactly, or by one epoch of gradient descent on them."""
        return self._drain(self._train(X, y, partial=True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² = 1 − MSE / variance of y, averaged over the outputs."""
        predicted = np.atleast_2d(self._fitted().scores(self._prepared(X)))
        Y = self._targets(y, self.scorer_, None, len(predicted))[0]
        left = np.average(losses.squared(predicted, Y), axis=0, weights=sample_weight)
        mean = np.average(Y, axis=0, weights=sample_weight)
        total = np.average(losses.squared(mean, Y), axis=0, weights=sample_weight)
        return float(1 - np.divide(left, total, out=np.sign(left), where=total > 0).mean())

    @property
    def coef_(self) -> np.ndarray:
        """W: (outputs, features), or (features,) if y was a vector."""
        return self._fitted().W[0] if self._fitted().flat else self.scorer_.W

    @property
    def intercept_(self) -> Any:
        """b: (outputs,), or one number if y was a vector."""
        return self._fitted().b[0] if self._fitted().flat else self.scorer_.b

    def _targets(self, y: Any, scorer: Any, classes: Any, count: int) -> tuple[np.ndarray, Any]:
        if scorer is not None and len(scorer.outputs) > 1 and np.ndim(y) == 2:
            y = in_order(y, scorer.outputs, letter="y") if scorer.outputs[0] != "y0" else y
        given = np.atleast_1d(as_numbers(y, "y"))
        _require_one_each(count, len(given))
        Y = given.reshape(count, -1).astype(np.float64, copy=False)
        if given.ndim > 2 or not Y.size or (scorer and len(scorer.outputs) != Y.shape[1]):
            outputs = len(scorer.outputs) if scorer else "outputs"
            raise ValueError(f"y must have shape (samples, {outputs}), but has {given.shape}.")
        require_finite(Y, "y")
        plain = ["y"] if Y.shape[1] == 1 else [f"y{k}" for k in range(Y.shape[1])]
        return Y, {"outputs": names_of(y, "y") or plain, "flat": given.ndim == 1}


def _require_one_each(samples: int, targets: int) -> None:
    if samples != targets:
        raise ValueError(
            f"X has {samples:,} rows but y has {targets:,}: inconsistent numbers of samples. "
            "Give one target for each row."
        )


def _starting_weights(init: Any, scorer: LinearScorer) -> np.ndarray:
    """The weights of `init`, with rows and columns matched to the data's by name."""
    init = getattr(init, "scorer_", init)
    if not isinstance(init, LinearScorer):
        raise TypeError("init must be an ll.LinearScorer(W, b) or a fitted model.")
    weights = init.weights
    if init.labels is not None and scorer.labels is not None:
        theirs, ours = init.labels.tolist(), scorer.labels.tolist()
        if len(ours) == len(weights) == 2:  # only the difference of two scores matters
            weights = weights[1:] - weights[:1]
        if set(theirs) == set(ours) and theirs != ours:
            weights = -weights if len(ours) == 2 else weights[[theirs.index(c) for c in ours]]
    if weights.shape != scorer.weights.shape:
        raise ValueError(
            f"init has W of shape {weights[:, 1:].shape}, but this data needs {scorer.W.shape}."
        )
    if init.feature_names and scorer.feature_names:
        W = in_order(weights[:, 1:], scorer.feature_names, init.feature_names)
        weights = np.hstack([weights[:, :1], W])
    return weights
