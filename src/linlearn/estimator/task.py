"""What a chapter's `_learn` receives."""

from dataclasses import dataclass

import numpy as np

from ..objective import Objective
from ..scorer import LinearScorer
from ..support.checks import as_seed
from ..training.state import State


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

    def random(self, random_state: int | None) -> np.random.Generator:
        """A private stream, which differs from one call of partial_fit to the next."""
        seed = as_seed(random_state)
        return np.random.default_rng([seed, self.epochs_done] if seed is not None else None)
