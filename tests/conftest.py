import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from programs import local_dask_cluster

import simstudy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# So that the programs which tests start can import `without_fork`
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)])
)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts where a new user does, in a path with a space and an accent."""
    folder = tmp_path / "mes études"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def data_file():
    def find(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"{name} belongs to others and is not in this repository")
        return SHARED_DATA / name

    return find


@pytest.fixture
def study():
    """Runs a small study in this process; the arguments replace its settings."""

    def run(options=None, **settings):
        config = {"n": 40, "p": 30, "replications": 6} | settings
        config = {key: value for key, value in config.items() if value is not None}
        return simstudy.run(config, **{"jobs": 1, "quiet": True} | (options or {}))

    return run


@pytest.fixture
def dask_cluster(tmp_path):
    """Its workers share no folder with the test, and are killed by a file at $BOMB."""
    pytest.importorskip("distributed")
    with local_dask_cluster(tmp_path, BOMB=str(tmp_path / "bomb")) as cluster:
        yield cluster


@pytest.fixture
def cli():
    """Runs the real program, and checks its exit status and that it shows no traceback."""

    def run(*arguments, status=0, traceback=False, program="simstudy", **keywords):
        command = [sys.executable, "-m", program, *map(str, arguments)]
        environment = os.environ | {"PYTHONUTF8": "1"} | keywords.pop("env", {})
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=200, env=environment, **keywords
        )
        assert done.returncode == status, done.stderr
        assert ("Traceback" in done.stderr) == traceback, done.stderr
        return done

    return run
