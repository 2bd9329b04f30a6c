"""A config as a tree whose every value remembers where it was written."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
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

    def objects(self, is_for_users_code: bool = False) -> dict[str, bool]:
        """What `as_json` cannot write out, and whether importing its name gives it back."""
        found: dict[str, bool] = {}
        if isinstance(self.value, dict):
            if is_for_users_code and not all(isinstance(key, str) for key in self.value):
                found[f"the keys of {self.key} that are not text"] = False
            if kind := names.match("kind", self.value):
                is_for_users_code |= ":" in str(self.value[kind].as_json())
        if isinstance(self.value, dict | list):
            for node in self.value.values() if isinstance(self.value, dict) else self.value:
                for name, is_importable in node.objects(is_for_users_code).items():
                    found[name] = is_importable and found.get(name, True)
            return found
        if self.value is None or isinstance(self.value, str | int | float):
            return {}
        # As an option of the user's code, a function's name would arrive as text.
        is_kind = "." not in self.key or self.key.casefold().endswith(".kind")
        return {reference_to(self.value): is_kind and _is_importable(self.value)}

    def items(self) -> list["Node"]:
        """The entries of a list; anything else is a list of itself, or of nothing."""
        if isinstance(self.value, list):
            return self.value
        return [] if self.value is None else [self]

    def some_items(self) -> list["Node"]:
        """As `items`, where there must be at least one."""
        if not self.items():
            self.fail("needs a value")
        return self.items()

    def entries(self) -> dict[str, "Node"]:
        """A component's mapping, where a bare name stands for {kind: name}."""
        return self.mapping() if isinstance(self.value, dict) else {"kind": self}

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


def _is_importable(target: Any) -> bool:
    module, _, name = reference_to(target).partition(":")
    return module != "__main__" and getattr(sys.modules.get(module), name, None) is target


class TreeBuilder:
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
                    key: self.from_python(item, child_of(here, key, here.where), depth + 1)
                    for key, item in value.items()
                }
            )
        if hasattr(value, "tolist") and not callable(value):
            value = value.tolist()
        if isinstance(value, list | tuple | range):
            return here.holding([self.from_python(item, here, depth + 1) for item in value])
        return here.holding(str(value) if isinstance(value, PurePath) else value)


def child_of(parent: Node, key: object, where: str) -> Node:
    return Node(None, where, f"{parent.key}.{key}" if parent.key else str(key))


def from_python(value: Any, where: str, key: str = "") -> Node:
    return TreeBuilder().from_python(value, Node(None, where, key))
