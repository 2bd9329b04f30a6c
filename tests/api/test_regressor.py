"""The scikit-learn estimator."""

import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import simstudy
from simstudy import Regressor
from simstudy.api import regressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [
        Regressor(),
        Regressor("ols", inference="naive"),
        Regressor("ridge"),
        Regressor("scad", penalty={"kind": "cv", "folds": 3}, concavity=3),
    ],
    ids=repr,
)
def test_scikit_learns_checks(model):
    check_estimator(model)


def test_options_are_parameters():
    model = Regressor("post_t_lasso", threshold=2)
    copy = clone(model).set_params(threshold=0, keep=[7], seed=1)
    assert (model.get_params()["threshold"], "keep" in model.get_params()) == (2, False)
    X, y = plain.problem(0)
    expected = simstudy.fit(X, y, "post_t_lasso", threshold=0, keep=[7], seed=1)
    assert_allclose(clone(copy).fit(X, y).coef_, expected.coef)
    with pytest.raises(simstudy.InputError, match="did you mean 'threshold'"):
        model.set_params(treshold=1).fit(X, y)


def test_a_pipeline_scores_as_scikit_learns_own_does():
    X, y = plain.problem(0)
    ours, theirs = (
        cross_val_score(make_pipeline(StandardScaler(), model), X, y)
        for model in (Regressor("ols"), LinearRegression())
    )
    assert_allclose(ours, theirs)


def test_a_search_varies_an_option_of_the_rule():
    X, y = plain.problem(0)
    values, model = [0.1, 3, 100], Regressor("ridge", penalty="fixed", standardize=False)
    ours = GridSearchCV(make_pipeline(model), {"regressor__penalty__value": values}).fit(X, y)
    theirs = GridSearchCV(Ridge(), {"alpha": values}).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_a_search_varies_an_option_that_was_not_given():
    X, y = plain.problem(0)
    search = GridSearchCV(Regressor("post_t_lasso"), {"threshold": np.array([1e6, 0])}).fit(X, y)
    assert search.best_params_ == {"threshold": 0}


def test_columns_are_kept_by_name():
    X, y = plain.problem(0)
    frame = pd.DataFrame(X).add_prefix("c")
    assert 20 not in Regressor().fit(frame, y).support_
    assert 20 in Regressor(keep=["c20"]).fit(frame, y).support_


def test_the_example():
    failed, attempted = doctest.testmod(regressor)
    assert attempted and not failed


def test_scikit_learn_is_optional():
    script = """
import sys
sys.modules["sklearn"] = None  # Any import of it now fails.
import pydoc, simstudy
from simstudy import *
fit([[1], [2], [4]], [1, 2, 3], "ols")
pydoc.render_doc(simstudy)
simstudy.Regressor
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ImportError: simstudy.Regressor needs scikit")
    assert "line 8" in done.stderr
