"""Learning an encoding: what each column holds, and which features it gets."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.spread import middle, sample_of_rows
from ..support.errors import warn
from ..support.spelling import spelt_alike
from .dates import DATE, TIMES, as_days, order_of
from .encoding import Encoding, Feature
from .frames import Table, as_text
from .purpose import Purpose
from .table_columns import MISSING, READ_AS_MISSING, TRUTH, UNKNOWN, Column, level_numbers

DIGITS = r"[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?"
# As in 45,000, $1.5M, 12% and 70 kg. A capital letter straight after the digits makes a code: 2A.
NUMBER = re.compile(rf"-?[$€£¥₹] ?{DIGITS}[A-Za-z]*|{DIGITS}( [^\d\s]+|[^\dA-Z\s]*)")
FEW_LEVELS = 10  # a column with no more is believed to hold categories, however short it is
FEWEST_NAMES = 4  # texts that are all different; fewer may be a hand-made example of categories
STRAY_WORDS = 20  # the most kinds of word that are marks or slips among numbers; codes have more
CURES = {
    "unique strings": "To use its words, count them with scikit-learn's CountVectorizer. If its "
    'values are categories, use .astype("category").',
    "empty": "Fill it in, or drop it.",
    "nested": "Give each value a column of its own.",
}


def learn_columns(table: Table, is_stream: bool) -> list[Column]:
    numeric = [j for j in range(len(table.names)) if table.holds_numbers(j)]
    found = dict(zip(numeric, _numbers([table.names[j] for j in numeric], *table.numbers(numeric))))
    columns = [found.get(j) or _other(table, j, is_stream) for j in range(len(table.names))]
    reasons = [
        f"Column {column.name!r} is left out ({column.left_out}). {CURES[column.left_out]}"
        for column in columns
        if column.left_out
    ]
    if not any(len(_values_of(column)) > bool(column.levels) for column in columns):
        raise ValueError(" ".join(["X has no numbers, and no category that varies.", *reasons[:9]]))
    for reason in reasons:
        warn(reason)
    return columns


def choose_features(columns: list[Column], purpose: Purpose, is_multiplied: bool) -> Encoding:
    """A category has a baseline only where the choice of it changes no prediction.

    With no penalty, the bias makes up for any baseline; or else the first category does, with an
    indicator for every level. A penalty would pull the other levels towards the baseline. That is
    harmless for two levels, unless there is no bias or the indicator `is_multiplied` by others.
    """
    has_constant, own = purpose.has_bias, []
    for j, column in enumerate(columns):
        values, is_boolean = _values_of(column), _values_of(column) == TRUTH  # already 0 and 1
        keeps_all = not (has_constant or is_boolean)
        if purpose.is_penalised:
            keeps_all |= len(values) > 2 or (is_multiplied and len(values) == 2)
        elif column.levels and keeps_all:
            has_constant = True
        values = values[1:] if column.levels and not keeps_all else values
        own.append([Feature(j, value) for value in values] or [Feature(j)])
    return Encoding(columns, [each[0] for each in own] + [x for each in own for x in each[1:]])


def with_next_batch(encoding: Encoding, table: Table, is_penalised: bool) -> Encoding:
    """The encoding that also knows a stream's next batch. New indicators follow the others."""
    columns, features = list(encoding.columns), list(encoding.features)
    positions = encoding.positions(table)
    numbers = iter(encoding.numbers(table, positions)[0].T)
    for j, position in positions.items():
        old = columns[j]
        if old.levels and old.counts:
            counts = Counter(dict(zip(old.values, old.counts)))
            for text, level, count in zip(
                table.texts(position)[1],
                level_numbers(old, table, position),
                table.counts(position),
            ):
                counts[text if level == UNKNOWN else old.values[level]] += count
            new = replace(old, levels=old.levels + sorted(counts.keys() - {*old.values}))
            share = counts[MISSING] / counts.total()
            new = replace(new, counts=[counts[value] for value in new.values])
        else:
            new, share = old, float(np.isnan(next(numbers)).mean())
        columns[j] = new = replace(new, missing_share=old.missing_share or share)
        had, values = set(_values_of(old)), _values_of(new)
        if is_penalised and len(had) <= 2 < len(values):  # it can no longer have a baseline
            had = {each.level for each in features if each.column == j}
        features += [Feature(j, value) for value in values if value not in had]
    return Encoding(columns, features)


def _values_of(column: Column) -> list[str | None]:
    """What its features could stand for: its levels or its number, and a missing value."""
    values: list[str | None] = [*column.levels] if column.levels else [None]
    return [] if column.left_out else values + [MISSING] * bool(column.missing_share)


def _numbers(names: list[str], values: np.ndarray, has_missing: np.ndarray) -> list[Column]:
    # A column with no missing values may never need its median, so a sample of the rows is enough.
    n = len(values)
    sample = np.sort(values[sample_of_rows(n, None, n)].T.astype(np.float64, order="C"))
    columns = [Column(name, median=median) for name, median in zip(names, middle(sample).tolist())]
    for k in np.flatnonzero(has_missing):
        columns[k] = Column(names[k], left_out="empty")
        if len(known := values[~np.isnan(values[:, k]), k]):
            median, share = float(np.median(known)), 1 - len(known) / n
            columns[k] = Column(names[k], median=median, missing_share=share)
    return columns


def _other(table: Table, position: int, is_stream: bool) -> Column:
    """A column that does not hold plain numbers."""
    from pandas.api.types import infer_dtype

    name, values = table.names[position], table.column(position)
    holds = TIMES.get(kind := infer_dtype(values))
    try:
        texts = [] if holds else [text for text in table.texts(position)[1] if text != MISSING]
    except (TypeError, NotImplementedError):  # lists and the like
        return Column(name, left_out="nested")
    if texts and kind != "categorical" and all(map(DATE.fullmatch, texts)):
        holds = order_of(name, texts)
    if holds:
        days = as_days(values, name, holds)[:, None]
        return replace(_numbers([name], days, np.isnan(days).any(axis=0))[0], holds=holds)
    return _category(table, position, kind, is_stream) if texts else Column(name, left_out="empty")


def _category(table: Table, position: int, kind: str, is_stream: bool) -> Column:
    name, rows, counts = table.names[position], len(table.frame), Counter[str]()
    for text, count in zip(table.texts(position)[1], table.counts(position)):
        counts[text] += count
    levels = TRUTH if kind == "boolean" else sorted(counts.keys() - {MISSING})
    if kind == "categorical":  # a stream keeps the declared levels that its first batch lacks
        declared = dict.fromkeys(map(as_text, table.column(position).cat.categories))
        levels = [level for level in declared if level != MISSING and (counts[level] or is_stream)]
    elif are_unique_strings(name, levels, rows - counts[MISSING]):
        if is_stream:
            raise ValueError(
                f"Column {name!r} hardly repeats in the first batch, so it could hold categories "
                'or unique strings, such as names. Declare it with .astype("category"), or drop it.'
            )
        return Column(name, left_out="unique strings")
    elif pair := spelt_alike(levels):
        warn(
            f"Column {name!r} has the levels {pair[0]!r} and {pair[1]!r}. If they are one, write "
            'it one way; if they are two, .astype("category") says so.'
        )
    column = Column(name, levels)
    words = [level for level in levels if level in READ_AS_MISSING]
    if words and not (kind == "categorical" and counts[MISSING]):
        column = replace(column, missing_as=max(words, key=counts.__getitem__))
        counts[column.missing_as] += counts.pop(MISSING)
    tally = [counts[value] for value in column.values]
    return replace(column, counts=tally, missing_share=counts[MISSING] / rows)


def are_unique_strings(name: str, texts: Sequence[str], filled: int) -> bool:
    """Whether these distinct texts, in so many cells, repeat too seldom to be categories."""
    if len(texts) <= FEW_LEVELS:
        return len(texts) == filled >= FEWEST_NAMES
    if are_stray(words := [text for text in texts if not NUMBER.fullmatch(text)], len(texts)):
        found = "numbers and text" if words else "numbers written as text"
        raise ValueError(
            f"Column {name!r} holds {found}, such as {(words or texts)[0]!r}. Remove any units and "
            'thousands separators with column.str.replace, and use pd.to_numeric(column, errors="'
            'coerce"). If they are categories, use column.astype("category").'
        )
    if are_stray(words := [text for text in texts if not DATE.fullmatch(text)], len(texts)):
        raise ValueError(
            f"Column {name!r} holds dates and text, such as {words[0]!r}. Convert it with "
            'pd.to_datetime(column, errors="coerce"), which makes that a missing value.'
        )
    return len(texts) > filled / 2


def are_stray(words: Sequence[str], distinct: int) -> bool:
    """Whether these words have strayed among a column's distinct values, which are numbers."""
    return 2 * len(words) <= distinct and sum(word[0].isalpha() for word in words) <= STRAY_WORDS
