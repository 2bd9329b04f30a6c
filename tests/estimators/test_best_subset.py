"""Best subsets against enumeration, and what happens when a search is cut short."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import simstudy
from simstudy import kernels
from simstudy.core.errors import InputError
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import unscaled
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers import subsets
from simstudy.estimators.solvers.subsets import Goal, best_subsets

FLAWS = ["copy", "constant", "sum", "dummies", "near copy", "integers", "one factor"]


def drawn(seed, n, p, flaws=(), signal=1.0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    for flaw in flaws:
        a, b, c = rng.permutation(p)[:3]
        if flaw == "copy":
            X[:, a] = -3 * X[:, b]
        elif flaw == "constant":
            X[:, a] = rng.integers(2)
        elif flaw == "sum":
            X[:, a] = X[:, b] - 2 * X[:, c]
        elif flaw == "dummies":
            X[:, [a, b, c]] = np.eye(3)[rng.integers(3, size=n)]
        elif flaw == "near copy":
            X[:, a] = X[:, b] + 10 ** rng.uniform(-5, -2) * rng.normal(size=n)
        elif flaw == "integers":
            X = np.sign(X)
        elif flaw == "one factor":
            X = X + 30 * rng.normal(size=(n, 1))
    theta = signal * rng.normal(size=p) * (rng.random(p) < 0.5)
    return X, X @ theta + noise * rng.normal(size=n)


def posed(X, y, intercept=True):
    return Problem(Columns(X.T.copy(), intercept, True), y[None])


def rss_of(X, y, subset, intercept=True):
    design = np.column_stack([np.full(len(y), float(intercept)), X[:, list(subset)]])
    return ((y - design @ np.linalg.lstsq(design, y, rcond=1e-11)[0]) ** 2).sum()


def enumerated(X, y, size, intercept=True, keep=()):
    """The least RSS with that many columns beside the kept ones, and its columns."""
    free = [column for column in range(X.shape[1]) if column not in keep]
    models = [sorted((*keep, *some)) for some in itertools.combinations(free, size)]
    return min((rss_of(X, y, model, intercept), model) for model in models)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 2**32),
    n=st.sampled_from([3, 5, 8, 9, 12, 30, 70]),
    p=st.integers(3, 9),
    flaws=st.lists(st.sampled_from(FLAWS), max_size=3),
    signal=st.sampled_from([1.0, 0.0, 10.0]),
    noise=st.sampled_from([1.0, 0.0, 1e-3]),
    intercept=st.booleans(),
    keep=st.sampled_from([(), (), (1,), (0, 2)]),
    price=st.sampled_from([0.0, 0.3, 4.0]),
    max_size=st.integers(0, 9),
)
def test_the_search_equals_enumeration(
    seed, n, p, flaws, signal, noise, intercept, keep, price, max_size
):
    X, y = drawn(seed, n, p, flaws, signal, noise)
    problem, free = posed(X, y, intercept), p - len(keep)
    kept = np.isin(np.arange(problem.columns.width), keep) if keep else None
    least = np.array([enumerated(X, y, size, intercept, keep)[0] for size in range(free + 1)])
    close = {"rtol": 1e-7, "atol": 1e-16 * (y @ y)}

    for largest in (free, min(max_size, free)):
        found = best_subsets(problem, 0, Goal(largest), kept)
        assert found.is_proven
        assert found.members[:, list(keep)].all()
        assert (found.members.sum(axis=1) <= len(keep) + np.arange(largest + 1)).all()
        rss = [rss_of(X, y, row.nonzero()[0], intercept) for row in found.members]
        assert_allclose(rss, least[: largest + 1], **close)
        assert_allclose(found.fits.rss, rss, **close)
        sparse, offsets = unscaled(problem, found.fits)
        residuals = y - offsets[:, None] - sparse.to_dense(p) @ X.T
        assert_allclose((residuals**2).sum(axis=1), rss, **close)

        found = best_subsets(problem, 0, Goal(largest, price), kept)
        model = found.members[0].nonzero()[0]
        assert found.is_proven
        cost = rss_of(X, y, model, intercept) + price * (len(model) - len(keep))
        assert_allclose(cost, (least + price * np.arange(free + 1))[: largest + 1].min(), **close)


@pytest.mark.parametrize("seed", range(3))
def test_bounds_lose_nothing_on_more_columns_than_one_vector_holds(seed):
    X, y = drawn(seed, 24, 18, signal=0.3)
    found = best_subsets(posed(X, y), 0, Goal(18))
    for size in (2, 3, 15, 16):
        assert found.members[size].nonzero()[0].tolist() == enumerated(X, y, size)[1]
    assert found.nodes < 2**18 / 50


def test_the_diabetes_subsets(data_file):
    table = pd.read_csv(data_file("diabetes64.csv"))
    X, y = table.drop(columns="y"), table["y"]
    published = [
        ("bmi", 1719581.811),
        ("bmi ltg", 1416694.107),
        ("bmi map ltg", 1362707.673),
        ("bmi map tc ltg", 1331430.179),
        ("sex bmi map hdl ltg", 1287878.728),
        ("sex bmi map tc ldl ltg", 1271491.280),
    ]
    for size, (names, rss) in enumerate(published, start=1):
        for columns in [X.iloc[:, :10]] + ([X] if size <= 3 else []):
            fit = simstudy.fit(columns, y, "best_subset", size=size)
            assert list(columns.columns[fit.support]) == names.split()
            assert ((y - fit.predict(columns)) ** 2).sum() == pytest.approx(rss, abs=1e-3)
            assert fit.unproven is False


def test_the_first_of_copies_is_selected_and_an_exact_fit_takes_no_spare_column():
    X, _ = drawn(0, 30, 12)
    X[:, 9], X[:, 2] = 5 - 2 * X[:, 4], X[:, 7]
    y = X[:, 9] + X[:, 7]
    for options in ({"size": 2}, {"size": 6}, {"penalty": "bic"}, {"penalty": "cv"}):
        assert simstudy.fit(X, y, "best_subset", **options).support.tolist() == [2, 4]
    assert simstudy.fit(X, y, "best_subset", size=2, keep=[9]).support.tolist() == [2, 9]


def test_rounding_does_not_decide_between_tied_subsets():
    X, y = drawn(1, 40, 9, ["dummies", "sum"])
    expected = best_subsets(posed(X, y), 0, Goal(9)).members
    for seed in range(10):
        rng = np.random.default_rng(seed)
        rows = rng.permutation(40)
        changed = posed(X[rows] * rng.uniform(0.1, 10, 9), 7 * y[rows])
        assert_array_equal(best_subsets(changed, 0, Goal(9)).members, expected)


@pytest.mark.parametrize("seed", range(4))
def test_rules_choose_among_the_enumerated_subsets(seed):
    n, p = 24, 6
    X, y = drawn(seed, n, p, signal=0.5)
    rss, models = zip(*(enumerated(X, y, size) for size in range(p + 1)), strict=True)
    sizes, errors = np.arange(p + 1), np.zeros(p + 1)
    fold_of = streams_for(0).stream("folds", n).generator().permutation(n) % 3
    for fold, size in itertools.product(range(3), sizes):
        seen = fold_of != fold
        design = np.column_stack([np.ones(n), X[:, enumerated(X[seen], y[seen], size)[1]]])
        coef = np.linalg.lstsq(design[seen], y[seen])[0]
        errors[size] += ((y - design @ coef)[~seen] ** 2).sum()
    for rule, losses in (
        ({"kind": "cv", "folds": 3}, errors),
        ({"kind": "bic", "extended": 0}, n * np.log(rss) + sizes * np.log(n)),
        ({"kind": "fixed", "value": 2}, rss + 2.0 * sizes),
    ):
        fit = simstudy.fit(X, y, "best_subset", penalty=rule)
        assert fit.support.tolist() == models[losses.argmin()]


def test_folds_with_fewer_rows_than_columns_offer_every_size():
    X, y = drawn(0, 12, 10, noise=0.01)
    fit = simstudy.fit(X, y, "best_subset", penalty={"kind": "cv", "folds": 3})
    assert fit.support.tolist() == enumerated(X, y, len(fit.support))[1]


def test_pauses_change_nothing(monkeypatch):
    problem = posed(*drawn(0, 40, 20, signal=0.2))
    whole = best_subsets(problem, 0, Goal(20))
    monkeypatch.setattr(subsets, "_WORK_PER_CALL", 1)
    paused = best_subsets(problem, 0, Goal(20))
    assert_array_equal(paused.members, whole.members)
    assert paused.nodes == whole.nodes


def test_a_search_that_runs_out_of_room_is_unproven(monkeypatch):
    monkeypatch.setattr(kernels.subsets, "_MOST_ENTRIES", 1)
    assert not best_subsets(posed(*drawn(0, 40, 12, signal=0)), 0, Goal(12)).is_proven


@pytest.mark.parametrize(("n", "p"), [(40, 25), (20, 60)])
def test_an_unproven_fit_is_no_worse_than_stepwise_or_any_swap(n, p):
    X, y = drawn(0, n, p)
    fit = simstudy.fit(X, y, "best_subset", size=6, max_nodes=2)
    free = {"kind": "fixed", "value": 0}
    stepwise = simstudy.fit(X, y, "forward_stepwise", steps=6, penalty=free)
    assert fit.unproven is True
    assert stepwise.unproven is None
    rivals = [stepwise.support] + [
        [*np.delete(fit.support, place), column] for place in range(6) for column in range(p)
    ]
    assert rss_of(X, y, fit.support) <= min(rss_of(X, y, one) for one in rivals) * (1 + 1e-9)


def test_an_unproven_fold_makes_the_fit_unproven():
    """On all 30 rows the bounds work. On 15 they cannot, since 18 columns fit anything."""
    X, y = drawn(0, 30, 18)
    limit = best_subsets(posed(X, y), 0, Goal(18)).nodes
    assert not simstudy.fit(X, y, "best_subset", penalty="bic", max_nodes=limit).unproven
    halves = {"kind": "cv", "folds": 2}
    assert simstudy.fit(X, y, "best_subset", penalty=halves, max_nodes=limit).unproven
    assert not simstudy.fit(X, y, "best_subset", penalty=halves).unproven


def test_each_row_records_its_own_doubt_though_estimators_share_searches(study):
    limited = {"kind": "best_subset", "max_nodes": 30}
    estimators = [
        limited | {"label": "first"},
        limited | {"label": "second", "penalty": {"kind": "cv", "one_se": True}},
        {"kind": "best_subset", "label": "whole"},
    ]
    rows = study(p=20, C=[0, 1], sigma=[0, 1], estimators=estimators).replications
    doubts = rows.groupby(["estimator", "C", "sigma"], observed=True).unproven.mean()
    for label in ("first", "second"):
        assert (doubts[label, 0, 0], doubts[label, 0, 1]) == (0, 1)
    assert not doubts["whole"].any()


def test_the_defaults_find_a_clear_signal_among_many_columns_and_claim_no_proof():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 300))
    fit = simstudy.fit(X, 3 * X[:, :4].sum(axis=1) + rng.normal(size=50), "best_subset")
    assert set(fit.support) >= {0, 1, 2, 3}
    assert len(fit.support) < 8
    assert fit.unproven


def test_the_command_says_which_fits_are_unproven(cli):
    X, y = drawn(0, 40, 15, signal=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("table.csv", index=False)
    command = "fit", "table.csv", "--response", "y", "--estimator", "lasso", "--estimator"
    done = cli(*command, "{kind: best_subset, max_nodes: 2}")
    assert done.stdout.splitlines()[-1].split()[-1] == "1"
    assert done.stdout.splitlines()[-1].startswith("(unproven)")
    assert "best_subset is unproven" in done.stderr
    fits = json.loads(cli(*command, "best_subset", "--format", "json").stdout)
    assert fits["best_subset"]["unproven"] is False
    assert "unproven" not in fits["lasso"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 7}, "at most n = 20 and p = 6"),
        ({"size": 1, "keep": [0, 1]}, "at least 2"),
        ({"size": 2, "max_size": 3}, "no effect"),
        ({"penalty": "simulated"}, "l1 penalty"),
        ({"max_nodes": 0}, "max_nodes"),
    ],
)
def test_options_that_cannot_be_met_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simstudy.fit(*drawn(0, 20, 6), "best_subset", **options)
