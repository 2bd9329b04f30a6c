"""The garrote, Zou and Hastie's net, GCV and AIC, against other people's solvers."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.linear_model import ElasticNet

import simstudy
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.garrote import Garrote
from simstudy.estimators.selectors.lasso import Lasso

PAPERS_RIDGES = [0, 0.01, 0.1, 1, 10, 100]


def fixed(value):
    return {"kind": "fixed", "value": value}


def garrote(Z, y, lam):
    """The factors c and OLS. Completing the square turns the penalty into a shift of y."""
    ols = np.linalg.lstsq(Z, y)[0]
    A = Z * ols
    shift = A @ np.linalg.solve(A.T @ A, np.full(len(ols), lam / 2))
    return nnls(A, y - shift)[0], ols


def net(Z, y, lam, ridge):
    l1, l2 = lam / (2 * len(y)), ridge
    model = ElasticNet(
        l1 + l2, l1_ratio=l1 / (l1 + l2), fit_intercept=False, tol=1e-13, max_iter=10**6
    )
    return model.fit(Z, y).coef_


def test_the_garrote_is_non_negative_least_squares():
    for seed in range(10):
        X, y = plain.problem(seed, 20, 12, rho=0.9)
        Z, centred, scales = plain.prepared(X, y)
        for lam in (0, 0.3, 3, 30):
            c, ols = garrote(Z, centred, lam)
            found = simstudy.fit(X, y, "garrote", penalty=fixed(lam))
            assert_allclose(found.coef * scales, c * ols, atol=1e-7)


def suppressed():
    """OLS gives the last column a negative sign, but a weighted lasso starts with it, positive."""
    basis = np.linalg.qr(plain.prepared(*plain.problem(0, 30, 3))[0])[0]
    correlations = [[1, 0.8, 0.93], [0.8, 1, 0.93], [0.93, 0.93, 1]]
    Z = np.sqrt(30) * basis @ np.linalg.cholesky(correlations).T
    return Z, Z @ [2, 2, -3]


@pytest.mark.parametrize("lam", [110, 80, 30, 5])
def test_the_garrote_keeps_the_signs_of_ols(lam):
    Z, y = suppressed()
    c, ols = garrote(Z, y, lam)
    assert_allclose(simstudy.fit(Z, y, "garrote", penalty=fixed(lam)).coef, c * ols, atol=1e-9)
    if lam == 110:
        assert plain.lasso(Z * np.abs(ols), y, lam)[2] > 0


def test_the_garrotes_signs_do_not_bind_a_later_lasso():
    Z, y = suppressed()
    problem = Problem(Columns(Z.T.copy(), True, True), y[None])
    rule, context = Fixed(value=5), Context(streams_for(0))
    Garrote().fit(problem, rule, context)
    opposite = Problem(problem.columns, -y[None])
    found = Lasso().fit(opposite, rule, context).sparse.to_dense(3)[0]
    assert_allclose(found, plain.lasso(Z, -y, 5), atol=1e-7)


def test_the_garrote_leaves_kept_columns_free():
    X, y = plain.problem(3, 30, 8, rho=0.8)
    Z, centred, scales = plain.prepared(X, y)
    b = simstudy.fit(X, y, "garrote", penalty=fixed(20), keep=[7]).coef * scales
    ols, gradient = np.linalg.lstsq(Z, centred)[0], 2 * Z.T @ (centred - Z @ b)
    c, pull = (b / ols)[:7], (gradient * ols)[:7]
    assert abs(gradient[7]) < 1e-8
    assert c.min() == 0
    assert_allclose(pull[c > 0], 20)
    assert (pull[c == 0] < 20).all()


@pytest.mark.parametrize(
    ("n", "copied", "cause"),
    [
        (8, False, "10 columns and 8 rows"),
        (11, False, "on the 9 rows"),
        (40, True, "on the 40 rows"),
    ],
)
def test_the_garrote_says_when_ols_is_not_unique(n, copied, cause):
    X, y = plain.problem(0, n, 10)
    if copied:
        X[:, 1] = X[:, 0]
    with pytest.raises(simstudy.InputError, match=f"OLS, which is not unique.*{cause}"):
        simstudy.fit(X, y, "garrote", penalty={"kind": "cv", "folds": 6})


@pytest.mark.parametrize(("n", "p"), [(40, 12), (15, 40)])
@pytest.mark.parametrize("ridge", [0.01, 1, 100])
@pytest.mark.parametrize("rescale", [False, True])
def test_zou_and_hasties_net(n, p, ridge, rescale):
    X, y = plain.problem(1, n, p)
    Z, centred, scales = plain.prepared(X, y)
    found = simstudy.fit(X, y, "elastic_net", penalty=fixed(6), ridge=ridge, rescale=rescale)
    expected = net(Z, centred, 6, ridge) * (1 + ridge if rescale else 1)
    assert_allclose(found.coef * scales, expected, atol=1e-7)


def test_rescaling_leaves_kept_columns_at_least_squares():
    X, y = plain.problem(1, 40, 12)
    found = simstudy.fit(X, y, "elastic_net", penalty=fixed(6), ridge=1, rescale=True, keep=[0, 9])
    assert_allclose((y - found.predict(X)) @ X[:, [0, 9]], 0, atol=1e-8)


def ridge_trace(Z, b, diagonal):
    gram = Z[:, b != 0].T @ Z[:, b != 0]
    return np.trace(np.linalg.solve(gram + np.diag(diagonal), gram))


def candidates(name, Z, y):
    """Each fit on a grid of 12 penalties, with its degrees of freedom."""
    n, ratios = len(y), np.geomspace(1, 0.003, 12)
    if name == "garrote":
        for lam in 2 * (np.linalg.lstsq(Z, y)[0] * (Z.T @ y)).max() * ratios[1:]:
            c, ols = garrote(Z, y, lam)
            yield c * ols, np.maximum(2 - c[c > 0], 0).sum()
        return
    for lam in 2 * np.abs(Z.T @ y).max() * ratios[1:]:
        b = plain.lasso(Z, y, lam)
        if name == "lasso":
            yield b, np.count_nonzero(b)
        elif name == "post_lasso":
            yield plain.ols(Z, y, b != 0), np.count_nonzero(b)
        elif name == "traced lasso":
            yield b, ridge_trace(Z, b, lam / (2 * np.abs(b[b != 0])))
        elif name == "traced scad":
            b = simstudy.fit(Z, y, "scad", penalty=fixed(lam)).coef
            size, t = np.abs(b[b != 0]), lam / (2 * n)
            yield b, ridge_trace(Z, b, n * np.clip((3.7 * t - size) / 2.7, 0, t) / size)
        elif name == "glmnet's net":
            ridge = lam / (2 * n * y.std())
            b = net(Z, y, lam, ridge)
            yield b, ridge_trace(Z, b, np.full(np.count_nonzero(b), n * ridge))
        else:
            for ridge in PAPERS_RIDGES:
                b, multiple = net(Z, y, lam, ridge), 1 + ridge if name == "rescaled net" else 1
                trace = ridge_trace(Z, b, np.full(np.count_nonzero(b), n * ridge))
                yield multiple * b, multiple * trace


TUNED = {
    "lasso": ({"kind": "lasso"}, "own"),
    "post_lasso": ({"kind": "post_lasso"}, "own"),
    "traced lasso": ({"kind": "lasso"}, "trace"),
    "traced scad": ({"kind": "scad"}, "trace"),
    "garrote": ({"kind": "garrote"}, "own"),
    "glmnet's net": ({"kind": "elastic_net"}, "own"),
    "rescaled net": ({"kind": "elastic_net", "rescale": True}, "own"),
    "naive net": ({"kind": "elastic_net", "ridge": PAPERS_RIDGES}, "own"),
}


@pytest.mark.parametrize("name", TUNED)
@pytest.mark.parametrize("rule", ["gcv", "aic"])
def test_a_criterion_picks_the_least_of_its_formula(name, rule):
    estimator, df = TUNED[name]
    for seed in range(4):
        X, signal = plain.problem(seed, 25, 8)
        y = signal + np.random.default_rng(seed).normal(size=25)
        Z, centred, scales = plain.prepared(X, y)
        fits, degrees = map(np.array, zip(*candidates(name, Z, centred), strict=True))
        rss = ((centred - fits @ Z.T) ** 2).sum(axis=1)
        scores = {"gcv": rss / (1 - (degrees + 1) / 25) ** 2, "aic": 25 * np.log(rss) + 2 * degrees}
        penalty = {"kind": rule, "df": df, "grid": 12, "min_ratio": 0.003}
        found = simstudy.fit(X, y, estimator, penalty=penalty)
        assert_allclose(found.coef * scales, fits[scores[rule].argmin()], atol=1e-6)


@pytest.mark.parametrize("rule", ["aic", "gcv"])
def test_a_criterion_does_not_interpolate_wide_data(rule):
    X, y = plain.problem(0, 30, 80)
    assert len(simstudy.fit(X, y, "post_lasso", penalty=rule).support) <= 15


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rescale": True, "penalty": fixed(1)}, "set one `ridge`"),
        ({"rescale": True, "l1_ratio": 0.5}, "l1_ratio: does not go with"),
        ({"ridge": 1, "penalty": "plugin"}, "may select over n columns"),
        ({"ridge": -1}, "ridge: must be greater than or equal to 0"),
    ],
)
def test_bad_options_of_the_net(options, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        simstudy.fit(*plain.problem(0), "elastic_net", **options)
