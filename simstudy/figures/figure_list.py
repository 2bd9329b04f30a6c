"""Which figures a study gets: those of its config, or else default ones."""

from collections.abc import Sequence

from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import find_statistic
from simstudy.core import names
from simstudy.figures.default_figures import default_figures
from simstudy.figures.source import Source

_MOST_DEFAULT_FIGURES = 48


def every_figure(source: Source) -> list[FigureSpec]:
    """With the default ones that are drawn only if they are asked for by name."""
    manifest = source.manifest
    figures = [FigureSpec.build(entry).with_formulas_marked() for entry in manifest.figures]
    if not figures:
        return default_figures(source)
    return [figure.model_copy(update={"name": figure.name or manifest.name}) for figure in figures]


def figures_of(source: Source) -> list[FigureSpec]:
    figures = every_figure(source)
    return figures if source.manifest.figures else figures[:_MOST_DEFAULT_FIGURES]


def left_out_notes(source: Source, chosen: Sequence[FigureSpec] | None = None) -> list[str]:
    """A sentence for each thing that a reader would look for in the figures, and not find."""
    manifest, notes = source.manifest, []
    figures = every_figure(source) if chosen is None else chosen
    if manifest.figures:
        for figure in figures:
            if missing := _missing_measures(source, figure):
                notes.append(f"Figure {figure.name} has no values of {_in_full(missing)} to show.")
        return notes
    if missing := [name for name in source.asked_measures if name not in source.measures]:
        notes.append(f"{manifest.name}: measures with no values to draw: {_in_full(missing)}.")
    if chosen is None and (beyond := figures[_MOST_DEFAULT_FIGURES:]):
        others = names.listing([figure.name for figure in beyond], 2)
        notes.append(
            f"{manifest.name}: only the first {_MOST_DEFAULT_FIGURES} of {len(figures):,} default "
            f"figures are drawn, which leaves out {others}. Draw one with `plot --only NAME`, or "
            "choose what to show with `figures:` in the config."
        )
    return notes


def _in_full(measures: list[str]) -> str:
    return names.listing(measures, len(measures))


def _missing_measures(source: Source, figure: FigureSpec) -> list[str]:
    missing = []
    for panel in figure.own_panels() or [figure]:
        shown = [one for one in source.statistics(panel) if source.owners(panel, one)]
        missing += [
            text for text in panel.measures if find_statistic(text, source.measures) not in shown
        ]
    return list(dict.fromkeys(missing))
