"""The measures of prediction, against the error on a very large test set."""

import numpy as np
import plain
import pytest


def shifted_ols(X, y, shift):
    coef = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]
    return coef[0] + shift, coef[1:]


def off_centre(n, p, rng):
    return 3 + rng.normal(size=(n, p))


off_centre.covariance = np.eye


@pytest.mark.parametrize("design", ["isotropic", "own", "file"])
@pytest.mark.parametrize("noise", ["normal", "raw"])
def test_the_intercepts_error_counts(study, design, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**6, 8)) + 3 * (design != "isotropic")
    if design == "file":
        np.save("X.npy", X[:20])
        X = X[rng.integers(0, 20, len(X))]
    designs = {"own": off_centre, "file": {"kind": "file", "path": "X.npy", "scale": False}}
    results = study(
        n=20, p=8, replications=2, design=designs.get(design, design),
        noise={"kind": "exponential", "raw": True} if noise == "raw" else noise,
        estimators=["oracle", {"kind": shifted_ols, "shift": [0, 10]}],
        measures=["model_error", {"kind": "test_error", "rows": 200_000}, "relative_test_error", "pve", "relative_risk"],
    )  # fmt: skip
    f = X[:, :5].sum(axis=1) + (noise == "raw")
    y = f + rng.normal(size=len(f))
    for row in results.replications.itertuples():
        fitted = row.offset + X @ plain.dense(row, 8)
        assert row.model_error == pytest.approx(((f - fitted) ** 2).mean(), rel=0.01)
        assert row.test_error == pytest.approx(((y - fitted) ** 2).mean(), rel=0.02)
        assert row.relative_test_error == pytest.approx(((y - fitted) ** 2).mean(), rel=0.01)
        assert 1 - row.pve == pytest.approx(((y - fitted) ** 2).mean() / y.var(), rel=0.01)
        assert row.relative_risk == pytest.approx(((f - fitted) ** 2).mean() / f.var(), rel=0.02)
