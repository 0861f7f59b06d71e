"""A level or a missing value that a stream meets late. Its indicator was 0 in all rows before."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..core.moments import EPS, Moments
from ..features.column_kinds import with_next_batch
from ..features.encoding import Encoding
from ..features.frames import Table, as_frame, is_labelled
from ..features.maps import unfitted
from ..features.purpose import Purpose
from ..scorer import LinearScorer
from ..training.history import History
from ..training.state import ColumnHistory, PerceptronState, RuleMemory, State


def follow_phi(
    X: Any, scorer: LinearScorer, setting: Any, purpose: Purpose, state: State, history: History
) -> LinearScorer:
    """A scorer with a zero weight for each new indicator. State and history get them too."""
    phi = scorer.phi
    if (phi and phi.feature_map) != (None if setting is None else unfitted(setting)):
        raise ValueError("feature_map has changed since the first batch. Start again, with fit.")
    if not (phi and phi.encoding) or (phi.encoding.changes_nothing and not is_labelled(X)):
        return scorer
    grown = with_next_batch(phi.encoding, Table(as_frame(X)[0]), purpose.is_penalised)
    new = grown.features[len(phi.encoding.features) :]
    if phi.feature_map:  # its features are fixed, so a new missing value is only filled
        for each in (each for each in new if each.level):
            raise ValueError(
                f"Column {grown.names[each.column]!r} holds {each.level!r}, which the first batch "
                "did not, and a feature map cannot add features later. Start again with every "
                "level declared: pd.Categorical(column, categories=[...])."
            )
        return scorer

    def widened(
        values: np.ndarray, at: int = len(phi.encoding.features) + 1, value: float = 0.0
    ) -> np.ndarray:
        return np.insert(values, [at] * len(new), value, axis=-1) if values.size else values

    if new:
        _widen_state(state, widened, scorer.weights.shape)
        _recall_baselines(state.moments, phi.encoding, grown)
        history.snapshots.items = [(epoch, widened(w)) for epoch, w in history.snapshots.items]
    scorer = scorer.with_weights(widened(scorer.weights))
    scorer.phi, scorer.feature_names = replace(phi, encoding=grown), tuple(grown.feature_names)
    scorer._display = None
    return scorer


def _recall_baselines(moments: Moments | None, old: Encoding, grown: Encoding) -> None:
    """A baseline that gets an indicator late was 1 wherever its column's others were 0."""
    for k, each in list(enumerate(grown.features))[len(old.features) :]:
        if moments and [each.level] == (old.columns[each.column].levels or [])[:1]:
            others = np.array([x.column == each.column for x in old.features], float)
            moments.mean[k] = 1 - moments.mean[: len(others)] @ others
            moments.table[:, 1 + k] = moments.table[:, : 1 + len(others)] @ np.append(1, -others)


def _widen_state(state: State, widened: Any, shape: tuple[int, ...]) -> None:
    d = shape[1] - 1  # where the new features go, in what has no bias before them

    def statistics(old: Any) -> Any:
        arrays = {f.name: v for f in fields(old) if np.ndim(v := getattr(old, f.name))}
        return replace(old, **{name: widened(values, d) for name, values in arrays.items()})

    if run := state.perceptron:
        state.perceptron = PerceptronState(
            widened(run.weights), widened(run.timed_updates), run.visits
        )
    if old := state.moments:
        rounding = widened(old.rounding, d, EPS)
        state.moments = Moments(old.count, widened(old.mean, d), widened(old.table), rounding)
    if state.columns:
        older, recent, forgotten = state.columns
        state.columns = ColumnHistory(statistics(older), recent and statistics(recent), forgotten)
    if state.memory:
        owner, values = state.memory
        values = {
            k: widened(v) if getattr(v, "shape", ()) == shape else v for k, v in values.items()
        }
        state.memory = RuleMemory(owner, values)
