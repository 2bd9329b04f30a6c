"""Other locales, processors, interpreters and clusters than the developer's."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import simstudy

ROOT = Path(__file__).parents[2]


def test_redirected_output_is_utf_8_whatever_the_locale(cli, study):
    study(estimators=[{"kind": "oracle", "label": "café λ"}])
    assert "café λ" in cli("summary", "study", env={"PYTHONIOENCODING": "cp1252"}).stdout


def test_running_out_of_memory_is_named():
    program = (
        "import simstudy.cli.main as m\ndef app(**_): raise MemoryError\nm.app = app\nm.main()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: out of memory\n")


def test_unlike_builds_of_the_kernels_are_cached_apart():
    settings = [
        {},
        {"NUMBA_BOUNDSCHECK": "1"},
        {"NUMBA_CPU_FEATURES": "+sse2"},
        {"NUMBA_CPU_NAME": "generic"},
    ]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    for setting in settings:
        command = [sys.executable, "-c", "import simstudy.kernels.jit"]
        subprocess.run(command, env=plain | setting | {"NUMBA_CACHE_DIR": "cache"}, check=True)
    assert len(os.listdir("cache")) == len(settings)


FAKE_PYTHON = """#!/bin/sh
echo "{name} $*" >> "$LOG"
case "$*" in
  -c*) echo {name} ;;
  "-m venv"*) mkdir -p .venv/bin && cp "$0" .venv/bin/python ;;
  *requirements.lock*) exit $LOCK_STATUS ;;
esac
"""


@pytest.fixture
def make():
    """Runs the Makefile on stand-ins for Python, and returns the commands that they were given."""
    if not shutil.which("make") or os.name == "nt":
        pytest.skip("needs make and a shell")
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, name)
    for name in ("first", "second"):
        Path(name).write_text(FAKE_PYTHON.format(name=name))
        Path(name).chmod(0o755)

    def run(*arguments, lock_status=0):
        Path("log").write_text("")
        environment = {"PATH": os.environ["PATH"], "LOG": "log", "LOCK_STATUS": str(lock_status)}
        subprocess.run(["make", *arguments], env=environment, check=True, capture_output=True)
        return Path("log").read_text()

    return run


def test_make_uses_the_interpreter_that_it_is_given(make):
    assert "first -m simstudy reproduce" in make("PYTHON=./first")
    assert "second -m simstudy reproduce" in make("PYTHON=./second")
    for arguments in (["PYTHON=./second"], []):
        assert "pip" not in make(*arguments)


def test_make_falls_back_where_the_locked_versions_have_no_wheels(make):
    installs = [
        line for line in make("PYTHON=./first", lock_status=1).splitlines() if "pip" in line
    ]
    assert ["requirements.lock" in line for line in installs] == [True, False]
    assert all("--only-binary" in line for line in installs)


def test_a_long_run_makes_an_adaptive_cluster_grow(dask_cluster):
    from distributed import Client

    def slow(X, y):
        time.sleep(0.2)
        return X[0]

    config = {"n": 9, "p": 5, "replications": 2500, "estimators": [slow]}
    with Client(dask_cluster.address) as client, ThreadPoolExecutor(1) as thread:
        run = thread.submit(
            simstudy.run, config, scheduler=dask_cluster.address, quiet=True, max_time=10
        )
        wanted = 0
        while not run.done() and wanted <= 2:
            wanted = client.sync(client.scheduler.adaptive_target)
            time.sleep(0.2)
        assert run.result().outcome.stopped_early
    assert wanted > 2


def test_a_terminal_gets_a_progress_bar_that_is_cleared_at_the_end():
    pty = pytest.importorskip("pty")
    Path("slow.py").write_text(
        "import time\ndef estimate(X, y):\n    time.sleep(0.02)\n    return X[0]\n"
    )
    Path("[a] b.yaml").write_text(
        "{n: 9, p: 5, replications: 100, estimators: ['slow.py:estimate']}"
    )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "simstudy", "run", "[a] b.yaml", "--jobs", "1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.PIPE, env=environment) as run:
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                screen += chunk
        assert b"\x1b" not in run.stdout.read()
    os.close(ours)
    bar, _, after = screen.decode().rpartition("\x1b[2K")
    assert len(set(re.findall(r"\[a\] b .*?(\d+)%.*? left", bar))) > 1
    assert after.startswith("[a] b: 100 rows computed")


def test_a_worker_ends_with_its_parent_without_the_help_of_linux():
    """On Windows a dead parent's id stays the same, so only the pipe can tell."""
    Path("parent.py").write_text(
        "import os, signal, time\n"
        "from simstudy.runner.workers import start_up\n"
        "from multiprocessing import Pipe\n"
        "ours, theirs = Pipe()\n"
        "if os.fork():\n    os.kill(os.getpid(), signal.SIGKILL)\n"
        "ours.close(), os.setpgid(0, 0)\n"
        "start_up.sys.platform, os.getppid = 'darwin', lambda: 1234\n"
        "start_up._end_with_parent(theirs)\n"
        "time.sleep(600)\n"
    )
    # This returns only once no process holds the output open.
    done = subprocess.run([sys.executable, "parent.py"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-9, b"")
