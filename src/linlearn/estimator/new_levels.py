"""A level or a gap that a stream meets late. Its indicator was 0 in all the rows before."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.moments import EPS, Moments
from ..features.frames import Table, as_frame, is_labelled
from ..scorer import LinearScorer
from ..training.history import History
from ..training.state import ColumnHistory, PerceptronState, RuleMemory, State


def follow_levels(X: Any, scorer: LinearScorer, state: State, history: History) -> LinearScorer:
    """A scorer with a zero weight for each new indicator. State and history get them too."""
    encoding = scorer.phi and scorer.phi.encoding
    if not encoding or (encoding.changes_nothing and not is_labelled(X)):
        return scorer
    grown = encoding.with_new_levels(Table(as_frame(X)[0]))
    pairs = list(zip(encoding.used, grown.used))
    if scorer.phi.feature_map:  # its features are fixed; a new gap is only filled
        for old, new in pairs:
            if old.levels != new.levels:
                raise ValueError(
                    f"Column {old.name!r} holds {new.levels[len(old.levels)]!r}, which the first "
                    "batch did not, and a feature map cannot add features later. Start again with "
                    "every level declared: pd.Categorical(column, categories=[...])."
                )
        return scorer
    if grown == encoding:
        return scorer
    is_new = np.array(
        [x not in had for old, new in pairs for had in [{*old.features}] for x in new.features]
    )
    places = np.flatnonzero(is_new) - np.arange(is_new.sum())

    def widened(values: np.ndarray, skipped: int = 1, value: float = 0.0) -> np.ndarray:
        """With the new features' columns. The bias comes before them, unless none is `skipped`."""
        return np.insert(values, places + skipped, value, axis=-1) if values.size else values

    _widen_state(state, widened, scorer.weights.shape)
    history.snapshots.items = [(epoch, widened(w)) for epoch, w in history.snapshots.items]
    scorer = scorer.with_weights(widened(scorer.weights))
    scorer.phi, scorer.feature_names = replace(scorer.phi, encoding=grown), tuple(grown.features)
    scorer._display = None
    return scorer


def _widen_state(state: State, widened: Any, shape: tuple[int, ...]) -> None:
    def statistics(old: Any) -> Any:
        arrays = {f.name: v for f in fields(ColumnStatistics) if np.ndim(v := getattr(old, f.name))}
        return replace(old, **{name: widened(values, 0) for name, values in arrays.items()})

    if run := state.perceptron:
        state.perceptron = PerceptronState(
            widened(run.weights), widened(run.timed_updates), run.visits
        )
    if old := state.moments:
        rounding = widened(old.rounding, 0, EPS)
        state.moments = Moments(old.count, widened(old.mean, 0), widened(old.table), rounding)
    if state.columns:
        older, recent, forgotten = state.columns
        state.columns = ColumnHistory(statistics(older), recent and statistics(recent), forgotten)
    if state.memory:
        owner, values = state.memory
        values = {
            k: widened(v) if getattr(v, "shape", ()) == shape else v for k, v in values.items()
        }
        state.memory = RuleMemory(owner, values)
