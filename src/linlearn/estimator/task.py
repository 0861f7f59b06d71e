"""What a chapter's `_learn` receives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics, measure_columns
from ..core.moments import Moments
from ..features.purpose import Purpose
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
    sample_weight: np.ndarray | None = None  # as given, where the objective has them scaled
    state: State = field(default_factory=State)  # what one call leaves for the next
    partial: bool = False  # whether this is partial_fit, which makes one epoch
    watch: bool = False  # whether someone wants to see every update
    epochs_done: int = 0  # by earlier calls of partial_fit
    inputs: Any = None  # X as it was given, before φ
    purpose: Purpose = field(default_factory=Purpose)  # for which φ was learnt
    moments: Moments | None = None  # of these rows, if cross-validation has formed them

    @cached_property
    def statistics(self) -> ColumnStatistics:
        """Of the columns of X and, in a stream, of the rows before. Later calls go on from them."""
        count = rows_counted(len(self.objective.X), self.sample_weight)
        encoding = self.scorer.phi and self.scorer.phi.encoding
        is_table = bool(encoding) and any(column.levels for column in encoding.used)
        stats = measure_columns(self.objective.X, self.objective.sample_weight, count, is_table)
        stats, self.state.columns = follow_columns(self.state.columns, stats, self.start)
        return stats

    def columns(self) -> ColumnStatistics:
        """The statistics that define this objective's standard units."""
        return self.statistics if self.objective.fit_intercept else self.statistics.about_zero()

    def random(self, random_state: int | None) -> np.random.Generator:
        """A private stream, which differs from one call of partial_fit to the next."""
        seed = as_seed(random_state)
        return np.random.default_rng([seed, self.epochs_done] if seed is not None else None)


def rows_counted(rows: int, sample_weight: np.ndarray | None) -> float:
    """Whole weights stand for repeated rows. Fractions, such as weights that sum to 1, do not."""
    if sample_weight is None:
        return float(rows)
    return float(max(sample_weight.sum(), np.count_nonzero(sample_weight)))
