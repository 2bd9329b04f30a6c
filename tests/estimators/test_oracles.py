"""The oracle that knows the true support, and the one that searches all subsets."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simstudy.config.specs import FAMILIES
from simstudy.core.errors import InputError
from simstudy.measures.oracle_model import UsesOracle

EXACT = {"kind": "oracle", "search": "exact"}
GENERATOR = """
import numpy as np

def draw(n, p):
    rng = np.random.default_rng({seed})
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    theta = rng.normal(size=p) * (np.arange(p) % 3 > 0) / 3
    y = X @ theta + rng.normal(size=n)
    return {{"X": X, "y": y, {truth}}}
"""


def own_data(seed, n, p, truth):
    """Writes a generator that draws the same data every time, and returns them."""
    source, names = GENERATOR.format(seed=seed, truth=truth), {}
    Path("mine.py").write_text(source)
    exec(source, names)
    return names["draw"](n, p)


def fitted(X, y, subset):
    design = np.column_stack([np.ones(len(y)), X[:, list(subset)]])
    return design @ np.linalg.lstsq(design, y)[0]


def test_the_true_support_needs_only_theta(study):
    data = own_data(0, 30, 9, '"theta": theta')
    estimators = [{"kind": "oracle", "search": "truth"}]
    rows = study(n=30, p=9, data="mine.py:draw", estimators=estimators).replications
    support = data["theta"].nonzero()[0]
    coef = np.linalg.lstsq(np.column_stack([np.ones(30), data["X"][:, support]]), data["y"])[0]
    assert rows.exact_support.all()
    assert_allclose(rows.l2_error, np.linalg.norm(coef[1:] - data["theta"][support]))


def test_the_true_support_follows_theta_however_weak(study):
    model = {"kind": "parametric", "s": 4, "support": "random"}
    estimators = [{"kind": "oracle", "search": "truth"}]
    rows = study(model=model, C=[0, 0.001, 1], estimators=estimators).replications
    assert rows.exact_support.all()
    assert (rows.selected == np.where(rows.C == 0, 0, 4)).all()


@pytest.mark.parametrize(("seed", "n"), [(0, 30), (1, 30), (2, 8), (3, 8)])
def test_the_exact_oracle_equals_enumeration(study, seed, n):
    data = own_data(seed, n, 9, '"f": X @ theta, "sigma": 0.7')
    X, y, f = data["X"], data["y"], data["f"]
    subsets = (some for size in range(10) for some in itertools.combinations(range(9), size))
    least, best = min(
        (np.mean((f - fitted(X, f, some)) ** 2) + 0.49 * len(some) / n, some) for some in subsets
    )
    diagnostics = [{"kind": "oracle_risk", "search": "exact"}]
    results = study(n=n, p=9, data="mine.py:draw", estimators=[EXACT], diagnostics=diagnostics)
    assert_allclose(results.diagnostics.oracle_risk, least)
    assert_allclose(results.replications.risk, np.mean((f - fitted(X, y, best)) ** 2))
    assert (results.replications.unproven == 0).all()


def test_the_exact_oracle_is_never_above_the_others_and_sometimes_below(study):
    diagnostics = [
        {"kind": "oracle_risk", "search": search, "label": search}
        for search in ("exact", "ordered", "greedy")
    ]
    settings = {"design": "equicorrelated", "model": "nonparametric", "C": [0, 1, 2]}
    rows = study(p=20, **settings, estimators=[EXACT], diagnostics=diagnostics).diagnostics
    for other in (rows.ordered, rows.greedy):
        assert (rows.exact <= other + 1e-12).all()
        assert (rows.exact < other - 1e-6).any()


def test_an_unproven_oracle_says_so_and_still_finds_a_sparse_truth(study):
    settings = {"n": 20, "p": 200, "C": [0, 5], "model": {"kind": "parametric", "s": 8}}
    rows = study(**settings, estimators=[EXACT | {"max_nodes": 5}]).replications
    assert (rows.unproven == (rows.C > 0)).all()
    assert (rows.selected <= 8).all()


@pytest.mark.parametrize("family", ["measure", "diagnostic"])
def test_nothing_is_measured_against_an_unproven_oracle(study, family):
    kinds = [name for name, kind in FAMILIES[family].kinds.items() if issubclass(kind, UsesOracle)]
    settings = {"n": 200, "p": 8, "model": {"kind": "parametric", "s": 3}, "replications": 3}
    for name, limit in (("cut", {"max_nodes": 1}), ("whole", {})):
        entries = {f"{family}s": [{"kind": kind, "search": "exact", **limit} for kind in kinds]}
        results = study(name=name, **settings, estimators=["lasso"], **entries)
        rows = results.replications if family == "measure" else results.diagnostics
        assert results.totals.failures == []
        assert rows[kinds].notna().any().tolist() == [name == "whole"] * len(kinds)
        if family == "diagnostic" and name == "cut":
            assert rows.error.str.contains("unproven").all()


def test_only_the_exact_search_takes_a_node_limit(study):
    with pytest.raises(InputError, match="only with `search: exact`"):
        study(estimators=[{"kind": "oracle", "max_nodes": 10}])
