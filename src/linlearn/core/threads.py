"""Work on several cores, in a way that Ctrl-C cannot leave half done.

Nothing here outlives a call: there is no pool, no lock and no count of users. Ctrl-C can strike
between any two lines of the main thread, even inside `threading`'s own locking, so helpers are
started with `_thread` and joined through locks that belong to the one call.
"""

import _thread
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

MID_SIZED = 5_000, 2_000_000  # numbers: threads do not matter below, and help above

# The cores that the work in hand may use, where BLAS's own count no longer tells.
_cores: ContextVar[int | None] = ContextVar("cores", default=None)


def in_threads(
    tasks: Sequence[Any], work: Callable[[Any], Any], collect: Callable[[Any], Any], cores: int
) -> None:
    """`collect(work(task))` for each task. The work is shared out; the collecting is in order."""
    waiting, results, errors = deque(enumerate(tasks)), {}, []
    collected, helpers = 0, []

    def do_next() -> bool:
        try:
            number, task = waiting.popleft()
        except IndexError:
            return False
        results[number] = work(task)
        return True

    def help_out(busy: Any) -> None:
        try:
            while _with_cores(1, do_next):
                pass
        except BaseException as error:
            waiting.clear()
            errors.append(error)
        finally:
            busy.release()

    def collect_finished() -> None:
        nonlocal collected
        while collected in results:
            collect(results.pop(collected))
            collected += 1

    try:
        for _ in range(min(cores, len(tasks)) - 1):
            busy = _thread.allocate_lock()
            busy.acquire()
            _thread.start_new_thread(help_out, (busy,))
            helpers.append(busy)
        while _with_cores(1, do_next):  # a task starts no threads of its own
            collect_finished()
    finally:
        waiting.clear()
        for busy in helpers:
            busy.acquire()
    if errors:
        raise errors[0]
    collect_finished()


def _with_cores(cores: int, work: Callable[[], Result]) -> Result:
    context = copy_context()  # it is thrown away afterwards, so there is nothing to restore
    context.run(_cores.set, cores)
    return context.run(work)


def core_count() -> int:
    """As many as BLAS may use, so that the limits of threadpoolctl and joblib apply here too."""
    if cores := _cores.get():
        return cores
    # The lowest count, because a BLAS that was loaded after a limit was set knows nothing of it.
    if counts := [library.get_num_threads() for library in _blas_libraries()]:
        return min(counts)
    # threadpoolctl cannot see Apple's Accelerate, which takes its limit from the environment.
    return int(os.environ.get("VECLIB_MAXIMUM_THREADS") or os.cpu_count() or 1)


def with_one_blas_thread(work: Callable[[], Result]) -> Result:
    """Do the work with BLAS held to one thread, because its idle threads spin and slow ours.

    The limit is process-wide. A caller that finds it in place leaves it alone, so callers in
    several threads can only ever restore the count that BLAS had at first.
    """
    cores = core_count()
    before = [(each, count) for each in _blas_libraries() if (count := each.get_num_threads()) > 1]

    def restore() -> None:
        for library, count in before:
            library.set_num_threads(count)
            # From threadpoolctl 3.8, no other thread can set a limit until this one lets go.
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()

    try:
        try:
            for library, _ in before:
                library.set_num_threads(1)
            return _with_cores(cores, work)
        finally:
            restore()
    except BaseException:
        restore()  # again, because Ctrl-C may have struck while the limit was being set or lifted
        raise


def factoring(matrix: np.ndarray, work: Callable[[], Result]) -> Result:
    """NumPy and SciPy each bring a BLAS. On mid-sized matrices their threads only collide."""
    return with_one_blas_thread(work) if MID_SIZED[0] < matrix.size < MID_SIZED[1] else work()


def _blas_libraries() -> list[Any]:
    return _find_blas("scipy.linalg" in sys.modules)


@cache
def _find_blas(scipy_is_loaded: bool) -> list[Any]:
    """The search takes milliseconds, so it is repeated only when SciPy brings a second BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
