"""A model's input as it was before φ, which is what the axes of a plot show."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ..core.finite import require_finite
from ..core.sparse import dense
from ..features.encoding import Column, level_numbers
from ..features.frames import Table, as_frame
from ..scorer import LinearScorer
from ..support.checks import as_matrix, as_rows
from ..support.equations import counted, feature_name
from ..support.tagged import names_of

MAX_COLUMNS = 2  # that any such plot has room for


class Inputs(NamedTuple):
    columns: list[Column]
    values: np.ndarray  # numbers, or the numbers of levels; NaN for a gap

    @property
    def complete(self) -> np.ndarray:
        """The rows that have a place on the axes."""
        return ~np.isnan(self.values).any(axis=1)


def inputs_of(scorer: LinearScorer | None, X: Any) -> Inputs:
    """With no scorer, as for a pipeline, X is taken as it is. Only two columns get values."""
    if scorer and scorer.phi and (encoding := scorer.phi.encoding):
        table = Table(as_frame(X)[0])
        values = [
            np.where(table.column(j).isna(), np.nan, level_numbers(column, *table.texts(j)))
            if column.levels
            else table.numbers([j])[0][:, 0]
            for column, j in zip(encoding.used[:MAX_COLUMNS], encoding.positions(table))
        ]
        return Inputs(encoding.used, np.column_stack(values).astype(float))
    names = (scorer and scorer.input_names) or names_of(X)
    X = as_rows(X, scorer.input_names, scorer.n_inputs, "the model")[0] if scorer else as_matrix(X)
    require_finite(X)
    columns = [Column(feature_name(names, j)) for j in range(X.shape[1])]
    return Inputs(columns, dense(X[:, :MAX_COLUMNS]).astype(float))


def has_map(scorer: LinearScorer) -> bool:
    return bool(scorer.phi and scorer.phi.feature_map)


def note_gaps(ax: Axes, inputs: Inputs) -> None:
    """Say in the legend how many rows are not drawn."""
    if (hidden := int((~inputs.complete).sum())) and (key := ax.get_legend()):
        key.set_title(f"not shown:\n{counted(hidden, 'row')} with gaps")
        key.get_title().set_fontsize("small")
