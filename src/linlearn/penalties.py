"""Penalties: what large weights cost, and how that cost changes with the weights."""

from typing import Any

import numpy as np

Strengths = float | np.ndarray  # one for each column of [b | W], or 0.0 for no penalty


def l2_penalty(weights: np.ndarray, l2: Strengths) -> float:
    """l2/2·‖W‖²: weight decay, or the penalty of ridge regression."""
    return float(np.vdot(l2 * weights, weights)) / 2


def l2_gradient(weights: np.ndarray, l2: Strengths) -> np.ndarray:
    return l2 * weights


def l1_penalty(weights: np.ndarray, l1: Strengths) -> float:
    """l1·‖W‖₁, the sum of the weights' sizes: the penalty of the lasso."""
    return float(np.sum(l1 * np.abs(weights)))


def l1_subgradient(weights: np.ndarray, l1: Strengths, gradient: np.ndarray) -> np.ndarray:
    """l1·sign(w). At w = 0 any slope within ±l1 will do, and this one opposes `gradient`."""
    return np.where(weights == 0, np.clip(-gradient, -l1, l1), l1 * np.sign(weights))


def sparing_the_bias(strength: float | np.ndarray, features: int) -> Strengths:
    """A strength for each weight in W and none for b, which only shifts all the scores."""
    strengths = np.zeros(1 + features)
    strengths[1:] = strength
    return strengths if strengths.any() else 0.0


def in_standard_units(penalty: str, strength: float, scale: np.ndarray) -> Strengths:
    """The strengths that charge each weight as if its feature had been divided by its scale."""
    return sparing_the_bias(strength * scale ** (1 if penalty == "l1" else 2), len(scale))


def of_features(strengths: Strengths) -> Any:
    """The strengths without b's: as one number, if they are all the same."""
    if not isinstance(strengths, np.ndarray):
        return strengths
    return float(strengths[1]) if (strengths[1:] == strengths[1]).all() else strengths[1:]
