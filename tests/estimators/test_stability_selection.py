"""Stability selection, against a plain version on scikit-learn's paths."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path

import simstudy
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.error_control import stability
from simstudy.estimators.problem import Problem


def plain_counts(X, y, q, subsamples, intercept=True, standardize=True):
    generator = streams_for(0).stream("half samples", len(y)).generator()
    counts = np.zeros(X.shape[1], int)
    for rows in stability.half_samples(len(y), subsamples, generator):
        assert len(set(rows)) == len(y) // 2
        Z, centred, _ = plain.prepared(X[rows], y[rows], intercept, standardize)
        _, _, coefs = lars_path(Z, centred, method="lasso", max_iter=4 * q)
        knots_and_columns = np.argwhere(np.abs(coefs.T) > 1e-12)
        counts[list(dict.fromkeys(knots_and_columns[:, 1]))[:q]] += 1
    return counts


@pytest.mark.parametrize(("n", "p", "q"), [(41, 70, 12), (80, 9, 4)])
@pytest.mark.parametrize(("intercept", "standardize"), [(True, True), (True, False), (False, True)])
def test_the_counts_are_those_of_a_plain_version(n, p, q, intercept, standardize, monkeypatch):
    monkeypatch.setattr(stability, "_ENTRIES_PER_CALL", 10 * n * p)  # So that it takes several
    X, y = plain.problem(0, n, p)
    X[:, -1] = np.arange(n) == 3  # Constant in many half samples
    Y = np.array([y, y[::-1]])
    problem = Problem(Columns(X.T.copy(), intercept, standardize), Y)
    counts, solved = stability.times_among_first(problem, q, 12, streams_for(0))
    assert solved.all()
    assert_array_equal(counts, [plain_counts(X, one, q, 12, intercept, standardize) for one in Y])


def test_the_fit_is_ols_on_the_columns_that_reach_the_cutoff():
    X, y = plain.problem(1, 60, 40)
    counts = plain_counts(X, y, q=4, subsamples=100)  # 4^2 <= 40 * (2 * 0.75 - 1) < 5^2
    fit = simstudy.fit(X, y, "stability_selection")
    assert_array_equal(fit.support, np.flatnonzero(counts >= 75))
    assert len(fit.support)
    Z, centred, _ = plain.prepared(X, y, standardize=False)
    assert_allclose(fit.coef, plain.ols(Z, centred, fit.support))


@pytest.mark.parametrize(
    ("p", "cutoff", "errors", "q"),
    [(500, 0.75, 1, 15), (200, 0.75, 1, 10), (20, 0.6, 1, 2), (5, 1, 100, 5)],
)
def test_the_length_of_the_paths(p, cutoff, errors, q):
    assert stability.StabilitySelection(cutoff=cutoff, errors=errors).path_length(p) == q


def test_ties_never_give_more_than_q_columns():
    X = np.tile(np.eye(4), (10, 1))
    problem = Problem(Columns(X.T.copy(), False, True), np.ones((1, 40)))
    counts, solved = stability.times_among_first(problem, 2, 50, streams_for(0))
    assert solved.all()
    assert counts.sum() == 2 * 50


def test_the_bound_on_false_positives_holds(study):
    results = study(
        n=60,
        p=80,
        C=[0, 1],
        estimators=[{"kind": "stability_selection", "cutoff": 0.6, "errors": 2}],
        replications=60,
    )
    means = results.replications.groupby("C")[["false_positives", "true_positives"]].mean()
    assert (means.false_positives < 2).all()
    assert means.true_positives[1] > 3


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((5, 10), {}, "needs 6 rows"),
        ((30, 10), {"errors": 0.1}, "at least 0.2"),
        ((30, 10), {"cutoff": 0.5}, "greater than 0.5"),
        ((30, 10), {"keep": [0]}, "keep"),
    ],
)
def test_refusals(shape, options, reason):
    with pytest.raises(simstudy.InputError, match=reason):
        simstudy.fit(*plain.problem(0, *shape), "stability_selection", **options)
