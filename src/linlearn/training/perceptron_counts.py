"""The compiled bookkeeping around the perceptron's loop: mistakes, updates, loss and average."""

from typing import Any, NamedTuple

import numpy as np

from ..core.vectors import add
from ..losses import Array

MISTAKE, UPDATE = 1, 2  # the bits with which a visit is marked
MARGIN, AMOUNT, LOSS = 0, 1, 2  # a class's notes: y·s and the rule's result, and Σ max(0, −y·s)

# A mark for each visit, the notes of each class, the timed updates, and the earlier visits.
Tally = tuple[Array, Array, Array, int]

# A run puts the chapter's loop and its rule in place of these, with `compiling.calling`.
visit_samples: Any = None
rule: Any = None


class Counts(NamedTuple):
    visits: int
    mistakes: int  # visits at which any class made one
    updates: int
    loss: float  # not finite if a score or an amount was not


def note(tally: Tally, t: int, k: int, x: Array, margin: float, amount: float) -> None:
    """Count visit t of class k, unless it was right and changed nothing."""
    marks, notes, timed_updates, earlier_visits = tally
    if (amount != 0 or not 0 < margin < np.inf) and notes[k, LOSS] < np.inf:
        marks[t] |= MISTAKE * (margin <= 0) + UPDATE * (amount != 0)
        notes[k, MARGIN], notes[k, AMOUNT] = margin, amount
        # The last term is NaN unless both are finite. That keeps these notes, for the error.
        notes[k, LOSS] += (-margin if margin < 0 else 0.0) + 0 * (margin + amount)
        if timed_updates.size:
            add(timed_updates[k], amount * (earlier_visits + t), x)


def visit_and_count(
    weights: Array,
    timed_updates: Array,
    X: Array,
    signs: Array,
    order: Array,
    marks: Array,
    notes: Array,
    earlier_visits: int,
    max_updates: int,
) -> tuple[int, int, int, float]:
    """Visit until `max_updates` are made, or the loss is not finite. Returns the `Counts`."""
    done, mistakes, updates, loss = 0, 0, 0, 0.0
    while done < len(order) and updates < max_updates and loss < np.inf:
        end = done + max_updates - updates  # so few visits cannot make too many updates
        rows, mark = order[done:end], marks[done:end]
        for k in range(len(notes)):
            notes[k, MARGIN] = notes[k, AMOUNT] = notes[k, LOSS] = 0.0
        visit_samples(
            rule, weights, X, signs, rows, (mark, notes, timed_updates, earlier_visits + done)
        )
        for k in range(len(notes)):
            loss += notes[k, LOSS]
        for t in range(len(rows)):
            mistakes += (mark[t] & MISTAKE) != 0
            updates += (mark[t] & UPDATE) != 0
        done += len(rows)
    return done, mistakes, updates, loss
