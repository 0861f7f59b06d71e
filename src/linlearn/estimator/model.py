"""What every model shares: fit, steps and predict. A chapter adds only its `_learn`."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from html import escape
from typing import Any, ClassVar, Self

import numpy as np

from .. import losses
from ..core.sparse import is_sparse
from ..core.threads import with_one_blas_thread
from ..features.phi import learn_phi
from ..features.purpose import Purpose
from ..objective import Objective
from ..scorer import LinearScorer
from ..support.checks import as_matrix, as_sample_weights, require_same_order, with_mean_one
from ..support.equations import display_for
from ..support.explanation import Explanation
from ..support.tagged import recipe_of
from ..training.history import History
from ..training.recording import train
from ..training.state import State
from ..training.step import Step, Trainer
from .conventions import Conventions, not_fitted
from .new_levels import follow_phi
from .start import starting_weights
from .streams import follow_classes
from .task import Task


class Model(Conventions):
    """The methods of every model.

    Attributes:
        scorer_: The fitted `LinearScorer`.
        history_: The `History` of training, with the reason it stopped.
    """

    scorer_: LinearScorer
    history_: History
    feature_map: Any
    _state: State
    _kind: ClassVar[str]

    def fit(self, X: Any, y: Any, init: Any = None, *, validation: Any = None) -> Self:
        """Learn W and b. If it fails, the model stays as it was.

        Args:
            X: (samples, features): an array of any numeric type, a sparse matrix, or a
                DataFrame, which may have categories, dates and missing values. It is never changed.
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
        if resumes and self.history_.reason == "running":
            raise ValueError("steps() was left unfinished. Go on with fit(X, y, init=model).")
        scorer, state, history = None, State(), History()
        purpose = self._purpose()._replace(is_stream=partial)
        if resumes:
            scorer, state, history = self.scorer_, replace(self._state), self.history_.copy()
            scorer = follow_phi(X, scorer, self.feature_map, purpose, state, history)
        if sample_weight is not None:
            sample_weight = as_sample_weights(sample_weight, X)
            purpose = purpose._replace(sample_weight=with_mean_one(sample_weight))
        scorer, objective = self._read(X, y, scorer, classes, purpose)
        start = starting_weights(init, scorer, objective, X)
        objective.sample_weight = purpose.sample_weight
        done = history.reached()[0]
        task = Task(
            objective, start, scorer, sample_weight, state, partial, watch, done, X, purpose
        )
        if partial and objective.classifies:
            state.class_counts = follow_classes(state.class_counts, objective.targets)
        held_out = self._held_out(validation, scorer, partial)
        patience = getattr(self, "patience", None)

        training = replace(objective)  # as the validation set is: no penalty or class weights
        self._complete_objective(task)
        for rows in filter(None, (training, held_out)):
            rows.loss = objective.loss
        run = train(self._learn(task), history, training, held_out, patience, watch)
        earlier = vars(self).copy()
        try:
            while True:
                # Sparse products use our own threads, beside which those of BLAS would only spin.
                step = with_one_blas_thread(run.__next__) if is_sparse(objective.X) else next(run)
                step.template = scorer
                self.scorer_, self.history_, self._state = step.scorer, history, State()
                yield step
        except StopIteration as end:
            fitted = scorer.with_weights(end.value.weights)
            if len(objective.X) > 1:
                # Woken for this small product, BLAS's threads would spin through the next call.
                fitted._display = with_one_blas_thread(
                    lambda: display_for(fitted.weights, objective.X)
                )
            # In one call, so that Ctrl-C cannot leave half of each model.
            vars(self).update(scorer_=fitted, history_=history, _state=state)
        except Exception:
            self.__dict__ = earlier
            raise

    def _drain(self, steps: Iterator[Step]) -> Self:
        for _ in steps:
            pass
        return self

    def _read(
        self,
        X: Any,
        y: Any,
        scorer: LinearScorer | None,
        classes: Any = None,
        purpose: Purpose | None = None,
    ) -> tuple[LinearScorer, Objective]:
        """The data as an objective, in the scorer's terms. With no scorer, one of zeros is made."""
        if y is None:
            raise ValueError("The model requires y to be passed, but the target y is None.")
        require_same_order(X, y)
        if scorer is None:
            recipe = recipe_of(X)
            phi, matrix, names = learn_phi(X, recipe, self.feature_map, purpose or self._purpose())
        else:
            matrix = self._rows(X, scorer)[0]
        targets, meaning = self._targets(y, scorer, classes, len(matrix))
        if scorer is None:
            W = np.zeros((targets.shape[1], matrix.shape[1]))
            scorer = LinearScorer(W, W[:, 0], **meaning, feature_names=names, recipe=recipe)
            scorer.phi = phi
        objective = Objective(self._loss(targets.shape[1]), matrix, targets)
        objective.fit_intercept = bool(getattr(self, "fit_intercept", True))
        return scorer, objective

    def _task(self, X: Any, y: Any, scorer: LinearScorer | None = None) -> Task:
        """The data and zero weights. Its objective is not complete, since that may take long."""
        self._check_settings()
        scorer, objective = self._read(X, y, scorer)
        return Task(objective, 0 * scorer.weights, scorer, inputs=X, purpose=self._purpose())

    def _posed(self, X: Any, y: Any, scorer: LinearScorer | None = None) -> Task:
        """The same, with the objective that `fit` would have."""
        self._complete_objective(task := self._task(X, y, scorer))
        return task

    def _held_out(self, validation: Any, scorer: LinearScorer, partial: bool) -> Objective | None:
        if validation is None:
            if getattr(self, "patience", None) and not partial:
                raise ValueError("patience needs a set to watch: fit(X, y, validation=(X2, y2)).")
            return None
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise TypeError("validation must be a pair: validation=(X_held_out, y_held_out).")
        return self._read(validation[0], validation[1], scorer)[1]

    def _rows(self, X: Any, scorer: LinearScorer) -> tuple[np.ndarray, bool]:
        """A batch, one picture or one named row. A bare vector could be a row or a column."""
        matrix, single = scorer.rows(X, type(self).__name__)
        if single and not hasattr(X, "iloc") and np.ndim(X) == 1:
            as_matrix(np.empty(np.shape(X)))
        return matrix, single

    def _prepared(self, X: Any) -> Any:
        matrix, single = self._rows(X, self._fitted())
        return matrix[0] if single else matrix

    def _scores(self, X: Any, then: Any = None) -> np.ndarray:
        return self._fitted().on_features().scores(self._prepared(X), then)

    def _fitted(self) -> LinearScorer:
        if "scorer_" not in vars(self):
            raise not_fitted(self)
        return self.scorer_

    def predict(self, X: Any) -> Any:
        """A prediction for each row. A model trained on pictures also takes their paths."""
        return self._fitted().on_features().predict(self._prepared(X))

    def explain(self, x: Any) -> Explanation:
        """Each feature's share of each score, for one sample or a batch."""
        return self._fitted().explain(x)

    def features(self, X: Any) -> Any:
        """φ of each row: the numbers that W multiplies. `scorer_.feature_names` names them."""
        features = self._prepared(X)
        return features.csr if is_sparse(features) else features

    @property
    def n_features_in_(self) -> int:
        return self._fitted().n_inputs

    @property
    def feature_names_in_(self) -> np.ndarray:
        if (names := self._fitted().input_names) is None:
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

    def _purpose(self) -> Purpose:
        return Purpose()

    def _complete_objective(self, task: Task) -> None:
        """Add what is not known until the data is: class weights, penalties and Huber's δ."""

    def _learn(self, task: Task) -> Trainer:
        raise NotImplementedError

    def _targets(self, y: Any, scorer: Any, classes: Any, count: int) -> tuple[np.ndarray, Any]:
        """y as a matrix, and the arguments that tell a scorer what its columns mean."""
        raise NotImplementedError
