"""Sample weights and class weights, as one weight for each row."""

from typing import Any

import numpy as np

from ..scorer import winners
from ..support.checks import require_number


def row_weights(
    signs: np.ndarray, labels: np.ndarray, sample_weight: Any, class_weight: Any, partial: bool
) -> tuple[np.ndarray | None, float]:
    """Weights with a mean of 1 (None if all rows are equal), and how many rows they amount to."""
    if sample_weight is None and class_weight is None:
        return None, len(signs)
    weight = np.ones(len(signs)) if sample_weight is None else sample_weight
    # Whole weights stand for repeated rows. Fractions, such as weights that sum to 1, do not.
    count = max(float(weight.sum()), int(np.count_nonzero(weight)))
    index = winners(signs)
    if isinstance(class_weight, dict):
        if unknown := class_weight.keys() - set(labels.tolist()):
            raise ValueError(
                f"class_weight names {unknown.pop()!r}, but the classes are {labels.tolist()}."
            )
        for value in class_weight.values():
            require_number("A class's weight", value, zero=True)
        weight = weight * np.array([class_weight.get(c, 1.0) for c in labels.tolist()])[index]
    elif class_weight == "balanced" and not partial:
        weight = weight / np.maximum(np.bincount(index, weight), 1e-300)[index]
    elif class_weight is not None:
        raise ValueError(
            'class_weight must be a dict of label: weight, or "balanced". partial_fit needs the '
            "dict, because one batch does not show how common each class is."
        )
    if np.count_nonzero(np.bincount(index, weight)) < (1 if partial else 2):
        raise ValueError(
            "The weights are zero for all rows, or for all but one class. Give two classes weight."
        )
    return weight / weight.mean(), count
