"""Heat maps, histograms, boxes and reference lines show the stored numbers."""

import html
from pathlib import Path

import numpy as np
import pytest
from matplotlib.patches import StepPatch
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.figures.drawing import drawn_figures
from simstudy.figures.style import styled

PAIR = ["lasso", "post_lasso"]


def panels(results):
    with styled():
        ((_, canvas),) = drawn_figures(results._source())
    return [axes for axes in canvas.axes if axes.get_label() != "<colorbar>"]


def test_a_heat_map_has_each_estimate_in_its_cell_on_one_scale(study):
    figure = {"kind": "heatmap", "x": "n", "y": "C", "measures": "median(risk)"}
    results = study(C=[2, 0.5, 1], n=[40, 30], estimators=PAIR, figures=[figure])
    drawn = panels(results)
    assert [axes.get_title() for axes in drawn] == ["Lasso", "Post-lasso"]
    for axes, label in zip(drawn, PAIR, strict=True):
        rows = results.replications[results.replications.estimator == label]
        expected = rows.pivot_table("risk", "C", "n", aggfunc="median")
        assert_allclose(axes.collections[0].get_array(), expected)
        assert [tick.get_text() for tick in axes.get_xticklabels()] == ["30", "40"]
    assert drawn[0].collections[0].get_clim() == drawn[1].collections[0].get_clim()


def test_a_histogram_has_the_values_and_their_normal_curve(study):
    figure = {
        "kind": "histogram",
        "measures": "target_error",
        "normal": True,
        "reference": 0,
        "bins": 9,
    }
    results = study(
        estimators=["oracle"], measures=["target_error"], replications=80, figures=[figure]
    )
    (axes,) = panels(results)
    values = results.replications.target_error
    bars = next(patch for patch in axes.patches if isinstance(patch, StepPatch)).get_data()
    densities, edges = np.histogram(values, 9, density=True)
    assert_allclose(bars.values, densities)
    assert_allclose(bars.edges, edges)
    curve, reference = axes.lines
    assert_allclose(
        curve.get_ydata(), stats.norm.pdf(curve.get_xdata(), values.mean(), values.std())
    )
    assert list(reference.get_xdata()) == [0, 0]


def test_a_histogram_of_counts_has_a_bar_for_each_value(study):
    figure = {"kind": "histogram", "measures": "selected"}
    results = study(C=0.6, estimators=["lasso"], replications=60, figures=[figure])
    (axes,) = panels(results)
    shares = results.replications.selected.value_counts(normalize=True).sort_index()
    assert_allclose([bar.get_center()[0] for bar in axes.patches], shares.index, atol=1e-12)
    assert_allclose([bar.get_height() for bar in axes.patches], shares)


def test_a_histogram_counts_the_values_that_are_too_far_out_to_draw(study):
    def wild(X, y, rng):
        return {"coef": 0 * X[0], "value": rng.standard_cauchy()}

    figure = {"kind": "histogram", "measures": "value"}
    results = study(n=4, p=5, estimators=[wild], replications=300, figures=[figure])
    (axes,) = panels(results)
    edges = axes.patches[0].get_data().edges
    beyond = (~results.replications.value.between(edges[0], edges[-1])).sum()
    assert beyond > 0
    assert axes.texts[0].get_text() == f"{beyond} of 300 values lie beyond the bars"


def test_boxes_span_the_quartiles_of_the_ratios(study):
    figure = {"kind": "box", "x": "C", "over": "oracle"}
    results = study(C=[0.5, 1], estimators=[*PAIR, "oracle"], replications=30, figures=[figure])
    (axes,) = panels(results)
    risks = results.replications.pivot(
        index=["C", "replication"], columns="estimator", values="risk"
    )
    expected = [
        (risks[label] / risks.oracle)[C].quantile([0.25, 0.75]) for label in PAIR for C in (0.5, 1)
    ]
    heights = [box.get_path().vertices[:4, 1] for box in axes.patches]
    assert_allclose([(one.min(), one.max()) for one in heights], expected)
    assert list(axes.lines[-1].get_ydata()) == [1, 1]


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_reference_line_is_in_view_even_far_from_the_curves(study, scale):
    figure = {"panels": [{"measures": "risk", "reference": [1e-3, 50]}], "scale": scale}
    (axes,) = panels(study(C=[1, 2], figures=[figure]))
    assert [line.get_ydata()[0] for line in axes.lines[-2:]] == [1e-3, 50]
    assert axes.get_ylim()[0] < 1e-3 < 50 < axes.get_ylim()[1]


def test_a_medians_band_is_its_exact_interval(study):
    results = study(estimators=["lasso"], replications=30, figures=[{"measures": "median(risk)"}])
    (axes,) = panels(results)
    (bar,) = axes.collections[0].get_segments()
    assert_allclose(bar[:, 1], stats.quantile_test(results.replications.risk).confidence_interval())


def test_labels_stay_text_and_the_report_has_every_kind(study):
    label, case = r"$\frac$ <b>", "$x_1 & 50%"
    figures = [
        {"name": kind, "kind": kind, "measures": "risk"} for kind in ("heatmap", "histogram", "box")
    ]
    estimators = [{"kind": "lasso", "label": label}, "oracle"]
    results = study(
        C=[1, 2], cases=[{"label": case}, {"label": "b"}], estimators=estimators, figures=figures
    )
    paths = results.plot(formats="svg")
    assert len(paths) == 3
    for path in paths:
        drawn = html.unescape(path.read_text(encoding="utf-8"))
        assert label in drawn
        assert case in drawn
    assert results.report().read_text(encoding="utf-8").count("<figure>") == 3


@pytest.mark.parametrize("kind", ["heatmap", "histogram", "box"])
def test_one_replication_of_one_scenario_can_be_drawn(study, kind):
    figure = {"kind": kind, "measures": ["selected", "risk"], "scale": "log"}
    figure |= {} if kind == "heatmap" else {"normal": True}
    results = study(C=0, estimators=["oracle"], replications=1, figures=[figure])
    assert len(panels(results)) == 2


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "histogram", "measures": "median(risk)"}, "write risk"),
        ({"kind": "box", "panels": [{"measures": "bias"}]}, "no spread"),
        ({"kind": "heatmap", "x": "n", "y": "N"}, "another setting"),
        ({"kind": "heatmap", "y": "rho"}, "unknown column"),
        ({"kind": "histogram", "x": "n"}, "use `columns`"),
        ({"normal": True}, "histogram, box, not curves"),
        ({"kind": "table", "reference": 0}, "not table"),
    ],
)
def test_options_that_do_not_suit_the_kind_are_refused(study, figure, message):
    with pytest.raises(simstudy.InputError, match=message):
        study(figures=[figure])
    assert not Path("results").exists()


def curved(n, p, rng, curvature=1.0):
    X = rng.normal(size=(n, p))
    return {
        "X": X,
        "f": curvature * X[:, 0] ** 2,
        "y": curvature * X[:, 0] ** 2 + rng.normal(size=n),
    }


def average(X, y):
    return {"predict": lambda rows: np.full(len(rows), y.mean())}


def test_the_report_does_not_call_a_users_data_linear(study):
    assert "y = Xθ + ε" in study(name="linear").report().read_text(encoding="utf-8")
    page = study(data={"kind": curved, "curvature": [1, 2]}).report().read_text(encoding="utf-8")
    assert "Xθ" not in page
    assert "(curvature: 1, 2)" in page
    assert "<dt>Design" not in page


def test_defaults_show_what_there_is(study):
    claims = [{"says": "so", "measure": "selected", "less_than": 30}]
    mixed = study(data=curved, estimators=["lasso", average], claims=claims)
    assert mixed.table().header == ["estimator", "selected", "risk"]
    assert [len(axes.lines) for axes in panels(mixed)] == [1, 2]
    assert [(found.verdict, found.comparisons) for found in mixed.check()] == [("holds", 1)]
    alone = study(data=curved, estimators=[average], name="alone")
    assert alone.table().header == ["estimator", "risk"]
    assert [axes.get_ylabel() for axes in panels(alone)] == ["Risk"]
