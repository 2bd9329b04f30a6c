"""What a referee sees after `make`, and what it leaves in the checkout."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import simstudy
from simstudy.api.overview import overview
from simstudy.cli.verdict_layout import at_a_glance
from simstudy.config.papers import paper_studies

ROOT = Path(__file__).parents[2]
MARKS = {"yes": "holds", "part": "partly", "no": "fails", "?": "undecided"}
CELLS = re.compile(r"(?: +(?:yes|part|no|\?))+$")


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    options = ["--reps", "12", "--results", "results/r", "--figures", "figures/f"]
    done = subprocess.run(
        [sys.executable, "-m", "simstudy", "reproduce", *options],
        cwd=folder,
        env=os.environ | {"COLUMNS": "80"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    claims = pd.concat(map(pd.read_csv, folder.glob("results/r/*/claims.csv")))
    lines = done.stdout.splitlines()
    return SimpleNamespace(folder=folder, lines=lines, messages=done.stderr, claims=claims)


def marks_in(line):
    return cells[0].split() if (cells := CELLS.search(line)) else []


def git(*arguments, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    done = subprocess.run(
        ["git", *arguments], cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout


def test_every_figure_is_drawn_and_its_folder_named(reproduced):
    names = [f"bc-figure{i}" for i in (1, 2, 3, 4)]
    names += ["bc-known-sigma", "yy-figure1", "yy-figure2", "yy-table1"]
    expected = {f"{name}.{ending}" for name in names for ending in ("png", "pdf")}
    figures = reproduced.folder / "figures/f"
    assert {path.name for path in figures.glob("[!.]*")} == expected | {
        "yy-table1.csv",
        "yy-table1.tex",
    }
    assert (
        pd.read_csv(figures / "yy-table1.csv")["In the paper"].tolist()
        == ["succeeds"] * 6 + ["fails"] * 6
    )
    ending = " ".join(reproduced.lines[-3:])
    assert f"8 figures in {Path('figures/f')}" in ending
    assert "check --results" in ending


def test_it_all_fits_one_screen(reproduced):
    messages = [
        line for line in reproduced.messages.splitlines() if not re.search("%|Compiling", line)
    ]
    assert len(messages) == 1
    assert len(reproduced.lines) < 70
    assert max(map(len, reproduced.lines[:-1])) <= 80  # The last is a command, with a path.


def test_the_grid_and_the_tally_agree_with_claims_csv(reproduced):
    stored = Counter(reproduced.claims.verdict)
    assert Counter(MARKS[mark] for line in reproduced.lines for mark in marks_in(line)) == stored
    (tally,) = (line for line in reproduced.lines if "verdicts:" in line)
    expected = [stored.total(), *(stored[verdict] for verdict in MARKS.values())]
    assert list(map(int, re.findall(r"\d+", tally))) == expected


def test_a_row_is_followed_by_its_contradictions_just_if_it_holds_partly(reproduced):
    pairs = zip(reproduced.lines, reproduced.lines[1:], strict=False)
    rows = {
        ("part" in marks_in(row), "contradicted in" in below)
        for row, below in pairs
        if marks_in(row)
    }
    assert rows == {(True, True), (False, False)}


def test_a_cell_stands_under_its_own_design_and_beside_its_scope(reproduced):
    (row,) = (line for line in reproduced.lines if "over 10 variables" in line)
    columns = [heading.end() for heading in re.finditer("equi", reproduced.lines[1])]
    assert [mark.end() for mark in re.finditer(r"yes|part|no|\?", row)] == columns
    assert "C 0.5–2" in row


def test_the_findings_follow_the_numbers(reproduced, capsys):
    studies = [simstudy.load(name, reproduced.folder / "results/r") for name in paper_studies()]
    table = studies[-1]
    (claim,) = (claim for claim in table.manifest.claims if "headline" in claim)
    rates = table.summary.query(
        "measure == 'recoverable' and case in @claim['where']['case']"
    ).estimate
    claim |= {"less_than": [2], "headline": "Probabilities are below 2"}
    at_a_glance(overview(studies), "")
    text = " ".join(capsys.readouterr().out.split())
    assert '- True: "Probabilities are below 2". Supported in all 6 scenarios (row7–row12)' in text
    assert f"P(recoverable) is {rates.min():.3g}–{rates.max():.3g}." in text


def test_git_ignores_all_that_it_writes(reproduced):
    git("init", "--quiet", folder=reproduced.folder)
    shutil.copy(ROOT / ".gitignore", reproduced.folder)
    assert git("status", "--porcelain", folder=reproduced.folder) == "?? .gitignore\n"


def test_no_output_is_tracked():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a checkout")
    assert git("ls-files", "--cached", "--ignored", "--exclude-standard", folder=ROOT) == ""


@pytest.mark.skipif(not shutil.which("make") or os.name == "nt", reason="needs make and a shell")
def test_make_is_silent_and_only_its_pictures_target_touches_the_manual():
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, name)
    for name in (
        ".venv/ready",
        "figures/a.png",
        "figures/b.png",
        "docs/images/a.png",
        "docs/images/c.png",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)

    def pictures_after(*target):
        command = ["make", *target, "SIMSTUDY=true"]
        done = subprocess.run(
            command, env={"PATH": os.environ["PATH"]}, capture_output=True, check=True
        )
        assert done.stdout + done.stderr == b""
        return {path.name: path.read_text() for path in Path("docs/images").iterdir()}

    assert (
        pictures_after()
        == pictures_after("all")
        == {"a.png": "docs/images/a.png", "c.png": "docs/images/c.png"}
    )
    assert pictures_after("pictures") == {"a.png": "figures/a.png", "c.png": "docs/images/c.png"}
