"""Arithmetic typed on the command line, as a function of arrays. No text is ever run as code."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from edgewise.errors import InputError, check_choice
from edgewise.text import counted

Term = Callable[[Sequence[Any]], Any]

NAMED_FORMS = {
    "product": "x * y",
    "mean": "(x + y) / 2",
    "minimum": "min(x, y)",
    "distance": "exp(-3 * abs(x - y))",
    "waves": "sin(5 * pi * (x + y - 1) + 1) / 2 + 0.5",
}
_MOST_CHARACTERS = 2000
_CONSTANTS = {"pi": np.pi, "e": np.e}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_UNARY = ("abs", "sqrt", "exp", "log", "sin", "cos", "tanh", "floor", "ceil")
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in _UNARY},
    "min": (np.minimum, 2),
    "max": (np.maximum, 2),
    "clip": (np.clip, 3),
    "where": (np.where, 3),
}


def of_two(name: str, text: str) -> Callable[..., Any]:
    """A graphon: a named form, or a formula in x and y (or u and v)."""
    if text.isalpha() and len(text) > 2:
        text = NAMED_FORMS[check_choice("graphon", text, NAMED_FORMS)]
    return _function(name, text, {"x": 0, "y": 1, "u": 0, "v": 1})


def number_or_curve(name: str, text: str, letters: str) -> Any:
    """A number, or a formula in one variable that may be written as any of ``letters``."""
    try:
        return float(text)
    except ValueError:
        return _function(name, text, dict.fromkeys(letters, 0))


def _function(name: str, text: str, variables: dict[str, int]) -> Callable[..., Any]:
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"--{name} may have at most {_MOST_CHARACTERS:,} characters.")
    try:
        term = _term(ast.parse(text.strip().replace("^", "**"), mode="eval").body, variables)
    except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
        why = str(error) if isinstance(error, InputError) else "Write products with *, as in 2*x."
        raise InputError(f"--{name} {text!r} is not a formula. {why}") from error

    def function(*points: Any) -> Any:
        with np.errstate(all="ignore"):  # the model names any value that is not finite
            return np.broadcast_arrays(term(points), *points)[0]

    function.__name__ = text
    return function


def _term(node: ast.expr, variables: dict[str, int]) -> Term:
    def applied(function: Callable[..., Any], *operands: ast.expr) -> Term:
        terms = [_term(operand, variables) for operand in operands]
        return lambda points: np.asarray(function(*(term(points) for term in terms)), float)

    match node:
        case ast.Constant(value=int() | float() as written):
            number = float(written)
            return lambda points: number
        case ast.Name(id=name) if name in variables:
            return lambda points: points[variables[name]]
        case ast.Name(id=name):
            number = _CONSTANTS[check_choice("name", name, [*variables, *_CONSTANTS])]
            return lambda points: number
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return applied(_OPERATORS[type(op)], operand)
        case (
            ast.BinOp(left=left, op=op, right=right)
            | ast.Compare(left=left, ops=[op], comparators=[right])
        ) if type(op) in _OPERATORS:
            return applied(_OPERATORS[type(op)], left, right)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            function, count = _FUNCTIONS[check_choice("function", name, _FUNCTIONS)]
            if len(arguments) != count:
                raise InputError(f"{name} takes {counted(count, 'argument')}.")
            return applied(function, *arguments)
    raise InputError(
        f"Use numbers, {', '.join(variables)}, + - * / ^, single comparisons and the functions "
        f"{', '.join(_FUNCTIONS)}."
    )
