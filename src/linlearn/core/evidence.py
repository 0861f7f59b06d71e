"""The evidence that weights are optimal. A loss that has stopped falling is none."""

from .objective import Evaluation, Objective
from .standard import Standard

PROVEN = 1e-4  # the share of the loss that "converged" may leave unaccounted for
FLATTEST = 1e-5  # the least curvature assumed where there is no penalty, as a share of the loss
NO_LOSS = 1e-18  # a loss this near to zero is rounding, and so is its gradient
RESTART = "a return to zero weights, whose loss is lower"


def possible_gain(objective: Objective, here: Evaluation, standard: Standard) -> float:
    """How much lower the objective could be: Σ gradient² / (2·curvature), in standard units.

    A convex loss plus a penalty curves at least as much as the penalty does, which makes this an
    upper bound. Standard units ignore outliers, so one far row cannot hide the others' gradient.
    """
    curvature = standard.penalty(objective.l2) + FLATTEST * _size(here) + 1e-100
    return float((standard.gradient(here.gradient) ** 2 / curvature).sum()) / 2


def is_flat(objective: Objective, here: Evaluation, standard: Standard, tol: float) -> bool:
    """Whether the gradient leaves no room for a gain that matters."""
    allowed = max(PROVEN, 1000 * tol) * _size(here)  # the bound is far above the real gain
    return possible_gain(objective, here, standard) <= allowed or abs(here.loss) < NO_LOSS


def _size(here: Evaluation) -> float:
    """What gains are measured against. Beside a huge loss, any gradient would look small."""
    return min(abs(here.loss), 10.0)


def is_far(loss: float, at_zero: float) -> bool:
    """Whether a start is so bad that the loss has no curvature there to follow."""
    return not loss < at_zero + 10 * abs(at_zero) + 1
