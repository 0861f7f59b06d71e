"""What in the data may have kept a perceptron from separating its classes."""

from collections.abc import Sequence

import numpy as np

from ..core.spread import measure_spread
from ..objective import Objective
from ..support.equations import feature_name, number

UNEVEN = 20  # a ratio of sizes beyond which the rule's updates hardly move the smaller weight
ENOUGH_NUMBERS, FEWEST_ROWS = 1_000_000, 50  # so large a ratio shows in a sample of X


def perceptron_advice(objective: Objective, names: Sequence[str] | None, cyclic: bool) -> str:
    n, d = objective.X.shape
    causes = []
    sample = objective.X[:: max(1, min(n * d // ENOUGH_NUMBERS, n // FEWEST_ROWS))]
    median, spread, share = measure_spread(sample, None, len(sample), np.zeros(d, bool))
    # An update adds x to w, so columns learn at speeds that follow their sizes.
    if len(varying := np.flatnonzero(share)):
        small, large = (varying[end(spread[varying])] for end in (np.argmin, np.argmax))
        far = varying[np.argmax(np.abs(median[varying]) / spread[varying])]
        cure = "which slows the rule: put a StandardScaler before it."
        if spread[large] > UNEVEN * spread[small]:
            causes.append(
                f"The columns differ widely in scale ({feature_name(names, large)} varies by about "
                f"{number(spread[large], 3)}, {feature_name(names, small)} by "
                f"{number(spread[small], 3)}), {cure}"
            )
        elif abs(median[far]) > UNEVEN * spread[far]:
            causes.append(f"{feature_name(names, far)} lies far from zero for its scale, {cure}")
    signs = objective.targets
    outputs = signs.shape[1]
    # In sorted rows, each class's sign turns on once and off once.
    if cyclic and n > 10 * max(2, outputs) and (signs[1:] != signs[:-1]).sum() < 2 * outputs:
        causes.append('The rows are sorted by class: use order="shuffle".')
    otherwise = "Perhaps no line separates them. Try more epochs or ll.LogisticRegression."
    return " ".join([*causes, otherwise])
