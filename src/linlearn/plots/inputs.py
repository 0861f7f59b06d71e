"""A model's input as it was before φ, which is what the axes of a plot show."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from ..core.finite import require_finite
from ..core.sparse import dense
from ..features.frames import Table, as_frame
from ..features.table_columns import UNKNOWN, Column, level_numbers
from ..scorer import LinearScorer
from ..support.checks import as_matrix, as_rows
from ..support.equations import counted, feature_name
from ..support.tagged import names_of
from .common import plain

MAX_COLUMNS = 2  # that any such plot has room for


class Inputs(NamedTuple):
    columns: list[Column]
    values: np.ndarray  # numbers, or the numbers of levels; NaN if missing or unknown

    @property
    def complete(self) -> np.ndarray:
        """The rows that have a place on the axes."""
        return ~np.isnan(self.values).any(axis=1)


def inputs_of(scorer: LinearScorer | None, X: Any) -> Inputs:
    """With no scorer, as for a pipeline, X is taken as it is. Only two columns get values."""
    if scorer and scorer.phi and (encoding := scorer.phi.encoding):
        table = Table(as_frame(X)[0])
        values = []
        for j, position in list(encoding.positions(table).items())[:MAX_COLUMNS]:
            if levels := (column := encoding.columns[j]).levels:
                numbers = level_numbers(column, table, position)[table.texts(position)[0]]
                values.append(np.where(np.isin(numbers, [UNKNOWN, len(levels)]), np.nan, numbers))
            else:
                values.append(encoding.numbers(table, {j: position})[0][:, 0])
        return Inputs(encoding.used, np.column_stack(values).astype(float))
    names = (scorer and scorer.input_names) or names_of(X)
    X = as_rows(X, scorer.input_names, scorer.n_inputs, "the model")[0] if scorer else as_matrix(X)
    require_finite(X)
    columns = [Column(feature_name(names, j)) for j in range(X.shape[1])]
    return Inputs(columns, dense(X[:, :MAX_COLUMNS]).astype(float))


def has_map(scorer: LinearScorer) -> bool:
    return bool(scorer.phi and scorer.phi.feature_map)


def label_axis(axis: Axis, column: Column) -> None:
    """matplotlib counts dates in days since 1970, as the encoding does."""
    axis.set_label_text(plain(column.name + " (days)" * (column.holds == "durations")))
    if column.holds not in ("", "durations"):
        axis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        axis.set_major_formatter(ConciseDateFormatter(locator))


def note_gaps(ax: Axes, inputs: Inputs) -> None:
    """Say in the legend how many rows are not drawn."""
    if (hidden := int((~inputs.complete).sum())) and (key := ax.get_legend()):
        key.set_title(f"not shown:\n{counted(hidden, 'incomplete row')}")
        key.get_title().set_fontsize("small")
