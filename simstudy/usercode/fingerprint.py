"""Telling whether a function or object passed from Python still does what it did."""

import dis
import inspect
import io
import pickle
import types
from collections.abc import Iterator
from typing import Any

from simstudy.usercode.libraries import is_the_users

_CODE_TYPES = types.ModuleType | types.FunctionType | type
# The attribute that holds the function inside numba's, methods, properties, partials and caches
_WRAPPED = ("py_func", "__func__", "fget", "func", "__wrapped__")
_CLASS_PLUMBING = (
    "__dict__",
    "__weakref__",
    "__module__",
    "__doc__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
)


class Fingerprint:
    """Covers a value's code, and the values and helpers that it reaches, but not libraries."""

    def __init__(self, value: Any) -> None:
        self.complete = True  # False if some part could not be hashed
        self.modules: set[str] = set()  # The user's modules that the code was defined in
        self.imports: set[str] = set()  # The top-level modules that it imports when called
        self._seen: dict[int, Any] = {}
        self.text = self._text_of(value)

    def _text_of(self, value: Any) -> str:
        import joblib

        if id(value) in self._seen:
            return ""
        try:
            parts = self._parts(value)
            if parts is None:
                return str(joblib.hash(value))
        except Exception:  # Objects refuse to be pickled with errors of many kinds.
            self.complete = False
            return type(value).__qualname__
        self._seen[id(value)] = value
        return " ".join(map(self._text_of, parts))

    def _parts(self, value: Any) -> list[Any] | None:
        """What a value is made of, or None if it is plain data."""
        if isinstance(value, types.CodeType):
            self.imports.update(_imports_of(value))
            return [value.co_code, value.co_names, *value.co_consts]
        if isinstance(value, frozenset | set):  # Their order differs from process to process.
            return sorted(map(self._text_of if _holds_code(value) else repr, value))
        if isinstance(value, _CODE_TYPES):
            return self._own_parts(value) if is_the_users(value) else _library_parts(value)
        for name in _WRAPPED:
            if callable(inner := getattr(value, name, None)):
                bound = [getattr(value, key, None) for key in ("args", "keywords", "__self__")]
                return [inner, *bound]
        if hasattr(value, "get_params"):
            return _estimator_parts(value)
        if hasattr(value, "__dict__") and is_the_users(type(value)):
            items = _items_of(value) or []
            return [type(value), *vars(value), *vars(value).values(), *items]
        if isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
            return [value.__name__]
        if _holds_code(value):
            return _items_of(value) or _pickled_parts(value)
        return None

    def _own_parts(self, value: Any) -> list[Any]:
        if module := inspect.getmodule(value):
            self.modules.add(module.__name__)
        if isinstance(value, types.FunctionType):
            names = sorted(set(_names_in(value.__code__)) & set(value.__globals__))
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            used = [value.__globals__[name] for name in names]
            attributes = [item for name, item in vars(value).items() if not name.startswith("__")]
            return [value.__code__, *defaults, *_closure_of(value), *used, *attributes]
        if isinstance(value, type):
            members = [item for name, item in vars(value).items() if name not in _CLASS_PLUMBING]
            return [*members, *value.__bases__]
        return [item for name, item in vars(value).items() if not name.startswith("__")]


def _estimator_parts(estimator: Any) -> list[Any]:
    """scikit-learn's estimators are cloned from their parameters; others are copied whole."""
    parameters = estimator.get_params()
    state = {} if hasattr(estimator, "__sklearn_clone__") else vars(estimator)
    others = [item for name, item in state.items() if name not in parameters]
    return [type(estimator), *sorted(parameters), *parameters.values(), *others]


def _library_parts(value: Any) -> list[Any]:
    """Its name, and any function of the user's that a library's decorator has wrapped in it."""
    enclosed = _closure_of(value) if isinstance(value, types.FunctionType) else []
    own = [item for item in enclosed if isinstance(item, _CODE_TYPES) and is_the_users(item)]
    return [value.__name__, *own]


def _closure_of(function: types.FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _items_of(container: Any) -> list[Any] | None:
    if isinstance(container, dict | types.MappingProxyType):
        return [*container, *container.values(), getattr(container, "default_factory", None)]
    return list(container) if isinstance(container, list | tuple) else None


def _pickled_parts(value: Any) -> list[Any]:
    """What pickle would rebuild an object from."""
    recipe = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


class _CodeFinder(pickle.Pickler):
    """Walks an object as pickle does, looking for code that pickle would know only by name."""

    found = False

    def persistent_id(self, value: Any) -> str | None:
        is_own_code = isinstance(value, _CODE_TYPES) and is_the_users(value)
        wraps = callable(value) and not isinstance(value, _CODE_TYPES) and _wraps_own_code(value)
        if is_own_code or wraps or isinstance(value, types.ModuleType | types.MappingProxyType):
            self.found = True
            return "code"
        return None


def _wraps_own_code(value: Any) -> bool:
    inner = getattr(value, "__wrapped__", None)
    return inner is not None and is_the_users(inner)


def _holds_code(value: Any) -> bool:
    if value is None or isinstance(value, str | bytes | int | float):
        return False
    finder = _CodeFinder(io.BytesIO(), protocol=5, buffer_callback=lambda _: None)
    finder.dump(value)
    return finder.found


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _imports_of(code: types.CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME" and instruction.argval:
            yield instruction.argval.partition(".")[0]
