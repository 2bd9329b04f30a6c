"""What the report says: its design, definitions, failures and the config that repeats the study."""

import html
import importlib
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

import simstudy
from simstudy.figures.report import page as report_page
from simstudy.figures.report import table as report_table
from simstudy.figures.report.quantiles import LEVELS, quantiles_in_digits, quantiles_of

QUICK = {"jobs": 1, "quiet": True}
OWN_CODE = """
import warnings
import numpy as np

def shaky(X, y, rng):
    u = rng.random()
    if u < 0.8:
        raise ValueError(f"the step {u:.6f} is too small")
    if u < 0.85:
        raise KeyError("rare")
    warnings.warn("slow" if u < 0.93 else "slower")
    return np.zeros(X.shape[1])

def shrunk(X, y, by=100):
    return X.T @ y / by
"""


@pytest.fixture(autouse=True)
def no_figures(request, monkeypatch):
    """Drawing takes most of a report's time."""
    if "figures" not in request.node.name:
        monkeypatch.setattr(report_page, "drawn_figures", lambda source: ())


def section(results, name):
    page = results.report().read_text(encoding="utf-8")
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.S)[1]


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def terms(markup):
    pairs = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", markup, re.S)
    return {text_of(term): text_of(meaning) for term, meaning in pairs}


def repeated(results):
    """Runs the report's config, and returns the new results and what the report says of it."""
    rerun = section(results, "rerun")
    config = html.unescape(re.search(r'<pre id="config">(.*?)</pre>', rerun, re.S)[1])
    Path("again.yaml").write_text(config, encoding="utf-8")
    again = simstudy.run("again.yaml", results="again", **QUICK)
    pd.testing.assert_frame_equal(again.summary, results.summary, check_exact=True)
    assert "does not repeat" not in rerun
    return again, text_of(rerun.partition("<pre")[0])


def test_the_config_runs_the_same_study(study):
    repeated(study(C={"from": 1, "to": 2, "count": 3}, penalty={"alpha": 1e-3}, title="no: 1e3"))


def test_the_config_has_the_replications_that_until_reached(study):
    results = study({"until": {"risk": 10}}, replications=5000, p=8, estimators=["ols"])
    again, said = repeated(results)
    assert again.manifest.replications == 100
    assert "5,000" in said


def test_the_config_drops_what_set_made_invalid(study):
    claims = [
        {"says": "Mine wins", "measure": "risk", "estimator": "mine", "less_than": "lasso"},
        {"says": "Positive", "measure": "quantile(risk, 0.9)", "above": 0},
    ]
    figures = [
        {"name": "both", "estimators": ["mine", "lasso"], "measures": ["risk", "f1"]},
        {"name": "panels", "panels": [{"measures": "f1"}, {"estimators": ["mine", "lasso"]}]},
        {"name": "ratio", "over": "mine"},
    ]
    results = study(
        {"set": ["estimators=[lasso]", "measures=[]"]},
        estimators=["lasso", {"kind": "post_lasso", "label": "mine"}],
        measures=["f1"],
        claims=claims,
        figures=figures,
    )
    again, said = repeated(results)
    assert again.verdicts == results.verdicts[1:]
    assert again.manifest.figures == [
        {"name": "both", "estimators": ["lasso"], "measures": ["risk"]},
        {"name": "panels", "panels": [{"estimators": ["lasso"]}]},
    ]
    assert "the claim “Mine wins”" in said
    assert "the figure ratio" in said


def test_the_config_names_the_code_that_it_needs(study, monkeypatch):
    Path("in_a_file.py").write_text(OWN_CODE)
    Path("in_a_module.py").write_text(OWN_CODE)
    monkeypatch.syspath_prepend(Path.cwd())
    passed = importlib.import_module("in_a_module").shrunk
    _, said = repeated(study(estimators=[passed, {"kind": "in_a_file.py:shrunk", "label": "b"}]))
    assert "in_a_file.py" in said
    assert "imports in_a_module:shrunk" in said


def shrunk(X, y, by=100, link=None):
    return X.T @ y / by


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (lambda X, y: X.T @ y / 100, "<lambda>"),
        (partial(shrunk, by=50), ":shrunk"),
        (Lasso(alpha=0.1), ":Lasso"),
        ({"kind": shrunk, "link": text_of}, ":text_of"),
        ({"kind": shrunk, "link": {1: 2}}, "keys of estimators.link"),
    ],
)
def test_the_config_says_when_a_name_cannot_stand_for_an_object(study, estimator, named):
    said = text_of(section(study(estimators=[estimator]), "rerun").partition("<pre")[0])
    assert "does not repeat the study" in said
    assert named in said
    assert "simstudy run" not in said


def incident_rows(results):
    """For each table, its rows as estimator, count, reason and command."""
    row = r"<td>(.*?)</td><td.*?>(\d+)</td>\s*<td>(.*?)<div.*?<code.*?>(.*?)</code>"
    return [
        [tuple(map(html.unescape, found)) for found in re.findall(row, table, re.S)]
        for table in section(results, "failures").split("<tbody>")[1:]
    ]


def test_each_reason_has_a_row_whose_command_works_after_a_merge_and_a_move(cli):
    Path("project/configs").mkdir(parents=True)
    Path("project/configs/own.py").write_text(OWN_CODE)
    Path("project/configs/mine.yaml").write_text(
        "{n: 20, p: 6, replications: 120, estimators: [ols, {kind: own.py:shaky, label: shaky}]}"
    )
    for shard in (1, 2):
        simstudy.run("project/configs/mine.yaml", shard=(shard, 2), results=f"s{shard}", **QUICK)
    simstudy.merge("project/all of it", ["s1/mine", "s2/mine"])
    shutil.move("project", "moved")
    results = simstudy.load("moved/all of it")
    failures, warnings = incident_rows(results)
    rows = results.replications
    assert [(label, int(count)) for label, count, _, _ in failures] == [
        ("shaky", rows.error.str.contains(kind).sum()) for kind in ("ValueError", "KeyError")
    ]
    assert int(failures[0][1]) > 50
    assert {text: int(count) for _, count, text, _ in warnings} == dict(rows.warning.value_counts())
    for _, _, reason, command in failures:
        _, _, study, _, scenario, _, replication = shlex.split(command)
        replayed = simstudy.load(study).replay(scenario, int(replication))
        assert reason.partition(" (own.py")[0] in replayed.csv()
    done = cli("replay", ".", *shlex.split(command)[3:], cwd=results.path, status=1, traceback=True)
    assert "KeyError: 'rare'" in done.stderr
    assert "has changed" not in done.stderr


def test_messages_that_never_repeat_are_all_counted_in_few_rows(study):
    def babbles(X, y, rng):
        raise ValueError("".join(rng.choice(list("ghijklmnop"), 12)))

    def has_codes(X, y, rng):
        raise ValueError(f"code {rng.integers(3)}")

    results = study(estimators=["ols", babbles, has_codes], n=12, p=6, replications=130)
    (rows,) = incident_rows(results)
    counts = pd.DataFrame([(label, int(count)) for label, count, _, _ in rows]).groupby(0)[1]
    assert counts.sum().to_dict() == {"babbles": 130, "has_codes": 130}
    assert counts.size().to_dict() == {"babbles": 101, "has_codes": 3}
    _, _, reason, call = rows[-1]  # A command could not import these functions.
    assert reason in eval(call, {"results": results}).csv()
    with pytest.raises(simstudy.InputError, match="from Python"):
        eval(call, {"results": simstudy.load(results.path)})


def test_every_measure_is_defined(study):
    def counts_steps(X, y):
        return {"coef": np.zeros(X.shape[1]), "steps": 3}

    def worst(coef):
        return abs(coef).max()

    measures = ["target_error", {"kind": "coverage", "level": 0.9}, worst]
    results = study(estimators=["lasso", counts_steps], measures=measures, diagnostics=["c1"])
    meanings = terms(section(results, "measures"))
    assert set(meanings) == set(results.summary.measure)
    assert "(f − fitted)²" in meanings["risk"]
    assert "‖mean(θ̂ − θ)‖" in meanings["bias"]
    assert "standard deviation of target_error" in meanings["target_error_sd"]
    assert "each fit of counts_steps." in meanings["steps"]
    assert "Nominally 0.9 for lasso" in meanings["coverage"]
    assert any("level: 0.9" in text and "target: X1" in text for text in meanings.values())


def test_it_says_whose_selective_intervals_are_not_exact(study):
    known = {"kind": "selective", "sigma": "known"}
    estimators = [
        {"kind": "post_lasso", "label": "given", "inference": known, "penalty": {"sigma": "known"}},
        {"kind": "post_lasso", "label": "tuned", "inference": known, "penalty": "bic"},
        {"kind": "post_lasso", "label": "plain", "inference": "selective"},
    ]
    results = study(estimators=estimators, p=8, replications=2)
    (caveat,) = results.caveats()
    assert re.findall("given|tuned|plain", caveat) == ["tuned", "plain"]
    assert caveat in section(results, "results")


def test_each_case_has_its_own_sizes(study):
    cases = [
        {"label": "short", "n": 20, "p": 8, "design": {"kind": "toeplitz", "rho": 0.3}},
        {"label": "wide", "n": [10, 15], "p": "2 * n"},
    ]
    said = terms(section(study(cases=cases, C=[1, 2], noise="t", replications=2), "design"))
    assert said["short"] == "n = 20; p = 8; design toeplitz (rho: 0.3). 2 scenarios."
    assert said["wide"] == "n × p = 10 × 20, 15 × 30; design isotropic. 4 scenarios."
    assert said["Signal strength C"] == "1, 2"
    assert "Rows n" not in said
    assert said["Noise"].startswith("t (df: 5). ")


def test_what_finds_no_room_is_named_among_the_figures_and_in_the_table(study, monkeypatch):
    monkeypatch.setattr(report_table, "MOST_BYTES", 1000)
    monkeypatch.setattr(report_page, "_BYTES", 0)
    cases = [{"label": "by signal", "C": [1, 2]}, {"label": "by size", "n": [20, 30]}]
    results = study(cases=cases, estimators=["lasso", "oracle"])
    page = results.report().read_text(encoding="utf-8")
    assert page.count("<figure>") == 1
    assert re.search("leaves out 1 more figure, .*? draws: by size", text_of(page))
    kept = set(re.findall(r'"name": "(\w+)", "ofData"', page))
    named = set(re.search("no rows for (.*?);", page)[1].split(", "))
    assert "risk" in kept
    assert (kept | named, kept & named) == (set(results.summary.measure), set())
    assert "no spread for selected" in page


def test_a_study_with_no_rows_has_a_report(study):
    results = study({"max_time": 0})
    assert "nothing to draw" in section(results, "figures")
    assert "whole study" in section(results, "rerun")


def test_quantiles_are_numpys_and_keep_infinite_values():
    values = np.random.default_rng(0).normal(size=(30, 4))
    values[::3, 1] = values[1:, 2] = np.nan
    assert_allclose(quantiles_of(values), np.nanquantile(values, LEVELS, axis=0).T)
    lengths = np.array([[1, 2, 3, np.inf, np.inf], [np.nan] * 5]).T
    with_infinite, missing = map(quantiles_in_digits, quantiles_of(lengths).tolist())
    assert (with_infinite, missing) == ("1.2 2 3 inf inf", "")
    assert len(set(quantiles_in_digits([1000.1, 1000.2, 1000.3, 1000.4, 1000.5]).split())) == 5
