"""The maps for columns of numbers: their products, and their standard units."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from itertools import groupby, islice
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics, mean_and_variance
from ..core.sparse import dense, is_sparse
from ..support.checks import require_whole
from .limits import MAX_FEATURES, too_many_features
from .maps import Columns, FeatureMap, by_blocks

MAX_DEGREE = 100
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(repr=False)
class Polynomial(FeatureMap):
    """Every product of up to `degree` columns: a, b, a², a·b, b², … The bias is the constant.

    Products that add nothing are left out: an indicator's powers, and two levels of one category.

    Args:
        degree: The most factors in a product.
        crosses_only: Only products of different columns, such as a·b, and no powers.
    """

    degree: int = 2
    _: KW_ONLY
    crosses_only: bool = False

    def _products(self, X: np.ndarray) -> np.ndarray:
        """Each product is one of the degree before, times one more column."""
        degrees = [X := X.astype(np.float64)]
        for earlier, column in self.factors_:
            degrees.append(degrees[-1][:, earlier] * X[:, column])
        if not np.isfinite(degrees[-1]).all():
            raise ValueError(
                f"{self!r} overflows on these values. Use a lower degree, or feature_map="
                f"[ll.Standardize(), ll.{self!r}]."
            )
        return np.hstack(degrees)

    def transform(self, X: Any) -> Any:
        width = X.shape[1] + sum(len(earlier) for earlier, _ in self.factors_)
        return by_blocks(self, self._products, X, width)

    def learn(self, X: Any, columns: Columns, sample_weight: Any) -> tuple[Any, Columns]:
        require_whole("degree", self.degree, MAX_DEGREE)
        d = X.shape[1]
        # A term lists its columns in order. These say which may come after each column.
        beyond = np.searchsorted(sources := columns.sources or range(d), sources, side="right")
        has_powers = [not (self.crosses_only or x) for x in columns.is_indicator or [False] * d]
        terms: list[tuple[int, ...]] = [(j,) for j in range(d)]
        latest = terms.copy()
        self.factors_: list[np.ndarray] = []
        for _ in range(self.degree - 1):
            longer = (
                (k, j)
                for k, (*_, last) in enumerate(latest)
                for j in [last] * has_powers[last] + [*range(beyond[last], d)]
            )
            pairs = list(islice(longer, MAX_FEATURES))
            if len(terms) + len(pairs) > MAX_FEATURES:
                most = math.comb(d + self.degree, self.degree) - 1
                count = f"up to {most:,}" if most < 1e15 else f"up to 1e{len(str(most))}"
                raise too_many_features(
                    self, count, f"Use a lower degree, or fewer than {d:,} columns"
                )
            self.factors_.append(np.array(pairs, int).reshape(-1, 2).T)
            terms += (latest := [(*latest[k], j) for k, j in pairs])
        return self.transform(X), Columns([_name(term, columns.names) for term in terms])


def _name(term: tuple[int, ...], names: list[str]) -> str:
    """As in a²·b. In a product, a name that is not a single word is put in brackets."""
    if len(term) == 1:
        return names[term[0]]
    factors = []
    for column, repeats in groupby(term):
        name, power = names[column], len(list(repeats))
        if "·" in name or name[-1:] in "⁰¹²³⁴⁵⁶⁷⁸⁹" or ("=" in name and name[-1] != ")"):
            name = f"({name})"
        factors.append(name + str(power).translate(SUPERSCRIPTS) * (power > 1))
    return "·".join(factors)


@dataclass(repr=False)
class Standardize(FeatureMap):
    """z(x) = (x − mean) / standard deviation, both those of the training rows.

    The default solvers need no such help. The perceptron, a numeric learning rate and a numeric
    penalty do.
    """

    def _standard(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) / self.scale_

    def transform(self, X: Any) -> Any:
        return by_blocks(self, self._standard, dense(X), X.shape[1])

    def learn(self, X: Any, columns: Columns, sample_weight: Any) -> tuple[Any, Columns]:
        if is_sparse(X):
            raise ValueError(
                "Standardize would fill in all the zeros of a sparse X. Leave it out, or put "
                "scikit-learn's MaxAbsScaler before the model in a pipeline."
            )
        stats = ColumnStatistics.without_spread(len(X), *mean_and_variance(X, sample_weight))
        self.mean_, self.scale_ = stats.mean, stats.scale
        return self.transform(X), replace(columns, names=[f"z({x})" for x in columns.names])
