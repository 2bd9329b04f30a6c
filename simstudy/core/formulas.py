"""Arithmetic in configs."""

import ast
import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import simpleeval

from simstudy.core import limits
from simstudy.core.errors import InputError
from simstudy.core.names import unknown


def tidy(number: float) -> float:
    """Round to 12 significant digits, so that 3 * 0.1 is 0.3."""
    return float(f"{number:.12g}") + 0.0


FUNCTIONS: dict[str, Callable[..., float]] = {
    "ceil": lambda number: math.ceil(tidy(number)),
    "floor": lambda number: math.floor(tidy(number)),
    "round": lambda number, digits=0: round(number, max(-300, min(int(digits), 300))),
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "min": min,
    "max": max,
    "abs": abs,
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # Floats overflow at once, where integers would grow for hours.
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.Constant, *_OPERATORS)


@lru_cache(maxsize=1024)
def _parse(text: str) -> ast.expr:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(f"a formula may have {limits.FORMULA_CHARACTERS} characters at most")
    if re.fullmatch(r"[-+\d\s.]*\d\s*,\s*[-+\d\s.,eE]+", text):
        raise InputError(
            f"'{text}' has a comma: write decimals with a point (0.5), thousands with no "
            "separator (1000), and a list in brackets ([1, 2])"
        )
    if re.match(r"\d{4}-\d\d-\d\d", text):
        raise InputError(f"'{text}' is a date, not a number")
    if "^" in text:
        raise InputError(f"'{text}': write a power as **, not ^")
    try:
        tree = ast.parse(text.strip().replace("\N{MINUS SIGN}", "-"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"'{text}' is neither a number nor a formula") from None
    for node in ast.walk(tree):
        not_number = isinstance(node, ast.Constant) and type(node.value) not in (int, float)
        if not_number or not isinstance(node, _SYNTAX):
            raise InputError(f"'{text}': a formula has numbers, names, + - * / ** and functions")
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") not in FUNCTIONS:
            raise InputError(unknown("function", ast.unparse(node.func), FUNCTIONS))
    return tree


def names_in(text: object) -> set[str]:
    """The names that a formula uses; none if it is not a formula."""
    try:
        nodes = ast.walk(_parse(text)) if isinstance(text, str) else iter(())
        return {node.id for node in nodes if isinstance(node, ast.Name)} - set(FUNCTIONS)
    except InputError:
        return set()


def evaluate(text: str, lookup: Callable[[str], float] | None) -> float:
    def value_of(node: Any) -> float:
        if lookup is None:
            raise InputError(f"'{text}' is not a number")
        return lookup(node.id)

    calculator = simpleeval.SimpleEval(_OPERATORS, FUNCTIONS, value_of)
    try:
        result = float(calculator.eval(text, _parse(text)))
    except InputError:
        raise
    except (ArithmeticError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"'{text}' has no value: {error}") from None
    if not math.isfinite(result):
        raise InputError(f"'{text}' is not finite")
    whole = round(result)
    return whole if math.isclose(whole, result, rel_tol=1e-14) else result
