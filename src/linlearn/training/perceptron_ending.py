"""How a perceptron's run ends: with which weights, and with what message."""

from collections.abc import Sequence

import numpy as np

from ..core.blocks import blocks_of
from ..core.scores import radius_squared
from ..core.sparse import stored
from ..core.spread import measure_spread
from ..objective import Objective
from ..scorer import all_scores, margins
from ..support.equations import counted, feature_name, number
from .perceptron_run import PerceptronRun
from .state import Margin
from .step import Outcome

JUDGING_ROWS = 4000  # enough to compare two sets of weights to about one mistake in a hundred
SORTED_ROWS = 10  # for each class; fewer could be in order by chance
UNEVEN = 20  # a ratio of sizes beyond which the rule's updates hardly move the smaller weight
ENOUGH_NUMBERS, FEWEST_ROWS = 1_000_000, 50  # so large a ratio shows in a sample of X


def ending(
    run: PerceptronRun,
    candidates: dict[str, np.ndarray],
    keep: str,
    partial: bool,
    cyclic: bool,
    names: Sequence[str] | None,
) -> Outcome:
    """`candidates` are the weights that `keep` can name."""
    separated = not (run.mistakes or run.updates_in_epoch or partial)
    if separated and keep != "average":
        keep = "last"
    elif keep == "auto":
        sample = run.data.subset(slice(None, None, len(run.data.X) // JUDGING_ROWS | 1))
        keep = min(("average", "last"), key=lambda name: count_mistakes(sample, candidates[name]))
    weights = candidates[keep]
    if partial:
        return Outcome(weights, "partial", "partial_fit made one pass.")
    if separated:
        margin = run.state.margin = _margin(run.data, run.state.weights)
        message = (
            f"The classes are separated: epoch {run.epochs} had no mistake, after "
            f"{counted(run.updates, 'update')}. The margin is {margin.gamma:.3g}."
        )
        return Outcome(weights, "separated", message)
    mistakes, updates = counted(run.mistakes, "mistake"), counted(run.updates_in_epoch, "update")
    if not run.updates_in_epoch:
        message = (
            f"The rule {run.rule_name} made no update in epoch {run.epochs}, although it met "
            f"{mistakes}. Check that it updates whenever y·score ≤ 0, zero included."
        )
        return Outcome(weights, "stalled", message, warn=True)
    if not run.mistakes:
        message = (
            f"Epoch {run.epochs}, the last, had no mistake, but the rule {run.rule_name} still "
            f"made {updates} in it. The {keep} weights were kept."
        )
        return Outcome(weights, "epoch_limit", message)
    message = (
        f"The perceptron has not separated the classes: it made {mistakes} in epoch {run.epochs}, "
        f"its last, and kept the {keep} weights. {_advice(run.data, names, cyclic)}"
    )
    return Outcome(weights, "epoch_limit", message, warn=True)


def count_mistakes(data: Objective, weights: np.ndarray) -> int:
    return int(np.count_nonzero(margins(all_scores(data.X, weights), data.targets) <= 0))


def _margin(data: Objective, weights: np.ndarray) -> Margin:
    """With several classes, the smallest γ and the sum of their bounds."""
    closest = np.full(len(weights), np.inf)
    for rows in blocks_of(data.X):
        batch = data.batch(weights, rows)
        closest = np.minimum(closest, (batch.targets * batch.scores).min(axis=0))
    gamma = np.maximum(closest / np.linalg.norm(weights, axis=1), 1e-100)
    return Margin(float(gamma.min()), float((radius_squared(data.X) / gamma**2).sum()))


def _advice(objective: Objective, names: Sequence[str] | None, cyclic: bool) -> str:
    """What in the data may have kept the perceptron from separating the classes."""
    n, d = objective.X.shape
    causes = []
    sample = objective.X[:: max(1, min(stored(objective.X) // ENOUGH_NUMBERS, n // FEWEST_ROWS))]
    median, spread, share = measure_spread(sample, None, len(sample), np.zeros(d, bool))
    # An update adds x to w, so columns learn at speeds that follow their sizes.
    if len(varying := np.flatnonzero(share)):
        small, large = (varying[end(spread[varying])] for end in (np.argmin, np.argmax))
        far = varying[np.argmax(np.abs(median[varying]) / spread[varying])]
        cure = "which slows the rule: use feature_map=ll.Standardize(), or a StandardScaler."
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
    if (
        cyclic
        and n > SORTED_ROWS * max(2, outputs)
        and np.count_nonzero(signs[1:] != signs[:-1]) < 2 * outputs
    ):
        causes.append('The rows are sorted by class: use order="shuffle".')
    otherwise = "Perhaps no line separates them. Try more epochs or ll.LogisticRegression."
    return " ".join([*causes, otherwise])
