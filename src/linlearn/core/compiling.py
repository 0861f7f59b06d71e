"""Compiling a plain Python loop with Numba, together with the functions that it calls.

Numba fixes the values of globals when it compiles, and its cache notices edits to one file only.
So each loop is compiled as a copy, named after a digest of all the code and values that it uses.
An edited rule has another digest, and never meets the old machine code.

Set NUMBA_DISABLE_JIT=1 to step through these loops in a debugger.
"""

import hashlib
import marshal
import math
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

Function = Callable[..., Any]

OPTIONS = {
    "fastmath": {"reassoc", "contract"},  # sums may be reordered, so that they vectorise
    "forceinline": True,  # a call for each sample would cost as much as its arithmetic
    "nogil": True,  # so that threads can share the classes
    "_nrt": False,  # the loops make no arrays, and counting references would double their time
    "no_cfunc_wrapper": True,  # nothing calls them from C, and this shortens compiling
}
# Numba accepts these, but formats numbers differently, and ignores the user's random seed.
DIFFERENT_IF_COMPILED = {"print", "random"}
REMEMBERED = 64  # loops in memory; others are read from the disk again in milliseconds


class Uncompilable(Exception):
    """A function uses something whose behaviour or whose changes compiled code would miss."""


def compiled(loop: Function, *no_work: Any) -> Function | None:
    """`loop` as machine code, or None if Numba cannot compile all that it calls.

    `no_work` are arguments of the usual types, but with no rows, so that a trial runs no rule.
    """
    try:
        entry = _entry(_Identified(repr(_describe(loop)), loop))
    except (Uncompilable, RecursionError):
        return None
    try:
        if entry.loop and no_work:
            entry.loop(*no_work)
    except Exception:  # Numba refuses code with errors of many types
        entry.loop = None
    return entry.loop


def with_compiled_helpers(loop: Function) -> Function:
    """`loop` for the interpreter. The functions that it calls by name are still compiled."""
    names = _globals_of(loop)
    names |= {name: compiled(each) or each for name, each in names.items() if _is_function(each)}
    return FunctionType(loop.__code__, names, closure=loop.__closure__)


@dataclass(frozen=True)
class _Identified:
    """A function that is equal to any other with the same description."""

    description: str
    function: Function = field(compare=False)


@dataclass
class _Entry:
    loop: Any  # None once it has failed to compile, so that it is not tried again


@lru_cache(REMEMBERED)
def _entry(identified: _Identified) -> _Entry:
    import numba

    digest = hashlib.sha256(identified.description.encode()).hexdigest()[:24]
    loop = _copy(identified.function, digest, {})
    with suppress(RuntimeError):  # raised if there is no writable folder for the cache
        return _Entry(numba.njit(cache=True, **OPTIONS)(loop))
    return _Entry(numba.njit(**OPTIONS)(loop))


def _describe(value: Any) -> Any:
    """All that compiling would fix of a value. Of a function: its code, and the values it names."""
    if _is_function(value):
        function = getattr(value, "py_func", value)
        if DIFFERENT_IF_COMPILED.intersection(function.__code__.co_names):
            raise Uncompilable
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        used = (
            *_globals_of(function).items(),
            *cells,
            function.__defaults__,
            function.__kwdefaults__,
        )
        return marshal.dumps(function.__code__, 2), _describe(used)  # version 2 is repeatable
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, int | float | str | np.generic | np.ufunc | None):
        return value
    if value is np or value is math or getattr(value, "__self__", None) is math:
        return value.__name__
    raise Uncompilable


def _copy(function: Function, digest: str, helpers: dict[Function, Function]) -> Function:
    """The function under a name of its own, calling copies that Numba may compile into it."""
    from numba.extending import register_jitable

    def usable(value: Any) -> Any:
        if not _is_function(value):  # an array must stay as it was described
            return value if isinstance(value, ModuleType) else deepcopy(value)
        if value not in helpers:
            helpers[value] = register_jitable(**OPTIONS)(_copy(value, digest, helpers))
        return helpers[value]

    function = getattr(function, "py_func", function)
    names = {name: usable(value) for name, value in _globals_of(function).items()}
    cells = tuple(CellType(usable(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(
        function.__code__,
        names | {"__name__": __name__},
        None,
        usable(function.__defaults__),
        cells,
    )
    copy.__qualname__ = f"{function.__name__}_{digest}"
    return copy


def _is_function(value: Any) -> bool:
    """A Python function, also if the user has already given it to Numba."""
    return isinstance(getattr(value, "py_func", value), FunctionType)


def _globals_of(function: Function) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}
