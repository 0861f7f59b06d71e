"""The bookkeeping around the perceptron's rule: feeding it rows, the pocket and the average."""

import math
from collections.abc import Generator, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..core.blocks import BLOCK_SIZE, row_blocks
from ..core.finite import non_finite_error
from ..core.scores import radius_squared
from ..core.threads import core_count, in_threads
from ..objective import Objective
from ..scorer import all_scores, margins
from .state import Margin, PerceptronState
from .step import Step

PER_CALL = 30_000_000  # products; compiled code cannot hear Ctrl-C, so it returns this often
POCKET_WORK = 20_000_000  # products spent on checking the pocket in an epoch, or about 8 checks
NO_LIMIT = 2**62


class Piece(NamedTuple):
    """Some rows, as the compiled loop takes them."""

    X: np.ndarray
    signs: np.ndarray
    rows: np.ndarray  # of this X, in the order of their visits
    names: Any  # the same rows' numbers in the caller's X


class Walk:
    """The state of one run of the perceptron."""

    def __init__(
        self,
        objective: Objective,
        w: np.ndarray,
        keep: str,
        watch: bool,
        state: PerceptronState | None,
    ) -> None:
        from ..core.sweep import perceptron_sweep

        self.objective, self.sweep, self.watch = objective, perceptron_sweep, watch
        self.pocket = (_count_mistakes(objective, w), w.copy()) if keep == "pocket" else None
        self.w = np.array(state.weights if state else w, order="C")
        self.timed_updates = np.zeros((len(w), w.shape[1] * (keep in ("auto", "average"))))
        self.clock = self.updates = self.unchecked = 0
        if state and state.timed_updates.shape == self.timed_updates.shape:
            self.timed_updates, self.clock = state.timed_updates.copy(), state.visits
        # A look at the pocket is a pass over X. Small data gets one after every update.
        n = len(objective.X)
        self.check_every = max(1, n // 8 // max(8, POCKET_WORK // (n * w.size)))
        self.in_order: list[Piece] = []

    def start(self) -> Step:
        if not self.w.any():  # every score is zero, and a margin of zero is a mistake
            return Step(0, 0, self.w.copy(), 0.0, len(self.objective.X))
        loss, _, mistakes = self.objective.evaluate(self.w, with_gradient=False)
        return Step(0, 0, self.w.copy(), loss, mistakes)

    def epoch(
        self, epoch: int, visits: Iterable[tuple[np.ndarray | None, bool]]
    ) -> Generator[Step, None, Step]:
        """Apply the rule to each list of rows, pausing where someone wants to see an update."""
        mistakes, loss = 0, 0.0
        for order, first_only in visits:
            for X, signs, rows, names in self._pieces(order):
                done = 0
                while done < len(rows) and not (first_only and mistakes):
                    before = self.w.copy() if self.watch else None
                    visited, wrong, cost = self._visit(X, signs, rows[done:], first_only)
                    done, mistakes, loss = done + visited, mistakes + wrong, loss + cost
                    if wrong and self.watch:
                        step = Step(self.updates, epoch, self.w.copy(), cost, mistakes, before)
                        step.rule, step.objective = "perceptron", self.objective
                        step.rows = np.array([names[done - 1]])
                        yield step
            if not mistakes:
                break
        return Step(self.updates, epoch, self.w.copy(), loss / len(self.objective.X), mistakes)

    def _visit(self, X: Any, signs: Any, rows: Any, first_only: bool) -> tuple[int, int, float]:
        """Run the compiled rule until the next pause. Returns rows visited, mistakes and loss."""
        limit = self.check_every - self.unchecked if self.pocket else NO_LIMIT
        limit = 1 if self.watch or first_only else limit
        w, erred = self.w, np.zeros(len(rows), bool)
        shared = (X, signs, rows, w, self.timed_updates, erred, self.clock, limit)
        if limit == NO_LIMIT and len(w) > 1 and len(rows) * w.size > PER_CALL // 4:
            cores = core_count()  # classes learn apart, so each core takes some
            costs: list[float] = []
            groups = np.array_split(range(len(w)), min(cores, len(w)))

            def learn(classes: np.ndarray) -> float:
                return self.sweep(*shared, int(classes[0]), int(classes[-1]) + 1)[2]

            in_threads(groups, learn, costs.append, cores)
            cost = sum(costs)
            visited, wrong = len(rows), int(np.count_nonzero(erred))
        else:
            visited, wrong, cost = self.sweep(*shared, 0, len(w))
        if not math.isfinite(cost):
            raise non_finite_error(self.objective.X)
        self.clock += visited
        self.updates += wrong
        self.unchecked += wrong
        if self.pocket and self.unchecked >= self.check_every:
            self._check_pocket()
        return visited, wrong, cost

    def _pieces(self, order: np.ndarray | None) -> Iterable[Piece]:
        if order is None and self.in_order:
            return self.in_order
        X, signs = self.objective.X, self.objective.targets
        if order is not None and len(self.in_order) == 1:
            return [Piece(*self.in_order[0][:2], order.view(np.uintp), order)]
        dtype = X.dtype if X.dtype in (np.uint8, np.float32) else np.float64
        as_it_is = X.flags.c_contiguous and X.dtype == dtype
        size = min(PER_CALL // len(self.w), 2**16 * X.shape[1]) if as_it_is else 4 * BLOCK_SIZE
        parts = row_blocks(len(X), X.shape[1], size)
        counting = np.arange(parts[0].stop, dtype=np.uintp)

        def piece(rows: Any, names: Any) -> Piece:
            block = np.ascontiguousarray(X[rows], dtype).view()
            block.flags.writeable = False  # one compiled version then serves memory maps too
            return Piece(block, np.ascontiguousarray(signs[rows]), counting[: len(block)], names)

        if order is not None and len(parts) > 1:
            if not as_it_is:
                return (piece(order[part], order[part]) for part in parts)
            whole = piece(slice(None), None)
            return [Piece(*whole[:2], order[part].view(np.uintp), order[part]) for part in parts]
        pieces = (piece(part, range(part.start, part.stop)) for part in parts)
        if not as_it_is and len(parts) > 1:
            return pieces  # copies, so they are made one at a time
        self.in_order = list(pieces)
        return self._pieces(order)

    def _check_pocket(self) -> None:
        assert self.pocket
        self.unchecked = 0
        if (count := _count_mistakes(self.objective, self.w)) < self.pocket[0]:
            self.pocket = count, self.w.copy()

    def kept(self) -> dict[str, np.ndarray]:
        """The weights that a run can end with."""
        weights = {"last": self.w}
        if self.timed_updates.size and self.clock:
            weights["average"] = self.w - self.timed_updates / self.clock
        if self.pocket:
            self._check_pocket()
            weights["pocket"] = self.pocket[1]
        return weights

    def state(self) -> PerceptronState:
        return PerceptronState(self.w, self.timed_updates, self.clock)


def _count_mistakes(objective: Objective, weights: np.ndarray) -> int:
    return int(np.count_nonzero(margins(all_scores(objective.X, weights), objective.targets) <= 0))


def fewest_mistakes(objective: Objective, candidates: dict[str, np.ndarray]) -> str:
    """The name of the best weights, the first if they tie, judged on a few thousand rows."""
    sample = objective.subset(slice(None, None, len(objective.X) // 4000 | 1))
    return min(candidates, key=lambda name: _count_mistakes(sample, candidates[name]))


def margin_and_bound(objective: Objective, w: np.ndarray) -> Margin:
    """γ and (R/γ)². With several classes, the smallest γ and the sum of their bounds."""
    closest = np.full(len(w), np.inf)
    for rows in row_blocks(*objective.X.shape):
        _, scores, signs, _ = objective.batch(w, rows)
        closest = np.minimum(closest, (signs * scores).min(axis=0))
    gamma = np.maximum(closest / np.sqrt(np.vecdot(w, w)), 1e-100)
    return Margin(float(gamma.min()), float((radius_squared(objective.X) / gamma**2).sum()))
