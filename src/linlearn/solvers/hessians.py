"""One class's Hessian in standard units: Σ curvature·zzᵀ / n + penalty, where z = [1, x]."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ..core.blocks import row_blocks, rows_of, sum_over
from ..core.columns import ColumnStatistics
from ..core.sparse import dense
from ..core.threads import factoring
from ..objective import Objective, weighted
from .costs import FEW_ROWS, MANY_FEATURES, MAX_SIZE, sample_size, square_blocks
from .rounding import parabola_curvature

LEAST_CURVATURE = 1e-14  # keeps a direction with no curvature from dividing by zero
# Where a loss declares no curvature and is straight, steps must still be finite. So it is given
# this share of its slope, and this much in any case.
SHARE_OF_SLOPE, IN_ANY_CASE = 0.05, 1e-4
UNSEEN_CURVATURE = 0.1  # assumed in the directions that a sample may miss, as a share of its noise
WEAK_RIDGE = 1e-9  # of the total curvature; dividing by less would leave too few digits
# In machine epsilons: what summing may take from a diagonal, and from a flat direction.
DIAGONAL_ROUNDING, FLAT_ROUNDING = 30, 1000


def curvatures(objective: Objective, weights: np.ndarray) -> np.ndarray:
    """∂²loss/∂score² for each row and class."""
    loss, result = objective.loss, np.empty(objective.targets.shape, order="F")
    if loss.quadratic:  # the scores make no difference, so X need not be read
        objective, weights = replace(objective, X=np.empty((len(result), 0))), weights[:, :1]

    def fill(rows: slice) -> tuple[()]:
        _, scores, signs, sample_weight = objective.batch(weights, rows)
        if loss.corner:
            curvature = parabola_curvature(loss, scores, signs)
        elif loss.curvature:
            curvature = loss.curvature(scores, signs)
        else:  # measured across a margin's width, so that a corner counts too
            # For regression, a typical residual takes the margin's place.
            reach = signs if objective.classifies else np.abs(scores - signs).mean() or 1.0
            low, mid, high = (loss.derivative(scores + k * reach, signs) for k in (-0.5, 0, 0.5))
            curvature = np.abs(high - mid) + np.abs(mid - low) + SHARE_OF_SLOPE * np.abs(mid)
            curvature /= np.abs(reach)
            curvature += IN_ANY_CASE / (1 + scores**2)  # fading, or an outlier would always count
        result[rows] = weighted(curvature, sample_weight)
        return ()

    sum_over(objective.blocks(), fill)
    return result


def between_classes(
    Z: np.ndarray, u: np.ndarray, v: np.ndarray, classes: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Σ ∂²loss/∂w∂w′ for weights of different classes, given the loss's `coupling`.

    Each weight is named by its class and its column of Z.
    """
    if not (curved := u.any(axis=1)).all():
        Z, u, v = Z[curved], u[curved], v[curved]
    Z = Z.T.copy()[columns]
    left = u.T[classes] * Z
    pairs = np.dot(left, (left if v is u else v.T[classes] * Z).T)
    return (pairs + pairs.T) / -2


@dataclass
class Hessian:
    """ZᵀZ + diag(ridge), where Z is some rows of X, standardised and scaled by `roots`."""

    objective: Objective
    stats: ColumnStatistics
    rows: np.ndarray
    roots: np.ndarray
    ridge: np.ndarray

    def _centred(self, part: slice, dtype: type) -> np.ndarray:
        Z = self.stats.centred_rows(rows_of(self.objective.X, self.rows[part]), dtype)
        Z *= self.roots[part, None].astype(dtype)
        return Z

    def root(self) -> np.ndarray:
        """The triangle R with RᵀR = H."""
        dtype, side = self.objective.dtype, len(self.ridge)

        def square(part: slice) -> tuple[np.ndarray]:
            Z = self._centred(part, dtype)
            return (np.dot(Z.T, Z),)

        blocks = square_blocks(len(self.rows), side, side)
        (H,) = sum_over(blocks, square, heavy=side > MANY_FEATURES or None)
        unit: np.ndarray = self.stats.row_unit.astype(dtype)
        H *= unit  # cheaper here than on every row
        H *= unit[:, None]
        diagonal = (H.diagonal() + self.ridge) * (1 + DIAGONAL_ROUNDING * np.finfo(dtype).eps)
        np.fill_diagonal(H, diagonal)
        cholesky = lapack.get_lapack_funcs("potrf", dtype=dtype)
        root, failed = factoring(H, lambda: cholesky(H.T, overwrite_a=True))
        return np.diag(diagonal**0.5) if failed else root

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        """H⁻¹·gradient."""
        weak_ridge = self.ridge[1:].min() < WEAK_RIDGE * self.roots @ self.roots
        if len(self.rows) > FEW_ROWS * len(gradient) or (
            weak_ridge and len(gradient) ** 2 < MAX_SIZE
        ):
            return lapack.dpotrs(self.root(), gradient)[0]
        # Fewer rows than features: Woodbury's identity needs only a square of the rows. It
        # divides by the ridge, and so needs one that is more than rounding.
        unit = np.append(self.ridge[1:].min(), self.ridge[1:]) ** -0.5
        Z, gradient = self._centred(slice(None), np.float64), gradient * unit
        Z *= unit * self.stats.row_unit
        return unit * (
            gradient - np.linalg.solve(np.dot(Z, Z.T) + np.eye(len(Z)), Z @ gradient) @ Z
        )


def exact_hessian(objective: Objective, curvature: np.ndarray, stats: ColumnStatistics) -> Hessian:
    rows = np.flatnonzero(curvature)
    roots = np.sqrt(curvature[rows] / len(curvature))
    return Hessian(objective, stats, rows, roots, _ridge(objective, curvature, stats))


def sampled_hessian(
    objective: Objective,
    curvature: np.ndarray,
    stats: ColumnStatistics,
    stride: int,
    leverage: np.ndarray | float,
) -> Hessian:
    """An estimate from some of every `stride`-th row. `curvature` and `leverage` are of those."""
    size, importance = sample_size(objective), curvature * leverage
    chance = np.minimum(importance * (size / (importance.sum() + 1e-300)), 1.0)
    if np.count_nonzero(curvature) <= size:
        chance = np.sign(curvature)
    # Rows are drawn at even steps along the running total of their chances.
    drawn = np.floor(np.cumsum(np.concatenate([[0.5], chance])))
    rows = np.flatnonzero(drawn[1:] > drawn[:-1])
    # A rare feature may be missing from the sample, so no direction is taken to be flat.
    missed = 1.0 - chance[rows].mean() / stride if len(rows) else 1.0
    unseen = UNSEEN_CURVATURE * missed * objective.X.shape[1] / size
    roots = np.sqrt(curvature[rows] / chance[rows] / len(curvature))
    ridge = _ridge(objective, curvature, stats, unseen)
    return Hessian(objective, stats, rows * stride, roots, ridge)


def _ridge(
    objective: Objective, curvature: np.ndarray, stats: ColumnStatistics, unseen: float = 0.0
) -> np.ndarray:
    """The penalty's curvature, and a share of the mean one for what is unseen or rounded away."""
    share = unseen + FLAT_ROUNDING * np.finfo(objective.dtype).eps
    floor = share * float(curvature.mean()) + LEAST_CURVATURE
    return stats.penalty_curvature(objective.l2 + objective.rounding) + floor


def leverages(X: np.ndarray, stats: ColumnStatistics) -> np.ndarray:
    """About 1 for an ordinary row. For an outlier, its squared length over an ordinary row's."""
    far = stats.has_outliers
    mean, unit = stats.mean[far], stats.unit[far]
    parts = ((dense(X[rows][:, far]) - mean) * unit for rows in row_blocks(*X.shape))
    return 1 + np.concatenate([np.vecdot(Z, Z) for Z in parts]) / X.shape[1]
