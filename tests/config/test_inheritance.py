"""`extends:` gives the study that the whole config would."""

from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.config.study import load_study

BASE = """
title: The base
n: 40
p: 2 * k
let: {k: 5, unused: 1}
sigma: 2
design: {kind: block, size: 5, rho: 0.2}
estimators: [lasso]
figures: [{name: risk}]
claims: [{says: a, measure: risk, above: 0}, {says: b, measure: risk, above: 0, by: n}]
"""


def test_a_child_changes_its_parents_entries():
    Path("base.yaml").write_text(BASE)
    Path("child.yaml").write_text(
        "{extends: base, snr: 3, let: {k: 10}, design: {rho: 0.7}, estimators: [oracle, inherited],"
        " claims: [{inherited: {by: C}}]}"
    )
    whole = {"n": 40, "p": 20, "let": {"k": 10, "unused": 1}, "snr": 3}
    whole["design"] = {"kind": "block", "size": 5, "rho": 0.7}
    child = load_study("child.yaml")
    assert [one.id for one in child.scenarios] == [one.id for one in load_study(whole).scenarios]
    assert (child.name, child.title, child.figures[0].name) == ("child", "", "child-risk")
    assert list(child.definitions["estimators"]) == ["oracle", "lasso"]
    assert [claim.by for claim in child.claims] == ["C", "n"]


def test_a_parents_paths_stay_its_own_and_results_do_not_need_it():
    Path("shared").mkdir()
    np.save("shared/X.npy", np.random.default_rng(0).normal(size=(20, 6)))
    Path("shared/mine.py").write_text("def first(X, y): return X[0]")
    Path("shared/base.yaml").write_text(
        "{design: {kind: file, path: X.npy}, estimators: ['mine.py:first']}"
    )
    assert (
        simstudy.run({"extends": "shared/base.yaml"}, reps=2, jobs=1, quiet=True).totals.failed == 0
    )
    Path("shared/base.yaml").unlink()
    results = simstudy.load("study")
    assert results.data(results.manifest.ids[0], 0).X.shape == (20, 6)


@pytest.mark.parametrize(
    ("parent", "message"),
    [
        ("extends: child.yaml", "base.yaml, line 1: extends: .*in a circle"),
        ("extends: base.yaml", "in a circle"),
        ("extends: bc-toeplits", "line 1: extends: .*did you mean 'bc-toeplitz'"),
        ("extends: [a, b]", "needs one config"),
        ("p: 5\nn: many", "base.yaml, line 2: n: "),
    ],
)
def test_a_fault_names_the_file_that_has_it(parent, message):
    Path("base.yaml").write_text(parent)
    Path("child.yaml").write_text("extends: base.yaml")
    with pytest.raises(simstudy.InputError, match=message):
        load_study("child.yaml")


def test_a_copy_of_a_bundled_study_is_a_whole_file(cli):
    cli("init", "mine", "--from", "bc-known-sigma")
    assert not {"extends:", "inherited"} & set(Path("mine.yaml").read_text().split())
    copy, original = load_study("mine.yaml"), load_study("bc-known-sigma")
    assert [one.id for one in copy.scenarios] == [one.id for one in original.scenarios]
    assert copy.claims == original.claims
    assert (copy.name, copy.figures[0].name) == ("mine", "mine-bc-known-sigma")
