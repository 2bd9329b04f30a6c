"""Running studies."""

import math
import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from simstudy.api.progress import Progress
from simstudy.config.settings import Overrides, read_overrides
from simstudy.config.study import Source, Study, load_study
from simstudy.core.errors import InputError

if TYPE_CHECKING:
    from simstudy.api.results import Results
    from simstudy.runner.forecast import Forecast
    from simstudy.runner.forks import ForkServer
    from simstudy.runner.session import Session
    from simstudy.runner.workers import Workers

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class RunOptions:
    """The options of `simstudy run`."""

    reps: int | None = None
    seed: int | None = None
    jobs: int | None = None
    set: Overrides = ()
    results: str | Path = "results"
    quiet: bool = False
    fresh: bool = False
    redo: str | Sequence[str] = ()
    max_time: str | float | None = None
    until: str | Mapping[str, float] | None = None
    shard: str | tuple[int, int] | None = None
    scheduler: str | None = None


@overload
def run(config: Source, *, dry_run: Literal[False] = False, **options: Any) -> "Results": ...
@overload
def run(config: Source, *, dry_run: Literal[True], **options: Any) -> "Forecast": ...
def run(config: Source, *, dry_run: bool = False, **options: Any) -> "Results | Forecast":
    """Run a study and return its results, or with `dry_run` a forecast of the cost.

    `config` is a bundled study's name, a YAML file, or a dict. The options are those of the command
    line: reps, seed, jobs, set, results, quiet, fresh, redo, max_time, until, shard and scheduler.
    """
    plan = Run([config], RunOptions(**options))
    if dry_run:
        return plan.forecasts()[0]
    (results,) = plan.execute(isolated=False)
    return results


def run_as_program(configs: Sequence[Source], options: RunOptions) -> "Generator[Results]":
    """For a process that has just started, and so can safely fork."""
    from simstudy.runner import forks

    if options.scheduler or not forks.AVAILABLE:
        yield from Run(configs, options).execute(isolated=True)
        return
    with closing(forks.ForkServer()) as server:
        yield from Run(configs, options).execute(isolated=True, server=server)


class Run:
    """Several studies under one set of options. Making it validates them all."""

    def __init__(self, configs: Sequence[Source], options: RunOptions) -> None:
        self.options = options
        self._deadline = time.monotonic() + _seconds(options.max_time)
        if options.jobs is not None and options.jobs < 1:
            raise InputError(f"--jobs needs 1 or more, not {options.jobs}")
        overrides = read_overrides(options.set)
        for key, flag, value in (
            ("replications", "reps", options.reps),
            ("seed", "seed", options.seed),
        ):
            if value is not None:
                overrides += read_overrides({key: value}, f"--{flag}")
        self.studies = [load_study(config, overrides) for config in configs]
        names = [study.name.casefold() for study in self.studies]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two studies are named '{repeated[0]}', so they would share a folder")

    def forecasts(self) -> "list[Forecast]":
        from simstudy.runner.forecast import forecast
        from simstudy.runner.workers import usable_cores

        jobs = self.options.jobs or usable_cores()
        return [forecast(self._session(study), jobs) for study in self.studies]

    def execute(self, isolated: bool, server: "ForkServer | None" = None) -> "Iterator[Results]":
        """Unless `isolated`, one job, or a moment's work, runs in this process."""
        from simstudy.api.results import Results
        from simstudy.runner.session import run_in_turn

        with self._workers(isolated, server) as workers:
            sessions = [self._session(study) for study in self.studies]
            with closing(run_in_turn(sessions, workers)) as finished:
                for session in finished:
                    yield Results(session.folder, session.study, session.outcome)

    def _session(self, study: Study) -> "Session":
        from simstudy.runner.plan import Shard
        from simstudy.runner.session import Options, Session, Until
        from simstudy.store.folder import Folder

        given = self.options
        shard = "/".join(map(str, given.shard)) if isinstance(given.shard, tuple) else given.shard
        until = given.until
        if isinstance(until, Mapping):
            until = ",".join(f"{measure}={mcse}" for measure, mcse in until.items())
        options = Options(
            given.fresh,
            [given.redo] if isinstance(given.redo, str) else given.redo,
            Shard.read(shard) if shard else Shard(),
            Until.read(until) if until else None,
            self._deadline,
        )
        return Session(
            study, Folder(Path(given.results, study.name)), options, Progress(given.quiet)
        )

    def _workers(self, isolated: bool, server: "ForkServer | None") -> "Workers":
        from simstudy.runner.workers import Cluster, Forks, Processes, Workers, usable_cores

        if self.options.scheduler:
            return Cluster(self.options.scheduler)
        if server:
            return Forks(self.options.jobs or usable_cores(), server)
        if self.options.jobs == 1 and not isolated:
            return Workers()
        chosen = isolated or self.options.jobs or any(study.runs_code for study in self.studies)
        return Processes(self.options.jobs or usable_cores(), at_once=bool(chosen))


def _seconds(limit: str | float | None) -> float:
    if limit is None:
        return math.inf
    text = str(limit).strip().lower()
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d)", text):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
    part = r"(\d+\.?\d*|\.\d+)\s*(?:([smhd])(?:ec|in|our|ay)?s?)?\s*"
    if len(text) > 40 or not re.fullmatch(f"(?>{part})+", text):
        raise InputError(f"--max-time {limit}: write a time such as 90s, 30m, 1h30m or 01:30:00")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text))
