"""Drawing a study's figures into files."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from simstudy.config.figures import FigureSpec
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.figures.boxes import draw_boxes
from simstudy.figures.curves import draw_curves
from simstudy.figures.figure_list import figures_of
from simstudy.figures.heatmaps import draw_heatmaps
from simstudy.figures.histograms import draw_histograms
from simstudy.figures.lasso_paths import draw_paths
from simstudy.figures.source import Source
from simstudy.figures.style import lay_out, styled
from simstudy.figures.table import draw_table, table_of
from simstudy.store.files import write_file

_DRAW = {
    "curves": draw_curves,
    "paths": draw_paths,
    "table": draw_table,
    "heatmap": draw_heatmaps,
    "histogram": draw_histograms,
    "box": draw_boxes,
}
# With no dates or versions in them, the same results give the same files.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None, "Creator": None, "Type": None, "Format": None}},
}


def drawn_figures(source: Source, only: Sequence[str] = ()) -> Iterator[tuple[FigureSpec, Figure]]:
    """Each figure that this run has something to show in. Call it inside `styled`."""
    figures = figures_of(source)
    if only:
        known = [str(figure.name) for figure in figures]
        wanted = [names.choose("figure", name, known) for name in only]
        figures = [figure for figure in figures if figure.name in wanted]
    for figure in figures:
        canvas = _DRAW[figure.kind](source, figure)
        if canvas is None:
            continue
        lines = [figure.title, source.partial, source.unproven_line(figure)]
        if title := "\n".join(filter(None, lines)):
            canvas.suptitle(title)
        lay_out(canvas)
        canvas.set_layout_engine(None)  # Or it would be laid out again for every format.
        yield figure, canvas


def rendered(canvas: Figure, extension: str) -> bytes:
    content = io.BytesIO()
    canvas.savefig(content, format=extension, **_FORMATS[extension])
    return content.getvalue()


def save_figures(
    source: Source, folder: Path, formats: Sequence[str], only: Sequence[str]
) -> list[Path]:
    formats = formats.split(",") if isinstance(formats, str) else formats
    formats = [names.choose("format", name.lstrip("."), _FORMATS) for name in formats]
    if not source.means:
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
