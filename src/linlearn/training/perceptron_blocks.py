"""Cutting an order of rows into blocks that the compiled perceptron can take."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.blocks import BLOCK_SIZE, MAX_COPY, row_blocks, rows_of
from ..core.sparse import stored
from ..core.vectors import CompressedRows, for_loops, is_ready_for_loops
from ..losses import Array
from ..objective import Objective

PER_CALL = 30_000_000  # products; compiled code cannot hear Ctrl-C, so it returns this often
ROWS_PER_CALL = 2**16  # the most, so that what is noted for each row takes little memory
CONVERTED = 4 * BLOCK_SIZE  # numbers in a block that must be copied: 3 MB


class Block(NamedTuple):
    X: Array | CompressedRows
    signs: Array  # a row for each class, so that a thread takes its classes without a copy
    order: Array  # of this X's rows; unsigned, because such indexing is faster
    row_numbers: Array | range  # of the same rows in the caller's X


def block_maker(data: Objective) -> Callable[[Array | None], Iterator[Block]]:
    """The function that cuts an order of rows into blocks, converting them if it must."""
    n, classes = data.targets.shape
    d = stored(data.X) // n or 1
    at_once = is_ready_for_loops(data.X) or n * d <= MAX_COPY
    whole = converted(data, slice(None)) if at_once else None
    size = PER_CALL // classes if whole else CONVERTED
    parts = row_blocks(n, d, min(size, ROWS_PER_CALL * d))
    in_turn = np.arange(parts[0].stop, dtype=np.uintp)

    def blocks(order: Array | None) -> Iterator[Block]:
        for part in parts:
            numbers = range(part.start, part.stop) if order is None else order[part]
            if whole and order is not None:
                yield Block(*whole, order[part].view(np.uintp), numbers)
            elif whole and len(parts) == 1:
                yield Block(*whole, in_turn, numbers)
            else:
                X, signs = converted(data, part if order is None else numbers)
                yield Block(X, signs, in_turn[: len(numbers)], numbers)

    return blocks


def converted(data: Objective, rows: Any) -> tuple[Any, Array]:
    """Some rows of X and their signs, in the layout and the types that are compiled for."""
    return for_loops(rows_of(data.X, rows)), np.ascontiguousarray(data.targets[rows].T)
