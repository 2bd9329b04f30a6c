"""Stored results, shown with the figures and claims that their config has now."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy.analysis.stored_config import known_names
from simstudy.api.results import Results
from simstudy.config.inheritance import Config, read_config
from simstudy.config.nodes import Node
from simstudy.config.presentation import read_claims, read_figures
from simstudy.config.settings import SETTINGS
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.store.folder import Folder

_TAKEN_FROM_THE_FILE = ("figures", "claims")
_NEED_A_RUN = (*SETTINGS, "cases", "estimators", "measures", "diagnostics")


def results_of_config(path: Path, parent: Path) -> Results:
    """This writes nothing, and runs none of the code that the config names."""
    config = read_config(path)
    results = Results(_folder_of(config, path, parent))
    stored = results.manifest
    measures = [*stored.definitions["measures"], *results.totals.measures()]
    known = known_names(stored, stored.settings, measures)
    figures = read_figures(_entry(config, "figures"), stored.name, known)
    claims = read_claims(_entry(config, "claims"), known)
    written = {key: node.as_json() for key, node in config.entries.items()}
    as_run = {key: value for key, value in stored.config.items() if key not in _TAKEN_FROM_THE_FILE}
    results.manifest = replace(
        stored,
        figures=[figure.model_dump(mode="json", exclude_unset=True) for figure in figures],
        claims=[claim.model_dump(mode="json", exclude_unset=True) for claim in claims],
        config=as_run | {key: written[key] for key in _TAKEN_FROM_THE_FILE if key in written},
    )
    if changed := _changed_keys(written, stored.config):
        results.config_notes.append(
            f"{path} differs from the stored study in {names.listing(changed)}. Only its figures "
            "and claims are used; run it to compute the rest."
        )
    if "paths" in results.manifest.current_tables and not results.folder.parts("paths"):
        results.config_notes.append(
            f"No lasso paths are stored, so figures of them are left out; run {path} to get them."
        )
    return results


def _folder_of(config: Config, path: Path, parent: Path) -> Folder:
    node = config.entries["name"]
    with node.blamed():
        folder = Folder(parent / names.check_file_name(str(node.value)))
    if not folder.manifest_file.is_file():
        raise InputError(f"{path} has no results in {folder.path} yet; `simstudy run` makes them")
    return folder


def _entry(config: Config, key: str) -> Node:
    return config.entries.get(key, Node(None, config.root.where, key))


def _changed_keys(written: dict[str, Any], stored: dict[str, Any]) -> list[str]:
    keys = list(_NEED_A_RUN)
    if "estimators" not in written:  # A run fills in the default ones.
        keys.remove("estimators")
    return [key for key in keys if written.get(key) != stored.get(key)]
