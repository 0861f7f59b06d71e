"""Whether a model's input is a picture, and a value for each feature laid out as that picture."""

from typing import Any

import numpy as np

from ..core.sparse import is_sparse
from ..features.maps import InTurn, SideBySide
from ..features.picture_maps import HOG, ColorHistogram, picture_shape
from ..features.polynomial import Standardize
from ..features.vectors import vector_to_image
from ..scorer import LinearScorer

Size = tuple[int, int] | None
FEWEST_PIXELS = 25  # fewer columns are taken for a table, unless they are bytes
CELL = 15  # pixels, for the strokes of one HOG cell


def size_of(scorer: LinearScorer, size: Size) -> tuple[int, int]:
    if size is not None or scorer.recipe:
        return scorer.recipe.size if size is None else size
    sizes = [part.size for part, _ in _parts(scorer) if isinstance(part, HOG | ColorHistogram)]
    height, width, _ = picture_shape(scorer.n_inputs, next(filter(None, sizes), None))
    return width, height


def takes_pictures(scorer: LinearScorer, features: Any, size: Size) -> bool:
    """It is told so; or its input makes a square of bytes, or of many numbered columns."""
    if size is not None or scorer.recipe:
        return True
    try:
        size_of(scorer, None)
    except ValueError:
        return False
    is_numbered = all(name[-1:].isdigit() for name in scorer.input_names or [])
    is_large = scorer.n_inputs >= FEWEST_PIXELS and not is_sparse(features)
    return is_numbered and (is_large or features.dtype == np.uint8)


def as_pictures(scorer: LinearScorer, values: np.ndarray, size: Size) -> np.ndarray:
    """A picture for each row of values: its pixels, or the strokes of HOG's edges."""
    if not (found := placed_part(scorer)):
        raise ValueError("This model's features have no place in a picture. Use weight_bars.")
    part, own = found
    if part is None:
        return vector_to_image(values[:, own], size_of(scorer, size))
    return np.array([_strokes(part.by_cell(row)) for row in values[:, own]])


def placed_part(scorer: LinearScorer) -> tuple[HOG | None, slice] | None:
    """The first features that are pixels (None) or HOG's, and where they are among all."""
    return next(((x, own) for x, own in _parts(scorer) if x is None or isinstance(x, HOG)), None)


def part_shown(scorer: LinearScorer) -> str:
    """A note for a picture that does not show all the features."""
    found = placed_part(scorer)
    if not found or len(_parts(scorer)) == 1:
        return ""
    return f"({'HOG' if found[0] else 'pixel'} features only)"


def _parts(scorer: LinearScorer) -> list[tuple[Any, slice]]:
    """Each map that makes features straight from the input, with those features."""

    def within(each: Any, first: int, count: int) -> list[tuple[Any, slice]]:
        if isinstance(each, SideBySide):
            starts = first + np.cumsum([0, *each.widths_])
            return [x for part in zip(each.parts, starts, each.widths_) for x in within(*part)]
        steps = each.parts if isinstance(each, InTurn) else [each]
        steps = [step for step in steps if not isinstance(step, Standardize)] or [None]
        if len(steps) == 1 and isinstance(steps[0], SideBySide | InTurn):
            return within(steps[0], first, count)
        return [(steps[0] if len(steps) == 1 else each, slice(first, first + count))]

    return within(scorer.phi and scorer.phi.feature_map, 0, scorer.W.shape[1])


def _strokes(cells: np.ndarray) -> np.ndarray:
    """In each cell, a stroke along each edge, which runs across its gradient's direction."""
    rows, columns, orientations = cells.shape
    angles = ((np.arange(orientations) + 0.5) * np.pi / orientations)[:, None, None]
    down, right = np.mgrid[:CELL, :CELL] - CELL // 2
    across = np.abs(down * np.sin(angles) + right * np.cos(angles))
    strokes = np.maximum(1 - across, 0) * (np.hypot(down, right) < CELL / 2)
    strokes /= np.maximum(strokes.sum(axis=0), 1)  # they all cross at the centre
    return np.einsum("rco,oij->ricj", cells, strokes).reshape(rows * CELL, columns * CELL)
