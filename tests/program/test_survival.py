"""Real runs that are killed, starved and spread out, and still give the same bits."""

import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import plain
import pytest
from programs import PLATFORMS, start, wait_for

import simstudy
from simstudy.config.study import load_study
from simstudy.runner.task import Task, Work
from simstudy.runner.workers.pool import ProcessPool

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")

CONFIG = """
n: 40
p: 60
replications: 150
design: [isotropic, equicorrelated]
C: [0.5, 2]
estimators: [lasso, post_fit_lasso, oracle, "slow.py:estimate"]
diagnostics: [irrepresentable]
"""
CODE = """
import contextlib, os, signal, time

def estimate(X, y, rng):
    time.sleep(float(os.environ.get("DAWDLE", 0)))
    if y[0] > 5:
        with contextlib.suppress(FileNotFoundError):  # Only one worker can delete the file.
            os.unlink(os.environ.get("BOMB", "no such file"))
            os.kill(os.getpid(), signal.SIGKILL)
    return X.T @ y / len(y) + rng.normal(size=X.shape[1])
"""


@pytest.fixture
def expected(empty_folder):
    """The folder of an undisturbed run in one process."""
    Path("s.yaml").write_text(CONFIG)
    Path("slow.py").write_text(CODE)
    return simstudy.run("s.yaml", results="expected", jobs=1, quiet=True).path


def stored_parts():
    return set(Path("results/s").glob("replications/part-*"))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_two_workers(expected, cli, platform):
    cli("run", "s.yaml", "--jobs", 2, program=PLATFORMS[platform])
    plain.assert_same_bits("results/s", expected)


def test_a_run_on_two_workers_takes_in_stored_and_damaged_parts(expected, cli):
    cli("run", "s.yaml", "--shard", "2/3")
    max(stored_parts()).write_bytes(b"not Parquet")
    cli("run", "s.yaml", "--jobs", 2)
    plain.assert_same_bits("results/s", expected)


def test_extending_a_study_on_two_workers_gives_the_summary_of_one_run(cli):
    Path("s.yaml").write_text("{n: 30, p: 10, C: {from: 0, to: 2, count: 40}, replications: 300}")
    cli("run", "s.yaml", "--jobs", 2, "--reps", 130)
    cli("run", "s.yaml", "--jobs", 2)
    cli("run", "s.yaml", "--jobs", 1, "--results", "expected")
    plain.assert_same_bits("results/s", "expected/s")


PARENT = """
import os, time

def estimate(X, y):
    if not os.fork():
        time.sleep(300)
    if os.environ["THEN"] == "dies":
        os._exit(1)
    return X[0]
"""


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize(("then", "status"), [("returns", 0), ("dies", 1)])
def test_processes_that_an_estimator_starts_end_with_their_worker(cli, then, status, platform):
    Path("parent.py").write_text(PARENT)
    Path("s.yaml").write_text("{n: 9, p: 5, replications: 1, estimators: ['parent.py:estimate']}")
    # This returns only once no process holds the program's output open.
    assert (
        "died"
        in cli(
            "run", "s.yaml", env={"THEN": then}, status=status, program=PLATFORMS[platform]
        ).stderr
    ) == status


def test_a_later_study_that_is_refused_lets_the_earlier_one_finish(cli):
    for name in "ab":
        Path(f"{name}.yaml").write_text("{n: 20, p: 8, replications: 5}")
    cli("run", "b.yaml", "--seed", 1)
    assert "the seed was 1" in cli("run", "a.yaml", "b.yaml", status=2).stderr
    assert Path("results/a/summary.csv").exists()


def test_three_shards_at_once_in_one_folder(expected):
    shards = [
        start("simstudy", "run", "s.yaml", "--jobs", 1, "--shard", f"{i}/3") for i in (1, 2, 3)
    ]
    assert [(shard.communicate(timeout=100), shard.returncode)[1] for shard in shards] == [0, 0, 0]
    plain.assert_same_bits("results/s", expected)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_signals_at_several_moments_lose_nothing(expected, cli, platform):
    moments = [(signal.SIGKILL, 0), (signal.SIGINT, 1), (signal.SIGKILL, 2), (signal.SIGTERM, 1)]
    for number, new_parts in moments:
        before = stored_parts()
        run = start(PLATFORMS[platform], "run", "s.yaml", "--jobs", 2, DAWDLE="0.1")
        wait_for(lambda: Path("results/s/study.json").exists())
        wait_for(lambda before=before, count=new_parts: len(stored_parts() - before) >= count)
        (os.killpg if number == signal.SIGINT else os.kill)(
            run.pid, number
        )  # Ctrl-C hits them all.
        message = run.communicate(timeout=60)[1]  # Returns only once no worker holds the pipe
        assert run.returncode == (-9 if number == signal.SIGKILL else 130)
        assert "Traceback" not in message
        assert before <= stored_parts()
    assert "partial study" in cli("summary", "s").stderr
    cli("run", "s.yaml")
    plain.assert_same_bits("results/s", expected)


def test_max_time_stops_with_the_work_saved(expected, cli):
    cli("run", "s.yaml", "--max-time", "3s", env={"DAWDLE": "0.1"}, status=3)
    assert not simstudy.load("s").complete
    plain.assert_same_bits(simstudy.run("s.yaml", jobs=1, quiet=True).path, expected)


def test_a_full_disk_loses_nothing(expected, monkeypatch):
    def fills_up(descriptor):
        if len(stored_parts()) >= 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    with (
        monkeypatch.context() as patch,
        pytest.raises(simstudy.SimstudyError, match="No space left"),
    ):
        patch.setattr(os, "fsync", fills_up)
        simstudy.run("s.yaml", jobs=1, quiet=True)
    assert len(stored_parts()) == 2
    assert not list(Path("results").rglob("*.tmp"))
    plain.assert_same_bits(simstudy.run("s.yaml", jobs=1, quiet=True).path, expected)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_stop_cleanly_just_after_getting_a_task():
    scenarios = load_study({"n": 10, "p": 6, "estimators": ["oracle"]}).scenarios
    task = Task(Work(0, scenarios, {"replications": np.ones((1, 1), bool)}), [0], 0)
    for _ in range(3):
        with ProcessPool(1) as workers:
            assert workers.submit(task).result().done == [0]
            workers.submit(task)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_killed_worker_costs_a_retry(expected, cli, platform):
    Path("bomb").touch()
    cli("run", "s.yaml", "--jobs", 2, env={"BOMB": "bomb"}, program=PLATFORMS[platform])
    assert not Path("bomb").exists()
    plain.assert_same_bits("results/s", expected)


def test_a_data_set_that_always_kills_its_worker_is_recorded(study):
    def fatal(X, y):
        if y[0] == poison:
            os.kill(os.getpid(), signal.SIGKILL)
        return X[0]

    harmless = study(name="harmless", estimators=["oracle"])
    poison = harmless.data(harmless.manifest.ids[0], 1).y[0]
    rows = study({"jobs": 2}, estimators=[fatal], replications=3).replications
    assert rows.error.str.contains("worker process died", na=False).tolist() == [
        False,
        True,
        False,
    ]


def test_dask_with_no_shared_disk_and_a_killed_process(expected, cli, dask_cluster, tmp_path):
    (tmp_path / "bomb").touch()
    cli("run", "s.yaml", "--scheduler", dask_cluster.address)
    assert not (tmp_path / "bomb").exists()
    plain.assert_same_bits("results/s", expected)


def test_a_dask_worker_may_die_during_the_run(study, dask_cluster):
    settings = {"n": 100, "p": 200, "C": [0.5, 1, 2], "replications": 1500}
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(study, {"scheduler": dask_cluster.address}, **settings, name="s")
        wait_for(stored_parts)
        dask_cluster.workers[0].kill()
        assert not run.done()
        plain.assert_same_bits(run.result().path, study(**settings).path)
