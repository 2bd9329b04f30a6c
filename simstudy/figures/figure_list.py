"""Which figures a study gets: those of its config, or else default ones."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.config.figures import FigureSpec
from simstudy.figures.layout import x_axis
from simstudy.figures.source import Source

_MOST_COLUMNS, _MOST_FIGURES = 4, 48


class _Page(NamedTuple):
    """The scenarios of one default figure."""

    scenarios: list[Setting]
    x: str | None
    across: list[str]  # The settings that make columns of panels
    apart: list[str]  # The settings that tell it from the other pages


def figures_of(source: Source) -> list[FigureSpec]:
    manifest = source.manifest
    figures = [FigureSpec.build(entry) for entry in manifest.figures]
    if not figures:
        return list(_default_figures(source))
    return [figure.model_copy(update={"name": figure.name or manifest.name}) for figure in figures]


def _default_figures(source: Source) -> Iterator[FigureSpec]:
    manifest = source.manifest
    cases = list(scenario_sets.grouped(manifest.scenarios, ["case"]).values())
    # Cases that vary different settings share no x axis.
    by_case = len({x_axis(source, rows, None) for rows in cases}) > 1
    groups = cases if by_case else [manifest.scenarios]
    pages = [page for rows in groups for page in _pages(source, rows)]
    for number, page in enumerate(pages[:_MOST_FIGURES], start=1):
        settings = ["case", *page.apart] if by_case else page.apart
        title = scenario_sets.in_words(page.scenarios[0], settings)
        yield FigureSpec(
            name=_page_name(manifest.name, number, title) if len(pages) > 1 else manifest.name,
            title=title or None,
            x=page.x,
            columns=tuple(page.across),
            where={"scenario": [row["scenario"] for row in page.scenarios]},
        )


def _page_name(study: str, number: int, title: str) -> str:
    """Short and plain enough for any file system."""
    ending = re.sub(r"[^\w.]+", "-", title).strip("-.")
    return f"{study[:140]}-{number}-{ending[:40]}".rstrip("-")


def _pages(source: Source, scenarios: Sequence[Setting]) -> Iterator[_Page]:
    """The longest numeric axis runs along x, others make columns, and the rest make figures."""
    x = x_axis(source, scenarios, None)
    across: list[str] = []
    apart: list[str] = []
    for column in scenario_sets.distinguishing(scenarios, source.manifest.axes, [x] if x else []):
        if len(scenario_sets.grouped(scenarios, [*across, column])) <= _MOST_COLUMNS:
            across.append(column)
        else:
            apart.append(column)
    for rows in scenario_sets.grouped(scenarios, apart).values():
        yield _Page(rows, x, across, apart)
