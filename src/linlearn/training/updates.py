"""The types in which the loop of gradient descent is written."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..losses import Array

Memory = dict[str, Any]
Rule = Callable[[Array, Array, float, Memory], Array]
Gradient = Callable[[Array, Any], Array]  # at some weights, on some rows


class Update(NamedTuple):
    before: Array
    after: Array
    gradient: Array | None
    rows: Any  # None is all of them
