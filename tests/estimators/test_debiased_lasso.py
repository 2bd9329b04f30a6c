"""The debiased lasso, and selection by p-values."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.estimators.debiased import nodewise
from simstudy.estimators.inference.adjustments import rejections


def debiased(X, y, **options):
    return simstudy.fit(X, y, "debiased_lasso", **options)


@pytest.mark.parametrize("rule", [15, "n / 2", "auto", "bic"])
@pytest.mark.parametrize("intercept", [True, False])
def test_it_is_the_papers_formula_on_scikit_learns_lassos(rule, intercept):
    X, y = plain.problem(0, 30, 36)
    penalty = {"kind": "fixed", "value": 40}
    found = debiased(X, y, nodewise=rule, penalty=penalty, intercept=intercept, level=0.9)
    Z, centred, scales = plain.prepared(X, y, intercept)
    b = plain.lasso(Z, centred, 40)
    sigma = np.sqrt(plain.rss(Z, centred, b) / (30 - intercept - np.count_nonzero(b)))
    sigma = max(sigma, simstudy.fit(X, y, intercept=intercept).sigma_hat)
    assert found.support.tolist() == np.flatnonzero(b).tolist()
    for j in (0, 17, 35):
        others, lam = np.delete(Z, j, axis=1), 15
        if rule == "bic":
            lam = simstudy.fit(others, Z[:, j], "lasso", penalty="bic", intercept=intercept).lam
        if rule == "auto":
            universal = 2 * np.sqrt(2 * 30 * np.log(36))
            first = np.flatnonzero(plain.lasso(others, Z[:, j], universal))
            rss = plain.rss(others, Z[:, j], plain.ols(others, Z[:, j], first))
            lam = 0.2 * universal * np.sqrt(rss / (30 - len(first)))
        r = Z[:, j] - others @ plain.lasso(others, Z[:, j], lam)
        estimate = (b[j] + r @ (centred - Z @ b) / (r @ Z[:, j])) / scales[j]
        se = sigma * np.linalg.norm(r) / (r @ Z[:, j]) / scales[j]
        upper, pvalue = estimate + stats.norm.ppf(0.95) * se, 2 * stats.norm.sf(abs(estimate) / se)
        ours = found.coef[j], found.se[j], found.upper[j], found.pvalue[j]
        assert_allclose(ours, [estimate, se, upper, pvalue], rtol=1e-6)


def test_with_no_nodewise_penalty_it_is_ols():
    X, y = plain.problem(0, 50, 8)
    found = simstudy.fit(X, y, {"kind": "debiased_lasso", "nodewise": 0, "sigma": "known"}, sigma=2)
    ols = simstudy.fit(X, y, "ols", inference={"kind": "naive", "sigma": "known"}, sigma=2)
    assert_allclose([found.lower, found.upper], [ols.lower, ols.upper])
    assert found.intercept == pytest.approx(ols.intercept)


def test_a_column_with_no_effect_of_its_own_has_no_interval():
    X, y = plain.problem(0, 60, 80)
    X[:, 5], X[:, 6], X[:, 7] = 3 * X[:, 0], 1, X[:, 8] - X[:, 9]
    assert np.flatnonzero(np.isnan(debiased(X, y).lower)).tolist() == [0, 5, 6, 7, 8, 9]


def test_a_near_copy_has_no_interval():
    X, y = plain.problem(0, 60, 80)
    X[:, 5] = X[:, 0] + 0.005 * X[:, 5]
    assert np.flatnonzero(np.isnan(debiased(X, y).lower)).tolist() == [0, 5]


def test_a_wide_x_in_turns_gives_the_same(monkeypatch):
    X, y = plain.problem(0)
    whole = debiased(X, y)
    debiased(X + 1, y)  # Another X, so that nothing is remembered
    monkeypatch.setattr(nodewise, "_ENTRIES_PER_CALL", 7 * 40)
    assert_allclose(debiased(X, y).lower, whole.lower)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_nodewise_lassos_are_shared(study, monkeypatch, is_fixed):
    """There are 240 fits. A fixed X is solved for once in each task, and tasks vary in size."""
    calls, solve = [], nodewise._nodewise
    monkeypatch.setattr(nodewise, "_nodewise", lambda *given: calls.append(1) or solve(*given))
    estimators = [{"kind": "debiased_lasso", "adjust": ["holm", "bh"]}]
    design = {"kind": "toeplitz", "fixed": is_fixed}
    study(design=design, C=[1, 2], estimators=estimators, replications=60)
    assert len(calls) in (range(1, 30) if is_fixed else range(60, 64))


def holm(pvalues, alpha):
    rejected = np.zeros(len(pvalues), bool)
    for done, test in enumerate(np.argsort(pvalues)):
        if pvalues[test] > alpha / (len(pvalues) - done):
            break
        rejected[test] = True
    return rejected


def test_adjustments_against_scipy_and_a_loop():
    rng = np.random.default_rng(0)
    pvalues = (rng.uniform(size=(200, 12)) ** 5).round(3)  # With ties
    pvalues[rng.uniform(size=pvalues.shape) < 0.3] = np.nan
    by_holm, by_bh = (rejections(pvalues, kind, 0.0501) for kind in ("holm", "bh"))
    assert by_holm.sum() < by_bh.sum() < rejections(pvalues, "none", 0.0501).sum()
    for row, tested in enumerate(~np.isnan(pvalues)):
        own = pvalues[row, tested]
        assert by_holm[row, tested].tolist() == holm(own, 0.0501).tolist()
        assert (by_bh[row, tested] == (stats.false_discovery_control(own) <= 0.0501)).all()
    assert not (by_holm | by_bh)[np.isnan(pvalues)].any()


def own_tests(X, y):
    pvalue = stats.pearsonr(X, y[:, None]).pvalue
    return {"coef": np.ones(X.shape[1]), "pvalue": pvalue}


@pytest.mark.parametrize(
    "estimator", ["debiased_lasso", {"kind": "ols", "inference": "naive"}, own_tests]
)
def test_an_estimator_with_pvalues_selects_what_it_rejects(estimator):
    X, y = plain.problem(0, rho=0)
    plainly = simstudy.fit(X, y, estimator)
    found = simstudy.fit(X, y, estimator, adjust="holm", alpha=0.2)
    assert_allclose([found.coef, found.pvalue], [plainly.coef, plainly.pvalue])
    assert 0 < len(found.support) < 10
    assert found.selected.tolist() == holm(found.pvalue, 0.2).tolist()


@pytest.mark.parametrize(
    ("estimator", "options", "cause"),
    [
        ("debiased_lasso", {"nodewise": -1}, "nodewise: must be greater"),
        ("debiased_lasso", {"nodewise": "cvv"}, "nodewise: unknown penalty 'cvv'"),
        ("debiased_lasso", {"nodewise": 0}, "fewer columns than n"),
        ("debiased_lasso", {"nodewise": "validation"}, "nothing but X"),
        ("debiased_lasso", {"nodewise": {"kind": "cv", "folds": 50}}, "nodewise: folds"),
        ("debiased_lasso", {"alpha": 0.1}, "only with `adjust`"),
        ("debiased_lasso", {"adjust": "hol"}, "did you mean 'holm'"),
        ("post_lasso", {"adjust": "bh"}, "only with `inference`"),
        (lambda X, y: X[0], {"adjust": "bh"}, "returned no `pvalue`"),
    ],
)
def test_bad_options_are_refused(estimator, options, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        simstudy.fit(*plain.problem(0, 20, 30), estimator, **options)
