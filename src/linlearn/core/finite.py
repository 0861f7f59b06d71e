"""Finding the NaN or infinity behind a result that is not finite."""

import numpy as np

from .blocks import row_blocks


def require_finite(values: np.ndarray, name: str = "X") -> None:
    """Name the first NaN or infinity.

    A pass over X costs as much as an epoch. So trainers call this only once a score has come out
    non-finite, as it must if its row holds such a value.
    """
    if values.dtype.kind != "f":
        return
    table = values if values.ndim == 2 else values[:, None]
    for rows in row_blocks(*table.shape):
        if not (finite := np.isfinite(table[rows])).all():
            row, column = np.argwhere(~finite)[0]
            what = "NaN" if np.isnan(table[rows][row, column]) else "infinity"
            raise ValueError(
                f"{name} contains {what} at row {rows.start + row}, column {column}. Drop that row "
                "or fill the value in, for example with sklearn.impute.SimpleImputer."
            )


def non_finite_error(X: np.ndarray) -> ValueError:
    """The error for a non-finite result: X holds NaN or infinity, or else it overflowed."""
    require_finite(X)
    return ValueError("The data is so large that its products overflow. Divide it by a constant.")
