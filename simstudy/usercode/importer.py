"""Importing a snapshot's modules, apart from any others of the same names.

Python keeps one module for each name, for good. Two studies may each have a `lib`, and a file may
be edited while a notebook or a worker lives on. So a snapshot's modules stand in `sys.modules` only
while its code is being called.
"""

import sys
import threading
from collections import OrderedDict
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from simstudy.core.errors import USERS_MODULE_MARK, SimstudyError
from simstudy.usercode.snapshot import Snapshot, SourceFile, digest_of

_MOST_KEPT = 64
_importers: OrderedDict[str, "Importer"] = OrderedDict()
_compiled_in_use: dict[str, str] = {}  # The path and hash of each extension module
_one_at_a_time = threading.RLock()


def importer_for(snapshot: Snapshot) -> "Importer":
    """The same one for the same text, so that a process runs each module once."""
    if snapshot.key not in _importers:
        _importers[snapshot.key] = Importer(snapshot)
        if len(_importers) > _MOST_KEPT:
            _importers.popitem(last=False)
    return _importers[snapshot.key]


class _SnapshotLoader(SourceFileLoader):
    def __init__(self, name: str, source: SourceFile) -> None:
        super().__init__(name, source.path)
        self._content = source.content

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._content, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        import cloudpickle

        vars(module)[USERS_MODULE_MARK] = True
        # Processes that the code starts with joblib get its functions whole, not by name.
        cloudpickle.register_pickle_by_value(module)
        super().exec_module(module)


class Importer:
    """Inside `with importer:`, imports find the snapshot's modules."""

    def __init__(self, snapshot: Snapshot) -> None:
        _check_compiled(snapshot)
        self._snapshot = snapshot
        self._top_names = {name.partition(".")[0] for name in snapshot.sources}
        self._imported: set[str] = set()
        self._own_modules: dict[str, ModuleType] = {}
        self._displaced: dict[str, ModuleType] = {}
        self._outer_path: list[str] = []
        self._depth = 0
        self.added_folders: list[str] = []  # What the code itself has put on sys.path

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """Python asks this of everything on sys.meta_path."""
        if name.partition(".")[0] in self._top_names:
            self._imported.add(name)
        if (source := self._snapshot.sources.get(name)) is None:
            return None
        folders = [str(Path(source.path).parent)] if source.is_package else None
        loader = _SnapshotLoader(name, source)
        return spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=folders
        )

    def __enter__(self) -> None:
        _one_at_a_time.acquire()
        self._depth += 1
        if self._depth > 1:
            return
        self._displaced = {}
        if any(name in sys.modules for name in self._top_names):
            clashing = [name for name in sys.modules if name.partition(".")[0] in self._top_names]
            self._displaced = {name: sys.modules.pop(name) for name in clashing}
        sys.modules.update(self._own_modules)
        sys.meta_path.insert(0, self)
        self._outer_path = sys.path
        self._own_path = [*self.added_folders, *sys.path, *map(str, self._snapshot.folders)]
        sys.path = list(self._own_path)

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            if sys.path != self._own_path:
                self.added_folders += [entry for entry in sys.path if entry not in self._own_path]
            sys.path = self._outer_path
            sys.meta_path.remove(self)
            present = [name for name in self._imported if name in sys.modules]
            self._own_modules = {name: sys.modules.pop(name) for name in present}
            sys.modules.update(self._displaced)
        _one_at_a_time.release()


def _check_compiled(snapshot: Snapshot) -> None:
    """An extension module can neither be carried as text nor loaded a second time."""
    for path, digest in snapshot.compiled.items():
        if path not in _compiled_in_use and Path(path).exists():
            _compiled_in_use[path] = digest_of(Path(path).read_bytes())
        if _compiled_in_use.get(path, digest) != digest:
            raise SimstudyError(f"{path} has been rebuilt since Python loaded it; restart Python")
