"""What check, list and run show, in a pipe and on terminals of several sizes."""

import re
import sys

import pytest

from simstudy.api import progress
from simstudy.cli.main import app
from simstudy.config.bundled import bundled_studies
from simstudy.config.specs import FAMILIES

KINDS = {kind for base in FAMILIES.values() for kind in base.kinds}


@pytest.fixture
def shown(capsys, monkeypatch):
    """Runs a command in this process. Given a size, its output counts as a terminal."""

    def run(*arguments, size=None, **environment):
        with monkeypatch.context() as patch:
            columns, lines = size or (100, 24)
            settings = {
                "COLUMNS": str(columns),
                "LINES": str(lines),
                "TERM": "xterm",
                "NO_COLOR": "1",
            }
            for name, value in (settings | environment).items():
                patch.setenv(name, value)
            patch.setattr(sys.stdout, "isatty", lambda: size is not None)
            app(list(arguments), standalone_mode=False)
        return capsys.readouterr().out

    return run


def test_list_names_everything_and_describes_on_request(shown):
    assert set(re.split(r"[,\s]+", shown("list"))) >= KINDS | set(bundled_studies())
    everything = shown("list", "all")
    assert all(f"\n  {kind} " in everything for kind in KINDS)
    assert "Toeplitz correlation" in shown("list", "studies")
    one = shown("list", "Toeplitz")
    assert "rho=0.5" in one
    assert "equicorrelated" not in one
    assert re.findall(r"^\w+", shown("list", "linear"), re.M) == ["Data", "Models"]


@pytest.mark.parametrize("size", [(80, 24), (60, 30), (200, 50)])
def test_list_fits_the_terminal(shown, size):
    lines = shown("list", size=size).splitlines()
    assert len(lines) < size[1]
    assert max(map(len, lines)) <= size[0]


def test_check_ends_with_a_tally_and_has_colour_only_on_a_terminal(shown, study):
    claims = [
        {"says": "So", "measure": "risk", side: -1} for side in ("above", "above", "less_than")
    ]
    study(claims=claims, replications=30)
    piped = shown("check", NO_COLOR="")
    assert piped.endswith("3 verdicts: 2 hold, 0 hold partly, 1 fails, 0 undecided.\n")
    coloured = shown("check", size=(100, 24), NO_COLOR="")
    assert (
        coloured != piped == re.sub(r"\x1b\[\d+m", "", coloured) == shown("check", size=(100, 24))
    )
    assert max(map(len, shown("check", size=(50, 24)).splitlines())) <= 50


def test_a_glance_says_what_it_leaves_out(study):
    results = study(C=list(range(1, 13)), estimators=["lasso", "post_lasso", "oracle"])
    assert len({row[0] for row in results.glance().rows}) == 5
    assert results.glance().footnote().endswith("This shows 5 of 12 scenarios.")
    narrow = results.glance(width=50)
    assert max(map(len, narrow.aligned().splitlines())) <= 50
    assert narrow.footnote().endswith("There is no room for risk.")
    assert "scenarios" not in study(C=[1, 2]).glance().footnote()


def logged(monkeypatch, capsys, results):
    """The log of a run whose results come at these times, with these forecasts."""
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    log = progress.Progress(quiet=False)
    log.begin("s", len(results))
    for clock[0], seconds_left in results:
        log.advance(1, seconds_left)
    return capsys.readouterr().err.splitlines()


def test_no_time_left_is_forecast_from_the_first_tasks(monkeypatch, capsys):
    first = [(30, 8000), (30.1, 7000)]
    later = [(30 + second, 19 - second) for second in range(1, 19)]
    assert logged(monkeypatch, capsys, first + later) == ["s: 90%, 3.0 s left"]


def test_slow_work_still_gets_a_forecast(monkeypatch, capsys):
    results = [(20 * done, 20 * (4 - done)) for done in range(1, 5)]
    assert logged(monkeypatch, capsys, results)[0] == "s: 50%, 40 s left"


def test_one_slow_task_does_not_set_the_forecast(monkeypatch, capsys):
    forecasts = [9000, 8000, 500, 7000] + [400] * 96
    results = [(20 * place, seconds) for place, seconds in enumerate(forecasts)]
    assert logged(monkeypatch, capsys, results)[:3] == [
        "s: 2%",
        "s: 3%, 8 min left",
        "s: 4%, 8 min left",
    ]
