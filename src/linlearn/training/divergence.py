"""Noticing that gradient descent climbs, and advising a rate at which it would not."""

from dataclasses import dataclass

import numpy as np

from ..core.finite import require_finite
from ..objective import Objective
from ..support.equations import counted
from ..support.errors import DivergenceError
from .descent_plan import Plan
from .own_rules import HUGE
from .step import Outcome, Step
from .stopping import is_well_above

# A loss this many times that of the start will not come back. A quadratic loss that grows at all
# goes on growing, so it is given up sooner. Others can bounce high and recover.
GROWTH, QUADRATIC_GROWTH = 1e6, 1e4
FINAL_GROWTH = 2  # at the end of a run, of a quadratic loss: more than mini-batches' noise explains
ROSE = 1.001  # an end this far above the start is not rounding
LARGE_FEATURE = 10  # a feature beyond this size lowers the stable rate a hundredfold


@dataclass
class Divergence:
    objective: Objective
    plan: Plan
    start: Step
    at_zero: float  # a start near the optimum has almost no loss, so growth is judged by this too

    def __post_init__(self) -> None:
        growth = QUADRATIC_GROWTH if self.objective.loss.quadratic else GROWTH
        # Adam's first steps can raise the loss by any factor, and it still comes back.
        self.too_high = max(self.start.loss, self.at_zero) * (
            HUGE if self.plan.settings.has_rule else growth
        )

    def check(self, last: Step, step: Step, is_final: bool) -> None:
        """Raise an error if the run is beyond hope, or ends on its way there."""
        if not step.loss <= self.too_high:
            raise self._error(self.start, step)
        lower = self.start if self.start.loss < last.loss else last
        if is_final and step.loss > lower.loss and self._is_unstable(step):
            raise self._error(lower, step)

    def _is_unstable(self, step: Step) -> bool:
        settings = self.plan.settings
        if settings.rate is None or settings.has_rule or not self.objective.loss.quadratic:
            return False
        if not settings.momentum and step.loss > max(self.start.loss, FINAL_GROWTH * self.at_zero):
            return True
        stable, optimum = self.plan.stable_rate(), self.plan.find_optimum(step, False)
        too_fast = stable.is_exact and settings.rate > stable.limit
        return too_fast and optimum is not None and is_well_above(step, optimum)

    def ending_above_the_start(self, step: Step) -> Outcome | None:
        settings = self.plan.settings
        if settings.rate is None or settings.partial or step.loss <= self.start.loss * ROSE:
            return None
        optimum = self.plan.find_optimum(step, False)
        if optimum and not is_well_above(step, optimum):
            return None
        message = (
            f"After {counted(step.epoch, 'epoch')} the loss is {step.loss:,.7g}, above the "
            f"{self.start.loss:,.7g} it started from. {self._advice()}"
        )
        lowest = optimum.loss if optimum and optimum.is_global else None
        return Outcome(step.weights, "epoch_limit", message, warn=True, optimum=lowest)

    def _error(self, earlier: Step, step: Step) -> DivergenceError:
        require_finite(self.objective.X)
        end = f"{step.loss:.3g}" if np.isfinite(step.loss) else "infinity"
        steps = counted(step.number - earlier.number, "step")
        return DivergenceError(
            f"the loss grew from {earlier.loss:.3g} to {end} in {steps}. {self._advice()}"
        )

    def _advice(self) -> str:
        given = self.plan.settings.rate
        if given is None:  # partial_fit, which cannot take an epoch back
            return "The automatic rate does not suit these rows. Give a small learning_rate."
        if self.plan.settings.has_rule:
            return f"Use a learning_rate below {given:.3g}. Check an own rule's sign too."
        l2, momentum = float(np.max(self.objective.l2)), self.plan.settings.momentum
        if given * l2 > 2 * (1 + momentum):  # each step multiplies W by 1 − rate·l2
            return (
                f"learning_rate × l2 is {given * l2:.3g}. Above {2 * (1 + momentum):.3g}, the "
                "penalty's own step throws the weights past zero and further out, whatever the "
                'data. Lower one of the two, or use learning_rate="auto".'
            )
        stable, is_exact, largest_feature = self.plan.stable_rate()
        stable = stable if is_exact else min(stable, given / 2)
        # Rounded down, so that the number printed is itself a stable rate.
        digit = 10.0 ** (np.floor(np.log10(stable)) - 2)
        limit = f"learning_rate < {stable // digit * digit:.3g} (you gave {given:.3g})"
        claim = f"stable only for {limit}" if is_exact else f"safe for about {limit}"
        cause = ", because the features are large" if largest_feature > LARGE_FEATURE else ""
        cure = ", or standardise X" if cause else ", or a smaller rate"
        return f'On this data gradient descent is {claim}{cause}. Use learning_rate="auto"{cure}.'
