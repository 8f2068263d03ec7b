"""Build a criterion from text. The text is parsed and walked; Python never evaluates it."""

import ast
import difflib
import math
import operator
import warnings
from collections.abc import Collection
from typing import Any

from rag_hier import criteria

_MAX_LENGTH = 10_000
_NEED_PYTHON = {"Criterion", "Learned"}
_NAMES = {name for name in criteria.__all__ if name[0].isupper()} - _NEED_PYTHON
_NAMES |= {"maximum", "minimum", "mixture"}
_METHODS = "as_probability", "hazard", "using"
_OPERATORS: dict[type, Any] = {
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def parse_criterion(text: str) -> criteria.Criterion:
    """The criterion that an expression describes; the `repr` of a built-in one is such.

    Examples
    --------
    >>> parse_criterion("Ward('tone') / Length() ** (1 / 2)")
    Ward('tone') / (Length() ** 0.5)
    """
    try:
        if len(text) > _MAX_LENGTH:
            raise ValueError(f"it is longer than {_MAX_LENGTH:,} characters")
        with warnings.catch_warnings(action="ignore"):
            value = _value(ast.parse(text.strip(), mode="eval").body)
        if not isinstance(value, criteria.Criterion):
            raise ValueError(f"{value!r} is no criterion; try Ward('tone')")
    except (RecursionError, MemoryError):
        raise ValueError("--criterion: it is nested too deeply") from None
    except SyntaxError as error:
        raise ValueError(f"--criterion: {error.msg}, at column {error.offset or 1}") from None
    except (ValueError, TypeError, ArithmeticError) as error:
        raise ValueError(f"--criterion: {error.args[-1]}") from None
    return value


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(str() | int() | float() | None as value):
            return value
        case ast.Name("inf"):
            return math.inf
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item) for item in items)
        case ast.Dict(keys, values) if None not in keys:
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.UnaryOp(ast.USub(), operand):
            return -_operand(_value(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            operands = (_operand(_value(side), exact=False) for side in (left, right))
            return _operand(_OPERATORS[type(sign)](*operands))
        case ast.Call(function, args, keywords) if all(keyword.arg for keyword in keywords):
            named = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return _callable(function)(*map(_value, args), **named)
        case ast.Name(name):
            raise ValueError(
                f"call {name}(...) if it is a criterion, or quote '{name}' if a statistic"
            )
    raise ValueError(f"{ast.unparse(node) if node else None!s:.60} is not allowed in a criterion")


def _operand(value: Any, exact: bool = True) -> Any:
    """Arithmetic is on floats, and never on text or lists, so that no result can be huge."""
    if not isinstance(value, criteria.Criterion | int | float):
        raise ValueError(f"operators take criteria and real numbers, not {value!r:.60}")
    return value if exact or not isinstance(value, int) else float(value)


def _callable(node: ast.expr) -> Any:
    match node:
        case ast.Name(name):
            _check_name(name, _NAMES)
            return getattr(criteria, name)
        case ast.Attribute(owner, name):
            _check_name(name, _METHODS)
            if isinstance(criterion := _value(owner), criteria.Criterion):
                return getattr(criterion, name)
    raise ValueError(f"{ast.unparse(node):.60} cannot be called in a criterion")


def _check_name(name: str, known: Collection[str]) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(sorted(known))}"
        raise ValueError(f"{name} is unknown; {hint}")
