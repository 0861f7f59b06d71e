"""When a classifier's gradient descent should stop, and what may be said of where it ended.

A descent that crawls looks just like one that has arrived. So once the loss has levelled off, the
default solver goes on from those weights, out of sight, to find how much was left.
"""

from dataclasses import dataclass, replace

from ..core.columns import ColumnStatistics, measure_columns
from ..descent import Descent
from ..solvers.evidence import PROVEN
from ..solvers.optimum import optimum_from
from ..solvers.separation import separable
from .step import Outcome, Step


@dataclass
class Verdict:
    descent: Descent
    stats: ColumnStatistics | None
    best: tuple[Outcome, float] | None = None  # how the default solver ended, and its loss

    def is_done(self, step: Step) -> bool:
        descent = self.descent
        if separable(descent.objective, step) or descent.stuck():
            return True
        return descent.converged() and self._is_near(step)

    def _best(self, step: Step) -> tuple[Outcome, float]:
        if self.best is None:
            objective = replace(self.descent.objective)
            X, sample_weight = objective.X, objective.sample_weight
            stats = self.stats or measure_columns(X, sample_weight, len(X))
            self.best = optimum_from(objective, step.weights, stats)
        return self.best

    def _is_near(self, step: Step) -> bool:
        lowest = self._best(step)[1]
        return step.loss <= lowest + (self.descent.tolerance - PROVEN) * abs(lowest) + 1e-16

    def outcome(self, step: Step, epochs_were_chosen: bool) -> Outcome:
        message = f"After {step.epoch:,} epochs the loss is {step.loss:.6g}"
        if not (self.descent.converged() or self.best):
            message += ", and it has not settled. More epochs or the default solver go further."
            return Outcome(step.weights, "epoch_limit", message, warn=not epochs_were_chosen)
        best, lowest = self._best(step)
        if best.reason == "separable":
            message += ". The classes are separable, wholly or in part, and there is no penalty, "
            message += "so no weights are the best. Use l2 > 0 for a unique answer."
            return Outcome(step.weights, "separable", message, warn=True)
        if self._is_near(step) and best.reason == "converged":
            found = "the lowest that it leads to" if best.optimum is None else "the optimum"
            message += f"; {found} is {lowest:.6g}."
            return Outcome(step.weights, "converged", message, optimum=best.optimum)
        if self._is_near(step):
            message += ". It has levelled off, but may be above its optimum."
            return Outcome(step.weights, "stalled", message, warn=True)
        message = (
            f"Gradient descent has not arrived. {message}; the default solver reaches {lowest:.6g}."
            " To use it, leave out solver, learning_rate, batch_size and momentum."
        )
        reason = "stalled" if self.descent.stuck() else "epoch_limit"
        return Outcome(step.weights, reason, message, warn=True, optimum=best.optimum)
