"""Drawing a study's figures into files."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from simstudy.config.figures import Figure
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.figures.curves import draw_curves
from simstudy.figures.lasso_paths import draw_paths
from simstudy.figures.layout import figures_of
from simstudy.figures.source import Source
from simstudy.figures.style import styled
from simstudy.figures.table import draw_table, table_of
from simstudy.store.files import write_file

_DRAW = {"curves": draw_curves, "paths": draw_paths, "table": draw_table}
# With no dates or versions in them, the same results give the same files.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None, "Creator": None, "Type": None, "Format": None}},
}


def drawn_figures(source: Source, only: Sequence[str] = ()) -> Iterator[tuple[Figure, Canvas]]:
    """Each figure that this run has something to show in. Call it inside `styled`."""
    figures = figures_of(source)
    wanted = [names.choose("figure", name, [str(f.name) for f in figures]) for name in only]
    for figure in figures:
        if (not only or figure.name in wanted) and (canvas := _DRAW[figure.kind](source, figure)):
            if title := "\n".join(filter(None, [figure.title, source.partial])):
                canvas.suptitle(title)
            yield figure, _laid_out(canvas)


def _laid_out(canvas: Canvas) -> Canvas:
    """Lay it out once, not again for every format."""
    FigureCanvasAgg(canvas)
    if engine := canvas.get_layout_engine():
        engine.execute(canvas)
        canvas.set_layout_engine(None)
    return canvas


def rendered(canvas: Canvas, extension: str) -> bytes:
    content = io.BytesIO()
    canvas.savefig(content, format=extension, **_FORMATS[extension])
    return content.getvalue()


def save_figures(
    source: Source, folder: Path, formats: Sequence[str], only: Sequence[str]
) -> list[Path]:
    formats = formats.split(",") if isinstance(formats, str) else formats
    formats = [names.choose("format", name.lstrip("."), _FORMATS) for name in formats]
    if not source.estimates:
        raise InputError(f"{source.manifest.name} has no results to draw yet; run it first")
    paths = []
    with styled():
        for figure, canvas in drawn_figures(source, only):
            files = {extension: rendered(canvas, extension) for extension in formats}
            if figure.kind == "table":
                table = table_of(source, figure)
                files |= {"csv": table.csv().encode(), "tex": table.latex().encode()}
            for extension, content in files.items():
                paths.append(folder / f"{figure.name}.{extension}")
                write_file(paths[-1], content)
    return paths
