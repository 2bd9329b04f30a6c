"""Intervals that allow for the selection."""

import math

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import simstudy
from simstudy.core.streams import streams_for
from simstudy.estimators.base import Estimator
from simstudy.estimators.columns import Columns
from simstudy.estimators.inference import truncated_normal
from simstudy.estimators.inference.projection import projections
from simstudy.estimators.inference.selective import truncations
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import Lasso

EXACT = {"kind": "selective", "sigma": "known"}


def fixed(value):
    return {"kind": "fixed", "value": value}


def test_the_known_intervals_for_the_diabetes_data(data_file):
    table = pd.read_csv(data_file("diabetes64.csv"))
    X, y, lam = table.iloc[:, :10], table.y, 2 * 442 * 7.71041
    X = (X - X.mean()) / X.std()
    options = {"penalty": fixed(lam), "standardize": False}
    found = simstudy.fit(X, y, inference=EXACT, sigma=54.154183, **options)
    problem = Problem(Columns(X.to_numpy().T, True, False), y.to_numpy()[None].astype(float))
    lassos = Lasso().choose(problem, Fixed(value=lam), Context(streams_for(0))).fits.sparse
    _, (below,), (above,) = truncations(problem, lassos, problem.columns.weights[0])
    ends = [found.coef, found.lower, found.upper, found.coef - below, found.coef + above]
    assert X.columns[found.support].tolist() == ["bmi", "map", "hdl", "ltg"]
    known = [
        [26.4419, 20.4171, 32.4666, 2.9467, 47.0518],
        [12.8417, 6.8142, 18.5510, 4.6562, 85.1852],
        [-9.2359, -14.8923, -1.2248, -76.4299, -4.7421],
        [23.0942, 16.9912, 29.1975, 2.6910, 40.2574],
    ]
    assert_allclose(np.transpose(ends)[found.support], known, atol=1e-4)
    assert found.caveat is None
    estimated = simstudy.fit(X, y, inference="selective", **options)
    assert estimated.sigma_hat == pytest.approx(54.154183)
    assert "sigma is estimated" in estimated.caveat


@pytest.mark.parametrize("options", [{}, {"keep": [0, 20]}, {"standardize": False}])
def test_selective_limits_invert_the_law_between_the_ends_that_a_search_finds(options):
    X, y = plain.problem(1)
    options = options | {"penalty": fixed(40)}
    found = simstudy.fit(X, y, inference=EXACT, sigma=1, level=0.9, **options)
    contrasts = np.linalg.pinv((X - X.mean(axis=0))[:, found.support])

    def signs(response):
        coef = simstudy.fit(X, response, "lasso", **options).coef
        return np.delete(np.sign(coef), options.get("keep", []))

    def reach(direction):
        """In SDs, for as long as the lasso's signs stay."""
        return optimize.bisect(
            lambda t: t == 1e3 or ((signs(y + t * direction) != signs(y)).any() - 0.5),
            *(0, 1e3),
            xtol=1e-8,
        )

    for column, contrast in list(zip(found.support, contrasts, strict=True))[::3]:
        sd, estimate = np.linalg.norm(contrast), found.coef[column]
        below, above = reach(-contrast / sd), reach(contrast / sd)
        t = (estimate - np.array([found.lower[column], found.upper[column], 0])) / sd
        tails = stats.truncnorm.sf(t, t - below, t + above)
        assert_allclose(tails[:2], [0.05, 0.95], atol=1e-5)
        assert found.pvalue[column] == pytest.approx(2 * min(tails[2], 1 - tails[2]), abs=1e-5)


def mass(t, width):
    """By quadrature: the normal's mass on (t, t + width) over its density at t."""
    width = min(width, 60 / t if t > 1 else 60 - t)
    return integrate.quad(lambda u: math.exp(-t * u - u * u / 2), 0, width, epsabs=0)[0]


@pytest.mark.parametrize(
    ("below", "above"),
    [(0.09, math.inf), (0.05, 3), (1e-3, 10), (1e-7, 1), (0.02, 0.03), (2, 1e-4), (4, 9), (1, 1)],
)
def test_truncated_normal_limits_stay_right_far_into_a_tail(below, above):
    """The first has its lower limit 41 SDs from the observation, and the fourth 37 million."""
    down, up = truncated_normal.distances_to_limits(0.95, np.array([below]), np.array([above]))
    for t, wanted in ((down[0], 0.025), (-up[0], 0.975)):
        larger, smaller = mass(t, above), mass(-t, below)
        assert larger / (larger + smaller) == pytest.approx(wanted, abs=1e-7)


def test_truncated_normal_pvalues_stay_right_far_into_a_tail():
    t, below = np.array([40.01, 40.5, 45, -40, 8]), np.array([0.01, 0.5, 5, np.inf, np.inf])
    above = np.array([np.inf, 2, np.inf, 0.02, np.inf])
    law = stats.truncnorm(t - below, t + above)
    expected = 2 * np.minimum(law.cdf(t), law.sf(t))
    assert_allclose(truncated_normal.two_sided_pvalue(t, below, above), expected, rtol=1e-8)


def test_an_observation_on_an_end_has_infinite_limits():
    down, up = truncated_normal.distances_to_limits(0.95, np.array([0.0]), np.array([2.0]))
    assert (down[0], up[0]) == (math.inf, -math.inf)


@pytest.mark.parametrize("kind", ["selective", "split", "naive"])
def test_with_sigma_and_lambda_fixed_only_the_naive_intervals_fail(kind):
    X, _ = plain.problem(0, 40, 25)
    theta, count = np.append([0.8, 0.15], np.zeros(23)), 3000
    F = np.tile(X @ theta, (count, 1))
    Y = F + np.random.default_rng(0).normal(size=F.shape)
    columns = Columns(X.T, True, True)
    estimator = Estimator.kinds["post_lasso"].build({"inference": {"kind": kind, "sigma": "known"}})
    context = Context(streams_for(0), sigmas=np.ones(count))
    found = estimator.fit(Problem(columns, Y), Fixed(value=14), context)
    truth, (_, lower, upper, pvalue) = projections(columns, F, found), found.intervals
    # One interval from each response, so that they are independent
    rows = np.flatnonzero(found.sparse.sizes)
    last = rows, found.sparse.support[found.sparse.indptr[rows + 1] - 1]
    hits = np.count_nonzero((lower[last] <= truth[last]) & (truth[last] <= upper[last]))
    nulls = pvalue[last][truth[last] == 0]
    assert len(nulls) > 200
    assert (stats.binomtest(hits, len(rows), 0.95).pvalue > 0.001) == (kind != "naive")
    assert (stats.kstest(nulls, "uniform").pvalue > 0.001) == (kind != "naive")


@pytest.mark.parametrize("kind", ["post_lasso", "post_t_lasso", "forward_stepwise"])
def test_a_split_selects_on_one_half_and_is_ols_on_the_other(kind):
    X, y = plain.problem(0, 81)
    found = simstudy.fit(X, y, kind, inference="split", penalty="bic")
    rows, chosen = found.rows, found.support
    assert (rows.sum(), found.intervals_for) == (41, "projection")
    assert chosen.tolist() == simstudy.fit(X[~rows], y[~rows], kind, penalty="bic").support.tolist()
    A = np.column_stack([np.ones(41), X[rows][:, chosen]])
    coef, (rss,), *_ = np.linalg.lstsq(A, y[rows])
    freedom = 41 - A.shape[1]
    se = np.sqrt(rss / freedom * np.diag(np.linalg.inv(A.T @ A)))
    assert_allclose([found.intercept, *found.coef[chosen]], coef)
    assert_allclose(found.upper[chosen], (coef + stats.t.ppf(0.975, freedom) * se)[1:])
    assert np.isnan(np.delete(found.upper, chosen)).all()


def test_a_split_says_nothing_of_columns_that_its_second_half_cannot_tell_apart():
    X, y = plain.problem(0, 40, 4)
    rows = simstudy.fit(X, y, "ols", inference="split").rows
    X[rows, 1] = X[rows, 0]
    assert np.isnan(simstudy.fit(X, y, "ols", inference="split").lower).all()
    X[rows, 1] = 0
    assert np.isnan(simstudy.fit(X, y, "ols", inference="split").lower).tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("scad", {"refit": "ols", "inference": "selective"}, "only for the lasso, not scad"),
        ("sqrt_lasso", {"refit": "ols", "inference": "selective"}, "only for the lasso"),
        ("ols", {"inference": "selective"}, "use `naive`"),
        ("post_t_lasso", {"inference": "selective"}, "columns that `refit: t` drops"),
        ("lasso", {"inference": "selective"}, "needs a least-squares fit"),
        ("post_lasso", {"inference": EXACT}, "pass sigma"),
        ("post_lasso", {"inference": "selective", "sigma": "known"}, "goes with its kind"),
        ("post_lasso", {"inference": EXACT, "sigma": -1}, "0 or more"),
        ("post_lasso", {"inference": "split", "keep": list(range(9))}, "selects on 8 rows"),
        ("post_lasso", {"inference": "split", "penalty": "cv"}, "8 rows, and folds"),
    ],
)
def test_a_method_whose_conditions_fail_is_refused(kind, options, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        simstudy.fit(*plain.problem(0, 16, 12), kind, **options)


@pytest.mark.parametrize(
    "estimator",
    [{"kind": "post_lasso", "inference": kind} for kind in ("split", "selective")]
    + ["debiased_lasso"],
)
def test_too_few_rows_are_refused(estimator):
    with pytest.raises(simstudy.InputError, match="6 rows or more, not 5"):
        simstudy.fit(*plain.problem(0, 5, 4), estimator)


def test_the_oracle_takes_inference(study):
    inference = [{"kind": kind, "sigma": "known"} for kind in ("naive", "split")]
    estimators = [{"kind": "oracle", "inference": inference}]
    measures = [{"kind": "coverage", "among": "selected"}]
    rows = study(estimators=estimators, measures=measures, replications=200).replications
    coverage = rows.groupby("estimator", observed=True).coverage.mean()
    assert_allclose(coverage, 0.95, atol=0.025)
