"""The methods of a model whose y is numbers."""

from typing import Any, Self

import numpy as np

from ..support.checks import require_same_order
from ..support.tagged import names_of
from ..support.targets import as_targets
from .conventions import if_streams
from .model import Model


class Regressor(Model):
    """A model that predicts numbers. Like scikit-learn's, it gives a vector for a vector y."""

    _kind = "regressor"

    @if_streams
    def partial_fit(self, X: Any, y: Any, *, sample_weight: Any = None) -> Self:
        """Take in more rows: exactly, or by one epoch of gradient descent on them."""
        return self._drain(self._train(X, y, sample_weight=sample_weight, partial=True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² = 1 − MSE / variance of y, averaged over the outputs."""
        require_same_order(X, y)
        require_same_order(X, sample_weight, "sample_weight")
        predicted = np.atleast_2d(self._scores(X))
        Y = self._targets(y, self.scorer_, None, len(predicted))[0]
        left = np.average((predicted - Y) ** 2, axis=0, weights=sample_weight)
        mean = np.average(Y, axis=0, weights=sample_weight)
        total = np.average((mean - Y) ** 2, axis=0, weights=sample_weight)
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
        Y = as_targets(y, count, scorer and scorer.outputs)
        plain = ["y"] if Y.shape[1] == 1 else [f"y{k}" for k in range(Y.shape[1])]
        return Y, {"outputs": names_of(y, "y") or plain, "flat": np.asarray(y).ndim < 2}
