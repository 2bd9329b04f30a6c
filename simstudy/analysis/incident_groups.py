"""Every failure, warning and missing value of a study, counted by estimator and reason."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simstudy.analysis.summary import Incident
from simstudy.analysis.windows import Window, table_windows
from simstudy.core.result_names import UNDEFINED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL

Gravity = Literal["failure", "warning", "undefined"]
Likeness = Literal["same", "but for numbers", "same exception"]

_MOST_VARIANTS = 5  # Messages that differ only in their numbers are one reason if there are more.
_MOST_PATTERNS = 100  # For one estimator and one kind of exception
# The line that ends a message tells two causes apart, so it is not one of these.
_NUMBER = re.compile(r"0x[0-9a-f]+|(?<!line )(?<!\d)-?\d+(?:\.\d*)?(?:e[-+]?\d+)?", re.IGNORECASE)


@dataclass
class IncidentGroup:
    gravity: Gravity
    first: Incident  # In order of replication, and then of scenario
    count: int = 0
    scenarios: set[str] = field(default_factory=set)
    likeness: Likeness = "same"  # How the other messages resemble the first

    def absorb(self, other: "IncidentGroup") -> None:
        self.count += other.count
        self.scenarios |= other.scenarios


class _Reasons:
    """One estimator's messages of one kind of exception, in memory that does not grow with them."""

    def __init__(self) -> None:
        self._by_pattern: dict[str, list[IncidentGroup]] = {}
        self._overflow: IncidentGroup | None = None

    def add(self, group: IncidentGroup) -> None:
        pattern = _NUMBER.sub("#", group.first.error)
        if pattern in self._by_pattern or len(self._by_pattern) < _MOST_PATTERNS:
            _add_variant(self._by_pattern.setdefault(pattern, []), group)
        elif self._overflow is None:
            self._overflow = group
        else:
            self._overflow.absorb(group)
            if group.first.error != self._overflow.first.error:
                self._overflow.likeness = "same exception"

    def groups(self) -> list[IncidentGroup]:
        found = [group for variants in self._by_pattern.values() for group in variants]
        return [*found, self._overflow] if self._overflow else found


def _add_variant(variants: list[IncidentGroup], group: IncidentGroup) -> None:
    for known in variants:
        if known.likeness != "same" or known.first.error == group.first.error:
            known.absorb(group)
            return
    variants.append(group)
    if len(variants) > _MOST_VARIANTS:
        variants[0].likeness = "but for numbers"
        while len(variants) > 1:
            variants[0].absorb(variants.pop())


def incident_groups(folder: Folder, manifest: Manifest) -> list[IncidentGroup]:
    """In the order of the estimators, and for each the commonest reason first."""
    reasons: dict[tuple[Gravity, str, str], _Reasons] = defaultdict(_Reasons)
    for table in manifest.current_tables:
        if table == "paths":
            continue
        for window in table_windows(folder, manifest, table, coefficients=False):
            for column in ("error", "warning"):
                for group in _groups_in(window, column, manifest, manifest.labels(table)):
                    exception, colon, _ = group.first.error.partition(":")
                    key = group.gravity, group.first.estimator, exception if colon else ""
                    reasons[key].add(group)
    order = {label: place for place, label in enumerate([*manifest.estimators, ""])}
    groups = [group for some in reasons.values() for group in some.groups()]
    return sorted(groups, key=lambda group: (order[group.first.estimator], -group.count))


def _groups_in(
    window: Window, column: str, manifest: Manifest, labels: list[str]
) -> list[IncidentGroup]:
    """One for each estimator and exact message."""
    if column not in window.rows:
        return []
    messages = window.rows[column]
    rows = np.flatnonzero(messages.codes >= 0)
    rows = rows[np.argsort(window.places[rows])]
    columns = window.rows[CELL], window.rows["replication"], messages.codes
    groups: dict[tuple[str, int], IncidentGroup] = {}
    for cell, replication, code in zip(*(one[rows].tolist() for one in columns), strict=True):
        scenario, label = manifest.ids[cell // len(labels)], labels[cell % len(labels)]
        if not manifest.runs(label, scenario):
            continue
        if (label, code) not in groups:
            first = Incident(scenario, int(replication), label, messages.names[code])
            groups[label, code] = IncidentGroup(_gravity(column, first.error), first)
        groups[label, code].count += 1
        groups[label, code].scenarios.add(scenario)
    return list(groups.values())


def _gravity(column: str, message: str) -> Gravity:
    if column == "warning":
        return "warning"
    return "undefined" if message.startswith(UNDEFINED) else "failure"
