"""Drawing the figures of several studies, which are shared among processes."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.analysis.summary import summarise
from simstudy.api.results import Results
from simstudy.figures.drawing import Drawing, save_figures
from simstudy.figures.source import Source
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_FEWEST_TO_SHARE = 3  # For fewer studies, starting processes costs more than it saves.


def draw_all(
    studies: Sequence[Results],
    figures: Path,
    formats: str,
    only: Sequence[str] = (),
    jobs: int | None = None,
) -> list[Drawing]:
    if len(studies) < _FEWEST_TO_SHARE or only:
        sources = [Source(study.folder, study.manifest, study.totals) for study in studies]
        return [save_figures(source, figures, formats, only) for source in sources]
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(jobs or cpu_count(), len(studies)), batch_size=1)
    tasks = [delayed(_draw)(study.path, study.manifest, figures, formats) for study in studies]
    return list(parallel(tasks))


def _draw(path: Path, manifest: Manifest, figures: Path, formats: str) -> Drawing:
    """The manifest is passed, since its figures may come from a config and not from the folder."""
    folder = Folder(path)
    source = Source(folder, manifest, summarise(folder, manifest))
    return save_figures(source, figures, formats, ())
