"""The manual's method in R."""

import importlib.util
import re
from pathlib import Path

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("rpy2"), reason="needs rpy2 and R")

PAGE = (Path(__file__).parents[2] / "docs/own-code.md").read_text(encoding="utf-8")


def test_it_gives_least_squares_on_what_it_keeps(cli):
    for text, name in re.findall(r"^```\w+\n(# (in_r\.\w+)\n.*?)^```", PAGE, re.S | re.M):
        Path(name).write_text(text)
    cli("run", "in_r.yaml")
    results = simstudy.load("in_r")
    rows = results.replications.query("estimator == 'backward'")
    assert 5 <= rows.selected.mean() < 6
    for row in rows.itertuples():
        X, y, _, _ = results.data(row.scenario, row.replication)
        expected = np.linalg.lstsq(np.column_stack([np.ones(60), X[:, row.support]]), y)[0]
        assert_allclose([row.offset, *row.coef], expected)


def test_rs_generator_is_seeded(cli):
    Path("draws.py").write_text(
        "def estimate(X, y):\n    from rpy2.robjects import r\n    return list(r.rnorm(5))\n"
    )
    Path("s.yaml").write_text("{n: 9, p: 5, replications: 40, estimators: ['draws.py:estimate']}")
    for jobs in (1, 2):
        cli("run", "s.yaml", "--jobs", jobs, "--results", jobs)
    plain.assert_same_bits("1/s", "2/s")
    assert plain.stored("1/s").coef.nunique() == 40
