"""Plotting removes the files that the study no longer draws, and no others."""

from pathlib import Path

import pytest


@pytest.fixture
def plot(study):
    def run(*names, name="a", formats="svg", only=(), replications=2):
        figures = [{"name": one, "kind": "table", "measures": "risk"} for one in names]
        results = study(
            name=name, estimators=["oracle"], figures=figures, replications=replications
        )
        results.plot(formats=formats, only=only)
        return {path.name for path in Path("figures").iterdir()}

    return run


def files(*names):
    return {f"{name}.{ending}" for name in names for ending in ("svg", "csv", "tex")}


def test_only_the_studys_own_unchanged_files_go(plot, capsys):
    plot("old", "shared", "kept")
    plot("shared", "a-1", name="b")
    Path("figures/old.tex").write_text("edited by hand")
    Path("figures/copy.svg").write_bytes(Path("figures/old.svg").read_bytes())
    assert "old.svg" in plot("kept", only="kept")
    assert plot("kept") == files("kept", "shared", "a-1") | {"old.tex", "copy.svg"}
    assert "old.svg" in capsys.readouterr().err


def test_another_format_stays_with_a_warning_once_it_is_outdated(plot, capsys):
    plot("one", formats="png")
    plot("one")
    assert "one.png" not in capsys.readouterr().err
    assert "one.png" in plot("one", replications=3)
    assert "one.png" in capsys.readouterr().err


def test_a_damaged_record_removes_nothing(plot):
    plot("old")
    Path("results/a/.figures.json").write_text('{"a": [')
    assert plot("new") == files("old", "new")
