"""What a fitted model keeps besides its weights: what partial_fit needs, and what fit chose."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.columns import ColumnStatistics
from ..core.moments import Moments
from .penalty_path import PenaltyPath


class Margin(NamedTuple):
    gamma: float  # γ = min y·(w·[1, x]) / ‖w‖
    mistake_bound: float  # (R/γ)²


@dataclass
class PerceptronState:
    weights: np.ndarray  # the last ones, whichever the model ends with
    timed_updates: np.ndarray  # Σ t·update, for an update at visit t; empty if no average is kept
    visits: int = 0
    margin: Margin | None = None  # if the weights separate the classes

    @staticmethod
    def resume(
        earlier: "PerceptronState | None", start: np.ndarray, averages: bool
    ) -> "PerceptronState":
        """A state to train on: a copy of the earlier one, or else the starting weights."""
        timed_updates, visits = np.zeros((len(start), start.shape[1] * averages)), 0
        if earlier and earlier.timed_updates.shape == timed_updates.shape:
            timed_updates, visits = earlier.timed_updates.copy(), earlier.visits
        return PerceptronState(
            (earlier.weights if earlier else start).copy(), timed_updates, visits
        )


class ColumnHistory(NamedTuple):
    """The column statistics of a stream, in two parts, so that its start can be forgotten."""

    older: ColumnStatistics
    recent: ColumnStatistics | None = None
    forgotten: float = 0.0  # the number of rows before the older ones


class RuleMemory(NamedTuple):
    owner: str  # the rule's name, and its kind of rate
    values: dict[str, Any]


@dataclass
class State:
    """Training replaces these parts and never changes them, so a failed call loses nothing."""

    perceptron: PerceptronState | None = None
    moments: Moments | None = None  # of all the rows that a regression has seen
    columns: ColumnHistory | None = None
    memory: RuleMemory | None = None  # of gradient descent's rule
    class_counts: np.ndarray | None = None  # of a stream's earlier rows, and of its latest
    strengths: np.ndarray | None = None  # l1 and l2; NaN where each column has its own
    path: PenaltyPath | None = None  # if cross-validation chose one of them
    delta: np.ndarray | None = None  # Huber's threshold, for each output
    support: np.ndarray | None = None  # the rows that are an SVM's support vectors
