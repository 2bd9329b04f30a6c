"""The restricted eigenvalue's closed forms, against a lasso path for every pattern of signs."""

import itertools

import numpy as np
import plain
import pytest

from simstudy.estimators.columns import Columns
from simstudy.measures import eigenvalues


@pytest.mark.parametrize(("n", "p"), [(50, 12), (14, 12), (12, 12), (15, 60)])
@pytest.mark.parametrize("cone", [1.05, 3, 41])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_value_is_the_least_over_all_paths(n, p, cone, intercept):
    X = plain.problem(n, n, p, rho=0.6)[0]
    columns, support = Columns(X.T.copy(), intercept, True), np.array([1, 4, 5])
    least = min(
        eigenvalues._least_rss_with_signs(columns, support, np.array([1, *signs]), cone)
        for signs in itertools.product((1, -1), repeat=2)
    )
    found = eigenvalues.restricted_eigenvalue(columns, support, cone)
    assert found == pytest.approx(np.sqrt(3 * least / n), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(("n", "p"), [(100, 20), (40, 200)])
def test_ordinary_designs_need_no_path(n, p, monkeypatch):
    monkeypatch.delattr(eigenvalues, "exact_path")
    columns = Columns(plain.problem(0, n, p)[0].T.copy(), True, True)
    assert (eigenvalues.restricted_eigenvalue(columns, np.arange(5), 41) > 0) == (n > p)
