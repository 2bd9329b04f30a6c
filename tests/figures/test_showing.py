"""Figures and tables, with labels that must stay text everywhere."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy.config.bundled import bundled_studies
from simstudy.figures.drawing import drawn_figures
from simstudy.figures.lasso_paths import right_stretches
from simstudy.figures.style import styled
from simstudy.store.files import csv_text

LABELS = ["<b>a&b</b>", "50%_x", "$x", "=1+1", r"$\frac$ [é] λ 漢", "_a|b", "</script>"]


def canvases(results):
    with styled():
        return {figure.name: canvas for figure, canvas in drawn_figures(results._source())}


@pytest.fixture
def awkward(study):
    def fails(X, y):
        raise ValueError("<img src=x onerror=alert(1)>")

    estimators = [{"kind": "lasso", "label": label} for label in LABELS] + [fails]
    claims = [{"says": LABELS[0], "measure": "risk", "estimator": "=1+1", "above": 0}]
    cases = [{"label": "@case"}, {"label": "[$b$]", "C": [2, 10]}]
    return study(title=LABELS[0], C=[0.5, 1], cases=cases, estimators=estimators, claims=claims)


def test_curves_show_the_summary():
    results = simstudy.run("bc-equicorrelated", reps=5, jobs=1, quiet=True)
    drawn = canvases(results)
    assert [len(drawn[name].axes) for name in ("bc-figure1", "bc-figure4")] == [1, 6]
    assert len(drawn["bc-figure4"].legends) == 1
    panels = [
        (measure, model)
        for measure in ("selected", "bias", "risk")
        for model in ("parametric", "nonparametric")
    ]
    for axes, (measure, model) in zip(drawn["bc-figure4"].axes, panels, strict=True):
        rows = results.summary[
            (results.summary.measure == measure) & (results.summary.model == model)
        ]
        for line, estimator in zip(axes.lines, results.manifest.estimators, strict=True):
            assert_allclose(line.get_xydata(), rows[rows.estimator == estimator][["C", "estimate"]])
        assert len({(line.get_color(), line.get_marker()) for line in axes.lines}) == 5
        assert (axes.get_yscale() == "linear") == (measure != "risk")


@pytest.mark.parametrize("name", sorted(set(bundled_studies()) - {"bc-equicorrelated"}))
def test_every_bundled_figure_has_something_in_every_panel(name):
    results = simstudy.run(name, reps=2, jobs=1, quiet=True)
    drawn = canvases(results)
    assert list(drawn) == [figure["name"] for figure in results.manifest.figures]
    for figure in results.manifest.figures:
        filled = [axes.has_data() for axes in drawn[figure["name"]].axes]
        # Two replications may never select a zip's target, which then has no interval.
        assert any(filled) if figure.get("kind") == "zip" else all(filled)


def test_the_stored_path_is_the_first_data_sets_and_the_shading_is_right():
    results = simstudy.run("yy-examples", reps=3, jobs=1, quiet=True)
    stored = pd.read_parquet(results.path / "paths")
    for row in results.diagnostics.query("replication == 0").itertuples():
        X, y, _, theta = results.data(row.scenario, 0)
        path = simstudy.lasso_path(X, y)
        assert_allclose(stored[stored.scenario == row.scenario].lam, path.lams)
        stretches = right_stretches(path.lams, path.coefs, theta)
        assert bool(stretches) == row.recoverable
        for ends in stretches:
            inside = simstudy.fit(X, y, "lasso", penalty={"kind": "fixed", "value": np.mean(ends)})
            assert (np.sign(inside.coef) == np.sign(theta)).all()


@pytest.mark.parametrize(
    ("settings", "count", "xlabel"),
    [
        ({}, 1, ""),
        ({"design": ["isotropic", "toeplitz"]}, 1, "Design"),
        ({"n": [20, 40, 80], "sigma": [1, 2]}, 1, "Sample size n"),
        ({"C": [1, 2, 3, 4], "sigma": [1, 2, 3], "noise": ["t", "normal"]}, 3, "Signal strength C"),
        (
            {"C": [1, 2], "design": ["isotropic", {"kind": "toeplitz", "rho": [0.1, 0.2]}]},
            1,
            "Signal strength C",
        ),
        ({"let": {"t": [1, 2]}, "n": "20 * t", "estimators": [], "diagnostics": ["c1"]}, 1, "t"),
    ],
)
def test_a_config_with_no_figures_gets_sensible_ones(study, settings, count, xlabel):
    drawn = canvases(study(**settings))
    assert len(drawn) == count
    assert {canvas.axes[-1].get_xlabel() for canvas in drawn.values()} == {xlabel}


def test_cases_with_their_own_axes_get_their_own_figures(study):
    drawn = canvases(study(cases=[{"label": "a", "C": [1, 2]}, {"label": "b", "n": [20, 30]}]))
    assert [canvas.axes[-1].get_xlabel() for canvas in drawn.values()] == [
        "Signal strength C",
        "Sample size n",
    ]


def test_a_partial_study_says_so_on_its_figures(study):
    (canvas,) = canvases(study({"shard": "1/2"})).values()
    assert "Partial study: 50%" in canvas.get_suptitle()


def test_labels_stay_text_in_figures(awkward):
    png, pdf, svg = awkward.plot(formats="png,pdf,svg")
    assert png.read_bytes().startswith(b"\x89PNG")
    assert b"/Image" not in pdf.read_bytes().replace(b"/ImageB", b"").replace(
        b"/ImageC", b""
    ).replace(b"/ImageI", b"")
    drawn = html.unescape(svg.read_text(encoding="utf-8"))
    assert all(f"<!-- {label} -->" in drawn for label in LABELS)


def test_labels_stay_text_in_spreadsheets(awkward):
    awkward.export("rows.csv"), awkward.check()
    Path("wide.csv").write_text(awkward.table().csv(), encoding="utf-8")
    for path in ("rows.csv", "wide.csv", *awkward.path.glob("*.csv")):
        cells = pd.read_csv(path, dtype=str, header=None).stack().dropna()
        assert not cells.str.match("[=@]").any()
    assert "'=1+1" in set(pd.read_csv("rows.csv").estimator)
    assert set(LABELS) < set(awkward.summary.estimator)


def test_labels_stay_text_in_markdown(awkward):
    lines = awkward.table().markdown().splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in lines}) == 1
    assert r"\<b\>a\&b\</b\>" in lines[2]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_and_shows_the_labels(awkward):
    tables = awkward.table().latex() + "\n" + awkward.table("risk", against="$x").latex()
    preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=30in\pdfpageheight=30in"
    Path("t.tex").write_text(
        rf"{preamble}\begin{{document}}{tables}\end{{document}}", encoding="utf-8"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], check=True, capture_output=True, timeout=100
    )
    if shutil.which("pdftotext"):
        text = subprocess.run(
            ["pdftotext", "t.pdf", "-"], capture_output=True, encoding="utf-8"
        ).stdout
        assert all(label in text for label in ("<b>a&b</b>", "50%", "$x", "=1+1", "@case"))


def test_equal_values_of_different_kinds_keep_their_spelling_in_csv():
    assert csv_text([["value", 1, 1.0, True]]).split() == ["value", "1", "1.0", "True"]
