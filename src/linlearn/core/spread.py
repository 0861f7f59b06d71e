"""How far each column's values lie from its middle, measured so that an outlier has no say."""

from typing import Any

import numpy as np

from .blocks import blocks_of, row_blocks, rows_of, sum_over
from .sparse import column_range, column_sums, dense, is_sparse

SAMPLE_ROWS = 1000  # enough to estimate a median distance to about 4%
ROUNDING = 1e-15  # values that differ by less than this share are the same value
# Arithmetic on a column parts equal values by more than that, but by less than this share of both
# their size and the column's range.
TIE = 1e-10
PIXEL_SPREAD = 2 / 3  # of the range from black to white; chosen for its accuracy on pictures
# What pictures have and tables lack: at least 8 × 8 columns, and more shades than marks out of ten.
FEWEST_PIXELS, FEWEST_SHADES, MOST_SHADES = 64, 11, 256
NUMBERS_FOR_SHADES = 30_000  # enough to meet over 256 values, if there are that many
NARROW_SHARE = 1 / 4  # of the columns that vary: those near a picture's edge may stay dark
COMMON, COMMON_SHARE = 10, 0.01  # so many rows, and this share more: such a pixel is lit less often


def measure_spread(
    X: np.ndarray,
    sample_weight: np.ndarray | None,
    count: float,
    varies: np.ndarray,
    is_table: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's median, its spread, and the share of rows that differ from the median.

    The spread is the median distance from the median, among the rows that differ from it. So a
    0/1 column has a spread of 1 however rare its ones are. The pixels of pictures all get two
    thirds of the range from black to white, and count as differing in every row.
    """
    rows, d = sample_of_rows(len(X), sample_weight, count), X.shape[1]
    sample = rows_of(X, rows)
    if not is_table and (shades := _range_of_pixels(sample)):
        return np.zeros(d), np.full(d, shades * PIXEL_SPREAD), np.ones(d)
    median, spread, share = np.zeros((3, d))
    bands: list[Any] = row_blocks(d, len(sample))
    if is_sparse(sample):  # only the columns that are at least half full need their zeros
        spread, share = _about_zero(sample.csr)
        full = np.flatnonzero(share >= 1 / 2)
        bands = [full[band] for band in row_blocks(len(full), len(sample))]

    def fill(columns: slice | np.ndarray) -> tuple[()]:
        values = dense(sample[:, columns]).T.astype(np.float64, order="C")
        values.sort()
        median[columns] = centre = middle(values)
        values -= centre[:, None]
        distances = np.abs(values, out=values)
        distances.sort()
        size = np.abs(centre)
        tie = np.maximum(ROUNDING * size, TIE * np.minimum(size, distances[:, -1]))
        same = (distances <= tie[:, None]).sum(axis=1)
        spread[columns], share[columns] = middle(distances, same), 1 - same / len(sample)
        return ()

    sum_over(bands, fill)
    if len(rare := np.flatnonzero(varies & (share == 0))):
        spread[rare], share[rare] = _mean_distance(X, sample_weight, rare, median[rare])
    return median, spread, share


def middle(ordered: np.ndarray, skipped: np.ndarray | int = 0) -> np.ndarray:
    """The median of each sorted row, leaving out its first `skipped` values."""
    each, last = np.arange(len(ordered)), ordered.shape[1] - 1
    ends = np.minimum(skipped, last) + last
    return (ordered[each, ends // 2] + ordered[each, (ends + 1) // 2]) / 2


def _about_zero(csr: Any) -> tuple[np.ndarray, np.ndarray]:
    """The spread and the share of sparse columns, if their medians are zero."""
    columns, distances = csr.indices[csr.data != 0], np.abs(csr.data[csr.data != 0])
    counts, spread = np.bincount(columns, minlength=csr.shape[1]), np.zeros(csr.shape[1])
    # By column and then by distance. Two plain sorts take a fifth of the time of `np.lexsort`.
    rising, size = np.argsort(distances), len(distances)
    keys = np.sort(columns[rising].astype(np.int64) * size + np.arange(size))
    ordered, filled = distances[rising][keys % max(size, 1)], counts > 0
    ends = (2 * np.cumsum(counts) - counts - 1)[filled]  # a column's first place plus its last
    spread[filled] = (ordered[ends // 2] + ordered[(ends + 1) // 2]) / 2
    return spread, counts / csr.shape[0]


def sample_of_rows(n: int, sample_weight: np.ndarray | None, count: float) -> slice | np.ndarray:
    """The rows to measure. A row of weight 2 is taken twice, or twice as often."""
    if sample_weight is None and n <= SAMPLE_ROWS:
        return slice(None)
    # One row from each of many equal stretches, at a random place, because data can be periodic.
    places = (np.arange(SAMPLE_ROWS) + np.random.default_rng(0).random(SAMPLE_ROWS)) / SAMPLE_ROWS
    if sample_weight is None:
        return (places * n).astype(int)
    repeats = sample_weight * (count / n)
    if count <= SAMPLE_ROWS and np.allclose(repeats, repeats.round()):
        return np.repeat(np.arange(n), repeats.round().astype(int))
    return np.searchsorted(np.cumsum(sample_weight), places * n)


def _range_of_pixels(sample: np.ndarray) -> float:
    """White minus black, if the rows look like pictures; otherwise zero.

    Pictures have at least 8 × 8 columns and from 11 to 256 shades, and three in four of the
    columns that vary run over half of the range. A yes-or-no column beside them shows a table.
    """
    if sample.shape[1] < FEWEST_PIXELS:
        return 0.0
    shades = np.unique(dense(sample[:: 1 + sample.size // NUMBERS_FOR_SHADES]).astype(np.float64))
    if not FEWEST_SHADES <= len(shades) <= MOST_SHADES:
        return 0.0
    low, high = column_range(sample)
    spans, whole = np.subtract(high, low, dtype=np.float64), float(high.max()) - float(low.min())
    narrow = (spans > 0) & (spans <= whole / 2)
    if narrow.sum() > np.count_nonzero(spans) * NARROW_SHARE:
        return 0.0
    values = dense(sample[:, np.flatnonzero(narrow)])
    lows, highs = ((values == end[narrow]).sum(axis=0) for end in (low, high))
    common = COMMON + len(sample) * COMMON_SHARE
    yes_or_no = (lows + highs == len(sample)) & (np.minimum(lows, highs) >= common)
    return 0.0 if yes_or_no.any() else whole


def _mean_distance(
    X: np.ndarray, sample_weight: np.ndarray | None, columns: np.ndarray, median: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The spread and the share of columns that differ in too few rows to show in the sample."""

    def measure(values: np.ndarray, j: Any) -> list[np.ndarray]:
        distances = np.abs(values - median[j])
        return [distances, distances > ROUNDING * np.abs(median[j])]

    def sums(rows: slice) -> list[np.ndarray]:
        block = X[rows][:, columns]
        weight = np.ones(len(block)) if sample_weight is None else sample_weight[rows]
        return column_sums(block, measure, weight)

    total, differing = sum_over(blocks_of(X), sums)
    return total / np.maximum(differing, 1e-300), differing / len(X)
