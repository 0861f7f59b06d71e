"""A sparse matrix that the formulas can use as they use an array.

`np.dot` multiplies it, `len` counts its rows and `X[rows]` chooses some, so the scorer and the
gradient are written once. Only `dense` fills in its zeros, and callers give that a block at a time.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .threads import core_count, in_threads

SPARSE_BLOCK = 6  # numbers for each column, at least; a block costs a pass over the weights
WORTH_HALVING = 300_000  # numbers; a product with fewer takes no longer than starting a thread


class SparseRows:
    """SciPy's CSR array, in float64 and with one entry at most for each cell."""

    ndim, dtype = 2, np.dtype(np.float64)
    __array_ufunc__ = None  # NumPy must not take it for a list of rows

    def __init__(self, csr: Any) -> None:
        self.csr, self.shape = csr, csr.shape
        self.size = self.shape[0] * self.shape[1]  # zeros included

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        """Rows, or rows and columns. A single row or column comes as a plain vector."""
        if isinstance(key, slice) and key.step is None:
            start, stop, _ = key.indices(len(self))
            if stop - start == len(self):
                return self
            starts = self.csr.indptr[start : stop + 1]
            own = slice(starts[0], starts[-1])
            arrays = self.csr.data[own], self.csr.indices[own], starts - starts[0]
            return SparseRows(_sharing("csr_array", (stop - start, self.shape[1]), *arrays))
        part = self.csr[key]
        return SparseRows(part) if part.ndim == 2 else part.toarray()

    def astype(self, dtype: Any, copy: bool = False) -> "SparseRows":
        return self

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is not np.dot:
            return NotImplemented
        left, right = arguments
        results: list[np.ndarray] = []
        if left is self:
            right = np.ascontiguousarray(right)  # or SciPy would copy it for each half
            self._by_halves(lambda half, rows: half.csr @ right, results.append)
            return np.concatenate(results) if results[1:] else results[0]
        self._by_halves(lambda half, rows: half._transposed @ left.T[rows], results.append)
        return sum(results[1:], results[0]).T

    def _by_halves(self, product: Callable[[Any, slice], Any], collect: Any) -> None:
        """SciPy's products use one core, so a large matrix gives half of its rows to another."""
        if len(self.csr.data) < max(WORTH_HALVING, 2 * SPARSE_BLOCK * self.shape[1]):
            collect(product(self, slice(None)))
        else:
            in_threads(self._halves, lambda half: product(*half), collect, core_count())

    @cached_property
    def _halves(self) -> list[tuple["SparseRows", slice]]:
        middle = int(np.searchsorted(self.csr.indptr, self.csr.indptr[-1] // 2))
        return [(self[rows], rows) for rows in (slice(middle), slice(middle, None))]

    @cached_property
    def _transposed(self) -> Any:
        csr = self.csr
        return _sharing("csc_array", self.shape[::-1], csr.data, csr.indices, csr.indptr)

    def with_values(self, values: np.ndarray) -> "SparseRows":
        """Other values in the same cells."""
        arrays = values.astype(np.float64, copy=False), self.csr.indices, self.csr.indptr
        return SparseRows(_sharing("csr_array", self.shape, *arrays))


def _sharing(kind: str, shape: tuple[int, ...], *arrays: np.ndarray) -> Any:
    """A matrix on these very arrays. SciPy's constructor would copy those that are slices."""
    from scipy import sparse

    matrix = getattr(sparse, kind)(shape)
    matrix.data, matrix.indices, matrix.indptr = arrays
    return matrix


def as_sparse_rows(matrix: Any) -> SparseRows:
    """Any of SciPy's formats. The caller's matrix is shared where it can be, and never changed."""
    from scipy.sparse import csr_array

    csr = csr_array(matrix)
    csr.data = csr.data.astype(np.float64, copy=False)
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    return SparseRows(csr)


def is_sparse(X: Any) -> bool:
    return isinstance(X, SparseRows)


def dense(X: Any) -> np.ndarray:
    return X.csr.toarray() if is_sparse(X) else X


def stored(X: Any) -> int:
    """How many numbers X holds."""
    return len(X.csr.data) if is_sparse(X) else X.size


def column_range(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value of each column."""
    if is_sparse(X):
        return X.csr.min(axis=0).toarray().ravel(), X.csr.max(axis=0).toarray().ravel()
    return X.min(axis=0), X.max(axis=0)


def column_sums(
    X: Any, terms: Callable[[np.ndarray, Any], list[np.ndarray]], weights: np.ndarray
) -> list[np.ndarray]:
    """weights @ term, for each of the `terms(values, their columns)`.

    The zeros of a sparse column all give the same term, and so are counted at once.
    """
    if not is_sparse(X):
        return [np.dot(weights, term) for term in terms(X, slice(None))]
    values, at_zero = X.csr.data, terms(np.zeros(X.shape[1]), slice(None))
    sums = [np.dot(weights, X.with_values(term)) for term in terms(values, X.csr.indices)]
    if not np.any(at_zero):
        return sums
    of_entries = np.dot(weights, X.with_values(np.ones(len(values))))
    of_zeros = weights.sum(axis=-1, keepdims=True) - of_entries
    return [total + of_zeros * term for total, term in zip(sums, at_zero)]
