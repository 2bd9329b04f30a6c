"""Nothing stored is lost, counted twice, or taken from another study."""

import errno
import os
import shlex
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from programs import start, wait_for

import simstudy
from simstudy import InputError

GOOD = "import os, time\ndef estimate(X, y):\n    time.sleep(float(os.environ.get('DAWDLE', 0)))\n    return X[0]\n"


def parts(folder="results/study"):
    return sorted(Path(folder).glob("*/part-*.parquet"))


@pytest.mark.parametrize("option", [{"fresh": True}, {"redo": "mine"}])
@pytest.mark.parametrize("others", [[], ["lasso"]])
def test_nothing_is_deleted_until_the_new_code_has_given_a_row(study, option, others):
    estimators = [*others, {"kind": "mine.py:estimate", "label": "mine"}]
    Path("mine.py").write_text(GOOD)
    before = plain.stored(study(estimators=estimators).path)
    Path("mine.py").write_text("def estimate(X, y):\n    import not_installed\n")
    with pytest.raises(
        simstudy.SimstudyError, match="(?s)nothing in .* was deleted.*not_installed"
    ):
        study(option, estimators=estimators)
    pd.testing.assert_frame_equal(plain.stored("results/study"), before)
    Path("mine.py").write_text(GOOD)
    assert study(estimators=estimators).outcome.computed == 0


def test_fresh_with_no_time_still_clears_the_folder_for_shards(study):
    study()
    assert study({"fresh": True, "max_time": 0}, seed=1).outcome.stopped_early
    assert parts() == []


@pytest.mark.parametrize("deleting", [["--fresh"], ["--redo", "mine"]])
def test_a_stopped_run_prints_a_command_that_resumes(cli, deleting):
    Path("mine.py").write_text(GOOD)
    Path("my study.yaml").write_text(
        "{n: 9, p: 5, estimators: [{kind: 'mine.py:estimate', label: mine}]}"
    )
    old = set(parts(simstudy.run("my study.yaml", reps=3, jobs=1, quiet=True).path))
    run = start(
        "simstudy",
        "run",
        "my study.yaml",
        "--reps",
        300,
        "--set",
        "title=a b",
        *deleting,
        DAWDLE="0.1",
    )
    wait_for(lambda: set(parts("results/my study")) - old)
    run.send_signal(signal.SIGINT)
    command = shlex.split(run.communicate(timeout=60)[1].splitlines()[-1])
    saved = set(parts("results/my study"))
    cli(*command[1:])
    assert saved < set(parts("results/my study"))
    assert len(plain.stored("results/my study")) == 300


@pytest.mark.parametrize(
    "name", ["summary.csv", "report.html", "claims.csv", "scenarios.csv", "study.json"]
)
@pytest.mark.parametrize("fresh", [False, True])
def test_a_users_own_files_are_never_overwritten(study, name, fresh):
    other = study(name="other").path
    mine = Path("results/study", name)
    mine.parent.mkdir()
    mine.write_text('{"my": "own work"}')
    for attempt in (lambda: study({"fresh": fresh}), lambda: simstudy.merge(mine.parent, [other])):
        with pytest.raises(InputError, match=f"not a results folder, and its {name}"):
            attempt()
    assert (os.listdir(mine.parent), mine.read_text()) == ([name], '{"my": "own work"}')


def test_a_folder_with_only_its_committed_summary_and_claims_runs(study):
    results = study(name="other")
    results.check()
    shutil.copytree(
        results.path,
        "results/study",
        ignore=shutil.ignore_patterns("*.json", "*.npz", "rep*", "sce*", ".*"),
    )
    assert sorted(os.listdir("results/study")) == ["claims.csv", "summary.csv"]
    assert study().complete


def test_rows_that_two_copies_both_added_count_once(study):
    settings = {"diagnostics": ["c1"], "figures": [{"kind": "paths"}]}
    study(**settings)
    shutil.copytree("results", "copy")
    shutil.rmtree("copy/study/paths")
    study(**settings, replications=40)
    expected = study({"results": "copy"}, **settings, replications=40)
    shutil.copytree("copy", "results", dirs_exist_ok=True)
    results = simstudy.load("study")
    pd.testing.assert_frame_equal(results.summary, expected.summary)
    pd.testing.assert_frame_equal(results.replications, expected.replications)
    plain.assert_same_bits(study(**settings, replications=40).path, expected.path)
    assert len(pd.read_parquet("results/study/paths")) == len(pd.read_parquet("copy/study/paths"))


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"estimators": [{"kind": "oracle", "label": "lasso"}]}]
)
def test_a_part_from_another_study_is_refused(study, change):
    study(replications=3)
    stranger = parts(study(name="other", **change).path)[0]
    shutil.copy(stranger, "results/study/replications")
    for attempt in (lambda: simstudy.load("study").summary, study):
        with pytest.raises(InputError, match=f"{stranger.name} belongs to another study"):
            attempt()


def test_no_flipped_bit_goes_unnoticed(study):
    (part,) = parts(study(estimators=["lasso"], replications=1).path)
    whole, rng = part.read_bytes(), np.random.default_rng(0)
    for bit in rng.choice(8 * len(whole), 150, replace=False):
        harmed = bytearray(whole)
        harmed[bit // 8] ^= 1 << bit % 8
        part.write_bytes(harmed)
        assert "damaged" in " ".join(simstudy.load("study").caveats())


def test_a_tables_folder_holds_only_its_parts(study):
    """Not every Parquet reader skips hidden files."""
    results = study(replications=40)
    parts()[0].write_bytes(b"not Parquet")
    (results.path / "replications/.part-00000000-0.parquet.damaged").write_bytes(b"from format 1")
    study(replications=40)
    assert sorted((results.path / "replications").iterdir()) == parts()
    assert len(list((results.path / "damaged").iterdir())) == 2


NO_FLOCK = f"""
import fcntl, socket, sys, time
def flock(*_):
    raise OSError({errno.ENOSYS}, "Function not implemented")
fcntl.flock, socket.gethostname = flock, lambda: sys.argv[1]
import simstudy.store.locks as locks
from pathlib import Path
locks.LEASE_SECONDS = 3.0
with locks.Writer(Path("study")) as writer, writer.turn() if sys.argv[2] == "in turn" else memoryview(b""):
    Path(sys.argv[1]).touch()
    time.sleep(600 * (sys.argv[2] != "briefly"))
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows always has locks")
def test_without_flock_a_live_run_is_respected_and_a_dead_one_is_not():
    Path("node.py").write_text(NO_FLOCK)
    for killed in ("working", "in turn"):
        holder = start("node", "first", killed)
        try:
            wait_for(Path("first").exists)
            if killed == "working":
                assert (
                    "in use by another run"
                    in start("node", "second", "briefly").communicate(timeout=30)[1]
                )
        finally:
            holder.kill(), holder.communicate()
        successor = start("node", "third", "briefly")
        assert (successor.communicate(timeout=30)[1], successor.returncode) == ("", 0)
        Path("first").unlink()
