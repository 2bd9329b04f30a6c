"""Finding a user's function or class, and carrying it to workers that may not share a disk."""

import ast
import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from traceback import extract_tb
from typing import Any

from simstudy.core import names
from simstudy.core.errors import InputError, describe

Sources = tuple[tuple[str, str], ...]  # (path, text) pairs; a file comes after those it imports


@dataclass(frozen=True)
class Code:
    reference: str  # file.py:name or package.module:name
    folder: Path = Path()
    sources: Sources = ()
    given: Any = field(default=None, compare=False)  # A callable passed from Python

    @staticmethod
    def find(target: str | Callable[..., Any], folder: Path) -> "Code":
        if not isinstance(target, str):
            return Code(reference_to(target), given=target)
        where = target.rpartition(":")[0].strip()
        if not where.endswith(".py"):
            return Code(target, folder)
        return Code(target, folder, tuple(_with_neighbours(folder / where, {}).items()))

    def load(self) -> Any:
        if self.given is not None:
            return self.given
        where, _, name = (part.strip() for part in self.reference.rpartition(":"))
        try:
            found = _execute(self.sources) if self.sources else _import(where, self.folder)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {where}: {self._locate(error)}") from None
        for part in name.split("."):
            if not callable(getattr(found, part, None)):
                public = [key for key, value in vars(found).items() if callable(value)]
                raise InputError(f"{where}: {names.unknown('function or class', part, public)}")
            found = getattr(found, part)
        return found

    def digests(self) -> dict[str, str]:
        if self.sources:
            return {Path(path).name: _digest(text) for path, text in self.sources}
        target = self.load()
        if self.given is not None:
            return {self.reference: _digest(_fingerprint(target, set()))}
        path = getattr(inspect.getmodule(target), "__file__", None)
        return {self.reference: _digest(Path(path).read_bytes() if path else "")}

    def _locate(self, error: BaseException) -> str:
        paths = dict(self.sources)
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in paths]
        return f"line {frames[-1].lineno}: {describe(error)}" if frames else describe(error)


def reference_to(target: Any) -> str:
    target = getattr(target, "func", target)  # Sees through functools.partial.
    named = target if hasattr(target, "__qualname__") else type(target)
    return f"{named.__module__}:{named.__qualname__}"


def _digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def _with_neighbours(path: Path, found: dict[str, str]) -> dict[str, str]:
    """Add a file to `found`, after the files beside it that it imports."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        tree = ast.parse(text, str(path))
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    found[str(path)] = text  # Marks it as seen, which ends circular imports.
    for node in ast.walk(tree):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
            neighbour = path.with_name(f"{module}.py")
            if neighbour.is_file() and str(neighbour) not in found:
                _with_neighbours(neighbour, found)
    found[str(path)] = found.pop(str(path))
    return found


def _search_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import(module: str, folder: Path) -> types.ModuleType:
    _search_in(folder)
    return importlib.import_module(module)


@lru_cache(maxsize=64)
def _execute(sources: Sources) -> types.ModuleType:
    """Run the text that was hashed, whatever has happened to the files since."""
    _search_in(Path(sources[-1][0]).parent)
    for path, text in sources:
        # The named file gets a name of its own, so that a `random.py` hides no library.
        name = f"_study_{_digest(text)[:12]}" if path == sources[-1][0] else Path(path).stem
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = path
        exec(compile(text, path, "exec"), vars(module))
    return module


def _fingerprint(value: Any, seen: set[int]) -> str:
    """What a callable from Python does: its code, and the values and helpers that it refers to."""
    import joblib

    if id(value) in seen or inspect.ismodule(value):
        return ""
    parts: list[Any]
    if isinstance(value, types.CodeType):
        parts = [value.co_code, value.co_names, *value.co_consts]
    elif isinstance(value, types.FunctionType):
        used = inspect.getclosurevars(value)
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__]
        if "site-packages" not in value.__code__.co_filename:
            parts += [*used.nonlocals.values(), *used.globals.values()]
    elif inspect.isclass(value):
        parts = [member for member in vars(value).values() if inspect.isfunction(member)]
    elif hasattr(value, "func"):
        parts = [value.func, getattr(value, "args", ()), getattr(value, "keywords", {})]
    elif hasattr(value, "get_params"):
        parts = [type(value), value.get_params()]
    else:
        try:
            return str(joblib.hash(sorted(map(repr, value)) if type(value) is frozenset else value))
        except Exception:  # What cannot be pickled is known by its type.
            return type(value).__qualname__
    seen.add(id(value))
    return " ".join(_fingerprint(part, seen) for part in parts)
