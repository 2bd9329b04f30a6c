"""Every estimator and rule against a version written with other people's solvers."""

import math

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.linear_model import ElasticNet, LassoCV

import simstudy
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.rules.quantile import simulated_quantile

REFITS = {"lasso": "none", "post_lasso": "ols", "post_fit_lasso": "fit", "post_t_lasso": "t"}
SHAPES = pytest.mark.parametrize(("n", "p"), [(60, 25), (40, 90)])


def fixed(value):
    return {"kind": "fixed", "value": value}


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("design", ["isotropic", "equicorrelated"])
def test_a_study_matches_a_plain_script_row_by_row(study, design, intercept, standardize):
    results = study(
        p=60, design=design, model=["parametric", "nonparametric"], C=[0, 0.7, 2], replications=3,
        intercept=intercept, standardize=standardize, penalty={"kind": "analytic", "start": 0.75},
    )  # fmt: skip
    for (scenario, replication), rows in results.replications.groupby(["scenario", "replication"]):
        X, y, f, theta = results.data(scenario, replication)
        Z, centred, scales = plain.prepared(X, y, intercept, standardize)
        unit = 1.1 * 2 * math.sqrt(2 * 40 * math.log(60 / 0.05) * (Z**2).mean(axis=0).max())
        lam = unit * plain.noise_estimate(Z, centred, unit, intercept, start=0.75)
        b = plain.lasso(Z, centred, lam)
        for row in rows.itertuples():
            if row.estimator == "oracle":
                order = np.flatnonzero(theta)[: 40 - intercept]
                coef = plain.oracle(Z, centred, f - intercept * f.mean(), order, 1) / scales
            else:
                coef = plain.refit(REFITS[row.estimator], Z, centred, b, lam) / scales
                assert row.lam == pytest.approx(lam, rel=1e-8)
            offset = intercept * (y - X @ coef).mean()
            assert_allclose(plain.dense(row, 60), coef, atol=1e-7)
            assert row.offset == pytest.approx(offset, abs=1e-7)
            assert row.risk == pytest.approx(((f - offset - X @ coef) ** 2).mean(), abs=1e-7)
            assert row.l2_error == pytest.approx(np.linalg.norm(coef - theta), abs=1e-7)
            assert row.selected == np.count_nonzero(coef)
            assert row.true_positives == np.count_nonzero(coef * theta)
            assert row.false_positives == np.count_nonzero(coef[theta == 0])
            assert row.exact_support == ((coef != 0) == (theta != 0)).all()


@pytest.mark.parametrize(
    "rule",
    [
        {"start": 0.75},
        {"start": 1, "iterations": 1, "sigma": "lasso", "dof": False},
        {"start": 0.2, "sigma": "lasso"},
    ],
)
@SHAPES
def test_rules_for_sigma(rule, n, p):
    X, y = plain.problem(5, n, p)
    found = simstudy.fit(X, y, "lasso", penalty={"kind": "analytic", **rule})
    unit = 1.1 * 2 * math.sqrt(2 * n * math.log(p / 0.05))
    expected = plain.noise_estimate(*plain.prepared(X, y)[:2], unit, True, **rule)
    assert (found.sigma_hat, found.lam) == pytest.approx((expected, unit * expected), rel=1e-8)


def test_known_sigma():
    X, y = plain.problem(5)
    found = simstudy.fit(X, y, penalty={"kind": "analytic", "sigma": "known", "c": 2}, sigma=0.5)
    assert found.lam == pytest.approx(2 * math.sqrt(2 * 60 * math.log(40 / 0.05)))


@pytest.mark.parametrize(
    ("estimator", "options", "reference"),
    [
        ("post_t_lasso", {"threshold": 0.3}, {"threshold": 0.3}),
        ("post_fit_lasso", {"gamma": "zero"}, {"share": 0}),
    ],
)
def test_options_of_the_refits(estimator, options, reference):
    for seed in range(10):
        X, y = plain.problem(seed)
        Z, centred, scales = plain.prepared(X, y)
        expected = plain.refit(
            REFITS[estimator], Z, centred, plain.lasso(Z, centred, 15), 15, **reference
        )
        found = simstudy.fit(X, y, estimator, penalty=fixed(15), **options)
        assert_allclose(found.coef * scales, expected, atol=1e-8)


def test_post_fit_keeps_tied_coefficients_together():
    X = np.vstack([np.eye(4), np.zeros((2, 4))])
    found = simstudy.fit(
        X,
        [9, 1.2, 1.2, 1.2, 0, 0],
        "post_fit_lasso",
        penalty=fixed(2),
        intercept=False,
        standardize=False,
    )
    assert found.support.tolist() == [0, 1, 2, 3]


def test_the_greedy_oracle(study):
    results = study(
        n=25,
        p=15,
        design="equicorrelated",
        model="nonparametric",
        C=[1, 3],
        replications=2,
        estimators=[{"kind": "oracle", "search": "greedy"}],
    )
    for row in results.replications.itertuples():
        X, y, f, _ = results.data(row.scenario, row.replication)
        Z, centred, scales = plain.prepared(X, y)
        order = plain.forward(Z, f - f.mean(), 15)
        assert_allclose(
            plain.dense(row, 15) * scales,
            plain.oracle(Z, centred, f - f.mean(), order, 1),
            atol=1e-9,
        )


@pytest.mark.parametrize(
    ("rho", "p", "alpha", "standardize"),
    [
        (0, 200, 0.05, True),
        (0.5, 200, 0.05, True),
        (0.9, 200, 0.05, True),
        (0.5, 30, 0.3, True),
        (0.3, 50, 0.05, False),
        (0, 1, 0.01, True),
        (0.2, 200, 0.05, True),
        (0.999, 100, 0.05, True),
        (0.6, 100, 0.01, False),
        (0, 20, 0.7, True),
    ],
)
def test_the_quantile_is_no_less_precise_than_plain_draws(rho, p, alpha, standardize):
    X, y = plain.problem(6, 40, p, rho)
    Z = plain.prepared(X, y, True, standardize)[0].astype(np.float32)
    rng = np.random.default_rng(0)
    draws = np.array(
        [
            2 * np.abs(rng.standard_normal((2000, 40), np.float32) @ Z).max(axis=1)
            for _ in range(300)
        ]
    )
    truth = np.quantile(draws, 1 - alpha)
    columns = Columns(X.T.copy(), True, standardize)
    ours = np.array(
        [simulated_quantile(columns, alpha, 2000, streams_for(0, r)) for r in range(300)]
    )
    assert ((ours - truth) ** 2).mean() <= (
        (np.quantile(draws, 1 - alpha, axis=1) - truth) ** 2
    ).mean()


@pytest.mark.parametrize("alpha", [0.5, 1e-8, 1e-200])
def test_the_quantile_of_one_column_is_the_normal_one(alpha):
    columns = Columns(plain.problem(6, 40, 1)[0].T.copy(), True, True)
    found = simulated_quantile(columns, alpha, 2000, streams_for(0))
    assert found == pytest.approx(2 * 40**0.5 * stats.norm.isf(alpha / 2), rel=0.03)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_response_too_extreme_to_square_is_refused(size):
    X, y = plain.problem(6)
    with pytest.raises(simstudy.InputError, match="rescale it"):
        simstudy.fit(X, y * size)


@pytest.mark.parametrize("rule", [{}, {"sigma": "lasso", "dof": False}, {"iterations": 1}])
def test_updating_the_noise_inside_the_kernel_changes_nothing(study, rule):
    """An elastic net with no ridge term is a lasso, but it takes the general route."""
    nets = [
        {"kind": "elastic_net", "l1_ratio": 1, "refit": refit, "label": refit}
        for refit in ("none", "ols")
    ]
    rows = study(
        n=60,
        p=200,
        design="equicorrelated",
        model="nonparametric",
        C=[0, 1, 2, 3, 4, 5],
        penalty={"kind": "simulated", "start": 0.75} | rule,
        estimators=["lasso", "post_lasso", *nets],
    ).replications.groupby("estimator")[["selected", "risk", "lam", "sigma_hat"]]
    assert rows.get_group("lasso").selected.max() > 15
    assert_allclose(rows.get_group("lasso"), rows.get_group("none"), rtol=1e-9)
    assert_allclose(rows.get_group("post_lasso"), rows.get_group("ols"), rtol=1e-9)


@SHAPES
@pytest.mark.parametrize("standardize", [True, False])
def test_elastic_net(n, p, standardize):
    X, y = plain.problem(7, n, p)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    for lam, ratio in ((30, 0.5), (2, 0.05), (20, 1)):
        peer = ElasticNet(lam / (2 * n * y.std()), l1_ratio=ratio, tol=1e-14, max_iter=10**6)
        peer.fit(Z, centred / y.std())
        found = simstudy.fit(
            X, y, "elastic_net", penalty=fixed(lam), l1_ratio=ratio, standardize=standardize
        )
        assert_allclose(found.coef * scales, peer.coef_ * y.std(), atol=1e-7)


@SHAPES
@pytest.mark.parametrize("lam", [200, 50, 25, 12, 1])
def test_the_square_root_lasso_is_a_lasso_at_its_own_residual_sd(n, p, lam):
    X, y = plain.problem(8, n, p)
    Z, centred, scales = plain.prepared(X, y)
    b = simstudy.fit(X, y, "sqrt_lasso", penalty=fixed(lam)).coef * scales
    level = max(lam * math.sqrt(plain.rss(Z, centred, b) / n), 2e-7 * np.abs(Z.T @ centred).max())
    assert plain.violation(Z, centred, b, level) < 1e-9


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("initial", "power"), [("lasso", 1), ("ols", 2)])
def test_the_adaptive_lasso(initial, power, standardize):
    X, y = plain.problem(9)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    first = plain.lasso(Z, centred, 12) if initial == "lasso" else np.linalg.lstsq(Z, centred)[0]
    stretch = (np.abs(first) * 2 * 60 / 12) ** power
    found = simstudy.fit(
        X,
        y,
        "adaptive_lasso",
        penalty=fixed(12),
        initial=initial,
        power=power,
        standardize=standardize,
    )
    assert_allclose(found.coef * scales, plain.lasso(Z * stretch, centred, 12) * stretch, atol=1e-7)


def test_the_relaxed_lasso_mixes_the_lasso_and_its_refit():
    X, y = plain.problem(10)
    Z, centred, scales = plain.prepared(X, y)
    b = plain.lasso(Z, centred, 20)
    found = simstudy.fit(X, y, "relaxed_lasso", penalty=fixed(20), mix=0.3)
    assert_allclose(found.coef * scales, 0.3 * b + 0.7 * plain.ols(Z, centred, b != 0), atol=1e-8)


SLOPES = {
    "scad": lambda size, t: np.clip((3.7 * t - size) / 2.7, 0, t),
    "mcp": lambda size, t: np.clip(t - size / 3, 0, None),
}


@SHAPES
@pytest.mark.parametrize("kind", SLOPES)
@pytest.mark.parametrize("lam", [40, 12, 3])
@pytest.mark.parametrize("standardize", [True, False])
def test_concave_penalties_are_stationary(kind, lam, n, p, standardize):
    X, y = plain.problem(11, n, p)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    b = simstudy.fit(X, y, kind, penalty=fixed(lam), standardize=standardize).coef * scales
    assert plain.violation(Z, centred, b, 2 * n * SLOPES[kind](np.abs(b), lam / (2 * n))) < 1e-9


@pytest.mark.parametrize("kind", SLOPES)
def test_concave_penalties_match_skglm_where_the_minimum_is_unique(kind):
    skglm = pytest.importorskip("skglm")
    X, y = plain.problem(12, 400, 8, 0.1)
    Z, centred, scales = plain.prepared(X, y)
    penalty = (
        skglm.penalties.SCAD(0.4, 3.7) if kind == "scad" else skglm.penalties.MCPenalty(0.4, 3.0)
    )
    b = np.zeros(8)
    for j in list(range(8)) * 300:  # Coordinate descent on their proximal operator
        b[j] = penalty.prox_1d(b[j] + Z[:, j] @ (centred - Z @ b) / 400, 1.0, j)
    assert_allclose(simstudy.fit(X, y, kind, penalty=fixed(320)).coef * scales, b, atol=1e-8)


@SHAPES
def test_forward_stepwise(n, p):
    X, y = plain.problem(13, n, p)
    Z, centred, scales = plain.prepared(X, y)
    order = plain.forward(Z, centred, 8)
    fits = [plain.ols(Z, centred, order[:k]) for k in range(9)]
    for price in (0, 4, 30):
        expected = min(fits, key=lambda b: plain.rss(Z, centred, b) + price * np.count_nonzero(b))
        found = simstudy.fit(X, y, "forward_stepwise", steps=8, penalty=fixed(price))
        assert_allclose(found.coef * scales, expected, atol=1e-9)


@SHAPES
@pytest.mark.parametrize("standardize", [True, False])
def test_dantzig_solves_the_whole_programme(n, p, standardize):
    X, y = plain.problem(14, n, p)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    G, c = Z.T @ Z, Z.T @ centred
    whole = optimize.linprog(np.ones(2 * p), np.block([[G, -G], [-G, G]]), np.append(8 + c, 8 - c))
    found = simstudy.fit(X, y, "dantzig", penalty=fixed(16), standardize=standardize)
    assert_allclose(found.coef * scales, whole.x[:p] - whole.x[p:], atol=1e-7)


SELECTORS = ["lasso", "sqrt_lasso", "adaptive_lasso", "elastic_net", "scad", "mcp", "dantzig"]


@pytest.mark.parametrize("kind", SELECTORS)
@pytest.mark.parametrize("refit", ["ols", "fit", "t"])
def test_every_selector_takes_every_refit(kind, refit):
    X, y = plain.problem(15)
    Z, centred, scales = plain.prepared(X, y)
    first = simstudy.fit(X, y, kind, penalty=fixed(25))
    level = 25 * {"elastic_net": 0.5, "sqrt_lasso": np.std(y - first.predict(X))}.get(kind, 1)
    expected = plain.refit(refit, Z, centred, first.coef * scales, level)
    assert_allclose(
        simstudy.fit(X, y, kind, penalty=fixed(25), refit=refit).coef * scales, expected, atol=1e-8
    )


@pytest.mark.parametrize("kind", [*SELECTORS, *REFITS, "relaxed_lasso", "forward_stepwise"])
def test_kept_columns_are_never_dropped(kind):
    X, y = plain.problem(16)
    assert {20, 30} <= set(simstudy.fit(X, y, kind, keep=[20, "X31"]).support)


def test_kept_columns_are_not_penalised():
    X, y = plain.problem(16)
    Z, centred, scales = plain.prepared(X, y)
    b = simstudy.fit(X, y, "lasso", penalty=fixed(30), keep=[20]).coef * scales
    assert plain.violation(Z, centred, b, np.where(np.arange(40) == 20, 0, 30)) < 1e-9


def test_cross_validation_matches_scikit_learn():
    X, y = plain.problem(17, 60, 20)
    fold_of = streams_for(0).stream("folds", 60).generator().permutation(60) % 5
    splits = [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(5)]
    peer = LassoCV(eps=1e-4, cv=splits, tol=1e-13, max_iter=10**6).fit(X, y)
    found = simstudy.fit(X, y, "lasso", penalty={"kind": "cv", "folds": 5}, standardize=False)
    assert found.lam == pytest.approx(120 * peer.alpha_)
    assert_allclose(found.coef, peer.coef_, atol=1e-7)
    means, errors = peer.mse_path_.mean(axis=1), stats.sem(peer.mse_path_, axis=1)
    within = peer.alphas_[means <= means.min() + errors[means.argmin()]]
    found = simstudy.fit(
        X, y, "lasso", penalty={"kind": "cv", "folds": 5, "one_se": True}, standardize=False
    )
    assert found.lam == pytest.approx(120 * within.max())


@pytest.mark.parametrize("estimator", ["lasso", "post_lasso"])
@pytest.mark.parametrize(("n", "extended"), [(200, "auto"), (60, 0)])
def test_bic_scores_the_final_refit(estimator, n, extended):
    X, y = plain.problem(18, n, 20)
    Z, centred, scales = plain.prepared(X, y)
    lams = 2 * np.abs(Z.T @ centred).max() * np.geomspace(1, 1e-4, 30)
    fits = [
        plain.refit(REFITS[estimator], Z, centred, plain.lasso(Z, centred, lam), lam)
        for lam in lams
    ]
    best = min(
        fits,
        key=lambda b: n * math.log(plain.rss(Z, centred, b)) + np.count_nonzero(b) * math.log(n),
    )
    assert_allclose(
        simstudy.fit(
            X, y, estimator, penalty={"kind": "bic", "grid": 30, "extended": extended}
        ).coef
        * scales,
        best,
        atol=1e-7,
    )


def test_validation_picks_the_best_fit_on_the_second_sample(study):
    def scripted(X, y, validation):
        Z, centred, scales = plain.prepared(X, y)
        lams = 2 * np.abs(Z.T @ centred).max() * np.geomspace(1, 0.01, 12)
        lassos = [plain.lasso(Z, centred, lam) for lam in lams]
        mixed = [
            (g * b + (1 - g) * plain.ols(Z, centred, b != 0)) / scales
            for b in lassos
            for g in (1, 0.5, 0)
        ]
        pairs = [((y - X @ b).mean(), b) for b in mixed]
        return min(
            pairs, key=lambda pair: plain.rss(validation[0], validation[1] - pair[0], pair[1])
        )

    rule = {"kind": "validation", "grid": 12, "min_ratio": 0.01}
    rows = study(
        estimators=[scripted, {"kind": "relaxed_lasso", "mixes": 3, "penalty": rule}]
    ).replications
    risks = rows.pivot(index="replication", columns="estimator", values="risk")
    assert_allclose(risks.scripted, risks.relaxed_lasso, atol=1e-7)


def test_double_selection_is_ols_on_both_selections_with_a_sandwich_error():
    X, y = plain.problem(19, 120, 50)
    others = np.delete(X, 2, axis=1)
    chosen = [
        simstudy.fit(others, v, "post_lasso", penalty="plugin").coef != 0 for v in (y, X[:, 2])
    ]
    design = np.column_stack([X[:, 2], np.ones(120), others[:, chosen[0] | chosen[1]]])
    weights = np.linalg.pinv(design)
    residual = y - design @ weights @ y
    variance = ((weights[0] * residual) ** 2).sum() * 120 / (120 - design.shape[1] + 1)
    found = simstudy.fit(X, y, "post_double_selection", target=2, se="hc1")
    assert (found.coef[2], found.se[2]) == pytest.approx((weights[0] @ y, variance**0.5))


def test_saturation_ends(study):
    """In a few per cent of these data sets the estimate of sigma collapses and n variables enter."""
    settings = {"n": 100, "p": 500, "design": "equicorrelated", "model": "nonparametric", "C": 2}
    rule = {"start": 0.75, "dof": False, "iterations": 50}
    rows = study(**settings, intercept=False, penalty=rule, replications=300).replications
    assert rows.error.isna().all()
    assert rows.selected.max() == 100


def test_a_study_with_no_noise_has_no_gaps(study):
    rows = study(n=60, sigma=0, C=[0, 1]).replications.query("estimator != 'oracle'")
    assert rows[["risk", "l2_error", "lam", "sigma_hat"]].notna().all(axis=None)
    assert rows.query("estimator == 'post_lasso'").risk.max() < 1e-20


@pytest.mark.parametrize("rule", ["plugin", "analytic"])
def test_without_standardising_a_common_unit_does_not_matter(rule):
    X, y = plain.problem(20, 200, 20)
    fits = [
        simstudy.fit(X * unit, y, "post_t_lasso", penalty=rule, standardize=False).coef * unit
        for unit in (1, 0.01, 1e8)
    ]
    assert fits[0].any()
    assert_allclose(fits[1:], [fits[0]] * 2, rtol=1e-8)


@pytest.mark.parametrize("kind", ["lasso", "elastic_net", "forward_stepwise"])
def test_kept_columns_may_be_copies_or_constant(kind):
    X, y = plain.problem(21)
    X[:, 1], X[:, 2] = X[:, 0], 3
    assert simstudy.fit(X, y, kind, keep=[0, 1, 2], penalty=fixed(1e9)).support.tolist() == [0]


def test_predict_matches_columns_by_name():
    X, y = plain.problem(22)
    frame = pd.DataFrame(X).add_prefix("x")
    found = simstudy.fit(frame, y)
    assert_allclose(found.predict(frame[frame.columns[::-1]]), found.predict(X))
    with pytest.raises(simstudy.InputError, match="lacks the columns x3"):
        found.predict(frame.drop(columns="x3"))


@pytest.mark.parametrize(
    ("kind", "x", "slope", "lam", "expected"),
    [("adaptive_lasso", [1, 2, 2], 3, 18, 1.5), ("mcp", [4, 0, 0, 0], 2, 8, 21 / 11)],
)
def test_one_unscaled_column_by_hand(kind, x, slope, lam, expected):
    y = slope * np.array(x)
    found = simstudy.fit(x, y, kind, penalty=fixed(lam), intercept=False, standardize=False)
    assert found.coef == pytest.approx([expected])


@pytest.mark.parametrize("kind", ["adaptive_lasso", "scad", "mcp", "elastic_net"])
def test_the_plug_in_rule_scales_the_columns_itself(kind):
    X, y = plain.problem(20, 200, 20)
    fits = [simstudy.fit(X, y, kind, penalty="plugin", standardize=s).coef for s in (True, False)]
    assert fits[0].any()
    assert_allclose(*fits, rtol=1e-8)


@pytest.mark.parametrize("treated", [1, 2, 3])
@pytest.mark.parametrize("p", [10, 150])
def test_double_selection_with_few_treated_rows(treated, p):
    rng, errors, ses = np.random.default_rng(0), [], []
    for _ in range(300):
        X = rng.normal(size=(100, p))
        X[:, 0] = np.arange(100) < treated
        found = simstudy.fit(X, X[:, 0] + X[:, 1] + rng.normal(size=100), "post_double_selection")
        errors.append(found.coef[0] - 1)
        ses.append(found.se[0])
    assert np.mean(ses) == pytest.approx(np.std(errors), rel=0.25)
    assert np.mean(np.abs(errors) <= 1.96 * np.array(ses)) >= 0.9
