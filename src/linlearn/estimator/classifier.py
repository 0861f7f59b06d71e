"""The methods of a model whose y is labels."""

from typing import Any, Self

import numpy as np

from ..support.checks import require_one_each, require_same_order
from ..support.labels import (
    as_labels,
    find_classes,
    require_repeats,
    to_signs,
    warn_of_respellings,
)
from .model import Model


class Classifier(Model):
    """A model that predicts labels."""

    _kind = "classifier"

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One more epoch, on these rows. Name all `classes` if the first batch lacks some."""
        return self._drain(self._train(X, y, classes=classes, partial=True))

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores: (samples, classes), or (samples,) for two classes."""
        scores = self._scores(X)
        return scores[..., 0] if scores.shape[-1] == 1 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy: the share of samples predicted right."""
        require_same_order(X, y)
        require_same_order(X, sample_weight, "sample_weight")
        return self._fitted().on_features().accuracy(self._prepared(X), y, sample_weight)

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
        require_one_each(count, len(labels))
        if classes is not None:
            classes = find_classes(as_labels(classes))
        elif scorer is None:
            require_repeats(classes := find_classes(labels), len(labels))
            warn_of_respellings(classes)
        if scorer is not None:
            if classes is not None and not np.array_equal(classes, scorer.labels):
                raise ValueError("classes differs from the first call. Use fit to start again.")
            classes = scorer.labels
        return to_signs(labels, classes), {"labels": classes}
