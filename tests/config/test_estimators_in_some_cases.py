"""An estimator with `cases` runs only there."""

import pytest

import simstudy

CASES = [{"label": "narrow", "p": 10}, {"label": "wide", "p": 60}]
# X30 exists only in the wide case.
WIDE_ONLY = {"kind": "post_lasso", "keep": "X30", "cases": "wide", "label": "kept"}


def test_it_is_absent_elsewhere_and_has_not_failed(study):
    claim = {"says": "It selects", "estimator": "kept", "measure": "selected", "above": 0.5}
    results = study(n=40, cases=CASES, estimators=["lasso", WIDE_ONLY], claims=[claim])
    cells = set(zip(results.summary.case, results.summary.estimator, strict=True))
    assert cells == {("narrow", "lasso"), ("wide", "lasso"), ("wide", "kept")}
    assert results.complete
    assert results.caveats() == []
    (verdict,) = results.check()
    assert (verdict.verdict, verdict.comparisons) == ("holds", 1)
    assert results.plot(formats="svg")
    assert results.report().exists()
    assert "kept" in results.table("median(risk)", over="lasso").aligned()
    assert "[0 of 6]" in results.table("risk", over="kept").aligned()


def test_its_rows_are_those_of_a_study_of_that_case_alone(study):
    both = study(name="both", n=40, cases=CASES, estimators=[WIDE_ONLY]).replications
    alone = study(name="alone", n=40, cases=CASES[1:], estimators=[WIDE_ONLY]).replications
    assert both.query("case == 'wide'").risk.tolist() == alone.risk.tolist()
    assert both.query("case == 'narrow'").risk.isna().all()


def test_more_cases_ask_for_a_redo(study):
    study(n=40, cases=CASES, estimators=[{"kind": "lasso", "cases": "wide"}])
    with pytest.raises(simstudy.InputError, match="--redo"):
        study(n=40, cases=CASES, estimators=["lasso"])


def test_an_unknown_case_is_named(study):
    with pytest.raises(simstudy.InputError, match="wide"):
        study(n=40, cases=CASES, estimators=[{"kind": "lasso", "cases": "wid"}])
