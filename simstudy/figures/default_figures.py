"""The figures of a study whose config has none."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic, find_statistic
from simstudy.core.component import listed
from simstudy.figures.layout import x_axis
from simstudy.figures.source import Source

_MOST_COLUMNS, _MOST_ROWS, _MOST_PANELS = 4, 4, 6  # The last is for a figure with no columns.
_MOST_LINES = 6  # For the values of a setting
_MOST_MAP_CELLS, _MOST_MAPS = 20, 10  # Along a side; in a figure
_MOST_HISTOGRAMS = 20


class _Page(NamedTuple):
    """The scenarios of one figure, or of several if its measures need them."""

    scenarios: list[Setting]
    x: str | None
    across: list[str]  # The settings that make columns of panels
    apart: list[str]  # The settings that tell it from the other pages
    lines: list[str]  # A setting that makes lines, in place of estimators


def default_figures(source: Source) -> list[FigureSpec]:
    measures = [statistic.name for statistic in _statistics(source)]
    return [*_maps(source, measures), *_curves(source, measures), *_histograms(source)]


def _statistics(source: Source) -> list[Statistic]:
    """What the config asks for or makes claims about, and then the usual measures."""
    manifest = source.manifest
    claimed = [text for claim in manifest.claims for text in listed(claim.get("measure"))]
    texts = [*source.asked_measures, *claimed, *source.main_measures]
    # An infinite mean cannot be drawn, but the median may be finite.
    infinite = {row.measure for row in source.means.values() if math.isinf(row.estimate)}
    statistics = []
    for text in texts:
        if statistic := find_statistic(text, source.measures):
            statistics.append(statistic)
            if statistic.measure in infinite and statistic.measure in source.summary.value_types:
                statistics.append(Statistic(statistic.measure, "median"))
    return list(dict.fromkeys(statistics))


def _curves(source: Source, measures: list[str]) -> Iterator[FigureSpec]:
    manifest, wording = source.manifest, source.wording(FigureSpec())
    pages = list(_pages(source))
    for number, page in enumerate(pages, start=1):
        first = page.scenarios[0]
        name = manifest.name
        if len(pages) > 1:
            name = _name(name, number, scenario_sets.in_words(first, page.apart))
        # Where a setting makes the lines, the legend does not name the estimator.
        subtitle = [wording.estimator(label) for label in manifest.estimators if page.lines]
        subtitle.append(wording.scenario(first, page.apart, comes_first=not subtitle))
        own = _with_values(source, measures, page.scenarios)
        most = _MOST_ROWS if page.across else _MOST_PANELS
        for part, some in enumerate(_split(own, most), start=1):
            yield _figure(
                source,
                name if part == 1 else f"{name[:190]}-part{part}",
                ", ".join(filter(None, subtitle)),
                x=page.x,
                columns=page.across,
                measures=some,
                where={"scenario": [row["scenario"] for row in page.scenarios]},
            )


def _with_values(source: Source, measures: list[str], scenarios: list[Setting]) -> list[str]:
    """A measure may be for some cases only."""
    stored = {name for row in scenarios for name in source.measures_of(row["scenario"])}
    return [text for text in measures if find_statistic(text, list(stored))]


def _figure(source: Source, name: str, subtitle: str, **options: Any) -> FigureSpec:
    manifest = source.manifest
    title = manifest.title if manifest.title != manifest.name else ""
    figure = FigureSpec(title="\n".join(filter(None, [title, subtitle])) or None, **options)
    return figure.model_copy(update={"name": name})


def _split(measures: list[str], most: int) -> list[list[str]]:
    """Into as few parts as will do, of nearly equal lengths."""
    if not measures:
        return []
    length = math.ceil(len(measures) / math.ceil(len(measures) / most))
    return [measures[start : start + length] for start in range(0, len(measures), length)]


def _name(study: str, number: int | str, words: str = "") -> str:
    """Short and plain enough for any file system."""
    ending = re.sub(r"[^\w.]+", "-", words).strip("-.")
    stem = study.encode()[:140].decode(errors="ignore")
    return f"{stem}-{number}-{ending.encode()[:40].decode(errors='ignore')}".rstrip("-.")


def _pages(source: Source) -> Iterator[_Page]:
    scenarios = source.manifest.scenarios
    cases = list(scenario_sets.grouped(scenarios, ["case"]).values())
    if len({x_axis(source, rows, None) for rows in cases}) == 1:
        yield from _pages_of(source, scenarios, [])
    else:  # Cases that vary different settings share no x axis.
        lone = [rows[0] for rows in cases if len(rows) == 1]
        for rows in cases:
            if len(rows) > 1 or len(lone) == 1:
                yield from _pages_of(source, rows, ["case"])
        if len(lone) > 1:
            yield from _pages_of(source, lone, [])


def _pages_of(source: Source, scenarios: Sequence[Setting], apart: list[str]) -> Iterator[_Page]:
    """The longest numeric axis runs along x, others make columns, and the rest make figures."""
    x = x_axis(source, scenarios, None)
    others = scenario_sets.distinguishing(scenarios, source.manifest.axes, [x] if x else [])
    lines = []
    if len(source.manifest.estimators) <= 1:  # No lines are needed for estimators.
        few = [one for one in others if len(scenario_sets.distinct(scenarios, one)) <= _MOST_LINES]
        lines = few[-1:]
        others = [one for one in others if one not in lines]
    across: list[str] = []
    for column in others:
        if len(scenario_sets.grouped(scenarios, [*across, column])) <= _MOST_COLUMNS:
            across.append(column)
        else:
            apart = [*apart, column]
    for rows in scenario_sets.grouped(scenarios, apart).values():
        yield _Page(rows, x, across, apart, lines)


def _maps(source: Source, measures: list[str]) -> Iterator[FigureSpec]:
    """A grid of two numeric settings, too long for columns of curves, is seen whole as a map."""
    manifest = source.manifest
    settings = scenario_sets.distinguishing(manifest.scenarios, manifest.axes)
    lengths = [len(scenario_sets.distinct(manifest.scenarios, name)) for name in settings]
    is_grid = len(settings) == 2 and math.prod(lengths) == len(manifest.scenarios)
    if not is_grid or not all(scenario_sets.is_numeric(manifest.scenarios, s) for s in settings):
        return
    estimators = max(len(manifest.estimators), 1)
    if min(lengths) <= _MOST_COLUMNS or max(lengths) > _MOST_MAP_CELLS or estimators > _MOST_MAPS:
        return
    most = min(_MOST_MAPS // estimators, _MOST_ROWS)
    for part, some in enumerate(_split(measures, most), start=1):
        name = _name(manifest.name, "map", f"part{part}" if part > 1 else "")
        yield _figure(source, name, "", kind="heatmap", measures=some)


def _histograms(source: Source) -> Iterator[FigureSpec]:
    """A studentised estimate is there to be held against the standard normal curve."""
    manifest = source.manifest
    measures = [name for name in source.measures if source.kind_name(name) == "studentised"]
    if measures and len(manifest.scenarios) * len(manifest.estimators) <= _MOST_HISTOGRAMS:
        name = _name(manifest.name, "studentised")
        yield _figure(source, name, "", kind="histogram", measures=measures[:1])
