"""A level or a missing value that a stream meets late. Its indicator was 0 in all rows before."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..core.moments import EPS, Moments
from ..features.column_kinds import with_next_batch
from ..features.encoding import Encoding, Feature
from ..features.frames import Table, as_frame, is_labelled
from ..features.maps import unfitted
from ..features.purpose import Purpose
from ..scorer import LinearScorer
from ..training.history import History
from ..training.state import ColumnHistory, RuleMemory, State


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
    if new:
        _widen_state(state, len(new), scorer.weights.shape)
        state.moments = state.moments and _wider_moments(state.moments, phi.encoding, new)
        history.snapshots.items = [(k, _padded(w, len(new))) for k, w in history.snapshots.items]
    scorer = scorer.with_weights(_padded(scorer.weights, len(new)))
    scorer.phi, scorer.feature_names = replace(phi, encoding=grown), tuple(grown.feature_names)
    scorer._display = None
    return scorer


def _padded(values: np.ndarray, count: int) -> np.ndarray:
    return np.insert(values, [values.shape[-1]] * count, 0, axis=-1) if values.size else values


def _wider_moments(old: Moments, encoding: Encoding, new: list[Feature]) -> Moments:
    d = len(encoding.features)
    mean = np.insert(old.mean, [d] * len(new), 0.0)
    table = np.insert(old.table, [1 + d] * len(new), 0.0, axis=1)
    for k, each in enumerate(new, d):
        # A baseline that gets an indicator late was 1 wherever its column's others were 0.
        if [each.level] == (encoding.columns[each.column].levels or [])[:1]:
            others = np.array([x.column == each.column for x in encoding.features], float)
            mean[k] = 1 - mean[:d] @ others
            table[:, 1 + k] = table[:, 0] - table[:, 1 : 1 + d] @ others
    return Moments(old.count, mean, table, np.append(old.rounding, [EPS] * len(new)))


def _widen_state(state: State, count: int, shape: tuple[int, ...]) -> None:
    def wider(record: Any) -> Any:
        arrays = {f.name: getattr(record, f.name) for f in fields(record)}
        arrays = {name: a for name, a in arrays.items() if isinstance(a, np.ndarray)}
        return replace(record, **{name: _padded(a, count) for name, a in arrays.items()})

    if state.perceptron:
        state.perceptron = replace(wider(state.perceptron), margin=None)
    if state.columns:
        older, recent, forgotten = state.columns
        state.columns = ColumnHistory(wider(older), recent and wider(recent), forgotten)
    if state.memory:
        owner, values = state.memory
        per_weight = {k: v for k, v in values.items() if getattr(v, "shape", ()) == shape}
        padded = {k: _padded(v, count) for k, v in per_weight.items()}
        state.memory = RuleMemory(owner, values | padded)
