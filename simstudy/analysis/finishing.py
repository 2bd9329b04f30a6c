"""Bringing a folder's derived files in line with its rows, at the end of a run or a merge."""

import json
from dataclasses import replace

from simstudy.analysis.digest import long_table
from simstudy.analysis.summary import Summary
from simstudy.store.files import write_file
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest


def finalise(folder: Folder, manifest: Manifest, summary: Summary) -> None:
    """No one else may be writing to the folder."""
    tables = {name: folder.align_columns(name) or known for name, known in manifest.tables.items()}
    if tables != manifest.tables:
        folder.write_manifest(replace(manifest, tables=tables), {})
    write_file(folder.summary_file, long_table(manifest, summary.estimates).csv())
    cached = {**vars(summary), "fingerprint": folder.fingerprint()}
    write_file(folder.summary_cache, json.dumps(cached))
