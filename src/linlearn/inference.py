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
from .estimator.covariance import Covariance, covariance_of, spans_a_constant
from .estimator.report import Fit, Summary
from .estimator.task import Task
from .estimator.unpenalised import unpenalised_task
from .losses import Array
from .objective import Objective, weighted
from .regression import LinearRegression, normal_equations
from .scorer import all_scores
from .solvers.least_squares import LeastSquares
from .solvers.optimum import DEFAULT_TOL, minimise, run_unwatched
from .support.checks import as_sample_weights, require_number

# Where classes are separable, every Newton step widens some row's margin by 1 or more.
NEVER_ENDING = 0.5
CERTAIN = 20  # a margin at which a row's curvature is all but zero
NEWTON_STEPS = 40
ARRIVED, TOO_FAR = 1e-5, 10.0  # lengths of a step, in standard errors


def linear_fit(objective: Objective, sample_weight: Any, rows: float) -> Fit:
    """Least squares. σ is estimated from the same rows, so a weight over its error follows t."""
    problem = LeastSquares(objective, summarise(objective.X, objective.targets, sample_weight))
    weights, unscaled = normal_equations(problem), covariance_of(problem)
    freedom = rows - unscaled.rank
    if freedom < 1:
        raise _too_few_rows(rows, objective)
    RSS = problem.loss(weights) * problem.terms
    variance = RSS / freedom
    TSS = problem.spread_of_targets() * problem.terms  # what a bias alone leaves, or else zero
    if (has_constant := spans_a_constant(problem)) and not objective.fit_intercept:
        TSS = float(np.square(problem.targets[1:]).sum())
    slopes = unscaled.rank - has_constant
    with np.errstate(all="ignore"):  # a perfect fit has an infinite F, and a constant y has no R²
        r_squared, F = 1 - np.divide(RSS, TSS), np.divide(TSS - RSS, slopes * variance)
    measures = {"r_squared": r_squared, "residual_error": variance**0.5, "f_statistic": F}
    return Fit(weights, unscaled, variance, freedom, measures, is_centred=has_constant)


def logistic_fit(task: Task) -> Fit:
    """Maximum likelihood. With many rows, a weight over its error follows the normal curve."""
    objective, sample_weight = task.objective, task.sample_weight
    weights, covariance, widening = reweighted_least_squares(objective, task.start, sample_weight)
    infinite = np.zeros(weights.size, bool)
    is_full_rank = covariance.rank == weights.size - (not objective.fit_intercept)
    if widening is None or widening.any() or not is_full_rank:
        # The default solver arrives from any start, and tells separation from redundant columns.
        _, outcome = run_unwatched(minimise(objective, task.start, task.columns(), DEFAULT_TOL))
        if outcome.reason not in ("converged", "separable"):
            raise ValueError(f"The unpenalised fit has no standard errors. {outcome.message}")
        if outcome.reason == "converged" and outcome.optimum is not None:
            weights, covariance, _ = reweighted_least_squares(
                objective, outcome.weights, sample_weight
            )
        else:
            weights, covariance, infinite = without_separated_rows(task, outcome.weights)
    rows = len(objective.X) if sample_weight is None else sample_weight.sum()
    loss = objective.evaluate(weights, with_gradient=False).loss
    p = np.average(objective.targets[:, 0] > 0, weights=sample_weight)
    has_constant = objective.fit_intercept or spans_a_constant(_unweighted(task))
    constant = special.entr([p, 1 - p]).sum() if has_constant else np.log(2)
    measures = {"deviance": 2 * rows * loss, "null_deviance": 2 * rows * constant}
    return Fit(weights, covariance, 1.0, np.inf, measures, probabilities, infinite=infinite)


def reweighted_least_squares(
    objective: Objective, weights: Array, sample_weight: Any
) -> tuple[Array, Covariance, Array | None]:
    """Newton's method from near the maximum: the weights and their covariance.

    Each step is least squares on slope / curvature, with the curvatures as sample weights. The
    third result marks the rows whose margins still grow at the end. It is None if there is no end.
    """
    X, signs = objective.X, objective.targets
    last = TOO_FAR
    for _ in range(NEWTON_STEPS):
        scores = all_scores(X, weights)
        curvature = losses.logistic_curvature(scores, signs)
        targets = losses.logistic_derivative(scores, signs) / curvature
        moments = summarise(X, targets, weighted(curvature[:, 0], sample_weight))
        problem = LeastSquares(objective, moments)
        step, covariance = -normal_equations(problem), covariance_of(problem)
        length = covariance.squared_scores(step[0]) ** 0.5  # in standard errors
        if length < ARRIVED:
            widens = weighted(signs * all_scores(X, step) > NEVER_ENDING, sample_weight)
            return weights + step, covariance, widens[:, 0] > 0
        if not length < last:  # from so far away it may overshoot
            break
        weights, last = weights + step, length
    return weights, covariance, None


def without_separated_rows(task: Task, weights: Array) -> tuple[Array, Covariance, Array]:
    """Some rows, such as all those of a rare level, may be told apart with no mistake.

    The weights that do so grow for ever, and those rows then say nothing about the other weights.
    The third result marks the weights in [b | w] that only such rows decide.
    """
    objective = task.objective
    kept = weighted(np.ones(len(objective.X)), task.sample_weight)
    while True:
        kept = kept * (objective.targets * all_scores(objective.X, weights) < CERTAIN)[:, 0]
        if np.count_nonzero(kept) <= weights.size:
            raise _separable()
        fitted, covariance, widening = reweighted_least_squares(objective, weights, kept)
        if widening is None:
            raise _separable()
        if not widening.any():
            break
        weights, kept = fitted, kept * ~widening
    of_all = covariance_of(_unweighted(task))
    infinite = np.isnan(covariance.of_weights()) & ~np.isnan(of_all.of_weights())
    infinite[1 + np.setdiff1d(covariance.constant, of_all.constant)] = True  # even if dependent
    return fitted, covariance, infinite


def _unweighted(task: Task) -> LeastSquares:
    """The columns, with no curvatures as weights."""
    X, y = task.objective.X, task.objective.targets.astype(float)
    return LeastSquares(task.objective, summarise(X, y, task.sample_weight))


def summary(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    counts: bool = False,
    confidence: float = 0.95,
) -> Summary:
    """Each weight with its standard error, p-value and interval. Print it to see the table.

    It describes the unpenalised optimum on these rows, and says so if the model's weights differ.

    Args:
        model: A fitted `LinearRegression` with one output, or `LogisticRegression` of two classes.
        X: The rows that it was fitted on.
        y: Their targets or labels.
        sample_weight: For regression, weights in proportion to 1 / each row's variance.
        counts: If True, each sample weight is instead the number of times that its row occurred.
        confidence: The share of samples in which an interval holds the true value.
    """
    _require_theory(model)
    require_number("confidence", confidence)
    if confidence >= 1:
        raise ValueError(f"confidence is a share below 1, such as 0.95; got {confidence}.")
    if sample_weight is not None:
        sample_weight = as_sample_weights(sample_weight, X)
    task = unpenalised_task(model, X, y, sample_weight)
    scorer, objective = task.scorer, task.objective
    rows, notes = _rows_behind(objective, sample_weight, counts)
    _require_room(objective, rows)
    fit = logistic_fit(task) if objective.classifies else linear_fit(objective, sample_weight, rows)
    notes = _why_it_differs(model, fit, task.start) + notes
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


def _rows_behind(objective: Objective, sample_weight: Any, counts: bool) -> tuple[float, list[str]]:
    """How many rows the weights stand for, and a sentence that says how they were read."""
    if sample_weight is None:
        return float(len(objective.X)), []
    if counts and not (sample_weight % 1).any():
        return float(sample_weight.sum()), ["Each sample weight counts as so many separate rows."]
    if counts:
        raise ValueError("With counts=True, each sample weight must be a whole number of rows.")
    if objective.classifies:
        raise ValueError(
            "Unless sample weights count rows, the logistic loss is no likelihood, and its "
            "standard errors would be wrong. If they do count rows, pass counts=True."
        )
    note = "The sample weights are taken to be in proportion to 1 / each row's variance."
    note += " If they count repeated rows, pass counts=True."
    return float(np.count_nonzero(sample_weight)), [note]


def _why_it_differs(model: Any, fit: Fit, weights: Array) -> list[str]:
    strengths = model._state.strengths
    if any([model.l1, model.l2] if strengths is None else strengths):
        return [
            "The model has a penalty, which shrinks its weights, and classical errors do not hold "
            "for those. This table is of the unpenalised fit, so its weights are not the model's."
        ]
    if fit.is_close_to(weights):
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


def _separable() -> ValueError:
    return ValueError(
        "The classes are separable, wholly or nearly so: the rows are told apart with hardly a "
        "mistake. The unpenalised weights then grow for ever, and have no standard errors. Look "
        "for a feature that gives the class away, or use fewer features or more rows."
    )
