"""What is shown by default claims no more than the replications support."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def rare(rng):
    return rng.random() > 0.006


def test_an_event_not_yet_seen_has_an_error(study):
    results = study(
        C=5, estimators=["oracle", "post_t_lasso"], measures=["exact_signs"], n=200, replications=50
    )
    events = results.summary.query("measure in ('exact_support', 'exact_signs', 'false_positives')")
    assert set(events.estimate) == {0, 1}
    assert events.mcse.tolist() == [1 / 50] * 6
    assert "1.000 (0.020)" in results.table("exact_signs").aligned()
    assert "0.000 (0.020)" in results.table("exact_signs", against="oracle").aligned()


def test_until_does_not_stop_on_an_unseen_event(study):
    settings = {"n": 6, "p": 5, "estimators": [], "diagnostics": [rare], "replications": 10**5}
    for seed in range(5):  # The first 100 replications show no exception half of the time.
        row = study({"until": "rare=0.001"}, **settings, seed=seed, name=f"s{seed}").summary.iloc[0]
        assert 0 < row.mcse <= 0.001
        assert row.replications > 2000


def test_an_unbiased_method_shows_no_bias_by_default(study):
    ols = {"kind": "lasso", "penalty": {"kind": "fixed", "value": 0}}
    # Each n has data of its own, so these are 40 independent studies.
    results = study(n=list(range(100, 140)), p=40, sigma=15, estimators=[ols], replications=100)
    table = results.table()
    (column,) = [index for index, name in enumerate(table.header) if name.startswith("bias")]
    estimates, errors = np.array([row[column][:2] for row in table.rows]).T
    assert (errors > 0).all()
    assert np.count_nonzero(estimates > 2 * errors) <= 2


def test_values_left_out_are_counted_wherever_the_mean_is_shown(study):
    def sometimes(X, y):
        return {"coef": X[0], "se": np.full(30, np.nan if y[0] > 1 else 1 + y[0] ** 2)}

    shown = {"measures": ["interval_length"]}
    figures = [{"name": "curves", **shown}, {"name": "table", "kind": "table", **shown}]
    claims = [{"says": "so", "measure": "interval_length", "above": 0}]
    results = study(
        estimators=[sometimes], **shown, figures=figures, claims=claims, replications=40
    )
    kept = results.replications.interval_length.count()
    assert 0 < kept < 40
    table = results.table()
    results.plot(formats="svg")
    for text in (
        table.aligned(),
        table.markdown(),
        table.latex(),
        Path("figures/table.tex").read_text(),
        results.check()[0].evidence,
    ):
        assert f"{kept} of 40" in text
    assert f"Leaves out up to {40 - kept} of 40" in Path("figures/curves.svg").read_text()
    assert pd.read_csv("figures/table.csv")["sometimes failed"].item() == 40 - kept


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({"estimators": ["scad"]}, {"scad": "cv"}),
        ({"estimators": ["lasso", "scad"]}, {"lasso": "simulated", "scad": "cv"}),
        (
            {"penalty": "analytic", "estimators": ["scad", {"kind": "lasso", "penalty": "bic"}]},
            {"scad": "analytic", "lasso": "bic"},
        ),
    ],
)
def test_tables_and_the_report_name_the_rule_that_ran(study, settings, rules):
    results = study(**settings, replications=2)
    for table in (results.summary, results.replications, pd.read_csv(results.path / "summary.csv")):
        assert set(zip(table.estimator, table.penalty, strict=True)) == set(rules.items())
        assert (
            table.get("penalty_c", table.C * np.nan).notna()
            == table.penalty.isin(["simulated", "analytic"])
        ).all()
    design = results.report().read_text().partition('id="figures"')[0].partition("<dt>Penalty")[2]
    assert {
        rule
        for rule in ("cv", "simulated", "analytic", "bic")
        if f"{rule} (" in design or f"{rule}. " in design
    } == set(rules.values())
