"""The maps for pictures: which way their edges run, and how much they have of each colour."""

import math
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.sparse import column_range
from ..support.checks import require_whole
from .limits import MAX_FEATURES, too_many_features
from .maps import Columns, FeatureMap, by_blocks
from .purpose import Purpose

# L2-Hys: a block is scaled to length 1, its values are capped, and it is scaled again.
CAP, EPSILON = 0.2, 1e-5
WIDEST = 2  # the most that a picture of ordinary proportions is wider than high
ON_AN_EDGE = 1e-12  # an angle such as 90° belongs to the bin that it begins, despite rounding


def gradients(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's gradient as an angle and a length, in the channel where it is steepest."""
    exact = np.result_type(pictures, np.float32)  # bytes would overflow
    best_down, best_right, steepest = np.zeros((3, *pictures.shape[:3]), exact)
    down, right = np.zeros((2, *steepest.shape), exact)  # at the border they stay zero
    for channel in np.moveaxis(pictures, -1, 0).astype(exact, order="C"):
        np.subtract(channel[:, 2:], channel[:, :-2], out=down[:, 1:-1])
        np.subtract(channel[:, :, 2:], channel[:, :, :-2], out=right[:, :, 1:-1])
        steepness = down**2 + right**2
        wins = (steepness > steepest).astype(exact)  # multiplying by it is quicker than np.where
        loses = 1 - wins
        best_down, best_right = wins * down + loses * best_down, wins * right + loses * best_right
        steepest = np.maximum(steepest, steepness)
    return np.arctan2(best_down, best_right, dtype=np.float64), np.sqrt(steepest, dtype=np.float64)


def cell_histograms(pictures: np.ndarray, cell: int, orientations: int) -> np.ndarray:
    """Each pixel's gradient votes for its direction, by its length. Opposite directions are one."""
    n, rows, columns = len(pictures), pictures.shape[1] // cell, pictures.shape[2] // cell
    angle, length = (each[:, : rows * cell, : columns * cell] for each in gradients(pictures))
    # Angles from −180° to 180° fill two rounds of the bins, and 180° itself begins a third.
    direction = (angle * (orientations / np.pi) + (orientations + ON_AN_EDGE)).astype(np.intp)
    cells, bins = np.arange(n * rows * columns).reshape(n, rows, columns), 3 * orientations
    direction += (bins * cells).repeat(cell, axis=2).repeat(cell, axis=1)
    votes = np.bincount(direction.ravel(), length.ravel(), cells.size * bins)
    return votes.reshape(n, rows, columns, 3, orientations).sum(axis=3) / cell**2


def normalised_blocks(cells: np.ndarray, side: int) -> np.ndarray:
    """Every square of side × side cells, scaled so that light and contrast do not matter."""

    def unit(blocks: np.ndarray) -> np.ndarray:
        return blocks / np.sqrt(np.vecdot(blocks, blocks) + EPSILON**2)[..., None]

    blocks = sliding_window_view(cells, (1, side, side, cells.shape[3]))
    return unit(np.minimum(unit(blocks.reshape(*blocks.shape[:3], -1)), CAP))


@dataclass(repr=False)
class HOG(FeatureMap):
    """The histogram of oriented gradients (Dalal and Triggs, 2005), as scikit-image computes it.

    Args:
        orientations: The number of directions.
        pixels_per_cell: The side of the square cells, each of which gets a histogram.
        cells_per_block: The side of the overlapping blocks of cells that are normalised together.
        size: (width, height), for rows that do not remember it, unless only a square fits them.
    """

    orientations: int = 9
    pixels_per_cell: int = 8
    cells_per_block: int = 3
    _: KW_ONLY
    size: tuple[int, int] | None = None

    def _of_rows(self, X: np.ndarray) -> np.ndarray:
        cells = cell_histograms(
            X.reshape(-1, *self.shape_), self.pixels_per_cell, self.orientations
        )
        return normalised_blocks(cells, self.cells_per_block).reshape(len(X), -1)

    def transform(self, X: Any) -> Any:
        return by_blocks(self, self._of_rows, X, math.prod(self.layout_))

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        for name in ("orientations", "pixels_per_cell", "cells_per_block"):
            require_whole(name, getattr(self, name))
        height, width, _ = self.shape_ = _only_shape(X.shape[1], self.size or columns.size)
        cell, side = self.pixels_per_cell, self.cells_per_block
        if min(height, width) < cell * side:
            raise ValueError(
                f"{self!r} needs pictures of at least {cell * side} × {cell * side}, and these are "
                f"{width} × {height}. Use a smaller pixels_per_cell or cells_per_block."
            )
        blocks = [height // cell - side + 1, width // cell - side + 1]
        self.layout_ = [*blocks, side, side, self.orientations]
        if (count := math.prod(self.layout_)) > MAX_FEATURES:
            raise too_many_features(self, f"{count:,}", "Use larger cells, or smaller pictures")
        names = [
            f"HOG(block {i},{j}; cell {i + k},{j + m}; {(d + 0.5) * 180 / self.orientations:.3g}°)"
            for i, j, k, m, d in product(*map(range, self.layout_))
        ]
        return self.transform(X), Columns(names)

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """A value for each feature, added up over the blocks: (rows, columns, orientations)."""
        rows, columns, side, _, orientations = self.layout_
        cells = np.zeros((rows + side - 1, columns + side - 1, orientations))
        for k, m in product(range(side), repeat=2):
            cells[k : k + rows, m : m + columns] += values.reshape(self.layout_)[:, :, k, m]
        return cells


@dataclass(repr=False)
class ColorHistogram(FeatureMap):
    """For each channel, the share of the pixels in each of so many equal ranges of brightness.

    Pixels run from 0 to 255; or from 0 to 1, if they are floats and none in training is larger.

    Args:
        bins: The number of ranges.
        size: (width, height), for rows that do not remember it, unless only a square fits them.
    """

    bins: int = 8
    _: KW_ONLY
    size: tuple[int, int] | None = None

    def _of_rows(self, X: np.ndarray) -> np.ndarray:
        if not 0 <= X.min() <= X.max() <= self.white_:
            raise ValueError(
                f"ColorHistogram needs pixels from 0 to {self.white_}, and got values from "
                f"{X.min():g} to {X.max():g}. Give it the pictures before any scaling."
            )
        pixels = X.reshape(len(X), -1, self.channels_).transpose(0, 2, 1)
        ranges = np.multiply(pixels, 255 / self.white_ * self.bins / 256, order="C").astype(np.intp)
        histograms = np.arange(len(X) * self.channels_).reshape(len(X), -1, 1)
        counts = np.bincount(
            (self.bins * histograms + ranges).ravel(), None, histograms.size * self.bins
        )
        return counts.reshape(len(X), -1) / pixels.shape[2]

    def transform(self, X: Any) -> Any:
        return by_blocks(self, self._of_rows, X, self.channels_ * self.bins)

    def learn(self, X: Any, columns: Columns, purpose: Purpose) -> tuple[Any, Columns]:
        require_whole("bins", self.bins, 256)
        self.channels_ = _only_shape(X.shape[1], self.size or columns.size)[2]
        self.white_ = 1 if X.dtype.kind in "bf" and column_range(X)[1].max() <= 1 else 255
        edges = [math.ceil(256 * k / self.bins) for k in range(self.bins + 1)]
        names = [
            f"{channel}({low}–{high - 1})"
            for channel in (["grey"] if self.channels_ == 1 else ["blue", "green", "red"])
            for low, high in pairwise(edges)
        ]
        return self.transform(X), Columns(names)


def picture_shape(count: int, size: Any) -> list[int]:
    """The height, width and channels of a picture of so many values. With no size it is square."""
    side = math.isqrt(count if math.isqrt(count) ** 2 == count else count // 3)
    width, height = size or (side, side)
    if count not in (width * height, 3 * width * height):
        picture = f"a {width} × {height} picture" if size else "a square picture"
        raise ValueError(f"{count:,} features are not {picture}. Pass size=(width, height).")
    return [int(height), int(width), int(count // (width * height))]


def _only_shape(count: int, size: Any) -> list[int]:
    """A wrong shape shows in a plot, but not in features. So no other ordinary picture may fit."""
    shape = picture_shape(count, size)
    layouts = [
        f"{count // (channels * height)} × {height} in {name}"
        for channels, name in ((3, "colour"), (1, "grey"))
        for height in range(1, math.isqrt(count // channels) + 1)
        if count % (channels * height) == 0 and count <= WIDEST * channels * height**2
    ]
    if size is None and len(layouts) > 1:
        raise ValueError(
            f"{count:,} features could be {' or '.join(layouts)}. Pass size=(width, height)."
        )
    return shape
