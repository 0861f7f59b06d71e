"""Sample weights and class weights, as one weight for each row."""

from typing import Any

import numpy as np

from ..scorer import winners
from ..support.checks import require_number, with_mean_one
from .task import Task


def with_class_weights(task: Task, class_weight: Any) -> np.ndarray | None:
    """Each row's weight times its class's, with a mean of 1. None if all rows are equal."""
    if task.sample_weight is None and class_weight is None:
        return None
    index, labels = winners(task.objective.targets), task.scorer.labels.tolist()
    weights = np.ones(len(index)) if task.sample_weight is None else task.sample_weight
    if isinstance(class_weight, dict):
        if unknown := class_weight.keys() - set(labels):
            raise ValueError(f"class_weight names {unknown.pop()!r}, but the classes are {labels}.")
        for value in class_weight.values():
            require_number("A class's weight", value, zero=True)
        weights = weights * np.array([class_weight.get(label, 1.0) for label in labels])[index]
    elif class_weight == "balanced" and not task.partial:
        weights = weights / np.maximum(np.bincount(index, weights), 1e-300)[index]
    elif class_weight is not None:
        raise ValueError(
            'class_weight must be a dict of label: weight, or "balanced". partial_fit needs the '
            "dict, because one batch does not show how common each class is."
        )
    if np.count_nonzero(np.bincount(index, weights)) == 1 and not task.partial:
        raise ValueError("The weights are zero for all but one class. Give two classes weight.")
    return with_mean_one(weights)
