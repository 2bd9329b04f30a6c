"""`plot` and `check` take the figures and claims from a config as it is now."""

from pathlib import Path

import pytest

import simstudy

STUDY = (
    "name: stored\nn: 30\np: 10\nC: [1, 2]\nestimators: [lasso, {kind: own.py:zero, label: zero}]\n"
)
SHOWN = """
figures: [{name: new, kind: box, measures: first}]
claims: [{says: Edited, measure: median(risk), estimator: lasso, less_than: zero}]
"""


@pytest.fixture
def config():
    Path("own.py").write_text("def zero(X, y):\n    return {'coef': 0 * X[0], 'first': y[0]}\n")
    path = Path("mine.yaml")
    path.write_text(STUDY + "figures: [{name: old}]")
    simstudy.run(path, reps=30, jobs=1, quiet=True)
    return path


def test_they_run_no_code_and_leave_the_study_as_it_was(config, cli):
    before = Path("results/stored/study.json").read_bytes()
    Path("own.py").write_text("open('ran', 'w').close()\n")
    config.write_text(STUDY + SHOWN)
    assert "differs" not in cli("plot", config, "--format", "svg").stderr
    assert "holds      Edited" in cli("check", config).stdout
    assert [path.name for path in Path("figures").iterdir()] == ["new.svg"]
    assert not Path("ran").exists()
    assert Path("results/stored/study.json").read_bytes() == before
    assert simstudy.load("stored").manifest.figures == [{"name": "old"}]


def test_a_child_config_is_written_out(config):
    Path("parent.yaml").write_text(STUDY + SHOWN)
    config.write_text("extends: parent.yaml\nname: stored\n")
    assert [found.claim for found in simstudy.load(config).check()] == ["Edited"]


def test_a_mistake_is_named_with_its_line(config):
    config.write_text(STUDY + "figures: [{measures: sd(frist)}]")
    with pytest.raises(simstudy.InputError, match="line 6.*did you mean 'first'"):
        simstudy.load(config)


def test_what_would_need_a_run_is_said(config):
    config.write_text(STUDY.replace("n: 30", "n: 50") + "figures: [{kind: paths}]")
    changed, paths = simstudy.load(config).caveats()
    assert "differs from the stored study in n." in changed
    assert "No lasso paths are stored" in paths
    config.write_text(STUDY.replace("stored", "other"))
    with pytest.raises(simstudy.InputError, match="no results in .*other"):
        simstudy.load(config)
