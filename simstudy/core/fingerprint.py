"""Telling whether a function or object passed from Python still does what it did."""

import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

_CLASS_PLUMBING = (
    "__dict__",
    "__weakref__",
    "__module__",
    "__doc__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
)


def fingerprint(value: Any, seen: dict[int, Any] | None = None) -> str:
    """Covers its code and the values and helpers that it refers to, but not installed libraries."""
    import joblib

    seen = {} if seen is None else seen
    if id(value) in seen:
        return ""
    if (parts := _parts(value)) is None:
        try:
            return str(joblib.hash(value))
        except Exception:  # What cannot be pickled is known by its type.
            return type(value).__qualname__
    seen[id(value)] = value
    return " ".join(fingerprint(part, seen) for part in parts)


def _parts(value: Any) -> list[Any] | None:
    """What a value is made of, or None if it is plain data."""
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_names, *value.co_consts]
    if isinstance(value, frozenset | set):
        return sorted(map(repr, value))
    if isinstance(value, types.ModuleType | types.FunctionType | type):
        return _own_parts(value) if _is_the_users(value) else [value.__name__]
    for wrapped in ("py_func", "__func__", "fget", "func"):  # numba, methods, properties, partial
        if hasattr(value, wrapped) and callable(inner := getattr(value, wrapped)):
            return [
                inner,
                *(getattr(value, name, None) for name in ("args", "keywords", "__self__")),
            ]
    if hasattr(value, "get_params"):
        return [type(value), *sorted(value.get_params()), *value.get_params().values()]
    if hasattr(value, "__dict__") and _is_the_users(type(value)):
        return [type(value), *vars(value), *vars(value).values()]
    return None


def _is_the_users(value: Any) -> bool:
    module = inspect.getmodule(value)
    path = getattr(module, "__file__", None) or ""
    if module is None or module.__name__ == "__main__":
        return True
    library = module.__name__.partition(".")[0] in (*sys.stdlib_module_names, "simstudy")
    return not library and "-packages" not in path


def _own_parts(value: Any) -> list[Any]:
    if isinstance(value, types.FunctionType):
        names = sorted(set(_names(value.__code__)) & set(value.__globals__))
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [value.__code__, *defaults, *cells, *(value.__globals__[name] for name in names)]
    if isinstance(value, type):
        members = [item for name, item in vars(value).items() if name not in _CLASS_PLUMBING]
        return [*members, *value.__bases__]
    return [item for name, item in vars(value).items() if not name.startswith("__")]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
