"""Three ways to invert XᵀX + ridge·I: for tall X, for wide X, and for collinear columns."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, qr

from ..core.moments import triangle

Solver = Callable[[np.ndarray], np.ndarray]

NOISY = 0.1  # columns are collinear if rounding makes up this share of some combination of them
# 1 / the condition of XXᵀ, beyond which refinement cannot restore the digits.
ILL_CONDITIONED = 1e-7
WIDEST_SCALES = 1e6  # see `factor_collinear`


def factor_tall(
    X: np.ndarray, ridge: float, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """With RᵀR = XᵀX + ridge·I, the root is R⁻¹. None if columns are collinear."""
    R = triangle(np.vstack([X, ridge**0.5 * np.eye(X.shape[1])]) if ridge else X)
    inverse, singular = lapack.dtrtri(R)
    if singular or not np.abs(noise @ np.abs(inverse)).max() < NOISY:
        return None
    return inverse, np.zeros(len(noise), bool)


def factor_wide(X: np.ndarray, ridge: float) -> Solver | None:
    """The answer is a mix of rows of X, so the small matrix XXᵀ is enough, if well conditioned."""
    gram = X @ X.T
    root, failed = lapack.dpotrf(gram)
    if failed or lapack.dpocon(root, np.abs(gram).sum(axis=0).max())[0] < ILL_CONDITIONED:
        return None
    ridged = lapack.dpotrf(gram + ridge * np.eye(len(X)))[0] if ridge else root
    return lambda G: lapack.dpotrs(ridged, lapack.dpotrs(root, X @ G.T)[0])[0].T @ X


def factor_collinear(
    X: np.ndarray, ridge: float, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The method that always works: keep the directions that stand out from rounding noise.

    Beside the root, it says which columns take part in a linear dependence.
    """
    R, order = qr(X / noise, mode="r", pivoting=True, check_finite=False)
    rank = int(np.count_nonzero(np.abs(R.diagonal()) > 1.0))
    inverse = lapack.dtrtri(R[:rank, :rank])[0] if rank else np.empty((0, 0))
    mixes = inverse @ R[:rank, rank:]  # each dropped column, as a mix of the kept ones
    # A column takes part if its share in some mix is more than the noise could make it.
    doubt = np.outer(np.linalg.norm(inverse, axis=1), 1 + np.abs(mixes).sum(axis=0))
    dependent = np.ones(len(noise), bool)
    dependent[order[:rank]] = (np.abs(mixes) > doubt).any(axis=1)
    back = np.argsort(order)
    if ridge:
        kept = R[:rank, back] * noise
        basis = qr(kept.T, mode="economic", check_finite=False)[0]
        R = triangle(np.vstack([kept @ basis, ridge**0.5 * np.eye(rank)]))
        return basis @ lapack.dtrtri(R)[0], dependent
    # "Shortest" is meant in the user's units, unless columns differ in scale by over a million.
    # Beyond that, length would be saved by giving large weights to the rounding of large columns.
    units = np.maximum(1.0, noise / noise.min() / WIDEST_SCALES)[:, None]
    dropped, to_units = len(noise) - rank, units / noise[:, None]
    root = np.vstack([inverse, np.zeros((dropped, rank))])[back] * to_units
    # The shortest answer has no part along the directions that change no score.
    idle = np.linalg.qr(np.vstack([-mixes, np.eye(dropped)])[back] * to_units)[0]
    return (root - idle @ (idle.T @ root)) / units, dependent
