"""The weights to start from, which may come from a model with other classes or features."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import losses
from ..core.moments import summarise
from ..objective import Objective
from ..scorer import LinearScorer, all_scores
from ..support.tagged import in_order


def starting_weights(
    init: Any, scorer: LinearScorer, objective: Objective, X: Any = None
) -> np.ndarray:
    """A copy of the weights of `init`, or else of the scorer's. X is the rows before φ."""
    start = (scorer.weights if init is None else _matched(init, scorer, objective, X)).copy()
    start[:, 0] *= objective.fit_intercept
    return start


def _matched(init: Any, scorer: LinearScorer, objective: Objective, X: Any) -> np.ndarray:
    """The weights of `init`, with rows and columns matched to the data's by name."""
    init = getattr(init, "scorer_", init)
    if not isinstance(init, LinearScorer):
        raise TypeError("init must be an ll.LinearScorer(W, b) or a fitted model.")
    weights = init.weights
    if init.labels is not None and scorer.labels is not None:
        theirs, ours = init.labels.tolist(), scorer.labels.tolist()
        if len(ours) == len(weights) == 2:  # only the difference of two scores matters
            weights = weights[1:] - weights[:1]
        if set(theirs) == set(ours) and theirs != ours:
            weights = -weights if len(ours) == 2 else weights[[theirs.index(c) for c in ours]]
    # Another penalty or other rows may have given its φ other baselines or origins.
    if init.phi and scorer.phi and X is not None and init.feature_names != scorer.feature_names:
        return _with_scores(all_scores(init.rows(X)[0], weights), scorer, objective)
    _require_shape(weights, scorer)
    if init.feature_names and scorer.feature_names:
        W = in_order(weights[:, 1:], scorer.feature_names, init.feature_names)
        weights = np.hstack([weights[:, :1], W])
    return weights


def _with_scores(scores: np.ndarray, scorer: LinearScorer, objective: Objective) -> np.ndarray:
    """The weights that come nearest to these scores: one Newton step of least squares from zero."""
    from ..solvers.least_squares import LeastSquares  # it loads SciPy

    zeros = np.zeros((scores.shape[1], scorer.weights.shape[1]))
    _require_shape(zeros, scorer)
    squares = replace(objective, loss=losses.SQUARED, targets=scores)
    problem = LeastSquares(squares, summarise(objective.X, scores))
    return -problem.precondition(problem.evaluate(zeros).gradient)


def _require_shape(weights: np.ndarray, scorer: LinearScorer) -> None:
    if weights.shape != scorer.weights.shape:
        raise ValueError(
            f"init has W of shape {weights[:, 1:].shape}, but this data needs {scorer.W.shape}."
        )
