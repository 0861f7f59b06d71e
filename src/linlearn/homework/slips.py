"""The slips that students make. Each changes the right loop into one that makes the slip."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import losses
from ..descent import momentum_step
from ..losses import Array, Formula
from ..scorer import linear_scores
from ..support.equations import number
from .loop import Loop


class Slip(NamedTuple):
    name: str
    advice: str
    make: Callable[[Loop], Loop]
    is_convention: bool = False  # some textbooks write it this way, so it is no error


def slips_for(loop: Loop) -> list[Slip]:
    """Those that this loop has room for, the likeliest first."""
    own = _of_the_perceptron() if loop.is_perceptron else _of_descent(loop)
    return [*own, *_of_any_loop(loop), *_of_the_penalty(loop)]


def _setting(**changes: object) -> Callable[[Loop], Loop]:
    return lambda loop: replace(loop, **changes)  # type: ignore[arg-type]


def _slopes(change: Callable[[Formula, Array, Array], Array]) -> Callable[[Loop], Loop]:
    """`change(right, s, y)` gives the slopes with the slip, from the formula without it."""
    return lambda loop: replace(loop, slopes=partial(change, loop.slopes))


def _rate_times(factor: float) -> Callable[[Loop], Loop]:
    return lambda loop: replace(loop, rate=factor * loop.rate)


def _of_the_perceptron() -> Iterator[Slip]:
    yield Slip(
        "< for ≤",
        "A score of exactly zero is a mistake too, so test y·s ≤ 0, not y·s < 0. From zero "
        "weights every score is zero, and with < nothing is ever learnt.",
        _slopes(lambda right, s, y: right(s, y) * (s != 0)),
    )
    for sign in (-1, 1):
        yield Slip(
            "score of zero",
            f"Your loop predicts {number(sign)} for a score of zero, and updates only if that is "
            "wrong. linlearn always counts that score as a mistake.",
            _slopes(lambda right, s, y, sign=sign: right(s, y) * ((s != 0) | (y != sign))),  # type: ignore[misc]
            is_convention=True,
        )
    yield Slip(
        "update on every sample",
        "Your loop adds y·x for every sample. Add it only after a mistake, when y·s ≤ 0.",
        _slopes(lambda right, s, y: -y),
    )
    yield Slip(
        "label left out",
        "Your loop adds x whatever the label. Add y·x to w, and y to b.",
        _slopes(lambda right, s, y: right(s, y) * y),
    )
    yield Slip(
        "label left out of the test",
        "Your loop updates whenever s ≤ 0. A mistake is y·s ≤ 0: multiply by the label.",
        _slopes(lambda right, s, y: right(y * s, y)),
    )


def _of_descent(loop: Loop) -> Iterator[Slip]:
    objective, loss = loop.objective, loop.objective.loss
    if loss.largest_curvature == 2:  # a square, whose derivative brings a 2
        yield Slip(
            "half",
            "Your loss has a factor of ½ before the square, so its gradient has no 2. Your rate "
            "then does what half of it does here.",
            _slopes(lambda right, s, y: right(s, y) / 2),
            is_convention=True,
        )
    if loop.batch_size > 1:
        yield Slip(
            "sum for mean",
            "Your gradient is the sum over the samples. The loss is their mean, so divide by "
            "their number.",
            _slopes(lambda right, s, y: right(s, y) * len(s)),
        )
        yield Slip(
            "sum for mean in the bias",
            "The gradient of W is a mean, but that of b is a sum. Divide it too.",
            _setting(bias_factor=loop.batch_size),
        )
        yield Slip(
            "mean taken twice",
            "Your gradient is divided by the number of samples twice: `mean` has divided already.",
            _slopes(lambda right, s, y: right(s, y) / len(s)),
        )
    if objective.terms_per_row > 1:
        yield Slip(
            "sum over outputs",
            "Your loss adds up the outputs' errors, where linlearn's takes their mean.",
            _slopes(lambda right, s, y: right(s, y) * s.shape[1]),
            is_convention=True,
        )
    if 1 < loop.batch_size < len(objective.X):
        yield Slip(
            "divided by all the samples",
            "A mini-batch's gradient is the mean over its own rows. Divide by the batch's length.",
            _slopes(lambda right, s, y: right(s, y) * len(s) / len(objective.X)),
        )
    yield Slip(
        "bias from updated weights",
        "Your loop updates W, and then uses the new W for the gradient of b. Work out both "
        "gradients first, and then update both.",
        _setting(moves_first=slice(1, None)),
    )
    yield Slip(
        "weights from updated bias",
        "Your loop updates b, and then uses the new b for the gradient of W. Work out both "
        "gradients first, and then update both.",
        _setting(moves_first=slice(1)),
    )
    yield Slip(
        "gradient not reset",
        "Each gradient is added to the earlier ones. Start it from zero for each update; in "
        "PyTorch, call zero_grad().",
        _setting(rule=partial(momentum_step, momentum=1.0)),
    )
    if loop.batch_size > 1 and (objective.is_mse or loss is losses.LOGISTIC):
        # Averaged over every pair of a score and a target, one of the two becomes its mean.
        for change in (_mean_over_targets, _mean_over_scores):
            yield Slip("broadcast", BROADCAST, _slopes(change))
    if loss.probabilities:
        yield from _of_probabilities(loop)
    if loss is losses.MULTICLASS_HINGE:
        yield Slip(
            "right class left out",
            "Each rival within the margin also lowers the gradient of the right class by x.",
            _slopes(lambda right, s, y: right(s, y) * (y < 0)),
        )
    if loss is losses.HINGE:
        yield Slip(
            "margin left out",
            "Your loop counts only the samples on the wrong side. The hinge has a slope wherever "
            "y·s < 1.",
            _slopes(lambda right, s, y: losses.perceptron_derivative(s, y)),
        )


BROADCAST = (
    "A column of shape (n, 1) was subtracted from a row of shape (n,), or the reverse. NumPy "
    "broadcasts them to (n, n): every score against every target. Give both one shape, as with "
    "y.ravel()."
)


def _mean_over_targets(right: Formula, s: Array, y: Array) -> Array:
    """These slopes are a function of s less a multiple of y, so the mean of y is all they need."""
    high = right(s, np.ones_like(y))
    return high + (right(s, y) - high).mean(axis=0)


def _mean_over_scores(right: Formula, s: Array, y: Array) -> Array:
    high = right(s, np.ones_like(y))
    return high.mean(axis=0) + right(s, y) - high


def _of_probabilities(loop: Loop) -> Iterator[Slip]:
    loss = loop.objective.loss
    name = "softmax" if loss.couples_classes else "sigmoid"
    yield Slip(
        f"{name} left out",
        f"Your slope is s − y. Turn the scores into probabilities first: it is {name}(s) − y.",
        _slopes(lambda right, s, y: s - (y > 0)),
    )
    yield Slip(
        "±1 labels for 0/1",
        "The slope p − y is for targets of 0 and 1, and yours are −1 and +1.",
        _slopes(lambda right, s, y: right(s, y) + (y < 0)),
    )
    if loss.couples_classes:
        for softmax in (
            lambda s: losses.softmax(s.T).T,
            lambda s: losses.softmax(s.reshape(1, -1)),
        ):
            yield Slip(
                "softmax over the wrong axis",
                "Each sample's probabilities must add up to 1. Sum over the classes alone, as with "
                "axis=1, keepdims=True.",
                _slopes(lambda right, s, y, f=softmax: f(s).reshape(s.shape) - (y > 0)),  # type: ignore[misc]
            )
    else:
        yield Slip(
            "sign in the sigmoid",
            "Your sigmoid is 1 / (1 + e^s). It needs a minus: 1 / (1 + e^−s).",
            _slopes(lambda right, s, y: right(-s, y)),
        )


def _of_any_loop(loop: Loop) -> Iterator[Slip]:
    yield Slip(
        "sign",
        "Your update goes the wrong way. After a mistake, add y·x."
        if loop.is_perceptron
        else "Your update climbs the loss. Subtract rate·gradient, and check the slope's own sign, "
        "as in s − y and not y − s.",
        _slopes(lambda right, s, y: -right(s, y)),
    )
    if loop.objective.classifies:
        yield Slip(
            "0/1 labels for ±1",
            "This formula multiplies by y, so a label of 0 never moves the weights. Use labels of "
            "−1 and +1, as in 2 * y - 1.",
            _slopes(lambda right, s, y: right(s, y) * (y > 0)),
        )
    if loop.objective.fit_intercept:
        yield Slip(
            "bias left out",
            "Your b never moves. It is the weight of a constant feature 1, so update it as W.",
            _setting(bias_factor=0.0),
        )
        yield Slip(
            "bias left out of the score",
            "Your loop updates b, but its score is W·x alone. The score is W·x + b.",
            _setting(scores=lambda X, weights: linear_scores(X, weights) - weights[:, 0]),
        )
        yield Slip(
            "sign of the bias",
            "W moves the right way, but b the opposite one. Update both with the same sign.",
            _setting(bias_factor=-1.0),
        )
    if loop.rate != 1:
        yield Slip(
            "rate left out",
            "Your update is the whole gradient. Multiply it by the learning rate.",
            _rate_times(1 / loop.rate),
        )


def _of_the_penalty(loop: Loop) -> Iterator[Slip]:
    def l2(change: Callable[[Array], Array]) -> Callable[[Loop], Loop]:
        def make(loop: Loop) -> Loop:
            strengths = change(np.asarray(loop.objective.l2))
            return replace(loop, objective=replace(loop.objective, l2=strengths))

        return make

    if not loop.objective.has_l2:
        return
    yield Slip(
        "bias penalised",
        "Your penalty shrinks b too. Add l2·W to the gradient of W, and nothing to that of b.",
        l2(lambda strengths: np.full_like(strengths, strengths[-1])),
    )
    yield Slip(
        "penalty left out",
        "Your gradient lacks the penalty's. Add l2·W to the gradient of W.",
        l2(lambda strengths: 0 * strengths),
    )
    yield Slip(
        "sign of the penalty",
        "Your penalty makes W grow. Add l2·W to the gradient, which is then subtracted.",
        l2(lambda strengths: -strengths),
    )
    yield Slip(
        "penalty with no half",
        "Your penalty is l2·‖W‖², as in CS231n, where linlearn's is l2/2·‖W‖².",
        l2(lambda strengths: 2 * strengths),
        is_convention=True,
    )
    yield Slip(
        "penalty over n",
        "Your penalty is divided by the number of samples, as in Ng's course. linlearn's is not.",
        l2(lambda strengths: strengths / len(loop.objective.X)),
        is_convention=True,
    )


def another_rate(loop: Loop, factor: float) -> Slip:
    """From zero weights a perceptron's rate only scales them, and changes no prediction."""
    advice = f"Each of your updates is {number(factor, 4)} times the reference's. "
    if loop.is_perceptron:
        advice += "That is a learning rate, which linlearn's perceptron leaves at 1."
    else:
        advice += f"Check the rate, which is {number(loop.rate)}, and what you divide by."
    return Slip("another rate", advice, _rate_times(factor), is_convention=loop.is_perceptron)
