"""What a rule chose beside lambda is recorded, and a rule with nothing to choose is refused."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy


def test_the_rescaled_net_records_the_ridge_that_won(study):
    ridges = [0, 0.1, 1, 10]
    net = {"kind": "elastic_net", "rescale": True}
    rows = study(
        p=20,
        design={"kind": "grouped"},
        model={"kind": "parametric", "s": 15},
        sigma=5,
        penalty={"kind": "validation", "grid": 12, "min_ratio": 0.01},
        estimators=[net | {"ridge": ridges, "label": "tuned"}]
        + [net | {"ridge": ridge, "label": f"at {ridge:g}"} for ridge in ridges],
    ).replications.set_index(["estimator", "replication"])
    tuned = rows.loc["tuned"]
    assert tuned.ridge.nunique() > 1
    risks = [rows.risk[f"at {ridge:g}", number] for number, ridge in tuned.ridge.items()]
    assert_allclose(tuned.risk, risks)


def test_best_subset_of_one_size_takes_no_penalty():
    X, y = plain.problem(0, 8, 5)
    assert np.count_nonzero(simstudy.fit(X, y, "best_subset", size=2).coef) == 2
    with pytest.raises(simstudy.InputError, match="takes no penalty"):
        simstudy.fit(X, y, "best_subset", size=2, penalty="bic")
