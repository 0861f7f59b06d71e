"""The maps for columns of numbers: their products, and their standard units."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import groupby, islice
from typing import Any

import numpy as np

from ..core.columns import ColumnStatistics, mean_and_variance
from ..core.sparse import dense, is_sparse
from ..core.spread import measure_spread
from ..support.checks import require_whole
from ..support.equations import counted, number
from .limits import MAX_FEATURES, too_many_features
from .maps import Columns, FeatureMap, by_blocks
from .purpose import Purpose

MAX_DEGREE = 100
FEWEST_ROWS = 10  # in the first batch of a stream, from which `Standardize` learns
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(repr=False)
class Polynomial(FeatureMap):
    """Every product of up to `degree` columns: a, b, a², a·b, b², … The bias is the constant.

    Products that add nothing are left out: an indicator's powers, and two levels of one category.
    Where a column's origin would change the default penalty, or cost its powers their digits, its
    distance from its median is multiplied instead, as in (year − 2005)².

    Args:
        degree: The most factors in a product.
        crosses_only: Only products of different columns, such as a·b, and no powers.
    """

    degree: int = field(default=2, metadata={"always_shown": True})
    _: KW_ONLY
    crosses_only: bool = False

    def _products(self, X: np.ndarray) -> np.ndarray:
        """Each product is one of the degree before, times one more column."""
        degrees = [factors := X - self.origin_]
        for earlier, column in self.factors_:
            degrees.append(degrees[-1][:, earlier] * factors[:, column])
        if not np.isfinite(degrees[-1]).all():
            raise ValueError(
                f"{self!r} overflows on these values. Use a lower degree, or feature_map="
                f"[ll.Standardize(), ll.{self!r}]."
            )
        return np.hstack([X, *degrees[1:]])

    def transform(self, X: Any) -> Any:
        width = X.shape[1] + sum(len(earlier) for earlier, _ in self.factors_)
        return by_blocks(self, self._products, X, width)

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        require_whole("degree", self.degree, MAX_DEGREE)
        d = X.shape[1]
        sources, kinds = columns.sources or range(d), columns.kinds or ["number"] * d

        def may_follow(term: tuple[int, ...], j: int) -> bool:
            if "unused" in (kinds[term[0]], kinds[j]):
                return False
            if j == term[-1]:
                return kinds[j] == "number" and not self.crosses_only
            return all(sources[j] != sources[k] for k in term)

        terms: list[tuple[int, ...]] = [(j,) for j in range(d)]  # each lists its columns in order
        latest = terms.copy()
        self.factors_: list[np.ndarray] = []
        for _ in range(self.degree - 1):
            longer = (
                (k, j)
                for k, term in enumerate(latest)
                for j in range(term[-1], d)
                if may_follow(term, j)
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
        self.origin_, factors = self._origin(X, columns, purpose)
        names = columns.names + [_name(term, factors) for term in terms[d:]]
        return self.transform(X), Columns(names)

    @np.errstate(all="ignore")
    def _origin(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[np.ndarray, list[str]]:
        """What to subtract from each column before multiplying, and the name of the result."""
        origin, names = np.zeros(X.shape[1]), list(columns.names)
        if purpose.most_cancellation == math.inf or columns.are_centred or is_sparse(X):
            return origin, names
        variance = mean_and_variance(X, purpose.sample_weight)[1]
        has_levels = "indicator" in (columns.kinds or [])
        median = measure_spread(X, purpose.sample_weight, len(X), variance > 0, has_levels)[0]
        offset = np.abs(median) / np.sqrt(variance)
        is_number = np.equal(columns.kinds or "number", "number")
        is_far = (1 + offset) ** self.degree > purpose.most_cancellation
        for j in np.flatnonzero(is_number & is_far):
            digits = 5 + int(np.log10(1 + min(offset[j], 1e10)))  # as many as the equation needs
            origin[j], sign = median[j], "−" if median[j] > 0 else "+"
            names[j] = f"({names[j]} {sign} {number(abs(median[j]), digits)})"
        return origin, names


def _name(term: tuple[int, ...], names: list[str]) -> str:
    """As in a²·b. A name that is not a single word is put in brackets."""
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

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        if is_sparse(X):
            raise ValueError(
                "Standardize would fill in all the zeros of a sparse X. Leave it out, or put "
                "scikit-learn's MaxAbsScaler before the model in a pipeline."
            )
        if purpose.is_stream and len(X) < FEWEST_ROWS:
            raise ValueError(
                "In a stream, Standardize learns its means and deviations from the first batch, "
                f"and this one has {counted(len(X), 'row')}. Begin with {FEWEST_ROWS} or more."
            )
        measured = mean_and_variance(X, purpose.sample_weight)
        stats = ColumnStatistics.without_spread(len(X), *measured)
        self.mean_, self.scale_ = stats.mean, stats.scale
        names = [f"z({x})" for x in columns.names]
        return self.transform(X), replace(columns, names=names, are_centred=True)
