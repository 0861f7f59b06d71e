"""Checking a student's loop against a model's, update by update."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import losses
from ..core.finite import require_finite
from ..core.sparse import dense
from ..descent import DescentModel, gradient_step
from ..estimator.start import starting_weights
from ..estimator.task import Task
from ..perceptron import Perceptron
from ..support.equations import counted
from ..training.own_rules import name_of
from ..training.step import Step
from ..training.step_text import array
from .diagnosis import Finding, diagnose
from .following import OVERFLOW, Ending, Submission, submission
from .loop import GRAIN, Loop
from .slips import BROADCAST
from .weights import ShapeError, read_path, read_start

MAX_CELLS = 250_000_000  # of X, which is held in float64 as a hand-written loop holds it: 2 GB
WIDTH = 96  # of a line of advice


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `check_steps` found. Print it, or write `assert verdict.ok, verdict.message`.

    Attributes:
        ok: Whether the loop is right. One that follows another textbook's convention is.
        step: The first update that differs, from 1; None if none does.
        slips: The names of the slips and conventions that give the student's weights.
        message: All of that in words, with the right arithmetic for that update.
    """

    ok: bool
    step: int | None
    slips: tuple[str, ...]
    message: str

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.message


@np.errstate(all="ignore")  # a wrong loop often overflows, and so does its hypothesis
def check_steps(weights: Iterable[Any], model: Any, X: Any, y: Any, init: Any = None) -> Verdict:
    """Compare the weights of your own loop with a model's, and name the likely slip.

    Args:
        weights: A pair (W, b) after each update. W may be (outputs, features) or its transpose.
        model: The reference: a `Perceptron`, or a model with a numeric `learning_rate`. It is
            not changed. With `epochs`, your loop must make as many.
        X: The samples that the loop trained on.
        y: Their labels or targets. Of two labels, the second in sorted order is the positive one.
        init: The pair (W, b) that the loop started from, if not zeros; or a `LinearScorer`.
    """
    _require_a_reference(model)
    task = model._posed(X, y)
    task.start = starting_weights(read_start(init, task.start.shape), task.scorer, task.objective)
    loop = _loop_of(model, task)
    try:
        path = read_path(weights, task.start.shape)
    except ShapeError as error:
        return _wrong_shape(error, loop)
    work = submission(path, task.start, loop.is_perceptron)
    ending, findings = diagnose(loop, work, path, task.start)
    if work.is_matched_by(ending):
        span = f"through {counted(len(work.path), 'update')}"
        if np.abs(ending.position.weights).max() > OVERFLOW:
            span = "until both diverge. The rate is too large for this data"
        return Verdict(True, None, (), f"Right: your weights are the reference's {span}.")
    ok = bool(findings) and all(finding.is_convention for finding in findings)
    lines = [*_difference(work, ending), *_arithmetic(task, loop, ending)]
    lines += map(_in_words, findings) if findings else [_NONE_FITS]
    if ok:
        lines.append("With that allowed for, every update is right.")
    names = tuple(finding.name for finding in findings)
    return Verdict(ok, ending.position.agreed + 1, names, "\n".join(lines))


_NONE_FITS = "None of the known slips fits. Print your own values for this update, and compare."


def _require_a_reference(model: Any) -> None:
    if not isinstance(model, Perceptron | DescentModel):
        raise TypeError(
            f"The reference must be a linlearn model, as ll.Perceptron(); got {model!r}."
        )
    if isinstance(model, DescentModel) and model.learning_rate == "auto":
        raise ValueError(
            "The reference must make the textbook's update. Give it the rate of your loop, as in "
            f"{type(model).__name__}(learning_rate=0.1)."
        )


def _loop_of(model: Any, task: Task) -> Loop:
    rows, features = task.objective.X.shape
    if rows * features > MAX_CELLS:
        raise ValueError(f"X has over {MAX_CELLS:,} cells. Check your loop on some of its rows.")
    require_finite(task.objective.X)
    objective = replace(task.objective, X=np.asarray(dense(task.objective.X), np.float64))
    sizes = np.abs(objective.X)
    if isinstance(model, Perceptron):
        _require_a_fixed_order(model.order == "cyclic", 'order="cyclic"')
        slopes: Any = losses.perceptron_derivative
        name = name_of(model.rule) if model.rule else ""
        if model.rule:
            amounts = np.vectorize(model.rule, otypes=[float])
            slopes = lambda scores, signs: -amounts(scores, signs)  # noqa: E731
        epochs, is_exact = model._most_epochs(rows), not (objective.X % GRAIN).any()
        return Loop(objective, slopes, gradient_step, name, 1.0, 1, epochs, True, sizes, is_exact)
    size = min(model.batch_size or rows, rows)
    _require_a_fixed_order(size == rows or not model.shuffle, "shuffle=False")
    rule, name = model._rule(objective.l1 if objective.has_l1 else None)
    rate, slopes = float(model.learning_rate), objective.loss.derivative
    return Loop(objective, slopes, rule, name, rate, size, model.epochs, False, sizes, False)


def _require_a_fixed_order(is_fixed: bool, setting: str) -> None:
    if not is_fixed:
        raise ValueError(
            "The reference takes the rows in a random order, which your loop cannot know. Give "
            f"it {setting}, and take them in turn."
        )


def _wrong_shape(error: ShapeError, loop: Loop) -> Verdict:
    if loop.batch_size > 1 and any(loop.batch_size in shape for shape in error.shapes):
        finding = Finding("broadcast", BROADCAST)
        return Verdict(False, error.entry, (finding.name,), f"{error}\n{_in_words(finding)}")
    return Verdict(False, error.entry, ("shape",), str(error))


def _in_words(finding: Finding) -> str:
    kind = "A difference, not an error" if finding.is_convention else "Likely slip"
    return textwrap.fill(f"{kind} ({finding.name}). {finding.advice}", WIDTH)


def _difference(work: Submission, ending: Ending) -> list[str]:
    agreed = ending.position.agreed
    sides = {
        "yours": work.path[agreed] if agreed < len(work.path) else None,
        "reference": ending.move.after if ending.move else None,
    }
    lines = [f"Update {agreed + 1} is the first that differs."]
    for name, w in sides.items():
        shown = "no such update" if w is None else f"W = {array(w[:, 1:])}, b = {array(w[:, 0])}"
        lines.append(f"  {name + ':':<10} {shown}")
    theirs, ours = sides.values()
    if theirs is not None and ours is not None and ours.size > 2:  # the arrays may hide it
        k, j = np.unravel_index(np.abs(theirs - ours).argmax(), ours.shape)
        name = f"W[{k}, {j - 1}]" if j else f"b[{k}]"
        lines.append(f"  {name} differs most, by {abs(theirs[k, j] - ours[k, j]):.3g}")
    return lines


def _arithmetic(task: Task, loop: Loop, ending: Ending) -> list[str]:
    """The reference's update, as its own `Step` prints it."""
    if ending.move is None:
        return []
    before, after, objective = ending.position.weights, ending.move.after, loop.objective
    step = Step(ending.position.agreed + 1, ending.visit // loop.batches + 1, after, np.nan)
    step.before, step.objective, step.template = before, objective, task.scorer
    step.rule = loop.rule_name
    if loop.is_perceptron or loop.batches > 1:
        step.rows = np.arange(len(objective.X))[loop.rows(ending.visit)]
    else:
        step.loss, _, step.mistakes = objective.evaluate(after, with_gradient=False)
    if loop.is_perceptron:
        _, scores, signs, _ = objective.batch(before, step.rows)
        step.margins, step.amounts = (signs * scores)[0].tolist(), (after - before)[:, 0].tolist()
    else:
        step.gradient, step.learning_rate = ending.move.gradient, loop.rate
    return [repr(step)]
