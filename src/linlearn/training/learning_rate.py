"""The learning rate as a run goes on, and the coordinates in which an automatic one steps."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.columns import ColumnStatistics
from ..losses import Array
from ..penalties import Strengths
from .step import Rule

# After each epoch an automatic rate is multiplied by one of these. It falls faster than it grows,
# so that it stays below the stable limit.
AFTER_A_GAIN, AFTER_A_LOSS = 1.1, 0.85
TOO_FAR = 2  # an epoch that multiplies the loss by this is taken back, and the rate divided by it
# The loss has levelled off if so many epochs gain less than a `level` share of it. The weights are
# then circling the optimum, so the rate is divided, and smaller steps get closer.
LEVEL_EPOCHS, AT_A_PLATEAU = 10, 3
LEVEL, MINI_BATCH_LEVEL = 1e-5, 1e-3  # the noise of mini-batches hides smaller gains
SETTLED, MINI_BATCH_SETTLED = 2, 4  # plateaus, after which the optimum is worth looking for
STUCK = 10  # plateaus, after which the rate is too small for any step to matter
LONGEST_GRADIENT = 3.0  # for each weight, in standard units: far beyond an ordinary batch's


class Scaling(NamedTuple):
    """Coordinates in which each column is standardised, and each weight has a curvature near 1."""

    stats: ColumnStatistics
    unit: Array  # 1 / √curvature, for each standardised weight
    size: float  # of the targets

    def gradient(self, gradient: Array) -> Array:
        """It is shortened if a far row would otherwise throw the weights away."""
        gradient = self.stats.standard_gradient(gradient)
        length = np.sqrt(np.vecdot(gradient, gradient) / gradient.shape[1])[:, None]
        gradient *= self.unit / np.maximum(length / LONGEST_GRADIENT, self.size)
        return gradient

    def to_raw(self, weights: Array) -> Array:
        return self.stats.to_raw(weights * (self.unit * self.size))

    def from_raw(self, weights: Array) -> Array:
        return self.stats.from_raw(weights) / (self.unit * self.size)

    def precondition(self, gradient: Array) -> Array:
        return self.to_raw(self.gradient(gradient))


@dataclass
class LearningRate:
    value: float
    mini_batches: bool
    limit: float | None = None  # how high it may adapt; None if it does not
    # An automatic rate steps in other coordinates. For a rule whose step is in proportion to the
    # gradient, it is enough to precondition that. Any other rule must work in the `scaling` itself.
    precondition: Callable[[Array], Array] | None = None
    scaling: Scaling | None = None
    # Where better coordinates come later: the rate and the weights with which to begin an epoch.
    renew: "Callable[[LearningRate, int, Array], tuple[LearningRate, Array]] | None" = None
    restarts: bool = False  # whether a very bad start is given up for zero weights
    level: float | None = None
    plateaus: int = 0
    lowest: deque[float] = field(default_factory=lambda: deque(maxlen=LEVEL_EPOCHS + 1))

    def in_coordinates(self, rule: Rule) -> Rule:
        """The rule as a function of weights in the user's units."""
        scaling, precondition = self.scaling, self.precondition
        if scaling:
            return lambda w, gradient, rate, memory: scaling.to_raw(
                rule(scaling.from_raw(w), scaling.gradient(gradient), rate, memory)
            )
        if precondition:
            return lambda w, gradient, rate, memory: rule(w, precondition(gradient), rate, memory)
        return rule

    def l1_in_coordinates(self, l1: Strengths) -> Strengths:
        """The penalty's slope, scaled as the loss's gradient is."""
        if not (scaling := self.scaling):
            return l1
        return scaling.stats.penalty_slope(l1) * scaling.unit / scaling.size

    def after_epoch(self, before: float, after: float) -> bool:
        """Adapt to the loss before and after an epoch. False means that it is to be taken back."""
        kept = self.limit is None or after - before <= (TOO_FAR - 1) * abs(before)
        if not kept:
            self.value, after = self.value / TOO_FAR, before
        elif self.limit is not None:
            self.value *= AFTER_A_GAIN if after < before else AFTER_A_LOSS
            self.value = min(self.value, self.limit)
            if self._has_levelled():
                self.value = self.limit = self.value / AT_A_PLATEAU
                self.plateaus += 1
                self.lowest.clear()
        self.lowest.append(min(after, self.lowest[-1]) if self.lowest else after)
        return kept

    @property
    def has_settled(self) -> bool:
        """Whether the loss has levelled off; if the rate adapts, at several rates in turn."""
        if self.limit is None:
            return self._has_levelled()
        return self.plateaus >= (MINI_BATCH_SETTLED if self.mini_batches else SETTLED)

    @property
    def is_stuck(self) -> bool:
        return self.plateaus >= STUCK

    def _has_levelled(self) -> bool:
        lowest = self.lowest
        level = self.level or (MINI_BATCH_LEVEL if self.mini_batches else LEVEL)
        return len(lowest) > LEVEL_EPOCHS and lowest[0] - lowest[-1] <= level * abs(lowest[0])
