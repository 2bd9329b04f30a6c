"""Medians, quantiles, SDs, RMSs and ratios in tables, claims and --until."""

import io
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.analysis import series
from simstudy.store import reading

BY_PANDAS = {
    "risk": pd.Series.mean,
    "median(risk)": pd.Series.median,
    "quantile(risk, 0.9)": lambda values: values.quantile(0.9),
    "sd(risk)": pd.Series.std,
    "rms(risk)": lambda values: (values**2).mean() ** 0.5,
}


def frame(results, *arguments, **options):
    table = results.table(*arguments, long=True, **options)
    return pd.DataFrame(table.rows, columns=table.header)


def drawn(X, y, rng):
    """An estimator that also reports numbers whose laws are known."""
    return {"coef": 0 * X[0], "wait": rng.exponential(), "heads": rng.binomial(9, 0.5)}


@pytest.mark.parametrize(
    "options",
    [{}, {"over": "oracle"}, {"against": "lasso"}, {"against": "lasso", "over": "oracle"}],
)
def test_estimates_are_what_pandas_gives(study, options):
    results = study(C=[0.5, 1], replications=60)
    found = frame(results, list(BY_PANDAS), **options)
    assert len(found) == 5 * 2 * (4 if options else 5)
    risks = results.replications.set_index(
        ["scenario", "estimator", "replication"]
    ).risk.sort_index()
    for row in found.itertuples():
        values = risks[row.scenario, row.estimator]
        if "against" in options:
            values = values - risks[row.scenario, "lasso"]
        if "over" in options:
            values = values / risks[row.scenario, "oracle"]
        assert row.estimate == pytest.approx(BY_PANDAS[row.measure](values))
        if row.measure == "risk":
            assert row.mcse == pytest.approx(values.sem())


def test_errors_agree_with_scipys_bootstrap(study):
    results = study(n=4, p=5, estimators=[drawn], replications=600)
    waits = results.replications.wait.to_numpy()
    for name, function in (("sd", np.std), ("rms", lambda x, axis: (x**2).mean(axis) ** 0.5)):
        resampled = stats.bootstrap([waits], function, n_resamples=2000, method="basic", rng=0)
        error = frame(results, f"{name}(wait)").mcse.item()
        assert error == pytest.approx(resampled.standard_error, rel=0.1)


def test_the_command_takes_statistics_as_people_type_them(study, cli):
    results = study(replications=40, diagnostics=["c1"])
    before = (results.path / "summary.csv").read_bytes()
    typed = " MEDIAN ( Risk ),Quantile(l2 error,.9), mean(risk),SD(selected)"
    done = cli("summary", "study", "--measure", typed, "--over", "Oracle", "--format", "csv")
    printed = pd.read_csv(io.StringIO(done.stdout))
    names = ["median(risk)", "quantile(l2_error, 0.9)", "risk", "sd(selected)"]
    assert printed.measure.unique().tolist() == names
    assert printed.columns.tolist() == pd.read_csv(results.path / "summary.csv").columns.tolist()
    assert printed.mcse.tolist() == pytest.approx(
        frame(results, names, over="oracle").mcse.tolist()
    )
    assert frame(results, "median(c1)").estimate.item() == results.diagnostics.c1.median()
    assert r"quantile(l2\_error, 0.9)" in results.table(names).latex()
    assert (results.path / "summary.csv").read_bytes() == before


def test_a_label_with_brackets_is_a_measure_and_can_be_wrapped(study):
    results = study(
        measures=[
            {"kind": "coverage", "level": [0.5, 0.9]},
            {"kind": "target_error", "label": "sd(risk)"},
        ]
    )
    wanted = ["coverage(level=0.9)", "rms(coverage(level=0.5))", "sd(risk)"]
    found = frame(results, ", ".join(wanted), {"estimator": "lasso"})
    assert found.measure.tolist() == wanted
    errors = results.replications.query("estimator == 'lasso'")["sd(risk)"]
    assert found.estimate[2] == pytest.approx(errors.mean())


def test_zero_denominators_are_left_out_and_counted(study):
    shown = {"measures": "median(selected)", "over": "lasso", "estimators": "oracle"}
    figures = [{"name": kind, "kind": kind, **shown} for kind in ("curves", "table", "heatmap")]
    figures += [
        {"name": kind, "kind": kind, **shown, "measures": "selected"}
        for kind in ("box", "histogram")
    ]
    claims = [{"says": "so", "measure": "median(selected)", "over": "lasso", "above": 0}]
    results = study(C=0.5, replications=40, figures=figures, claims=claims)
    kept = len(results.replications.query("estimator == 'lasso' and selected > 0"))
    assert 0 < kept < 40
    results.plot(formats="svg")
    table = results.table("median(selected)", over="lasso")
    for text in (
        table.aligned(),
        Path("figures/table.tex").read_text(),
        results.check()[0].evidence,
    ):
        assert f"{kept} of 40" in text
    for kind in ("curves", "heatmap", "box", "histogram"):
        assert f"{40 - kept} of 40" in Path(f"figures/{kind}.svg").read_text()


def test_fits_that_differ_only_by_rounding_are_tied(study):
    results = study(n=200, C=3, estimators=["post_lasso", "oracle"], replications=60)
    assert "1 (0)" in results.table("median(risk)", over="oracle").aligned()
    assert "0 (0)" in results.table("median(risk)", against="oracle").aligned()


def test_a_ratio_with_no_denominator_at_all_says_so(study):
    table = study(C=0, penalty={"c": 9}).table("median(selected)", over="lasso")
    assert "- [0 of 6]" in table.aligned()


def test_bits_do_not_depend_on_parts_windows_or_batches(study, monkeypatch):
    settings = {"C": [0.5, 1], "replications": 45}
    expected = study(**settings).table(list(BY_PANDAS), over="oracle").csv()
    for shard in (3, 1, 2):
        study({"shard": (shard, 3), "results": "split"}, **settings)
    monkeypatch.setattr(reading, "_ROWS_PER_WINDOW", 70)
    monkeypatch.setattr(series, "_MOST_VALUES", 100)
    assert simstudy.load("split/study").table(list(BY_PANDAS), over="oracle").csv() == expected


def test_memory_follows_the_limit_and_not_the_study(study, monkeypatch):
    results = study(n=6, p=5, C=list(range(1, 101)), estimators=["oracle"], replications=1500)
    measures = ["median(risk)", "sd(l2_error)", "rms(selected)", "sd(true_positives)"]
    results.table("median(risk)")  # Loads the libraries.

    def peak():
        tracemalloc.start()
        results.table(measures)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    at_once, all_values = peak(), 8 * 100 * 1500 * len(measures)
    monkeypatch.setattr(series, "_MOST_VALUES", 100 * 1500)
    assert peak() < at_once - 0.7 * all_values


BAD = [
    ("medain(risk)", "unknown statistic 'medain'; choose from mean, median"),
    ("median(rsk)", "unknown measure 'rsk'; did you mean 'risk'"),
    ("quantile(risk, 90)", "between 0 and 1"),
    ("quantile(risk, 0)", "between 0 and 1"),
    ("quantile(risk, nan)", "between 0 and 1"),
    ("quantile(risk)", "between 0 and 1"),
    ("median(risk, 0.5)", "one measure"),
    ("median()", "names no measure"),
    ("median(risk", "bracket"),
    ("sd(median(risk))", "statistic of a statistic"),
    ("median(bias)", "all the replications together"),
]


@pytest.mark.parametrize(("text", "message"), BAD)
def test_a_bad_statistic_is_refused_before_any_work(study, text, message):
    for settings in (
        {"figures": [{"measures": text}]},
        {"figures": [{"panels": [{"measures": text}]}]},
        {"claims": [{"says": "so", "measure": text, "above": 0}]},
        {"claims": [{"says": "so", "measure": "risk", "above": {"measure": text}}]},
        {"options": {"until": {text: 0.1}}},
    ):
        with pytest.raises(simstudy.InputError, match=message):
            study(**settings)
    assert not Path("results").exists()
    with pytest.raises(simstudy.InputError, match=message):
        study().table(text)


def test_a_bad_statistic_is_refused_even_if_estimators_may_add_measures(study):
    for text in ("medain(risk)", "quantile(wait, 2)", "sd(bias)"):
        with pytest.raises(simstudy.InputError):
            study(estimators=[drawn], figures=[{"measures": text}])
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("measure", "over", "message"),
    [
        ("risk", "scad", "unknown estimator"),
        ("bias", "lasso", "cannot be divided"),
        ("c1", "lasso", "diagnostic"),
    ],
)
def test_a_bad_ratio_is_refused(study, measure, over, message):
    claim = {"says": "so", "measure": measure, "over": over, "above": 0}
    for settings in ({"figures": [{"measures": measure, "over": over}]}, {"claims": [claim]}):
        with pytest.raises(simstudy.InputError, match=message):
            study(diagnostics=["c1"], **settings)
    with pytest.raises(simstudy.InputError, match=message):
        study(diagnostics=["c1"]).table(measure, over=over)


def test_claims_about_statistics_get_the_verdicts_that_the_law_implies(study):
    cases = [
        ({"measure": "median(wait)", "close_to": np.log(2), "margin": 0.25}, "holds"),
        ({"measure": "median(wait)", "above": 1}, "fails"),
        ({"measure": "median(wait)", "less_than": {"measure": "wait"}}, "holds"),
        ({"measure": "quantile(wait, 0.9)", "above": {"measure": "rms(wait)"}}, "holds"),
        ({"measure": "sd(heads)", "close_to": 1.5, "ratio": 1.25}, "holds"),
        ({"measure": "sd(wait)", "minus": {"measure": "rms(wait)"}, "above": 0}, "fails"),
        ({"measure": "quantile(wait, 0.999)", "less_than": 100}, "undecided"),
    ]
    claims = [{"says": "so"} | claim for claim, _ in cases]
    verdicts = study(n=4, p=5, estimators=[drawn], replications=600, claims=claims).check()
    assert [found.verdict for found in verdicts] == [expected for _, expected in cases]
    assert "too few replications" in verdicts[-1].evidence


def test_claims_are_paired(study):
    """The gap is a small part of either side's own standard error."""

    def first(X, y, scale):
        return {"coef": 0 * X[0], "value": scale * y[0] ** 2}

    estimators = [
        {"kind": first, "scale": 1, "label": "a"},
        {"kind": first, "scale": 1.02, "label": "b"},
    ]
    claims = [
        {"says": "so", "measure": "sd(value)", "estimator": "a", "less_than": "b"},
        {"says": "so", "measure": "median(value)", "over": "a", "close_to": 1.02, "margin": 1e-9},
    ]
    results = study(n=4, p=5, estimators=estimators, claims=claims, replications=200)
    spreads = frame(results, "sd(value)")
    assert np.ptp(spreads.estimate) < 0.5 * spreads.mcse.min()
    assert [(found.verdict, found.comparisons) for found in results.check()] == [("holds", 1)] * 2


def test_yaml_may_split_a_quantile_at_its_comma():
    Path("mine.yaml").write_text(
        "n: 30\np: 10\nfigures: [{measures: [quantile(risk, 0.9), risk]}]\n"
        "claims: [{says: so, measure: quantile(risk, .6), above: 0}]\n"
    )
    results = simstudy.run("mine.yaml", reps=20, jobs=1, quiet=True)
    assert results.manifest.figures == [{"measures": ["quantile(risk, 0.9)", "risk"]}]
    assert "quantile(risk, 0.6)" in results.check()[0].evidence


@pytest.mark.parametrize(
    ("measure", "target"),
    [("Wait", 0.06), ("median(wait)", 0.06), ("sd(wait)", 0.07), ("quantile(wait, 0.99)", 50)],
)
def test_until_reaches_the_error_of_a_statistic_of_a_users_number(study, measure, target):
    results = study(
        {"until": f"{measure}={target}"}, n=4, p=5, estimators=[drawn], replications=5000
    )
    row = frame(results, measure).iloc[0]
    assert 0 < row.mcse <= target
    assert 100 < row.replications < 5000


def test_until_does_not_stop_at_a_median_that_is_in_doubt_or_at_a_spread_not_yet_seen(study):
    settings = {"n": 4, "p": 5, "estimators": [drawn], "replications": 300}
    # Nine tosses give at most 4 heads exactly half of the time.
    assert study({"until": "median(heads)=0.1"}, **settings).manifest.replications == 300
    assert study({"until": "sd(selected)=0.01"}, **settings, name="b").manifest.replications == 300
    assert (
        study({"until": "median(selected)=0.01"}, **settings, name="c").manifest.replications == 100
    )


def test_until_names_a_number_that_no_estimator_returned(study):
    with pytest.raises(simstudy.InputError, match="did you mean 'wait'"):
        study({"until": "wiat=0.1"}, n=4, p=5, estimators=[drawn], replications=5000)
    assert simstudy.load("study").manifest.replications == 100


def test_a_users_numbers_are_in_the_default_table_and_figure(study):
    results = study(estimators=["lasso", drawn])
    assert results.table().header == [
        "estimator",
        "selected",
        "bias_corrected",
        "risk",
        "heads",
        "wait",
    ]
    assert results.table(over="lasso").header == ["estimator", "selected", "risk"]
    (figure,) = results.plot(formats="svg")
    assert "<!-- wait -->" in figure.read_text()
