"""Checking a user's own rule, and saying what is wrong with it."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from ..core.finite import non_finite_error, require_finite
from ..core.scores import radius_squared
from ..losses import Array
from ..support.errors import DivergenceError
from .step import Memory, Rule

HUGE = 1e100  # from numbers beyond this, even a sound rule may overflow
MUST_BE_FINITE = "Look for a division by zero, or a logarithm or a root of a negative number."


def require_function(name: str, value: Any, arguments: str) -> None:
    """None, or a function that can be called with these arguments."""
    try:
        if value is not None:
            with suppress(ValueError):  # some built-in functions do not tell their arguments
                inspect.signature(value).bind(*arguments.split(","))
    except TypeError:
        raise TypeError(
            f"{name} must be a function of ({arguments}); got {_shown(value)}."
        ) from None


def name_of(function: Any) -> str:
    """How a user's function is named in messages and in saved models."""
    function = getattr(function, "func", function)  # of a functools.partial
    return getattr(function, "__name__", type(function).__name__)


def _shown(value: Any) -> str:
    return f"{name_of(value)}{inspect.signature(value)}" if callable(value) else repr(value)


def is_numeric(value: Any) -> bool:
    """Whether it is a real number, or an array of them."""
    numbers = isinstance(value, np.ndarray | np.generic | int | float)
    return numbers and np.asarray(value).dtype.kind in "biuf"


def _described(result: Any) -> str:
    if isinstance(result, np.ndarray):
        return f"an array of shape {result.shape} and type {result.dtype}"
    if isinstance(result, float):
        return "NaN" if np.isnan(result) else f"{result:g}".replace("inf", "infinity")
    return "None" if result is None else f"a value of type {type(result).__name__}"


def checked(rule: Rule, fit_intercept: bool) -> Rule:
    """A rule of gradient descent that may change its arguments, and whose result is checked."""

    def step(w: Array, gradient: Array, rate: float, memory: Memory) -> Array:
        result = rule(w.copy(), gradient.astype(np.float64), rate, memory)
        if not is_numeric(result) or np.shape(result) != w.shape:
            raise ValueError(
                f"The rule {name_of(rule)} returned {_described(result)}, but must return the new "
                f"weights: an array of shape {w.shape}, like w, with b in its first column."
            )
        result = np.array(result, np.float64)  # a copy, because the rule may keep its own
        if not fit_intercept:
            result[:, 0] = 0.0
        if (wrong := ~np.isfinite(result)).any() and np.abs([w, gradient]).max() + rate < HUGE:
            raise ValueError(
                f"The rule {name_of(rule)} returned {_described(result[wrong][0])} for a weight of "
                f"{w[wrong][0]:.4g} with a gradient of {gradient[wrong][0]:.4g}. {MUST_BE_FINITE}"
            )
        return result

    return step


def not_an_amount(rule: str, amount: Any) -> ValueError:
    return ValueError(
        f"The rule {rule} returned {_described(amount)}, but must return one number: how "
        "much of [1, x] to add to the weights. For no update, return 0.0."
    )


def not_finite(rule: str, X: Array, margins: Array, amounts: Array) -> ValueError:
    """The error for a perceptron's NaN or infinity, which comes from the data or from the rule."""
    require_finite(X)
    with np.errstate(all="ignore"):
        if not radius_squared(X) < HUGE**2:
            return non_finite_error(X)
    if (blamed := (np.abs(margins) < HUGE) & ~np.isfinite(amounts)).any():
        return ValueError(
            f"The rule {rule} returned {_described(amounts[blamed][0])} for a sample with "
            f"y·score = {margins[blamed][0] + 0:.4g}. {MUST_BE_FINITE}"
        )
    return DivergenceError(
        f"the rule {rule} made the weights grow until the scores overflowed. Give it a "
        "smaller learning rate, and check its sign."
    )
