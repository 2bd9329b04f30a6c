"""Fixed designs, redrawn coefficients, users' generators, and data from a fit to a real table."""

from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy import InputError


def drawn(results, scenario=0):
    return [
        results.data(results.manifest.ids[scenario], r)
        for r in range(results.manifest.replications)
    ]


def uniform(n, p, rng):
    return rng.random((n, p))


@pytest.mark.parametrize("kind", ["toeplitz", uniform])
def test_a_fixed_design_draws_only_the_noise_again(study, kind):
    results = study(design={"kind": kind, "fixed": [True, False]}, estimators=["oracle"])
    for scenario, distinct in ((0, 1), (1, 6)):
        data = drawn(results, scenario)
        assert len({one.X.tobytes() for one in data}) == distinct
        assert len({(one.y - one.f).round(9).tobytes() for one in data}) == 6
    assert results.scenarios.design_fixed.tolist() == [True, False]


def test_supports_and_signs_are_drawn_evenly_and_scored_against_each_replications_own(study):
    model = {"kind": "linear", "s": 3, "support": "random", "signs": "random"}
    results = study(p=10, model=model, C=[1, 2], estimators=["lasso", "oracle"], replications=300)
    thetas = np.array([one.theta for one in drawn(results)])
    assert (np.sort(np.abs(thetas))[:, -4:] == [0, 0.5, 5.25, 10]).all()
    assert stats.chisquare((np.abs(thetas) == 10).sum(axis=0)).pvalue > 0.001
    assert stats.binomtest(int((thetas > 0).sum()), 900).pvalue > 0.001
    rows = results.replications.query("C == 2 and estimator == 'lasso'")
    errors = np.array([plain.dense(row, 10) for row in rows.itertuples()]) - 2 * thetas
    assert_allclose(rows.l2_error, np.linalg.norm(errors, axis=1))
    assert rows.true_coef.iloc[5].tolist() == (2 * thetas[5][rows.true_support.iloc[5]]).tolist()
    bias = results.summary.query("C == 2 and estimator == 'lasso' and measure == 'bias'")
    assert bias.estimate.item() == pytest.approx(np.linalg.norm(errors.mean(axis=0)))
    assert results.replications.query("estimator == 'oracle'").false_positives.max() == 0


def test_alternating_signs_and_a_redrawn_model_of_ones_own(study):
    assert drawn(study(p=6, model={"s": 3, "signs": "alternating"}))[1].theta.tolist() == [
        1,
        -1,
        1,
        0,
        0,
        0,
    ]

    def normal(p, rng):
        return rng.normal(size=p)

    results = study(model={"kind": normal, "redraw": [False, True]}, name="own")
    assert [len({one.theta.tobytes() for one in drawn(results, s)}) for s in (0, 1)] == [1, 6]


def test_snr_holds_for_each_replications_coefficients(study):
    settings = {"design": "toeplitz", "model": {"support": "random", "signs": "random"}, "p": 8}
    by_snr, by_sigma = drawn(study(**settings, snr=4)), drawn(study(**settings, name="unit"))
    Sigma = 0.5 ** np.abs(np.subtract.outer(range(8), range(8)))
    for data, unit in zip(by_snr, by_sigma, strict=True):
        assert_allclose(
            data.y - data.f, (unit.y - unit.f) * np.sqrt(data.theta @ Sigma @ data.theta / 4)
        )


GENERATORS = """
import numpy as np

def linear(n, p, rng, noise=1.0):
    theta = np.where(np.arange(p) < 3, 2.0, 0.0)
    def rows(count):
        X = rng.normal(size=(count, p))
        return {"X": X, "f": X @ theta, "y": X @ theta + noise * rng.normal(size=count)}
    return rows(n) | {"theta": theta, "sigma": noise, "test": rows(50), "weights": np.ones(n)}

def bare(rng):
    X = rng.normal(size=(25, 4))
    return {"X": X, "y": X[:, 0] > 0}

def total_weight(weights):
    return weights.sum()
"""


@pytest.fixture
def generators():
    Path("mine.py").write_text(GENERATORS)


def test_a_generators_rows_are_what_a_script_gives(study, generators):
    measures = ["test_error", "model_error", "mine.py:total_weight"]
    results = study(
        data={"kind": "mine.py:linear", "noise": [0.5, 2]},
        estimators=["post_lasso", "oracle"],
        measures=measures,
        penalty="analytic",
    )
    assert list(results.scenarios)[:6] == ["scenario", "case", "n", "p", "data", "penalty"]
    for row in results.replications.query("estimator == 'post_lasso'").itertuples():
        X, y, f, theta = results.data(row.scenario, row.replication)
        fit = simstudy.fit(X, y, penalty="analytic")
        assert row.risk == pytest.approx(((f - fit.predict(X)) ** 2).mean())
        assert row.l2_error == pytest.approx(np.linalg.norm(fit.coef - theta))
        assert row.total_weight == 40
    means = (
        results.replications.query("estimator == 'oracle'")
        .groupby("data_noise")
        .mean(numeric_only=True)
    )
    assert_allclose(means.test_error - means.model_error, [0.25, 4], rtol=0.3)


def test_what_the_data_cannot_give_is_left_empty_and_said_once(study, generators, capsys):
    results = study(n=None, p=None, data="mine.py:bare", measures=["f1"], replications=40)
    assert results.scenarios[["n", "p"]].to_numpy().tolist() == [[25, 4]]
    assert results.totals.failed == 0
    assert results.replications[["selected", "risk", "f1"]].count().tolist() == [160, 0, 0]
    notes = capsys.readouterr().err
    assert notes.count("where the data give no theta: exact_support, f1, false_positives") == 1
    assert simstudy.load("study").data(results.manifest.ids[0], 0).theta is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": "mine.py:bare", "n": None, "p": None, "estimators": ["oracle"]}, "oracle needs f, which the data do not give"),
        ({"data": "mine.py:linear", "penalty": "validation"}, "lasso needs validation sample"),
        ({"data": "mine.py:bare", "p": None}, "n: is 40, but the data have 25"),
        ({"data": "mine.py:linear", "p": None}, "takes `p`, so the config needs it"),
        ({"data": "mine.py:linear", "design": "toeplitz"}, "design: has no effect with `data: mine.py:linear`"),
        ({"data": {"kind": "mine.py:linear", "nois": 1}}, "did you mean 'noise'"),
        ({"data": lambda: {"x": 1, "y": 2}}, r"must be a dict of `X` and `y`, not the keys \['x', 'y'\]"),
        ({"data": lambda n, p: {"X": np.ones((n, p)), "y": np.ones(3)}}, r"y of shape \(3,\)"),
        ({"data": lambda n, p: {"X": np.ones((n, p)), "y": np.full(n, np.nan)}}, "NaN or infinity in y"),
        ({"data": lambda: 1 / 0}, "data: ZeroDivisionError"),
        ({"measures": ["mine.py:total_weight"]}, "needs the option 'weights'"),
        ({"model": {"support": "last"}}, "unknown choice 'last'"),
    ],
)  # fmt: skip
def test_bad_input_is_refused_before_any_work(study, generators, settings, message):
    with pytest.raises(InputError, match=message):
        study(**settings)
    assert not Path("results").exists()


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(size=(80, 6)) * [1, 10, 100, 1, 1, 1000], columns=list("abcdef"))
    X.insert(2, "wage", 50 + 3 * X.a - 0.05 * X.c + rng.exponential(size=80))
    X.to_csv("survey.csv", index=False)
    return X.drop(columns="wage"), X.wage


def fitted(**options):
    return {
        "n": None,
        "p": None,
        "data": {"kind": "fitted", "path": "survey.csv", "response": "wage", **options},
    }


def test_fitted_data_have_ones_own_fit_as_their_truth_in_the_files_units(study, table):
    X, y = table
    fit = simstudy.fit(X, y, "post_lasso")
    results = study(
        **fitted(), replications=50, measures=[{"kind": "coverage", "target": "c"}, "model_error"]
    )
    data = drawn(results)
    assert_allclose(data[3].X, X, rtol=1e-15)
    assert_allclose(data[3].theta, fit.coef)
    assert_allclose(data[3].f, fit.predict(X))
    assert (
        stats.kstest(np.ravel([one.y - one.f for one in data]) / fit.sigma_hat, "norm").pvalue
        > 0.001
    )
    assert_allclose(results.replications.model_error, results.replications.risk)


def test_fitted_data_may_resample_the_residuals(study, table):
    X, y = table
    residuals = y - simstudy.fit(X, y, "lasso", penalty="bic").predict(X)
    data = drawn(study(**fitted(noise="residuals", estimator={"kind": "lasso", "penalty": "bic"})))[
        0
    ]
    assert np.abs(np.subtract.outer(data.y - data.f, residuals.to_numpy())).min(axis=1).max() < 1e-9
    assert len(set((data.y - data.f).round(9))) > 30
    with pytest.raises(InputError, match="unknown column 'wages'; did you mean 'wage'"):
        study(**fitted(response="wages"))


def test_a_run_says_which_scale_an_explicit_model_is_on(study, table, capsys):
    for scale, words in ((True, "scaled to SD 1"), (False, "in the units of survey.csv")):
        design = {"kind": "file", "path": "survey.csv", "drop": "wage", "scale": scale}
        study(n=None, p=None, design=design, model={"kind": "explicit", "values": {"a": 3}})
        assert words in capsys.readouterr().err


def test_everything_new_has_the_same_bits_on_shards_and_workers_and_replays(
    study, generators, table
):
    Path("forest.py").write_text(
        "def mean(X, y):\n    return {'predict': lambda rows: y.mean() + 0 * rows[:, 0]}\n"
    )
    cases = [
        {"label": "fixed", "n": 30, "p": 8, "design": {"fixed": True}, "model": {"support": "random"}, "snr": [1, 2]},
        {"label": "own", "n": 30, "p": 8, "data": "mine.py:linear"},
        {"label": "fitted", "data": fitted(noise="residuals")["data"]},
    ]  # fmt: skip
    settings = {
        "n": None,
        "p": None,
        "cases": cases,
        "replications": 40,
        "measures": ["test_error", "model_error"],
    }
    settings["estimators"] = ["lasso", "oracle", "forest.py:mean"]
    whole = study(**settings, name="whole")
    study({"shard": "1/2"}, **settings)
    plain.assert_same_bits(study({"jobs": 2}, **settings).path, whole.path)
    reopened = simstudy.load("whole")
    for scenario, rows in reopened.replications.query("replication == 7").groupby("scenario"):
        replayed = reopened.replay(scenario, 7)
        assert_allclose(
            [row[replayed.header.index("test_error")] for row in replayed.rows], rows.test_error
        )
