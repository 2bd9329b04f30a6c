"""Taking rows out of a table's parts. No one else may be writing to the folder."""

from collections.abc import Sequence

from simstudy.core.result_names import possible_companions
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored
from simstudy.store.rows import length, null_column, select
from simstudy.store.stamps import stamp_or_implied


def delete_for_redo(folder: Folder, manifest: Manifest, labels: Sequence[str]) -> None:
    """Delete the rows of these estimators, and the values of these measures."""
    measures = [label for label in labels if label in manifest.definitions["measures"]]
    for part in folder.read("replications"):
        is_deleted = part.rows["estimator"].where(lambda label: label in labels)
        if is_deleted.any() or measures:
            rows = dict(select(part.rows, ~is_deleted))
            for name in possible_companions(measures):
                rows.pop(name, None)
            rows |= {label: null_column(label, length(rows)) for label in measures}
            stamp = stamp_or_implied(part.stamp, manifest).without(labels)
            folder.rewrite(part._replace(rows=rows, stamp=stamp), manifest.column_types)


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
