"""Running the perceptron's loop: compiled or in Python, on every core, and with pauses."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.compiling import calling, compiled, is_built_in, is_jitted, returns_a_number
from ..core.sparse import is_sparse, stored
from ..core.threads import core_count, in_threads
from ..core.vectors import add, dot, sparse_add, sparse_dot
from ..losses import Array
from ..objective import Objective
from .own_rules import is_numeric, name_of, not_an_amount, not_finite
from .perceptron_blocks import Block, block_maker
from .perceptron_counts import AMOUNT, LOSS, MARGIN, MISTAKE, UPDATE, Counts, note, visit_and_count
from .state import PerceptronState
from .step import Step

Rule = Callable[[float, float], float]

WORTH_THREADS = 7_500_000  # products, which take about a millisecond
SPARSE_COST = 4  # of a product, whose weight must be looked up
# A check of the pocket is a pass over X. An epoch gets this many products for them, and at least
# this many checks, if one visit in eight is an update.
POCKET_WORK, POCKET_CHECKS, VISITS_PER_UPDATE = 20_000_000, 8, 8
NO_LIMIT = 2**62


class Order(NamedTuple):
    rows: Array | None  # None is every row in turn
    until_an_update: bool = False


def pocket_spacing(data: Objective) -> int:
    """The updates between two checks of the pocket: 1, unless the data is large."""
    n, classes = data.targets.shape
    checks = max(POCKET_CHECKS, POCKET_WORK // ((n + stored(data.X)) * classes))
    return max(1, n // VISITS_PER_UPDATE // checks)


class PerceptronRun:
    """Trains `state` in place, and counts what happens in the current epoch."""

    def __init__(self, visit: Any, rule: Rule, data: Objective, state: PerceptronState) -> None:
        self.rule_name, self.data, self.state = name_of(rule), data, state
        self.epochs = self.updates = self.updates_in_epoch = self.mistakes = 0
        self.row_cost = (1 + stored(data.X) // len(data.X)) * (
            SPARSE_COST if is_sparse(data.X) else 1
        )
        self.blocks, self.notes = block_maker(data), np.zeros((len(state.weights), 1 + LOSS))
        helpers: dict[str, Any] = {"dot": dot, "add": add, "note": note}
        if is_sparse(data.X):
            helpers = {"dot": sparse_dot, "add": sparse_add, "note": calling(note, add=sparse_add)}
        # If an njit rule may return anything else, the loop in Python says what is wrong.
        self.is_compiled = is_built_in(rule) or (is_jitted(rule) and returns_a_number(rule))
        if self.is_compiled:
            visit = calling(visit, **helpers)
            self.loop = compiled(calling(visit_and_count, visit_samples=visit, rule=rule))
        else:  # the arithmetic on a row is still compiled
            visit = calling(visit, **{name: compiled(each) for name, each in helpers.items()})
            self.loop = _interpreted(visit, rule)

    def start(self) -> Step:
        weights = self.state.weights.copy()
        if not weights.any():  # every score is zero, and a margin of zero is a mistake
            return Step(0, 0, weights, 0.0, len(self.data.X))
        loss, _, mistakes = self.data.evaluate(weights, with_gradient=False)
        return Step(0, 0, weights, loss, mistakes)

    def epoch(self, orders: Iterable[Order], pause_every: int | None) -> Iterator[Step]:
        """Yields a Step at every so many updates, and one for the whole epoch at its end."""
        self.epochs += 1
        self.updates_in_epoch, self.mistakes, total_loss = 0, 0, 0.0
        every, weights = pause_every or NO_LIMIT, self.state.weights
        for rows, until_an_update in orders:
            for block in self.blocks(rows):
                done = 0
                while done < len(block.order) and not (until_an_update and self.updates_in_epoch):
                    before = weights.copy() if pause_every else weights
                    limit = 1 if until_an_update else every - self.updates_in_epoch % every
                    counts = self._visit(block, block.order[done:], limit)
                    done, total_loss = done + counts.visits, total_loss + counts.loss
                    self._add(counts)
                    if counts.updates and self.updates_in_epoch % every == 0:
                        yield self._update(before, block.row_numbers[done - 1])
            if not self.updates_in_epoch:
                break
        yield self._step(total_loss / len(self.data.X))

    def _add(self, counts: Counts) -> None:
        self.state.visits += counts.visits
        self.mistakes += int(counts.mistakes)  # the interpreter counts in NumPy's integers
        self.updates += int(counts.updates)
        self.updates_in_epoch += int(counts.updates)

    def _step(self, loss: float) -> Step:
        return Step(self.updates, self.epochs, self.state.weights.copy(), loss, self.mistakes)

    def _update(self, before: Array, row: int) -> Step:
        margins, amounts = self.notes[:, MARGIN].tolist(), self.notes[:, AMOUNT].tolist()
        step = self._step(sum(max(0.0, -margin) for margin in margins))
        step.before = before
        step.rows = np.array([row])
        step.margins = margins
        step.amounts = amounts
        step.rule, step.objective = self.rule_name, self.data
        return step

    def _visit(self, block: Block, order: Array, max_updates: int) -> Counts:
        """Visit these rows of the block, up to the next pause."""
        classes = len(self.state.weights)
        large = classes > 1 and len(order) * classes * self.row_cost > WORTH_THREADS
        if not (large and self.is_compiled and max_updates > len(order)):
            marks = _unmarked(len(order))
            return self._call(slice(None), block, order, marks, self.notes, max_updates)

        def visit(group: Array) -> tuple[Array, Counts]:
            own, marks = slice(group[0], group[-1] + 1), _unmarked(len(order))
            return marks, self._call(own, block, order, marks, self.notes[own].copy(), NO_LIMIT)

        # Classes learn apart, so each core takes some. A visit counts once, whichever it moves.
        results: list[tuple[Array, Counts]] = []
        groups = np.array_split(range(classes), min(core_count(), classes))
        in_threads(groups, visit, results.append, len(groups))
        marks = np.bitwise_or.reduce([marks for marks, _ in results])
        mistakes, updates = (int(np.count_nonzero(marks & bit)) for bit in (MISTAKE, UPDATE))
        return Counts(len(order), mistakes, updates, sum(each.loss for _, each in results))

    def _call(
        self, classes: slice, block: Block, order: Array, marks: Array, notes: Array, limit: int
    ) -> Counts:
        weights, timed_updates = self.state.weights[classes], self.state.timed_updates[classes]
        rows = block.X, block.signs[classes], order
        counts = Counts(
            *self.loop(weights, timed_updates, *rows, marks, notes, self.state.visits, limit)
        )
        if not math.isfinite(counts.loss):
            raise not_finite(self.rule_name, self.data.X, notes[:, MARGIN], notes[:, AMOUNT])
        return counts


def _unmarked(visits: int) -> Array:
    return np.zeros(visits, np.uint8)


def _interpreted(visit: Any, rule: Rule) -> Callable[..., Any]:
    """The same loop in Python."""

    def checked(score: float, y: float) -> float:
        amount = rule(score, y) if math.isfinite(score) else 0.0
        if not isinstance(amount, float) and (not is_numeric(amount) or np.ndim(amount)):
            raise not_an_amount(name_of(rule), amount)
        return float(amount)

    loop = calling(visit_and_count, visit_samples=visit, rule=checked)
    return np.errstate(all="ignore")(loop)  # what is not finite gets an error of its own
