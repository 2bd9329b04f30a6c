"""The knockoff filter: its construction, its statistics, its rate and its refusals."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path

import simstudy
from simstudy.core.component import Layout
from simstudy.core.streams import Stream, streams_for
from simstudy.data.designs import Equicorrelated, Grouped, Isotropic, Toeplitz
from simstudy.data.row_laws import DesignLaw
from simstudy.estimators.columns import Columns
from simstudy.estimators.error_control.knockoffs import (
    Knockoffs,
    pair_up,
    signed_entries,
    threshold,
)
from simstudy.estimators.error_control.pairs import gaussian_knockoffs
from simstudy.estimators.problem import Context, Problem


def posed(X, Y, intercept=True, standardize=True):
    return Problem(Columns(X.T.copy(), intercept, standardize), np.atleast_2d(Y))


def context_for(X, seed=0):
    law = DesignLaw(Equicorrelated(rho=0.4), Layout(*X.shape))
    return Context(streams_for(seed), row_law=law)


def in_order(pairs):
    """The columns and the scores, with the originals first."""
    places = np.append(pairs.original_places, pairs.knockoff_places)
    return pairs.workspace.gram.columns[places].T, pairs.scores[:, places], pairs.weights[places]


def joint(G):
    s = min(2 * np.linalg.eigvalsh(G)[0] * 0.999, 1) * np.eye(len(G))
    return np.block([[G, G - s], [G - s, G]])


@pytest.mark.parametrize("intercept", [True, False])
def test_fixed_x_knockoffs_meet_the_identities(intercept):
    """Their products with the n unit vectors are their rows. So this holds for every seed."""
    X, y = plain.problem(0, 27, 13)
    Z = plain.prepared(X, y, intercept)[0]
    pairs = pair_up(posed(X, np.vstack([np.eye(27), y]), intercept), context_for(X))
    stand_ins, scores, _ = in_order(pairs)
    both, wanted = scores[:27], joint(Z.T @ Z / 27)
    assert_allclose(both[:, :13], Z, atol=1e-12)
    assert_allclose(both.T @ both / 27, wanted, atol=1e-9)
    assert_allclose(stand_ins.T @ stand_ins / 26, wanted, atol=1e-12)
    assert_allclose(scores[27], y @ both)
    assert np.allclose(both.sum(axis=0), 0) == intercept


@pytest.mark.parametrize(
    "design",
    [Isotropic(), Toeplitz(rho=0.7), Grouped(groups=1, size=3, noise_variance=2)],
    ids=lambda design: design.kind,
)
def test_model_x_knockoffs_have_the_joint_covariance(design):
    law = DesignLaw(design, Layout(100_000, 5))
    Xt = design.draw(100_000, 5, Stream("X"))
    both = np.vstack([Xt, gaussian_knockoffs(Xt, law, Stream("knockoffs"))])
    sds = np.sqrt(design.variances(5))
    wanted = joint(law.covariance() / np.outer(sds, sds))
    assert_allclose(np.cov(both / np.tile(sds, 2)[:, None]), wanted, atol=0.02)


@pytest.mark.parametrize(("n", "p"), [(70, 21), (30, 21), (20, 45)])
@pytest.mark.parametrize("standardize", [True, False])
def test_statistics_are_the_entry_penalties_on_scikit_learns_path(n, p, standardize):
    X, y = plain.problem(2, n, p)
    pairs = pair_up(posed(X, y, standardize=standardize), context_for(X))
    columns, (scores,), weights = in_order(pairs)
    response = np.linalg.lstsq(columns.T, scores)[0]
    alphas, _, coefs = lars_path(columns / weights, response, method="lasso")
    is_in = np.abs(coefs) > 1e-12
    entries = np.where(is_in.any(axis=1), 2 * len(response) * alphas[is_in.argmax(axis=1) - 1], 0)
    wanted = np.maximum(entries[:p], entries[p:]) * np.sign(entries[:p] - entries[p:])
    (found,), (solved,) = signed_entries(pairs, most_losses=p)
    assert solved
    assert_allclose(found, wanted, rtol=1e-6, atol=1e-6 * wanted.max())


def plain_threshold(W, fdr, plus):
    for t in sorted(abs(w) for w in W if w):
        if (plus + sum(-t >= W)) / max(sum(t <= W), 1) <= fdr:
            return t
    return np.inf


@pytest.mark.parametrize("plus", [True, False])
def test_the_threshold_is_the_papers_even_with_ties(plus):
    for W in np.random.default_rng(0).integers(-3, 9, (200, 25)).astype(float):
        assert threshold(W, 0.3, plus) == plain_threshold(W, 0.3, plus)


@pytest.mark.parametrize("n", [50, 100])
@pytest.mark.parametrize("plus", [True, False])
@pytest.mark.parametrize("fdr", [0.1, 0.25, 0.6])
def test_stopping_the_path_early_changes_no_selection(n, plus, fdr):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(n, 30))
    Y = [X[:, :s].sum(axis=1) + rng.normal(size=n) for s in range(31)]
    problem, context = posed(X, Y), context_for(X)
    whole, _ = signed_entries(pair_up(problem, context), most_losses=30)
    selected, _ = Knockoffs(fdr=fdr, plus=plus).select(problem, context)
    assert_array_equal(selected, [plain_threshold(W, fdr, plus) <= W for W in whole])


def test_the_fit_is_ols_on_the_selection_and_the_seed_decides_it():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(200, 40))
    X[:, 20] = 7
    y = 3 + X[:, :12].sum(axis=1) + rng.normal(size=200)
    fits = [simstudy.fit(X, y, "knockoffs", fdr=0.3, seed=seed) for seed in (0, 0, 1, 2, 3)]
    assert set(range(12)) <= set(fits[0].support) and 20 not in fits[0].support
    Z, centred, _ = plain.prepared(X, y, standardize=False)
    assert_allclose(fits[0].coef, plain.ols(Z, centred, fits[0].support))
    assert_array_equal(fits[0].coef, fits[1].coef)
    assert len({tuple(fit.support) for fit in fits}) > 1


def test_no_noise_no_signal_and_no_varying_column():
    X = np.random.default_rng(5).normal(size=(90, 20))
    exact = simstudy.fit(X, X[:, :12].sum(axis=1), "knockoffs")
    assert_allclose(exact.coef, np.arange(20) < 12, atol=1e-9)
    assert not simstudy.fit(X, np.ones(90), "knockoffs", plus=False).coef.any()
    assert not simstudy.fit(np.ones((90, 3)), X[:, 0], "knockoffs", plus=False).coef.any()


def test_near_copies_give_the_originals_no_advantage():
    """Every knockoff is then almost its original, so the solver meets near ties throughout."""
    rng = np.random.default_rng(6)
    X = rng.normal(size=(60, 20))
    X[:, 1] = X[:, 0] + 1e-3 * rng.normal(size=60)
    signs = []
    for seed in range(60):
        pairs = pair_up(posed(X, rng.normal(size=60)), context_for(X, seed))
        W, solved = signed_entries(pairs, most_losses=20)
        assert solved.all()
        signs.append(np.sign(W))
    assert abs(np.mean(signs)) < 3 / np.size(signs) ** 0.5


def mean_and_error(values):
    return values.mean(), values.std() / len(values) ** 0.5


def test_the_rate_and_power_of_rs_knockoff_package(study):
    """Version 0.3.6 gave 0.161 (0.006) and 0.730 (0.012), in 400 replications."""
    rows = study(
        n=400,
        p=100,
        design={"kind": "toeplitz", "rho": 0.3},
        model={"kind": "parametric", "s": 20, "signs": "random"},
        C=0.2,
        estimators=[{"kind": "knockoffs", "fdr": 0.2}],
        measures=["fdp", "power"],
        replications=400,
    ).replications
    for measure, known, known_error in (("fdp", 0.161, 0.006), ("power", 0.730, 0.012)):
        mean, error = mean_and_error(rows[measure])
        assert abs(mean - known) < 3 * np.hypot(error, known_error)


@pytest.mark.parametrize("n", [61, 50], ids=["fixed-X", "model-X"])
def test_the_rate_holds(study, n):
    """Correlation 0.6 between all columns is where the limiting knockoffs are most collinear."""
    results = study(
        n=n,
        p=30,
        design=[{"kind": "toeplitz", "rho": 0.3}, {"kind": "equicorrelated", "rho": 0.6}],
        model={"kind": "parametric", "s": 8, "signs": "random", "support": "random"},
        C=[0, 1],
        estimators=[{"kind": "knockoffs", "fdr": 0.3}],
        measures=["fdp", "power"],
        replications=250,
    )
    assert results.totals.failures == []
    for _, rows in results.replications.groupby("scenario"):
        mean, error = mean_and_error(rows.fdp)
        assert 0 < mean < 0.3 + 2.5 * error
    assert results.replications.power.mean() > 0.2


def test_real_data_that_do_not_suit_are_refused():
    X, y = plain.problem(7, 40, 20)
    with pytest.raises(simstudy.InputError, match="more than 40 rows"):
        simstudy.fit(X, y, "knockoffs")
    with pytest.raises(simstudy.InputError, match="collinear"):
        simstudy.fit(X[:, [0, 1, 2, 0]], y, "knockoffs")
    with pytest.raises(simstudy.InputError, match="keep"):
        simstudy.fit(X[:, :5], y, "knockoffs", keep=[0])
    with pytest.raises(simstudy.InputError, match="takes no penalty"):
        simstudy.fit(X[:, :5], y, "knockoffs", penalty="cv")


COPIED = {"kind": "dependent", "weights": [1], "residual": 0}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"design": COPIED}, "collinear"),
        ({"design": COPIED, "n": 100}, "collinear"),
        ({"design": {"kind": "isotropic", "fixed": True}}, "not a fixed X"),
        ({"design": {"kind": "file", "path": "X.npy"}}, "not a fixed X"),
        ({"design": "mine.py:draw"}, "known covariance"),
        ({"p": 5001}, "up to 5,000 columns"),
    ],
)
def test_a_design_that_does_not_suit_is_refused_before_any_work(
    study, empty_folder, settings, reason
):
    np.save("X.npy", np.random.default_rng(0).normal(size=(40, 30)))
    (empty_folder / "mine.py").write_text("def draw(n, p, rng):\n    return rng.random((n, p))\n")
    with pytest.raises(simstudy.InputError, match=reason):
        study(estimators=["knockoffs"], **settings)
    assert not (empty_folder / "results").exists()
