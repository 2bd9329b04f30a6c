"""A results folder, opened."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.analysis import caveats, summary_tables
from simstudy.analysis.chosen_estimates import (
    chosen_estimates,
    divisible_measures,
    few_scenarios,
    main_measures,
)
from simstudy.analysis.printed_tables import Table
from simstudy.analysis.summary import Summary, summarise
from simstudy.core import names
from simstudy.store import exporting
from simstudy.store.files import write_file
from simstudy.store.folder import Folder

if TYPE_CHECKING:
    import pandas as pd

    from simstudy.analysis.claims.judging import Judgement
    from simstudy.analysis.claims.verdicts import Verdict
    from simstudy.config.scenarios import Scenario
    from simstudy.config.study import Study
    from simstudy.figures.source import Source
    from simstudy.runner.replay import DataSet
    from simstudy.runner.session import RunOutcome


class Results:
    """What the latest run of a study asked for, as far as it is stored.

    `simstudy.run`, `simstudy.load` and `simstudy.merge` return one; do not make it yourself.

    Attributes
    ----------
    name : str
        The study's name.
    path : pathlib.Path
        Its folder.
    summary, scenarios, replications, diagnostics : pandas.DataFrame
        The estimates, the settings, and the rows behind the estimates.
    complete : bool
        Whether every row is stored.

    Examples
    --------
    >>> import simstudy
    >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
    >>> results.name, results.complete
    ('study', True)
    >>> results.table("median(risk)", over="lasso").header
    ['C', 'post_lasso', 'post_fit_lasso', 'post_t_lasso', 'oracle']
    """

    def __init__(
        self, folder: Folder, study: Study | None = None, outcome: RunOutcome | None = None
    ) -> None:
        self.folder, self.manifest = folder, folder.manifest()
        self.path, self.name = folder.path, self.manifest.name
        self.outcome = outcome  # Of the run that returned these results
        self.config_notes: list[str] = []  # What an edited config asks for in vain
        self._study = study

    def __repr__(self) -> str:
        scenarios = names.counted(len(self.manifest.scenarios), "scenario")
        return f"<Results {self.path}: {scenarios}, {self.manifest.replications:,} replications>"

    @cached_property
    def totals(self) -> Summary:
        """The estimates as plain tuples, with counts of the rows that are stored or failed.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.totals.stored, results.totals.failed
        (200, 0)
        """
        return summarise(self.folder, self.manifest)

    @property
    def complete(self) -> bool:
        """Whether every row that the latest run asked for is stored.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.complete
        True
        """
        return self.totals.stored == self.totals.wanted

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv: a mean and its standard error per scenario, estimator and measure.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.summary.columns[-6:].tolist()
        ['estimator', 'measure', 'estimate', 'mcse', 'replications', 'failed']
        """
        table = summary_tables.long_table(self.manifest, self.totals.estimates)
        column = table.header.index("estimator")
        for row in table.rows:
            row[column] = row[column] or None  # A diagnostic has no estimator.
        return _frame(table)

    @cached_property
    def scenarios(self) -> pd.DataFrame:
        """A row per scenario, with its id and its settings.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.scenarios.C.tolist()
        [1.0, 2.0]
        """
        columns = self.manifest.settings
        rows = [[scenario.get(name) for name in columns] for scenario in self.manifest.scenarios]
        return _frame(Table(columns, rows))

    @cached_property
    def replications(self) -> pd.DataFrame:
        """A row per scenario, replication and estimator, joined to the settings.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> len(results.replications.query("C == 2 and estimator == 'lasso'"))
        20
        """
        return exporting.joined_table(self.folder, self.manifest, "replications").to_pandas()

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """A row per scenario and replication, joined to the settings.

        Examples
        --------
        >>> import simstudy
        >>> config = {"n": 40, "p": 20, "diagnostics": ["recoverable"]}
        >>> results = simstudy.run(config, reps=20, jobs=1, quiet=True)
        >>> len(results.diagnostics.recoverable)
        20
        """
        return exporting.joined_table(self.folder, self.manifest, "diagnostics").to_pandas()

    def data(self, scenario: str, replication: int) -> DataSet:
        """Draw a data set again. This runs any code of the user's that makes data.

        Parameters
        ----------
        scenario : str
            An id from the column `scenario` of `scenarios`.
        replication : int
            Counted from 0.

        Returns
        -------
        DataSet
            With `X` as drawn, `y`, `f` and `theta`.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.data(results.scenarios.scenario[0], 3).X.shape
        (40, 20)
        """
        from simstudy.runner import replay

        found = replay.find_scenario(self._processes, scenario, replication)
        return replay.redraw(found, self.manifest.seed, int(replication))

    def replay(self, scenario: str, replication: int) -> Table:
        """Fit a data set again. This runs the user's code as it is now.

        Parameters
        ----------
        scenario : str
            An id from the column `scenario` of `scenarios`.
        replication : int
            Counted from 0.

        Returns
        -------
        Table
            A row per estimator, with any traceback as its error.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> table = results.replay(results.scenarios.scenario[0], 3)
        >>> [row[0] for row in table.rows]
        ['lasso', 'post_lasso', 'post_fit_lasso', 'post_t_lasso', 'oracle']
        """
        from simstudy.runner import replay

        study = self._study or replay.stored_study(self.manifest, self.path, fits=True)
        found = replay.find_scenario(study.scenarios, scenario, replication)
        for change in replay.changes_since(self.manifest, study, found):
            print(change, file=sys.stderr)
        tables = replay.refit(found, self.manifest.seed, int(replication))
        return summary_tables.rows_table(tables.values())

    def table(
        self,
        measures: str | Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        against: str | None = None,
        long: bool = False,
        over: str | None = None,
    ) -> Table:
        """Estimates with their Monte Carlo standard errors, for a reader.

        Parameters
        ----------
        measures : str or list of str, optional
            A bare name stands for its mean. It may be wrapped, as in "median(risk)",
            "quantile(risk, 0.9)", "sd(risk)" or "rms(risk)". By default, the main measures.
        where : dict, optional
            For a setting or "estimator": a value, a list, or {"from": 1, "to": 2}.
        against : str, optional
            First subtract this estimator's value in the same replication.
        long : bool
            Use the layout of summary.csv, and by default every measure.
        over : str, optional
            First divide by this estimator's value in the same replication. Where that is 0, the
            replication is left out and counted.

        Returns
        -------
        Table
            Its methods `aligned`, `markdown`, `latex` and `csv` give it as text.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> table = results.table(["risk", "sd(risk)"], where={"C": 2}, against="lasso")
        >>> print(table.csv().splitlines()[0])
        C,estimator,risk,risk mcse,sd(risk),sd(risk) mcse
        """
        manifest, summary = self.manifest, self.totals
        if isinstance(measures, str):
            measures = [measures]
        if not measures and not long:
            measures = main_measures(manifest, summary)
            if over:
                divisible = divisible_measures(manifest, summary, over)
                measures = [name for name in measures if name in divisible]
        rows = chosen_estimates(
            self.folder, manifest, summary, measures, where or {}, against, over
        )
        if long:
            return summary_tables.long_table(manifest, rows)
        baselines = [names.match(label, manifest.estimators) for label in (against, over) if label]
        return summary_tables.wide_table(manifest, rows, summary.unproven_cells(*baselines))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """What `check` returns, with no file written.

        Examples
        --------
        >>> import simstudy
        >>> claim = {"says": "Risk is positive", "measure": "median(risk)", "above": 0}
        >>> config = {"n": 40, "p": 20, "claims": [claim]}
        >>> results = simstudy.run(config, reps=20, jobs=1, quiet=True)
        >>> results.verdicts[0].comparisons
        5
        """
        return [judgement.verdict for judgement in self.judgements]

    @cached_property
    def judgements(self) -> list[Judgement]:
        """Each verdict, with its claim and the outcome of each of its comparisons.

        Examples
        --------
        >>> import simstudy
        >>> claim = {"says": "Risk is positive", "measure": "median(risk)", "above": 0}
        >>> config = {"n": 40, "p": 20, "claims": [claim]}
        >>> results = simstudy.run(config, reps=20, jobs=1, quiet=True)
        >>> len(results.judgements[0].outcomes)
        5
        """
        from simstudy.analysis.claims.judging import judge

        return judge(self.folder, self.manifest, self.totals)

    def check(self) -> list[Verdict]:
        """Judge the study's claims, and write claims.csv.

        Returns
        -------
        list of Verdict
            Each has the columns of claims.csv, such as `claim`, `verdict` and `evidence`.

        Examples
        --------
        >>> import simstudy
        >>> claim = {"says": "Risk is positive", "measure": "median(risk)", "above": 0}
        >>> config = {"n": 40, "p": 20, "claims": [claim]}
        >>> results = simstudy.run(config, reps=20, jobs=1, quiet=True)
        >>> [(found.claim, found.verdict) for found in results.check()]
        [('Risk is positive', 'holds')]
        """
        from simstudy.analysis.claims.verdicts import Verdict

        table = Table(list(Verdict._fields), [list(verdict) for verdict in self.verdicts])
        write_file(self.folder.claims_file, table.csv())
        return self.verdicts

    def plot(
        self,
        figures: str | Path = "figures",
        formats: Sequence[str] = "png,pdf",
        only: Sequence[str] = (),
    ) -> list[Path]:
        """Draw the study's figures, and remove the files of those that it no longer has.

        What is left out or removed is said on standard error.

        Parameters
        ----------
        figures : str or path
            The folder to write them to.
        formats : str or list of str
            Any of "png", "pdf" and "svg". A table is also written as .csv and .tex.
        only : str or list of str, optional
            The names of the figures to draw. By default, all of them.

        Returns
        -------
        list of pathlib.Path
            The files that were written.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> [path.name for path in results.plot(formats="svg")]
        ['study.svg']
        """
        from simstudy.figures.drawing import save_figures

        if isinstance(only, str):
            only = [only]
        drawing = save_figures(self._source(), Path(figures), formats, only)
        for note in drawing.notes:
            print(note, file=sys.stderr)
        return drawing.paths

    def against_published(self) -> dict[str, Table]:
        """The tables that set estimates beside a paper's, by the name of their figure.

        Returns
        -------
        dict of Table
            One for each figure that has `published`. Each is as `table` returns.

        Examples
        --------
        >>> import simstudy
        >>> figure = {"kind": "table", "measures": "risk", "published": {"a": {"lasso": 0.5}}}
        >>> config = {"n": 40, "p": 20, "cases": [{"label": "a"}], "figures": [figure]}
        >>> results = simstudy.run(config, reps=20, jobs=1, quiet=True)
        >>> results.against_published()["study"].header
        ['Estimator', 'Risk', 'Published', 'z']
        """
        from simstudy.figures.figure_list import figures_of
        from simstudy.figures.table import table_as_typed, table_of

        source = self._source()
        quoting = [figure for figure in figures_of(source) if figure.published]
        return {str(figure.name): table_as_typed(table_of(source, figure)) for figure in quoting}

    def report(self, path: str | Path | None = None) -> Path:
        """Write one self-contained HTML file, with the design, verdicts, figures and estimates.

        Parameters
        ----------
        path : str or path, optional
            By default, report.html in the study's folder.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.report().name
        'report.html'
        """
        from simstudy.figures.report.page import render_report

        path = Path(path or self.folder.report_file)
        self.folder.refuse_to_overwrite(path)
        write_file(path, render_report(self._source(), self.verdicts))
        return path

    def export(self, path: str | Path, table: str | None = None) -> None:
        """Write a per-replication table, joined to its settings.

        Parameters
        ----------
        path : str or path
            Ends in .csv or .parquet.
        table : {"replications", "diagnostics", "paths"}, optional
            By default, the first of these that the study has.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.export("fits.csv")
        >>> import pandas
        >>> len(pandas.read_csv("fits.csv"))
        200
        """
        tables = self.manifest.current_tables
        table = names.choose("table", table or tables[0], tables)
        exporting.export(self.folder, self.manifest, table, Path(path))

    def glance(self, width: int | None = None) -> Table:
        """The main measures of a few scenarios, spread over the grid.

        Parameters
        ----------
        width : int, optional
            Leave out the last measures, if the table then fits in so many characters.

        Returns
        -------
        Table
            The one that `simstudy run` prints. Its footnote says what it leaves out.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.glance().header
        ['C', 'estimator', 'selected', 'bias_corrected', 'risk']
        """
        scenarios = few_scenarios(self.manifest)
        table = self.table(where={"scenario": scenarios})
        return summary_tables.as_excerpt(table, len(scenarios), len(self.manifest.ids), width)

    def noise_caveat(self) -> str | None:
        """Name the scenarios whose noise estimate is often far off.

        Returns
        -------
        str or None
            None if there are none.

        Examples
        --------
        >>> import simstudy
        >>> config = {"n": 40, "p": 20, "penalty": {"sigma": "known"}}
        >>> print(simstudy.run(config, reps=20, jobs=1, quiet=True).noise_caveat())
        None
        """
        return caveats.astray_note(self.manifest, self.totals)

    def rules_note(self) -> str | None:
        """Name the estimators whose penalty rule is not the one in their scenario's settings.

        Returns
        -------
        str or None
            None if there are none.

        Examples
        --------
        >>> import simstudy
        >>> config = {"n": 40, "p": 20, "estimators": ["lasso", "scad"]}
        >>> simstudy.run(config, reps=5, jobs=1, quiet=True).rules_note()
        'Penalty rules: lasso uses simulated, scad uses cv.'
        """
        return caveats.rules_note(self.manifest)

    def caveats(self) -> list[str]:
        """What a reader of these results must know.

        Returns
        -------
        list of str
            A message each for missing rows, damaged files, failed fits and warnings, and for
            changes to the config that have not been run.

        Examples
        --------
        >>> import simstudy
        >>> results = simstudy.run({"n": 40, "p": 20, "C": [1, 2]}, reps=20, jobs=1, quiet=True)
        >>> results.caveats()
        []
        """
        return self.config_notes + caveats.caveats(self.folder, self.manifest, self.totals)

    @cached_property
    def _processes(self) -> tuple[Scenario, ...]:
        from simstudy.runner.replay import stored_study

        return (self._study or stored_study(self.manifest, self.path, fits=False)).scenarios

    def _source(self) -> Source:
        from simstudy.figures.source import Source

        return Source(self.folder, self.manifest, self.totals)


def _frame(table: Table) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(table.rows, columns=table.header)
