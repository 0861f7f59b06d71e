"""Compiling a plain Python loop with Numba, together with the functions that it calls.

Numba fixes the values of globals when it compiles, and its cache notices edits to one file only.
So each loop is compiled as a copy, named after a digest of all the code and values that it uses.
An edited rule has another digest, and never meets the old machine code.

Set NUMBA_DISABLE_JIT=1 to step through these loops in a debugger.
"""

import hashlib
import marshal
import math
import operator
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import cache
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .vectors import CompressedRows

Function = Callable[..., Any]

OPTIONS = {
    "fastmath": {"reassoc", "contract"},  # sums may be reordered, so that they vectorise
    "nogil": True,  # so that threads can share the work
    "_nrt": False,  # the loops make no arrays, and counting references would double their time
    "no_cfunc_wrapper": True,  # nothing calls them from C, and this shortens compiling
}
# Numba accepts these, but formats numbers differently, and ignores the user's random seed.
DIFFERENT_IF_COMPILED = {"print", "random"}

_by_digest: dict[str, Function | None] = {}  # None for a loop that has failed to compile


class Uncompilable(Exception):
    """A function uses something whose behaviour or whose changes compiled code would miss."""


def calling(loop: Function, **functions: Function) -> Function:
    """A copy of `loop` that calls these functions, in place of its module's of the same names.

    As arguments, or in a closure, they would keep Numba from finding the loop in its cache.
    """
    return FunctionType(loop.__code__, _globals_of(loop) | functions)


def compiled(loop: Function, *no_work: Any) -> Function | None:
    """`loop` as machine code, or None if Numba cannot compile all that it calls.

    `no_work` are arguments of the usual types, but with no rows, so that a trial runs no rule.
    """
    try:
        digest = hashlib.sha256(repr(_describe(loop)).encode()).hexdigest()[:24]
    except (Uncompilable, RecursionError):
        return None
    if digest not in _by_digest:
        _by_digest[digest] = _cached(_copy(loop, digest))
    try:
        if no_work and (machine_code := _by_digest[digest]):
            machine_code(*no_work)
    except Exception:  # Numba refuses code with errors of many types
        _by_digest[digest] = None
    return _by_digest[digest]


def with_compiled_helpers(loop: Function) -> Function:
    """`loop` for the interpreter. The functions that it calls by name are still compiled."""
    helpers = {name: each for name, each in _globals_of(loop).items() if _is_function(each)}
    return calling(loop, **{name: compiled(each) or each for name, each in helpers.items()})


def _cached(loop: Function) -> Function:
    import numba

    _teach_sparse_rows()
    with suppress(RuntimeError):  # raised if there is no writable folder for the cache
        return numba.njit(cache=True, **OPTIONS)(loop)
    return numba.njit(**OPTIONS)(loop)


@cache
def _teach_sparse_rows() -> None:
    """Let a compiled loop write X[i] for a sparse X too."""
    from numba.extending import overload

    @overload(operator.getitem, jit_options=OPTIONS, inline="always")
    def row(self, i):  # type: ignore[no-untyped-def]
        is_ours = getattr(self, "instance_class", None) is CompressedRows
        return CompressedRows.__getitem__ if is_ours else None


def _describe(value: Any) -> Any:
    """All that compiling would fix of a value. Of a function: its code, and the values it names."""
    if _is_function(value):
        function = getattr(value, "py_func", value)
        if DIFFERENT_IF_COMPILED.intersection(function.__code__.co_names):
            raise Uncompilable
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = function.__defaults__, function.__kwdefaults__
        code = marshal.dumps(function.__code__, 2).hex()  # later versions vary from run to run
        return code, _describe((*_globals_of(function).items(), *cells, *defaults))
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, int | float | str | np.generic | np.ufunc | None):
        return value
    if value is np or value is math or getattr(value, "__self__", None) is math:
        return value.__name__
    raise Uncompilable


def _copy(function: Function, digest: str) -> Function:
    """The function under a name of its own, calling copies that Numba will write into it."""
    import numba

    def usable(value: Any) -> Any:
        if _is_function(value):
            return numba.njit(inline="always", **OPTIONS)(_copy(value, digest))
        return value if isinstance(value, ModuleType) else deepcopy(value)  # as it was described

    function = getattr(function, "py_func", function)
    names = {name: usable(value) for name, value in _globals_of(function).items()}
    cells = tuple(CellType(usable(cell.cell_contents)) for cell in function.__closure__ or ())
    names["__name__"] = __name__  # Numba imports this module when it reads its cache
    copy = FunctionType(function.__code__, names, None, usable(function.__defaults__), cells)
    copy.__qualname__ = f"{function.__name__}_{digest}"
    return copy


def _is_function(value: Any) -> bool:
    """A Python function, also if the user has already given it to Numba."""
    return isinstance(getattr(value, "py_func", value), FunctionType)


def _globals_of(function: Function) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}
