"""Whatever rests on a subset that is not proven best says so."""

import pytest

from simstudy.figures.drawing import drawn_figures
from simstudy.figures.style import styled


@pytest.fixture
def results(study):
    hasty = {"kind": "best_subset", "size": 6, "max_nodes": 1, "label": "hasty"}
    claims = [
        {"says": label, "measure": "risk", "estimator": label, "above": 0}
        for label in ("hasty", "lasso")
    ]
    figures = [{"name": "all"}, {"name": "lasso", "estimators": "lasso"}]
    return study(n=40, p=30, C=[0, 1], estimators=["lasso", hasty], claims=claims, figures=figures)


def test_tables_mark_its_cells(results):
    table = results.table("median(risk)")
    assert [[cell.endswith("†") for cell in row[1:]] for row in table.texts()] == [
        [False, True]
    ] * 2
    for text in (table.footnote(), table.markdown(), table.latex()):
        assert "not proven best" in text
    assert "†" not in table.latex()
    assert "hasty unproven" in table.csv()


def test_a_baseline_passes_its_doubt_on(results):
    assert "†" in results.table("risk", over="hasty").aligned()
    assert "†" not in results.table("risk", where={"estimator": "lasso"}).aligned()


def test_figures_verdicts_and_the_report_say_so(results):
    with styled():
        titles = {
            one.name: canvas.get_suptitle() for one, canvas in drawn_figures(results._source())
        }
    assert titles == {"all": "Some subsets are not proven best: hasty", "lasso": ""}
    assert ["not proven" in verdict.evidence for verdict in results.check()] == [True, False]
    assert "In 12 fits of hasty" in results.caveats()[0]
    assert "In 12 fits of hasty" in results.report().read_text(encoding="utf-8")
