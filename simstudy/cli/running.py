"""The commands that write results: run, reproduce and merge."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simstudy.cli import printing
from simstudy.cli.shared import (
    FAULT,
    INTERRUPTED,
    STOPPED_EARLY,
    Changes,
    FiguresFolder,
    Formats,
    ResultsFolder,
    say,
)

if TYPE_CHECKING:
    from simstudy.api.results import Results
    from simstudy.api.running import RunOptions

Reps = Annotated[
    int | None, typer.Option(metavar="N", help="Replications, in place of the config's.")
]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The seed, in place of the config's.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="J", help="Workers. Default: every usable core."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress and no summary.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Delete the study's stored rows first.")]


def run(
    configs: Annotated[
        list[str], typer.Argument(metavar="CONFIG...", help="YAML files or bundled studies.")
    ],
    reps: Reps = None,
    seed: Seed = None,
    jobs: Jobs = None,
    changes: Changes = None,
    results: ResultsFolder = Path("results"),
    quiet: Quiet = False,
    fresh: Fresh = False,
    redo: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Delete and refit one estimator's rows. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate time, memory and disk; store nothing.")
    ] = False,
    max_time: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop after, say, 30m, with the work saved.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="MEASURE=MCSE",
            help="Add replications, up to --reps, until every standard error is this small.",
        ),
    ] = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Do the I-th of N equal shares of the replications."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Run studies, computing only what is not stored yet.

    \b
    Examples:
      simstudy run bc-toeplitz
      simstudy run mine.yaml --reps 200 --set design.rho=0.9
    """
    from simstudy.api.running import Run, RunOptions

    plain = reps, seed, jobs, changes or (), results, quiet, fresh, redo or ()
    options = RunOptions(*plain, max_time, until, shard, scheduler)
    if dry_run:
        printing.forecasts(Run(configs, options).forecasts())
    else:
        raise typer.Exit(_status(_execute(configs, options, tables=not quiet)))


def reproduce(
    reps: Reps = None,
    seed: Seed = None,
    jobs: Jobs = None,
    results: ResultsFolder = Path("results"),
    figures: FiguresFolder = Path("figures"),
    formats: Formats = "png,pdf",
    quiet: Quiet = False,
    fresh: Fresh = False,
) -> None:
    """Run, plot and check both papers.

    \b
    Example:
      simstudy reproduce --reps 100
    """
    from simstudy.api.catalogue import paper_studies
    from simstudy.api.results import plot_all
    from simstudy.api.running import RunOptions

    options = RunOptions(reps, seed, jobs, results=results, quiet=quiet, fresh=fresh)
    studies = _execute(paper_studies(), options, tables=False)
    with _interruptible():
        printing.written(plot_all(studies, figures, formats, jobs=jobs))
        for study in studies:
            printing.verdicts(study.name, study.check())
    raise typer.Exit(_status(studies))


def merge(
    out: Annotated[Path, typer.Argument(help="The folder to make or add to.")],
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...", help="The shards' folders.")],
    results: ResultsFolder = Path("results"),
) -> None:
    """Join the folders that shards wrote.

    \b
    Example:
      simstudy merge results/mine shard1/mine shard2/mine
    """
    from simstudy.api.results import merge

    merged = merge(out, studies, results)
    say(f"Merged into {merged.path}: {merged.totals.stored:,} rows.", *merged.caveats())


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Finished work is saved; the same command goes on from there.")
        raise typer.Exit(INTERRUPTED) from None


def _execute(configs: list[str], options: "RunOptions", tables: bool) -> "list[Results]":
    from simstudy.api.running import run_as_program

    studies, started = [], time.monotonic()
    with _interruptible(), closing(run_as_program(configs, options)) as finished:
        for study in finished:
            printing.finished(study, time.monotonic() - started, options, tables)
            studies.append(study)
            started = time.monotonic()
    return studies


def _status(studies: "list[Results]") -> int:
    outcomes = [study.outcome for study in studies if study.outcome]
    if any(outcome.stopped_early for outcome in outcomes):
        return STOPPED_EARLY
    return FAULT if any(outcome.failed for outcome in outcomes) else 0
