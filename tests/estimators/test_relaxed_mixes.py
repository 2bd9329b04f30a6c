"""Tuning the relaxed lasso from three of its mixes, against scoring every one."""

import pytest
from numpy.testing import assert_allclose

from simstudy.estimators.rules import mixes


@pytest.mark.parametrize("penalty", ["validation", {"kind": "cv", "folds": 3, "one_se": True}])
@pytest.mark.parametrize("options", [{}, {"mixes": 2, "keep": [9]}])
def test_the_choice_is_the_same(penalty, options, study, monkeypatch):
    settings = {"p": 50, "C": [0, 0.5, 3], "sigma": [0, 1], "replications": 2}
    settings["estimators"] = [{"kind": "relaxed_lasso", "penalty": penalty, **options}]
    found = study(**settings).replications
    monkeypatch.setattr(mixes, "tries_many_mixes", lambda selector: False)
    expected = study(**settings, name="in-full").replications
    columns = ["lam", "selected", "risk"]
    assert_allclose(found[columns].astype(float), expected[columns].astype(float), atol=1e-12)
