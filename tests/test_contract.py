"""What every kind of every component promises."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy.arrays import Sparse
from simstudy.config.specs import FAMILIES
from simstudy.config.study import load_study
from simstudy.core.signals import Signals
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Context, Problem

REQUIRED = {
    "dependent": {"weights": [0.5, 0.5], "residual": 0.5},
    "grouped": {"groups": 2, "size": 2},
    "file": {"path": "X.npy"},
    "covariance": {"path": "sigma.npy"},
    "explicit": {"values": [1, -1]},
    "fitted": {"path": "table.npy", "response": "X9"},
    "fixed": {"value": 20},
}
KINDS = [(family, kind) for family, base in FAMILIES.items() for kind in base.kinds]


@pytest.mark.parametrize(("family", "kind"), KINDS)
def test_contract(family, kind):
    """It is documented, runs without failing, and gives the same rows whatever runs beside it."""
    assert FAMILIES[family].kinds[kind].__doc__.splitlines()[0].endswith(".")
    np.save("X.npy", np.random.default_rng(0).normal(size=(60, 8)))
    np.save("sigma.npy", np.eye(8) + 0.5)
    np.save("table.npy", np.random.default_rng(0).normal(size=(60, 9)).cumsum(axis=1))
    component = {"kind": kind, **REQUIRED.get(kind, {})}
    listed = family in ("estimator", "measure", "diagnostic")
    config = {"n": 60, "p": 8, "replications": 3, "estimators": ["lasso"], "C": [0, 1, 2]}
    if family in ("refit", "inference"):
        config["estimators"] = [{"kind": "lasso", "refit": "ols", family: component}]
    else:
        config |= {f"{family}s": [component]} if listed else {family: component}

    whole = simstudy.run(config, jobs=1, quiet=True)
    alone = simstudy.run(config | {"C": 2, "name": "alone"}, jobs=1, quiet=True)
    assert whole.totals.failures == []
    assert whole.complete
    table = "diagnostics" if family == "diagnostic" else "replications"
    among, single = (
        getattr(r, table).query("C == 2").select_dtypes(["number", "bool"]).reset_index(drop=True)
        for r in (whole, alone)
    )
    if kind != "seconds":
        pd.testing.assert_frame_equal(among, single, rtol=1e-9, atol=1e-9, check_dtype=False)
    assert single[kind if family in ("measure", "diagnostic") else "risk"].notna().any()
    scenario = load_study(config).scenarios[0]
    assert pickle.loads(pickle.dumps(scenario)).batch == scenario.batch


NEEDS_INDEPENDENT_COLUMNS = {"garrote", "knockoffs"}


@pytest.mark.parametrize(
    "kind", sorted(set(FAMILIES["estimator"].kinds) - NEEDS_INDEPENDENT_COLUMNS)
)
@pytest.mark.parametrize("rule", ["default", "bic", "gcv"])
def test_estimators_survive_awkward_data(study, kind, rule):
    """Wide, with a copied column, no signal or no noise."""
    design = {"kind": "dependent", "weights": [0, 1], "residual": 0}
    entry = {"kind": kind}
    if rule != "default" and FAMILIES["estimator"].kinds[kind].default_rule:
        entry["penalty"] = {"kind": rule, "grid": 8}
    results = study(
        n=20, p=30, design=design, C=[0, 3], sigma=[0, 1], estimators=[entry], replications=3
    )
    assert results.totals.failures == []
    assert np.isfinite(results.replications.risk).all()


RULES = {
    "fixed": {"value": 20},
    "cv": {"folds": 3, "grid": 6},
    "validation": {"grid": 6},
    "bic": {"grid": 6},
    "gcv": {"grid": 6},
    "aic": {"grid": 6, "df": "trace"},
}
# The power of y's unit that lambda has, where it is not 1.
POWERS = {"sqrt_lasso": 0, "ridge": 0, "forward_stepwise": 2, "best_subset": 2, "garrote": 2}
RANDOM_RULES = ("simulated", "cv")
DRAW_ROWS = ("knockoffs", "stability_selection", "split_intervals")
# Options that make another method of a kind
VARIANTS = {
    "rescaled_net": ("elastic_net", {"rescale": True}),
    "rescaled_net_with_one_ridge": ("elastic_net", {"rescale": True, "ridge": 0.5}),
    "naive_intervals": ("post_lasso", {"inference": "naive"}),
    "split_intervals": ("post_lasso", {"inference": "split"}),
    "selective_intervals": ("post_lasso", {"inference": "selective"}),
}


def built(kind, rule, y_unit=1.0):
    options = RULES.get(rule, {})
    if rule == "fixed":
        options = {"value": options["value"] * y_unit ** POWERS.get(kind, 1)}
    kind, own = VARIANTS.get(kind, (kind, {}))
    if kind == "relaxed_lasso" and "grid" not in options:
        own = {"mix": 0.5}
    if kind == "knockoffs":  # The default selects ten columns or none.
        own = {"fdr": 0.5, "plus": False}
    estimator = FAMILIES["estimator"].kinds[kind].build(own)
    return estimator, FAMILIES["penalty"].kinds[rule].build(options)


def takes(kind, rule):
    estimator, penalty = built(kind, rule)
    return not estimator.refusal(penalty) if estimator.default_rule else rule == "fixed"


METHODS = [
    (kind, rule, p)
    for kind in [*FAMILIES["estimator"].kinds, *VARIANTS]
    for rule in FAMILIES["penalty"].kinds
    for p in (14, 50)
    if takes(kind, rule) and not (kind in NEEDS_INDEPENDENT_COLUMNS and p == 50)
]


@cache
def two_samples(p):
    """Of 40 rows each. One response is sparse, and the other dense."""
    X, noise = plain.problem(0, 80, p, s=0)
    thetas = np.array([np.arange(p) < 3, np.arange(p) < 12]) * np.linspace(2, 1, p)
    return X, thetas @ X.T, noise


def refitted(kind, rule, p, y_unit=1.0, y_shift=0.0, units=1.0, shifts=0.0, order=slice(None)):
    """The fit to changed data, back in the original units, and the responses that failed."""
    X, F, noise = two_samples(p)
    columns, Y = (X * units + shifts).T, (F + noise) * y_unit + y_shift
    seen, responses = columns[:, :40][:, order].copy(), Y[:, :40][:, order].copy()
    shapes = (F * y_unit + y_shift)[:, :40][:, order].copy()
    rankings = Sparse.of_supports([np.arange(3), np.arange(12)])
    thetas = rankings._replace(coef=np.ones(len(rankings.support))).to_dense(X.shape[1])
    context = Context(
        streams_for(0),
        sigmas=np.full(2, y_unit),
        signals=lambda: Signals(shapes, rankings, np.arange(2), np.ones(2), thetas),
        validation=lambda: (columns[:, 40:].copy(), Y[:, 40:].copy()),
    )
    estimator, penalty = built(kind, rule, y_unit)
    found = estimator.fit(Problem(Columns(seen, True, True), responses), penalty, context)
    coef = found.sparse.to_dense(p)
    fitted = (coef @ columns + found.offset[:, None] - y_shift) / y_unit
    se, lower, _, pvalue = (np.zeros(p) if part is None else part for part in found.intervals)
    intervals = se * units / y_unit, lower * units / y_unit, pvalue
    return coef * units / y_unit, fitted, found.sigma_hat / y_unit, *intervals, list(found.errors)


@pytest.mark.parametrize(("kind", "rule", "p"), METHODS)
def test_a_fit_ignores_units_origins_and_the_order_of_rows(kind, rule, p):
    changes = {
        "small y": {"y_unit": 1e-8},
        "large y": {"y_unit": 1e8},
        "columns' units": {"units": np.resize([1e8, 1e-8, 1, 3], p)},
        "y's origin": {"y_shift": 1e6},
        "columns' origins": {"shifts": np.resize([1e6, -50, 0], p)},
    }
    if rule not in RANDOM_RULES and kind not in DRAW_ROWS:
        changes["order"] = {"order": np.random.default_rng(0).permutation(40)}
    expected = refitted(kind, rule, p)
    assert expected[0][0].any()
    assert 0 not in expected[-1]
    for name, change in changes.items():
        for found, wanted in zip(refitted(kind, rule, p, **change), expected, strict=True):
            assert_allclose(found, wanted, rtol=1e-6, atol=1e-6, err_msg=name)
