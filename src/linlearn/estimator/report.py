"""What `ll.summary` returns: tests and intervals from the standard errors, and their printing."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..core.blocks import row_blocks
from ..core.sparse import dense
from ..losses import Array, sigmoid
from ..scorer import LinearScorer, all_scores
from ..support.checks import require_choice
from ..support.equations import feature_name, listed, number
from .covariance import Covariance

# Two fits are the same if they differ by this share of a standard error, or of the scores.
SAME_FIT, ROUNDING = 0.05, 1e-9
EXACT = 1e-14  # of the scores: smaller residuals are rounding
MAX_LINES, WIDTH = 200, 100  # of a printed table, and of the sentences under it


class Fit(NamedTuple):
    weights: Array
    covariance: Covariance
    variance: float  # σ², by which the covariance is multiplied
    freedom: float  # the degrees of freedom of Student's t; with infinitely many, it is normal
    measures: dict[str, Any]
    probabilities: Callable[[Array], Array] | None = None  # of the classes, from the scores
    is_centred: bool = True  # whether R² compares with the mean of y, or else with zero
    infinite: Any = False  # for each of [b | w], whether it has no finite best value

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only the rounding of the scores."""
        mean_square = self.covariance.squared_scores(self.weights[0]) / self.covariance.count
        return self.freedom < np.inf and self.variance <= EXACT**2 * mean_square

    def is_close_to(self, weights: Array) -> bool:
        squares = self.covariance.squared_scores
        allowed = SAME_FIT**2 * self.variance + ROUNDING**2 * squares(self.weights[0])
        return squares(weights[0] - self.weights[0]) <= allowed


@dataclass(repr=False, eq=False)
class Summary:
    """A fit with its standard errors. Print it, or read its `table`.

    Attributes:
        scorer: The unpenalised fit that is described.
        rows: How many rows it rests on.
        confidence: That of the intervals.
        notes: Sentences on how this fit differs from the model, and on sample weights.
        r_squared: For regression, the share of y's variance that is explained. With no bias
            and no constant among the features, it is the share of y's mean square.
        residual_error: For regression, the estimate of the noise's standard deviation, σ.
        f_statistic: For regression, the test of whether any feature helps at all.
        deviance: For logistic regression, −2 times the log-likelihood.
        null_deviance: The same, for a model with no features.
    """

    scorer: LinearScorer
    rows: float
    confidence: float
    notes: list[str]
    _fit: Fit
    r_squared: float | None = None
    residual_error: float | None = None
    f_statistic: float | None = None
    deviance: float | None = None
    null_deviance: float | None = None

    @cached_property
    def table(self) -> Any:
        """A DataFrame of weight, standard_error, statistic, p_value, low and high; the bias first.

        A weight that the data does not decide has NaN in all but the first, and one with no
        finite value has NaN there too.
        """
        import pandas as pd

        return pd.DataFrame(self._columns(), index=self._names())

    @property
    def redundant(self) -> list[str]:
        """The features that are constant, or combinations of each other."""
        covariance = self._fit.covariance
        columns = self._finite(np.union1d(covariance.constant, covariance.dependent))
        return [feature_name(self.scorer.feature_names, j) for j in columns]

    @property
    def infinite(self) -> list[str]:
        """The features that separate some rows with no mistake, and so have no finite weight."""
        return [feature_name(self.scorer.feature_names, j) for j in self._infinite_columns]

    @property
    def _infinite_columns(self) -> Array:
        return np.flatnonzero(np.atleast_1d(self._fit.infinite)[1:])

    def _finite(self, columns: Array) -> Array:
        return np.setdiff1d(columns, self._infinite_columns)

    def interval(self, X: Any, kind: str = "mean") -> Array:
        """The low and the high end for each row of X: (rows, 2).

        Args:
            X: Raw rows, as `predict` takes them.
            kind: "mean" is for the mean of y at such rows, and for logistic regression the
                probability of the second class. "new" is for one new row's y, noise included.
        """
        require_choice("kind", kind, ("mean", "new"))
        is_logistic, fit = self.scorer.labels is not None, self._fit
        if kind == "new" and is_logistic:
            raise ValueError('A new row has a label, and no interval. Use kind="mean".')
        rows = self.scorer.rows(X, "the summary")[0]
        scores = all_scores(rows, fit.weights)
        parts = [fit.covariance.of_scores(dense(rows[part])) for part in row_blocks(*rows.shape)]
        error = np.sqrt(fit.variance * (np.concatenate(parts) + (kind == "new")))
        ends = scores + np.outer(error, [-1, 1]) * self._reach()
        return sigmoid(ends) if is_logistic else ends

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        """`predict_proba(X)`: for logistic regression, each class's probability by this fit."""
        if self._fit.probabilities is None:
            raise AttributeError("A linear regression gives no probabilities. Use scorer.predict.")
        return partial(self.scorer.scores, then=self._fit.probabilities)

    def _reach(self) -> float:
        """How many standard errors an interval reaches to each side: about 2, for 95%."""
        return float(special.stdtrit(self._fit.freedom, (1 + self.confidence) / 2))

    def _columns(self) -> dict[str, Array]:
        fit, shown = self._fit, slice(1 - self._fit.covariance.has_bias, None)
        weight = np.where(fit.infinite, np.nan, fit.weights[0])[shown]
        error = np.sqrt(fit.variance * fit.covariance.of_weights()[shown])
        statistic = weight / (error * np.nan if fit.is_exact else error)
        return {
            "weight": weight,
            "standard_error": error,
            "statistic": statistic,
            "p_value": 2 * special.stdtr(fit.freedom, -np.abs(statistic)),
            "low": weight - self._reach() * error,
            "high": weight + self._reach() * error,
        }

    def _names(self) -> list[str]:
        scorer = self.scorer
        names = [feature_name(scorer.feature_names, j) for j in range(scorer.W.shape[1])]
        return ["bias"] * self._fit.covariance.has_bias + names

    def __repr__(self) -> str:
        scorer, level = self.scorer, f"{100 * self.confidence:g}%"
        if scorer.labels is None:
            title, letter, what = "Linear", "t", scorer.score_names[0]
            fit = (
                f"{'uncentred ' * (not self._fit.is_centred)}R² {self.r_squared:.4f}; "
                f"residual error {self.residual_error:.4g} on "
                f"{self._fit.freedom:,.0f} degrees of freedom; F {self.f_statistic:.4g}"
            )
            assumed = "the true mean is linear in the features, with noise of one size throughout"
        else:
            title, letter, what = "Logistic", "z", f"the log-odds of {scorer.labels[1]}"
            fit = f"deviance {self.deviance:,.1f}; with no features, {self.null_deviance:,.1f}"
            assumed = "the true log-odds are linear in the features, and each class has many rows"
        reading = (
            f"A weight is the change in {what} for one more unit of its feature, with the others "
            f"held still. {level} of intervals made this way hold the true weight. p is how often "
            f"chance alone would give so large a |{letter}| if that were zero. All this assumes "
            f"that the rows are independent, and that {assumed}."
        )
        header = ["", "weight", "std. error", letter, "p", f"{level} low", "high"]
        sentences = [*self.notes, *self._undecided(), reading]
        lines = [f"{title} regression, on {self.rows:,.0f} rows", *self._lines(header), fit]
        lines += scorer.phi.notes() if scorer.phi else []
        return "\n".join([*lines, "", *(textwrap.fill(each, WIDTH) for each in sentences)])

    def _lines(self, header: list[str]) -> list[str]:
        cells, names = [header], self._names()
        for name, weight, error, statistic, p, low, high in zip(
            names[:MAX_LINES], *self._columns().values()
        ):
            # A narrow interval needs more digits, or its two ends would look the same.
            digits = min(5 + int(np.log10(1 + abs(weight) / error / 100)), 15) if error > 0 else 5
            row = [number(error, 4), number(statistic, 4), "<0.0001" if p < 1e-4 else f"{p:.4f}"]
            row += [number(low, digits), number(high, digits)]
            cells.append([name, *(x.replace("nan", "–") for x in (number(weight, digits), *row))])
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in cells
        ]
        return lines + [f"… and {len(names) - MAX_LINES:,} more, in .table"] * (
            len(names) > MAX_LINES
        )

    def _undecided(self) -> list[str]:
        covariance, names, sentences = self._fit.covariance, self.scorer.feature_names, []
        if len(infinite := self._infinite_columns):
            sentences.append(
                f"No finite weight: {listed(names, infinite)}. Through them, some rows are told "
                "apart with no mistake, as when all the rows of a level have one class. The other "
                "weights and their errors rest on the remaining rows."
            )
        if len(constant := self._finite(covariance.constant)):
            sentences.append(f"Constant, and so with no error: {listed(names, constant)}.")
        if len(dependent := self._finite(covariance.dependent)):
            sentences.append(
                f"{listed(names, dependent)} are linearly dependent. Other weights for "
                "them fit equally well, so they have no errors. Leave one out."
            )
        if np.isnan(covariance.of_weights()[0]):
            sentences.append("The bias could make up for a change in them, so it has none either.")
        if not self._fit.is_centred:
            sentences.append("With no bias, R² and F compare with predicting 0, not the mean of y.")
        if self._fit.is_exact:
            sentences.append("The fit is exact but for rounding, so there is no noise to test by.")
        return sentences

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
