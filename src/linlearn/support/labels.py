"""Class labels of any type, and the ±1 signs that the formulas call y."""

from numbers import Real
from typing import Any

import numpy as np

from ..core.finite import require_finite
from .errors import warn
from .spelling import bare, spelt_alike

ROWS_PER_CLASS = 3  # real classes have at least so many rows, on average
MAX_CLASSES = 5_000  # the signs take a byte for each row and class
# No target is doubted up to the first; ratings stop at the second.
FEW_CLASSES, MANY_CLASSES = 5, 20


def as_labels(y: Any) -> np.ndarray:
    labels = np.asarray(y)
    listed_text = labels.dtype.kind == "U" and labels.ndim == 1 and isinstance(y, list | tuple)
    if listed_text and not all(isinstance(label, str) for label in y):
        labels = np.array(y, dtype=object)  # NumPy would make text of a number or of NaN
    if labels.ndim == 2 and labels.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warn(message, DataConversionWarning)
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
        classes = np.array([low, high])  # sorting a million labels would cost an epoch
    else:
        classes = np.unique(labels)
    for blank in (x for x in classes.tolist() if isinstance(x, str | bytes) and not x.strip()):
        row = np.argmax(labels == blank)
        raise ValueError(f"y has a missing label ({blank!r}) at row {row}. Drop that row.")
    if len(classes) < 2:
        raise ValueError(
            f"y holds only one class, {classes.tolist()}, so there is nothing to tell apart. Add "
            "samples of another class, or give partial_fit all of them as classes=[...]."
        )
    fractional = classes.dtype.kind == "f" and (classes % 1 != 0).any()
    if fractional and len(classes) > max(2, min(MANY_CLASSES, len(labels) // 2)):
        raise ValueError(
            f"Unknown label type: y is continuous, with {len(classes)} different values. "
            "To predict a number, use ll.LinearRegression; or load the table with another target=."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "To predict a number, use ll.LinearRegression."
        )
    return classes


def require_repeats(classes: np.ndarray, rows: int) -> None:
    """Classes that hardly ever repeat are a quantity or an ID, given to a classifier by mistake."""
    if len(classes) <= max(FEW_CLASSES, rows / ROWS_PER_CLASS):
        return
    found = f"y has {len(classes):,} different values in {rows:,} rows"
    if all(isinstance(label, Real) for label in classes):
        span = float(classes[-1]) - float(classes[0])
        if span > MANY_CLASSES and (len(classes) > rows / 2 or span >= len(classes)):
            raise ValueError(
                f"{found}, so it looks like a quantity. To predict a number, use "
                "ll.LinearRegression; or choose another target. If they are classes, pass "
                "them as text: np.asarray(y).astype(str)."
            )
    elif len(classes) > max(MANY_CLASSES, rows / 2):
        warn(f"{found}, so most classes have one sample. If it is an ID, choose another target.")


def warn_of_respellings(classes: np.ndarray) -> None:
    """Short labels, such as the letters a and A, are believed."""
    if pair := spelt_alike(x for x in classes.tolist() if isinstance(x, str) and len(x) > 1):
        warn(f"y holds both {pair[0]!r} and {pair[1]!r}. If they are one class, write it one way.")


def require_comparable(labels: np.ndarray, classes: np.ndarray) -> None:
    """Labels written another way would all count as mistakes. A class left out of training does."""
    if sum(np.count_nonzero(labels == each) for each in classes[:, None]) == len(labels):
        return
    known, given = set(classes.tolist()), set(labels.tolist())
    strangers = given - known
    shown = sorted(given, key=str)[:20]
    both = f"y holds {shown}, and the model's classes are {classes[:20].tolist()}"
    respelt = not {*map(bare, strangers)}.isdisjoint(map(bare, known))
    if respelt or (len(given) > 1 and len(given & known) <= 1):
        raise ValueError(f"Some labels are not among the model's: {both}. Write them the same way.")
    warn(f"Labels that the model never saw count as mistakes: {both}.")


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


def to_signs(labels: np.ndarray, classes: np.ndarray, outputs: int = 1) -> np.ndarray:
    """+1 where a sample belongs to a column's class, else −1.

    Two classes share one column, unless a scorer has two `outputs` for them.
    """
    member = labels == classes[:, None]
    if np.count_nonzero(member) != len(labels):
        stranger = labels[~member.any(axis=0)][:1].tolist()[0]
        raise ValueError(
            f"The label {stranger!r} is not among the model's classes, {classes.tolist()}. Fit on "
            "every class, or name them all in the first call of partial_fit with classes=[...]."
        )
    signs = member.view(np.int8)[1 if len(classes) == 2 and outputs == 1 else 0 :]
    signs *= 2
    signs -= 1
    return signs.T
