"""Reading X a cache-sized block of rows at a time, on every core.

Only the block in hand is converted to floats. So uint8 images stay uint8, a memory-mapped array
stays on disk, and a second product with the block finds it in the cache.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .sparse import SPARSE_BLOCK, is_sparse, stored
from .threads import core_count, in_threads, with_one_blas_thread

BLOCK_SIZE = 96 * 1024  # numbers: 768 kB of float64
MAX_COPY = 4_000_000  # numbers in an X that may be copied whole: 32 MB
WORTH_THREADS = 8  # blocks; fewer are done before a thread has started
FEWEST_ROWS = 16  # in a block; with fewer, reading the weights costs as much as reading the rows
LONGEST_RUN = 16  # blocks that a thread takes at once; few, so that Ctrl-C is soon heard


def row_blocks(n_rows: int, width: int, size: int = BLOCK_SIZE) -> list[slice]:
    height = max(size // max(width, 1), FEWEST_ROWS)
    return [slice(start, min(start + height, n_rows)) for start in range(0, n_rows or 1, height)]


def blocks_of(X: Any, beside: int = 0, size: int = BLOCK_SIZE) -> list[slice]:
    """Blocks of the numbers that X really holds, with so many more `beside` each row."""
    if is_sparse(X):
        width = stored(X) // max(len(X), 1) + 1
        blocks = row_blocks(len(X), width + beside, max(size, SPARSE_BLOCK * X.shape[1]))
        return blocks if len(blocks) >= WORTH_THREADS else [slice(0, len(X))]
    return row_blocks(len(X), X.shape[1] + beside, size)


def rows_of(X: Any, rows: slice | np.ndarray) -> Any:
    """X[rows]. `take` is quicker, but would copy the whole of an X that is stored by columns."""
    if isinstance(rows, slice) or is_sparse(X) or not X.flags.c_contiguous:
        return X[rows]
    return X.take(rows, axis=0)


def as_floats(X: Any, dtype: type) -> Any:
    """A block in the form that BLAS takes without making a copy for each product."""
    X = X.astype(dtype, copy=False)
    return X if is_sparse(X) or X.flags.forc else X.copy("K")


def sum_over(
    blocks: Sequence[Any], measure: Callable[[Any], Sequence[Any]], heavy: bool | None = None
) -> Sequence[Any]:
    """Add up, term by term, the tuples that `measure` returns for each block.

    Many blocks get threads. For other tasks, `heavy` says whether each is worth a thread.
    """
    if heavy is False or len(blocks) < (2 if heavy else WORTH_THREADS):
        return _add(map(measure, blocks))
    # The runs are added in order, so the result does not depend on which thread is quicker.
    length = 1 if heavy else min(len(blocks) // WORTH_THREADS, LONGEST_RUN)
    runs = [blocks[start : start + length] for start in range(0, len(blocks), length)]
    total: list[Any] = []

    def collect(part: Sequence[Any]) -> None:
        total[:] = _add(iter([total, part])) if total else part

    with_one_blas_thread(
        lambda: in_threads(runs, lambda run: _add(map(measure, run)), collect, core_count())
    )
    return total


@np.errstate(all="ignore")  # callers look at the result for NaN and overflow, and name the cause
def _add(parts: Iterator[Sequence[Any]]) -> Sequence[Any]:
    total = next(parts)
    for part in parts:
        total = [a + b for a, b in zip(total, part)]
    return total
