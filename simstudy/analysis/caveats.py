"""What a reader must be told beside a study's numbers."""

import shlex

from simstudy.analysis.selection import describe_subset
from simstudy.analysis.summary import Failure, Summary
from simstudy.core.names import counted, listing
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored


def replay_command(study: str, failure: Failure) -> str:
    where = f"--scenario {failure.scenario} --replication {failure.replication}"
    return f"simstudy replay {shlex.quote(study)} {where}"


def missing_shards(folder: Folder, manifest: Manifest) -> list[str]:
    """The shards, of the finest split that was used, that have rows still to come."""
    count = max((int(shard.split("/")[1]) for shard in manifest.shards), default=0)
    missing: set[int] = set()
    for table in manifest.current_tables if count else []:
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
        found.append(
            f"{counted(summary.failed, 'fit')} of {manifest.name} failed; the estimates leave them "
            f"out and count them. The first is {first.estimator or 'a diagnostic'}: {first.error}\n"
            f"  {replay_command(str(folder.path), first)}"
        )
    return found


def astray_note(manifest: Manifest, summary: Summary) -> str | None:
    """Where the noise estimate that sets the penalty is far off, every estimator feels it."""
    if not summary.astray:
        return None
    places = describe_subset(manifest.scenarios, set(summary.astray), manifest.axes)
    places = places if len(places) <= 600 else f"{places[:600].rpartition(';')[0]}; and more"
    return (
        "sigma_hat / sigma is outside [1/2, 2] in over 10% of replications"
        + (f" for {places}" if places else "")
        + ". That is the estimator's behaviour when the signal is dense for this n."
    )
