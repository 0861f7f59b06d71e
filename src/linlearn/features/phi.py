"""φ: all that a model does to a raw row before it scores it. It is learnt in `fit`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.finite import require_finite
from ..support.checks import as_matrix, as_rows, as_sample_weights, with_mean_one
from ..support.tagged import is_table, names_of
from .column_kinds import learn_encoding
from .encoding import Encoding
from .frames import Table, as_frame, is_labelled
from .maps import Columns, FeatureMap, unfitted


@dataclass(frozen=True)
class Phi:
    """First a table's encoding, then the feature map. Either may be absent."""

    input_names: Sequence[str] | None
    n_inputs: int
    encoding: Encoding | None
    feature_map: FeatureMap | None

    def rows(self, x: Any, who: str) -> tuple[Any, bool]:
        """φ of each row, and whether x was a single row."""
        if self.encoding and (is_labelled(x) or not self.encoding.changes_nothing):
            frame, single = as_frame(x)
            X = as_matrix(self.encoding.encode(Table(frame), may_be_sparse=not self.feature_map))
        else:
            X, single = as_rows(x, self.input_names, self.n_inputs, who)
        if self.feature_map:
            require_finite(X)
            X = self.feature_map.transform(X)
        return X, single

    @property
    def depends_on_rows(self) -> bool:
        """Whether other training rows could give a row other features."""
        columns = self.encoding.used if self.encoding else []
        return bool(self.feature_map) or any(c.has_gaps and c.levels is None for c in columns)

    def notes(self) -> list[str]:
        return self.encoding.notes() if self.encoding else []


def learn_phi(
    X: Any, recipe: Any, setting: Any, sample_weight: Any, is_stream: bool
) -> tuple[Any, Any, Any]:
    """φ or None, the training rows' features, and their names. `setting` is `feature_map`."""
    names, encoding = names_of(X), None
    feature_map = None if setting is None else unfitted(setting)
    if is_table(X) and all(X.shape):
        table = Table(as_frame(X)[0])
        encoding = learn_encoding(table, is_stream)
        matrix = encoding.encode(table, may_be_sparse=not feature_map)
    else:
        matrix = as_matrix(X)
    if not (encoding or feature_map):
        return None, matrix, names
    phi = Phi(names, len(names) if names else matrix.shape[1], encoding, feature_map)
    columns = _encoded_columns(encoding) if encoding else Columns.of(X, matrix.shape[1], recipe)
    if feature_map:
        require_finite(matrix)
        if sample_weight is not None:
            sample_weight = with_mean_one(as_sample_weights(sample_weight, len(matrix)))
        matrix, columns = feature_map.learn(matrix, columns, sample_weight)
    return phi, matrix, columns.names


def relearnt_features(
    phi: Phi, X: Any, recipe: Any, row_sets: Iterable[Any], sample_weight: Any
) -> Iterator[Any]:
    """For each set of rows, the features of all X, by medians and maps learnt from them alone."""
    if encoding := phi.encoding:
        table, columns = Table(as_frame(X)[0]), _encoded_columns(encoding)
    else:
        matrix = as_matrix(X)
        columns = Columns.of(X, matrix.shape[1], recipe)
    for rows in row_sets:
        if encoding:
            matrix = encoding.with_medians_of(table, rows).encode(table, not phi.feature_map)
        if phi.feature_map:
            weights = None if sample_weight is None else with_mean_one(sample_weight[rows])
            (feature_map := unfitted(phi.feature_map)).learn(matrix[rows], columns, weights)
            yield feature_map.transform(matrix)
        else:
            yield matrix


def _encoded_columns(encoding: Encoding) -> Columns:
    kinds = [
        (source, place > 0 or column.levels is not None)
        for source, column in enumerate(encoding.used)
        for place in range(len(column.features))
    ]
    sources, is_indicator = map(list, zip(*kinds))
    return Columns(encoding.features, None, sources, is_indicator)
