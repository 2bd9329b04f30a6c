"""What figures are drawn from, and the words that they print."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from simstudy.analysis.chosen_estimates import divisible_measures, main_measures
from simstudy.analysis.scenario_sets import Setting, distinguishing, matching
from simstudy.analysis.statistic_estimates import BoundedEstimate, estimate_statistics
from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.figures import KINDS_OF_SPREAD, FigureSpec, has_limits
from simstudy.config.result_columns import STANDARD_MEASURES, kind_of
from simstudy.config.statistics import Statistic, find_statistic
from simstudy.core import names
from simstudy.core.component import listed
from simstudy.core.result_names import POOLED
from simstudy.figures.wording import Wording
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_Z = 1.96

EstimatesByCell = dict[tuple[str, str], BoundedEstimate]  # By scenario and estimator


@dataclass
class Source:
    folder: Folder
    manifest: Manifest
    summary: Summary
    _known: dict[tuple[Statistic, str | None], EstimatesByCell] = field(default_factory=dict)

    @cached_property
    def means(self) -> dict[tuple[str, str, str], Estimate]:
        """The rows of the summary that have values."""
        return {row.key: row for row in self.summary.estimates if row.replications}

    @cached_property
    def voids(self) -> set[tuple[str, str, str]]:
        """The keys of the rows for which no replication gave a value."""
        return {row.key for row in self.summary.estimates if not row.replications}

    @cached_property
    def asked_measures(self) -> list[str]:
        """Those that the config lists, even if every study has them, and its diagnostics."""
        manifest = self.manifest
        entries = listed(manifest.config.get("measures"))
        kinds = [entry.get("kind") if isinstance(entry, dict) else entry for entry in entries]
        standard = present([str(kind) for kind in kinds], [*STANDARD_MEASURES, *POOLED])
        return list(
            dict.fromkeys([*manifest.definitions["measures"], *standard, *manifest.diagnostics])
        )

    @cached_property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.means.values()))

    def measures_of(self, scenario: str) -> set[str]:
        return self._measures_by_scenario.get(scenario, set())

    @cached_property
    def _measures_by_scenario(self) -> dict[str, set[str]]:
        measures: dict[str, set[str]] = {}
        for row in self.means.values():
            measures.setdefault(row.scenario, set()).add(row.measure)
        return measures

    @cached_property
    def main_measures(self) -> list[str]:
        main = [*main_measures(self.manifest, self.summary), *self.asked_measures]
        return list(dict.fromkeys(present(main, self.measures)))

    def statistics(self, figure: FigureSpec) -> list[Statistic]:
        """Those that the figure names and this run has, or else its kind's default."""
        if figure.measures:
            named = [find_statistic(text, self.measures) for text in figure.measures]
            return [one for one in named if one and self._can_show(figure, one)]
        if figure.kind == "zip":
            every = map(Statistic, self.measures)
            return [one for one in every if self._can_show(figure, one)][:1]
        usual = [Statistic(name) for name in self.main_measures]
        usual = [one for one in usual if self._can_show(figure, one)]
        if figure.kind in KINDS_OF_SPREAD:
            return [Statistic("risk")] if Statistic("risk") in usual else usual[:1]
        return usual

    def _can_show(self, figure: FigureSpec, statistic: Statistic) -> bool:
        if figure.kind == "zip":
            return has_limits(self.manifest.definitions["measures"].get(statistic.measure, {}))
        if figure.over:
            baseline = self.baseline(figure)
            if baseline is None:  # --set has taken it out of the study.
                return False
            return statistic.measure in divisible_measures(self.manifest, self.summary, baseline)
        needs_values = figure.kind in KINDS_OF_SPREAD or statistic.kind != "mean"
        return statistic.measure in self.summary.value_types or not needs_values

    def baseline(self, figure: FigureSpec) -> str | None:
        return names.match(figure.over, self.manifest.estimators) if figure.over else None

    def estimators(self, figure: FigureSpec) -> list[str]:
        """Those that the figure names, or else all but its baseline."""
        named = present(figure.estimators, self.manifest.estimators)
        baseline = self.baseline(figure)
        return named or [label for label in self.manifest.estimators if label != baseline]

    def owners(self, figure: FigureSpec, statistic: Statistic) -> list[str]:
        """The figure's estimators that have this measure. A diagnostic has one nameless owner."""
        labels = [""] if statistic.measure in self.manifest.diagnostics else self.estimators(figure)
        return [label for label in labels if (label, statistic.measure) in self._owned]

    @cached_property
    def _owned(self) -> set[tuple[str, str]]:
        return {(row.estimator, row.measure) for row in self.means.values()}

    def estimates(self, figure: FigureSpec, statistic: Statistic) -> EstimatesByCell:
        over = self.baseline(figure)
        if (statistic, over) not in self._known:
            found = self._estimate(statistic, over)
            self._known[statistic, over] = {
                (one.row.scenario, one.row.estimator): one for one in found
            }
        return self._known[statistic, over]

    def _estimate(self, statistic: Statistic, over: str | None) -> list[BoundedEstimate]:
        means = [row for row in self.means.values() if row.measure == statistic.measure]
        if statistic.kind == "mean" and over is None:
            return [
                BoundedEstimate(row, row.estimate - _Z * row.mcse, row.estimate + _Z * row.mcse)
                for row in means
            ]
        wanted = [(statistic, row) for row in means]
        return estimate_statistics(self.folder, self.manifest, self.summary, wanted, over=over)

    def is_probability(self, figure: FigureSpec, statistic: Statistic) -> bool:
        is_share = self.summary.value_types.get(statistic.measure) in ("event", "share")
        return is_share and statistic.kind == "mean" and not figure.over

    def is_error(self, statistic: Statistic) -> bool:
        kind = kind_of(statistic.measure, self.manifest.definitions)
        return kind is not None and (kind.is_error or kind.kind == "interval_length")

    def is_never_negative(self, statistic: Statistic) -> bool:
        is_number = self.summary.value_types.get(statistic.measure) == "number"
        return not is_number or self.is_error(statistic) or statistic.kind in ("sd", "rms")

    def kind_name(self, measure: str) -> str | None:
        """None for a measure of the user's."""
        kind = kind_of(measure, self.manifest.definitions)
        return kind.kind if kind else None

    def wording(self, figure: FigureSpec) -> Wording:
        return Wording(self.manifest, figure)

    def listed_settings(self, figure: FigureSpec, scenarios: list[Setting]) -> list[str]:
        """For a table: those of `show`, or else those that tell the scenarios apart."""
        named = present(figure.show, self.manifest.settings)
        return named or distinguishing(scenarios, self.manifest.axes)

    def unproven_cells(self, figure: FigureSpec) -> set[tuple[str, str]]:
        return self.summary.unproven_cells(self.baseline(figure))

    def unproven_line(self, figure: FigureSpec) -> str:
        """For the heading of a figure that rests on unproven fits. A table marks its cells."""
        unproven = self.summary.unproven_cells()
        if not unproven or figure.kind in ("table", "paths"):
            return ""
        used: set[tuple[str, str | None]] = set()
        for panel in figure.own_panels() or [figure]:
            scenarios = matching(matching(self.manifest.scenarios, figure.where), panel.where)
            labels = [*self.estimators(panel), self.baseline(panel)]
            used |= {(row["scenario"], label) for row in scenarios for label in labels}
        wording = self.wording(figure)
        shown = sorted({wording.estimator(cell[1]) for cell in unproven if cell in used})
        return f"Some subsets are not proven best: {names.listing(shown)}" if shown else ""

    def column(self, name: str | None) -> str | None:
        return names.match(name, self.manifest.settings) if name else None

    @property
    def partial(self) -> str:
        """A line for every figure of an unfinished study."""
        share = self.summary.stored / self.summary.wanted
        return f"Partial study: {int(100 * share)}% of the replications" if share < 1 else ""


def present(wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """Those of the names that this run has, properly spelt."""
    matches = [names.match(name, known) for name in wanted]
    return [name for name in matches if name]
