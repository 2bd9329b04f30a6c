"""Published answers on real data, and independent runs of the bundled studies."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy.analysis.moments import Moments

REFERENCE = Path(__file__).parents[1] / "reference"
QUICK = {"jobs": 1, "quiet": True}
# From the lassopack documentation: the coefficients, then the intercept.
PROSTATE = {
    ("lasso", 44.984163): [0.4400059, 0.2385063, 0, 0, 0.3024128, 0, 0, 0, 0.9533782],
    ("post_lasso", 44.984163): [0.5258519, 0.6617699, 0, 0, 0.6656665, 0, 0, 0, -0.7771568],
    ("lasso", 10): [0.5000819, 0.5144276, -0.0036627, 0.0468469, 0.5695171, 0, 0, 0.0017981, -0.0014767],
    ("post_lasso", 10): [0.5234981, 0.6152349, -0.0190343, 0.0954908, 0.6358643, 0, 0, 0.0035248, 0.5214696],
}  # fmt: skip
# The order of events in R's lars, with a minus sign for an exit.
DIABETES_EVENTS = """3 9 4 7 37 20 19 12 22 28 2 10 27 11 30 46 33 52 24 29 18 5 34 32 60 51 57 63
59 58 25 62 -60 49 1 -34 44 53 -18 38 61 34 36 17 -58 50 43 64 -51 8 13 18 26 21 55 41 -59 60 40 45
47 42 -41 54 39 31 -42 35 16 48 -46 41 14 42 -33 56 59 -45 46 -16 -50 33 23 45 16 58 51 15 50 -15
-56 15 -55 56 55 -56 56 -58 -62 62 58 6 -7 7"""


def split(path, response):
    table = pd.read_csv(path)
    return table.drop(columns=response), table[response]


@pytest.mark.parametrize(("estimator", "lam"), PROSTATE)
def test_prostate_at_given_penalties(data_file, estimator, lam):
    found = simstudy.fit(
        *split(data_file("prostate.csv"), "lpsa"),
        estimator,
        penalty={"kind": "fixed", "value": lam},
    )
    assert_allclose([*found.coef, found.intercept], PROSTATE[estimator, lam], atol=1e-6)


def test_prostate_through_the_command_line_with_the_plug_in_rule(data_file, cli):
    rule = "penalty={kind: plugin, robust: false}"
    fits = json.loads(
        cli(
            "fit",
            data_file("prostate.csv"),
            "--response",
            "lpsa",
            "--set",
            rule,
            "--format",
            "json",
        ).stdout
    )
    for name in ("lasso", "post_lasso"):
        assert (fits[name]["lam"], fits[name]["sigma_hat"]) == pytest.approx(
            (44.984163, 0.6928831), abs=1e-5
        )
        assert_allclose(
            [*fits[name]["coef"].values(), fits[name]["intercept"]],
            PROSTATE[name, 44.984163],
            atol=1e-6,
        )


def events(path):
    active = np.vstack([path.coefs[:1], path.coefs[1:] + path.coefs[:-1]]) != 0
    knots, columns = np.nonzero(active[1:] != active[:-1])
    return np.where(active[knots + 1, columns], columns + 1, -columns - 1).tolist()


def test_diabetes_paths(data_file):
    X, y = split(data_file("diabetes64.csv"), "y")
    short = simstudy.lasso_path(X.iloc[:, :10], y, standardize=False)
    knots = [949.435260, 889.315991, 452.900969, 316.074053, 130.130851, 88.782430, 68.965221]
    assert_allclose(
        short.lams / 2, [*knots, 19.981255, 5.477473, 5.089179, 2.182250, 1.310435, 0], atol=1e-6
    )
    assert events(short) == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert np.abs(short.coefs[-1]).sum() == pytest.approx(3460.005, abs=1e-3)
    whole = simstudy.lasso_path(X, y)
    assert events(whole) == list(map(int, DIABETES_EVENTS.split()))
    assert np.abs(whole.coefs[-1]).sum() == pytest.approx(59667.84, abs=1e-2)


def test_the_examples_of_hdm(data_file):
    X, y = split(data_file("hdm_example.csv"), "y")
    post = simstudy.fit(X, y, "post_lasso", penalty="plugin")
    assert_allclose(
        [post.intercept, *post.coef[post.support]], [0.0341, 4.9241, 4.8579, 4.9644], atol=5e-5
    )
    lasso = simstudy.fit(X, y, "lasso", penalty={"kind": "plugin", "c": 0.5, "sigma": "lasso"})
    assert (lasso.support + 1).tolist() == [1, 2, 3, 13, 15, 16, 19, 22, 40, 61, 100]
    expected = [4.771, 4.693, 4.766, -0.045, -0.047, -0.005, -0.092, -0.027, -0.011, 0.114, -0.025]
    assert_allclose(lasso.coef[lasso.support], expected, atol=5e-4)


def test_partialling_out_on_the_growth_data(data_file):
    X, y = split(data_file("growth.csv"), "Outcome")
    d, controls = X.gdpsh465, X.drop(columns=["gdpsh465", "intercept"])
    fits = [simstudy.fit(controls, v, "post_lasso", penalty="plugin") for v in (y, d)]
    assert set(controls.columns[fits[1].support]) == {
        "freetar",
        "hm65",
        "sf65",
        "lifee065",
        "humanf65",
        "pop6565",
    }
    slope = np.polyfit(d - fits[1].predict(controls), y - fits[0].predict(controls), 1)[0]
    assert slope == pytest.approx(-0.04981, abs=5e-6)


def test_standard_errors_match_rsimsum(data_file):
    rows = pd.read_csv(data_file("misim.csv")).query("method == 'CC'")
    error, moments = rows.b.to_numpy() - 0.5, Moments(3)
    for part in np.array_split(
        np.column_stack([error, error**2, np.abs(error) <= 1.959964 * rows.se]), 7
    ):
        moments.add(part)
    assert_allclose(moments.mean, [0.016766, 0.023094, 0.943], atol=5e-7)
    # For a proportion rsimsum divides by R, and simstudy by R - 1 as for any other mean.
    assert_allclose(moments.mcse() * [1, 1, 0.999**0.5], [0.004779, 0.001134, 0.007332], atol=5e-7)
    assert_allclose([moments.sd[0], moments.sd_mcse[0]], [0.151115, 0.003381], atol=5e-7)


@pytest.mark.parametrize(
    ("name", "response"), [("growth", "Outcome"), ("eyedata", "y"), ("riboflavin", "y")]
)
def test_studies_on_real_matrices_have_no_failed_fit(data_file, study, name, response):
    design = {"kind": "file", "path": data_file(f"{name}.csv"), "drop": response}
    tuned = [
        {"kind": kind, "penalty": {"kind": "cv", "folds": 3, "grid": 20}}
        for kind in ("scad", "elastic_net", "adaptive_lasso")
    ]
    estimators = [
        "lasso",
        "post_lasso",
        "post_fit_lasso",
        "post_t_lasso",
        "oracle",
        "sqrt_lasso",
        "post_double_selection",
        *tuned,
    ]
    results = study(
        n=None,
        p=None,
        design=design,
        model=["parametric", "nonparametric"],
        snr=[1, 20],
        estimators=estimators,
        replications=3,
    )
    assert results.complete
    assert results.replications.error.dropna().tolist() == []


def disagreements(summary, reference):
    """Rows further apart than five combined standard errors, 1%, and a floor for rare events."""
    keys = [name for name in reference if name not in ("estimate", "mcse", "replications")]
    both = reference.merge(summary, on=keys, suffixes=("_ref", ""))
    assert len(both) == len(reference) > 0
    spread = both.mcse_ref * np.sqrt(1 + both.replications_ref / both.replications)
    floor = both.measure.map({"risk": 0.01, "selected": 0.02, "bias_corrected": 0.03}).fillna(0.005)
    allowed = 5 * spread + 0.01 * both.estimate_ref.abs() + floor
    return both[~((both.estimate - both.estimate_ref).abs() <= allowed)][
        [*keys, "estimate", "estimate_ref"]
    ]


@pytest.mark.parametrize("design", ["isotropic", "toeplitz", "equicorrelated"])
def test_belloni_and_chernozhukov_agree_with_an_independent_run(design):
    reference = pd.read_csv(REFERENCE / "bc.csv").query("design == @design")
    assert disagreements(simstudy.run(f"bc-{design}", **QUICK).summary, reference).empty


def test_yang_and_yang_agree_with_an_independent_run():
    runs = [
        simstudy.run(f"yy-{name}", reps=300, **QUICK).summary
        for name in ("examples", "noise", "table")
    ]
    assert disagreements(pd.concat(runs), pd.read_csv(REFERENCE / "yy.csv")).empty


def test_wainwright_agrees_with_an_independent_run():
    results = simstudy.run("wainwright", set={"p": 128, "t": [0.6, 1, 1.2, 1.6, 2.4]}, **QUICK)
    found = results.summary.query("measure == 'exact_signs'")
    expected = np.array([0.006, 0.297, 0.515, 0.787, 0.944])
    assert (
        np.abs(found.estimate - expected) <= 4 * np.sqrt(2 * expected * (1 - expected) / 1000)
    ).all()


@pytest.mark.parametrize(
    ("case", "snr", "expected"),
    [
        ("low", 0.2466, [(1.083, 0.009), (1.078, 0.009), (1.124, 0.020)]),
        ("low", 6, [(1.094, 0.011), (1.062, 0.009), (1.061, 0.009)]),
        ("high-5", 1.2164, [(1.806, 0.066), (1.565, 0.088), (1.765, 0.105)]),
        ("high-10", 6, [(1.678, 0.057), (1.343, 0.081), (1.627, 0.134)]),
    ],
)
def test_hastie_agrees_with_a_third_party_rerun(case, snr, expected):
    results = simstudy.run(
        "hastie", set={"snr": snr, "design.rho": 0.35, "model": "parametric"}, **QUICK
    )
    found = results.summary.query("measure == 'relative_test_error' and case == @case")
    found = found[found.estimator != "best_subset"]  # The rerun has none.
    means, errors = np.transpose(expected)
    assert (np.abs(found.estimate - means) <= 4 * np.hypot(errors, found.mcse)).all()
