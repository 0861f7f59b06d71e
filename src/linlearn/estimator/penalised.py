"""The strengths of a model's two penalties: as they are given, or as cross-validation chooses."""

import math
from typing import Any

import numpy as np

from ..features.purpose import Purpose
from ..losses import Loss
from ..objective import Objective
from ..penalties import in_standard_units, sparing_the_bias
from ..solvers.descent_plans import Columns
from ..support.checks import as_seed
from ..support.errors import Unavailable
from ..training.penalty_path import PenaltyPath, StandardisedStrength
from .cross_validation import cross_validate
from .model import Model
from .splits import split_rows
from .task import Task

# How far raw powers may exceed their variation. Least squares then keeps half of its digits.
# Other solvers multiply X by itself, which squares this factor.
MOST_CANCELLATION = 1e8


class PenalisedModel(Model):
    """What a model with penalties can tell of them."""

    l1: Any
    l2: Any
    cv: Any
    learning_rate: float | str
    fit_intercept: bool
    random_state: int | None

    @property
    def l1_(self) -> float:
        """The l1 that was used. With `l1="cv"`, it is on standardised features, and stays so."""
        return self._strength(0)

    @property
    def l2_(self) -> float:
        """The l2 that was used. With `l2="cv"`, it is on standardised features, and stays so."""
        return self._strength(1)

    @property
    def path_(self) -> PenaltyPath:
        """The strengths that cross-validation tried, with their weights and errors."""
        return self._found("path", 'There is a path only after a fit with l1="cv" or l2="cv".')

    def _found(self, name: str, if_absent: str) -> Any:
        """A part of the state that only some fits leave."""
        self._fitted()
        if (found := getattr(self._state, name)) is None:
            raise Unavailable(if_absent)
        return found

    def _strength(self, which: int) -> float:
        if_absent = "The model has no record of its strengths. Fit it, to the end."
        strengths = self._found("strengths", if_absent)
        if np.isnan(strengths[which]):
            raise Unavailable(
                'l2="auto" gives each column a strength of its own, so there is no l2_.'
            )
        name, path = ("l1", "l2")[which], self._state.path
        is_given_so = isinstance(getattr(self, name), StandardisedStrength)
        is_standardised = is_given_so or (path and path.penalty == name)
        return (StandardisedStrength if is_standardised else float)(strengths[which])

    @property
    def penalty(self) -> str | None:
        """From "l1", scikit-learn's `SelectFromModel` knows to keep the weights that are not 0."""
        return "l1" if self.l1 else "l2" if self._l2_in_force() else None

    def _l2_in_force(self) -> Any:
        """The setting, except that "auto" is zero beside a numeric rate or l1."""
        is_off = str(self.l2) == "auto" and (self.learning_rate != "auto" or self.l1)
        return 0.0 if is_off else self.l2

    def _purpose(self) -> Purpose:
        """A numeric rate or strength is the textbook's, and so acts on the raw powers."""
        strengths = [each for each in (self.l1, self._l2_in_force()) if each]
        is_raw = any(not isinstance(each, str | StandardisedStrength) for each in strengths)
        most = 1.0 if strengths else MOST_CANCELLATION ** (1 if self._is_least_squares() else 0.5)
        if is_raw or self.learning_rate != "auto" or not self.fit_intercept:
            most = math.inf
        return Purpose(bool(self.fit_intercept), bool(strengths), most)

    def _is_least_squares(self) -> bool:
        return False

    def _penalise(self, task: Task, l1: Any, l2: Any) -> None:
        """Give the objective its penalties. Each is a number, one for each column, or "cv"."""
        objective, used = task.objective, {"l1": l1, "l2": l2}
        to_choose = [name for name, strength in used.items() if isinstance(strength, str)]
        if len(to_choose) > 1:
            raise ValueError(
                'Only one of l1 and l2 can be "cv". Give the other a number, and search for that '
                "with scikit-learn's GridSearchCV if you need to."
            )
        for name in used.keys() - to_choose:
            if isinstance(used[name], StandardisedStrength):
                strengths = in_standard_units(name, used[name], objective.standard_units().scale)
            else:
                strengths = sparing_the_bias(used[name], objective.X.shape[1])
            setattr(objective, name, strengths)
        task.state.path = None
        for name in to_choose:
            splits = split_rows(objective, self.cv, as_seed(self.random_state))
            task.state.path = path = cross_validate(task, name, splits, self._loss_for)
            setattr(objective, name, in_standard_units(name, path.best, path.scales))
            used[name] = path.best
        task.state.strengths = np.array([np.nan if np.ndim(x) else x for x in used.values()], float)

    def _loss_for(self, rows: Objective, columns: Columns) -> Loss:
        """The loss, if it has a setting that is learnt from the training rows."""
        return rows.loss

    def _why_no_stream(self) -> str:
        for name in ("l1", "l2"):
            if str(value := getattr(self, name)) == "cv" or isinstance(value, StandardisedStrength):
                return (
                    f'{name}="cv" needs all the rows at once, as does a strength that it chose. '
                    f"Give partial_fit a number as {name}."
                )
        return ""
