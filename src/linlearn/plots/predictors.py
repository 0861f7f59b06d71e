"""Anything with `predict`, seen as the plots need it: linlearn's, scikit-learn's or a student's."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..scorer import LinearScorer
from ..support.checks import require_same_order
from ..support.labels import as_labels
from .common import scorer_of

Function = Callable[[Any], np.ndarray]


class Predictor(NamedTuple):
    scorer: LinearScorer | None  # None if the model is not linlearn's
    classes: Any  # None for regression
    predict: Function
    probabilities: Function | None  # with a column for each class
    scores: Function | None  # with a column for each class, or one for two classes


def predictor_of(model: Any, X: Any, y: Any, classifies: bool = False) -> Predictor:
    """A model that names no classes has those of y, if it `classifies` or y is not numbers."""
    require_same_order(X, y)
    if not hasattr(model, "predict") or _is_linlearns(model):
        scorer = scorer_of(model)
        chances = getattr(model, "predict_proba", None)
        return Predictor(scorer, scorer.labels, scorer.predict, chances, scorer.scores)
    classes = getattr(model, "classes_", None)
    # A fitted estimator of scikit-learn's that has no classes is a regressor.
    is_unsaid = classes is None and not hasattr(model, "n_features_in_")
    if is_unsaid and (classifies or np.asarray(y).dtype.kind not in "iuf"):
        classes = np.unique(as_labels(y))

    classes = None if classes is None else np.asarray(classes)

    def ask(method: str, rows: Any) -> np.ndarray:
        return _one_row_each(getattr(model, method)(_named_like(X, rows)), rows)

    def predict(rows: Any) -> np.ndarray:
        answers = ask("predict", rows)
        if classes is not None:
            _require_labels(answers, classes)
        return answers[:, 0] if answers.shape[1] == 1 else answers

    def probabilities(rows: Any) -> np.ndarray:
        p = ask("predict_proba", rows)
        return np.hstack([1 - p, p]) if p.shape[1] == 1 else p

    chances = probabilities if hasattr(model, "predict_proba") else None
    scores = partial(ask, "decision_function") if hasattr(model, "decision_function") else None
    return Predictor(None, classes, predict, chances, scores)


def _is_linlearns(model: Any) -> bool:
    scorer = getattr(model, "scorer", model)
    return isinstance(scorer, LinearScorer) or hasattr(type(model), "_fitted")


def _named_like(X: Any, rows: Any) -> Any:
    """New rows under X's column names, if it has any, as a model fitted on X expects them."""
    if rows is X or not hasattr(X, "columns"):
        return rows
    return type(X)(dict(zip(X.columns, rows.T)))


def _one_row_each(answers: Any, rows: Any) -> np.ndarray:
    answers, count = np.asarray(answers), rows.shape[0] if hasattr(rows, "shape") else len(rows)
    if answers.shape[:1] != (count,):
        raise ValueError(
            f"The model gave an answer of shape {answers.shape} for {count:,} rows. It must take "
            "many rows at once, as (samples, features), and answer for each."
        )
    return answers.reshape(count, -1)


def _require_labels(answers: np.ndarray, classes: np.ndarray) -> None:
    """np.sign gives 0 for a score of zero, and that is a mistake for either class."""
    known = {*classes.tolist(), *[0] * (classes.tolist() == [-1, 1])}
    if answers.shape[1] > 1 or not known.issuperset(answers[:, 0].tolist()):
        found = np.unique(answers)[:5].tolist()
        raise ValueError(
            f"The model predicts values such as {found}, but the classes are "
            f"{classes[:20].tolist()}. Make predict return one label of y for each row."
        )
