"""The rows of the report's tables of failures, warnings and missing values."""

from typing import NamedTuple

from simstudy.analysis import caveats, stored_config
from simstudy.analysis.incident_groups import Gravity, IncidentGroup, incident_groups
from simstudy.core.result_names import UNDEFINED
from simstudy.figures.source import Source

_LIKENESS = {
    "same": "",
    "but for numbers": "The others differ from this only in their numbers.",
    "same exception": "This row gathers the remaining messages, which are too varied to list.",
}
_MOST_DESCRIBED = 50  # Naming the scenarios of a row takes a pass over all of them.


class IncidentRow(NamedTuple):
    estimator: str
    fits: int
    reason: str
    remark: str
    command: str


class Incidents(NamedTuple):
    rows: dict[Gravity, list[IncidentRow]]
    study: str  # As the commands name it; empty if only Python can repeat a fit


def incidents_of(source: Source) -> Incidents:
    summary = source.summary
    has_any = summary.failed or summary.warnings or any(row.failed for row in summary.estimates)
    groups = incident_groups(source.folder, source.manifest) if has_any else []
    needs_python = stored_config.unnamed_objects(source.manifest)
    study = "" if needs_python else caveats.name_in_commands(source.folder)
    rows: dict[Gravity, list[IncidentRow]] = {"failure": [], "warning": [], "undefined": []}
    for group in groups:
        first = group.first
        where = _where(source, group, names_them=len(rows[group.gravity]) < _MOST_DESCRIBED)
        in_python = f'results.replay("{first.scenario}", {first.replication})'
        rows[group.gravity].append(
            IncidentRow(
                estimator=first.estimator or "diagnostics",
                fits=group.count,
                reason=first.error.removeprefix(UNDEFINED),
                remark=f"{_LIKENESS[group.likeness]} {where}".strip(),
                command=caveats.replay_command(study, first) if study else in_python,
            )
        )
    return Incidents(rows, study)


def _where(source: Source, group: IncidentGroup, names_them: bool) -> str:
    total = len(source.manifest.ids)
    if len(group.scenarios) == total:
        return "In every scenario." if total > 1 else ""
    share = f"In {len(group.scenarios):,} of {total:,} scenarios"
    if not names_them:
        return f"{share}."
    return f"{share} ({caveats.places_in_brief(source.manifest, group.scenarios, 200)})."
