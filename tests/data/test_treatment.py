"""The data kind `treatment` has the law that it states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simstudy.core.errors import InputError

TOEPLITZ = {"kind": "toeplitz", "rho": 0.5}


def explained(controls, values):
    return 1 - np.linalg.lstsq(controls, values)[1][0] / (values @ values)


def test_the_controls_explain_the_stated_shares(study):
    data = {"kind": "treatment", "effect": -2, "r2_d": [0.2, 0.8], "r2_y": 0.6}
    results = study(
        n=40_000, p=6, design=TOEPLITZ, sigma=3, data=data, estimators=["lasso"], replications=1,
        penalty={"kind": "fixed", "value": 40_000}, measures=["model_error"],
    )  # fmt: skip
    controls = []
    for row in results.replications.itertuples():
        X, y, f, theta = results.data(row.scenario, 0)
        assert_allclose(X @ theta, f, atol=1e-9)
        assert_allclose(theta, [-2, *(theta[1] / np.arange(1, 6) ** 2)])
        assert np.std(y - f) == pytest.approx(3, rel=0.02)
        assert explained(X[:, 1:], X[:, 0]) == pytest.approx(row.data_r2_d, abs=0.015)
        assert explained(X[:, 1:], y + 2 * X[:, 0]) == pytest.approx(0.6, abs=0.015)
        assert row.model_error == pytest.approx(row.risk, rel=0.03)  # By Sigma, and by the rows
        controls.append(X[:, 1:])
    assert np.array_equal(*controls)


def test_the_controls_may_be_a_real_matrix(study):
    np.save("controls.npy", np.random.default_rng(0).normal(size=(40, 29)))
    design = {"kind": "file", "path": "controls.npy"}
    measures = [{"kind": "coverage", "target": "treatment"}]
    results = study(
        design=design, data="treatment", estimators=["partialling_out"], measures=measures
    )
    first, second = (results.data(results.scenarios.scenario[0], number)[0] for number in (0, 1))
    assert np.array_equal(first[:, 1:], second[:, 1:])
    assert not np.allclose(first[:, 0], second[:, 0])
    assert results.replications.coverage.notna().all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": {"kind": "treatment", "r2_d": 1}}, "r2_d.*less than 1"),
        ({"data": "treatment", "p": 1}, "treatment and its controls"),
        ({"data": "treatment", "snr": 2}, "has no effect"),
    ],
)
def test_refusals(study, settings, message):
    with pytest.raises(InputError, match=message):
        study(**settings)
