"""A study with no `figures:` gets readable ones, and is told what they leave out."""

import numpy as np

from simstudy.figures.drawing import drawn_figures
from simstudy.figures.figure_list import figures_of, left_out_notes
from simstudy.figures.style import styled


def canvases(results):
    with styled():
        return [canvas for _, canvas in drawn_figures(results._source())]


def signed_error(coef, theta):
    return float((coef - theta).sum())


def never_known(coef):
    return np.nan


def broken(X, y):
    raise ValueError("no fit")


def test_rows_share_a_scale_and_names_are_readable(study):
    own = [{"kind": "lasso", "label": "my_lasso"}, {"kind": "ols", "label": "ols"}]
    estimators = [{"kind": "post_t_lasso", "threshold": [1, 2]}, *own, broken]
    results = study(C=[1, 2, 9], sigma=[1, 5], estimators=estimators, measures=["target_error"])
    (canvas,) = canvases(results)
    for left, right in zip(canvas.axes[::2], canvas.axes[1::2], strict=True):
        assert left.get_ylim() == right.get_ylim()
        low, high = left.get_ylim()
        for line in (*left.lines, *right.lines):
            assert low <= min(line.get_ydata()) <= max(line.get_ydata()) <= high
    assert (canvas.axes[0].get_ylabel(), canvas.axes[0].get_yscale()) == (
        "Error in the target",
        "linear",
    )
    assert [text.get_text() for text in canvas.legends[0].texts] == [
        "Post-t lasso (threshold = 1)",
        "Post-t lasso (threshold = 2)",
        "my_lasso",
        "ols",
    ]
    assert "No values for" in canvas.texts[-1].get_text()
    assert "broken" in canvas.texts[-1].get_text()


def test_every_measure_that_is_asked_for_is_drawn_or_named(study):
    measures = [signed_error, never_known, "f1", "fdp", "power", "pve", "l2_error"]
    claims = [{"says": "so", "measure": "median(risk)", "above": 0}]
    results = study(estimators=["lasso"], measures=measures, diagnostics=["c1"], claims=claims)
    source = results._source()
    shown = [name for figure in figures_of(source) for name in figure.measures]
    assert shown[:8] == [
        "signed_error",
        "f1",
        "fdp",
        "power",
        "pve",
        "l2_error",
        "c1",
        "median(risk)",
    ]
    (note,) = left_out_notes(source)
    assert "never_known" in note


def test_figures_past_the_limit_are_named_and_can_be_drawn(study):
    cases = [{"label": f"k{number}", "C": [1, 2]} for number in range(50)]
    results = study(n=10, p=6, replications=2, cases=cases, estimators=["ols", "oracle"])
    (note,) = left_out_notes(results._source())
    assert "48 of 50" in note
    assert "study-50-k49" in note
    assert [path.name for path in results.plot(formats="svg", only="study-50-k49")] == [
        "study-50-k49.svg"
    ]


def test_a_figure_with_nothing_to_show_is_named(study, capsys):
    results = study(estimators=["lasso"], figures=[{"name": "empty", "where": {"n": 7}}])
    assert results.plot() == []
    assert "empty" in capsys.readouterr().err


def test_a_gap_that_all_estimators_have_is_put_down_to_the_measure(study):
    (canvas,) = canvases(study(C=[0, 1, 2], estimators=["lasso", "oracle"], measures=["power"]))
    assert canvas.texts[-1].get_text() == "No values in some scenarios: Power."
