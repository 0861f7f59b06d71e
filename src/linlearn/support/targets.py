"""A regression's y, as a matrix with a column for each output."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.finite import require_finite
from .checks import as_numbers, require_one_each
from .tagged import are_counted, in_order, names_of


def as_targets(y: Any, count: int, outputs: Sequence[str] | None) -> np.ndarray:
    """`count` rows. If a scorer has named its `outputs`, the columns are matched to them."""
    if outputs and len(outputs) > 1 and np.shape(y)[1:] == (len(outputs),):
        # Outputs that are merely called y0, y1, … may come back under any other names.
        is_renamed = are_counted(outputs, "y") and set(names_of(y, "y") or ()) != set(outputs)
        y = y if is_renamed else in_order(y, outputs, letter="y")
    given = np.atleast_1d(as_numbers(y, "y"))
    require_one_each(count, len(given))
    Y = given.reshape(count, -1).astype(np.float64, copy=False)
    if given.ndim > 2 or not Y.size or (outputs and len(outputs) != Y.shape[1]):
        width = len(outputs) if outputs else "outputs"
        raise ValueError(f"y must have shape (samples, {width}), but has {given.shape}.")
    require_finite(Y, "y")
    return Y
