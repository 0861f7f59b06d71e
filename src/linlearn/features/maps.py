"""Feature maps φ, and the two ways to combine them: in turn, and side by side.

The score W·φ(x) + b is still linear in W, so every trainer works as before. But as a function of x
it can now curve.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..core.blocks import row_blocks, sum_over
from ..core.finite import require_finite
from ..core.sparse import as_sparse_rows, dense, is_sparse
from ..support.checks import as_matrix, as_samples
from ..support.equations import feature_name, shortened
from ..support.tagged import names_of, recipe_of
from ..training.own_rules import name_of
from .limits import require_room
from .purpose import Purpose

# An own map is tried on so many single rows. Its features may differ by this share of their size,
# which allows for float32.
TRIED_ROWS, SAME = 4, 1e-4


@dataclass(frozen=True)
class Columns:
    """What a map is told about its input, and tells about its output."""

    names: list[str]
    size: tuple[int, int] | None = None  # of the picture, if they are known to be its pixels
    # For a table: the column that each came from, and its kind, as an `Encoding` has them.
    sources: list[int] | None = None
    kinds: list[str] | None = None
    are_centred: bool = False

    @staticmethod
    def of(names: Sequence[str] | None, count: int, recipe: Any) -> "Columns":
        return Columns([feature_name(names, j) for j in range(count)], recipe and recipe.size)


class FeatureMap:
    """A map's fields are its settings. A model fits a copy, which gains names that end in _."""

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        """Fit to the training rows. Returns their features, and what those are."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        raise NotImplementedError

    def __call__(self, X: Any) -> Any:
        """The features of an array of rows, by a map that is learnt from those rows."""
        require_finite(matrix := as_matrix(X))
        columns = Columns.of(names_of(X), matrix.shape[1], recipe_of(X))
        features = unfitted(self).learn(matrix, columns, Purpose())[0]
        return features.csr if is_sparse(features) else features

    def __repr__(self) -> str:
        settings = ((each, getattr(self, each.name)) for each in fields(self))  # type: ignore[arg-type]
        shown = (
            f"{each.name}={value!r}"
            for each, value in settings
            if value != each.default or each.metadata.get("always_shown")
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __add__(self, other: Any) -> "SideBySide":
        return SideBySide([self, other])

    def __radd__(self, other: Any) -> "SideBySide":
        return SideBySide([other, self])


def unfitted(setting: Any) -> FeatureMap:
    """What was given as `feature_map`, as a map of the model's own, ready to learn."""
    if isinstance(setting, list | tuple):
        setting = InTurn(list(setting))
    if isinstance(setting, InTurn | SideBySide):
        return type(setting)([unfitted(part) for part in setting.parts])
    if isinstance(setting, FeatureMap):
        return copy(setting)
    if isinstance(setting, type) and issubclass(setting, FeatureMap):
        raise TypeError(f"Call the class to make a map: feature_map=ll.{setting.__name__}().")
    if hasattr(setting, "fit") or not callable(setting):
        raise TypeError(
            "feature_map must be a map such as ll.Polynomial(2), a function of X, or a list of "
            f"them; got {setting!r}. Put a scikit-learn transformer before the model in a pipeline."
        )
    return OwnMap(setting)


def single_maps(setting: Any) -> Iterator[FeatureMap]:
    """The maps within a `feature_map`, however they are combined."""
    if isinstance(setting, list | tuple | InTurn | SideBySide):
        for part in setting if isinstance(setting, list | tuple) else setting.parts:
            yield from single_maps(part)
    elif isinstance(setting, FeatureMap):
        yield setting


@dataclass
class InTurn(FeatureMap):
    """A list of maps: each takes the features of the one before."""

    parts: list[Any]

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        for part in self.parts:
            X, columns = part.learn(X, columns, purpose)
        return X, columns

    def transform(self, X: Any) -> Any:
        for part in self.parts:
            X = part.transform(X)
        return X


@dataclass(repr=False)
class SideBySide(FeatureMap):
    """a + b: the features of a, and then those of b."""

    parts: list[Any]

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        features, made = zip(*(part.learn(X, columns, purpose) for part in self.parts))
        self.widths_ = [len(each.names) for each in made]
        return _joined(features), Columns([name for each in made for name in each.names])

    def transform(self, X: Any) -> Any:
        return _joined([part.transform(X) for part in self.parts])

    def __repr__(self) -> str:
        return " + ".join(map(setting_in_words, self.parts))


def _joined(parts: Any) -> Any:
    if not any(map(is_sparse, parts)):
        return np.hstack(parts, dtype=np.float64)
    from scipy import sparse

    return as_sparse_rows(sparse.hstack([as_sparse_rows(getattr(X, "csr", X)).csr for X in parts]))


@dataclass(repr=False)
class OwnMap(FeatureMap):
    """The user's function. It gets its own float64 copy of X, so bytes cannot overflow."""

    function: Callable[[Any], Any]

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        self.inputs_, name = columns.names, name_of(self.function).replace("<lambda>", "φ")
        self.unused_ = [j for j, kind in enumerate(columns.kinds or []) if kind == "unused"]
        features, names = self._called(X)
        self.width_ = features.shape[1]
        self._require_each_row_alone(X, features)
        if isinstance(self.function, np.ufunc):  # such as np.log, which takes each column apart
            names = [f"{name}({x})" for x in columns.names]
            return features, replace(columns, names=names, are_centred=False)
        return features, Columns([*(names or (f"{name}[{k}]" for k in range(self.width_)))])

    def transform(self, X: Any) -> Any:
        features = self._called(X)[0]
        if features.shape[1] != self.width_:
            raise ValueError(
                f"The feature map {self!r} made {self.width_} features in training, and now makes "
                f"{features.shape[1]}. It must make the same ones for any rows."
            )
        return features

    def _require_each_row_alone(self, X: Any, features: Any) -> None:
        """A row must get the same features in any batch, or predictions would depend on that."""
        rows = np.unique(np.linspace(0, len(X) - 1, TRIED_ROWS).astype(int))
        together = dense(features[rows])
        for row, expected in zip(rows, together):
            found: Any = "other features"
            try:
                with np.errstate(all="ignore"):
                    alone = dense(self.transform(X[row : row + 1]))[0]
                if (abs(alone - 1.0 * expected) <= SAME * abs(1.0 * together).max(axis=0)).all():
                    continue
            except Exception as error:  # such as the NaN from dividing by one row's deviation
                found = f"an error ({str(error).split('. ')[0]})"
            raise ValueError(
                f"The feature map {self!r} gives {found} for row {row} alone. A row's features "
                "must not depend on the other rows, or on chance, or every new batch would be "
                "scored wrongly. Use ll.Standardize(), or work out means, maxima and random "
                "numbers once, outside the function."
            )

    def _called(self, X: Any) -> tuple[Any, Any]:
        given = X.csr.copy() if is_sparse(X) else np.array(X, np.float64)
        try:
            if self.unused_ and isinstance(self.function, np.ufunc):  # log(0) would be an error
                is_used = ~np.isin(range(X.shape[1]), self.unused_)
                result = self.function(given, out=given, where=is_used)
            else:
                result = self.function(given)
        except Exception as error:
            error.add_note(f"A feature map gets an array of the columns {shortened(self.inputs_)}.")
            raise
        names = names_of(result) if np.ndim(result) == 2 else None
        if isinstance(result, dict):
            names, result = tuple(map(str, result)), np.column_stack(list(result.values()))
        features = as_samples(result, what := f"The result of the feature map {self!r}")
        features = features[:, None] if features.ndim == 1 else features
        if features.ndim != 2 or len(features) != len(X) or not features.size:
            raise ValueError(
                f"{what} has shape {features.shape}. It gets all {len(X):,} rows at once, and must "
                "return a row of features for each."
            )
        require_finite(features, what)
        return features, names

    def __repr__(self) -> str:
        return name_of(self.function)


def setting_in_words(setting: Any) -> str:
    """A setting as it was typed. A function is known by its name."""
    if isinstance(setting, list):
        return f"[{', '.join(map(setting_in_words, setting))}]"
    is_function = callable(setting) and not isinstance(setting, FeatureMap)
    return name_of(setting) if is_function else repr(setting)


def by_blocks(feature_map: Any, of_rows: Any, X: Any, width: int) -> Any:
    """`of_rows` of each block of X, on every core. The features of sparse rows are kept sparse."""
    blocks = row_blocks(len(X), max(width, X.shape[1]))
    if is_sparse(X):
        from scipy import sparse

        parts = [sparse.csr_array(of_rows(dense(X[rows]))) for rows in blocks]
        return as_sparse_rows(sparse.vstack(parts))
    require_room(feature_map, len(X), width)
    features = np.empty((len(X), width))

    def fill(rows: slice) -> tuple[()]:
        features[rows] = of_rows(X[rows])
        return ()

    sum_over(blocks, fill)
    return features
