"""Taking rows out of a table's parts. No one else may be writing to the folder."""

from collections.abc import Sequence

from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored
from simstudy.store.rows import select


def delete_estimators(folder: Folder, manifest: Manifest, labels: Sequence[str]) -> None:
    for part in folder.read("replications"):
        is_deleted = part.rows["estimator"].where(lambda label: label in labels)
        if is_deleted.any():
            stamp = part.stamp and part.stamp.without(labels)
            folder.rewrite(
                part._replace(rows=select(part.rows, ~is_deleted), stamp=stamp),
                manifest.column_types,
            )


def delete_repeated_rows(folder: Folder, manifest: Manifest) -> None:
    """Keep the first copy of each, as simstudy's readers do, so that other programs agree."""
    for table in manifest.current_tables:
        seen = Stored(folder, manifest, table, ignored=[table])
        for part in folder.read(table):
            is_repeated = seen.has(part.rows)
            seen.add(part.rows)
            if is_repeated.any():
                folder.rewrite(
                    part._replace(rows=select(part.rows, ~is_repeated)), manifest.column_types
                )
