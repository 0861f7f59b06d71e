"""Arithmetic on one sample, written as loops because Numba compiles those best.

w is one row [b | w] of the weights, so it is one longer than x.
"""

from typing import Any, NamedTuple

import numpy as np

from .sparse import is_sparse

COMPILED_TYPES = (np.uint8, np.float32, np.float64)  # others are converted to the last


def dot(w: np.ndarray, x: np.ndarray) -> float:
    """w·[1, x]."""
    total = 0.0
    for j in range(len(x)):
        total += w[1 + j] * x[j]
    return w[0] + total


def add(w: np.ndarray, amount: float, x: np.ndarray) -> None:
    """w ← w + amount·[1, x]."""
    w[0] += amount
    for j in range(len(x)):
        w[1 + j] += amount * x[j]


class CompressedRows(NamedTuple):
    """A sparse X. Row i holds the entries from starts[i] up to starts[i + 1]."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def __getitem__(self, i):  # type: ignore[no-untyped-def]
        """x, as the columns and the values of its entries."""
        first, end = self.starts[i], self.starts[i + np.uintp(1)]
        return self.columns[first:end], self.values[first:end]


def sparse_dot(w: np.ndarray, x: tuple[np.ndarray, np.ndarray]) -> float:
    (columns, values), total = x, 0.0
    for k in range(len(values)):
        total += w[1 + columns[k]] * values[k]
    return w[0] + total


def sparse_add(w: np.ndarray, amount: float, x: tuple[np.ndarray, np.ndarray]) -> None:
    columns, values = x
    w[0] += amount
    for k in range(len(values)):
        w[1 + columns[k]] += amount * values[k]


def for_loops(X: Any) -> np.ndarray | CompressedRows:
    """X in a layout and a type that loops are compiled for. Only if it has another is it copied."""
    if is_sparse(X):  # unsigned places are quicker to index by
        places = (each.view(f"u{each.itemsize}") for each in (X.csr.indptr, X.csr.indices))
        return CompressedRows(*map(_read_only, (*places, X.csr.data)))
    return _read_only(X, X.dtype if X.dtype in COMPILED_TYPES else np.float64)


def is_ready_for_loops(X: Any) -> bool:
    return is_sparse(X) or (X.flags.c_contiguous and X.dtype in COMPILED_TYPES)


def _read_only(values: np.ndarray, dtype: Any = None) -> np.ndarray:
    """One compiled version then serves memory maps too."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
