"""The commands that write results: run, reproduce and merge."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from simstudy.api.options import RunOptions, worker_context
from simstudy.cli import printing, screen
from simstudy.cli.common_options import (
    FAULT,
    INTERRUPTED,
    STOPPED_EARLY,
    Changes,
    FiguresFolder,
    Formats,
    ResultsFolder,
    say,
)
from simstudy.cli.resuming import check_command, how_to_resume
from simstudy.core.names import counted

if TYPE_CHECKING:
    from simstudy.api.results import Results

Reps = Annotated[
    int | None, typer.Option(metavar="N", help="Replications, in place of the config's.")
]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The seed, in place of the config's.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="J", help="Workers. Default: every usable core."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress and no summary.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Replace the study's stored rows.")]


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
        typer.Option(
            metavar="LABEL", help="Replace one estimator's rows, or one measure. Repeatable."
        ),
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
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Record a call of your own code as failed after this long."
        ),
    ] = None,
) -> None:
    """Run studies, computing only what is not stored yet.

    \b
    Examples:
      simstudy run bc-toeplitz
      simstudy run mine.yaml --reps 200 --set design.rho=0.9
    """
    options = RunOptions(
        reps=reps,
        seed=seed,
        jobs=jobs,
        set=changes or (),
        results=results,
        quiet=quiet,
        fresh=fresh,
        redo=redo or (),
        max_time=max_time,
        until=until,
        shard=shard,
        scheduler=scheduler,
        timeout=timeout,
    )
    if dry_run:
        from simstudy.api.running import Run

        printing.forecasts(Run(configs, options).forecasts())
        return
    with worker_context(options) as context:
        studies = _execute(["run", *configs], configs, options, context, one_by_one=True)
    raise typer.Exit(_status(studies))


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
    """Run, plot and check both papers, and show on one screen what holds.

    \b
    Example:
      simstudy reproduce --reps 100
    """
    options = RunOptions(reps, seed, jobs, results=results, quiet=quiet, fresh=fresh)
    command = ["reproduce", "--figures", str(figures), "--format", formats]
    with worker_context(options) as context:
        from simstudy.api.catalogue import paper_studies

        studies = _execute(command, paper_studies(), options, context, one_by_one=False)
    try:
        _show_papers(studies, figures, formats, options)
    except KeyboardInterrupt:
        say(f"Interrupted. {how_to_resume(command, options, [], [])}")
        raise typer.Exit(INTERRUPTED) from None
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
    from simstudy.api.result_folders import merge

    merged = merge(out, studies, results)
    say(f"Merged into {merged.path}: {merged.totals.stored:,} rows.", *merged.caveats())


def _execute(
    command: list[str], configs: list[str], options: RunOptions, context: Any, one_by_one: bool
) -> "list[Results]":
    """Run the studies, and report on each or on all together. If stopped, say how to go on."""
    started = time.monotonic()
    from simstudy.api.running import Run

    run, studies = Run(configs, options), []

    def advice() -> str:
        pairs = zip(configs, run.sessions, strict=True)
        undeleted = [config for config, session in pairs if session.has_yet_to_delete]
        return how_to_resume(command, options, configs, undeleted)

    try:
        with closing(run.execute(isolated=True, context=context)) as finished:
            for study in finished:
                studies.append(study)
                if one_by_one:
                    printing.finished(study, time.monotonic() - started, options)
                    started = time.monotonic()
    except KeyboardInterrupt:
        say(f"Interrupted. {advice()}")
        raise typer.Exit(INTERRUPTED) from None
    if not one_by_one:
        printing.all_finished(studies, time.monotonic() - started, options)
    if _status(studies) == STOPPED_EARLY:
        say(f"Stopped at --max-time. {advice()}")
    return studies


def _show_papers(
    studies: "list[Results]", figures: Path, formats: str, options: RunOptions
) -> None:
    from simstudy.api.overview import overview
    from simstudy.api.parallel_plots import draw_all
    from simstudy.api.progress import busy
    from simstudy.cli import verdict_layout

    with busy("Drawing the figures and judging the claims", options.quiet):
        drawings = draw_all(studies, figures, formats, jobs=options.jobs)
        found = overview(studies)
    say(*(note for drawing in drawings for note in drawing.notes))
    drawn = counted(len({path.stem for one in drawings for path in one.paths}), "figure")
    check = check_command(options)
    verdict_layout.at_a_glance(
        found, screen.with_command(f"{drawn} in {figures}{os.sep}. For the evidence:", check)
    )


def _status(studies: "list[Results]") -> int:
    outcomes = [study.outcome for study in studies if study.outcome]
    if any(outcome.stopped_early for outcome in outcomes):
        return STOPPED_EARLY
    return FAULT if any(outcome.failed for outcome in outcomes) else 0
