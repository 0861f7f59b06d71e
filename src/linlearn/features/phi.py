"""φ: all that a model does to a raw row before it scores it. It is learnt in `fit`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.finite import require_finite
from ..support.checks import as_matrix, as_rows, with_mean_one
from ..support.tagged import is_table, names_of
from .column_kinds import choose_features, learn_columns
from .encoding import Encoding
from .frames import Table, as_frame, is_labelled
from .maps import Columns, FeatureMap, OwnMap, single_maps, unfitted
from .polynomial import Polynomial
from .purpose import Purpose


@dataclass(frozen=True)
class Phi:
    """First a table's encoding, then the feature map. Either may be absent."""

    input_names: Sequence[str] | None
    n_inputs: int
    encoding: Encoding | None
    feature_map: FeatureMap | None

    def rows(self, x: Any, who: str) -> tuple[Any, bool]:
        """φ of each row, and whether x was a single row."""
        X, single = self.encoded(x, who)
        if self.feature_map:
            require_finite(X)
            X = self.feature_map.transform(X)
        return X, single

    def encoded(self, x: Any, who: str = "the model") -> tuple[Any, bool]:
        """The same, before the feature map."""
        if self.encoding and (is_labelled(x) or not self.encoding.changes_nothing):
            frame, single = as_frame(x)
            return as_matrix(self.encoding.encode(Table(frame), not self.feature_map)), single
        return as_rows(x, self.input_names, self.n_inputs, who)

    @property
    def depends_on_rows(self) -> bool:
        """Whether other training rows could give a row other features."""
        columns = self.encoding.used if self.encoding else []
        return bool(self.feature_map) or any(c.missing_share and not c.levels for c in columns)

    @property
    def depends_on_purpose(self) -> bool:
        """Whether another model might get other features. An own map must keep its input."""
        kinds = {type(each) for each in single_maps(self.feature_map)}
        is_encoded = bool(self.encoding and not self.encoding.changes_nothing)
        return OwnMap not in kinds and (is_encoded or Polynomial in kinds)

    def notes(self) -> list[str]:
        return self.encoding.notes() if self.encoding else []


def learn_phi(X: Any, recipe: Any, setting: Any, purpose: Purpose) -> tuple[Any, Any, Any]:
    """φ or None, the training rows' features, and their names. `setting` is `feature_map`."""
    names, encoding = names_of(X), None
    feature_map = None if setting is None else unfitted(setting)
    if is_table(X) and all(X.shape):
        table = Table(as_frame(X)[0])
        columns = learn_columns(table, purpose.is_stream)
        encoding = _encoding_for(columns, table, feature_map, purpose)
        matrix = encoding.encode(table, may_be_sparse=not feature_map)
    else:
        matrix = as_matrix(X)
    if not (encoding or feature_map):
        return None, matrix, names
    phi = Phi(names, len(names) if names else matrix.shape[1], encoding, feature_map)
    return phi, *_through_the_map(phi, matrix, recipe, purpose)


def for_another_purpose(phi: Phi, X: Any, purpose: Purpose) -> tuple[Any, Any, Any]:
    """As `learn_phi`, with the levels and medians that this φ has, and no unused features."""
    phi = replace(phi, feature_map=phi.feature_map and unfitted(phi.feature_map))
    if phi.encoding:
        table = Table(as_frame(X)[0])
        encoding = _encoding_for(phi.encoding.columns, table, phi.feature_map, purpose)
        used = [each for each, kind in zip(encoding.features, encoding.kinds) if kind != "unused"]
        phi = replace(phi, encoding=replace(encoding, features=used))
    return phi, *_through_the_map(phi, phi.encoded(X)[0], None, purpose)


def relearnt_features(
    phi: Phi, X: Any, recipe: Any, row_sets: Iterable[Any], purpose: Purpose
) -> Iterator[Any]:
    """For each set of rows, the features of all X, by medians and maps learnt from them alone."""
    if encoding := phi.encoding:
        table = Table(as_frame(X)[0])
    else:
        matrix = as_matrix(X)
    for rows in row_sets:
        if encoding:
            matrix = encoding.with_medians_of(table, rows).encode(table, not phi.feature_map)
        if phi.feature_map:
            weights = purpose.sample_weight
            weights = None if weights is None else with_mean_one(weights[rows])
            own = replace(phi, feature_map=(feature_map := unfitted(phi.feature_map)))
            _through_the_map(own, matrix[rows], recipe, purpose._replace(sample_weight=weights))
            yield feature_map.transform(matrix)
        else:
            yield matrix


def _encoding_for(columns: Any, table: Table, feature_map: Any, purpose: Purpose) -> Encoding:
    is_multiplied = any(isinstance(each, Polynomial) for each in single_maps(feature_map))
    encoding = choose_features(columns, purpose, is_multiplied)
    if purpose.has_bias or purpose.is_penalised:
        return encoding
    numbers = encoding.numbers(table, encoding.positions(table))[0]
    has_ones = (numbers == 1).all(axis=0).any()  # they do the work of the bias
    return choose_features(columns, purpose._replace(has_bias=has_ones), is_multiplied)


def _through_the_map(phi: Phi, matrix: Any, recipe: Any, purpose: Purpose) -> tuple[Any, Any]:
    """Fit φ's map, if it has one, to the encoded rows. Returns their features and the names."""
    if encoding := phi.encoding:
        sources = [feature.column for feature in encoding.features]
        columns = Columns(encoding.feature_names, None, sources, encoding.kinds)
    else:
        columns = Columns.of(phi.input_names, phi.n_inputs, recipe)
    if phi.feature_map:
        require_finite(matrix)
        matrix, columns = phi.feature_map.learn(matrix, columns, purpose)
    return matrix, columns.names
