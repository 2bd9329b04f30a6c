"""Coverage, length and rejection over sets of columns, against sums made by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.analysis.contrasts import Contrasts
from simstudy.analysis.monte_carlo_intervals import intervals
from simstudy.analysis.ratios import RatioMoments
from simstudy.core.errors import InputError

SETS = ["all", "nonzero", "zero", "selected"]
SMALL = {"n": 30, "p": 8, "model": {"s": 3}, "C": 0.4, "design": {"kind": "toeplitz", "rho": 0.5}}


def marginal(X, y, width=1.96, form="all"):
    """Each column by itself, so that its intervals often miss; it may select nothing."""
    coef, se = X.T @ y / len(y), np.full(X.shape[1], 0.2)
    forms = {
        "se": {"se": se},
        "limits": {"lower": coef - width * se, "upper": coef + width * se},
        "pvalue": {"pvalue": 2 * stats.norm.sf(np.abs(coef) / se)},
    }
    forms["all"] = forms["se"] | forms["limits"] | forms["pvalue"]
    return {"coef": coef, "selected": np.abs(coef) > 0.4 * width, **forms[form]}


def by_hand(results, kind, among, width=1.96):
    """Each replication's total and count."""
    sums = []
    for replication in range(results.replications.replication.max() + 1):
        X, y, _, theta = results.data(results.scenarios.scenario[0], replication)
        fit = marginal(X, y, width)
        values = {
            "coverage": (fit["lower"] <= theta) & (theta <= fit["upper"]),
            "interval_length": fit["upper"] - fit["lower"],
            "rejection": fit["pvalue"] <= 0.05,
        }[kind]
        members = {"all": theta == theta, "zero": theta == 0, "nonzero": theta != 0}
        chosen = values[(members | {"selected": fit["selected"]})[among]]
        sums.append((chosen.sum(), len(chosen)))
    return np.array(sums, float).T


def influence(totals, counts):
    return (totals - totals.sum() / counts.sum() * counts) / counts.mean()


def test_the_estimate_is_total_hits_over_total_intervals(study):
    kinds = ["coverage", "interval_length", "rejection"]
    measures = [{"kind": kind, "among": SETS} for kind in kinds]
    results = study(**SMALL, estimators=[marginal], measures=measures, replications=12)
    summary = results.summary.set_index("measure")
    assert not any("." in name for name in summary.index)
    assert (results.replications["coverage(among=selected).count"] == 0).any()
    for kind in kinds:
        for among in SETS:
            totals, counts = by_hand(results, kind, among)
            row = summary.loc[f"{kind}(among={among})"]
            assert row.estimate == pytest.approx(totals.sum() / counts.sum())
            error = stats.sem(influence(totals, counts))
            if row.estimate in (0, 1):
                error = 1 / np.count_nonzero(counts)
            assert row.mcse == pytest.approx(error, abs=1e-9)
            assert (row.replications, row.failed) == (12, 0)


def test_differences_and_claims_pair_the_ratios(study):
    estimators = [
        {"kind": marginal, "label": "wide"},
        {"kind": marginal, "label": "narrow", "width": 0.5},
    ]
    claims = [
        {"says": "means", "measure": "coverage", "estimator": "wide", "less_than": "narrow"},
        {"says": "level", "measure": "coverage", "estimator": "narrow", "less_than": 0.9},
        {"says": "mixed", "measure": "coverage", "estimator": "narrow", "less_than": {"measure": "rms(selected)"}},
    ]  # fmt: skip
    measures = [{"kind": "coverage", "among": "selected"}]
    results = study(
        **SMALL, estimators=estimators, measures=measures, claims=claims, replications=60
    )
    wide, narrow = (by_hand(results, "coverage", "selected", width) for width in (1.96, 0.5))
    cell = results.table("coverage", against="narrow").rows[0][-1]
    assert cell.estimate == pytest.approx(np.divide(*wide.sum(1)) - np.divide(*narrow.sum(1)))
    assert cell.mcse == pytest.approx(stats.sem(influence(*wide) - influence(*narrow)))
    assert cell.replications == 60
    assert [one.verdict for one in results.check()] == ["holds"] * 3


def test_the_standard_error_of_a_ratio_covers_at_its_level():
    """Hits are dependent within a replication, and rarer where there are more intervals."""
    rng, sizes = np.random.default_rng(0), np.arange(12)
    chances = 0.95 - 0.04 * sizes
    truth = sizes @ chances / sizes.sum()
    counts = rng.choice(sizes, (300, 4000))
    hits = rng.binomial(counts, rng.beta(3 * chances[counts], 3 * (1 - chances[counts])))
    moments = RatioMoments(4000)
    for rows in np.split(np.arange(300), 3):
        moments.add(hits[rows].astype(float), counts[rows].astype(float))
    misses = np.abs(moments.mean - truth)
    assert np.mean(misses <= 1.96 * moments.mcse()) == pytest.approx(0.95, abs=0.01)
    binomial = np.sqrt(truth * (1 - truth) / counts.sum(axis=0))
    assert np.mean(misses <= 1.96 * binomial) < 0.8


def test_every_form_of_a_users_inference_gives_the_same_tests(study):
    estimators = [
        {"kind": marginal, "form": ["se", "limits", "pvalue"], "width": stats.norm.isf(0.025)}
    ]
    measures = [
        {"kind": "rejection", "among": "all"},
        {"kind": "familywise_error", "alpha": 0.05},
        "studentised",
    ]
    results = study(**SMALL, estimators=estimators, measures=measures, replications=10)
    for replication, rows in results.replications.groupby("replication"):
        X, y, _, theta = results.data(rows.scenario.iloc[0], replication)
        fit = marginal(X, y)
        assert_allclose(rows.rejection, np.mean(fit["pvalue"] <= 0.05))
        assert (rows.familywise_error == (fit["pvalue"][3:] <= 0.05).any()).all()
        assert_allclose(rows.studentised[:2], [(fit["coef"][0] - theta[0]) / 0.2, np.nan])


def test_the_projection_is_the_fit_of_f_on_the_selected_columns(study):
    measures = [{"kind": "coverage", "of": "projection"}, "familywise_error"]
    results = study(**SMALL, estimators=[marginal], measures=measures, replications=15)
    assert 0 < results.replications.coverage.count() < 15
    for _, row in results.replications.iterrows():
        X, y, f, _ = results.data(row.scenario, row.replication)
        fit = marginal(X, y)
        assert row.familywise_error == fit["selected"][3:].any()
        if fit["selected"][0]:
            truth = np.linalg.lstsq(np.c_[X[:, fit["selected"]], np.ones(30)], f)[0][0]
            assert row["coverage.lower"] == pytest.approx(fit["lower"][0] - truth)
            assert row["coverage.upper"] == pytest.approx(fit["upper"][0] - truth)


def unbounded(X, y):
    upper = np.abs(X[0])
    upper[0] = np.inf if y[0] > 1 else upper[0]
    return {"coef": np.zeros(8), "lower": np.zeros(8), "upper": upper}


@pytest.mark.parametrize(("where", "intervals"), [({"target": 0}, 1), ({"among": "all"}, 8)])
def test_infinite_intervals_are_counted(study, where, intervals):
    measures = [{"kind": kind, **where} for kind in ("interval_length", "coverage")]
    claims = [
        {"says": "short", "measure": "interval_length", "estimator": "unbounded", "less_than": 9}
    ]
    estimators = [{"kind": unbounded, "label": "unbounded"}, "ols"]
    results = study(
        **SMALL, estimators=estimators, measures=measures, claims=claims, replications=40
    )
    lengths = results.replications.query("estimator == 'unbounded'").interval_length
    assert 0 < np.isinf(lengths).sum() < 15
    mean, share = results.table("interval_length").rows[0][-2:]
    assert (mean.estimate, mean.replications) == (np.inf, 40)
    assert share.estimate == pytest.approx(np.isinf(lengths).mean() / intervals)
    assert results.table("median(interval_length)").rows[0][-1].estimate == np.median(lengths)
    assert results.table("interval_length", against="ols").rows[0][-1].estimate == np.inf
    assert results.check()[0].verdict == "fails"


def test_a_fits_median_length_survives_an_infinite_interval(study):
    measures = [{"kind": "median_length", "among": ["all", "nonzero", "selected"]}]
    results = study(**SMALL, estimators=[unbounded], measures=measures, replications=10)
    for _, row in results.replications.iterrows():
        lengths = unbounded(*results.data(row.scenario, row.replication)[:2])["upper"]
        assert row["median_length(among=all)"] == np.median(lengths)
        assert row["median_length(among=nonzero)"] == np.median(lengths[:3])
        assert np.isnan(row["median_length(among=selected)"])


def test_a_measure_that_is_added_or_changed_later_has_the_same_estimate():
    config = SMALL | {"estimators": ["post_lasso"], "replications": 10}
    among = config | {"measures": [{"kind": "coverage", "among": "selected"}]}
    expected = simstudy.run(among | {"name": "at-once"}, jobs=1, quiet=True).summary
    for first, redo in ([], []), (["coverage"], ["coverage"]):
        simstudy.run(config | {"measures": first}, jobs=1, quiet=True, fresh=True)
        assert simstudy.run(among, jobs=1, quiet=True, redo=redo).summary.equals(expected)
    without = simstudy.run(config, jobs=1, quiet=True)
    assert not any("coverage" in name for name in [*without.replications, *without.summary.measure])


def test_each_estimator_has_the_nominal_level_that_it_states(study):
    def stating(X, y):
        return marginal(X, y) | {"level": 0.7}

    estimators = [
        {"kind": "ols", "inference": {"kind": "naive", "level": "1 - C / 2"}, "adjust": "bh", "alpha": 0.2},
        {"kind": stating, "label": "own"},
    ]  # fmt: skip
    measures = ["coverage", "fdp", {"kind": "rejection", "among": ["zero", "nonzero"]}]
    results = study(**SMALL | {"C": [0.2, 0.4]}, estimators=estimators, measures=measures)
    expected = {
        ("coverage", "ols"): [0.9, 0.8],
        ("coverage", "own"): [0.7, 0.7],
        ("fdp", "ols"): [0.2, 0.2],
        ("fdp", "own"): [None, None],
        ("rejection(among=zero)", "own"): [0.05, 0.05],
        ("rejection(among=nonzero)", "own"): [None, None],
    }
    manifest = results.manifest
    for names, levels in expected.items():
        assert [
            results.totals.nominal_level(manifest, *names, one) for one in manifest.ids
        ] == levels
    # Without a level of its own, the measure takes the estimator's limits as they are.
    row = results.replications.query("estimator == 'ols' and C == 0.4").iloc[0]
    X, y, *_ = results.data(row.scenario, row.replication)
    fit = simstudy.fit(X, y, "ols", inference="naive", level=0.8)
    length = row["coverage.upper"] - row["coverage.lower"]
    assert length == pytest.approx(fit.upper[0] - fit.lower[0])


def test_the_interval_of_a_claim_covers_a_share_near_1():
    """Misses are rare and come together, so the estimate is far from normal."""
    rng, series, replications = np.random.default_rng(0), 2000, 200
    counts = rng.poisson(4, (replications, series))
    hits = rng.binomial(counts, np.where(rng.random(counts.shape) < 0.04, 0.5, 1))
    moments, yes = RatioMoments(series), np.ones(series, bool)
    moments.add(hits.astype(float), counts.astype(float))
    found = Contrasts(moments.mean, moments.mcse(True), moments.count, ~yes, yes, np.ones(series))
    low, high = intervals(found, yes, np.full(series, 0.025))
    assert 0.93 < np.mean((low <= 0.98) & (high >= 0.98)) < 0.98


def test_target_and_among_exclude_each_other(study):
    with pytest.raises(InputError, match="either `target` or `among`"):
        study(measures=[{"kind": "coverage", "target": 0, "among": "all"}])
