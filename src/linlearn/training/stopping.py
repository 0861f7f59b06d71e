"""When gradient descent should stop, and what may be said of where it ended.

A descent that crawls looks just like one that has arrived. So its loss is compared with the
optimum, which the default solver finds out of sight once that is worth the time.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..objective import Objective
from ..support.equations import counted
from .descent_plan import Optimum, Plan
from .learning_rate import LearningRate
from .step import Outcome, Step

# Shares of the optimum, each as (all rows, mini-batches). Mini-batches' noise keeps them higher.
TOLERANCE = 1e-3, 1e-2  # a run that ends within this may be called converged
GOAL = 1e-13, 1e-6  # where the optimum is exact, a run goes on to this, for the weights' digits
WELL_ABOVE = 1e-2  # beyond this, even a run of the length that the user chose gets a warning
# The optimum may be zero, so each is also allowed a share of a typical loss.
TOLERANCE_NEAR_ZERO, GOAL_NEAR_ZERO, WELL_ABOVE_ZERO = 1e-16, 1e-24, 1e-6
NO_LOSS_LEFT = 0.01  # summed over all rows; with less, each row is right by a wide margin
ROUNDING = 1e-12  # of a loss near zero
FAR = 10  # a start whose loss is this many times above that of zero weights
RESTART = "a return to zero weights, whose loss is lower"


@dataclass
class Stopping:
    objective: Objective
    plan: Plan

    def __post_init__(self) -> None:
        settings = self.plan.settings
        self.mini_batches = settings.batch_size is not None
        self.has_fixed_length = settings.partial or bool(settings.epochs and settings.rate)

    def is_done(self, step: Step, rate: LearningRate) -> bool:
        if self.has_fixed_length:
            return False
        if separable(self.objective, step) or rate.is_stuck:
            return True
        optimum = self.plan.find_optimum(step, rate.has_settled)
        if optimum and not optimum.doubt:
            return self._at_goal(step, optimum)
        return rate.has_settled and (optimum is None or self._is_near(step, optimum))

    def _at_goal(self, step: Step, optimum: Optimum) -> bool:
        return _within(step, optimum, GOAL[self.mini_batches], GOAL_NEAR_ZERO)

    def _is_near(self, step: Step, optimum: Optimum) -> bool:
        share = TOLERANCE[self.mini_batches] - optimum.doubt
        return _within(step, optimum, share, TOLERANCE_NEAR_ZERO)

    def ending(self, step: Step, rate: LearningRate) -> Outcome:
        """Say what is known of the last weights, and no more."""
        settings = self.plan.settings
        if not self.has_fixed_length and (ending := separable(self.objective, step)):
            return ending
        optimum = self.plan.find_optimum(step, rate.has_settled)
        lowest = optimum.loss if optimum and optimum.is_global else None
        reached = f"After {counted(step.epoch, 'epoch')} the loss is {step.loss:,.7g}"

        def outcome(reason: str, message: str, warn: bool = True) -> Outcome:
            return Outcome(step.weights, reason, message, warn, lowest)

        if settings.partial:
            return outcome("partial", "partial_fit made one pass.", warn=False)
        if optimum is None and grows_for_ever(self.objective, step):
            message = (
                f"{reached}, with no mistakes. The classes are separable and there is no penalty, "
                "so more epochs only make the weights grow, without end. Use l2 > 0 for an optimum."
            )
            if settings.epochs and not rate.has_settled:
                return outcome("epoch_limit", message, warn=False)
            return outcome("separable", message)
        if optimum is None and not rate.has_settled:
            message = f"{reached}, and it has not settled. More epochs go further."
            return outcome("epoch_limit", message, warn=settings.epochs is None)
        if optimum and optimum.reason == "separable":
            message = (
                f"{reached}. The classes are separable, wholly or in part, and there is no "
                "penalty, so no weights are the best. Use l2 > 0 for a unique answer."
            )
            return outcome("separable", message)
        if optimum is None or (optimum.reason != "converged" and self._is_near(step, optimum)):
            return outcome(
                "stalled", f"{reached}. It has levelled off, but may be above its optimum."
            )

        found = "the optimum" if optimum.is_global else "the lowest that it leads to"
        reached += f"; {found} is {optimum.loss:,.7g}."
        cut_short = settings.epochs and not (rate.has_settled or self._at_goal(step, optimum))
        if cut_short and not is_well_above(step, optimum):
            return outcome("epoch_limit", reached, warn=False)
        if self._is_near(step, optimum):
            return outcome("converged", reached, warn=False)
        message = (
            f"Gradient descent has not arrived. {reached} The default solver reaches it, if you "
            "leave out the settings of descent, such as solver, learning_rate and epochs."
        )
        if rate.is_stuck:
            return outcome("stalled", message)
        cure = 'learning_rate="auto", or more epochs' if settings.rate else "more epochs"
        return outcome("epoch_limit", f"{message} To keep descending, try {cure}.")


def is_well_above(step: Step, optimum: Optimum) -> bool:
    return not _within(step, optimum, WELL_ABOVE, WELL_ABOVE_ZERO)


def _within(step: Step, optimum: Optimum, share: float, near_zero: float) -> bool:
    return step.loss <= optimum.loss + share * abs(optimum.loss) + near_zero * optimum.scale


def grows_for_ever(objective: Objective, step: Step) -> bool:
    """With no mistakes, longer weights always give the right classes higher probabilities."""
    return bool(objective.loss.probabilities and not objective.penalised and step.mistakes == 0)


def separable(objective: Objective, step: Step) -> Outcome | None:
    """The ending for data that is classified perfectly, when nothing holds W back."""
    if (
        objective.penalised
        or step.mistakes != 0
        or abs(step.loss) * len(objective.X) > NO_LOSS_LEFT
    ):
        return None
    exact = replace(objective, dtype=np.float64)
    if exact.evaluate(2 * step.weights, False).loss > step.loss + ROUNDING:  # as squared loss does
        return None
    message = (
        "The classes are separable and there is no penalty, so no weights are the best: longer "
        f"ones always do at least as well. Training stopped at epoch {step.epoch}, with no "
        "mistakes. Use l2 > 0 for a unique answer."
    )
    return Outcome(step.weights, "separable", message, warn=True, optimum=0.0)


def at_the_optimum(objective: Objective, step: Step) -> Outcome:
    message = f"The loss reached its optimum, {loss_and_steps(step)}."
    if objective.has_l1:
        zeros = step.W.size - np.count_nonzero(step.W)
        message += f" Weights that are zero: {zeros:,} of {step.W.size:,}."
    return Outcome(step.weights, "converged", message, optimum=step.loss)


def short_of_the_optimum(objective: Objective, step: Step) -> Outcome:
    cause = "Rounding hides any more gain: use a larger l2, or drop extreme values and offsets."
    if not objective.loss.convex:
        cause = 'Corners in the loss or extreme values in X stop the solver. Try solver="gd".'
    message = f"The loss stopped falling at {loss_and_steps(step)}, and may be above its optimum."
    return Outcome(step.weights, "stalled", f"{message} {cause}", warn=True)


def loss_and_steps(step: Step) -> str:
    return f"{step.loss:.6g}, in {counted(step.number, 'step')}"


def is_far(loss: float, at_zero: float) -> bool:
    """Whether a start is so bad that the loss has no curvature there to follow."""
    return not loss < at_zero + FAR * abs(at_zero) + 1
