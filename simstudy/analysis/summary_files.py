"""Bringing a folder's derived files in line with its rows, at the end of a run or a merge."""

import json
from dataclasses import replace

from simstudy.analysis.summary import Estimate, Summary
from simstudy.store.files import csv_lines, write_file
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest


def finalise(folder: Folder, manifest: Manifest, summary: Summary) -> None:
    """No one else may be writing to the folder."""
    tables = {
        name: folder.align_columns(name, manifest.column_types) or known
        for name, known in manifest.tables.items()
    }
    if tables != manifest.tables:
        folder.write_manifest(replace(manifest, tables=tables), {})
    write_file(folder.summary_file, _summary_text(manifest, summary))
    cached = {**vars(summary), "fingerprint": folder.fingerprint()}
    write_file(folder.summary_cache, json.dumps(cached))


def _summary_text(manifest: Manifest, summary: Summary) -> str:
    """Most of each line is its scenario's settings, which are written out once."""
    cells = list(dict.fromkeys((row.scenario, row.estimator) for row in summary.estimates))
    places = {name: place for place, name in enumerate(manifest.ids)}
    rows = [manifest.settings_of(places[scenario], label) for scenario, label in cells]
    header, *lines = csv_lines(manifest.settings_columns(rows))
    settings = dict(zip(cells, lines, strict=True))
    starts = [header, *(settings[row.scenario, row.estimator] for row in summary.estimates)]
    columns = [
        [name, *(getattr(row, name) for row in summary.estimates)]
        for name in Estimate._fields
        if name != "scenario"  # It is among the settings.
    ]
    ends = csv_lines(columns)
    return "".join(f"{start},{end}\n" for start, end in zip(starts, ends, strict=True))
