"""Measuring the weights of a hand-written loop, so that it can be plotted as any other run."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..classifiers import LOSS_NAMES, LinearClassifier
from ..core.finite import require_finite
from ..core.sparse import stored
from ..datasets.preview import has_classes
from ..estimator.start import starting_weights
from ..estimator.task import Task
from ..losses import Array, Loss
from ..perceptron import Perceptron
from ..regression import REGRESSION_LOSSES, LinearRegression
from ..support.checks import require_choice
from ..support.equations import counted
from ..support.errors import warn
from ..training.history import MAX_ROWS, TOO_HIGH, History
from ..training.state import State
from ..training.step import Step
from .run import Replay
from .weights import APPEND_A_COPY, read_path, read_start, repeats_one_array

# Each loss is a pass over X, so on large data only as many are measured as these products allow.
MOST_PRODUCTS, FEWEST_MEASURED = 10**10, 50
GROWTH = 100  # a loss that ends at its highest, and this many times above its start, diverges


def replay(
    weights: Iterable[Any], X: Any, y: Any, loss: Loss | str, *, init: Any = None, **settings: Any
) -> Replay:
    """The weights of your own loop as a run, which every curve, surface and film takes.

    Args:
        weights: A pair (W, b) after each update. W may be (outputs, features) or its transpose.
        X: The samples that the loop trained on.
        y: Their labels or targets. Of two labels, the second in sorted order is the positive one.
        loss: The one to measure: "perceptron" or a classifier's; a regression's "squared",
            "absolute" or "huber"; or an `ll.Loss`.
        init: The pair (W, b) that the loop started from, to show as step 0. A first entry of
            zeros is taken for that too.
        **settings: The rest of the objective, such as `l2=0.1`. By default there is no penalty.
    """
    model = _model_for(loss, y, settings)
    task = model._posed(X, y)
    require_finite(task.objective.X)
    # These two losses depend only on the difference of two classes' scores.
    may_subtract = loss in ("softmax", "multiclass_hinge")
    path = read_path(weights, task.start.shape, may_subtract)
    if not len(path):
        raise ValueError("weights is empty. Append a pair (W, b) after each update.")
    init = read_start(init, task.start.shape, may_subtract)
    task.start = starting_weights(init, task.scorer, task.objective)
    if repeats_one_array(path[..., 1:], 0.0):
        warn(f"Every W in the list is the same. {APPEND_A_COPY}")
    if init is not None and not np.array_equal(path[0], task.start):
        path = np.concatenate([task.start[None], path])
    first = 0 if np.array_equal(path[0], task.start) else 1
    steps, overflows = _measured(task, path, first)
    history = History()
    for step in steps:
        history.record(step)
    history.reason, history.message = _ending(task, steps, overflows)
    model.scorer_, model.history_, model._state = steps[-1].scorer, history, State()
    return Replay(steps, model)


def _model_for(loss: Loss | str, y: Any, settings: dict[str, Any]) -> Any:
    if isinstance(loss, Loss):
        is_regression = np.asarray(y).dtype.kind == "f" and not has_classes(np.asarray(y))
    else:
        names = dict.fromkeys(("perceptron", *LOSS_NAMES, *REGRESSION_LOSSES))
        require_choice("loss, if not an ll.Loss,", loss, names)
        is_regression = loss in REGRESSION_LOSSES
    if loss == "perceptron":
        return Perceptron(**settings)
    # Told that it descends, a model does not hold an own loss to its derivative.
    kind: Any = LinearRegression if is_regression else LinearClassifier
    return kind(**{"loss": loss, "l2": 0.0, "solver": "gd"} | settings)


def _measured(task: Task, path: Array, first: int) -> tuple[list[Step], bool]:
    """Evenly spaced Steps, up to any overflow; and whether there was one."""
    objective, steps = task.objective, []
    usable = np.logical_and.accumulate(np.abs(path).max(axis=(1, 2)) < TOO_HIGH).sum()
    affordable = MOST_PRODUCTS // (stored(objective.X) * len(task.start) + 1)
    count = min(usable, MAX_ROWS, max(FEWEST_MEASURED, affordable))
    for k in np.linspace(0, usable - 1, count).round().astype(int).tolist():
        loss, _, mistakes = objective.evaluate(path[k], with_gradient=False)
        if not loss < TOO_HIGH:
            break
        step = Step(first + k, first + k, path[k], loss, mistakes, path[k - 1] if k else None)
        step.rule, step.objective, step.template = "your own update", objective, task.scorer
        steps.append(step)
    if not steps:
        raise ValueError(
            "The very first weights are NaN, infinite or too large to plot. Look in the loop for "
            "a division by zero or an overflow in exp, and lower its learning rate."
        )
    return steps, steps[-1].number < first + len(path) - 1


def _ending(task: Task, steps: list[Step], overflows: bool) -> tuple[str, str]:
    first, last = steps[0], steps[-1]
    message = f"After {counted(last.number, 'update')} the loss is {last.loss:,.7g}"
    if overflows:
        return "diverged", f"{message}. Later weights overflow or are NaN, and are left out."
    at_zero = task.objective.evaluate(0 * task.start, with_gradient=False).loss
    is_highest = last.loss == max(step.loss for step in steps)
    if at_zero and is_highest and last.loss > GROWTH * max(first.loss, at_zero):
        return "diverged", f"{message}, up from {first.loss:,.7g}: the run diverges."
    return "replayed", f"{message}."
