"""Checking a user's own rule, and saying what is wrong with it."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from ..core.finite import non_finite_error, require_finite
from ..core.scores import radius_squared
from ..losses import Array
from ..support.errors import DivergenceError

HUGE = 1e100  # from numbers beyond this, even a sound rule may overflow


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


def is_numeric(result: Any, shape: tuple[int, ...]) -> bool:
    """Whether a rule's result is real numbers of this shape."""
    numbers = isinstance(result, np.ndarray | np.generic | int | float)
    return numbers and np.shape(result) == shape and np.asarray(result).dtype.kind in "biuf"


def _described(result: Any) -> str:
    if isinstance(result, np.ndarray):
        return f"an array of shape {result.shape} and type {result.dtype}"
    if isinstance(result, float):
        return "NaN" if np.isnan(result) else f"{result:g}".replace("inf", "infinity")
    return "None" if result is None else f"a value of type {type(result).__name__}"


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
            f"y·score = {margins[blamed][0] + 0:.4g}. It must return a finite number: look for a "
            "division by zero, or a logarithm or a root of a negative number."
        )
    return DivergenceError(
        f"the rule {rule} made the weights grow until the scores overflowed. Give it a "
        "smaller learning rate, and check its sign."
    )
