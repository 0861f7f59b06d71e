"""(XᵀX)⁻¹ in the form that standard errors need, and what redundant columns leave undecided."""

from dataclasses import dataclass

import numpy as np

from ..losses import Array
from ..solvers.least_squares import LeastSquares

DECIDED = 1e-6  # the most that a row may stray from a dependence, in standard deviations
SAME_CONSTANT = 1e-7  # as a share of a constant column's value, which may be a rounded float32
FITS_A_CONSTANT = 1e-9  # the share of a column of ones that the features may leave unexplained


@dataclass
class Covariance:
    """That of b and W, if the noise has a variance of 1."""

    count: float  # of rows; b's own variance is 1 / this, where x is at its mean
    has_bias: bool
    mean: Array
    X: Array  # a few rows with the same XᵀX as the centred data
    root: Array  # T, with T·Tᵀ = (XᵀX)⁻¹
    constant: Array  # the columns that do not vary
    dependent: Array  # the columns of which some are combinations of the others

    @property
    def rank(self) -> int:
        """How many weights the data decides."""
        return self.root.shape[1] + self.has_bias

    def of_scores(self, X: Array) -> Array:
        """The variance of each row's score, 1/n + (x − x̄)ᵀ(XᵀX)⁻¹(x − x̄); NaN if undecided."""
        centred = X - self.mean
        whitened = centred @ self.root
        variance = self.has_bias / self.count + np.vecdot(whitened, whitened)
        # Only a row that keeps the columns' dependences has the same score from all best weights.
        level = np.abs(self.mean[self.constant])
        strays = (np.abs(centred[:, self.constant]) > SAME_CONSTANT * level).any(axis=1)
        if len(self.dependent):
            own = self.X[:, self.dependent]
            deviation = np.linalg.norm(own, axis=0) / self.count**0.5
            given = centred[:, self.dependent] / deviation
            implied = whitened @ ((self.X @ self.root).T @ own) / deviation
            size = 1 + np.abs(given).max(axis=1)
            strays |= np.abs(given - implied).max(axis=1) > DECIDED * size
        return np.where(strays, np.nan, variance)

    def of_weights(self) -> Array:
        """The variance of b and of each weight. b is the score of a row of zeros."""
        variance = np.vecdot(self.root, self.root)
        variance[self.constant] = variance[self.dependent] = np.nan
        return np.append(self.of_scores(np.zeros((1, len(self.mean)))), variance)

    def squared_scores(self, weights: Array) -> float:
        """Σ s² over the data, for one row of weights [b | w]."""
        at_the_mean = weights[0] + weights[1:] @ self.mean
        return float(self.count * at_the_mean**2 + np.square(self.X @ weights[1:]).sum())


def covariance_of(problem: LeastSquares) -> Covariance:
    _, constant, dependent, root = problem.factored
    if root is None:
        raise ValueError(
            "Standard errors need more distinct rows than weights. Use fewer features."
        )
    X, count = problem.X, problem.moments.count
    return Covariance(count, problem.fit_intercept, problem.mean_x, X, root, constant, dependent)


def spans_a_constant(problem: LeastSquares) -> bool:
    """Whether there is a bias, or the features can make one, as a column of ones does."""
    if problem.fit_intercept:
        return True
    ones = problem.Z[:, 0]
    left = ones - problem.X @ problem.solve((ones @ problem.X)[None])[0]
    return bool(np.linalg.norm(left) < FITS_A_CONSTANT * np.linalg.norm(ones))
