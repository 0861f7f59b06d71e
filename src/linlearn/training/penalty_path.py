"""The record of a cross-validation: what each strength of a penalty gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np


class StandardisedStrength(float):
    """A strength on standardised features. Given as `l1` or `l2`, it keeps that meaning."""

    def __mul__(self, factor: Any) -> Any:
        return _standardised(float(self) * factor)

    def __truediv__(self, divisor: Any) -> Any:
        return _standardised(float(self) / divisor)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"{float(self)!r} (on standardised features)"


def _standardised(result: Any) -> Any:
    return result if np.ndim(result) else StandardisedStrength(result)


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
        return StandardisedStrength(self.strengths[self.errors.mean(axis=1).argmin()])

    def __repr__(self) -> str:
        count, folds = self.errors.shape
        return f"PenaltyPath({count} strengths, {folds} folds; {self.penalty} = {self.best:.4g})"
