"""What φ must know of the model that it serves."""

import math
from typing import Any, NamedTuple


class Purpose(NamedTuple):
    has_bias: bool = True
    is_penalised: bool = False
    # How many times larger a column's powers may be than those of its distance from its median.
    # Beyond this, `Polynomial` multiplies the distances. At 1, a column's origin never matters.
    most_cancellation: float = math.inf
    is_stream: bool = False
    sample_weight: Any = None  # with a mean of 1
