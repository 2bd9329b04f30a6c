"""Printing verdicts: with their evidence for `check`, and on one screen for `reproduce`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from simstudy.api.overview import MEANING, ClaimGrid, MainFinding, Overview, Verdict, tally
from simstudy.cli import screen
from simstudy.cli.common_options import say
from simstudy.core.names import counted

if TYPE_CHECKING:
    from simstudy.api.results import Results

# In a grid, "fails" beside a claim that a method fails could be read either way.
_MARKS = {"holds": "yes", "partly": "part", "fails": "no", "undecided": "?"}
_LEADS = {"holds": "True", "partly": "Partly true", "fails": "Not true", "undecided": "Undecided"}
_MOST_LINES = 68  # Leaves room for the command, and for the line on what was computed
_CELL = max(map(len, _MARKS.values())) + 1
_NARROWEST_CLAIM = 20


def with_evidence(studies: Sequence[Results]) -> None:
    found: list[Verdict] = []
    for study in studies:
        verdicts = study.check()
        if not verdicts:
            say(f"{study.name} states no claims; a config lists them under `claims:`.")
            continue
        print(*_study_lines(study, verdicts), "", sep="\n")
        found += verdicts
    if found:
        print(screen.wrapped(MEANING), screen.wrapped(tally(found)), sep="\n")


def _study_lines(study: Results, verdicts: list[Verdict]) -> Iterator[str]:
    from simstudy.api.catalogue import measures_in_claims

    title = f"{study.name} ({counted(study.manifest.replications, 'replication')})"
    yield screen.bold(title)
    yield "-" * min(len(title), screen.width())
    for verdict in verdicts:
        source = f" [{verdict.source}]" if verdict.source else ""
        yield _led_by(verdict.verdict, verdict.claim + source, verdict.verdict, indent=11)
        yield from (screen.wrapped(detail, 13) for detail in verdict.details())
    yield ""
    for name, meaning in measures_in_claims(study).items():
        yield screen.wrapped(f"{name}: {meaning}", 2)
    if caveat := study.noise_caveat():
        yield screen.wrapped(caveat, 2)


def _led_by(lead: str, text: str, verdict: str, indent: int) -> str:
    return screen.coloured(lead, verdict) + screen.wrapped(text, indent)[len(lead) :]


def at_a_glance(overview: Overview, closing: str) -> None:
    explained = {name: mark for name, mark in _MARKS.items() if mark not in name}
    findings = list(map(_finding, overview.findings))
    blocks = [
        *(list(_grid_lines(grid)) for grid in overview.grids),
        [screen.bold(screen.wrapped(tally(overview.verdicts, explained)))],
        [screen.bold("Main findings"), *findings] if findings else [],
        [closing],
    ]
    texts = ["\n".join(block) for block in blocks if block]
    spaced = "\n\n".join(texts)
    print(spaced if spaced.count("\n") < _MOST_LINES else "\n".join(texts))


def _finding(finding: MainFinding) -> str:
    lead = _LEADS[finding.verdict]
    grounds = finding.grounds[0].upper() + finding.grounds[1:]
    text = screen.wrapped(f'- {lead}: "{finding.headline}". {grounds}.', 2, hanging=True)
    return text.replace(lead, screen.coloured(lead, finding.verdict), 1)


def _grid_lines(grid: ClaimGrid) -> Iterator[str]:
    groups = [list(group) for _, group in groupby(grid.columns, lambda column: column.heading)]
    cell = max([_CELL, *(len(column.value) + 1 for column in grid.columns)])
    needed = max((len(row.claim) + 2 + len(row.scope) for row in grid.rows), default=0)
    room = screen.width() - cell * len(grid.columns)
    left = max(room if needed > room else min(needed + 8, room), _NARROWEST_CLAIM)

    replications = " to ".join(dict.fromkeys(f"{n:,}" for n in grid.replications))
    title = f"{grid.title}, {replications} replications"
    headings = "".join(group[0].heading.center(cell * len(group)) for group in groups)
    values = "".join(column.value.rjust(cell) for column in grid.columns)
    if values.strip():
        yield screen.bold(_row(title, "", headings, left))
        yield _row("Claim", "Scenarios", values, left)
    else:
        yield screen.bold(_row(title, "Scenarios", headings, left))
    for row in grid.rows:
        cells = ""
        for column in grid.columns:
            name = row.cells[column].verdict if column in row.cells else ""
            mark = _MARKS.get(name, "")
            cells += screen.coloured(mark.rjust(cell), name) if mark else " " * cell
        yield _row(row.claim, row.scope, cells, left)
        yield from _contradiction_lines(row.contradictions)
    if grid.key:
        yield screen.wrapped(grid.key)


def _contradiction_lines(places: list[str]) -> Iterator[str]:
    if len(places) == 1:
        places = [f"contradicted in {places[0]}"]
    elif places:
        places = ["contradicted in", *places]
    for place in places:
        yield screen.wrapped(f"  {place}", 4, hanging=True)


def _row(claim: str, scope: str, cells: str, left: int) -> str:
    """The scope stands flush against the cells, after the claim's last line."""
    lines = screen.wrapped(claim, 1, hanging=True, columns=left).splitlines() or [""]
    if len(claim) + len(scope) < left:
        lines = [claim]
    elif len(lines[-1]) + len(scope) >= left:
        lines.append("")
    lines[-1] += scope.rjust(left - len(lines[-1])) + cells
    return "\n".join(lines).rstrip()
