"""Zips show the stored intervals, and promised levels are drawn unasked."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.estimators.error_control.stability import StabilitySelection
from simstudy.estimators.ols import Ols
from simstudy.figures.drawing import drawn_figures
from simstudy.figures.style import styled
from simstudy.measures.rejections import FamilywiseError


def canvas_of(results):
    with styled():
        ((_, canvas),) = drawn_figures(results._source())
    return canvas


def first_value(X, y):
    """An 80% interval for θ₁ = 1 that ignores the design."""
    centre = np.full(X.shape[1], 1 + X[0, 0])
    return {"coef": centre, "lower": centre - 1.28, "upper": centre + 1.28, "level": 0.8}


def test_a_zip_ranks_the_intervals_and_marks_the_coverage(study):
    figures = [{"kind": "zip"}]
    results = study(
        p=5, replications=30, estimators=[first_value], measures=["coverage"], figures=figures
    )
    (axes,) = canvas_of(results).axes
    scenario = results.scenarios.scenario[0]
    errors = sorted((results.data(scenario, r).X[0, 0] for r in range(30)), key=abs)
    hits = sum(abs(error) <= 1.28 for error in errors)
    assert 0 < hits < 30
    covering, missing = (strips.get_paths()[0] for strips in axes.collections[:2])
    for rank, error in enumerate(errors):
        height = 100 * (rank + 0.5) / 30
        points = [(error + step, height) for step in (-1.3, -1.26, 1.26, 1.3)]
        strips = covering if rank < hits else missing
        assert list(strips.contains_points(points)) == [False, True, True, False]
    band = axes.patches[0].get_bbox()
    exact = stats.beta.ppf([0.025, 0.975], [hits, hits + 1], [31 - hits, 30 - hits])
    assert_allclose([band.y0, band.y1], 100 * exact)
    assert axes.lines[0].get_ydata()[0] == pytest.approx(80)
    assert f"{hits} of 30 cover" in axes.texts[0].get_text()


@pytest.mark.parametrize("longest", [1, 100])
def test_a_zip_says_when_it_cuts_intervals_short(study, longest):
    def now_and_then_long(X, y):
        reach = np.full(X.shape[1], longest if X[0, 0] > 1.28 else 1)
        return {"coef": 0 * reach + 1, "lower": 1 - reach, "upper": 1 + reach}

    figures = [{"kind": "zip"}]
    results = study(
        p=5, replications=60, estimators=[now_and_then_long], measures=["coverage"], figures=figures
    )
    words = " ".join(text.get_text() for text in canvas_of(results).texts)
    assert ("go on beyond it" in words) == (longest == 100)


def unbounded(X, y):
    reach = np.full(X.shape[1], np.inf if X[0, 0] > 0 else 2)
    return {"coef": 0 * X[0], "lower": -reach, "upper": reach}


@pytest.mark.parametrize("kind", ["zip", "curves", "box"])
def test_infinite_intervals_are_counted(study, kind):
    figure = {"kind": kind, "measures": "coverage" if kind == "zip" else "interval_length"}
    measures = ["coverage", "interval_length"]
    results = study(
        replications=10, estimators=[unbounded, "oracle"], measures=measures, figures=[figure]
    )
    count = np.isinf(results.replications.interval_length).sum()
    canvas = canvas_of(results)
    words = " ".join(text.get_text() for text in [*canvas.texts, *canvas.axes[0].texts])
    assert (f"{count} infinite" if kind == "zip" else f"{10 * count}.0% of the") in words


@pytest.mark.parametrize(
    ("measures", "figure", "message"),
    [
        ([], {}, "add `coverage`"),
        ([{"kind": "coverage", "among": "all"}], {}, "no `among`"),
        (["coverage"], {"measures": "risk"}, "choose from coverage"),
        (["coverage"], {"x": "n"}, "use `columns`"),
    ],
)
def test_a_zip_with_no_intervals_to_show_is_refused(study, measures, figure, message):
    with pytest.raises(simstudy.InputError, match=message):
        study(measures=measures, figures=[{"kind": "zip"} | figure])


def test_curves_have_the_level_of_each_promise(study):
    measures = [{"kind": "coverage", "level": 0.9}, {"kind": "rejection", "among": "zero"}, "power"]
    figure = {"measures": ["coverage", "rejection", "power"]}
    results = study(p=8, C=[1, 2], estimators=["ols"], measures=measures, figures=[figure])
    marks = [[line.get_ydata()[0] for line in axes.lines[1:]] for axes in canvas_of(results).axes]
    assert marks == [[0.9], [pytest.approx(0.05)], []]


def test_each_heat_map_is_centred_on_its_own_level(study):
    estimators = [{"kind": "ols", "inference": {"kind": "naive", "level": [0.5, 0.9]}}]
    figure = {"kind": "heatmap", "measures": "coverage"}
    results = study(
        p=8, n=[20, 30], C=[1, 2], estimators=estimators, measures=["coverage"], figures=[figure]
    )
    for axes, level in zip(canvas_of(results).axes, [0.5, 0.9], strict=False):
        assert min(axes.collections[0].to_rgba(level)) > 0.93  # White


def test_a_studentised_histogram_has_the_standard_normal_curve(study):
    figure = {"kind": "histogram", "measures": "studentised"}
    results = study(p=8, estimators=["ols"], measures=["studentised"], figures=[figure])
    (curve,) = canvas_of(results).axes[0].lines
    assert_allclose(curve.get_ydata(), stats.norm.pdf(curve.get_xdata()))


def test_an_estimator_that_makes_no_tests_promises_no_familywise_error():
    measure = FamilywiseError()
    assert measure.nominal(StabilitySelection()) is None
    assert measure.nominal(Ols.build({"inference": "naive", "adjust": "holm", "alpha": 0.2})) == 0.2
