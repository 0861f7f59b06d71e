"""Finding the NaN or infinity behind a result that is not finite."""

from typing import Any

import numpy as np

from .blocks import blocks_of
from .sparse import is_sparse


def require_finite(values: np.ndarray, name: str = "X") -> None:
    """Name the first NaN or infinity.

    A pass over X costs as much as an epoch. So trainers call this only once a score has come out
    non-finite, as it must if its row holds such a value.
    """
    if values.dtype.kind != "f":
        return
    table = values if values.ndim == 2 else values[:, None]
    for rows in blocks_of(table):
        block: Any = table[rows]
        if np.isfinite(block.csr.data if is_sparse(block) else block).all():
            continue
        if is_sparse(block):
            cells = block.csr.tocoo()
            row, column = np.transpose(cells.coords)[np.isfinite(cells.data).argmin()]
        else:
            row, column = np.argwhere(~np.isfinite(block))[0]
        what = "NaN" if np.isnan(block[row][column]) else "infinity"
        cure = "Drop that row or fill the value in"
        if what == "NaN" and name == "X":
            cure += "; a model that is fitted on a DataFrame fills it in itself"
        raise ValueError(
            f"{name} contains {what} at row {rows.start + row}, column {column}. {cure}."
        )


def non_finite_error(X: np.ndarray) -> ValueError:
    """The error for a non-finite result: X holds NaN or infinity, or else it overflowed."""
    require_finite(X)
    return ValueError("The data is so large that its products overflow. Divide it by a constant.")
