"""The normal equations of a large sparse X, solved without forming XᵀX or centring a copy of X."""

import numpy as np

from ..objective import Objective, weighted
from ..penalties import of_features
from ..training.step import Outcome
from .conjugate_gradients import conjugate_gradients, length

TOLERANCE = 1e-10  # the share of the gradient at zero weights that may be left
SCORE_ERROR = 1e-6  # or as much as can move the scores by this share of the deviation of y
MAX_PRODUCTS = 5000  # by XᵀX, for each output


class SparseLeastSquares:
    """What `normal_equations` asks of a `LeastSquares`. X is centred as it is multiplied."""

    def __init__(self, objective: Objective) -> None:
        from scipy.sparse.linalg import LinearOperator

        X, weight, (n, d) = objective.X, objective.sample_weight, objective.X.shape
        self.objective, self.solved = objective, True
        self.ridge = of_features(objective.l2) * n * objective.terms_per_row / 2
        stats = objective.standard_units()
        self.mean_x = stats.mean
        self.mean_y = np.average(objective.targets, axis=0, weights=weight) * stats.one
        root = None if weight is None else np.sqrt(weight)
        self.Y = weighted(objective.targets - self.mean_y, root)

        def times(w: np.ndarray) -> np.ndarray:
            return weighted(np.dot(X, w) - self.mean_x @ w, root)

        def transposed_times(residuals: np.ndarray) -> np.ndarray:
            residuals = weighted(residuals.ravel(), root)
            return np.dot(residuals, X) - residuals.sum() * self.mean_x

        self.X = LinearOperator((n, d), times, transposed_times, dtype=float)
        # Where many weights fit equally well, only a search in the user's units finds the shortest.
        self.is_undecided = n <= stats.varies.sum() and not objective.has_l2
        diagonal = 1.0 if self.is_undecided else n * stats.variance + self.ridge
        self.whitening = np.where(stats.varies, diagonal, np.inf) ** -0.5
        # No direction has less curvature than the penalty gives it, which bounds that move.
        flattest = np.min(self.ridge * self.whitening**2, where=stats.varies, initial=1.0)
        self.residuals = np.maximum(
            [TOLERANCE * length(g, self.whitening) for g in self.Y.T @ self.X],
            SCORE_ERROR * flattest**0.5 * np.linalg.norm(self.Y, axis=0),
        )

    def solve(self, right_side: np.ndarray) -> np.ndarray:
        """The W for which W·(XᵀX + ridge·I) is this. After one failure it tries no more."""
        W = np.zeros(right_side.shape)
        for k, residual in enumerate(self.residuals if self.solved else []):
            W[k], solved = conjugate_gradients(
                self._times_gram, right_side[k], self.whitening, residual, MAX_PRODUCTS
            )
            self.solved &= solved
        return W

    def _times_gram(self, w: np.ndarray) -> np.ndarray:
        return self.X.rmatvec(self.X.matvec(w)) + self.ridge * w

    def loss(self, weights: np.ndarray) -> float:
        return self.objective.evaluate(weights, with_gradient=False).loss

    def ending(self, weights: np.ndarray, loss: float) -> Outcome:
        if not self.solved:
            message = (
                f"After {MAX_PRODUCTS:,} steps of conjugate gradients the loss is {loss:.6g}, and "
                "it is not yet shown to be the optimum. Use a larger l2."
            )
            return Outcome(weights, "epoch_limit", message, warn=True)
        message = f"Solved by conjugate gradients: the loss is {loss:.6g}."
        if self.is_undecided:
            message += (
                " Other weights fit equally well, because there are too few rows for so many "
                "columns."
            )
        return Outcome(weights, "converged", message, optimum=loss)
