"""The commands, as a user types them."""

import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
import typer.main

import simstudy
from simstudy.cli.main import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(cli, name):
    assert f"  simstudy {name}" in cli(name, "--help").stdout.partition("Example")[2]


def test_version(cli):
    assert cli("--version").stdout == f"simstudy {simstudy.__version__}\n"


def test_init_never_overwrites_and_a_copy_keeps_its_figures_apart(cli):
    cli("init", "copy", "--from", "yy-noise")
    assert "exists already" in cli("init", "copy", status=2).stderr
    assert [path.name for path in simstudy.run("copy", reps=2, jobs=1).plot(formats="png")] == [
        "copy-yy-figure2.png"
    ]


def test_summary_formats_and_filters(cli, study):
    results = study(
        C=[0.5, 1, 2], estimators=["lasso", {"kind": "post_t_lasso", "threshold": [1, 2]}]
    )
    assert (
        cli("summary", "study", "--format", "csv").stdout
        == (results.path / "summary.csv").read_text()
    )
    where = ["--where", "C=0.5,2", "--where", "estimator=post_t_lasso(threshold=2)"]
    rows = pd.read_csv(
        io.StringIO(
            cli("summary", results.path, "--format", "csv", "--measure", "risk,bias", *where).stdout
        )
    )
    assert rows[["C", "measure"]].to_numpy().tolist() == [
        [0.5, "risk"],
        [2, "risk"],
        [0.5, "bias"],
        [2, "bias"],
    ]
    assert len(cli("summary", "study", "--measure", "risk").stdout.splitlines()) == 2 + 3


def test_fit_prints_the_apis_answer(cli):
    X, y = plain.problem(0, 60, 6)
    pd.DataFrame(X, columns=list("abcdef")).assign(Wage=y).to_csv("t.csv", sep=";", decimal=",")
    arguments = (
        "fit",
        "t.csv",
        "--response",
        "wage",
        "--estimator",
        "post_double_selection",
        "--set",
        "target=b",
    )
    expected = simstudy.fit(X, y, "post_double_selection", target=1)
    found = json.loads(cli(*arguments, "--format", "json").stdout)["post_double_selection"]
    assert (found["coef"]["b"], found["se"]["b"]) == pytest.approx(
        (expected.coef[1], expected.se[1])
    )
    table = pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv").stdout), index_col=0)
    np.testing.assert_allclose(table.post_double_selection[list("abcdef")], expected.coef)
    assert f"{expected.coef[1]:.7g}" in cli(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run bc-toeplits", "did you mean 'bc-toeplitz'"),
        ("run bc-toeplitz --set design.roh=1", "--set design.roh=1: .*did you mean 'rho'"),
        ("run bc-toeplitz --set n", "KEY=VALUE"),
        ("run bc-toeplitz --reps 0", "--reps"),
        ("run bc-toeplitz --jobs 0", "--jobs"),
        ("run bc-toeplitz --shard 0/3", "I from 1 to N"),
        ("run bc-toeplitz --max-time soon", "such as 90s"),
        ("run bc-toeplitz --until rsk=0.1", "did you mean 'risk'"),
        ("run bc-toeplitz --redo laso", "did you mean 'lasso'"),
        ("run bc-toeplitz bc-toeplitz", "two studies are named"),
        ("plot", "no results yet"),
        ("summary nothing", "unknown study"),
        ("fit none.csv --response y", "cannot read none.csv"),
        ("list lasoo", "did you mean 'lasso'"),
        ("init a/../..", "cannot name a file"),
    ],
)
def test_bad_input_exits_2_with_a_message_and_writes_nothing(cli, arguments, message):
    done = cli(*arguments.split(), status=2)
    assert pd.Series(done.stderr).str.contains(message).item()
    assert (done.stdout, os.listdir()) == ("", [])


def test_it_runs_where_no_cache_can_be_written(cli):
    Path("a file").touch()
    Path("s.yaml").write_text("{n: 9, p: 6, replications: 2, estimators: [], diagnostics: [c1]}")
    done = cli("run", "s.yaml", "--jobs", 1, env={"NUMBA_CACHE_DIR": str(Path("a file").resolve())})
    assert "Set NUMBA_CACHE_DIR" in done.stderr
    assert simstudy.load("s").complete


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_name_that_the_locale_cannot_encode_is_refused(cli):
    Path("s.yaml").write_text("{name: café, n: 9, p: 6}", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "café' cannot name a file" in cli("run", "s.yaml", status=2, env=ascii_only).stderr
    assert os.listdir() == ["s.yaml"]
