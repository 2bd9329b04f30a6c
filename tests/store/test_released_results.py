"""A folder that 0.1.0 wrote. Never regenerate it: it stands for every user's stored results."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy

OPTIONS = {"results": "stored", "jobs": 1, "quiet": True}


@pytest.fixture(autouse=True)
def released(empty_folder):
    shutil.copytree(Path(__file__).parents[1] / "stored/release-0.1.0", ".", dirs_exist_ok=True)


def test_it_opens_whole_and_draws_the_same_data():
    results, data = simstudy.load("stored/kept"), np.load("data.npz")
    stored = pd.read_csv("stored/kept/summary.csv").replace({"warning": "own_warning"})
    both = stored.merge(results.summary, on=["scenario", "estimator", "measure"], validate="1:1")
    assert len(both) == len(stored) == len(results.summary)
    assert_allclose(both.estimate_x, both.estimate_y, atol=1e-12)
    assert len(results.replications) == 2 * 4 * 7
    assert set(results.replications.query("estimator == 'scad'").penalty) == {"cv"}
    for scenario in results.manifest.ids:
        X, y, *_ = results.data(scenario, 3)
        assert_allclose(X, data[f"X-{scenario}"], rtol=1e-12)
        assert_allclose(y, data[f"y-{scenario}"], rtol=1e-12)


def test_only_the_estimators_whose_numbers_changed_ask_to_be_redone():
    with pytest.raises(simstudy.InputError) as refusal:
        simstudy.run("kept.yaml", **OPTIONS)
    redo = re.findall(r"--redo (\S+)", str(refusal.value))
    assert redo == ["lasso", "elastic_net"]
    assert "--fresh" not in str(refusal.value)
    assert simstudy.run("kept.yaml", redo=redo, **OPTIONS).outcome.computed == 2 * 4 * 2
    extended = simstudy.run("kept.yaml", reps=6, **OPTIONS)
    assert extended.outcome.computed == 2 * 2 * 8
    direct = simstudy.run("kept.yaml", reps=6, **OPTIONS | {"results": "direct"})
    assert_allclose(extended.summary.estimate, direct.summary.estimate, atol=1e-9)
    assert len(plain.stored(extended.path)) == 2 * 6 * 7


def test_an_outdated_estimator_is_remembered_while_it_is_left_out():
    simstudy.run("kept.yaml", set={"estimators": ["oracle"]}, **OPTIONS)
    with pytest.raises(simstudy.InputError, match="--redo lasso"):
        simstudy.run("kept.yaml", **OPTIONS)


def test_its_rows_are_not_merged_with_corrected_ones():
    newer = simstudy.run("kept.yaml", reps=6, **OPTIONS | {"results": "newer"})
    with pytest.raises(simstudy.InputError, match="different versions of simstudy"):
        simstudy.merge("joined", ["stored/kept", newer.path])


def test_replay_says_which_numbers_have_changed(capsys):
    results = simstudy.load("stored/kept")
    results.replay(results.manifest.ids[0], 0)
    assert re.findall("'(.*)'", capsys.readouterr().err) == ["lasso", "elastic_net"]


def test_an_identifier_that_was_read_as_data_is_redrawn_so():
    results = simstudy.load("stored/people")
    row = results.replications.iloc[1]
    X, _, f, _ = results.data(row.scenario, 1)
    assert X.shape == (20, 6)
    assert ((f - row.offset - X @ plain.dense(row, 6)) ** 2).mean() == pytest.approx(row.risk)
