"""What every kind of every component promises."""

import pickle

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.config.specs import FAMILIES
from simstudy.config.study import load_study

REQUIRED = {
    "dependent": {"weights": [0.5, 0.5], "residual": 0.5},
    "file": {"path": "X.npy"},
    "covariance": {"path": "sigma.npy"},
    "explicit": {"values": [1, -1]},
    "fixed": {"value": 20},
}
KINDS = [(family, kind) for family, base in FAMILIES.items() for kind in base.kinds]


@pytest.mark.parametrize(("family", "kind"), KINDS)
def test_contract(family, kind):
    """It is documented, runs without failing, and gives the same rows whatever runs beside it."""
    assert FAMILIES[family].kinds[kind].__doc__.splitlines()[0].endswith(".")
    np.save("X.npy", np.random.default_rng(0).normal(size=(60, 8)))
    np.save("sigma.npy", np.eye(8) + 0.5)
    component = {"kind": kind, **REQUIRED.get(kind, {})}
    listed = family in ("estimator", "measure", "diagnostic")
    config = {"n": 60, "p": 8, "replications": 3, "estimators": ["lasso"], "C": [0, 1, 2]}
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
    pd.testing.assert_frame_equal(among, single, rtol=1e-9, atol=1e-9, check_dtype=False)
    assert single[kind if family in ("measure", "diagnostic") else "risk"].notna().any()
    scenario = load_study(config).scenarios[0]
    assert pickle.loads(pickle.dumps(scenario)).batch == scenario.batch


@pytest.mark.parametrize("kind", FAMILIES["estimator"].kinds)
@pytest.mark.parametrize("rule", ["default", "bic"])
def test_estimators_survive_awkward_data(study, kind, rule):
    """Wide, with a copied column, no signal or no noise."""
    design = {"kind": "dependent", "weights": [0, 1], "residual": 0}
    entry = {"kind": kind} | (
        {} if rule == "default" or kind == "oracle" else {"penalty": {"kind": rule, "grid": 8}}
    )
    reps = 1 if kind == "dantzig" else 3
    results = study(
        n=20, p=30, design=design, C=[0, 3], sigma=[0, 1], estimators=[entry], replications=reps
    )
    assert results.totals.failures == []
    assert np.isfinite(results.replications.risk).all()
