"""What the commands print: tables on standard output, messages on standard error."""

from __future__ import annotations

import json
import math
import shlex
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.cli.common_options import say
from simstudy.core import durations
from simstudy.core.names import counted
from simstudy.core.result_names import UNDEFINED

if TYPE_CHECKING:
    from simstudy.api.catalogue import Listing
    from simstudy.api.options import RunOptions
    from simstudy.api.results import Results, Table, Verdict
    from simstudy.api.running import Forecast
    from simstudy.api.table_fits import TableFits


def _wrapped(text: str, indent: int, lead: str = "") -> str:
    terminal = shutil.get_terminal_size(fallback=(100, 24))
    width = min(max(terminal.columns, 60), 110)
    return textwrap.fill(
        text, width, initial_indent=lead.ljust(indent), subsequent_indent=" " * indent
    )


def written(paths: Sequence[Path]) -> None:
    stems: dict[Path, list[str]] = {}
    for path in paths:
        stems.setdefault(path.with_suffix(""), []).append(path.suffix)
    say(*(f"Wrote {stem}{', '.join(endings)}" for stem, endings in stems.items()))


def finished(study: Results, seconds: float, options: RunOptions, table: bool) -> None:
    assert study.outcome is not None
    if not options.quiet:
        work = f"{counted(study.outcome.computed, 'row')} computed in {durations.in_words(seconds)}"
        idle = not (study.outcome.computed or study.outcome.stopped_early)
        name = f"{study.name}, shard {options.shard}" if options.shard else study.name
        say(f"{name}: {'nothing to compute' if idle else work}; results in {study.path}")
    if table and not options.shard and study.totals.estimates:
        glance = study.glance()
        print(glance.aligned(), end="", flush=True)
        folder = shlex.quote(str(study.path))
        say(f"{glance.footnote()} For everything: simstudy summary {folder}")
    if study.outcome.summarised or study.outcome.failed:
        say(*study.caveats(), None if options.quiet else study.noise_caveat())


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


def verdicts(name: str, found: Sequence[Verdict]) -> None:
    if not found:
        say(f"{name} states no claims; a config lists them under `claims:`.")
        return
    print(f"\n{name}\n{'-' * len(name)}")
    for verdict in found:
        source = f" [{verdict.source}]" if verdict.source else ""
        print(_wrapped(verdict.claim + source, 11, verdict.verdict))
        for detail in verdict.details():
            print(_wrapped(detail, 13))


def replayed(table: Table) -> bool:
    """Print the numbers as a table, and then the messages. Returns whether anything failed."""
    # The last column is `error`, after `warning` if there is one.
    first_message = table.header.index("warning" if "warning" in table.header else "error")
    numbers = table._replace(
        header=table.header[:first_message], rows=[row[:first_message] for row in table.rows]
    )
    print(numbers.aligned(), end="", flush=True)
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
        print(fitted.table(everything=False).aligned(), end="", flush=True)
        size = f"{counted(len(fitted.names), 'column')}, {counted(fitted.rows, 'row')}"
        say(f"{fitted.response} on {size}. Columns that no estimator selects are left out.")


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


def catalogue(sections: Listing) -> None:
    for heading, entries in sections.items():
        print(heading.capitalize())
        indent = max(len(name) for name, _, _ in entries) + 4
        for name, options, description in entries:
            print(_wrapped(description, indent, f"  {name}"))
            if options:
                print(_wrapped(options, indent + 2))
        print()
