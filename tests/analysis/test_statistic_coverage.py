"""The 95% intervals of each statistic cover the truth, which SciPy gives. `-s` prints how often."""

import numpy as np
import pytest
from scipy import stats

from simstudy.analysis.sample_statistics import WeightedSample, assess, assess_sum
from simstudy.config.statistics import Statistic

TRIALS = 1000
# A true 95% falls below this in one of a hundred checks with a chance of 1%.
LEAST = stats.binom.ppf(1e-4, TRIALS, 0.95) / TRIALS
LAWS = {
    "normal": stats.norm(1),
    "exponential": stats.expon(),
    "t5": stats.t(5, 1),
    "lognormal": stats.lognorm(1),
    "poisson": stats.poisson(4.68),  # P(X <= 4) = 0.498, so its median is only just 5.
}
MEAN, MEDIAN, SD, RMS = (Statistic("x", kind) for kind in ("mean", "median", "sd", "rms"))
UPPER = Statistic("x", "quantile", 0.9)


def truth(statistic, law):
    if statistic.is_quantile:
        return law.ppf(statistic.level)
    return {"mean": law.mean(), "sd": law.std(), "rms": np.sqrt(law.moment(2))}[statistic.kind]


def coverage(assessments, true_value):
    """Of the intervals, and of the estimate give or take 1.96 standard errors."""
    estimate, mcse, low, high = np.array(assessments).T
    inside = (low <= true_value) & (true_value <= high)
    return inside.mean(), (np.abs(estimate - true_value) <= 1.96 * mcse).mean()


def samples_of(law, size):
    return law.rvs((TRIALS, size), random_state=np.random.default_rng(0)).astype(float)


@pytest.mark.parametrize("size", [100, 1000])
@pytest.mark.parametrize("name", LAWS)
def test_intervals_cover(name, size):
    law, samples = LAWS[name], samples_of(LAWS[name], size)
    for statistic in (MEAN, MEDIAN, UPPER, SD, RMS):
        found = [assess(statistic, values) for values in samples]
        covered, by_error = coverage(found, truth(statistic, law))
        print(f"\n{name} R={size} {statistic.name}: {covered:.3f} ({by_error:.3f})", end="")
        if name == "lognormal" and statistic in (SD, RMS):
            # With a kurtosis of 114 these fall short of 95%, but gain on a symmetric interval.
            assert covered > by_error
        else:
            assert covered >= LEAST
        if name != "poisson":  # Wide intervals would cover too.
            assert covered < 0.99


@pytest.mark.parametrize("name", ["normal", "exponential", "t5"])
def test_standard_errors_match_the_spread_of_the_estimates(name):
    samples = samples_of(LAWS[name], 1000)
    for statistic in (MEDIAN, UPPER, SD, RMS):
        estimate, mcse, _, _ = np.array([assess(statistic, values) for values in samples]).T
        assert np.sqrt((mcse**2).mean()) == pytest.approx(estimate.std(), rel=0.15)


def test_the_median_of_ratios_covers_where_their_mean_does_not_exist():
    rng = np.random.default_rng(0)
    ratios = rng.chisquare(3, (TRIALS, 200)) / 3 / rng.chisquare(1, (TRIALS, 200))
    covered, by_error = coverage([assess(MEDIAN, row) for row in ratios], stats.f(3, 1).median())
    print(f"\nF(3, 1) R=200 median: {covered:.3f} ({by_error:.3f})", end="")
    assert min(covered, by_error) >= LEAST


@pytest.mark.parametrize("correlation", [0.5, 0.99])
@pytest.mark.parametrize("name", ["exponential", "t5", "poisson"])
def test_paired_differences_cover_and_gain_from_the_pairing(name, correlation):
    law, rng = LAWS[name], np.random.default_rng(0)
    shared, own = rng.normal(size=(2, TRIALS, 200))
    normals = np.array([shared, correlation * shared + np.sqrt(1 - correlation**2) * own])
    if name == "poisson":
        first, second = np.searchsorted(law.cdf(np.arange(60)), stats.norm.cdf(normals)) * 1.0
    else:
        first, second = law.ppf(stats.norm.cdf(normals))
    for statistic in (MEDIAN, UPPER, SD, RMS):
        found = [
            assess_sum(
                [WeightedSample(1, statistic, a, False), WeightedSample(-0.8, statistic, b, False)]
            )
            for a, b in zip(first, second, strict=True)
        ]
        covered, _ = coverage(found, 0.2 * truth(statistic, law))
        print(f"\n{name} correlation {correlation} {statistic.name}: {covered:.3f}", end="")
        assert covered >= LEAST
        if correlation == 0.99 and name != "poisson":
            unpaired = np.hypot(1, 0.8) * np.mean([assess(statistic, a).mcse for a in first[:200]])
            assert np.mean([one.mcse for one in found]) < 0.75 * unpaired


@pytest.mark.parametrize(("size", "level"), [(30, 0.5), (200, 0.9), (1000, 0.01)])
def test_a_quantiles_interval_is_scipys(size, level):
    values = np.random.default_rng(0).lognormal(size=size)
    found = assess(Statistic("x", "quantile", level), values)
    assert (found.low, found.high) == stats.quantile_test(values, p=level).confidence_interval()


def test_an_extreme_quantile_has_no_error_until_there_are_values_beyond_it():
    values, extreme = np.random.default_rng(0).normal(size=368), Statistic("x", "quantile", 0.99)
    assert 0.99**367 > 0.025 > 0.99**368
    assert np.isnan(assess(extreme, values[:367]).mcse)
    assert assess(extreme, values).mcse > 0


def test_a_tied_median_has_no_error_only_when_it_is_beyond_doubt():
    def error(fives):
        return assess(MEDIAN, np.repeat([5.0, 6.0], [fives, 100 - fives])).mcse

    assert error(52) > error(63) > error(90) == 0
