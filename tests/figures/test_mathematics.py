"""With `math: true`, a figure's own words may have formulas. All other text stays text."""

import shutil
import subprocess
from pathlib import Path

import pytest

import simstudy
from simstudy.figures.drawing import drawn_figures, rendered
from simstudy.figures.style import styled


def test_formulas_are_set_and_other_dollars_are_not(study):
    labels = {"lasso": r"$\ell_1$", "C": r"$\gamma$"}
    figure = {"math": True, "title": r"$\beta$ at \$5", "labels": labels, "measures": "risk"}
    cases = [{"label": r"$\frac$", "C": 1}, {"label": "b", "C": 2}]
    figures = [figure | {"columns": ["case", "C"], "where": {"C": 1}}]
    estimators = ["lasso", {"kind": "oracle", "label": r"$\xi$"}]
    results = study(cases=cases, estimators=estimators, figures=figures)
    with styled():
        ((_, canvas),) = drawn_figures(results._source())
        picture = rendered(canvas, "svg").decode()
    # An SVG names each glyph that it uses. Only a formula has italic ones.
    assert "DejaVuSans-Oblique" in picture
    assert [tick.get_text() for tick in canvas.axes[0].get_xticklabels()] == [
        r"$\ell_1$",
        r"\$\xi\$",
    ]
    assert canvas.axes[0].get_title() == r"\$\frac\$, $\gamma$ = 1"
    assert canvas.get_suptitle() == r"$\beta$ at \$5"


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        (r"'$\sigmaa$'", r"Unknown symbol: \\sigmaa"),
        (r"'$\frac$'", "frac"),
        ("'$x^{2$'", "cannot set"),
        ("'costs $5'", "without its partner"),
        (r'"$\theta$"', "single quotes"),
    ],
)
def test_bad_mathematics_is_refused_with_its_line(title, cause):
    Path("s.yaml").write_text(f"n: 20\np: 8\nfigures:\n  - math: true\n    title: {title}\n")
    with pytest.raises(simstudy.InputError, match=rf"s\.yaml.*5.*{cause}"):
        simstudy.run("s.yaml", jobs=1)
    assert not Path("results").exists()


def test_a_tables_files_have_the_formula(study):
    formula = r"$\ell_1 λ \text{ 5% \stop}$"
    figure = {
        "kind": "table",
        "measures": "risk",
        "math": True,
        "labels": {"lasso": f"{formula} & a_b"},
    }
    study(estimators=["lasso"], figures=[figure]).plot(formats="svg")
    assert f"{formula} & a_b" in Path("figures/study.csv").read_text(encoding="utf-8")
    table = Path("figures/study.tex").read_text(encoding="utf-8")
    assert r"$\ell_1 " in table
    assert r"\stop" not in table
    if shutil.which("pdflatex"):
        preamble = r"\documentclass{article}\usepackage{booktabs}"
        Path("t.tex").write_text(rf"{preamble}\begin{{document}}{table}\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "t.tex"]
        subprocess.run(command, check=True, capture_output=True, timeout=100)
