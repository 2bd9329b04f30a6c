"""The report as a reader meets it: on a screen, on a phone, on paper, and after Back."""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from browser import CHROMIUM, browser_tab
from matplotlib.image import imread
from numpy.testing import assert_allclose

import simstudy
from simstudy.figures.report import table as report_table
from simstudy.figures.report.quantiles import LEVELS

pytestmark = pytest.mark.skipif(not (CHROMIUM and shutil.which("sh")), reason="needs Chromium")

LABELS = ["<b>a&b</b>", "50%_x", "$x", "=1+1", r"$\frac$ [é] λ 漢", "_a|b", "</script>"]
SIGNALS = [0.5, 1, 2, 3, 4, 5, 6, 7, 10]
ROWS = 2 * len(SIGNALS) * (len(LABELS) + 1)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def fails(X, y):
        raise ValueError("<img src=x onerror=alert(1)>")

    config = {
        "title": LABELS[0],
        "n": 30,
        "p": 10,
        "C": SIGNALS,
        "cases": [{"label": "@case"}, {"label": "[$b$]", "n": 20}],
        "estimators": [{"kind": "lasso", "label": label} for label in LABELS] + [fails],
        "diagnostics": ["c1"],
        "figures": [{"measures": "risk", "where": {"case": "@case"}}],
        "claims": [
            {"says": f"{LABELS[0]} {'long ' * 30}end{number}", "measure": "c1", "above": 0}
            for number in range(15)
        ],
    }
    with contextlib.chdir(tmp_path_factory.mktemp("study")):
        made = simstudy.run(config, reps=6, results=Path.cwd(), jobs=1, quiet=True)
        made.report()
    return made


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(browser, results):
    browser.resize(1200, 800)
    browser.open(shutil.copy(results.path / "report.html", "report.html"))
    yield browser
    assert browser.errors == []


def table(tab):
    """Its columns, by their headings."""
    rows = tab.value(
        "[...document.querySelector('#estimates').rows]"
        ".map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return {heading: cells for heading, *cells in zip(*rows, strict=True)}


def enter(tab, selector, value):
    event = "change" if selector.startswith("select") else "input"
    tab.value(
        f"{{ const control = document.querySelector('{selector}');"
        f"control.value = {json.dumps(value)}; control.dispatchEvent(new Event('{event}')); }}"
    )


def sort_by(tab, heading):
    buttons = "[...document.querySelectorAll('#estimates th button')]"
    tab.value(f"{buttons}.find((button) => button.textContent === '{heading}').click()")


def test_it_is_one_file_and_labels_stay_text(tab):
    page = Path("report.html").read_text(encoding="utf-8")
    assert not re.search(r"(?:href|src|srcset)=\"(?!#|data:)", page)
    assert tab.value("document.querySelector('h1').textContent") == LABELS[0]
    assert tab.value("document.querySelectorAll('b, img[src]').length") == 0
    assert tab.value("[...document.images].map((image) => image.naturalWidth > 0)") == [True]
    assert table(tab)["estimator"][:8] == [*LABELS, "fails"]
    assert "<img src=x" in tab.value("document.querySelector('#failures').innerText")


def test_sorting_filtering_and_searching(tab):
    assert len(table(tab)["C"]) == 50
    tab.value("document.querySelector('#more').click()")
    sort_by(tab, "C"), sort_by(tab, "C")
    assert list(map(float, table(tab)["C"])) == sorted(SIGNALS * 16, reverse=True)
    enter(tab, "select[name=estimator]", "$x")
    assert table(tab)["estimator"] == ["$x"] * 18
    enter(tab, "input", "@CASE")
    assert table(tab)["case"] == ["@case"] * 9
    sort_by(tab, "50%")
    medians = list(map(float, table(tab)["50%"]))
    assert medians == sorted(medians)


@pytest.mark.parametrize("packed", [False, True])
def test_the_numbers_are_the_stored_rows(tab, results, monkeypatch, packed):
    if packed:
        monkeypatch.setattr(report_table, "_MOST_PLAIN_BYTES", 0)
        tab.open(results.report("packed.html"))
        tab.wait_for("document.querySelector('#count').textContent")
    fits = results.replications.query("estimator == '$x'")
    for measure, label, rows in (("risk", "$x", fits), ("c1", "(none)", results.diagnostics)):
        enter(tab, "select[name=measure]", measure)
        enter(tab, "select[name=estimator]", label)
        seen = table(tab)
        assert len(seen["C"]) == 18
        for place, (case, signal) in enumerate(zip(seen["case"], seen["C"], strict=True)):
            values = rows[(rows.case == case) & (float(signal) == rows.C)][measure]
            quantiles = [float(seen[f"{level:.0%}"][place]) for level in LEVELS]
            assert_allclose(quantiles, np.quantile(values, LEVELS), rtol=5e-3)
            estimate = float(seen["estimate"][place].split()[0])
            assert abs(estimate - values.mean()) <= values.sem() / 19  # Its last digit


def test_a_phone_shows_each_number_with_no_scrolling_sideways(tab):
    tab.resize(340, 640, is_phone=True)
    assert tab.value("document.documentElement.scrollWidth") == 340
    edges = tab.value(
        "[...document.querySelector('#estimates tbody tr').cells]"
        ".map((cell) => cell.getBoundingClientRect()).map((box) => [box.left, box.right])"
    )
    assert len(edges) == len(table(tab))
    assert all(0 <= left < right <= 340 for left, right in edges)


def test_after_back_the_filters_and_the_table_agree(tab):
    def state():
        controls = "[...document.querySelector('#filters').elements].map((one) => one.value)"
        return tab.value(controls), table(tab)

    enter(tab, "select[name=estimator]", "$x")
    tab.value("document.querySelector('nav a').click()")
    enter(tab, "select[name=measure]", "selected")
    enter(tab, "input", "@case")
    sort_by(tab, "estimate")
    before = state()
    assert before[1]["estimator"] == ["$x"] * 9

    tab.go_back()
    tab.wait_for("!location.hash")
    assert state() == before

    Path("other.html").write_text("<p>Elsewhere</p>")
    tab.open("other.html")
    tab.go_back()
    tab.wait_for("document.querySelector('#estimates')")
    assert state() == before


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_print_has_every_row_with_headings_the_spread_and_the_whole_config(tab):
    tab.print_to("report.pdf")
    subprocess.run(["pdftotext", "-layout", "report.pdf"], check=True)
    pages = Path("report.txt").read_text(encoding="utf-8").split("\f")
    row = re.compile(r"^\s*(?:@case|\[\$b\$\]) +[\d.]+ .* [06] +[06]\b", re.MULTILINE)
    with_rows = [number for number, page in enumerate(pages) if row.search(page)]
    assert sum(len(row.findall(page)) for page in pages) == ROWS
    assert len(with_rows) > 2
    for number in with_rows:
        assert re.search("case +C +estimator +risk .* 5% .* 95% +spread", pages[number])

    printed = "".join(re.sub(r"\d+\s*$", "", page) for page in pages)  # Without page numbers
    config = tab.value("document.querySelector('#config').textContent")
    long_lines = config[config.index("claims:") :]
    assert "".join(long_lines.split()) in "".join(printed.split())

    number = str(with_rows[1] + 1)
    command = ["pdftoppm", "-png", "-r", "60", "-singlefile", "-f", number, "report.pdf", "page"]
    subprocess.run(command, check=True)
    red, _, blue = imread("page.png")[..., :3].T
    assert (blue - red > 0.1).any(axis=0).mean() > 0.2  # Only the boxes are blue.
    assert len(table(tab)["C"]) == 50


def test_infinite_lengths_show_and_sort_last(tab, study):
    def with_limits(X, y, width):
        ends = np.full(X.shape[1], width or np.inf)
        return {"coef": np.zeros(X.shape[1]), "lower": -ends, "upper": ends}

    estimators = [{"kind": with_limits, "width": [10, 0, 1]}]
    figures = [{"measures": "risk"}]
    tab.open(study(estimators=estimators, measures=["interval_length"], figures=figures).report())
    sort_by(tab, "estimate")
    seen = table(tab)
    assert [text.split()[0] for text in seen["estimate"]] == seen["50%"] == ["2", "20", "inf"]
    assert "share of the intervals" in tab.value("document.querySelector('#measures').innerText")
