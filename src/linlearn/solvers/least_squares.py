"""Least squares from the moments: the loss of any weights, and XᵀX + ridge·I in factors."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.moments import EPS, Moments
from ..core.threads import factoring
from ..objective import Batch, Evaluation, Objective, total_gradient, total_loss
from ..penalties import of_features
from ..scorer import linear_scores
from .factorisations import Solver, factor_collinear, factor_tall, factor_wide

# In machine epsilons: the rounding of the arithmetic that made a column (a total, say), and of
# our own sums.
THEIR_ROUNDING, OUR_ROUNDING = 8, 100


class Factored(NamedTuple):
    solve: Solver  # G ↦ G·(XᵀX + ridge·I)⁻¹
    constant: np.ndarray  # the columns that do not vary
    dependent: np.ndarray  # the columns of which some are combinations of the others
    # T, with T·Tᵀ that inverse, and a column for each independent direction. Wide data has none.
    root: np.ndarray | None = None


class LeastSquares:
    """A squared-error objective, computed from its moments and never from the data."""

    def __init__(self, objective: Objective, moments: Moments) -> None:
        self.objective, self.moments = objective, moments
        self.l2, self.fit_intercept = of_features(objective.l2), objective.fit_intercept
        self.d = d = len(moments.rounding)
        self.Z, self.targets = moments.table[:, : 1 + d], moments.table[:, 1 + d :]
        self.terms = moments.count * objective.terms_per_row
        self.ridge = self.l2 * self.terms / 2
        # A free intercept takes up the means, which are the table's first row.
        centred = moments.table[int(self.fit_intercept) :, 1:]
        self.X, self.Y = centred[:, :d], centred[:, d:]
        self.mean_x, self.mean_y = np.split(moments.mean * self.fit_intercept, [d])

    def solve(self, right_side: np.ndarray) -> np.ndarray:
        """The shortest W for which W·(XᵀX + ridge·I) is this."""
        return self.factored.solve(right_side)

    def loss(self, weights: np.ndarray) -> float:
        return self.evaluate(weights).loss

    @np.errstate(all="ignore")  # an overflow is reported as divergence
    def evaluate(self, weights: np.ndarray) -> Evaluation:
        """As `Objective.evaluate`, on the small table."""
        objective, count, table = self.objective, self.moments.count, self.moments.table
        # The table is scored whole, because BLAS would copy a part of it. b's feature is one of its
        # columns, so the scorer's own bias is zero, as are the weights of the targets' columns.
        padded, own = np.zeros((len(weights), 1 + table.shape[1])), slice(1, 2 + self.d)
        padded[:, own] = weights
        batch = Batch(table, linear_scores(table, padded), self.targets)
        loss, gradient = total_loss(objective.loss, batch), total_gradient(objective.loss, batch)
        return Evaluation(
            objective.from_total_loss(loss, count, weights),
            objective.from_total_gradient(gradient[:, own], count, weights),
        )

    def precondition(self, gradient: np.ndarray) -> np.ndarray:
        """H⁻¹·gradient, where H is the Hessian: the way from the solution to these weights."""
        mean, slope = self.mean_x, gradient[:, :1]
        W = self.solve(gradient[:, 1:] - slope * mean) * (self.terms / 2)
        b = slope[:, 0] * (len(gradient) / 2 * self.fit_intercept) - W @ mean
        return np.concatenate([b[:, None], W], axis=1)

    def steepest_curvature(self) -> float:
        """The Hessian's largest eigenvalue. Gradient descent is stable below 2 / this."""
        return largest_eigenvalue(self.Z[:, 1 - self.fit_intercept :]) * 2 / self.terms + self.l2

    def largest_feature(self) -> float:
        """The largest root mean square of a column of X."""
        return float(np.square(self.Z[:, 1:]).sum(axis=0).max() / self.moments.count) ** 0.5

    def columns(self) -> ColumnStatistics:
        """The columns' standard units. Outliers count in full, as they do in the curvature."""
        count = self.moments.count
        variance, one = self._size**2 / count, float(self.fit_intercept)
        return ColumnStatistics.without_spread(count, self.mean_x, variance, one)

    def spread_of_targets(self) -> float:
        """The loss of the best constant."""
        return float(np.square(self.Y).sum()) / self.terms

    def hessian(self) -> np.ndarray:
        """In W, with b kept at its best. A constant column gets a curvature of 1, and no other."""
        X = self.X if self.varies.all() else self.X * self.varies
        H = np.dot(X.T, X) * (2 / self.terms)
        np.fill_diagonal(H, np.where(self.varies, H.diagonal() + self.l2, 1.0))
        return H

    def centred_gradient(self, gradient: np.ndarray) -> np.ndarray:
        """The gradient in W that goes with `hessian`."""
        return (gradient[:, 1:] - gradient[:, :1] * self.mean_x) * self.varies

    def with_best_bias(self, W: np.ndarray) -> np.ndarray:
        return np.concatenate([(self.mean_y - W @ self.mean_x)[..., None], W], axis=-1)

    def gradient_at_zero(self) -> np.ndarray:
        """The `centred_gradient` of the best constant."""
        constant = self.with_best_bias(np.zeros((len(self.mean_y), self.d)))
        return self.centred_gradient(self.evaluate(constant).gradient)

    def losses(self, weights: np.ndarray) -> np.ndarray:
        """The loss, with no penalty, of each of a stack of weights."""
        scores = np.tensordot(weights, self.Z, (2, 1))
        return self.objective.loss.value(scores, self.targets.T).sum(axis=(1, 2)) / self.terms

    @cached_property
    def varies(self) -> np.ndarray:
        """False for a column that is constant but for rounding."""
        return self._size > self._noise

    @cached_property
    def _size(self) -> np.ndarray:
        return np.sqrt(np.einsum("ij,ij->j", self.X, self.X))

    @cached_property
    def _noise(self) -> np.ndarray:
        """For each column, the variation that is only rounding."""
        level = np.hypot(self._size, self.moments.table[0, 1 : 1 + self.d])
        theirs = (self.moments.rounding + THEIR_ROUNDING * EPS) * level
        return theirs + OUR_ROUNDING * EPS * self._size

    @cached_property
    def factored(self) -> Factored:
        """XᵀX + ridge·I, factored by the quickest method that is accurate on this X."""
        X, noise, varies = self.X, self._noise, self.varies
        constant, varying = np.flatnonzero(~varies), np.flatnonzero(varies)
        if not len(varying):
            return Factored(np.zeros_like, constant, varying, np.zeros((self.d, 0)))
        if len(constant):  # a constant column keeps a weight of zero
            X, noise = X[np.ix_(X[:, varies].any(axis=1), varies)], noise[varies]

        ridge: Any = self.ridge
        unit: Any = 1.0
        if np.ndim(ridge):  # each column has its own, so rescale the columns until all have 1
            ridge, unit = 1.0, ridge[varies] ** -0.5
            X, noise = X * unit, noise * unit

        rows = len(X) if ridge else np.count_nonzero((np.abs(X) > noise).any(axis=1))
        is_wide, may_be_regular = len(self.X) < len(noise), rows >= len(noise)
        if is_wide and (solve := factoring(X, lambda: factor_wide(X, ridge))):

            def in_all_columns(G: np.ndarray) -> np.ndarray:
                W = np.zeros(G.shape)
                W[:, varies] = solve(G[:, varies] * unit) * unit
                return W

            return Factored(in_all_columns, constant, varying)
        T, dependent = factoring(
            X,
            lambda: (
                (may_be_regular and factor_tall(X, ridge, noise))
                or factor_collinear(X, ridge, noise)
            ),
        )
        root = np.zeros((self.d, T.shape[1]))
        root[varies] = (T.T * unit).T
        return Factored(lambda G: G @ root @ root.T, constant, varying[dependent], root)


def largest_eigenvalue(Z: np.ndarray) -> float:
    """Of ZᵀZ. ZZᵀ has the same one, so the smaller square is used."""
    return float(np.linalg.eigvalsh(Z @ Z.T if len(Z) < Z.shape[1] else Z.T @ Z)[-1])
