"""What a reader must be told beside a study's numbers."""

import shlex
from collections import Counter
from pathlib import Path

from simstudy.analysis.scenario_sets import describe_subset
from simstudy.analysis.summary import Incident, Summary
from simstudy.core.names import counted, listing
from simstudy.core.result_names import UNPROVEN, infinite_share
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored


def replay_command(study: str, failure: Incident) -> str:
    where = f"--scenario {failure.scenario} --replication {failure.replication}"
    return f"simstudy replay {shlex.quote(study)} {where}"


def name_in_commands(folder: Folder) -> str:
    """The shortest argument by which a command that is run from here finds this folder."""
    path, here = folder.path.resolve(), Path.cwd()
    is_usual = (here / "results" / path.name).resolve() == path
    if is_usual and not Folder(here / path.name).manifest_file.exists():
        name = path.name
    else:
        name = (path.relative_to(here) if path.is_relative_to(here) else folder.path).as_posix()
    return path.as_posix() if name.startswith("-") else name


def missing_shards(folder: Folder, manifest: Manifest) -> list[str]:
    """The shards, of the finest split that was used, that have rows still to come."""
    count = max((int(shard.split("/")[1]) for shard in manifest.shards), default=0)
    if not count:
        return []
    missing: set[int] = set()
    for table in manifest.current_tables:
        missing |= set((Stored(folder, manifest, table).incomplete() % count).tolist())
    return [f"{index + 1}/{count}" for index in sorted(missing)]


def caveats(folder: Folder, manifest: Manifest, summary: Summary) -> list[str]:
    found = [f"{path} is damaged or truncated, and was left out." for path in folder.damaged]
    if summary.stored < summary.wanted:
        shards = missing_shards(folder, manifest)
        stored = f"{summary.stored:,} of {summary.wanted:,} rows are stored"
        advice = f"Missing shards: {listing(shards, 20)}" if shards else "Run it again to finish it"
        found.append(f"{manifest.name} is a partial study: {stored}. {advice}.")
    if summary.failures:
        first = summary.failures[0]
        failed = f"{counted(summary.failed, 'fit')} of {manifest.name} failed"
        found.append(
            f"{failed}{_whose(summary.failed_by)}; the estimates leave them out and count them. "
            f"The first is {first.estimator or 'a diagnostic'}: {first.error}\n"
            f"  {replay_command(str(folder.path), first)}"
        )
    found += warning_notes(summary) + unproven_notes(summary)
    return found + infinite_notes(manifest, summary) + inexact_notes(manifest)


def inexact_notes(manifest: Manifest) -> list[str]:
    """Selective intervals take lambda and sigma as given."""
    inexact = []
    for label in manifest.estimators:
        inference = manifest.definitions["estimators"][label].get("inference")
        options = inference if isinstance(inference, dict) else {"kind": inference}
        if options.get("kind") != "selective":
            continue
        rules = (manifest.settings_of(index, label) for index in range(len(manifest.scenarios)))
        penalty_ignores_y = all(
            rule.get("penalty") == "fixed" or rule.get("penalty_sigma") == "known" for rule in rules
        )
        if not (penalty_ignores_y and options.get("sigma") == "known"):
            inexact.append(label)
    if not inexact:
        return []
    whose = listing(inexact)
    return [f"For {whose}, selective intervals are not exact: lambda or sigma depends on y."]


def infinite_notes(manifest: Manifest, summary: Summary) -> list[str]:
    notes = []
    for label in manifest.definitions["measures"]:
        share = infinite_share(label)
        rows = [row for row in summary.estimates if row.measure == share and row.estimate > 0]
        if estimators := list(dict.fromkeys(row.estimator for row in rows)):
            notes.append(
                f"Some intervals of {listing(estimators)} are infinite, so the mean of {label} is "
                f"too; {share} is their share. Read median({label}) instead."
            )
    return notes


def unproven_notes(summary: Summary) -> list[str]:
    counts: Counter[str] = Counter()
    for row in summary.estimates:
        if row.measure == UNPROVEN and row.estimate > 0:
            counts[row.estimator] += round(row.estimate * row.replications)
    return [
        f"In {counted(count, 'fit')} of {label}, the search ended without a proof, so a better "
        "subset may exist. Raise its `max_nodes`, or search fewer sizes."
        for label, count in counts.items()
    ]


def _whose(counts: dict[str, int]) -> str:
    """Names the estimators, where there are several."""
    shares = [f"{count:,} of {label or 'the diagnostics'}" for label, count in counts.items()]
    return f" ({listing(shares)})" if len(shares) > 1 else ""


def warning_notes(summary: Summary) -> list[str]:
    """One line for each distinct first warning."""
    labels: dict[str, list[str]] = {}
    for incident in summary.warnings:
        labels.setdefault(incident.error, []).append(incident.estimator)
    notes = []
    for text, warned in labels.items():
        fits = counted(sum(summary.warned_by[label] for label in warned), "fit")
        whose = listing([label or "the diagnostics" for label in warned])
        notes.append(
            f"{fits} of {whose} gave a warning, which the column `warning` keeps. The first: {text}"
        )
    return notes


def rules_note(manifest: Manifest) -> str | None:
    own = [
        f"{label} uses {rule['penalty']}"
        for label, rule in manifest.rules.items()
        if rule.get("penalty")
    ]
    return f"Penalty rules: {listing(own, 12)}." if own else None


def astray_note(manifest: Manifest, summary: Summary) -> str | None:
    """Where the noise estimate that sets the penalty is far off, every estimator feels it."""
    if not summary.astray:
        return None
    places = places_in_brief(manifest, set(summary.astray), 600)
    where = f" for {places}" if places else ""
    return (
        f"sigma_hat / sigma is outside [1/2, 2] in over 10% of replications{where}. "
        "That is the estimator's behaviour when the signal is dense for this n."
    )


def places_in_brief(manifest: Manifest, scenarios: set[str], characters: int) -> str:
    places = describe_subset(manifest.scenarios, scenarios, manifest.axes)
    if len(places) <= characters:
        return places
    separator = ";" if ";" in places[:characters] else ","
    whole_entries, _, _ = places[:characters].rpartition(separator)
    return f"{whole_entries}; and more"
