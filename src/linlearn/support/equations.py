"""Weights and scores written out as a student would write them."""

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.columns import mean_and_variance
from ..core.sparse import is_sparse, stored

MAX_TERMS = 14  # the classic tables have up to 13 features, and are written whole
SAMPLE_ROWS, SAMPLE_NUMBERS = (16, 256), 250_000  # enough to see a column's scale, in a millisecond
RIGHT_DIGITS = 3.5  # of the scores that a written equation gives, measured against their variation
NOISE = 1e-12  # a term this much smaller than the others is rounding, and is written as 0


class Display(NamedTuple):
    """What the training rows say about how to write a model's equation."""

    digits: int  # enough for the written equation to give the model's scores
    scales: np.ndarray  # each column's standard deviation, which ranks the terms


@np.errstate(all="ignore")
def display_for(weights: np.ndarray, X: Any) -> Display:
    """Large terms that cancel, as a year's does with the bias, need more digits."""
    count = SAMPLE_NUMBERS * len(X) // max(stored(X), 1)
    if is_sparse(X):  # most columns are empty in any one row, so their scales need many rows
        rows = X[:: len(X) // max(SAMPLE_ROWS[0], count) + 1]
        magnitudes, scales = rows.with_values(abs(rows.csr.data)), mean_and_variance(rows)[1] ** 0.5
    else:
        rows = X[:: len(X) // max(SAMPLE_ROWS[0], min(SAMPLE_ROWS[1], count)) + 1].astype(float)
        magnitudes, scales = np.abs(rows), (rows - rows[0]).std(axis=0)
    b, W, n = weights[:, 0], weights[:, 1:], len(rows)
    scores = np.sort(np.dot(rows, W.T), axis=0)
    sizes = np.sort(np.dot(magnitudes, np.abs(W.T)), axis=0)[n // 2] + np.abs(b)
    variation = 2 * (scores[3 * n // 4] - scores[n // 4])
    digits = _digits(float((sizes / variation).max())) if variation.all() else 7
    return Display(digits, scales)


def _digits(cancellation: float) -> int:
    """The digits that terms need, if they are this many times larger than what they add up to."""
    lost = math.log10(cancellation) if cancellation > 1 else 0.0
    return math.ceil(min(lost + RIGHT_DIGITS, sys.float_info.dig))


def number(value: float, digits: int = 7) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−", int(value < 0))


def counted(count: int, noun: str) -> str:
    """As in `1 epoch` and `5,000 epochs`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def feature_name(names: Sequence[str] | None, column: int) -> str:
    return names[column] if names else f"x{column}"


def listed(names: Sequence[str] | None, columns: np.ndarray) -> str:
    """Some columns by name, as in `x0, x1 and x4`. A long list is cut short."""
    shown = [feature_name(names, column) for column in columns[: 8 if len(columns) <= 8 else 5]]
    shown += [f"{len(columns) - 5:,} more"] * (len(columns) > 8)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def shortened(items: Sequence[str], most: int = 10) -> str:
    more = [f"… ({len(items) - most:,} more)"] * (len(items) > most)
    return ", ".join([*items[:most], *more])


def _sum(terms: Sequence[str]) -> str:
    rest = (f" − {term[1:]}" if term.startswith("−") else f" + {term}" for term in terms[1:])
    return terms[0] + "".join(rest)


def terms_shown(count: int) -> range:
    return range(count if count <= MAX_TERMS else 4)


def _written(values: np.ndarray, digits: int) -> list[str]:
    """Numbers with one count of digits, which is at least that of the largest one's whole part."""
    largest = np.abs(values).max()
    digits = max(digits, len(f"{largest:.0f}") * int(largest < 1e9))
    return [number(value, digits) for value in values]


def equation(
    name: str, weights: np.ndarray, names: Sequence[str] | None, display: Display | None
) -> str:
    """One row [b | w] as `sales = 0.04576·TV + 0.1885·radio + 2.939`; of many, the largest."""
    digits, scales = display or Display(7, np.ones(len(weights) - 1))
    b, w = weights[0], weights[1:]
    sizes = np.abs(w) * scales
    if display:
        w = np.where((sizes < NOISE * sizes.max()) & (scales > 0), 0.0, w)
        b = 0.0 if abs(b) < NOISE * sizes.max() else b
    # A long equation leaves out its zeros; and then, if it must, its smaller terms.
    in_use = np.flatnonzero(w) if len(w) > MAX_TERMS else np.arange(len(w))
    shown = in_use
    if len(in_use) > MAX_TERMS:
        shown = in_use[np.argsort(-sizes[in_use], kind="stable")[terms_shown(len(in_use))]]
    *factors, bias = _written(np.append(w[shown], b), digits)
    terms = [f"{factor}·{feature_name(names, j)}" for factor, j in zip(factors, shown.tolist())]
    more = [f"… ({len(in_use) - len(shown):,} more)"] * (len(shown) < len(in_use))
    zeros = f"   ({len(w) - len(in_use):,} of {len(w):,} weights are 0)" * (len(in_use) < len(w))
    return f"{name} = {_sum([*terms, *more, bias])}{zeros}"


def shares_in_words(name: str, shares: np.ndarray, b: float, names: Sequence[str] | None) -> str:
    """One score as the sum of its features' shares, the largest first."""
    order = np.argsort(-np.abs(shares), kind="stable")
    top, rest = np.split(order, [len(terms_shown(len(order)))])
    parts = [*shares[top], *[shares[rest].sum()] * bool(len(rest)), b]
    sources = [feature_name(names, j) for j in top] + [f"{len(rest):,} others"] * bool(len(rest))
    score, size = shares.sum() + b, np.abs(parts).sum()
    score = score if abs(score) > NOISE * size else 0.0
    total, *terms = _written(
        np.array([score, *parts]), _digits(size / abs(score)) + 1 if score else 5
    )
    return f"{name}: {total} = {_sum([f'{t} ({s})' for t, s in zip(terms, [*sources, 'bias'])])}"
