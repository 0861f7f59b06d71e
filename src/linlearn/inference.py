"""How sure is a weight? Its standard error: how much it would vary from one sample to the next.

    linear     the weights' covariance is σ²·(XᵀX)⁻¹, where σ² = RSS / (rows − weights)
    logistic   it is (Xᵀ·diag(p·(1 − p))·X)⁻¹, the inverse of the log-likelihood's curvature

Both hold only at the optimum of the loss with no penalty, so that is the fit which is described.
"""

from typing import Any

import numpy as np
from scipy import special

from . import losses
from .classifiers import LinearClassifier, probabilities
from .core.moments import MAX_RANK, summarise
from .estimator.covariance import Covariance, covariance_of
from .estimator.report import Fit, Summary
from .estimator.task import Task
from .losses import Array
from .objective import Objective, weighted
from .regression import LinearRegression, normal_equations
from .scorer import all_scores
from .solvers.least_squares import LeastSquares
from .solvers.optimum import DEFAULT_TOL, minimise, run_unwatched
from .support.checks import as_sample_weights, require_number, with_mean_one

# Where classes are separable, every Newton step widens some row's margin by 1 or more.
NEVER_ENDING = 0.5
NEWTON_STEPS = 8
ARRIVED, TOO_FAR = 1e-5, 10.0  # lengths of a step, in standard errors


def linear_fit(objective: Objective, sample_weight: Any, rows: float) -> Fit:
    """Least squares. σ is estimated from the same rows, so a weight over its error follows t."""
    problem = LeastSquares(objective, summarise(objective.X, objective.targets, sample_weight))
    weights, unscaled = normal_equations(problem), covariance_of(problem)
    freedom = rows - unscaled.rank
    if freedom < 1:
        raise _too_few_rows(rows, objective)
    RSS = problem.loss(weights) * problem.terms
    TSS = problem.spread_of_targets() * problem.terms  # what the best constant leaves
    variance, slopes = RSS / freedom, unscaled.rank - objective.fit_intercept
    with np.errstate(all="ignore"):  # a perfect fit has an infinite F, and a constant y has no R²
        r_squared, F = 1 - np.divide(RSS, TSS), np.divide(TSS - RSS, slopes * variance)
    measures = {"r_squared": r_squared, "residual_error": variance**0.5, "f_statistic": F}
    return Fit(weights, unscaled, variance, freedom, measures)


def logistic_fit(task: Task) -> Fit:
    """Maximum likelihood. With many rows, a weight over its error follows the normal curve."""
    objective, sample_weight = task.objective, task.sample_weight
    weights, covariance, is_maximum = reweighted_least_squares(task, task.start)
    if not is_maximum or covariance.rank < weights.size - (not objective.fit_intercept):
        # The default solver arrives from any start, and tells separation from redundant columns.
        _, outcome = run_unwatched(minimise(objective, task.start, task.columns(), DEFAULT_TOL))
        if outcome.reason != "converged":
            raise _no_maximum(outcome.reason, outcome.message)
        weights, covariance, is_maximum = reweighted_least_squares(task, outcome.weights)
        if not is_maximum and outcome.optimum is None:
            raise _no_maximum("separable")
    rows = len(objective.X) if sample_weight is None else sample_weight.sum()
    loss = objective.evaluate(weights, with_gradient=False).loss
    p = np.average(objective.targets[:, 0] > 0, weights=sample_weight)
    constant = special.entr([p, 1 - p]).sum() if objective.fit_intercept else np.log(2)
    measures = {"deviance": 2 * rows * loss, "null_deviance": 2 * rows * constant}
    return Fit(weights, covariance, 1.0, np.inf, measures, probabilities)


def reweighted_least_squares(task: Task, weights: Array) -> tuple[Array, Covariance, bool]:
    """Newton's method from near the maximum: the weights, their covariance, and if it is reached.

    Each step is least squares on slope / curvature, with the curvatures as sample weights.
    """
    X, signs, sample_weight = task.objective.X, task.objective.targets, task.sample_weight
    last = TOO_FAR
    for _ in range(NEWTON_STEPS):
        scores = all_scores(X, weights)
        curvature = losses.logistic_curvature(scores, signs)
        targets = losses.logistic_derivative(scores, signs) / curvature
        moments = summarise(X, targets, weighted(curvature[:, 0], sample_weight))
        problem = LeastSquares(task.objective, moments)
        step, covariance = -normal_equations(problem), covariance_of(problem)
        length = covariance.squared_scores(step[0]) ** 0.5  # in standard errors
        if length < ARRIVED:
            widens = weighted(signs * all_scores(X, step) > NEVER_ENDING, sample_weight)
            return weights + step, covariance, not widens.any()
        if not length < last:  # from so far away it may overshoot
            break
        weights, last = weights + step, length
    return weights, covariance, False


def summary(
    model: Any, X: Any, y: Any, *, sample_weight: Any = None, confidence: float = 0.95
) -> Summary:
    """Each weight with its standard error, p-value and interval. Print it to see the table.

    It describes the unpenalised optimum on these rows, and says so if the model's weights differ.

    Args:
        model: A fitted `LinearRegression` with one output, or `LogisticRegression` of two classes.
        X: The rows that it was fitted on.
        y: Their targets or labels.
        sample_weight: Whole numbers count rows. For regression, other weights are taken to be in
            proportion to 1 / each row's variance.
        confidence: The share of samples in which an interval holds the true value.
    """
    _require_theory(model)
    require_number("confidence", confidence)
    if confidence >= 1:
        raise ValueError(f"confidence is a share below 1, such as 0.95; got {confidence}.")
    scorer, objective = model._read(X, y, model.scorer_)
    rows = float(len(objective.X))
    notes: list[str] = []
    if sample_weight is not None:
        sample_weight = as_sample_weights(sample_weight, X)
        objective.sample_weight = with_mean_one(sample_weight)
        rows, notes = _rows_behind(sample_weight, objective.classifies)
    _require_room(objective, rows)
    if objective.classifies:
        fit = logistic_fit(Task(objective, scorer.weights.copy(), scorer, sample_weight))
    else:
        fit = linear_fit(objective, sample_weight, rows)
    notes = _why_it_differs(model, fit) + notes
    return Summary(scorer.with_weights(fit.weights), rows, confidence, notes, fit, **fit.measures)


def _require_theory(model: Any) -> None:
    if not isinstance(model, LinearRegression | LinearClassifier):
        raise TypeError(
            "summary takes an ll.LinearRegression or an ll.LogisticRegression; got "
            f"{type(model).__name__}. After a pipeline, pass its last step and the transformed X."
        )
    outputs = len(model._fitted().W)
    loss, is_regression = model._loss(outputs), isinstance(model, LinearRegression)
    if not (loss.quadratic if is_regression else loss.probabilities):
        raise ValueError(
            "Classical standard errors hold for least squares and logistic regression, and this "
            f"model has the {loss.name} loss. Refit it on resampled rows to see how it varies."
        )
    if outputs > 1:
        cure = "one column of y" if is_regression else "one class against the rest, as y == label"
        raise ValueError(f"summary describes one score, and this model has {outputs}. Fit {cure}.")


def _require_room(objective: Objective, rows: float) -> None:
    n, d = objective.X.shape
    if min(n, rows) < d + objective.fit_intercept:
        raise _too_few_rows(min(n, rows), objective)
    if d > MAX_RANK:
        raise ValueError(f"summary takes up to {MAX_RANK:,} features, and there are {d:,}.")


def _rows_behind(sample_weight: np.ndarray, classifies: bool) -> tuple[float, list[str]]:
    """How many rows the weights stand for, and a sentence that says how they were read."""
    if not (sample_weight % 1).any():
        return float(sample_weight.sum()), ["Each sample weight counts as so many separate rows."]
    if classifies:
        raise ValueError(
            "With fractions as sample weights, the logistic loss is no likelihood, and its "
            "standard errors would be wrong. Give whole numbers that count rows."
        )
    note = "The sample weights are taken to be in proportion to 1 / each row's variance."
    return float(np.count_nonzero(sample_weight)), [note]


def _why_it_differs(model: Any, fit: Fit) -> list[str]:
    strengths = model._state.strengths
    if any([model.l1, model.l2] if strengths is None else strengths):
        return [
            "The model has a penalty, which shrinks its weights, and classical errors do not hold "
            "for those. This table is of the unpenalised fit, so its weights are not the model's."
        ]
    if fit.is_close_to(model.scorer_.weights):
        return []
    return [
        "This table is of the unpenalised optimum on these rows, so its weights are not the "
        "model's. The model stopped short of that, or was fitted to other rows or row weights."
    ]


def _too_few_rows(rows: float, objective: Objective) -> ValueError:
    weights = objective.X.shape[1] + objective.fit_intercept
    return ValueError(
        f"Standard errors need more rows than weights, and there are {rows:,.0f} rows for "
        f"{weights:,}. Use fewer features, or more rows."
    )


def _no_maximum(reason: str, message: str = "") -> ValueError:
    if reason != "separable":
        return ValueError(f"The unpenalised fit has no standard errors. {message}")
    return ValueError(
        "The classes are separable, wholly or in part: some rows are told apart with no mistake. "
        "The unpenalised weights then grow for ever, and have no standard errors. Look for a "
        "feature or a rare level that occurs in only one class, and leave it out or merge it."
    )
