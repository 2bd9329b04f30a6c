"""The settings of a study: their defaults, and how cases and `--set` replace them."""

import keyword
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from simstudy.config.nodes import Node, from_python
from simstudy.config.result_columns import is_reserved
from simstudy.config.specs import FAMILIES, Spec, default_spec, read_specs
from simstudy.config.yaml_files import parse_yaml
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.core.formulas import FUNCTIONS
from simstudy.data.base import DATA_SETTINGS

COMPONENTS = {
    "data": "linear",
    "design": "isotropic",
    "model": "parametric",
    "noise": "normal",
    "penalty": "simulated",
}
NUMBERS = ("n", "p", "C", "sigma", "snr")
SWITCHES = ("intercept", "standardize")
SETTINGS = (*NUMBERS, *SWITCHES, *COMPONENTS, "let")
STUDY_KEYS = (
    *("name", "title", "replications", "seed", "timeout", *SETTINGS, "cases"),
    *("estimators", "measures", "diagnostics", "figures", "claims"),
)
_OTHER_NOISE_LEVEL = {"sigma": "snr", "snr": "sigma"}

Overrides = Mapping[str, Any] | Iterable[str]


@dataclass(frozen=True)
class Settings:
    """As written: any value may still be a list, a range or a formula."""

    values: dict[str, Node]  # Numbers, switches and `let` names
    components: dict[str, list[Spec]]

    @staticmethod
    def read(entries: Mapping[str, Node], where: str) -> "Settings":
        """The defaults, which count as written at `where`, updated by the entries."""
        defaults = {name: [default_spec(name, kind, where)] for name, kind in COMPONENTS.items()}
        return Settings({}, defaults).updated(entries)

    def updated(self, entries: Mapping[str, Node]) -> "Settings":
        values, components = dict(self.values), dict(self.components)
        if "sigma" in entries and "snr" in entries:
            entries["snr"].fail("give either `sigma` or `snr`, not both")
        for key, node in entries.items():
            if key in COMPONENTS:
                components[key] = read_specs(key, node, components[key])
            elif key == "let":
                values |= {_let_name(name, item): item for name, item in node.mapping().items()}
            elif key in SETTINGS:
                values.pop(_OTHER_NOISE_LEVEL.get(key, ""), None)
                values[key] = node
        _refuse_unused(entries, components["data"])
        return Settings(values, components)


def settings_used_by(data: Spec) -> tuple[str, ...]:
    """Those of DATA_SETTINGS that have an effect on this kind of data."""
    return FAMILIES["data"].kinds[data.builtin.kind].uses if data.builtin else ()


def _refuse_unused(entries: Mapping[str, Node], data: list[Spec]) -> None:
    used = {name for spec in data for name in settings_used_by(spec)}
    for key in entries:
        if key in DATA_SETTINGS and key not in used:
            entries[key].fail(
                f"has no effect with `data: {data[0].kind.as_json()}`; remove it, or write it as "
                "an option of `data` if it is one"
            )


def _let_name(name: str, node: Node) -> str:
    taken = name in STUDY_KEYS or is_reserved(name) or name in FUNCTIONS or keyword.iskeyword(name)
    if taken or name.partition("_")[0] in ("design", "model", "noise", "penalty"):
        node.fail(f"'{name}' is a setting, function, column or Python keyword; choose another name")
    if not name.isidentifier():
        node.fail("a name has letters, digits and underscores, and starts with a letter")
    return name


def read_overrides(overrides: Overrides, source: str = "set") -> list[tuple[str, Node]]:
    if isinstance(overrides, Mapping):
        return [(key, from_python(value, source, key)) for key, value in overrides.items()]
    pairs = []
    for text in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {text}: write KEY=VALUE, as in --set design.rho=0.9")
        pairs.append((key.strip(), parse_yaml(value, f"--set {text[:80]}", numbered=False)))
    return pairs


def overridden(config: dict[str, Node], dotted: str, value: Node) -> dict[str, Node]:
    """The top level of a config after one `--set`."""
    path = dotted.split(".")
    if "let" in config and path[0] in config["let"].mapping():
        path = ["let", *path]
    with value.blamed():
        key = names.choose("key", path[0], STUDY_KEYS)
    config = {name: node for name, node in config.items() if name != _OTHER_NOISE_LEVEL.get(key)}
    if key in COMPONENTS:
        inherited = Settings.read(
            {key: config[key]} if key in config else {}, value.where
        ).components[key]
        for name in reversed(path[1:]):
            value = value.holding({name: value})
        specs = [spec.as_node() for spec in read_specs(key, value, inherited)]
        return config | {key: specs[0] if len(specs) == 1 else value.holding(specs)}
    return config | {key: _set_within(config.get(key, value.holding(None)), path[1:], value)}


def _set_within(node: Node, path: list[str], value: Node) -> Node:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(node.value, list):
        if not step.isdigit() or int(step) >= len(node.value):
            value.fail(f"'{step}' is not a position in a list of {len(node.value)}; count from 0")
        items = list(node.value)
        items[int(step)] = _set_within(items[int(step)], rest, value)
        return node.holding(items)
    entries = {"kind": node} if isinstance(node.value, str) else node.mapping()
    inner = _set_within(entries.get(step, value.holding(None)), rest, value)
    return replace(node, value=entries | {step: inner})
