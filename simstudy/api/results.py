"""A results folder, opened."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.analysis import caveats, summary_tables
from simstudy.analysis.printed_tables import Table
from simstudy.analysis.summary import Summary, summarise
from simstudy.analysis.summary_files import finalise
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.store import exporting, merging
from simstudy.store.files import write_file
from simstudy.store.folder import Folder
from simstudy.store.locks import Writer

if TYPE_CHECKING:
    import pandas as pd

    from simstudy.analysis.claims import Verdict
    from simstudy.config.scenarios import Scenario
    from simstudy.config.study import Study
    from simstudy.runner.replay import DataSet
    from simstudy.runner.session import RunOutcome


def load(study: str | Path, results: str | Path = "results") -> Results:
    """Open a results folder, by its path or by its name under `results`. This runs no user code."""
    return Results(Folder.find(study, Path(results)))


def load_all(results: str | Path = "results") -> list[Results]:
    if folders := Folder.all_under(Path(results)):
        return [Results(folder) for folder in folders]
    raise InputError(f"{results} holds no results yet; `simstudy run` makes them")


def merge(
    out: str | Path, studies: Sequence[str | Path], results: str | Path = "results"
) -> Results:
    """Join the folders that shards wrote into the folder `out`."""
    target, sources = Folder(Path(out)), [Folder.find(study, Path(results)) for study in studies]
    merging.joint_manifest(target, sources)  # Refuses before the lock makes the folder
    with Writer(target.path):
        manifest = merging.joint_manifest(target, sources)
        merging.merge_into(target, sources, manifest)
        finalise(target, manifest, summarise(target, manifest))
    return Results(target)


def plot_all(
    studies: Sequence[Results],
    figures: Path,
    formats: str,
    only: Sequence[str] = (),
    jobs: int | None = None,
) -> list[Path]:
    """Draw several studies' figures, sharing the studies among processes."""
    if len(studies) < 3 or only:
        return [path for study in studies for path in study.plot(figures, formats, only)]
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(jobs or cpu_count(), len(studies)), batch_size=1)
    drawn = parallel(delayed(_plot)(study.path, figures, formats) for study in studies)
    return [path for paths in drawn for path in paths]


def _plot(study: Path, figures: Path, formats: str) -> list[Path]:
    return load(study).plot(figures, formats)


def read_where(conditions: Sequence[str]) -> dict[str, Any]:
    """From texts such as C=1, C=1,2 or C={from: 1}. Repeating a column allows each value."""
    from simstudy.config.yaml_files import parse_yaml

    where: dict[str, list[Any]] = {}
    for text in conditions:
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where {text}: write COLUMN=VALUE, as in --where C=1")
        wanted = where.setdefault(column.strip(), [])
        wanted.append(value)  # A label need not be valid YAML.
        with suppress(InputError):
            wanted.append(parse_yaml(f"[{value}]", "--where").unwrapped())
    return where


class Results:
    """What the latest run of a study asked for, as far as it is stored."""

    def __init__(
        self, folder: Folder, study: Study | None = None, outcome: RunOutcome | None = None
    ) -> None:
        self.folder, self.manifest = folder, folder.manifest()
        self.path, self.name = folder.path, self.manifest.name
        self.outcome = outcome  # Of the run that returned these results
        self._study = study

    def __repr__(self) -> str:
        scenarios = names.counted(len(self.manifest.scenarios), "scenario")
        return f"<Results {self.path}: {scenarios}, {self.manifest.replications:,} replications>"

    @cached_property
    def totals(self) -> Summary:
        return summarise(self.folder, self.manifest)

    @property
    def complete(self) -> bool:
        return self.totals.stored == self.totals.wanted

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv: an estimate and its standard error per scenario, estimator and measure."""
        rows = [row._replace(estimator=row.estimator or None) for row in self.totals.estimates]  # type: ignore[arg-type]
        return _frame(summary_tables.long_table(self.manifest, rows))

    @cached_property
    def scenarios(self) -> pd.DataFrame:
        columns = self.manifest.settings
        return _frame(
            Table(columns, [list(map(row.get, columns)) for row in self.manifest.scenarios])
        )

    @cached_property
    def replications(self) -> pd.DataFrame:
        """A row per scenario, replication and estimator, joined to the settings."""
        return exporting.joined_table(self.folder, self.manifest, "replications").to_pandas()

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """A row per scenario and replication, joined to the settings."""
        return exporting.joined_table(self.folder, self.manifest, "diagnostics").to_pandas()

    def data(self, scenario: str, replication: int) -> DataSet:
        """Draw a data set again. This runs a user's own design, model or noise."""
        from simstudy.runner import replay

        found = replay.find_scenario(self._processes, scenario, replication)
        return replay.redraw(found, self.manifest.seed, int(replication))

    def replay(self, scenario: str, replication: int) -> Table:
        """Fit a data set again: a row per estimator, with any traceback as its error."""
        from simstudy.runner import replay

        study = self._study or replay.stored_study(self.manifest, fits=True)
        found = replay.find_scenario(study.scenarios, scenario, replication)
        for change in replay.changes_since(self.manifest, study, found):
            print(change, file=sys.stderr)
        return summary_tables.rows_table(
            replay.refit(found, self.manifest.seed, int(replication)).values()
        )

    def table(
        self,
        measures: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        against: str | None = None,
        long: bool = False,
    ) -> Table:
        """Estimates for a reader, or paired differences `against` an estimator.

        Print it with .aligned(), .markdown(), .latex() or .csv(). `long` has summary.csv's layout.
        """
        measures = [measures] if isinstance(measures, str) else measures
        if not measures and not long:
            present = {row.measure for row in self.totals.estimates}
            measures = [
                name for name in summary_tables.main_measures(self.manifest) if name in present
            ]
        rows = summary_tables.chosen_estimates(self.manifest, self.totals, measures, where or {})
        if against:
            rows = summary_tables.paired_differences(
                self.folder, self.manifest, self.totals, rows, against
            )
        return (summary_tables.long_table if long else summary_tables.wide_table)(
            self.manifest, rows
        )

    @cached_property
    def verdicts(self) -> list[Verdict]:
        from simstudy.analysis.claims import judge

        return judge(self.folder, self.manifest, self.totals)

    def check(self) -> list[Verdict]:
        """Judge the study's claims, and write claims.csv."""
        from simstudy.analysis.claims import Verdict

        table = Table(list(Verdict._fields), [list(verdict) for verdict in self.verdicts])
        write_file(self.folder.claims_file, table.csv())
        return self.verdicts

    def plot(
        self,
        figures: str | Path = "figures",
        formats: Sequence[str] = "png,pdf",
        only: Sequence[str] = (),
    ) -> list[Path]:
        """Draw the study's figures, or `only` the named ones, and return the files."""
        from simstudy.figures.drawing import save_figures

        return save_figures(self._source(), Path(figures), formats, only)

    def report(self, path: str | Path | None = None) -> Path:
        """Write one self-contained HTML file, by default report.html in the results folder."""
        from simstudy.figures.report import render_report

        path = Path(path or self.folder.report_file)
        self.folder.refuse_to_overwrite(path)
        write_file(path, render_report(self._source(), self.verdicts))
        return path

    def export(self, path: str | Path, table: str | None = None) -> None:
        """Write a per-replication table, joined to its settings, as .csv or .parquet."""
        tables = self.manifest.current_tables
        table = names.choose("table", table or tables[0], tables)
        exporting.export(self.folder, self.manifest, table, Path(path))

    def glance(self) -> Table:
        """The main measures of a few scenarios, spread over the grid."""
        return self.table(where={"scenario": summary_tables.few_scenarios(self.manifest)})

    def noise_caveat(self) -> str | None:
        """Names the scenarios whose noise estimate is often far off."""
        return caveats.astray_note(self.manifest, self.totals)

    def rules_note(self) -> str | None:
        """Names the estimators whose penalty rule is not the one in their scenario's settings."""
        return caveats.rules_note(self.manifest)

    def caveats(self) -> list[str]:
        """What a reader of these results must know: missing rows, damage and failed fits."""
        return caveats.caveats(self.folder, self.manifest, self.totals)

    @cached_property
    def _processes(self) -> tuple[Scenario, ...]:
        from simstudy.runner.replay import stored_study

        return (self._study or stored_study(self.manifest, fits=False)).scenarios

    def _source(self) -> Any:
        from simstudy.figures.source import Source

        return Source(self.folder, self.manifest, self.totals)


def _frame(table: Table) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(table.rows, columns=table.header)
