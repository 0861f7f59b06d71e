"""The record of a cross-validation: what each strength of a penalty gave."""

from dataclasses import dataclass

import numpy as np


@dataclass(repr=False, eq=False)
class PenaltyPath:
    """The weights and the validation errors, from the strongest penalty to the weakest.

    Attributes:
        penalty: "l1" or "l2".
        strengths: Each is the strength on standardised features.
        W: (strengths, outputs, features), fitted to all the rows, in the user's units.
        scales: Each feature's standard deviation. `W * scales` can be compared across features.
        errors: (strengths, folds): the mean loss of each held-out fold, with no penalty.
    """

    penalty: str
    strengths: np.ndarray
    W: np.ndarray
    scales: np.ndarray
    errors: np.ndarray

    @property
    def best(self) -> float:
        """The strength with the lowest mean error."""
        return float(self.strengths[self.errors.mean(axis=1).argmin()])

    def __repr__(self) -> str:
        count, folds = self.errors.shape
        return f"PenaltyPath({count} strengths, {folds} folds; {self.penalty} = {self.best:.4g})"
