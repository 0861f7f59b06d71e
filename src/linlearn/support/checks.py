"""Turning what callers pass into arrays, or into an error that names the cause and the cure."""

import math
import numbers
from collections.abc import Collection, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from ..core.finite import require_finite
from ..core.sparse import as_sparse_rows, is_sparse
from .tagged import in_order


def as_numbers(values: Any, name: str) -> np.ndarray:
    """An array of real numbers. An array is neither copied nor promoted: uint8 stays uint8."""
    if _is_scipy_sparse(values):
        raise TypeError(f"Only X may be sparse. Pass {name}.toarray().")
    if hasattr(type(values), "filled"):
        values = values.astype(float).filled(np.nan)  # a masked value is a missing one
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"The rows of {name} differ in length. Make them all equal.") from error
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported. {name} must be real: take .real or abs().")
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations. Convert them to numbers, such as days.")
    try:
        if hasattr(values, "iloc"):  # pandas converts mixed and nullable columns itself
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"{name} must hold only numbers ({error}). For categories, fit on a DataFrame; "
            "turn pictures into rows with ll.images_to_matrix(paths, size)."
        ) from error


def _is_scipy_sparse(values: Any) -> bool:
    # The type is asked, because a DataFrame also answers to the names of its columns.
    return hasattr(type(values), "tocsr")


def as_samples(X: Any, name: str = "X") -> Any:
    """`as_numbers`, except that a sparse matrix is taken, and stays sparse."""
    if not _is_scipy_sparse(X):
        return X if is_sparse(X) else as_numbers(X, name)
    return as_sparse_rows(X) if X.ndim == 2 and X.dtype.kind != "c" else as_samples(X.toarray())


def as_matrix(X: Any) -> np.ndarray:
    """A table of numbers with a row for each sample and at least one cell."""
    X = as_samples(X)
    if X.ndim == 2 and X.size:
        return X
    if X.ndim and not len(X):
        raise ValueError(f"X is empty (shape={X.shape}): at least 1 sample is required.")
    if X.ndim == 2:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    cure = "X.reshape(-1, 1) for one feature, or [X] for one sample"
    if X.ndim > 2:
        cure = "X.reshape(len(X), -1) flattens each sample"
    raise ValueError(
        f"X must be 2-D, (samples, features), but has shape {X.shape}. Reshape your data: {cure}."
    )


def as_rows(x: Any, names: Sequence[str] | None, width: int, who: str) -> tuple[np.ndarray, bool]:
    """One sample or a batch as a matrix with these columns, and whether it was one sample."""
    X = as_samples(in_order(x, names) if names else x)
    single = X.ndim == 1
    X = as_matrix(X[None] if single else X)
    if X.shape[1] != width:
        cure = "Give each sample the columns, or the picture size, that the weights are for"
        if single:
            cure = "Reshape your data with X.reshape(-1, 1) if it is one feature's values"
        raise ValueError(
            f"X has {X.shape[1]} features, but {who} is expecting {width} features as input. "
            f"{cure}."
        )
    return X, single


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def require_count(name: str, value: Any) -> None:
    """None, which leaves the choice to the library, or a positive whole number."""
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= 1):
        raise ValueError(f"{name} must be a whole number of at least 1, or None; got {value!r}.")


def require_whole(name: str, value: Any, most: float = math.inf) -> None:
    if not (isinstance(value, numbers.Integral) and 1 <= int(value) <= most):
        allowed = "of at least 1" if most == math.inf else f"from 1 to {most}"
        raise ValueError(f"{name} must be a whole number {allowed}; got {value!r}.")


def require_number(
    name: str, value: Any, *, zero: bool = False, auto: bool = False, cv: bool = False
) -> None:
    """A finite positive number; where allowed, also zero, "auto" or "cv"."""
    words = ["auto"] * auto + ["cv"] * cv
    if isinstance(value, str) and value in words:
        return
    if isinstance(value, numbers.Real) and (0 < float(value) < math.inf or (zero and value == 0)):
        return
    allowed = (
        ("zero or " if zero else "") + "a positive number" + "".join(f', or "{w}"' for w in words)
    )
    raise ValueError(f"{name} must be {allowed}; got {value!r}.")


def as_seed(seed: Any) -> int | None:
    """A `random_state` as a number. scikit-learn's meta-estimators pass NumPy's generators."""
    if isinstance(seed, np.random.RandomState | np.random.Generator):
        return int.from_bytes(deepcopy(seed).bytes(4))  # a copy, so that the caller's stays put
    if seed is not None and not (isinstance(seed, numbers.Integral) and int(seed) >= 0):
        raise ValueError(f"random_state must be a whole number from 0 up, or None; got {seed!r}.")
    return None if seed is None else int(seed)


def as_sample_weights(values: Any, X: Any) -> np.ndarray:
    require_same_order(X, values, "sample_weight")
    count = (
        len(X)
        if isinstance(X, list | tuple)
        else (getattr(X, "shape", ()) or as_matrix(X).shape)[0]
    )
    weights = as_numbers(values, "sample_weight").astype(np.float64, copy=False)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have shape ({count},), but has {weights.shape}.")
    require_finite(weights, "sample_weight")
    if weights.min() < 0:
        raise ValueError("Negative values in sample_weight. Use 0 to leave a row out.")
    return weights


def with_mean_one(weights: np.ndarray | None) -> np.ndarray | None:
    """So that a weighted loss is still a mean, beside the same penalty."""
    if weights is not None and not weights.any():
        raise ValueError("The weights are zero for all rows. Give some rows weight.")
    return None if weights is None else weights / weights.mean()


def require_one_each(samples: int, targets: int) -> None:
    if samples != targets:
        raise ValueError(
            f"X has {samples:,} rows but y has {targets:,}: inconsistent numbers of samples. "
            "Give one target for each row."
        )


def require_same_order(X: Any, values: Any, name: str = "y") -> None:
    """Rows are paired by position, so two indexes of the same labels must be in one order."""
    if not (hasattr(X, "iloc") and hasattr(values, "iloc")) or X.index.equals(values.index):
        return
    if len(X) == len(values) and set(X.index) == set(values.index):
        raise ValueError(
            f"X and {name} have the same row labels in different orders, as after sorting one of "
            f"them. To pair them by label, pass {name}.loc[X.index]. To pair them by position, "
            f"pass {name}.to_numpy()."
        )
