"""One estimator's crash, hang or warning is its own, and is recorded."""

import os
import signal
import time
from pathlib import Path

import plain
import pytest
from programs import start, wait_for

import simstudy

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")

CODE = """
import ctypes, os, re, signal, sys, time, warnings
import joblib

def is_unlucky(y):
    return y[0] > 3

class Misbehaves:
    def __init__(self, how):
        self.how = how

    def fit(self, X, y):
        if is_unlucky(y):
            open(os.path.join(os.path.dirname(__file__), f"began {os.getpid()}"), "w").close()
            {
                "segfault": lambda: ctypes.string_at(0),
                "exit": lambda: sys.exit(3),
                "interrupt": lambda: signal.default_int_handler(2, None),
                "sleep": lambda: time.sleep(600),
                "compiled loop": lambda: re.match("(a+)+$", "a" * 80 + "b"),
                "warn": lambda: warnings.warn("did not converge"),
            }[self.how]()
        self.coef_ = X[0]

def column(X, j):
    return X[0, j]

def parallel(X, y):
    return joblib.Parallel(2)(joblib.delayed(column)(X, j) for j in range(X.shape[1]))

def crashing_measure(y, lam):
    return os._exit(1) if is_unlucky(y) and lam != lam else 0.5
"""


def write_config(*hows, extra=""):
    Path("mine.py").write_text(CODE)
    entries = "".join(f", {{kind: 'mine.py:Misbehaves', how: {how}, label: {how}}}" for how in hows)
    Path("s.yaml").write_text(
        f"{{n: 20, p: 6, C: [0, 1], replications: 20, estimators: [lasso{entries}], {extra}}}"
    )


def unlucky_fits():
    results = simstudy.load("s")
    found = {(s, r) for s in results.manifest.ids for r in range(20) if results.data(s, r).y[0] > 3}
    assert 0 < len(found) < 6
    return found


def fits_with(column, label):
    rows = plain.stored("results/s").query("estimator == @label").dropna(subset=column)
    return set(zip(rows.scenario, rows.replication, strict=True))


def test_only_the_culprits_fits_fail_and_it_is_named(cli):
    write_config("segfault", "exit", "interrupt")
    message = cli("run", "s.yaml", status=1).stderr
    for label in ("segfault", "exit", "interrupt"):
        assert fits_with("error", label) == unlucky_fits()
        assert f"{len(unlucky_fits())} of {label}" in message
    assert "Fatal Python error" not in message
    alone = simstudy.run(
        "s.yaml", set={"estimators": ["lasso"], "name": "alone"}, jobs=1, quiet=True
    )
    lassos = plain.stored("results/s").query("estimator == 'lasso'")
    assert lassos.coef.tolist() == plain.stored(alone.path).coef.tolist()


def test_a_measure_that_crashes_fails_only_the_fit_that_it_measured(cli):
    write_config("warn", extra="measures: ['mine.py:crashing_measure']")
    assert "crashing_measure" in cli("run", "s.yaml", status=1).stderr
    assert (fits_with("error", "warn"), fits_with("error", "lasso")) == (unlucky_fits(), set())


def test_a_timeout_is_recorded_as_a_failure(cli):
    write_config("sleep", "compiled loop")
    assert "timeout of 1 s" in cli("run", "s.yaml", "--timeout", "1s", status=1).stderr
    assert fits_with("error", "sleep") == fits_with("error", "compiled loop") == unlucky_fits()
    assert fits_with("error", "lasso") == set()


def test_an_estimators_own_timeout_works_from_python_and_is_no_part_of_its_definition(study):
    def slow(X, y):
        time.sleep(600 * (y[0] == unlucky))
        return X[0]

    harmless = study(name="harmless", estimators=["oracle"])
    unlucky = harmless.data(harmless.manifest.ids[0], 4).y[0]
    rows = study(estimators=[{"kind": slow, "timeout": 1}]).replications
    assert rows.error.notna().tolist() == [False] * 4 + [True, False]
    assert study(estimators=[{"kind": slow, "timeout": "2m"}]).outcome.computed == 0


def test_a_function_with_a_timeout_parameter_gets_the_option(study):
    results = study(estimators=[{"kind": lambda X, y, timeout: (timeout, X[0]), "timeout": 7}])
    assert set(results.replications.offset) == {7}


def start_hanging(how):
    write_config(how)
    run = start("simstudy", "run", "s.yaml", "--jobs", 1)
    wait_for(lambda: list(Path().glob("began *")))
    return run


@pytest.mark.parametrize("how", ["sleep", "compiled loop"])
def test_a_stopped_run_keeps_what_finished_and_names_what_hung(how):
    run = start_hanging(how)
    time.sleep(1)
    os.killpg(run.pid, signal.SIGINT)
    message = run.communicate(timeout=60)[1]
    scenario, replication = min(unlucky_fits(), key=lambda fit: fit[1])
    assert f"{how} (mine.py:Misbehaves) was still running" in message
    assert f"scenario {scenario}, replication {replication}." in message
    assert run.returncode == 130
    assert set(plain.stored("results/s").replication) == set(range(replication)) != set()


def test_a_worker_in_a_compiled_loop_ends_with_a_killed_parent():
    run = start_hanging("compiled loop")
    run.kill()
    run.communicate(timeout=30)  # Returns only once no process holds the pipe
    assert run.returncode == -signal.SIGKILL


def test_warnings_are_stored_with_their_fits_and_counted_once(cli):
    write_config("warn")
    message = cli("run", "s.yaml", "--quiet").stderr
    assert message.count("did not converge") == 1
    assert f"{len(unlucky_fits())} fits of warn gave a warning" in message
    assert (fits_with("warning", "warn"), fits_with("warning", "lasso")) == (unlucky_fits(), set())
    assert set(simstudy.load("s").replications.warning.dropna()) == {
        "UserWarning: did not converge"
    }


def test_an_estimator_may_use_joblib_on_its_own_functions(cli):
    write_config()
    done = cli(
        "run",
        "s.yaml",
        "--reps",
        2,
        "--jobs",
        1,
        "--quiet",
        "--set",
        "estimators=['mine.py:parallel']",
    )
    assert plain.stored("results/s").selected.tolist() == [6] * 4
    assert done.stderr == ""


def test_a_crash_or_a_hang_leaves_a_cluster_whole(cli, dask_cluster):
    write_config("segfault", "sleep", extra="timeout: 1")
    cli("run", "s.yaml", "--scheduler", dask_cluster.address, status=1)
    assert fits_with("error", "segfault") == fits_with("error", "sleep") == unlucky_fits()
    assert fits_with("error", "lasso") == set()
    assert [worker.poll() for worker in dask_cluster.workers] == [None, None]
