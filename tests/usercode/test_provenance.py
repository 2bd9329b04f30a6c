"""A row comes from the code whose hash is stored with it."""

import functools
import importlib
import random
import sys
import threading
import types
from pathlib import Path

import numpy as np
import plain
import pytest

import simstudy

CONSTANT = "def estimate(X, y):\n    return LEVEL, [0] * X.shape[1]\n"
LAZY = "def estimate(X, y):\n    from lib import LEVEL\n    return LEVEL, [0] * X.shape[1]\n"
# Ways for mine.py to reach a number. The last file of each holds it.
LAYOUTS = {
    "package": {"mine.py": "from lib import LEVEL\n" + CONSTANT, "lib/__init__.py": "LEVEL = {}"},
    "imported when called": {"mine.py": LAZY, "lib/__init__.py": "from .inner import LEVEL", "lib/inner.py": "LEVEL = {}"},
    "through a package": {"mine.py": LAZY, "lib/__init__.py": "from helper import LEVEL", "helper.py": "LEVEL = {}"},
    "folder with no __init__": {"mine.py": "from lib.deep.er import LEVEL\n" + CONSTANT, "lib/deep/er.py": "LEVEL = {}"},
    "by a computed name": {"mine.py": "import importlib\nLEVEL = importlib.import_module('hel' + 'per').LEVEL\n" + CONSTANT, "helper.py": "LEVEL = {}"},
    "on an added path": {"mine.py": "import sys, os\nsys.path.insert(0, os.path.dirname(__file__) + '/far')\n" + LAZY, "far/lib.py": "LEVEL = {}"},
}  # fmt: skip
CONFIG = "{n: 9, p: 5, replications: 40, estimators: [{kind: 'mine.py:estimate', label: mine}]}"


def lay_out(layout, level, folder="."):
    *others, (last, template) = LAYOUTS[layout].items()
    for name, text in [
        *others,
        (last, template.format(level)),
        (f"{Path(folder).name or 's'}.yaml", CONFIG),
    ]:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def levels(name):
    return set(plain.stored(Path("results", name)).offset)


def test_each_config_of_one_command_gets_its_own_modules(cli):
    for level, layout in enumerate(LAYOUTS):
        lay_out(layout, level, f"s{level}")
    cli("run", *(f"s{level}/s{level}.yaml" for level in range(len(LAYOUTS))), "--jobs", 1)
    assert [levels(f"s{level}") for level in range(len(LAYOUTS))] == [
        {level} for level in range(len(LAYOUTS))
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_is_noticed_and_then_run_in_the_same_process(layout):
    search_path = list(sys.path)
    lay_out(layout, 1)
    simstudy.run("s.yaml", jobs=1, quiet=True)
    lay_out(layout, 2)
    with pytest.raises(simstudy.InputError, match="(?s)code has changed.*--redo mine"):
        simstudy.run("s.yaml", jobs=1, reps=50)
    simstudy.run("s.yaml", jobs=1, quiet=True, redo="mine")
    assert levels("s") == {2}
    assert sys.path == search_path
    assert not {"lib", "mine", "helper"} & set(sys.modules)


def test_a_module_named_without_its_ending_is_run_as_it_is_now(study):
    for level in (1, 2):
        lay_out("through a package", level)
        results = study({"fresh": True}, estimators=["mine:estimate"])
        assert set(results.replications.offset) == {level}


def test_editing_an_unrelated_file_changes_nothing():
    lay_out("package", 1)
    simstudy.run("s.yaml", jobs=1, quiet=True)
    Path("notes.py").write_text("this is not even Python")
    assert simstudy.run("s.yaml", jobs=1, quiet=True).outcome.computed == 0


def test_workers_run_a_passed_function_as_it_was_imported(study, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("imported_once.py").write_text("LEVEL = 1\n" + CONSTANT)
    function = importlib.import_module("imported_once").estimate
    Path("imported_once.py").write_text("LEVEL = 222\n" + CONSTANT)
    assert set(study({"jobs": 2}, estimators=[function]).replications.offset) == {1}


def test_a_running_cluster_runs_the_edited_code(dask_cluster):
    for level in (1, 2):
        lay_out("through a package", level)
        simstudy.run("s.yaml", scheduler=dask_cluster.address, quiet=True, fresh=True)
        assert levels("s") == {level}


def in_a_notebook(text):
    namespace = {"__name__": "__main__", "functools": functools, "np": np, "types": types}
    exec(text, namespace)
    return namespace["estimate"]


@pytest.mark.parametrize(
    ("holder", "reach"),
    [
        ("{'a': inner}", "holder['a']"),
        ("[0, (inner,)]", "holder[1][0]"),
        ("{inner}", "next(iter(holder))"),
        ("types.SimpleNamespace(a=[inner])", "holder.a[0]"),
        ("np.array([inner])", "holder[0]"),
        ("functools.cache(inner)", "holder"),
        ("[functools.partial(inner)]", "holder[0]"),
    ],
)
def test_a_change_is_noticed_however_the_function_is_reached(study, holder, reach):
    def cell(level):
        return in_a_notebook(
            f"def inner(): return {level}\nholder = {holder}\n"
            f"def estimate(X, y): return {reach}(), np.zeros(30)"
        )

    study(estimators=[cell(1)])
    assert study(estimators=[cell(1)]).outcome.computed == 0
    with pytest.raises(simstudy.InputError, match="code has changed"):
        study(estimators=[cell(2)])


def test_what_cannot_be_hashed_counts_as_changed(study):
    held = [threading.Lock(), 1]

    def estimate(X, y):
        return held[1], np.zeros(30)

    study(estimators=[estimate])
    with pytest.raises(simstudy.InputError, match="cannot be hashed"):
        study(estimators=[estimate])


def test_replay_says_when_the_code_has_changed(capsys):
    lay_out("through a package", 1)
    scenario = simstudy.run("s.yaml", jobs=1, quiet=True).manifest.ids[0]
    simstudy.load("s").replay(scenario, 0)
    assert capsys.readouterr().err == ""
    lay_out("through a package", 2)
    simstudy.load("s").replay(scenario, 0)
    assert "The code of 'mine' has changed" in capsys.readouterr().err


def test_every_global_generator_is_seeded_and_the_callers_are_left_alone(study):
    Path("draws.py").write_text(
        "import random, numba, numpy as np\n"
        "AT_IMPORT = random.random() + np.random.rand()\n"
        "compiled = numba.njit(lambda: np.random.rand() + random.random())\n"
        "def estimate(X, y):\n"
        "    return {'coef': X[0], 'a': random.random(), 'b': compiled(), 'c': AT_IMPORT}\n"
    )
    random.seed(1), np.random.seed(1)
    expected = random.random(), np.random.rand()
    random.seed(1), np.random.seed(1)
    here = study(estimators=["draws.py:estimate"], replications=40)
    assert (random.random(), np.random.rand()) == expected
    plain.assert_same_bits(
        here.path,
        study({"jobs": 2}, estimators=["draws.py:estimate"], replications=40, name="two").path,
    )
    assert here.replications[["a", "b"]].nunique().tolist() == [40, 40]


def test_only_what_pip_installed_into_a_folder_is_a_library(tmp_path, monkeypatch):
    """As after `pip install --target`, with a module of the user's in the same folder."""
    target = tmp_path / "target"
    record = target / "vendor_tools-1.0.dist-info/RECORD"
    record.parent.mkdir(parents=True)
    record.write_text("vendored.py,,\n")
    (target / "vendored.py").write_text("")
    (target / "handwritten.py").write_text("LEVEL = 1")
    monkeypatch.syspath_prepend(target)
    Path("mine.py").write_text("import vendored\nfrom handwritten import LEVEL\n" + CONSTANT)
    Path("s.yaml").write_text(CONFIG)
    simstudy.run("s.yaml", jobs=1, quiet=True)
    manifest = Path("results/s/study.json").read_text()
    assert "handwritten.py" in manifest
    assert "vendored.py" not in manifest
