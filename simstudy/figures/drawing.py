"""Drawing a study's figures into files."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from simstudy.analysis.printed_tables import Table
from simstudy.config.figures import FigureSpec
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.figures import annotations
from simstudy.figures.boxes import draw_boxes
from simstudy.figures.curves import draw_curves
from simstudy.figures.figure_list import every_figure, figures_of, left_out_notes
from simstudy.figures.heatmaps import draw_heatmaps
from simstudy.figures.histograms import draw_histograms
from simstudy.figures.lasso_paths import draw_paths
from simstudy.figures.source import Source
from simstudy.figures.style import lay_out, styled
from simstudy.figures.table import draw_table, table_as_typed, table_of
from simstudy.figures.written_files import WrittenFiles, digest
from simstudy.figures.zips import draw_zips

_DRAW = {
    "curves": draw_curves,
    "paths": draw_paths,
    "heatmap": draw_heatmaps,
    "histogram": draw_histograms,
    "box": draw_boxes,
    "zip": draw_zips,
}
# With no dates or versions in them, the same results give the same files.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None, "Creator": None, "Type": None, "Format": None}},
}


@dataclass
class Drawing:
    """What came of drawing one study's figures."""

    paths: list[Path] = field(default_factory=list)  # The files that were written
    notes: list[str] = field(default_factory=list)  # On what was left out, removed or is outdated
    published: dict[str, Table] = field(default_factory=dict)  # By the name of their figure


def drawn_figures(source: Source, only: Sequence[str] = ()) -> Iterator[tuple[FigureSpec, Figure]]:
    """Each figure that this run has something to show in. Call it inside `styled`."""
    for figure in _chosen(source, only):
        canvas, _ = _draw(source, figure)
        if canvas is not None:
            yield figure, canvas


def _chosen(source: Source, only: Sequence[str]) -> list[FigureSpec]:
    if not only:
        return figures_of(source)
    figures = every_figure(source)
    known = [str(figure.name) for figure in figures]
    wanted = [names.choose("figure", name, known) for name in only]
    return [figure for figure in figures if figure.name in wanted]


def _draw(source: Source, figure: FigureSpec) -> tuple[Figure | None, Table | None]:
    """The picture, if there is anything to show, and the table in it, if it is one."""
    table = table_of(source, figure) if figure.kind == "table" else None
    canvas = draw_table(source, figure, table) if table else _DRAW[figure.kind](source, figure)
    if canvas is not None:
        lines = [figure.title, source.partial, source.unproven_line(figure)]
        annotations.add_heading(canvas, lines)
        lay_out(canvas)
        canvas.set_layout_engine(None)  # Or it would be laid out again for every format.
    return canvas, table


def rendered(canvas: Figure, extension: str) -> bytes:
    content = io.BytesIO()
    canvas.savefig(content, format=extension, **_FORMATS[extension])
    return content.getvalue()


def save_figures(
    source: Source, folder: Path, formats: Sequence[str], only: Sequence[str]
) -> Drawing:
    formats = formats.split(",") if isinstance(formats, str) else formats
    formats = [names.choose("format", name.lstrip("."), _FORMATS) for name in formats]
    study = source.manifest.name
    if not source.means:
        raise InputError(f"{study} has no results to draw yet; run it first")
    figures = _chosen(source, only)
    drawing = Drawing(notes=left_out_notes(source, figures if only else None))
    record = WrittenFiles(folder, source.folder.path)
    numbers = digest(repr(source.summary.estimates).encode())
    empty, outdated = [], []
    try:
        for figure in figures:
            name, edition = str(figure.name), digest(f"{numbers}{figure!r}".encode())
            files, table = _files_of(source, figure, formats)
            for extension, content in files.items():
                drawing.paths.append(record.write(f"{name}.{extension}", content, edition))
            if not files:
                empty.append(name)
                continue
            outdated += record.outdated(name, edition)
            if table and figure.published:
                drawing.published[name] = table_as_typed(table)
        current = {str(figure.name) for figure in every_figure(source)} - set(empty)
        removed = [] if only else record.remove_all_but(current)
    finally:
        record.save()
    drawing.notes += _file_notes(study, empty, removed, outdated)
    return drawing


def _files_of(
    source: Source, figure: FigureSpec, formats: Sequence[str]
) -> tuple[dict[str, bytes], Table | None]:
    """The contents by their extension, and the figure's table if it is one."""
    with styled():
        canvas, table = _draw(source, figure)
        if canvas is None:
            return {}, None
        files = {extension: rendered(canvas, extension) for extension in formats}
    if table:
        files |= {"csv": table_as_typed(table).csv().encode(), "tex": table.latex().encode()}
    return files, table


def _file_notes(
    study: str, empty: list[str], removed: list[Path], outdated: list[Path]
) -> list[str]:
    notes = []
    if empty:
        notes.append(
            f"{study}: not drawn, since no stored result fits its `where`, `measures` and "
            f"`estimators`: {names.listing(empty)}."
        )
    if removed:
        notes.append(f"Removed what {study} no longer draws: {names.listing(removed)}.")
    if outdated:
        notes.append(f"Out of date, since not in the formats asked for: {names.listing(outdated)}.")
    return notes
