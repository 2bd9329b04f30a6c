"""What the commands print: tables on standard output, messages on standard error."""

from __future__ import annotations

import json
import math
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.cli import screen
from simstudy.cli.common_options import say
from simstudy.core import durations
from simstudy.core.names import counted
from simstudy.core.result_names import UNDEFINED

if TYPE_CHECKING:
    from simstudy.api.options import RunOptions
    from simstudy.api.results import Results, Table
    from simstudy.api.running import Forecast
    from simstudy.api.table_fits import TableFits


def written(paths: Sequence[Path]) -> None:
    stems: dict[Path, list[str]] = {}
    for path in paths:
        stems.setdefault(path.with_suffix(""), []).append(path.suffix)
    say(*(f"Wrote {stem}{', '.join(endings)}" for stem, endings in stems.items()))


def finished(study: Results, seconds: float, options: RunOptions) -> None:
    assert study.outcome is not None
    if not options.quiet:
        name = f"{study.name}, shard {options.shard}" if options.shard else study.name
        say(f"{name}: {_work_done([study], seconds)}; results in {study.path}")
        if not options.shard and study.totals.estimates:
            _glance(study)
    if study.outcome.summarised or study.outcome.failed:
        say(*study.caveats(), None if options.quiet else study.noise_caveat())


def all_finished(studies: Sequence[Results], seconds: float, options: RunOptions) -> None:
    if not options.quiet:
        work = _work_done(studies, seconds)
        say(f"{len(studies)} studies: {work}; results in {options.results}{os.sep}")
    for study in studies:
        say(*study.caveats())


def _work_done(studies: Sequence[Results], seconds: float) -> str:
    outcomes = [study.outcome for study in studies if study.outcome]
    computed = sum(outcome.computed for outcome in outcomes)
    if not computed and not any(outcome.stopped_early for outcome in outcomes):
        return "nothing to compute"
    return f"{counted(computed, 'row')} computed in {durations.in_words(seconds)}"


def _glance(study: Results) -> None:
    """Print a few estimates, and say what they leave out."""
    terminal = screen.terminal()
    glance = study.glance(terminal.columns if terminal else None)
    print(glance.aligned(), end="", flush=True)
    say(screen.wrapped(glance.footnote()))
    say(f"For everything: simstudy summary {shlex.quote(str(study.path))}")


def forecasts(found: Sequence[Forecast]) -> None:
    for one in found:
        disk_decimals = 0 if one.disk > 1e7 else 2
        lines = {
            "scenarios": f"{one.scenarios:,}",
            "estimators": f"{one.estimators:,}",
            "replications": f"{one.replications:,}",
            "fits": f"{one.rows:,}",
            "stored already": f"{one.rows - one.to_do:,}",
            "to do": f"{one.to_do:,}",
            "time": f"about {durations.in_words(one.seconds)} on {counted(one.jobs, 'worker')}",
            "memory": f"about {one.memory / 1e6:,.0f} MB per worker",
            "disk": f"about {one.disk / 1e6:,.{disk_decimals}f} MB more",
        }
        print(one.name)
        for name, value in lines.items():
            print(f"  {name:<16}{value}")


def replayed(table: Table) -> bool:
    """Print the numbers as a table, and then the messages. Returns whether anything failed."""
    # The last column is `error`, after `warning` if there is one.
    first_message = table.header.index("warning" if "warning" in table.header else "error")
    print(table.first_columns(first_message).aligned(), end="", flush=True)
    for row in table.rows:
        estimator = row[0]
        for message in row[first_message:]:
            if message:
                say(f"\n{estimator}: {message}")
    errors = [row[-1] for row in table.rows if row[-1]]
    return any(not error.startswith(UNDEFINED) for error in errors)


def fits(fitted: TableFits, style: str) -> None:
    if style == "json":
        print(json.dumps(_without_nan(fitted.as_dict()), indent=2, ensure_ascii=False))
    elif style == "csv":
        print(fitted.table(everything=True).csv(), end="")
    else:
        table = fitted.table(everything=False)
        print(table.aligned(), end="", flush=True)
        size = f"{counted(len(fitted.names), 'column')}, {counted(fitted.rows, 'row')}"
        is_whole = {row[0] for row in table.rows} >= set(fitted.names)
        left_out = "" if is_whole else " Columns that no estimator selects are left out."
        say(f"{fitted.response} on {size}.{left_out}")


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
