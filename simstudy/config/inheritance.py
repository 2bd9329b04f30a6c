"""Reading a config's top level, with everything that it `extends` written out."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from simstudy.config.bundled import find_config
from simstudy.config.nodes import Node, from_python
from simstudy.config.settings import COMPONENTS, STUDY_KEYS, overridden
from simstudy.config.yaml_files import read_yaml
from simstudy.core import limits, names

ConfigSource = str | Path | Mapping[str, Any]
Entries = dict[str, Node]

_LISTS = ("cases", "estimators", "measures", "diagnostics", "figures", "claims")


class Config(NamedTuple):
    root: Node  # Stands for the whole config in messages
    entries: Entries  # These always include `name`.
    folder: Path  # Where its paths start


def read_config(source: ConfigSource, folder: Path = Path()) -> Config:
    """`folder` is where the paths in a dict start. This runs none of the code that it names."""
    if isinstance(source, Mapping):
        return _written_out(from_python(source, "config"), "study", folder, ())
    return _read_file(find_config(source), ())


def _read_file(path: Path, children: tuple[Path, ...]) -> Config:
    root = read_yaml(path, str(path))
    return _written_out(root, path.stem, path.parent, (*children, path.resolve()))


def _written_out(root: Node, stem: str, folder: Path, chain: tuple[Path, ...]) -> Config:
    if root.value is None:
        root.fail("the config is empty; it needs at least `n` and `p`")
    entries = root.mapping([*STUDY_KEYS, "extends"])
    entries.setdefault("name", Node(stem, root.where, "name"))
    if (extends := entries.pop("extends", None)) is None:
        return Config(root, entries, folder)
    parent = _read_file(_parent_path(extends, folder, chain), chain)
    return Config(root, _merged(_handed_down(parent, entries["name"], folder), entries), folder)


def _parent_path(extends: Node, folder: Path, chain: tuple[Path, ...]) -> Path:
    if not isinstance(extends.value, str):
        extends.fail("needs one config file or bundled study")
    with extends.blamed():
        # A copy may have the name of the bundled study that it extends.
        path = find_config(extends.value, folder, other_than=chain[-1] if chain else None)
    if path.resolve() in chain:
        extends.fail(f"these extend each other in a circle: {names.listing([*chain, path])}")
    if len(chain) >= limits.NESTING:
        extends.fail(f"configs may extend each other {limits.NESTING} deep")
    return path


def _handed_down(parent: Config, name: Node, folder: Path) -> Entries:
    """The parent's entries, as the config `name` in `folder` would have to write them."""
    entries = {key: node for key, node in parent.entries.items() if key not in ("name", "title")}
    if "figures" in entries:
        figures = [_renamed(figure, str(name.value)) for figure in entries["figures"].items()]
        entries["figures"] = entries["figures"].holding(figures)
    if parent.folder.resolve() == folder.resolve():
        return entries
    way = Path(os.path.relpath(parent.folder, folder))
    is_text = ("figures", "claims")
    return {key: node if key in is_text else _moved(node, way) for key, node in entries.items()}


def _renamed(figure: Node, study: str) -> Node:
    """So that it does not overwrite the parent's figure."""
    entries = figure.mapping()
    if (key := names.match("name", entries)) is None:
        return figure
    return figure.holding(entries | {key: entries[key].holding(f"{study}-{entries[key].value}")})


def _moved(node: Node, way: Path) -> Node:
    """With `way` put before each relative path of a table or a Python file."""
    if isinstance(node.value, dict):
        return node.holding({key: _moved(item, way) for key, item in node.value.items()})
    if isinstance(node.value, list):
        return node.holding([_moved(item, way) for item in node.value])
    key = node.key.rpartition(".")[2].casefold()
    if not isinstance(node.value, str) or key == "label" or node.value.startswith("~"):
        return node
    is_path = key == "path" or ".py:" in node.value
    return node.holding((way / node.value).as_posix()) if is_path else node


def _merged(inherited: Entries, own: Entries) -> Entries:
    if "sigma" in own and "snr" in own:
        own["snr"].fail("give either `sigma` or `snr`, not both")
    merged = dict(inherited)
    for key, node in own.items():
        if key in _LISTS:
            merged[key] = _spliced(node, inherited[key].items() if key in inherited else [])
        elif key == "let" and key in inherited:
            merged[key] = node.holding(inherited[key].mapping() | node.mapping())
        elif key in (*COMPONENTS, "sigma", "snr"):
            merged = overridden(merged, key, node)
        else:
            merged[key] = node
    return merged


def _spliced(node: Node, inherited: list[Node]) -> Node:
    """The item `inherited` stands for the parent's list, and may give its items further keys."""
    items = []
    for item in node.items():
        if names.match(item.value, ["inherited"]):
            items += inherited
        elif isinstance(item.value, dict) and set(item.value) == {"inherited"}:
            further = item.value["inherited"].mapping()
            items += [one.holding(_with_defaults(one, further)) for one in inherited]
        else:
            items.append(item)
    return node.holding(items)


def _with_defaults(item: Node, defaults: Entries) -> Entries:
    entries = item.entries()
    return entries | {key: node for key, node in defaults.items() if not names.match(key, entries)}
