"""Weights and scores written out as a student would write them."""

from collections.abc import Sequence

import numpy as np

MAX_TERMS = 14


def number(value: float, digits: int = 7) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−", int(value < 0))


def feature_name(names: Sequence[str] | None, column: int) -> str:
    return names[column] if names else f"x{column}"


def listed(names: Sequence[str] | None, columns: np.ndarray) -> str:
    """Some columns by name, as in `x0, x1 and x4`. A long list is cut short."""
    shown = [feature_name(names, column) for column in columns[: 8 if len(columns) <= 8 else 5]]
    shown += [f"{len(columns) - 5:,} more"] * (len(columns) > 8)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _sum(terms: Sequence[str]) -> str:
    rest = (f" − {term[1:]}" if term.startswith("−") else f" + {term}" for term in terms[1:])
    return terms[0] + "".join(rest)


def terms_shown(count: int) -> range:
    return range(count if count <= MAX_TERMS else 4)


def equation(name: str, weights: np.ndarray, names: Sequence[str] | None) -> str:
    """One row [b | w] as `sales = 0.0458·TV + 0.189·radio + 2.94`."""

    def short(value: float) -> str:
        return number(value, 9 if 999 < abs(value) < 1e9 and (value := round(value)) else 3)

    w = weights[1:]
    terms = [f"{short(w[j])}·{feature_name(names, j)}" for j in terms_shown(len(w))]
    more = [f"… ({len(w) - len(terms):,} more)"] * (len(terms) < len(w))
    return f"{name} = {_sum([*terms, *more, short(weights[0])])}"


def shares_in_words(name: str, shares: np.ndarray, b: float, names: Sequence[str] | None) -> str:
    """One score as the sum of its features' shares, the largest first."""
    order = np.argsort(-np.abs(shares), kind="stable")
    top, rest = np.split(order, [len(terms_shown(len(order)))])
    terms = [f"{number(shares[j], 4)} ({feature_name(names, j)})" for j in top]
    if len(rest):
        terms.append(f"{number(shares[rest].sum(), 4)} ({len(rest):,} others)")
    return f"{name}: {number(shares.sum() + b, 6)} = {_sum([*terms, f'{number(b, 4)} (bias)'])}"
