"""Joining the folders that shards wrote."""

from collections.abc import Sequence
from dataclasses import replace

from simstudy.arrays import Floats
from simstudy.core.errors import InputError
from simstudy.store import parquet
from simstudy.store.compatibility import combined, conflicts
from simstudy.store.folder import TABLES, Folder
from simstudy.store.manifest import Manifest
from simstudy.store.ownership import check_ownership
from simstudy.store.reading import Stored, own_parts
from simstudy.store.rows import length, select


def joint_manifest(out: Folder, sources: Sequence[Folder]) -> Manifest:
    """Refuses folders that are not parts of one study."""
    folders = [*sources, out] if out.manifest_file.exists() else sources
    check_ownership(out)
    if not out.manifest_file.exists() and any(map(out.parts, TABLES)):
        raise InputError(f"{out.path} has rows but no study.json to say how they were made")
    joint = folders[0].manifest()
    for folder in folders[1:]:
        other = folder.manifest()
        found = list(conflicts(joint, other)) or list(conflicts(other, joint))
        differences = [conflict.difference for conflict in found]
        if set(other.ids) != set(joint.ids):
            differences.append("their scenarios differ")
        if (set(other.estimators), other.diagnostics) != (set(joint.estimators), joint.diagnostics):
            differences.append("their estimators or diagnostics differ")
        if set(other.definitions["measures"]) != set(joint.definitions["measures"]):
            differences.append("their measures differ")
        if other.revisions != joint.revisions:
            differences.append("some estimators were computed by different versions of simstudy")
        if differences:
            raise InputError(
                f"{folders[0].path} and {folder.path} disagree: {'; '.join(differences)}"
            )
        most = max(joint.replications, other.replications)
        joint = replace(combined(other, joint), replications=most)
    return joint


def merge_into(out: Folder, sources: Sequence[Folder], manifest: Manifest) -> None:
    """Copy the wanted rows that `out` lacks. The sources stay as they are."""
    directions: dict[str, Floats] = {}
    for source in sources:
        directions |= source.directions()
    out.write_manifest(manifest, directions)
    for table in manifest.current_tables:
        stored = Stored(out, manifest, table)
        out.set_aside_damaged()
        for source in sources:
            for path, rows, stamp in own_parts(source, table):
                new = select(rows, (stored.cells.of(rows) >= 0) & ~stored.has(rows))
                if length(new):
                    content = (
                        path.read_bytes()
                        if new is rows
                        else parquet.encode(new, manifest.column_types, stamp)
                    )
                    out.draft_part(table, source.first_replication(path), content).finish()
                    stored.add(new)
