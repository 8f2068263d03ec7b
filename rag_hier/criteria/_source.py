"""Read from a function's bytecode what it uses: attributes, outside values and helpers."""

import dis
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.registry import cpu_target


@functools.lru_cache(maxsize=1024)
def _names(code: types.CodeType, operations: tuple[str, ...]) -> frozenset[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    inner = (_names(c, operations) for c in code.co_consts if isinstance(c, types.CodeType))
    return frozenset(own.union(*inner))


def outside_values(function: Any) -> dict[str, Any]:
    """The globals and the variables of enclosing functions that a function reads."""
    names = sorted(_names(function.__code__, ("LOAD_GLOBAL",)) & function.__globals__.keys())
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: function.__globals__[name] for name in names} | {
        name: cell.cell_contents for name, cell in cells
    }


def family(function: Any) -> list[Any]:
    """A function, with those that it calls which are compiled or live in its module."""
    found = [function] if inspect.isfunction(function) else []
    for member in found:
        for value in outside_values(member).values():
            helper = getattr(value, "py_func", value)
            if inspect.isfunction(helper) and helper not in found:
                found += [helper] * (
                    helper is not value or helper.__globals__ is member.__globals__
                )
    return found


def attributes(function: Any) -> set[str]:
    """The name of every attribute that a function's `family` reads, of any object."""
    return {n for f in family(function) for n in _names(f.__code__, ("LOAD_ATTR", "LOAD_METHOD"))}


def mentions(function: Any, target: Callable[..., Any]) -> bool:
    """Whether a function's `family` may call `target`."""
    values = (value for f in family(function) for value in outside_values(f).values())
    return target.__name__ in attributes(function) or any(value is target for value in values)


def fingerprint(function: Any) -> tuple[Any, ...]:
    """Something that changes with any outside value, which compilation would freeze."""

    def mark(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.shape, value.dtype.str, hash(value.tobytes())
        return (
            repr(value) if isinstance(value, int | float | str | tuple | np.generic) else id(value)
        )

    return tuple((f.__code__, *map(mark, outside_values(f).values())) for f in family(function))


def with_helpers(function: Any, compile_one: Callable[[Any], Any]) -> Any:
    """Compile a copy of a function, in which the plain helpers of its module are compiled too."""
    cpu_target.typing_context.refresh()
    copies = {f: _copy(f) for f in family(function) if f is function or not _is_known(f)}
    compiled = {id(f): compile_one(copy) for f, copy in copies.items()}
    for copy in copies.values():
        for name, value in outside_values(copy).items():
            if name in copy.__code__.co_freevars:
                cell = copy.__closure__[copy.__code__.co_freevars.index(name)]
                cell.cell_contents = compiled.get(id(value), value)
            else:
                copy.__globals__[name] = compiled.get(id(value), value)
    return compiled.get(id(function), function)


def _copy(function: Any) -> Any:
    """A twin with its own globals and cells, all of whose parameters may be given by position."""
    code = function.__code__
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    cells = tuple(types.CellType(cell.cell_contents) for cell in function.__closure__ or ())
    defaults = None if function.__code__.co_kwonlyargcount else function.__defaults__
    return types.FunctionType(code, dict(function.__globals__), None, defaults, cells)


def _is_known(function: Any) -> bool:
    """Whether Numba has been told how to compile calls to this plain function."""
    try:
        cpu_target.typing_context.resolve_value_type(function)
    except ValueError:
        return False
    return True
