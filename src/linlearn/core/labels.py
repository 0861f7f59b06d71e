"""Class labels of any type, and the ±1 signs that the formulas call y."""

from typing import Any

import numpy as np

from .checks import require_finite

MAX_CLASSES = 5_000


def as_labels(y: Any) -> np.ndarray:
    labels = np.asarray(y)
    listed_text = labels.dtype.kind == "U" and labels.ndim == 1 and isinstance(y, list | tuple)
    if listed_text and not all(isinstance(label, str) for label in y):
        labels = np.array(y, dtype=object)  # NumPy would make text of a number or of NaN
    if labels.ndim == 2 and labels.shape[1] == 1:
        import warnings

        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"y should be a 1d array with one label for each sample, but has shape {labels.shape}. "
            "For one-hot rows, pass y.argmax(axis=1)."
        )
    require_finite(labels, "y")
    return labels


def find_classes(labels: np.ndarray) -> np.ndarray:
    """The distinct labels, sorted."""
    if labels.dtype == object:
        classes = _object_classes(labels)
    elif labels.dtype.kind in "iu" and int(high := labels.max()) - int(low := labels.min()) == 1:
        classes = np.array([low, high])  # the commonest case needs no sort
    else:
        classes = np.unique(labels)
    if len(classes) < 2:
        raise ValueError(
            f"y holds only one class, {classes.tolist()}, so there is nothing to tell apart. Add "
            "samples of another class, or give partial_fit all of them as classes=[...]."
        )
    fractional = classes.dtype.kind == "f" and (classes % 1 != 0).any()
    if fractional and len(classes) > max(2, min(20, len(labels) // 2)):
        raise ValueError(
            f"Unknown label type: y is continuous, with {len(classes)} different values. "
            "To predict a number, use ll.LinearRegression."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "To predict a number, use ll.LinearRegression."
        )
    return classes


def _object_classes(labels: np.ndarray) -> np.ndarray:
    from pandas import isna

    distinct = np.fromiter(set(labels), dtype=object)
    if isna(distinct).any():
        row = np.flatnonzero(isna(labels))[0]
        raise ValueError(f"y has a missing label (NaN or None) at row {row}. Drop that row.")
    try:
        return np.sort(distinct)
    except TypeError:  # enums and mixed types have no order of their own
        return np.array(sorted(distinct, key=repr), dtype=object)


def to_signs(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """+1 where a sample belongs to a column's class, else −1. Two classes share one column."""
    member = labels == classes[:, None]
    if np.count_nonzero(member) != len(labels):
        stranger = labels[~member.any(axis=0)][:1].tolist()[0]
        raise ValueError(
            f"The label {stranger!r} is not among the model's classes, {classes.tolist()}. Fit on "
            "every class, or name them all in the first call of partial_fit with classes=[...]."
        )
    signs = member.view(np.int8)[1 if len(classes) == 2 else 0 :]
    signs *= 2
    signs -= 1
    return signs.T
