"""The user's own estimators, designs, models, noise and measures."""

import shlex
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import simstudy

CODE = """
import numpy as np
from neighbour import HALF

def ridge(X, y, alpha=1.0):
    return np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)

def vandal(X, y):
    X[:] = 0
    y[:] = 0
    return np.zeros(X.shape[1])

def noisy(X, y, rng):
    return {"coef": rng.normal(size=X.shape[1]), "intercept": HALF, "legacy": np.random.rand()}

def flaky(X, y):
    if y[0] > 1:
        raise ValueError("no luck")
    return np.zeros(X.shape[1])

def signs(n, p, rng, size=1):
    return size * rng.choice([-1.0, 1.0], (n, p))

signs.covariance = lambda p, size=1: size**2 * np.eye(p)

def ramp(p):
    return np.arange(p) / p

def coin(n, rng):
    return rng.choice([-1.0, 1.0], n)

def worst(coef, theta):
    return np.abs(coef - theta).max()

def tallest(y):
    return y.max()
"""


@pytest.fixture(autouse=True)
def code(empty_folder):
    Path("mine.py").write_text(CODE)
    Path("neighbour.py").write_text("HALF = 0.5\n")


def test_functions_classes_and_objects_give_the_same_fit(study):
    estimators = [
        {"kind": "mine.py:ridge", "alpha": ["n / 8", 50]},
        {
            "kind": "sklearn.linear_model:Ridge",
            "label": "class",
            "alpha": 5,
            "fit_intercept": False,
        },
        Ridge(5, fit_intercept=False),
    ]
    risks = study(estimators=estimators).replications.pivot(
        index="replication", columns="estimator", values="risk"
    )
    assert_allclose(risks["mine.py:ridge(alpha=n / 8)"], risks["class"])
    assert_allclose(risks["Ridge"], risks["class"])
    assert (risks["mine.py:ridge(alpha=50)"] != risks["class"]).all()


def test_user_code_cannot_touch_what_others_see(study):
    attacked = study(estimators=["mine.py:vandal", "lasso", "oracle"]).replications
    clean = study(estimators=["lasso", "oracle"], name="clean").replications
    assert attacked[attacked.estimator != "mine.py:vandal"].risk.tolist() == clean.risk.tolist()


def test_streams_are_seeded_whoever_runs_them_and_extra_numbers_are_kept(study):
    study(estimators=["lasso"], replications=40)
    first = study(estimators=["lasso", "mine.py:noisy"], replications=40)
    second = study(
        {"jobs": 2}, estimators=["lasso", "mine.py:noisy"], replications=40, name="second"
    )
    plain.assert_same_bits(first.path, second.path)
    rows = plain.stored(first.path).query("estimator != 'lasso'")
    assert rows.legacy.nunique() == rows.coef.nunique() == 40
    assert (rows.offset == 0.5).all()
    assert first.summary.query("measure == 'legacy'").estimate.item() == pytest.approx(
        rows.legacy.mean()
    )


def test_the_penalty_and_noise_estimate_are_supplied(study):
    def scripted(X, y, lam, sigma_hat):
        Z, centred, scales = plain.prepared(X, y)
        coef = plain.lasso(Z, centred, lam) / scales
        return (y - X @ coef).mean(), coef

    rows = study(estimators=["lasso", scripted]).replications
    for name in ("risk", "lam", "sigma_hat"):
        assert_allclose(
            *rows.pivot(index="replication", columns="estimator", values=name).to_numpy().T,
            atol=1e-8,
        )


def test_own_standard_errors_make_the_interval(study):
    def fixed(X, y):
        return {"coef": np.arange(30.0), "se": np.full(30, 0.5)}

    rows = study(estimators=[fixed], measures=["interval_length", "coverage"]).replications
    assert_allclose(rows.interval_length, 1.959964, rtol=1e-6)  # Though the estimate is exactly 0
    assert not rows.coverage.any()


def test_own_design_model_noise_measure_and_diagnostic(study):
    parts = {
        "design": {"kind": "mine.py:signs", "size": [1, 2]},
        "model": "mine.py:ramp",
        "noise": "mine.py:coin",
    }
    study(
        **parts,
        snr=2,
        estimators=["lasso"],
        measures=["mine.py:worst"],
        diagnostics=["mine.py:tallest"],
    )
    results = simstudy.load("study")
    row, diagnosed = results.replications.iloc[-1], results.diagnostics.iloc[-1]
    X, y, f, theta = results.data(row.scenario, row.replication)
    assert (np.abs(X) == 2).all()
    assert_allclose(np.abs(y - f), (4 * theta @ theta / 2) ** 0.5)
    assert row.worst == np.abs(plain.dense(row, 30) - theta).max()
    assert diagnosed.tallest == pytest.approx(y.max())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X, y: np.full(30, np.nan), "NaN or infinity"),
        (lambda X, y: np.ones(29), r"shape \(29,\)"),
        (lambda X, y: None, "no coefficients"),
        (lambda X, y: np.full(30, 1e200), "too large"),
        (lambda X, y: 1 / 0, "ZeroDivisionError"),
        (lambda X, y: exit(3), "called exit"),
    ],
)
def test_a_bad_fit_is_recorded_and_the_run_goes_on(study, function, message):
    results = study(estimators=["lasso", {"kind": function, "label": "bad"}])
    bad = results.replications.query("estimator == 'bad'")
    assert bad.error.str.contains(message).all()
    assert bad[["risk", "selected", "coef"]].isna().all(axis=None)
    counts = results.summary.query("measure == 'risk'")[["replications", "failed"]]
    assert counts.to_numpy().tolist() == [[6, 0], [0, 6]]


def test_the_closing_message_gives_a_replay_command_that_shows_the_traceback(cli):
    Path("s.yaml").write_text(
        "{n: 30, p: 10, replications: 30, estimators: [lasso, 'mine.py:flaky']}"
    )
    message = cli("run", "s.yaml", "--jobs", 1, status=1).stderr
    command = shlex.split(next(line for line in message.splitlines() if "simstudy replay" in line))
    replayed = cli(*command[1:], "--export", "case.npz", status=1, traceback=True)
    assert 'mine.py", line 18, in flaky' in replayed.stderr
    assert np.load("case.npz")["y"][0] > 1
    summary = pd.read_csv("results/s/summary.csv").query(
        "estimator != 'lasso' and measure == 'risk'"
    )
    assert summary.failed.item() == plain.stored("results/s").error.count() > 0


def test_if_everything_fails_the_run_stops_and_the_mended_code_runs(study):
    Path("broken.py").write_text("def fit(X, y):\n    return X @ y\n")
    with pytest.raises(simstudy.SimstudyError, match="(?s)every fit failed.*matmul"):
        study(estimators=["broken.py:fit"], replications=10**6)
    Path("broken.py").write_text("def fit(X, y):\n    return y @ X\n")
    assert study(estimators=["broken.py:fit"]).complete


@pytest.mark.parametrize("edited", ["mine.py", "neighbour.py"])
def test_changed_code_is_refused_until_it_is_redone(study, edited):
    study(estimators=["lasso", "mine.py:noisy"])
    Path(edited).write_text(Path(edited).read_text() + "HALF = 7\n")
    with pytest.raises(simstudy.InputError, match="(?s)code has changed.*--redo mine.py:noisy"):
        study(estimators=["lasso", "mine.py:noisy"])
    results = study({"redo": "mine.py:noisy"}, estimators=["lasso", "mine.py:noisy"])
    assert results.outcome.computed == 6
    assert (results.replications.query("estimator != 'lasso'").offset == 7).all()


def test_a_callable_is_known_by_what_it_computes(study):
    def constant(level):
        return lambda X, y: np.full(30, level)

    study(estimators=[constant(1.0)])
    assert study(estimators=[constant(1.0)]).outcome.computed == 0
    with pytest.raises(simstudy.InputError, match="code has changed"):
        study(estimators=[constant(2.0)])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("mine.py:rigde", "did you mean 'ridge'"),
        ("none.py:f", "cannot read"),
        ("mine.py", "name the function"),
        ("no_such_package:f", "ModuleNotFoundError"),
        ({"kind": "mine.py:ridge", "alpah": 1}, "did you mean 'alpha'"),
    ],
)
def test_code_that_cannot_be_used_is_refused_before_any_work(study, entry, message):
    with pytest.raises(simstudy.InputError, match=message):
        study(estimators=[entry])
    assert not Path("results").exists()


def test_reading_results_never_runs_code(study):
    study(design="mine.py:signs", model="mine.py:ramp", estimators=["mine.py:ridge"])
    Path("mine.py").write_text("open('ran', 'w').close()")
    results = simstudy.load("study")
    assert len(results.summary) > 0
    results.plot(formats="png"), results.check(), results.report(), results.export("rows.csv")
    assert not Path("ran").exists()


def by_class_attribute(level):
    class Base:
        LEVEL = level

    class Constant(Base):
        def fit(self, X, y):
            self.coef_ = np.full(30, self.LEVEL)

    return Constant


def by_global_in_nested_code(level):
    namespace = {"LEVEL": level, "__name__": "__main__"}
    exec("def constant(X, y): return list(map(lambda _: LEVEL, range(30)))", namespace)
    return namespace["constant"]


def by_local_package(level):
    Path("tools_of_mine").mkdir(exist_ok=True)
    Path("tools_of_mine/__init__.py").write_text(f"LEVEL = {level}")
    Path("uses.py").write_text(
        "from tools_of_mine import LEVEL\nconstant = lambda X, y: [LEVEL] * 30"
    )
    return "uses.py:constant"


@pytest.mark.parametrize(
    "make", [by_class_attribute, by_global_in_nested_code, by_local_package, Ridge]
)
def test_indirect_changes_are_noticed(study, make):
    study(estimators=[make(1.0)])
    assert study(estimators=[make(1.0)]).outcome.computed == 0
    with pytest.raises(simstudy.InputError, match="code has changed"):
        study(estimators=[make(2.0)])


def test_a_failure_stays_with_its_own_scenario(study):
    def broken(n):
        raise ValueError

    rows = study(noise=["normal", broken], estimators=["lasso"]).replications
    assert (rows.error.isna() == (rows.noise == "normal")).all()
    diagnostic = {"kind": lambda theta: 1 / int(theta.any()), "label": "cell"}
    rows = study(C=[0, 1], estimators=[], diagnostics=[diagnostic], name="other").diagnostics
    assert (rows.error.isna() == (rows.C == 1)).all()
    assert rows.cell.dropna().tolist() == [1] * 6


def test_users_may_compile_code_of_their_own(study):
    namespace = {}
    exec("def estimate(X, y): return X[0] * y[0]", namespace)  # Belongs to no module, as in skglm
    assert study(estimators=[numba.njit(namespace["estimate"])]).totals.failed == 0
