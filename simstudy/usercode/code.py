"""A user's function, class or object with its options, in a form that can go to any worker."""

import importlib
import pickle
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from simstudy.core import names
from simstudy.core.component import Scope
from simstudy.core.errors import InputError, describe
from simstudy.core.memo import Memo
from simstudy.usercode import generators
from simstudy.usercode.fingerprint import Fingerprint
from simstudy.usercode.importer import importer_for
from simstudy.usercode.libraries import names_a_library
from simstudy.usercode.snapshot import Snapshot, digest_of

UNHASHABLE = "a value that cannot be hashed"


@dataclass(frozen=True, eq=False)
class Code:
    reference: str  # file.py:name or package.module:name
    arguments: dict[str, Any]
    snapshot: Snapshot  # The user's modules that it imports
    digests: dict[str, str]
    module: str = ""  # The module to import it from
    given: Any = None  # Or the object itself, if it was passed from Python
    defined_in: Sequence[str] = ()  # The user's modules that passed objects come from

    def imports(self) -> AbstractContextManager[None]:
        """Load and call the code only inside this."""
        return importer_for(self.snapshot) if self.snapshot.sources else nullcontext()

    @cached_property
    def target(self) -> Any:
        """The function, class or object."""
        if self.given is not None:
            return self.given
        where, name = _split(self.reference)
        found = self._imported(where)
        for part in name.split("."):
            if not is_code(getattr(found, part, None)):
                public = [key for key, value in vars(found).items() if is_code(value)]
                raise InputError(f"{where}: {names.unknown('function or class', part, public)}")
            found = getattr(found, part)
        return found

    def _imported(self, where: str) -> Any:
        try:
            # A module that draws random numbers as it loads must draw the same on every worker.
            with self.imports(), generators.preserved():
                generators.seed_all(0)
                module = importlib.import_module(self.module)
        except SyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {where}: {describe(error)}") from None
        is_installed = self.module.partition(".")[0] not in self.snapshot.sources
        expected = self.digests.get(self.reference)
        if is_installed and expected and expected != _installed_digest(module):
            raise InputError(f"a worker has another version of {where} installed")
        return module

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._packed, self.snapshot)

    @cached_property
    def _packed(self) -> bytes:
        """Passed objects go whole, since their files may have been edited since they were run."""
        import cloudpickle

        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        del fields["snapshot"]  # Many share one, and pickle writes that once.
        # Where that fails, something could not be hashed either, so no row claims this code.
        with suppress(Exception), _pickled_whole(self.defined_in):
            return cloudpickle.dumps(fields)
        return cloudpickle.dumps(fields)


_unpacked = lru_cache(maxsize=256)(pickle.loads)


def _rebuilt(packed: bytes, snapshot: Snapshot) -> Code:
    return Code(snapshot=snapshot, **_unpacked(packed))


@contextmanager
def _pickled_whole(module_names: Sequence[str]) -> Iterator[None]:
    import cloudpickle

    added = set(module_names) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in added if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def is_code(value: Any) -> bool:
    return callable(value) or hasattr(value, "fit")


def reference_to(target: Any) -> str:
    target = getattr(target, "func", target)  # Sees through functools.partial.
    named = target if hasattr(target, "__qualname__") else type(target)
    return f"{named.__module__}:{named.__qualname__}"


def find_code(target: Any, arguments: dict[str, Any], scope: Scope) -> Code:
    """From a reference such as file.py:name, or from an object."""
    known = scope.memo or Memo()
    if isinstance(target, str):
        code = known.shared(target, lambda: _named(target, scope.folder))
    else:
        code = known.shared(id(target), lambda: _passed(target, scope.folder))
    return (
        _covering(replace(code, arguments=arguments), Fingerprint(arguments)) if arguments else code
    )


def _passed(target: Any, folder: Path) -> Code:
    reference, fingerprint = reference_to(target), Fingerprint(target)
    digests = {reference: digest_of(fingerprint.text)}
    return _covering(Code(reference, {}, Snapshot([folder]), digests, given=target), fingerprint)


def _named(reference: str, folder: Path) -> Code:
    code = _read(reference, folder, [])
    code.target  # noqa: B018  # As it loads, it may add folders to sys.path and import from them.
    if code.snapshot.sources and (added := importer_for(code.snapshot).added_folders):
        return _read(reference, folder, [Path(path).absolute() for path in added])
    return code


def _read(reference: str, folder: Path, added: list[Path]) -> Code:
    where = _split(reference)[0]
    if where.endswith(".py"):
        path = (folder / where).absolute()
        snapshot = Snapshot([path.parent, *added])
        # A `random.py` gets a name of its own, so that it hides no library.
        is_free = path.stem.isidentifier() and not names_a_library(path.stem)
        module = path.stem if is_free else "_users_file"
        snapshot.add_file(module, path)
        return Code(reference, {}, snapshot, dict(snapshot.digests), module)
    top_name, snapshot = where.partition(".")[0], Snapshot([folder.absolute(), *added])
    if not names_a_library(top_name):
        snapshot.add_module(top_name)
    code = Code(reference, {}, snapshot, {}, where)
    digests = dict(snapshot.digests)
    if top_name in digests:
        digests[reference] = digests.pop(top_name)
    elif top_name in snapshot.sources:
        del digests[f"{top_name}.py"]
        digests[reference] = digest_of(snapshot.sources[top_name].content)
    else:
        digests[reference] = _installed_digest(code._imported(where))
    return replace(code, digests=digests)


def _covering(code: Code, objects: Fingerprint) -> Code:
    """With the modules that objects from Python were defined in, and those that they import."""
    snapshot, digests = code.snapshot, dict(code.digests)
    if imported := [name for name in sorted(objects.imports) if not names_a_library(name)]:
        snapshot = Snapshot(snapshot.folders, dict(snapshot.sources), dict(snapshot.compiled))
        for top_name in imported:
            snapshot.add_module(top_name)
        digests |= snapshot.digests
    if not objects.complete:
        digests[UNHASHABLE] = secrets.token_hex(8)  # It differs every time, so counts as changed.
    defined_in = sorted({*code.defined_in, *objects.modules} - {"__main__"})
    return replace(code, snapshot=snapshot, digests=digests, defined_in=defined_in)


def _split(reference: str) -> tuple[str, str]:
    where, _, name = reference.rpartition(":")
    return where.strip(), name.strip()


def _installed_digest(module: Any) -> str:
    path = getattr(module, "__file__", None)
    return digest_of(Path(path).read_bytes() if path else "")
