"""Summaries, paired differences and verdicts, against pandas and against known truths."""

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.analysis import bias
from simstudy.analysis.printed_tables import Estimated
from simstudy.store import reading


@pytest.mark.parametrize("cramped", [False, True])
def test_the_summary_is_what_pandas_and_a_plain_jackknife_give(study, monkeypatch, cramped):
    if cramped:  # Many windows, and sparse sums for the bias
        monkeypatch.setattr(reading, "_ROWS_PER_WINDOW", 70)
        monkeypatch.setattr(bias, "_MOST_DENSE", 3000)
    results = study(C=[0.4, 1], p=[30, 12], replications=90, measures=["target_error"])
    summary = results.summary.set_index(["scenario", "estimator", "measure"])
    for key, rows in results.replications.groupby(["scenario", "estimator"]):
        for measure in ("risk", "selected", "exact_support", "l2_error"):
            values = rows[measure].astype(float)
            assert_allclose(
                summary.loc[(*key, measure), ["estimate", "mcse"]].tolist(),
                [values.mean(), values.sem() or (values.mean() in (0, 1)) / 90],
                atol=1e-13,
            )
        assert summary.estimate[*key, "target_error_sd"] == pytest.approx(rows.target_error.std())
        theta = results.data(key[0], 0).theta
        errors = np.array([plain.dense(row, len(theta)) - theta for row in rows.itertuples()])
        others = np.array([biases(errors[rows.replication % 40 != block]) for block in range(40)])
        found = summary.loc[[(*key, "bias"), (*key, "bias_corrected")]]
        assert_allclose(found.estimate, biases(errors), atol=1e-9)
        expected = np.sqrt(39 * others.var(axis=0))
        squares = [unbiased_square(errors[rows.replication % 40 != block]) for block in range(40)]
        if unbiased_square(errors) < 2 * (of_square := np.sqrt(39 * np.var(squares))):
            expected[1] = np.sqrt(of_square / 2)
        assert_allclose(found.mcse, expected, atol=1e-9)


def unbiased_square(errors):
    return (errors.mean(axis=0) ** 2).sum() - errors.var(axis=0, ddof=1).sum() / len(errors)


def biases(errors):
    return np.sqrt([(errors.mean(axis=0) ** 2).sum(), max(unbiased_square(errors), 0)])


def test_differences_are_paired(study):
    results = study(C=[0.5, 1], replications=50)
    table = results.table(["risk", "bias"], {"C": 1}, against="lasso", long=True)
    found = pd.DataFrame(table.rows, columns=table.header).set_index(["measure", "estimator"])
    risks = results.replications.query("C == 1").pivot(
        index="replication", columns="estimator", values="risk"
    )
    difference = risks.post_lasso - risks.lasso
    assert found.loc[("risk", "post_lasso"), ["estimate", "mcse"]].tolist() == pytest.approx(
        [difference.mean(), difference.sem()]
    )
    biases = results.summary.query("C == 1 and measure == 'bias'").set_index("estimator").estimate
    assert found.estimate["bias", "oracle"] == pytest.approx(biases.oracle - biases.lasso)


@pytest.mark.parametrize(
    ("estimate", "mcse", "text"),
    [
        (0.123456, 0.00123, "0.1235 (0.0012)"),
        (12345.6, 234.0, "12350 (230)"),
        (0.5, 0.0996, "0.50 (0.10)"),
        (-0.00001, 0.02, "0.000 (0.020)"),
        (5.0, 0.0, "5 (0)"),
        (1.23456, np.nan, "1.235"),
    ],
)
def test_digits_follow_the_standard_error(estimate, mcse, text):
    assert str(Estimated(estimate, mcse)) == text


def judged(study, *claims, **settings):
    claims = [{"says": "so", "measure": "risk"} | claim for claim in claims]
    return study(claims=claims, **{"C": [0, 1, 2, 3], "replications": 200} | settings).check()


def test_each_verdict_is_given_where_it_is_due(study):
    oracle = {"estimator": "oracle", "where": {"C": 3}}  # Its mean risk is (5 + 1) / 40.
    cases = [
        ({"estimator": "post_lasso", "less_than": "lasso", "where": {"C": {"from": 2}}}, "holds"),
        ({"estimator": "lasso", "less_than": "oracle", "where": {"C": {"from": 1}}}, "fails"),
        ({"estimator": "oracle", "above": 0.1}, "partly"),
        (oracle | {"above": 0.15}, "undecided"),
        (oracle | {"close_to": 0.15, "margin": 0.05}, "holds"),
        (oracle | {"close_to": 0.3, "ratio": 1.2}, "fails"),
        (oracle | {"close_to": {"at": {"C": 2}}, "margin": 1e-9}, "holds"),
        (oracle | {"less_than": {"setting": "C"}}, "holds"),
        (oracle | {"measure": "bias", "less_than": "lasso"}, "holds"),
        (oracle | {"minus": {"estimator": "lasso"}, "less_than": 0}, "holds"),
        (oracle | {"measure": "c1", "above": {"measure": "risk"}}, "holds"),
        ({"where": {"C": 9}, "above": 0}, "undecided"),
    ]
    verdicts = judged(study, *(claim for claim, _ in cases), diagnostics=["c1"])
    assert [verdict.verdict for verdict in verdicts] == [expected for _, expected in cases]
    assert (verdicts[2].holds_for, verdicts[2].fails_for) == ("C 1 to 3", "C 0")
    assert pd.read_csv("results/study/claims.csv").verdict.tolist() == [
        expected for _, expected in cases
    ]


def test_by_gives_a_verdict_for_each_value(study):
    verdicts = judged(study, {"estimator": "oracle", "above": 0.1, "by": "C"}, C=[0, 2])
    assert [(v.claim, v.verdict) for v in verdicts] == [
        ("so (C = 0)", "fails"),
        ("so (C = 2)", "holds"),
    ]


def test_a_few_successes_do_not_prove_a_high_probability(study):
    claim = {"measure": "exact_support", "estimator": "oracle", "above": 0.95}
    found = [judged(study, claim, C=3, replications=count)[0].verdict for count in (20, 200)]
    assert found == ["undecided", "holds"]


def test_a_true_tie_is_called_different_no_more_often_than_the_level(study):
    """Two estimators are equally good. 300 claims each cover four independent scenarios."""

    def guess(X, y, rng, which):
        return rng.normal(size=(2, 1))[which]

    claim = {
        "estimator": "guess(which=0)",
        "less_than": "guess(which=1)",
        "by": "trial",
        "measure": "l2_error",
    }
    grid = {
        "let": {"trial": list(range(300))},
        "C": [1, 2, 3, 4],
        "n": 2,
        "p": 1,
        "model": {"s": 1},
    }
    verdicts = judged(
        study, claim, **grid, estimators=[{"kind": guess, "which": [0, 1]}], replications=30
    )
    wrong = sum(verdict.supported + verdict.contradicted > 0 for verdict in verdicts)
    assert len(verdicts) == 300
    assert 0 < wrong <= stats.binom.ppf(0.99, 300, 0.05)


def test_every_bundled_claim_is_judged():
    for name in (
        "bc-equicorrelated",
        "bc-known-sigma",
        "bc-sensitivity",
        "bc-theory",
        "yy-examples",
        "yy-noise",
        "yy-table",
        "yy-theory",
    ):
        verdicts = simstudy.run(name, reps=2, jobs=1, quiet=True).check()
        assert verdicts
        assert [verdict.evidence for verdict in verdicts if not verdict.comparisons] == []


def test_a_few_agreeing_events_do_not_prove_two_probabilities_close(study):
    claim = {
        "measure": "exact_support",
        "estimator": "oracle",
        "close_to": {"at": {"C": 4}},
        "margin": 0.02,
        "where": {"C": 3},
    }
    found = [judged(study, claim, C=[3, 4], replications=count)[0].verdict for count in (20, 400)]
    assert found == ["undecided", "holds"]


def test_where_tells_similar_labels_apart(study):
    results = study(cases=[{"label": "rho -0.5"}, {"label": "rho 0.5"}, {"label": "1.10"}])
    for wanted, label in (("rho 0.5", "rho 0.5"), ("rho -0.5", "rho -0.5"), (1.1, "1.10")):
        assert [row[0] for row in results.table("risk", {"case": wanted}).rows] == [label]


def test_a_measure_with_no_value_is_counted(study):
    summary = study(sigma=[0, 1], estimators=["lasso"], measures=["relative_test_error"]).summary
    assert summary.query("measure == 'relative_test_error'").failed.tolist() == [6, 0]
