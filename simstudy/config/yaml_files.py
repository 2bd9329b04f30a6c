"""Reading YAML into a tree of nodes, each with its line."""

import io
from pathlib import Path
from typing import Any

from simstudy.config.nodes import LocatedError, Node, TreeBuilder, child_of
from simstudy.core import limits
from simstudy.core.errors import InputError


class _YamlBuilder(TreeBuilder):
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
            entries[key] = self.from_yaml(item, child_of(here, key, place.where), reader, depth + 1)
        return here.holding(inherited | entries)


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
    return _YamlBuilder().from_yaml(source, Node(None, reader.where(source), key), reader)


def read_yaml(path: Path, name: str) -> Node:
    try:
        with path.open("rb") as file:
            return parse_yaml(file.read(limits.CONFIG_BYTES + 1), name)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


def as_yaml(config: dict[str, Any]) -> str:
    from ruamel.yaml import YAML

    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 100
    writer.dump(config, text)
    return text.getvalue()
