"""What a trainer reports: a Step after each move of the weights, and an Outcome at the end."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..objective import Objective
from ..scorer import LinearScorer


@dataclass(slots=True, repr=False, eq=False)
class Step:
    """One move of the weights. Print it to see the arithmetic.

    Attributes:
        number: How many updates have been made so far.
        epoch: The pass over the data in which this one was made, from 1.
        weights: [b | W] after the move. `W`, `b` and `scorer` give it in other forms.
        loss: The objective after the move. For a move made on a mini-batch or on one sample,
            the loss of those rows before it.
        mistakes: The number of samples on the wrong side, or None for regression. For the
            perceptron, the mistakes met so far in this epoch.
        before: [b | W] before the move.
        gradient: The gradient at `before`, for the methods that follow one.
        learning_rate: The rate used, for gradient descent.
        rows: The rows of X that caused the move, or None if all did.
        validation_loss: The mean loss on the validation set, where it was measured.
        validation_mistakes: The mistakes on the validation set, where they were counted.
    """

    number: int
    epoch: int
    weights: np.ndarray
    loss: float
    mistakes: int | None = None
    before: np.ndarray | None = None
    gradient: np.ndarray | None = None
    learning_rate: float | None = None
    rows: np.ndarray | None = None
    validation_loss: float | None = None
    validation_mistakes: int | None = None
    # Those of the training set, measured in the same way so that the two can be compared.
    training_loss: float | None = None
    training_mistakes: int | None = None
    kept: np.ndarray | None = None  # the pocket or the average, if the run is to end with that
    # For a perceptron's update: each class's y·s, and what the rule returned for it.
    margins: list[float] | None = None
    amounts: list[float] | None = None
    # For a sweep of coordinate descent. With it, `gradient` is that in W alone, on centred data.
    hessian: np.ndarray | None = None
    rule: str = ""  # the name of the method, for printing; for gradient descent, of its rule
    whitened: bool = False  # whether the rate is automatic
    objective: Objective | None = None  # the data and the loss, so that the arithmetic can be shown
    template: LinearScorer | None = None  # a scorer with the model's labels and names

    @property
    def W(self) -> np.ndarray:
        return self.weights[:, 1:]

    @property
    def b(self) -> np.ndarray:
        return self.weights[:, 0]

    @property
    def scorer(self) -> LinearScorer:
        """The LinearScorer that has this step's weights."""
        assert self.template is not None
        return self.template.with_weights(self.weights)

    def __repr__(self) -> str:
        from .step_text import step_in_words

        return step_in_words(self)


@dataclass(slots=True)
class Outcome:
    """The weights that a trainer ends with, and why it ended."""

    weights: np.ndarray
    reason: str
    message: str
    warn: bool = False
    optimum: float | None = None


# A trainer yields a Step for its starting point and one for each epoch. When it is watched, it
# also yields the updates within an epoch; those are the Steps that name their `rows`.
Trainer = Generator[Step, None, Outcome]

# The types in which the loop of gradient descent is written.
Memory = dict[str, Any]
Rule = Callable[[np.ndarray, np.ndarray, float, Memory], np.ndarray]
Gradient = Callable[[np.ndarray, Any], np.ndarray]  # at some weights, on some rows


class Update(NamedTuple):
    before: np.ndarray
    after: np.ndarray
    gradient: np.ndarray | None
    rows: Any  # None is all of them
