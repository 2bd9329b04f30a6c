"""Random streams, designs, models and noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

from simstudy.config.study import load_study
from simstudy.core.streams import streams_for
from simstudy.kernels import normal


def process(**settings):
    return load_study({"n": 10, "p": 6} | settings).scenarios[0].process


def test_normal_draws_are_box_and_mullers_from_numpys_sfc64():
    generators = [np.random.SFC64(seed) for seed in range(8)]
    state = np.array([one.state["state"]["state"] for one in generators]).ravel("F")
    ours = np.empty(2**20)
    normal.fill(state, ours[:32])
    normal.fill(state, ours[32:])
    bits = np.array([one.random_raw(len(ours) // 8) for one in generators]).T
    radius = np.sqrt(-2 * np.log((bits[::2] >> 1 | 1) / 2**63))
    angle = bits[1::2].view(np.int64) * (np.pi / 2**63)
    theirs = np.hstack([radius * np.cos(angle), radius * np.sin(angle)])
    assert_allclose(ours, theirs.ravel(), rtol=0, atol=1e-14)


def test_normal_draws_are_normal_into_the_tails_and_independent():
    draws = streams_for(0, 0).stream("test").normal(8_000_000)
    tails = stats.norm.isf([2e-6, 1e-5, 3e-5, 1e-4, 1e-3])
    edges = np.concatenate(
        [[-np.inf], -tails, stats.norm.ppf(np.linspace(0.005, 0.995, 199)), tails[::-1], [np.inf]]
    )
    assert (
        stats.chisquare(
            np.histogram(draws, edges)[0], len(draws) * np.diff(stats.norm.cdf(edges))
        ).pvalue
        > 1e-3
    )
    firsts = np.array([streams_for(0, r).stream("test").normal(2) for r in range(5000)])
    assert stats.kstest(firsts[:, 0], "norm").pvalue > 1e-3
    for a, b in ((draws[1:], draws[:-1]), firsts.T, (firsts[1:, 0], firsts[:-1, 0])):
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / len(a) ** 0.5


def blocks(size, rho):
    return linalg.block_diag(
        *[np.full((k, k), rho) + (1 - rho) * np.eye(k) for k in (size, 6 - size) if k]
    )


def dependent():
    loadings = np.eye(6)
    loadings[5] = [0.5, -1, 0, 0, 0, 0.3]
    return loadings @ loadings.T


@pytest.mark.parametrize(
    ("design", "covariance"),
    [
        ("isotropic", np.eye(6)),
        ({"kind": "toeplitz", "rho": -0.7}, linalg.toeplitz((-0.7) ** np.arange(6))),
        ("equicorrelated", blocks(6, 0.5)),
        ({"kind": "equicorrelated", "rho": -0.19}, blocks(6, -0.19)),
        ({"kind": "block", "size": 4, "rho": 0.8}, blocks(4, 0.8)),
        (
            {"kind": "grouped", "groups": 2, "size": 2, "noise_variance": 0.1},
            linalg.block_diag(*[[[1.1, 1], [1, 1.1]]] * 2, np.eye(2)),
        ),
        ({"kind": "dependent", "weights": [0.5, -1], "residual": 0.3}, dependent()),
        ({"kind": "covariance", "path": "sigma.npy"}, dependent()),
    ],
)
def test_designs_have_their_covariance(design, covariance):
    np.save("sigma.npy", covariance)
    found = process(n=200_000, design=design)
    assert_allclose(np.cov(found.draw_shared(streams_for(0, 0))), covariance, atol=0.015)
    assert_allclose(found.parts.design.covariance_times(np.eye(6)), covariance, atol=1e-14)
    assert_allclose(found.parts.design.variances(6), covariance.diagonal())


@pytest.mark.parametrize(
    ("model", "theta"),
    [
        ({"s": 2}, [1, 1, 0, 0, 0, 0]),
        ({"kind": "nonparametric", "decay": 2}, 1 / np.arange(1, 7) ** 2),
        ({"kind": "spaced", "s": 3}, [1, 0, 0, 1, 0, 1]),
        ({"kind": "linear", "s": 3}, [10, 5.25, 0.5, 0, 0, 0]),
        ({"kind": "geometric", "s": 3}, [1, 1, 1, 0.5, 0.25, 0.125]),
        ({"kind": "explicit", "values": [3, -1, 2], "s": 2}, [3, -1, 0, 0, 0, 0]),
        ({"kind": "explicit", "values": {"X5": "1/2"}}, [0, 0, 0, 0, 0.5, 0]),
    ],
)
def test_models(model, theta):
    assert_allclose(process(model=model).direction, theta)


@pytest.mark.parametrize(
    ("noise", "law"),
    [
        ({"kind": "normal"}, stats.norm()),
        ({"kind": "exponential"}, stats.expon()),
        ({"kind": "uniform"}, stats.uniform()),
        ({"kind": "t", "df": 4}, stats.t(4)),
        ({"kind": "laplace"}, stats.laplace()),
    ],
)
@pytest.mark.parametrize("raw", [True, False])
def test_noise_laws(study, noise, law, raw):
    results = study(
        n=20_000, p=5, sigma=3, noise=noise | {"raw": raw}, estimators=["oracle"], replications=1
    )
    X, y, f, theta = results.data(results.manifest.ids[0], 0)
    assert_allclose(f - X @ theta, 3 * law.mean() * raw, atol=1e-12)
    textbook = (y - f) / 3 * (1 if raw else law.std()) + law.mean()
    assert stats.kstest(textbook, law.cdf).pvalue > 1e-3


def test_heteroscedastic_noise_follows_its_column_and_keeps_its_size(study):
    results = study(
        n=50_000,
        p=5,
        noise={"heteroscedastic": 1, "column": "X2"},
        estimators=["oracle"],
        replications=1,
    )
    X, y, f, _ = results.data(results.manifest.ids[0], 0)
    assert np.polyfit(X[:, 1], np.log((y - f) ** 2), 1)[0] == pytest.approx(1, abs=0.04)
    assert (y - f).std() == pytest.approx(1, abs=0.02)


def test_snr_sets_the_noise_level():
    found = process(design="toeplitz", snr=4, noise={"kind": "uniform", "raw": True})
    assert found.direction @ linalg.toeplitz(
        0.5 ** np.arange(6)
    ) @ found.direction / found.noise_sd**2 == pytest.approx(4)


def test_scenarios_share_x_and_noise_but_replications_do_not(study):
    results = study(C=[1, 2], sigma=[1, 3], model=["parametric", "nonparametric"])
    first, last = (results.data(results.manifest.ids[index], 2) for index in (0, -1))
    assert (first.X == last.X).all()
    assert_allclose(3 * (first.y - first.f), last.y - last.f)
    assert not (results.data(results.manifest.ids[0], 3).X == first.X).any()


def test_a_file_design_drops_constant_columns_says_so_and_scales(study, capsys):
    X = np.random.default_rng(0).normal(5, [1, 0, 1000], (30, 3))
    np.savetxt("X.csv", X, delimiter=",", header="age,one,income", comments="")
    model = {"kind": "explicit", "values": {"income": 2}}
    results = study(n=None, p=None, design={"kind": "file", "path": "X.csv"}, model=model)
    data = results.data(results.manifest.ids[0], 1)
    assert "Dropped constant columns: one" in capsys.readouterr().err
    assert_allclose(data.X, stats.zscore(X[:, [0, 2]]))
    assert data.theta.tolist() == [0, 2]
