"""A paper's verdicts at a glance: a grid of claims by design."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simstudy.analysis.claims.evidence import Witness
from simstudy.analysis.claims.judging import Judgement
from simstudy.analysis.claims.scopes import Scopes, covered
from simstudy.analysis.claims.verdicts import Verdict
from simstudy.analysis.scenario_sets import distinct, shown
from simstudy.config.papers import Paper
from simstudy.store.manifest import Manifest


class JudgedStudy(NamedTuple):
    heading: str  # Over its columns of the grid
    manifest: Manifest
    judgements: list[Judgement]
    witness: Witness


class GridColumn(NamedTuple):
    heading: str
    value: str  # Of the setting `across`, abbreviated


class GridRow(NamedTuple):
    claim: str
    scope: str
    cells: dict[GridColumn, Verdict]
    contradictions: list[str]  # For the partial verdicts; an entry for each value of `across`


class ClaimGrid(NamedTuple):
    title: str
    key: str
    replications: list[int]  # The distinct numbers that its studies have
    columns: list[GridColumn]
    rows: list[GridRow]


def claim_grid(paper: Paper, studies: Sequence[JudgedStudy]) -> ClaimGrid:
    """Studies that make the same claim about the same scenarios share its row."""
    columns: dict[GridColumn, None] = {}
    rows: dict[tuple[str, str], GridRow] = {}
    replications = set()
    for study in studies:
        scopes = Scopes(study.manifest)
        replications.add(study.manifest.replications)
        for claim, comparisons, _, verdict in study.judgements:
            values = distinct(covered(comparisons) or study.manifest.scenarios, paper.across or "")
            scope = abbreviated(scopes.in_brief(claim, comparisons, omit=paper.across), paper)
            if comparisons and len(values) > 1:
                scope += ", pooled"
            row = rows.setdefault(
                (claim.model_dump_json(exclude={"by"}), scope),
                GridRow(claim.short or claim.says, scope, {}, []),
            )
            for value in values:
                column = GridColumn(study.heading, abbreviated(shown(value), paper))
                columns[column], row.cells[column] = None, verdict
    for row in rows.values():
        row.contradictions.extend(_contradictions(row.cells, paper))
    return ClaimGrid(paper.title, paper.key, sorted(replications), list(columns), [*rows.values()])


def _contradictions(cells: dict[GridColumn, Verdict], paper: Paper) -> Iterator[str]:
    """Such as "toep: C 1", and then in brackets any later heading under which that differs."""
    for value in dict.fromkeys(column.value for column in cells):
        verdicts = {column.heading: one for column, one in cells.items() if column.value == value}
        places = {
            heading: abbreviated(verdict.fails_for, paper)
            for heading, verdict in verdicts.items()
            if verdict.verdict == "partly"
        }
        if places:
            first = next(iter(places.values()))
            others = [
                f"({heading}: {place})" for heading, place in places.items() if place != first
            ]
            yield " ".join([f"{value}: {first}" if value else first, *others])


def abbreviated(text: str, paper: Paper) -> str:
    """With the paper's abbreviations, dashes for ranges, and only commas between the parts."""
    text = re.sub(r"\w+", lambda word: paper.abbreviations.get(word[0], word[0]), text)
    return text.replace(" to ", "–").replace(": ", " ").replace("; ", ", ")
