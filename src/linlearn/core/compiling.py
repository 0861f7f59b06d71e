"""Compiling one of linlearn's loops with Numba, together with the functions that it calls.

Numba's cache notices edits to one file only. So each loop is compiled as a copy, named after a
digest of all the code that it uses, and an edited chapter never meets the old machine code.

Set NUMBA_DISABLE_JIT=1 to step through these loops in a debugger.
"""

import hashlib
import operator
from collections.abc import Callable
from functools import cache
from types import CellType, FunctionType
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

_by_digest: dict[str, Function] = {}


def is_built_in(function: Function) -> bool:
    """Only these are compiled unasked, because Numba's semantics differ from Python's."""
    return getattr(function, "__globals__", {}).get("__name__", "").startswith("linlearn.")


def is_jitted(value: Any) -> bool:
    """Whether it is a function that its author has decorated with `numba.njit`."""
    return hasattr(type(value), "nopython_signatures")


@cache
def returns_a_number(rule: Function) -> bool:
    """Whether an njit function of two floats always does."""
    import numba

    (signature,) = numba.njit("(float64, float64)")(lambda s, y: rule(s, y)).nopython_signatures
    return isinstance(signature.return_type, numba.types.Float | numba.types.Integer)


def calling(loop: Function, **functions: Function) -> Function:
    """A copy of `loop` that calls these functions, in place of its module's of the same names.

    As arguments, or in a closure, they would keep Numba from finding the loop in its cache.
    """
    return FunctionType(loop.__code__, _globals_of(loop) | functions)


def compiled(loop: Function) -> Function:
    """`loop` as machine code, which is made at its first call."""
    import numba

    digest = hashlib.sha256(repr(_describe(loop)).encode()).hexdigest()[:24]
    if digest not in _by_digest:
        _teach_sparse_rows()
        copy = _copy(loop, digest)
        if any(map(is_jitted, _globals_of(loop).values())):  # the cache would miss its edits
            _by_digest[digest] = numba.njit(**OPTIONS)(copy)
        else:
            _by_digest[digest] = _cached_if_possible(copy)
    return _by_digest[digest]


def _cached_if_possible(loop: Function) -> Function:
    import numba

    uncached = numba.njit(**OPTIONS)(loop)
    try:
        chosen = numba.njit(cache=True, **OPTIONS)(loop)
    except RuntimeError:  # there is no writable folder
        return uncached

    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except ArithmeticError:  # the only kind that a loop raises once it runs
            raise
        except Exception:  # a full disk and a damaged cache give errors of many types
            return (chosen := uncached)(*arguments)

    return call


@cache
def _teach_sparse_rows() -> None:
    """Let a compiled loop write X[i] for a sparse X too."""
    from numba.extending import overload

    @overload(operator.getitem, jit_options=OPTIONS, inline="always")
    def row(self, i):  # type: ignore[no-untyped-def]
        is_ours = getattr(self, "instance_class", None) is CompressedRows
        return CompressedRows.__getitem__ if is_ours else None


def _describe(value: Any) -> Any:
    """Of a function: its code, and the values that it names."""
    if not isinstance(value, FunctionType):
        return id(value) if is_jitted(value) else np.asarray(value).tolist()
    code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
    named = [*_globals_of(value).values(), *cells]
    return code.co_code, code.co_consts, code.co_names, [*map(_describe, named)]


def _copy(function: Function, digest: str) -> Function:
    """The function under a name of its own, calling copies that Numba will write into it."""
    import numba

    def usable(value: Any) -> Any:
        is_ours = isinstance(value, FunctionType)
        return numba.njit(inline="always", **OPTIONS)(_copy(value, digest)) if is_ours else value

    names = {name: usable(value) for name, value in _globals_of(function).items()}
    cells = tuple(CellType(usable(cell.cell_contents)) for cell in function.__closure__ or ())
    names["__name__"] = __name__  # Numba imports this module when it reads its cache
    copy = FunctionType(function.__code__, names, None, function.__defaults__, cells)
    copy.__qualname__ = f"{function.__name__}_{digest}"
    return copy


def _globals_of(function: Function) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}
