"""The scorer that every model is: s = W·x + b.

Throughout the library, `weights` is one matrix [b | W] with a row for each output. This is the
bias trick: b is the weight of a constant feature 1, so s = weights·[1, x]. A model with categories
or a feature map first turns its input into features φ(x), and those are the x of every formula.
"""

from collections.abc import Sequence
from copy import copy
from html import escape
from typing import Any

import numpy as np

from . import losses, robust_losses
from .core.finite import require_finite
from .core.scores import in_blocks, winners_in_blocks
from .core.sparse import dense
from .support.checks import (
    as_numbers,
    as_rows,
    require_choice,
    require_one_each,
    require_same_order,
)
from .support.equations import Display, equation
from .support.explanation import Explanation
from .support.labels import as_labels, require_comparable, to_signs
from .support.tagged import is_a_column
from .support.targets import as_targets

MAX_SHARES = 500_000_000  # in one explanation: 4 GB


def linear_scores(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """s = W·x + b for each row x of X: (samples, outputs)."""
    b, W = weights[:, 0], weights[:, 1:]
    # Stored by columns, because sums and maxima across a few classes are then vectorised.
    return np.add(np.dot(X, W.T), b, order="F")


def weight_gradient(X: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The chain rule. Given slopes = ∂loss/∂s: ∂loss/∂b = Σ slope and ∂loss/∂W = Σ slope·x."""
    for_b, for_W = slopes.sum(axis=0), np.dot(slopes.T, X)
    return np.concatenate([for_b[:, None], for_W], axis=1)


def winners(scores: np.ndarray) -> np.ndarray:
    """The index of the predicted class. A lone score picks the second class if it is above 0."""
    if scores.shape[-1] == 1:
        return (scores[..., 0] > 0).astype(np.intp)
    return scores.argmax(axis=-1)


def margins(scores: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """By how much each sample's own class wins. Zero or less is a mistake."""
    if scores.shape[1] == 1:
        return signs[:, 0] * scores[:, 0]
    own = np.where(signs > 0, scores, -np.inf).max(axis=1)
    return own - np.where(signs > 0, -np.inf, scores).max(axis=1)


def all_scores(X: np.ndarray, weights: np.ndarray, then: Any = None) -> np.ndarray:
    """`linear_scores` for an X of any size and numeric type; or `then` of those scores."""
    return in_blocks(linear_scores, X, weights, then)


class LinearScorer:
    """s = W·x + b: a score for each row of W. The highest score names the prediction.

    Every method takes one vector or a batch. With a `recipe`, it also takes pictures.

    Args:
        W: (outputs, features). A single vector is taken as one row.
        b: One number for each row of W.
        labels: A label for each row; by default 0, 1, 2, …. A single row has two labels, by
            default −1 and +1, and predicts the second when its score is above zero.
        outputs: For regression, in place of labels: a name for each row. The scores are then
            the prediction.
        feature_names: A name for each column of W. Named input is matched to them by name.
        recipe: How pictures become vectors, as an `ll.Recipe`.
        flat: For regression with one output: predict a number for each sample, not a row.
    """

    def __init__(
        self,
        W: Any,
        b: Any,
        labels: Any = None,
        *,
        outputs: Sequence[str] | None = None,
        feature_names: Sequence[str] | None = None,
        recipe: Any = None,
        flat: bool = False,
    ) -> None:
        W, b = np.atleast_2d(as_numbers(W, "W")), as_numbers(b, "b").ravel()
        if W.ndim != 2 or not W.size or len(b) != len(W):
            raise ValueError(
                "W must be (outputs, features), with one number in b for each of its rows; "
                f"got W of shape {W.shape} and {len(b)} in b. If W is transposed, pass W.T."
            )
        self.weights = np.concatenate([b[:, None], W], axis=1, dtype=np.float64)
        if not np.isfinite(self.weights).all():
            raise ValueError("W or b contains NaN or infinity. Pass finite weights.")
        if labels is None and outputs is None:
            labels = [-1, 1] if len(W) == 1 else range(len(W))
        self.labels: Any = None if outputs else np.array(labels)
        self.outputs = None if outputs is None else tuple(outputs)
        self.feature_names = None if feature_names is None else tuple(feature_names)
        self.recipe, self.flat = recipe, flat
        self.phi: Any = None  # what a model has learnt to do to its input: see features/phi.py
        self._display: Display | None = None  # training sets it
        needed = len(W) if outputs else max(2, len(W))
        if np.array(outputs or self.labels).shape != (needed,):
            raise ValueError(f"W has {len(W)} row(s), so it needs a list of {needed} labels.")
        if feature_names is not None and len(feature_names) != W.shape[1]:
            raise ValueError(f"W has {W.shape[1]} columns, so it needs as many feature names.")

    @classmethod
    def random(cls, labels: Any, n_features: int, seed: int | None = 1) -> "LinearScorer":
        """The draws of `np.random.seed(seed)` and `randn`, W and then b, from a private stream."""
        draws = np.random.RandomState(seed)
        return cls(draws.randn(len(labels), n_features), draws.randn(len(labels)), labels)

    @property
    def W(self) -> np.ndarray:
        """The weights, (outputs, features)."""
        return self.weights[:, 1:]

    @W.setter
    def W(self, W: np.ndarray) -> None:
        self.weights[:, 1:] = W

    @property
    def b(self) -> np.ndarray:
        """The biases, (outputs,)."""
        return self.weights[:, 0]

    @b.setter
    def b(self, b: np.ndarray) -> None:
        self.weights[:, 0] = b

    def scores(self, x: Any, then: Any = None) -> np.ndarray:
        """W·x + b: (outputs,) for one vector, (samples, outputs) for a batch.

        `then` is a function, such as `ll.losses.softmax`, to apply to the batch of scores.
        """
        X, single = self.rows(x)
        scores = all_scores(X, self.weights, then)
        return scores[0] if single else scores

    def predict(self, x: Any) -> Any:
        """The label with the highest score; for regression, the scores themselves."""
        if self.labels is None:
            return self.scores(x).T[0] if self.flat else self.scores(x)
        X, single = self.rows(x)
        chosen = self.labels[winners_in_blocks(linear_scores, winners, X, self.weights)]
        return chosen.tolist()[0] if single else chosen

    def loss(self, X: Any, y: Any, loss: losses.Loss | str | None = None) -> float:
        """The mean loss of these samples, or of one, with no penalty.

        Args:
            X: One sample or a batch.
            y: Their labels; for regression, their targets.
            loss: An `ll.Loss`, or the name of one, such as "multiclass_hinge". By default it is
                "softmax", and for regression "squared".
        """
        require_same_order(X, y)
        scores = self.scores(X)
        scores, y = (scores[None], [y]) if scores.ndim == 1 else (scores, y)
        if self.outputs:
            targets, known = as_targets(y, len(scores), self.outputs), robust_losses.BY_NAME
        else:
            labels, known = as_labels(y), losses.BY_NAME
            require_one_each(len(scores), len(labels))
            targets = to_signs(labels, self.labels, len(self.W)).astype(np.float64)
        if not isinstance(loss, losses.Loss):
            name = loss or ("squared" if self.outputs else "softmax")
            require_choice("loss, if not an ll.Loss,", name, known)
            loss = known[name]
        total = losses.for_outputs(loss, len(self.W)).value(scores, targets).sum()
        return float(total) / (scores.size if self.outputs else len(scores))

    def accuracy(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these samples whose label is predicted right."""
        if self.labels is None:
            raise ValueError("A regression has no labels to get right. Use its loss(X, y).")
        require_same_order(X, y)
        predicted, labels = np.atleast_1d(self.predict(X)), as_labels([y] if np.isscalar(y) else y)
        require_one_each(len(predicted), len(labels))
        require_comparable(labels, self.labels)
        return float(np.average(predicted == labels, weights=sample_weight))

    def explain(self, x: Any) -> Explanation:
        """Each feature's share of each score: its weight times its value."""
        X, single = self.rows(x)
        require_finite(X)
        if X.size * len(self.W) > MAX_SHARES:
            raise ValueError(
                f"{len(X):,} samples have more than the limit of {MAX_SHARES:,} shares between "
                "them. Explain fewer at a time."
            )
        shares = self.W * dense(X)[:, None]
        return Explanation(
            shares[0] if single else shares, self.b.copy(), self.score_names, self.feature_names
        )

    @property
    def score_names(self) -> tuple[str, ...]:
        """What each row of W scores."""
        return self.outputs or tuple(map(str, self.labels[-len(self.weights) :]))

    @property
    def input_names(self) -> Sequence[str] | None:
        """The names of the columns that it takes, which φ may turn into other features."""
        return self.phi.input_names if self.phi else self.feature_names

    @property
    def n_inputs(self) -> int:
        return self.phi.n_inputs if self.phi else self.W.shape[1]

    def rows(self, x: Any, who: str = "the scorer") -> tuple[np.ndarray, bool]:
        """Any input as a matrix of features, and whether it was one sample."""
        if self.recipe is not None:
            x = self.recipe.vectors_if_pictures(x)
        if self.n_inputs == 1 and is_a_column(x, self.input_names):
            x = x.to_frame()
        if self.phi is not None:
            return self.phi.rows(x, who)
        return as_rows(x, self.feature_names, self.W.shape[1], who)

    def on_features(self) -> "LinearScorer":
        """The scorer for rows that are features already: s = W·x + b, with no φ."""
        if self.phi is None:
            return self
        other = copy(self)
        other.phi = other.recipe = None
        return other

    def with_weights(self, weights: np.ndarray) -> "LinearScorer":
        """A scorer with the same labels and names, and a copy of other weights [b | W]."""
        other = copy(self)
        other.weights = weights.copy()
        return other

    def __repr__(self) -> str:
        names = self.outputs or [f"score({name})" for name in self.score_names]
        rows = zip(names[:12], self.weights)
        lines = [equation(*row, self.feature_names, self._display) for row in rows]
        if len(names) > 12:
            lines.append(f"… and {len(names) - 12} more")
        if self.labels is not None and len(names) == 1:
            lines.append(f"predict {self.labels[1]} if it is above 0, else {self.labels[0]}")
        return "\n".join(lines + (self.phi.notes() if self.phi else []))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
