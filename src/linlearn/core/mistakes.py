"""The bookkeeping around the perceptron's rule: feeding it rows, the pocket and the average."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .blocks import BLOCK_SIZE, row_blocks
from .checks import non_finite_error
from .objective import Objective
from .scores import all_scores, block_scores, margins
from .step import Step

PER_CALL = 4_000_000  # numbers; compiled code cannot hear Ctrl-C, so it returns this often
POCKET_WORK = 20_000_000  # products spent on checking the pocket in one epoch, or 8 checks


@dataclass(slots=True)
class Walk:
    """The state of one run of the perceptron."""

    objective: Objective
    sweep: Any
    w: np.ndarray
    timed_updates: np.ndarray  # see perceptron_sweep; empty if no average is wanted
    pocket: tuple[int, np.ndarray] | None  # the fewest mistakes so far, and those weights
    watch: bool
    clock: int  # samples visited
    in_order: list[Any]
    updates: int = 0
    check_every: int = 1  # updates between looks at the pocket

    @classmethod
    def begin(
        cls, objective: Objective, w: np.ndarray, keep: str, watch: bool, state: dict[str, Any]
    ) -> "Walk":
        from .sweep import perceptron_sweep

        pocket = (_count_mistakes(objective, w), w.copy()) if keep == "pocket" else None
        timed, clock = np.zeros((len(w) * (keep in ("auto", "average")), w.shape[1])), 0
        if len(state.get("timed_updates", ())) and len(timed):
            timed, clock = state["timed_updates"].copy(), int(state["clock"])
        w = np.array(state.get("last", w), order="C")
        return cls(objective, perceptron_sweep, w, timed, pocket, watch, clock, [])

    def start(self) -> Step:
        if not self.w.any():  # every score is zero, and a margin of zero is a mistake
            return Step(0, 0, self.w.copy(), 0.0, len(self.objective.X))
        loss, _, mistakes = self.objective.evaluate(self.w, with_gradient=False)
        return Step(0, 0, self.w.copy(), loss, mistakes)

    def epoch(
        self, epoch: int, visits: Iterable[tuple[np.ndarray | None, bool]]
    ) -> Generator[Step, None, Step]:
        """Apply the rule to each list of rows, pausing where someone wants to see an update."""
        w, mistakes, loss = self.w, 0, 0.0
        for order, first_only in visits:
            pause = 1 if self.watch or first_only else self.check_every if self.pocket else -1
            for X, signs, rows, names in self._pieces(order):
                done = 0
                while done < len(rows) and not (first_only and mistakes):
                    before = w.copy() if self.watch else None
                    limit = pause - mistakes % pause if pause > 0 else pause
                    visited, wrong, cost = self.sweep(
                        X, signs, rows[done:], w, self.timed_updates, self.clock, limit
                    )
                    if not math.isfinite(cost):
                        raise non_finite_error(self.objective.X)
                    done, mistakes, loss = done + visited, mistakes + wrong, loss + cost
                    self.clock, self.updates = self.clock + visited, self.updates + wrong
                    if wrong and self.pocket and mistakes % self.check_every == 0:
                        self._check_pocket()
                    if wrong and self.watch:
                        step = Step(self.updates, epoch, w.copy(), cost, mistakes, before)
                        step.rule, step.objective = "perceptron", self.objective
                        step.rows = np.array([names[done - 1]])
                        yield step
            if not mistakes:
                break
        if self.pocket and mistakes % self.check_every:
            self._check_pocket()
        return Step(self.updates, epoch, w.copy(), loss / len(self.objective.X), mistakes)

    def _pieces(self, order: np.ndarray | None) -> Iterable[tuple[Any, Any, Any, Any]]:
        """X and the signs as the compiled loop takes them, rows to visit, and their numbers."""
        if self.in_order and order is None:
            return self.in_order
        if len(self.in_order) == 1:
            return [(*self.in_order[0][:2], order, order)]
        X, signs = self.objective.X, self.objective.targets
        direct = X.flags.c_contiguous and X.dtype in (np.uint8, np.float32, np.float64)
        parts = row_blocks(*X.shape, size=PER_CALL // len(self.w) if direct else BLOCK_SIZE)
        counting = np.arange(parts[0].stop)

        def piece(rows: Any, names: Any) -> tuple[Any, Any, Any, Any]:
            block = np.ascontiguousarray(X[rows], np.uint8 if X.dtype == np.uint8 else None)
            block = (block if direct or block.dtype == np.uint8 else block.astype(float)).view()
            block.flags.writeable = False  # one compiled version then serves memory maps too
            return block, np.ascontiguousarray(signs[rows]), counting[: len(block)], names

        if order is not None and len(parts) > 1:
            if direct:
                whole = piece(slice(None), None)[:2]
                return [(*whole, order[part], order[part]) for part in parts]
            return (piece(order[part], order[part]) for part in parts)
        pieces = (piece(part, range(part.start, part.stop)) for part in parts)
        if not direct and len(parts) > 1:
            return pieces  # copies, so they are made one at a time
        self.in_order = list(pieces)
        return self._pieces(order)

    def _check_pocket(self) -> None:
        assert self.pocket
        if (count := _count_mistakes(self.objective, self.w)) < self.pocket[0]:
            self.pocket = count, self.w.copy()

    def kept(self) -> dict[str, np.ndarray]:
        """The weights that a run can end with."""
        weights = {"last": self.w}
        if len(self.timed_updates):
            weights["average"] = self.w - self.timed_updates / self.clock
        if self.pocket:
            weights["pocket"] = self.pocket[1]
        return weights

    def state(self) -> dict[str, np.ndarray]:
        return {"last": self.w, "timed_updates": self.timed_updates, "clock": np.array(self.clock)}

    def __post_init__(self) -> None:
        # A look at the pocket is a pass over X. Small data gets one after every update.
        n = len(self.objective.X)
        looks = max(8, POCKET_WORK // (n * self.w.size))
        self.check_every = max(1, n // 8 // looks)


def _count_mistakes(objective: Objective, weights: np.ndarray) -> int:
    return int(np.count_nonzero(margins(all_scores(objective.X, weights), objective.targets) <= 0))


def fewest_mistakes(objective: Objective, candidates: dict[str, np.ndarray]) -> str:
    """The name of the best weights, the first if they tie, judged on a few thousand rows."""
    sample = objective.subset(slice(None, None, len(objective.X) // 4000 | 1))
    return min(candidates, key=lambda name: _count_mistakes(sample, candidates[name]))


def margin_and_bound(objective: Objective, w: np.ndarray) -> np.ndarray:
    """γ and (R/γ)². With several classes, the smallest γ and the sum of their bounds."""
    closest, radius_squared = np.full(len(w), np.inf), 0.0
    for rows in row_blocks(*objective.X.shape):
        X = objective.X[rows].astype(np.float64, copy=False)
        closest = np.minimum(closest, (objective.targets[rows] * block_scores(X, w)).min(axis=0))
        radius_squared = max(radius_squared, 1 + np.vecdot(X, X).max())
    gamma = np.maximum(closest / np.sqrt(np.vecdot(w, w)), 1e-100)
    return np.array([gamma.min(), (radius_squared / gamma**2).sum()])
