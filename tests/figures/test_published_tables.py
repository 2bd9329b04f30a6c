"""A table can set a paper's figures beside the study's own."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import simstudy

CONFIG = {
    "name": "s",
    "n": 40,
    "p": 10,
    "replications": 64,
    "cases": [{"label": "weak", "C": 0.5}, {"label": "strong", "C": 2}],
    "estimators": ["lasso", "oracle"],
}


def config(published, measures="risk", **more):
    figure = {"kind": "table", "measures": measures, "show": "case", "published": published}
    return CONFIG | {"figures": [figure | more]}


def run(*arguments, **more):
    return simstudy.run(config(*arguments, **more), jobs=1, quiet=True)


def mean_and_error(results, case, estimator, measure):
    values = results.replications.query("case == @case and estimator == @estimator")[measure]
    return values.mean(), values.sem()


def test_the_gap_is_measured_in_the_joint_error():
    published = {"weak": {"lasso": "0.50 (0.2)", "oracle": 0.1}, "Strong": {"Lasso": "9 (0.1)"}}
    results = run(published, published_replications=16)
    results.plot(formats="svg")
    table = pd.read_csv("figures/s.csv").set_index(["case", "Estimator"])
    mean, error = mean_and_error(results, "weak", "lasso", "risk")
    assert table.z["weak", "lasso"] == pytest.approx((mean - 0.5) / math.hypot(error, 0.2))
    # A quarter of our replications would have had twice our error.
    mean, error = mean_and_error(results, "weak", "oracle", "risk")
    assert table.z["weak", "oracle"] == pytest.approx((mean - 0.1) / (math.sqrt(5) * error))
    assert table.Published["strong", "lasso"] == 9
    assert np.isnan(table.Published["strong", "oracle"])
    texts = {tuple(row[:2]): row[3:] for row in results.against_published()["s"].texts()}
    assert texts["weak", "lasso"][0] == "0.50 (0.2)"
    assert texts["strong", "lasso"][1].endswith("*")


def test_each_measure_takes_its_own_figure():
    results = run({"weak": {"lasso": [None, 3]}}, ["risk", "selected"])
    first = results.against_published()["s"].rows[0]
    mean, error = mean_and_error(results, "weak", "lasso", "selected")
    assert first[3:5] == [None, None]
    assert first[-1].value == pytest.approx((mean - 3) / error)


def test_several_measures_have_short_headings_but_for_csv():
    results = run({"weak": {"lasso": [9, 3]}}, ["risk", "selected"])
    table = results.against_published()["s"]
    for text in (table.aligned(), table.markdown(), table.latex()):
        assert text.count("Published") == 2
        assert "Risk, " not in text
    assert '"Risk, published","Risk, z"' in table.csv()


def test_remarks_stand_beside_the_published_figures():
    results = run({"weak": {"lasso": 1}}, remarks={"In the paper": {"Weak": "fails"}})
    table = results.against_published()["s"]
    assert table.header[:3] == ["case", "In the paper", "Estimator"]
    assert [row[1] for row in table.rows] == ["fails", "fails", "", ""]


def test_plot_prints_the_table_and_writes_it_as_latex(cli):
    Path("s.yaml").write_text(yaml.safe_dump(config({"weak": {"lasso": "0.123 (0.045)"}})))
    cli("run", "s.yaml", "--jobs", 1)
    assert "0.123 (0.045)" in cli("plot", "--format", "svg").stdout
    latex = Path("figures/s.tex").read_text()
    assert "0.123 (0.045)" in latex
    assert "* marks one beyond 1.96" in latex


@pytest.mark.parametrize(
    ("published", "cause"),
    [
        ({"week": {"lasso": 1}}, "weak"),
        ({"weak": {"laso": 1}}, "lasso"),
        ({"weak": {"lasso": "2,79"}}, r"weak, lasso: write a published figure as 2\.79"),
        ({"weak": {"lasso": [1, 2]}}, "2 figures for 1 measure"),
    ],
)
def test_a_mistake_is_named(published, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        run(published)
