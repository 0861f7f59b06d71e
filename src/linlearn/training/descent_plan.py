"""What one run of gradient descent is given, besides its objective and its rule."""

from collections.abc import Callable
from typing import NamedTuple

from ..losses import Array
from ..objective import Evaluation
from .learning_rate import LearningRate
from .step import Step

# Unless the user chooses. An epoch of mini-batches makes many updates, and takes longer.
DEFAULT_EPOCHS, DEFAULT_MINI_BATCH_EPOCHS = 5000, 500


class Settings(NamedTuple):
    """The user's choices."""

    rate: float | None  # None is "auto"
    epochs: int | None
    batch_size: int | None  # None is all the rows
    momentum: float
    has_rule: bool  # Adam or an own rule, whose step need not be in proportion to the gradient
    partial: bool

    def most_epochs(self) -> int:
        default = DEFAULT_MINI_BATCH_EPOCHS if self.batch_size else DEFAULT_EPOCHS
        return 1 if self.partial else self.epochs or default


class Optimum(NamedTuple):
    """How the default solver ends, which is what a descent is compared with."""

    loss: float
    reason: str = "converged"
    is_global: bool = True
    doubt: float = 0.0  # the share of `loss` by which it may itself be too high; 0 if it is exact
    scale: float = 1.0  # a typical loss on this data, beside which a tiny one counts as zero


class StableRate(NamedTuple):
    limit: float
    is_exact: bool  # or else it is a cautious estimate
    largest_feature: float  # as a root mean square


class Plan(NamedTuple):
    settings: Settings
    rate: LearningRate
    # Told whether the loss has levelled off. None until the optimum is worth finding.
    find_optimum: Callable[[Step, bool], Optimum | None]
    stable_rate: Callable[[], StableRate]  # worked out only if the user's rate fails
    shortcut: Callable[[Array], Evaluation] | None = None  # the objective, with no pass over X
