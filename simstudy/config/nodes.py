"""A config as a tree whose every value remembers where it was written."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NoReturn

from simstudy.core import limits, names
from simstudy.core.errors import InputError, OptionError
from simstudy.usercode.code import reference_to
from simstudy.usercode.plugin import plain


class LocatedError(InputError):
    """An error whose message already says where it is."""


@dataclass(frozen=True, eq=False)
class Node:
    value: Any  # A scalar, a list of nodes, or a dict of nodes
    where: str  # Such as "study.yaml, line 4"
    key: str = ""  # Such as "design.rho"

    def fail(self, cause: str) -> NoReturn:
        raise LocatedError(": ".join(filter(None, [self.where, self.key, cause])))

    def holding(self, value: Any) -> "Node":
        return Node(value, self.where, self.key)

    def unwrapped(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.unwrapped() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.unwrapped() for node in self.value]
        return self.value

    def as_json(self) -> Any:
        if isinstance(self.value, dict):
            return {str(key): node.as_json() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.as_json() for node in self.value]
        is_code = callable(self.value) or hasattr(self.value, "fit")
        return reference_to(self.value) if is_code else plain(self.value)

    def items(self) -> list["Node"]:
        """The entries of a list; anything else is a list of itself, or of nothing."""
        if isinstance(self.value, list):
            return self.value
        return [] if self.value is None else [self]

    def mapping(self, known: Iterable[str] | None = None, what: str = "key") -> dict[str, "Node"]:
        """The entries of a mapping, under their proper spelling if the keys are `known`."""
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            self.fail("needs a mapping of `name: value` entries")
        known = None if known is None else list(known)
        entries: dict[str, Node] = {}
        for key, node in self.value.items():
            here = Node(None, node.where, self.key)
            if isinstance(key, int) and node.value is None:
                here.fail(f"a comma split the number before {key}; write decimals with a point")
            name = str(key) if known is None else names.match(key, known)
            if name is None:
                here.fail(names.unknown(what, key, known or []))
            if name in entries:
                here.fail(f"'{name}' is given twice (also at {entries[name].where})")
            entries[name] = node
        return entries

    @contextmanager
    def blamed(self, options: Mapping[str, "Node"] | None = None) -> Iterator[None]:
        """Report any bad input inside the block at this node, or at the option that it names."""
        try:
            yield
        except LocatedError:
            raise
        except OptionError as error:
            options = options or (self.value if isinstance(self.value, dict) else {})
            if found := names.match(error.option, options):
                options[found].fail(error.message)
            self.fail(str(error))
        except InputError as error:
            self.fail(str(error))


class _Builder:
    """Builds a tree within the limits, counting an alias each time it is used."""

    def __init__(self) -> None:
        self.count = 0

    def admit(self, node: Node, depth: int) -> None:
        self.count += 1
        if depth > limits.NESTING:
            Node(None, node.where).fail(f"nested more than {limits.NESTING} deep")
        if self.count > limits.CONFIG_ITEMS:
            Node(None, node.where).fail(
                f"more than {limits.CONFIG_ITEMS:,} items, aliases included"
            )

    def from_python(self, value: Any, here: Node, depth: int = 0) -> Node:
        self.admit(here, depth)
        if isinstance(value, Mapping):
            return here.holding(
                {
                    key: self.from_python(item, _child(here, key, here.where), depth + 1)
                    for key, item in value.items()
                }
            )
        if hasattr(value, "tolist") and not callable(value):
            value = value.tolist()
        if isinstance(value, list | tuple | range):
            return here.holding([self.from_python(item, here, depth + 1) for item in value])
        return here.holding(str(value) if isinstance(value, PurePath) else value)

    def from_yaml(self, source: Any, here: Node, reader: "_Reader", depth: int = 0) -> Node:
        self.admit(here, depth)
        if source.id == "scalar":
            return here.holding(reader.scalar(source, here))
        if source.id == "sequence":
            places = [(item, Node(None, reader.where(item), here.key)) for item in source.value]
            return here.holding([self.from_yaml(*place, reader, depth + 1) for place in places])
        entries: dict[Any, Node] = {}
        inherited: dict[Any, Node] = {}
        for key_source, item in source.value:
            place = Node(None, reader.where(key_source), here.key)
            if key_source.id != "scalar":
                place.fail("a key must be a plain name")
            if key_source.value == "<<":
                for base in reversed(self.from_yaml(item, place, reader, depth + 1).items()):
                    inherited |= base.mapping()
                continue
            key = reader.scalar(key_source, place)
            if key in entries:
                place.fail(f"'{key}' is given twice (also at {entries[key].where})")
            entries[key] = self.from_yaml(item, _child(here, key, place.where), reader, depth + 1)
        return here.holding(inherited | entries)


def _child(parent: Node, key: object, where: str) -> Node:
    return Node(None, where, f"{parent.key}.{key}" if parent.key else str(key))


class _Reader:
    def __init__(self, name: str, numbered: bool) -> None:
        from ruamel.yaml import YAML

        self.name, self.numbered = name, numbered
        self.yaml = YAML(typ="safe", pure=True)

    def at(self, mark: Any) -> str:
        return f"{self.name}, line {mark.line + 1}" if self.numbered and mark else self.name

    def where(self, source: Any) -> str:
        return self.at(source.start_mark)

    def scalar(self, source: Any, here: Node) -> Any:
        kind = str(source.tag).rpartition(":")[2]
        is_name = here.key == "name" or here.key.casefold().endswith(".label")
        if kind in ("str", "timestamp", "value") or (is_name and source.value):  # 1.10 is not 1.1
            return source.value
        try:
            if kind in ("int", "float", "bool", "null"):
                return self.yaml.constructor.construct_object(source)
        except (ValueError, KeyError, IndexError):
            here.fail(f"'{source.value[:40]}' is not a valid {kind}")
        here.fail(f"the tag {source.tag} is not supported")

    def compose(self, text: bytes | str) -> Any:
        from ruamel.yaml import YAMLError

        try:
            return self.yaml.compose(text)
        except RecursionError:
            raise LocatedError(f"{self.name}: nested more than {limits.NESTING} deep") from None
        except YAMLError as error:
            raise LocatedError(self._explain(error, text)) from None

    def _explain(self, error: Any, text: bytes | str) -> str:
        if not hasattr(error, "problem_mark"):
            line = len(text[: getattr(error, "position", 0) + 1].splitlines())
            return f"{self.name}, line {line}: not plain text; save the file as UTF-8"
        cause = " ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in cause:
            cause = "a tab stands where YAML needs spaces"
        if b"\xc2\xa0" in (text if isinstance(text, bytes) else text.encode()):
            cause += " (the file has a no-break space, which YAML does not count as a space)"
        opened = error.context_mark and "flow" in cause
        return f"{self.at(error.context_mark if opened else error.problem_mark)}: {cause}"


def parse_yaml(text: bytes | str, name: str, key: str = "", numbered: bool = True) -> Node:
    if len(text) > limits.CONFIG_BYTES:
        raise InputError(f"{name}: a config may have {limits.CONFIG_BYTES // 1000} kB at most")
    reader = _Reader(name, numbered)
    source = reader.compose(text)
    if source is None:
        return Node(None, name, key)
    return _Builder().from_yaml(source, Node(None, reader.where(source), key), reader)


def read_yaml(path: Path, name: str) -> Node:
    try:
        with path.open("rb") as file:
            return parse_yaml(file.read(limits.CONFIG_BYTES + 1), name)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


def from_python(value: Any, where: str, key: str = "") -> Node:
    return _Builder().from_python(value, Node(None, where, key))
