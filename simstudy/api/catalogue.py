"""What is bundled and built in, and new configs to start from."""

import json
import re
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from simstudy.config.bundled import bundled_studies, find_config, paper_studies, starter_config
from simstudy.config.inheritance import read_config
from simstudy.config.settings import STUDY_KEYS
from simstudy.config.specs import FAMILIES
from simstudy.config.yaml_files import as_yaml, read_yaml
from simstudy.core import names
from simstudy.core.component import Component
from simstudy.core.errors import InputError

__all__ = ["Listing", "catalogue", "paper_studies", "write_config"]

Listing = dict[str, list[tuple[str, str, str]]]  # Section: (name, options, description)


def catalogue(section: str | None = None) -> Listing:
    irregular = {"study": "studies", "data": "data", "penalty": "penalties"}
    sections = {irregular.get(family, f"{family}s"): family for family in ["study", *FAMILIES]}
    if section:
        singular = {family: plural for plural, family in sections.items()}
        found = names.choose("section", section, [*sections, *singular])
        sections = {singular.get(found, found): sections.get(found, found)}
    return {
        heading: _studies() if family == "study" else _kinds(family)
        for heading, family in sections.items()
    }


def _studies() -> list[tuple[str, str, str]]:
    configs = {name: read_yaml(path, name).mapping() for name, path in bundled_studies().items()}
    return [(name, "", config["title"].value) for name, config in configs.items()]


def _kinds(family: str) -> list[tuple[str, str, str]]:
    kinds: dict[str, type[Component]] = FAMILIES[family].kinds
    return [
        (name, _options(kind), (kind.__doc__ or "").splitlines()[0])
        for name, kind in sorted(kinds.items())
    ]


def _options(kind: type[Component]) -> str:
    options = []
    for name, field in kind.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        if len(choices) > 1:
            options.append(f"{name}={'|'.join(choices)}")
        elif not choices:
            options.append(name if field.is_required() else f"{name}={_as_typed(field.default)}")
    if rule := getattr(kind, "default_rule", None):
        options.append(f"penalty={rule}")
    return ", ".join(options)


def _as_typed(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else json.dumps(value).strip('"')


def write_config(name: str, source: str | None) -> Path:
    """A commented config named `name`, which never replaces an existing file."""
    path = Path(name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    names.check_file_name(path.stem)
    text = _whole_text(find_config(source) if source else starter_config())
    # The copy takes its name from its file, and draws figures under names of its own.
    text = re.sub(r"^name:.*\n", "", text, flags=re.MULTILINE)
    text = re.sub(
        r"^(\s*- name: )([\w.-]+)$",
        lambda found: found[1] + json.dumps(f"{path.stem}-{found[2]}", ensure_ascii=False),
        text,
        flags=re.MULTILINE,
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already; choose another name") from None
    return path


def _whole_text(path: Path) -> str:
    """A config with what it extends written out. Of its comments, the opening ones then remain."""
    text = path.read_text(encoding="utf-8-sig")
    if not names.match("extends", read_yaml(path, str(path)).mapping()):
        return text
    comments = takewhile(lambda line: line.startswith("#"), text.splitlines(keepends=True))
    entries = read_config(path).entries
    config = {key: entries[key].as_json() for key in STUDY_KEYS if key in entries}
    return "".join(comments) + as_yaml(config)
