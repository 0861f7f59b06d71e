"""Walking through X a cache-sized block of rows at a time, on every core.

Only the block in hand is converted to floats. So uint8 images stay uint8, a memory-mapped array
stays on disk, and a second product with the block finds it in the cache.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np

BLOCK_SIZE = 96 * 1024  # numbers: 768 kB of float64
WORTH_THREADS = 8  # blocks

_lock = threading.Lock()
_blas: dict[str, Any] = {"users": 0}


def row_blocks(n_rows: int, width: int, size: int = BLOCK_SIZE) -> list[slice]:
    height = max(size // max(width, 1), 16)
    if n_rows <= height:
        return [slice(0, n_rows)]
    return [slice(start, min(start + height, n_rows)) for start in range(0, n_rows, height)]


def rows_of(X: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
    """X[rows]. `take` is quicker, but would copy the whole of an X that is stored by columns."""
    return X[rows] if isinstance(rows, slice) or not X.flags.c_contiguous else X.take(rows, axis=0)


def sum_over(
    blocks: Sequence[Any], measure: Callable[[Any], Sequence[Any]], heavy: bool | None = None
) -> Sequence[Any]:
    """Add up, term by term, the tuples that `measure` returns for each block.

    Many blocks get threads. For other tasks, `heavy` says whether each is worth a thread.
    """
    if heavy is False or len(blocks) < (2 if heavy else WORTH_THREADS):
        return _add(map(measure, blocks))
    # The runs are added in order, so the result does not depend on which thread is quicker.
    # They are short, so that Ctrl-C is soon heard.
    length = 1 if heavy else min(len(blocks) // WORTH_THREADS, 16)
    runs = [blocks[start : start + length] for start in range(0, len(blocks), length)]
    with threads() as (pool, _):
        return _add(pool.map(lambda run: _add(map(measure, run)), runs))


@np.errstate(all="ignore")  # callers look at the result for NaN and overflow, and name the cause
def _add(parts: Iterator[Sequence[Any]]) -> Sequence[Any]:
    total = next(parts)
    for part in parts:
        total = [a + b for a, b in zip(total, part)]
    return total


@contextmanager
def threads() -> Iterator[Any]:
    """A pool that takes over BLAS's cores, so limits such as joblib's apply to it too."""
    with one_blas_thread() as cores:
        yield _pool(cores, os.getpid()), cores


@cache
def _pool(cores: int, process: int) -> Any:
    """Kept for the next pass. A forked process has lost its threads, and so gets its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(cores, "linlearn")


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread, and yield how many it had: its idle threads spin and slow ours."""
    with _lock:  # the limit is process-wide: the first user sets it and the last one lifts it
        if not _blas["users"]:
            libraries = _blas_libraries("scipy.linalg" in sys.modules)
            _blas["cores"] = max((each["num_threads"] for each in libraries.info()), default=1)
            _blas["limit"] = libraries.limit(limits=1)
        _blas["users"] += 1
    try:
        yield _blas["cores"]
    finally:
        with _lock:
            _blas["users"] -= 1
            if not _blas["users"]:
                _blas["limit"].restore_original_limits()


def for_factoring(matrix: np.ndarray) -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a BLAS. On mid-sized matrices their threads only collide."""
    return one_blas_thread() if 5_000 < matrix.size < 2_000_000 else nullcontext()


@cache
def _blas_libraries(scipy_is_loaded: bool) -> Any:
    """The search takes milliseconds, so it is repeated only when SciPy brings a second BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
