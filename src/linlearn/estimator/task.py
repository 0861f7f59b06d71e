"""What a chapter's `_learn` receives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.columns import ColumnStatistics, measure_columns
from ..objective import Objective
from ..scorer import LinearScorer
from ..support.checks import as_seed
from ..training.state import State
from .streams import follow_columns


@dataclass
class Task:
    """Checked data and a starting point."""

    objective: Objective
    start: np.ndarray  # [b | W]
    scorer: LinearScorer  # for its labels and its feature names
    sample_weight: np.ndarray | None  # as given, where the objective has them scaled
    state: State  # what earlier calls left, and this one leaves for the next
    partial: bool  # whether this is partial_fit, which makes one epoch
    watch: bool  # whether someone wants to see every update
    epochs_done: int  # by earlier calls of partial_fit

    @cached_property
    def statistics(self) -> ColumnStatistics:
        """Of the columns of X and, in a stream, of the rows before. Later calls go on from them."""
        objective, weights = self.objective, self.sample_weight
        # Whole weights stand for repeated rows. Fractions, such as weights that sum to 1, do not.
        count = (
            len(objective.X) if weights is None else max(weights.sum(), np.count_nonzero(weights))
        )
        stats = measure_columns(objective.X, objective.sample_weight, float(count))
        stats, self.state.columns = follow_columns(self.state.columns, stats, self.start)
        return stats

    def columns(self) -> ColumnStatistics:
        """The statistics that define this objective's standard units."""
        return self.statistics if self.objective.fit_intercept else self.statistics.about_zero()

    def random(self, random_state: int | None) -> np.random.Generator:
        """A private stream, which differs from one call of partial_fit to the next."""
        seed = as_seed(random_state)
        return np.random.default_rng([seed, self.epochs_done] if seed is not None else None)
