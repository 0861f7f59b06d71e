"""An array that remembers what its columns mean: their names, or the recipe of its pictures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.scores import in_blocks


class Tagged(np.ndarray):
    """The tag survives choosing rows, as a train/test split does, and nothing else.

    After `X / 255` or `X[:, ::-1]` it would be a lie, so those give untagged results.
    """

    tag: Any = None

    def __getitem__(self, key: Any) -> Any:
        part = self.view(np.ndarray)[key]
        rest = key[1:] if isinstance(key, tuple) else ()
        whole_rows = all(k is ... or (isinstance(k, slice) and k == slice(None)) for k in rest)
        if isinstance(key, tuple) and key and key[0] is ...:
            whole_rows = False
        return tagged(part, self.tag) if whole_rows and np.ndim(part) == self.ndim else part

    def __setitem__(self, key: Any, values: Any) -> None:
        super().__setitem__(key, values)
        if isinstance(self.tag, tuple) and len(self.tag) > 1:  # columns may have changed places
            self.tag = None

    def copy(self, order: Any = "C") -> Any:
        return tagged(np.array(self, order=order), self.tag)

    def astype(self, dtype: Any, *args: Any, **options: Any) -> Any:
        converted = self.view(np.ndarray).astype(dtype, *args, **options)
        return tagged(converted, self.tag) if converted.dtype.kind == "f" else converted

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:  # changed in place, as by X //= 2
            self.tag = None
            return self
        return array[()] if return_scalar else array.view(np.ndarray)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return tagged, (self.view(np.ndarray), self.tag)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def tagged(array: np.ndarray, tag: Any) -> np.ndarray:
    view = array.view(Tagged)
    view.tag = tag
    return view


def is_table(values: Any) -> bool:
    """A DataFrame of pandas or polars, or an Arrow table."""
    return hasattr(type(values), "columns")


def names_of(values: Any, letter: str = "x") -> tuple[str, ...] | None:
    """The column names of a DataFrame, a Series or a loaded table. Column 0 is called x0."""
    if isinstance(values, np.ndarray):
        tag = getattr(values, "tag", None)
        return tag if isinstance(tag, tuple) else None
    if hasattr(type(values), "column_names"):  # Arrow, whose `columns` are the values
        return tuple(values.column_names)
    if not is_table(values):
        name = getattr(values, "name", None)
        return (name,) if isinstance(name, str) else None
    return tuple(f"{letter}{c}" if isinstance(c, int) else str(c) for c in values.columns)


@dataclass(frozen=True, eq=False)
class PictureTag:
    """A recipe, and a checksum of each row that it made, because anything can write to an array."""

    recipe: Any
    checksums: np.ndarray


def with_recipe(X: np.ndarray, recipe: Any) -> np.ndarray:
    return tagged(X, PictureTag(recipe, _checksums(X)))


def recipe_of(values: Any) -> Any:
    """How these rows were made from pictures, if they were, and are still as they were made."""
    tag = values.tag if isinstance(values, Tagged) else None
    if not isinstance(tag, PictureTag) or values.ndim != 2:
        return None
    return tag.recipe if np.isin(_checksums(np.asarray(values)), tag.checksums).all() else None


def _checksums(X: np.ndarray) -> np.ndarray:
    """Scores under fixed whole weights. For pixels they are exact, in any order of adding."""
    weights = np.random.default_rng(0).integers(1, 2**16, (1, X.shape[1])).astype(np.float64)
    return in_blocks(lambda rows, w: np.dot(rows, w.T), X, weights)[:, 0]


def in_order(values: Any, wanted: Sequence[str], names: Any = None, letter: str = "x") -> Any:
    """The wanted columns of values whose columns have names. Other values are taken as they are."""
    table = values.to_frame().T if hasattr(values, "iloc") and values.ndim == 1 else values
    names = names or names_of(table, letter)
    if names is None or names == tuple(wanted) or goes_by_position(table, wanted, letter):
        return values
    return np.asarray(values)[..., column_order(names, wanted)]


def is_a_column(x: Any, names: Sequence[str] | None) -> bool:
    """For a model of one input: whether x is a Series of many rows' values, and not one row."""
    if not (hasattr(x, "iloc") and x.ndim == 1 and isinstance(x.name, str | None)):
        return False
    return names[0] not in x.index if names and not are_counted(names) else len(x) > 1


def goes_by_position(table: Any, known: Sequence[str], letter: str = "x") -> bool:
    """Whether its columns are merely numbered 0, 1, 2, …, and no `known` name says otherwise."""
    labels = list(table.columns) if hasattr(table, "iloc") else []
    if not labels or labels != list(range(len(labels))):
        return False
    return are_counted(known, letter) or set(known).isdisjoint(names_of(table, letter) or ())


def are_counted(names: Sequence[str], letter: str = "x") -> bool:
    """Whether columns merely have their positions for names."""
    return all(name == f"{letter}{column}" for column, name in enumerate(names))


def column_order(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The position of each wanted name. Letter case and spaces around a name may differ."""
    exact, alike = defaultdict(list), defaultdict(list)
    for position, name in enumerate(names):
        exact[name].append(position)
        alike[plain_name(name)].append(position)
    found = [exact[name] or alike[plain_name(name)] for name in wanted]
    order = [places[0] for places in found if len(places) == 1]
    if len(set(order)) < len(wanted):
        missing = [name for name, places in zip(wanted, found) if not places]
        raise ValueError(
            "The feature names should match those that were passed during fit, each once. "
            f"Missing: {missing[:10]}. Not seen in fit: {sorted(set(names) - set(wanted))[:10]}."
        )
    return order


def plain_name(name: str) -> str:
    return name.strip().casefold()
