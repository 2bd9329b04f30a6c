"""Running studies."""

import math
import time
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from simstudy.api.options import RunOptions
from simstudy.api.progress import Progress
from simstudy.config.inheritance import ConfigSource
from simstudy.config.settings import read_overrides
from simstudy.config.study import Study, load_study
from simstudy.core.durations import read_seconds
from simstudy.core.errors import InputError

if TYPE_CHECKING:
    from simstudy.api.results import Results
    from simstudy.runner.forecast import Forecast
    from simstudy.runner.plan import Shard
    from simstudy.runner.precision import Until
    from simstudy.runner.session import Session
    from simstudy.runner.workers.base import Workers


@overload
def run(config: ConfigSource, *, dry_run: Literal[False] = False, **options: Any) -> "Results": ...
@overload
def run(config: ConfigSource, *, dry_run: Literal[True], **options: Any) -> "Forecast": ...
def run(config: ConfigSource, *, dry_run: bool = False, **options: Any) -> "Results | Forecast":
    """Run a study, computing only the rows that its results folder lacks.

    Parameters
    ----------
    config : str, path or dict
        A bundled study's name, a YAML file, or the same settings as a dict. In a dict, a function
        or an estimator object can stand for a kind.
    dry_run : bool
        Return a forecast of the time, memory and disk needed, and store nothing.
    reps, seed : int, optional
        In place of the config's `replications` and `seed`.
    jobs : int, optional
        Worker processes; by default, every usable core. With 1, the work runs in this process.
    set : dict or list of "KEY=VALUE", optional
        Changes to the config's top level, with dotted keys such as "design.rho".
    results : str or path
        The parent of the study's folder; by default, "results".
    quiet : bool
        Show no progress.
    fresh : bool
        Delete the stored rows, once the config has been seen to give new ones.
    redo : str or list of str, optional
        Do so for these estimators only.
    max_time, timeout : float or str, optional
        Seconds, or a time such as "1h30m": for the whole run, and for one call of your own code.
    until : dict or str, optional
        Such as {"risk": 0.01}: add replications, up to `reps`, until every Monte Carlo standard
        error of that measure is so small.
    shard : (int, int) or str, optional
        Such as (2, 8): compute every eighth replication, starting with the second.
    scheduler : str, optional
        The address of a Dask scheduler to run on.

    Returns
    -------
    Results
        Or a Forecast, with `dry_run`.

    Examples
    --------
    >>> import simstudy
    >>> config = {"name": "demo", "n": 100, "p": 200, "C": [0.5, 1]}
    >>> simstudy.run(config, reps=50, quiet=True)
    <Results results/demo: 2 scenarios, 50 replications>
    """
    plan = Run([config], RunOptions(**options))
    if dry_run:
        return plan.forecasts()[0]
    (results,) = plan.execute(isolated=False)
    return results


class Run:
    """Several studies under one set of options. Making it validates them all."""

    def __init__(self, configs: Sequence[ConfigSource], options: RunOptions) -> None:
        self.options = options
        self._deadline = time.monotonic() + _time_allowed(options.max_time)
        if options.jobs is not None and options.jobs < 1:
            raise InputError(f"--jobs needs 1 or more, not {options.jobs}")
        overrides = read_overrides(options.set)
        for key, flag in (("replications", "reps"), ("seed", "seed"), ("timeout", "timeout")):
            if (value := getattr(options, flag)) is not None:
                overrides += read_overrides({key: value}, f"--{flag}")
        studies = [load_study(config, overrides) for config in configs]
        names = [study.name.casefold() for study in studies]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two studies are named '{repeated[0]}', so they would share a folder")
        self.sessions = [self._session(study) for study in studies]

    def forecasts(self) -> "list[Forecast]":
        from simstudy.runner.forecast import forecast

        return [forecast(session, self._jobs()) for session in self.sessions]

    def execute(self, isolated: bool, context: Any = None) -> "Generator[Results]":
        """Unless `isolated`, one job, or a moment's work, runs in this process."""
        from simstudy.api.results import Results

        with self._workers(isolated, context) as workers:
            for session in self.sessions:
                session.run(workers)
                yield Results(session.folder, session.study, session.outcome)

    def _session(self, study: Study) -> "Session":
        from simstudy.runner.session import Session, SessionOptions
        from simstudy.store.folder import Folder

        given = self.options
        options = SessionOptions(
            fresh=given.fresh,
            redo=[given.redo] if isinstance(given.redo, str) else given.redo,
            shard=_shard(given.shard),
            until=_until(given.until),
            deadline=self._deadline,
        )
        folder = Folder(Path(given.results, study.name))
        return Session(study, folder, options, Progress(given.quiet))

    def _jobs(self) -> int:
        from simstudy.runner.workers.pool import usable_cores

        return self.options.jobs or usable_cores()

    def _workers(self, isolated: bool, context: Any) -> "Workers":
        runs_code = any(session.study.plugins for session in self.sessions)
        if self.options.scheduler:
            from simstudy.runner.workers.cluster import Cluster

            return Cluster(self.options.scheduler, runs_code)
        # A call can be stopped at its timeout only in another process.
        needs_process = isolated or any(session.study.has_timeout for session in self.sessions)
        if self.options.jobs == 1 and not needs_process:
            from simstudy.runner.workers.in_process import InProcess

            return InProcess()
        from simstudy.runner.workers.pool import ProcessPool

        at_once = needs_process or runs_code or self.options.jobs is not None
        return ProcessPool(self._jobs(), context, at_once)


def _time_allowed(max_time: str | float | None) -> float:
    try:
        return math.inf if max_time is None else read_seconds(max_time)
    except InputError as error:
        raise InputError(f"--max-time {max_time}: {error}") from None


def _shard(given: str | tuple[int, int] | None) -> "Shard":
    from simstudy.runner.plan import Shard

    if not given:
        return Shard()
    return Shard.read(given) if isinstance(given, str) else Shard(*given).checked()


def _until(given: str | Mapping[str, float] | None) -> "Until | None":
    from simstudy.runner.precision import Until

    if not given:
        return None
    if isinstance(given, str):
        return Until.read(given)
    if len(given) > 1:
        raise InputError("`until` takes one measure")
    ((measure, mcse),) = given.items()
    return Until(measure, float(mcse))
