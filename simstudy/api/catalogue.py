"""What is bundled and built in, and new configs to start from."""

import json
import re
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args, get_origin

from simstudy.config.bundled import bundled_studies, find_config, starter_config
from simstudy.config.inheritance import read_config
from simstudy.config.papers import paper_studies
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.settings import STUDY_KEYS
from simstudy.config.specs import FAMILIES
from simstudy.config.yaml_files import as_yaml, read_yaml
from simstudy.core import names
from simstudy.core.component import Component
from simstudy.core.errors import InputError

if TYPE_CHECKING:
    from simstudy.api.results import Results

__all__ = ["Listed", "Listing", "catalogue", "measures_in_claims", "paper_studies", "write_config"]

_IRREGULAR_PLURALS = {"study": "studies", "data": "data", "penalty": "penalties"}
_BIASES = {
    "bias": "The length of the mean error in the coefficients.",
    "bias_corrected": "The bias, less the part that is due to Monte Carlo noise.",
}


class Listed(NamedTuple):
    name: str
    description: str
    options: str = ""


Listing = dict[str, list[Listed]]  # By section


def catalogue(wanted: str | None = None) -> Listing:
    """`wanted` is a section, or the name of a study or kind. By default, everything."""
    families = {_IRREGULAR_PLURALS.get(one, f"{one}s"): one for one in ["study", *FAMILIES]}
    if wanted is None or names.match(wanted, ["all"]):
        return {section: _entries(family) for section, family in families.items()}
    for section, family in families.items():
        if names.match(wanted, {section, family}):
            return {section: _entries(family)}
    everything = catalogue()
    known = [entry.name for entries in everything.values() for entry in entries]
    name = names.choose("section or name", wanted, dict.fromkeys([*families, "all", *known]))
    found = {
        section: [entry for entry in entries if entry.name == name]
        for section, entries in everything.items()
    }
    return {section: entries for section, entries in found.items() if entries}


def _entries(family: str) -> list[Listed]:
    if family == "study":
        configs = {
            name: read_yaml(path, name).mapping() for name, path in bundled_studies().items()
        }
        return [Listed(name, config["title"].value) for name, config in configs.items()]
    kinds: dict[str, type[Component]] = FAMILIES[family].kinds
    return [Listed(name, _summary(kind), _options(kind)) for name, kind in sorted(kinds.items())]


def _summary(kind: type[Component]) -> str:
    return (kind.__doc__ or "").partition("\n")[0]


def measures_in_claims(study: "Results") -> dict[str, str]:
    """What each built-in measure or diagnostic that the study's claims compare means."""
    from simstudy.analysis.claims.scopes import terms_of

    used = dict.fromkeys(
        term.statistic.measure
        for judgement in study.judgements
        for comparison in judgement.comparisons
        for term in terms_of(comparison)
    )
    meanings = {name: _summary(kind) for name, kind in STANDARD_MEASURES.items()} | _BIASES
    for family in ("measure", "diagnostic"):
        kinds = FAMILIES[family].kinds
        for label, definition in study.manifest.definitions[f"{family}s"].items():
            if definition["kind"] in kinds:
                meanings[label] = _summary(kinds[definition["kind"]])
    # One meaning may rest on another, which it names in backticks.
    cited = [word for name in used for word in re.findall(r"`(\w+)`", meanings.get(name, ""))]
    return {name: meanings[name] for name in [*used, *cited] if name in meanings}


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
