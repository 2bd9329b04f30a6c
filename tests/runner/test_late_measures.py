"""A measure can join or leave a finished study, and no stored number changes."""

import os
import shutil
from pathlib import Path

import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy

GRID = {"C": [0.5, 2], "design": ["isotropic", "toeplitz"], "replications": 40}


def test_added_measures_are_those_of_one_run(study):
    before = plain.stored(study(**GRID).path)
    measures = ["model_error", "fdp"]
    grown = study(**GRID | {"replications": 50}, measures=measures)
    after = plain.stored(grown.path).query("replication < 40").reset_index(drop=True)
    pd.testing.assert_frame_equal(after[list(before)], before, check_exact=True)
    direct = study(**GRID | {"replications": 50}, measures=measures, name="direct")
    plain.assert_same_bits(grown.path, direct.path)
    assert study(**GRID, measures=measures).outcome.computed == 0


def test_rows_that_a_run_leaves_out_get_the_measure_when_they_are_wanted(study):
    study(**GRID)
    study(C=2, estimators=["lasso"], measures=["f1"], replications=7)
    stored = plain.stored("results/study")
    assert (len(stored), stored.f1.count()) == (4 * 40 * 5, 7)
    grown, direct = (study(**GRID, measures=["f1"], name=name) for name in ("study", "direct"))
    assert_allclose(grown.summary.estimate, direct.summary.estimate, atol=1e-9)


def test_a_measure_that_is_left_out_stays_stored(study):
    study(measures=["f1"])
    without = study()
    assert "f1" not in {*without.summary.measure, *without.replications}
    assert study(measures=["f1"]).outcome.computed == 0
    study(replications=8)
    assert study(measures=["f1"], replications=8).outcome.computed == 2 * 5


def test_a_broken_measure_costs_no_row_and_can_be_redone(study):
    before = study().replications.risk
    Path("mine.py").write_text("def size(coef):\n    return 1 / 0\n")
    broken = study(measures=["mine.py:size"])
    pd.testing.assert_series_equal(broken.replications.risk, before)
    assert "ZeroDivisionError" in " ".join(broken.caveats())
    Path("mine.py").write_text("def size(coef):\n    return (coef != 0).sum()\n")
    with pytest.raises(simstudy.InputError, match="--redo size"):
        study(measures=["mine.py:size"])
    mended = study({"redo": "size"}, measures=["mine.py:size"])
    assert (mended.replications["size"] == mended.replications.selected).all()
    assert mended.caveats() == []


def test_a_fit_that_cannot_be_repeated_is_not_measured(study):
    def unseeded(X, y):
        return X[0] * int.from_bytes(os.urandom(4))

    study(estimators=[unseeded])
    rows = study(estimators=[unseeded], measures=["f1"]).replications
    assert rows.f1.isna().all()
    assert rows.warning.str.contains("other numbers").all()


def test_a_released_folder_takes_a_measure_without_any_redo():
    shutil.copytree(Path(__file__).parents[1] / "stored/release-0.1.0", ".", dirs_exist_ok=True)
    changes = {"estimators": ["oracle"], "measures": ["f1", "pve"]}
    options = {"set": changes, "jobs": 1, "quiet": True}
    before = plain.stored("stored/kept")
    for computed in (2 * 4, 0):
        grown = simstudy.run("kept.yaml", results="stored", **options)
        assert grown.outcome.computed == computed
    assert plain.stored(grown.path).coef.tolist() == before.coef.tolist()
    assert_allclose(grown.replications.pve, simstudy.run("kept.yaml", **options).replications.pve)
