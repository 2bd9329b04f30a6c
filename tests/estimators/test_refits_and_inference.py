"""Refits and inference as parts of an estimator."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.estimators import least_squares
from simstudy.estimators.base import Estimator
from simstudy.estimators.refits.base import Refit


@pytest.mark.parametrize(
    ("kind", "options", "stored"),
    [
        ("lasso", {"refit": "none"}, {}),
        ("lasso", {"refit": {"kind": "OLS"}}, {"refit": "ols"}),
        ("lasso", {"refit": "t", "threshold": 2}, {"refit": "t", "threshold": 2}),
        ("lasso", {"refit": {"kind": "t", "threshold": "1 + 1"}}, {"refit": "t", "threshold": 2}),
        ("scad", {"refit": {"kind": "fit", "gamma": "zero"}}, {"refit": "fit", "gamma": "zero"}),
        ("post_t_lasso", {"refit": {"kind": "t", "threshold": 2}}, {"threshold": 2}),
        (
            "ols",
            {"inference": {"kind": "naive", "level": 0.9}},
            {"inference": "naive", "level": 0.9},
        ),
    ],
)
def test_every_spelling_is_stored_alike(kind, options, stored):
    assert Estimator.kinds[kind].build(options).identity == {"kind": kind, **stored}


def test_a_list_inside_a_refit_is_an_axis(study):
    inside = {"kind": "lasso", "refit": {"kind": "t", "threshold": [0, 2]}}
    rows = study(estimators=[inside, {"kind": "post_t_lasso", "threshold": [0, 2]}]).replications
    risks = rows.groupby("estimator", observed=True).risk.sum()
    for value in (0, 2):
        nested = risks[f"lasso(refit=t(threshold={value}))"]
        assert nested == risks[f"post_t_lasso(threshold={value})"]
    assert risks.nunique() == 2


def test_a_formula_inside_a_refit_lets_the_grid_grow(study):
    estimators = [{"kind": "lasso", "refit": {"kind": "t", "threshold": "n / 100"}}]
    study(n=[50], estimators=estimators)
    assert study(n=[30, 50], estimators=estimators).complete


def test_a_new_refit_needs_only_its_own_class(monkeypatch):
    monkeypatch.setattr(Refit, "kinds", dict(Refit.kinds))

    class Early(Refit):
        kind = "early"
        before: int = 1

        def apply(self, problem, fits, kept):
            sparse = fits.sparse.where(fits.sparse.support < self.before)
            return least_squares.ols(problem, fits._replace(sparse=sparse))

    X, y = plain.problem(0)
    found = simstudy.fit(X, y, "lasso", penalty="cv", refit={"kind": "early", "before": 2})
    assert found.support.tolist() == [0, 1]
    assert_allclose(found.coef[:2], simstudy.fit(X[:, :2], y, "ols").coef)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"refit": "olss"}, "refit: unknown refit 'olss'; did you mean 'ols'"),
        ({"refit": {"threshold": 2}}, "refit: needs a `kind`"),
        ({"refit": {"kind": "t", "threshold": -1}}, "refit: threshold: must be greater"),
        ({"refit": {"kind": "ols", "threshold": 2}}, "takes no options"),
        (
            {"refit": {"kind": "t", "threshold": 2}, "threshold": 3},
            "both inside `refit` and beside",
        ),
        ({"inference": "naive"}, "inference: needs a least-squares fit"),
        ({"refit": "ols", "level": 0.9}, "level: has an effect only with `inference`"),
        ({"refit": "ols", "inference": {"kind": "naive", "sigma": "known"}}, "pass sigma"),
    ],
)
def test_bad_parts_are_refused(options, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        simstudy.fit(*plain.problem(0), "lasso", **options)


def test_naive_inference_on_one_column_is_scipys():
    X, y = plain.problem(0, 12, 4)
    found = simstudy.fit(X[:, :1] * 7, y, "ols", inference="naive")
    expected = stats.linregress(X[:, 0] * 7, y)
    assert_allclose([found.se[0], found.pvalue[0]], [expected.stderr, expected.pvalue])


@pytest.mark.parametrize("kind", ["post_lasso", "post_t_lasso", "forward_stepwise"])
@pytest.mark.parametrize("sigma", [None, 1.5])
def test_naive_inference_is_ols_on_the_selected_columns(kind, sigma):
    X, y = plain.problem(0)
    X = X * np.geomspace(0.1, 10, X.shape[1]) + 3
    inference = {"kind": "naive", "sigma": "known"} if sigma else "naive"
    found = simstudy.fit(X, y, kind, inference=inference, level=0.9, sigma=sigma)
    A, chosen = np.column_stack([np.ones(len(y)), X[:, found.support]]), found.support
    freedom = len(y) - A.shape[1]
    spread = sigma or np.sqrt(np.linalg.lstsq(A, y)[1][0] / freedom)
    se, law = spread * np.sqrt(np.diag(np.linalg.inv(A.T @ A)))[1:], stats.t(freedom)
    law = stats.norm if sigma else law
    assert 0 < len(chosen) < X.shape[1]
    assert_allclose(found.se[chosen], se)
    assert_allclose(found.lower[chosen], found.coef[chosen] - law.ppf(0.95) * se)
    assert_allclose(found.upper[chosen], found.coef[chosen] + law.ppf(0.95) * se)
    assert_allclose(found.pvalue[chosen], 2 * law.sf(np.abs(found.coef[chosen]) / se))
    for values in (found.se, found.lower, found.upper, found.pvalue):
        assert np.isnan(np.delete(values, chosen)).all()


def test_naive_inference_says_nothing_of_a_fit_that_is_empty_or_not_unique():
    X, y = plain.problem(0, 20, 30)
    fits = [
        simstudy.fit(X, y, "ols", inference="naive"),
        simstudy.fit(X[:, [0, 1, 1]], y, "ols", inference="naive"),
        simstudy.fit(X, y, penalty={"kind": "fixed", "value": 1e9}, inference="naive"),
    ]
    assert all(np.isnan(found.lower).all() for found in fits)


def test_a_measure_gets_naive_limits_at_its_own_level(study):
    estimators = [{"kind": "ols", "inference": "naive", "level": [0.5, 0.99]}]
    measure = {"kind": "interval_length", "level": 0.8}
    results = study(p=5, estimators=estimators, measures=[measure], replications=2)
    for row in results.replications.itertuples():
        X, y, *_ = results.data(row.scenario, row.replication)
        found = simstudy.fit(X, y, "ols", inference="naive", level=0.8)
        assert row.interval_length == pytest.approx(found.upper[0] - found.lower[0])


def with_limits(X, y, stated=None):
    zeros = np.zeros(X.shape[1])
    return {"coef": zeros, "lower": zeros - 1, "upper": zeros + 2, "level": stated}


def test_own_limits_are_never_taken_for_those_of_another_level(study):
    estimators = [
        {"kind": with_limits, "label": "usual"},
        {"kind": with_limits, "label": "stated", "stated": 0.9},
    ]
    measure = {"kind": "interval_length", "level": 0.9}
    rows = study(estimators=estimators, measures=[measure]).replications.set_index("estimator")
    assert (rows.interval_length["stated"] == 3).all()
    assert rows.error["usual"].str.contains("asks for level 0.9, but .* at level 0.95").all()
