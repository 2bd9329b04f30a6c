"""Drawing the figures of several studies, which are shared among processes."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.api.results import Results
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_FEWEST_TO_SHARE = 3  # For fewer studies, starting processes costs more than it saves.


def plot_all(
    studies: Sequence[Results],
    figures: Path,
    formats: str,
    only: Sequence[str] = (),
    jobs: int | None = None,
) -> list[Path]:
    if len(studies) < _FEWEST_TO_SHARE or only:
        return [path for study in studies for path in study.plot(figures, formats, only)]
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(jobs or cpu_count(), len(studies)), batch_size=1)
    tasks = [delayed(_plot)(study.path, study.manifest, figures, formats) for study in studies]
    return [path for paths in parallel(tasks) for path in paths]


def _plot(folder: Path, manifest: Manifest, figures: Path, formats: str) -> list[Path]:
    results = Results(Folder(folder))
    results.manifest = manifest  # Its figures may come from a config, and not from the folder.
    return results.plot(figures, formats)
