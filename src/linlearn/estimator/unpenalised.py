"""A fitted model's problem as it would be with no penalty, which is what `summary` describes."""

from copy import copy
from typing import Any

import numpy as np

from ..features.phi import for_another_purpose
from ..support.checks import with_mean_one
from .start import starting_weights
from .task import Task


def unpenalised_task(model: Any, X: Any, y: Any, sample_weight: Any) -> Task:
    """Its categories have baselines. It starts from weights that give the model's own scores."""
    scorer, objective = model._read(X, y, model.scorer_)
    objective.sample_weight = with_mean_one(sample_weight)
    if scorer.phi and scorer.phi.depends_on_purpose and not scorer.recipe:
        purpose = copy(model).set_params(l1=0.0, l2=0.0, learning_rate="auto")._purpose()
        purpose = purpose._replace(sample_weight=objective.sample_weight)
        phi, features, names = for_another_purpose(scorer.phi, X, purpose)
        if tuple(names) != scorer.feature_names:
            scorer = scorer.with_weights(np.zeros((1, 1 + len(names))))
            scorer.phi, scorer.feature_names, scorer._display = phi, tuple(names), None
            objective.X = features
    return Task(objective, starting_weights(model, scorer, objective, X), scorer, sample_weight)
