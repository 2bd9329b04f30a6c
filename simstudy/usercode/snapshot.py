"""The text of a user's modules at one moment. What is hashed is also what is run."""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from simstudy.core.errors import InputError
from simstudy.usercode.libraries import is_library, location_of, names_a_library

_IMPORTERS = {"import_module", "__import__"}  # Their first argument names a module.
_RUNNERS = {"exec", "run_path", "run_module", "spec_from_file_location"}
_ANY_MODULE = "*"


class SourceFile(NamedTuple):
    path: str
    content: bytes
    is_package: bool = False


def digest_of(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


@dataclass
class Snapshot:
    """Some modules, and every module of the user's that they import, however indirectly."""

    folders: Sequence[Path]  # Where modules are looked for before Python's own search path
    sources: dict[str, SourceFile] = field(default_factory=dict)  # By module name
    compiled: dict[str, str] = field(default_factory=dict)  # Each extension module's path and hash
    digests: dict[str, str] = field(default_factory=dict)  # By the name of a file or package

    @cached_property
    def key(self) -> str:
        """Ask for it only when nothing more will be added."""
        return digest_of(repr((self.folders, self.sources, self.compiled)))

    def add_file(self, name: str, path: Path) -> None:
        """Add a file as the module `name`."""
        content = _read(path)
        self.sources[name] = SourceFile(str(path), content)
        try:  # Other line endings or a byte-order mark make no difference to the code.
            self.digests[path.name] = digest_of(decode_source(content))
        except (SyntaxError, UnicodeDecodeError):  # Importing it will report this.
            self.digests[path.name] = digest_of(content)
        self._add_imports(content)

    def add_module(self, top_name: str) -> None:
        """Add a top-level module or a whole package, unless it is a library or cannot be found."""
        if top_name in self.sources or (path := self._locate(top_name)) is None:
            return
        if path.is_dir():
            self._add_package(top_name, path)
        elif path.suffix == ".py":
            self.add_file(top_name, path)
        else:
            self._add_compiled(path)

    def _locate(self, top_name: str) -> Path | None:
        for folder in self.folders:
            if (folder / f"{top_name}.py").is_file():
                return folder / f"{top_name}.py"
            for ending in ("", *EXTENSION_SUFFIXES):
                path = folder / f"{top_name}{ending}"
                if (path.is_file() if ending else path.is_dir()) and not names_a_library(top_name):
                    return path
        elsewhere = location_of(top_name)
        return None if elsewhere is None or is_library(top_name, elsewhere) else elsewhere

    def _add_package(self, top_name: str, folder: Path) -> None:
        contents = {path: _read(path) for path in sorted(folder.rglob("*.py"))}
        self.digests[top_name] = digest_of(b"".join(contents.values()))
        for path, content in contents.items():
            parts = (top_name, *path.relative_to(folder).with_suffix("").parts)
            is_package = parts[-1] == "__init__"
            name = ".".join(parts[:-1] if is_package else parts)
            self.sources[name] = SourceFile(str(path), content, is_package)
            for depth in range(1, len(parts)):  # A folder is a package even with no __init__.py.
                initial = folder.joinpath(*parts[1:depth], "__init__.py")
                self.sources.setdefault(
                    ".".join(parts[:depth]), SourceFile(str(initial), b"", True)
                )
        for path in sorted(folder.rglob(f"*{EXTENSION_SUFFIXES[-1]}")):
            self._add_compiled(path)
        for content in contents.values():
            self._add_imports(content)

    def _add_compiled(self, path: Path) -> None:
        self.digests[path.name] = self.compiled[str(path)] = digest_of(_read(path))

    def _add_imports(self, content: bytes) -> None:
        for name in sorted(set(_imported_names(content))):
            for top_name in self._everything_beside() if name == _ANY_MODULE else [name]:
                self.add_module(top_name)

    def _everything_beside(self) -> list[str]:
        folder = self.folders[0]
        files = [path.stem for path in folder.glob("*.py")]
        packages = [path.parent.name for path in folder.glob("*/__init__.py")]
        return sorted(name for name in files + packages if not names_a_library(name))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _imported_names(content: bytes) -> Iterator[str]:
    """The top-level modules that a file imports, or _ANY_MODULE where it decides as it runs."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # Importing it will report this.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            named = node.args[0] if node.args else None
            if called in _IMPORTERS and isinstance(named, ast.Constant):
                if top_name := str(named.value).partition(".")[0]:
                    yield top_name
            elif called in _IMPORTERS | _RUNNERS:
                yield _ANY_MODULE
