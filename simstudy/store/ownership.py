"""Telling a results folder from a folder of the user's that happens to have its name."""

import json
from contextlib import suppress
from pathlib import Path

from simstudy.core.errors import InputError
from simstudy.core.names import listing
from simstudy.store.folder import TABLES, Folder


def check_ownership(folder: Folder) -> None:
    """Refuse a folder in which a run would overwrite or delete a file that it did not write."""
    if any(map(folder.parts, TABLES)) or _is_a_manifest(folder.manifest_file):
        return
    # A repository may keep a study's summary and verdicts without the rest.
    headers = {
        folder.summary_file: b",estimator,measure,estimate,mcse,replications,failed",
        folder.claims_file: b",verdict,comparisons,supported,contradicted,",
    }
    foreign = [
        path
        for path, header in headers.items()
        if path.exists() and header not in _first_line(path)
    ]
    others = [folder.manifest_file, folder.scenarios_file, folder.report_file]
    if not (folder.path / ".locks").exists():  # A first run may have been killed just after it.
        others.append(folder.truth_file)
    foreign += [path for path in others if path.exists()]
    if foreign:
        raise InputError(
            f"{folder.path} is not a results folder, and its {listing([p.name for p in foreign])} "
            "would be overwritten; move them, or choose another `name` or --results folder"
        )


def _is_a_manifest(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return {"format", "scenarios", "definitions"} <= set(json.loads(path.read_bytes()))
    return path.exists() and (path.parent / ".locks").exists()  # Ours, but damaged


def _first_line(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.readline(2**20)
    return b""
