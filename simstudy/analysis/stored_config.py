"""The config that a results folder keeps, and what it needs from outside itself."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simstudy.analysis.scenario_sets import distinct
from simstudy.config.figures import has_limits
from simstudy.config.presentation import KnownNames, names_of_study
from simstudy.core import names
from simstudy.core.component import listed
from simstudy.store.manifest import Manifest

_ONLY_TEXT = ("name", "title", "label", "figures", "claims")
_LEVELS_SEARCHED = 3


def config_as_run(manifest: Manifest) -> dict[str, Any]:
    """With the replications that are stored, which `--until` or a merge may have changed."""
    config = manifest.config | {"replications": manifest.replications}
    if manifest.estimators:
        entries = listed(config["estimators"])
        config["estimators"] = [one for entry in entries for one in _labelled(entry, manifest)]
    return _with_identifiers_as_data(config) if manifest.format == 1 else config


def _labelled(entry: Any, manifest: Manifest) -> list[Any]:
    """An estimator from Python had its bare name as its label, and module:name would not."""
    options: dict[Any, Any] = dict(entry) if isinstance(entry, dict) else {"kind": entry}
    kinds = listed(options.pop(names.match("kind", options), None))
    passed = [
        kind
        for kind in kinds
        if ":" in kind and not any(label.startswith(kind) for label in manifest.estimators)
    ]
    if names.match("label", options) or not passed:
        return [entry]
    labels = {kind: {"label": kind.rpartition(":")[2].rpartition(".")[2]} for kind in passed}
    return [{"kind": kind, **labels.get(kind, {}), **options} for kind in kinds]


def _with_identifiers_as_data(config: Any) -> Any:
    """When format 1 was written, a `file` design read a column such as `id` as a variable."""
    if isinstance(config, list):
        return [_with_identifiers_as_data(item) for item in config]
    if not isinstance(config, dict):
        return config
    entries = {key: _with_identifiers_as_data(value) for key, value in config.items()}
    is_file = names.match(config.get(names.match("kind", config)), ["file"])
    return entries | {"keep_ids": True} if is_file else entries


def known_names(manifest: Manifest, columns: list[str], measures: list[str]) -> KnownNames:
    """What the figures and claims of a stored study may mention."""
    known = names_of_study(columns, manifest.estimators, measures, manifest.diagnostics)
    known["case"] = [case for case in distinct(manifest.scenarios, "case") if case]
    declared = manifest.definitions["measures"]
    known["interval"] = [label for label in declared if has_limits(declared[label])]
    return known


def files_named(manifest: Manifest) -> list[str]:
    """Tables and Python files, as the config writes their paths."""
    files = []
    for key, text in _texts(manifest.config):
        if ".py:" in text:
            files.append(text.rpartition(":")[0].strip())
        elif key == "path":
            files.append(text)
    return list(dict.fromkeys(files))


def imported_references(manifest: Manifest) -> list[str]:
    """The code that the config names as module:name."""
    hashed = {name for digests in manifest.definitions["data"].values() for name in digests}
    for family in ("estimators", "measures", "diagnostics"):
        for definition in manifest.definitions[family].values():
            hashed.update(definition.get("code", ()))
    texts = dict.fromkeys(text for _, text in _texts(manifest.config))
    return [text for text in texts if text in hashed and ":" in text and ".py:" not in text]


def unnamed_objects(manifest: Manifest) -> list[str]:
    """What was passed from Python and cannot be found again by its name."""
    if manifest.objects is not None:
        return [reference for reference, is_found in manifest.objects.items() if not is_found]
    references = imported_references(manifest)
    return [name for name in references if name.startswith("__main__:") or "<" in name]


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string of a config that could name a file or code, with its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name.casefold() not in _ONLY_TEXT:
                yield from _texts(item, name.casefold())


def config_folder(manifest: Manifest, results: Path) -> Path:
    """Where the config's paths start now.

    That is where they started in the run, unless more of its files lie around the results folder
    or the working directory, as they do once a project has been moved or sent to someone else.
    """
    original = Path(manifest.config_folder)
    modules = [name.partition(":")[0].partition(".")[0] for name in imported_references(manifest)]
    wanted = [*files_named(manifest), *modules, *(f"{module}.py" for module in modules)]
    results = results.resolve()
    starts = [results, *results.parents[:_LEVELS_SEARCHED], Path.cwd()]
    endings = [original.parts[1:][-count:] for count in range(_LEVELS_SEARCHED, 0, -1)]
    places = [original, *(start.joinpath(*end) for start in starts for end in [*endings, ()])]
    return max(places, key=lambda place: sum(_exists(place / name) for name in wanted))


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Such as the home folder of whoever ran the study
        return False
