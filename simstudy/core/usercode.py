"""Finding a user's function or class, and carrying it to workers that may not share a disk."""

import ast
import hashlib
import importlib
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from simstudy.core import names
from simstudy.core.errors import USER_MODULE, InputError, describe
from simstudy.core.fingerprint import fingerprint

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
            raise InputError(f"cannot load {where}: {describe(error)}") from None
        for part in name.split("."):
            if not callable(getattr(found, part, None)):
                public = [key for key, value in vars(found).items() if callable(value)]
                raise InputError(f"{where}: {names.unknown('function or class', part, public)}")
            found = getattr(found, part)
        return found

    def digests(self) -> dict[str, str]:
        if self.given is not None:
            return {self.reference: _digest(fingerprint(self.given))}
        digests = {Path(path).name: _digest(text) for path, text in self.sources}
        if self.sources:
            beside = Path(self.sources[-1][0]).parent
            imported = {name for _, text in self.sources for name in _imports(ast.parse(text))}
            packages = [beside / name for name in sorted(imported) if (beside / name).is_dir()]
            return digests | {package.name: _digest_files(package) for package in packages}
        module = self.reference.partition(":")[0].strip()
        own, top = (
            getattr(_import(name, self.folder), "__file__", None)
            for name in (module, module.split(".")[0])
        )
        # Every file of the user's own package counts, but not those of an installed library.
        if top and top.endswith("__init__.py") and "-packages" not in top:
            return {self.reference: _digest_files(Path(top).parent)}
        return {self.reference: _digest(Path(own).read_bytes() if own else "")}


def reference_to(target: Any) -> str:
    target = getattr(target, "func", target)  # Sees through functools.partial.
    named = target if hasattr(target, "__qualname__") else type(target)
    return f"{named.__module__}:{named.__qualname__}"


def _digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def _digest_files(package: Path) -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py"))))


def _imports(tree: ast.AST) -> Iterator[str]:
    """The top-level names of the modules that a file imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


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
    for module in _imports(tree):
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
        name = f"{USER_MODULE}{_digest(text)[:12]}" if path == sources[-1][0] else Path(path).stem
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = path
        exec(compile(text, path, "exec"), vars(module))
    return module
