"""What each part records about the definitions that its rows were made under."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from simstudy.store.manifest import Manifest


class Stamp(NamedTuple):
    digests: dict[str, str]  # Under names that a message can use, such as "the seed"
    revisions: dict[str, int]  # Of the estimators that have any

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @staticmethod
    def from_json(content: bytes) -> "Stamp":
        entries = json.loads(content)
        return Stamp(entries["digests"], entries["revisions"])

    def without(self, labels: Sequence[str]) -> "Stamp":
        """Without these estimators and measures."""
        gone = {*map(_estimator, labels), *map(_measure, labels)}
        digests = {name: digest for name, digest in self.digests.items() if name not in gone}
        return self._replace(digests=digests)

    def difference_from(self, expected: dict[str, str], ignored: Sequence[str]) -> str | None:
        for name, digest in self.without(ignored).digests.items():
            if expected.get(name, digest) != digest:
                return f"they differ in {name}"
        return None


def digests_of(
    manifest: Manifest, table: str, estimators: Sequence[str] | None = None
) -> dict[str, str]:
    """Of all that a table's rows depend on, beyond their scenario; by default, every estimator."""
    definitions = manifest.definitions
    parts: dict[str, Any] = {"the seed": manifest.seed, "the random streams": manifest.numerics}
    for name, digests in definitions["data"].items():
        parts[f"the file or code of {name}"] = digests
    if table == "diagnostics":
        parts["the diagnostics"] = definitions["diagnostics"]
    if table == "replications":
        for label, definition in definitions["measures"].items():
            parts[_measure(label)] = definition
        for label in definitions["estimators"] if estimators is None else estimators:
            parts[_estimator(label)] = definitions["estimators"][label]
    return {name: _digest(value) for name, value in parts.items()}


def stamp_or_implied(stamp: Stamp | None, manifest: Manifest) -> Stamp:
    """A part of format 1 has the measures that its folder began with."""
    return stamp or with_measures(Stamp({}, {}), manifest).without(list(manifest.late_measures))


def with_measures(stamp: Stamp, manifest: Manifest) -> Stamp:
    measures = manifest.definitions["measures"]
    digests = {_measure(label): _digest(definition) for label, definition in measures.items()}
    return stamp._replace(digests=stamp.digests | digests)


def measures_lacking(stamp: Stamp | None, manifest: Manifest) -> list[str]:
    """The columns of those that the latest run asks for, and a part's rows were made without."""
    digests = stamp_or_implied(stamp, manifest).digests
    asked = manifest.definitions["measures"]
    return manifest.with_companions([label for label in asked if _measure(label) not in digests])


def _measure(label: str) -> str:
    return f"the measure '{label}'"


def _estimator(label: str) -> str:
    return f"the estimator '{label}'"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
