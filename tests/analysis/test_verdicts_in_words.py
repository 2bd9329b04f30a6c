"""Scopes, places and evidence, on estimators whose errors are known exactly."""

import numpy as np
import pandas as pd
import pytest

from simstudy.analysis.scenario_sets import describe_subset


def constant(X, y, value):
    return np.array([value], float)


@pytest.fixture
def judged(study):
    """The truth is C, so the l2_error of `zero` is C, and that of `three` is |3 - C|."""

    def run(claim, **settings):
        estimators = [
            {"kind": constant, "value": value, "label": label}
            for label, value in (("zero", 0), ("three", 3))
        ]
        grid = {
            "p": 1,
            "n": [5, 6],
            "model": {"s": 1},
            "C": [0.5, 1, 2, 2.5],
            "estimators": estimators,
        }
        claims = [{"says": "So", "measure": "l2_error"} | claim]
        return study(claims=claims, **grid | settings).check()[0]

    return run


@pytest.mark.parametrize(
    ("where", "covers"),
    [
        ({}, "all 8 scenarios (n 5, 6; C 0.5 to 2.5)"),
        ({"C": {"from": 1}}, "6 of 8 scenarios (n 5, 6; C 1 to 2.5)"),
        ({"C": [0.5, 2, 2.5], "n": 6}, "3 of 8 scenarios (n 6; C 0.5, 2 to 2.5)"),
        ({"design": "isotropic", "C": 1}, "2 of 8 scenarios (n 5, 6; C 1; isotropic)"),
    ],
)
def test_a_verdict_says_what_it_covers(judged, where, covers):
    verdict = judged({"above": 0, "where": where})
    assert verdict.details()[0].startswith(f"Covers {covers}.")
    assert pd.read_csv("results/study/claims.csv").covers.item() == covers


@pytest.mark.parametrize(
    ("claim", "contradicted", "supported"),
    [
        ({"estimator": "zero", "less_than": "three"}, "C 2 to 2.5", "C 0.5 to 1"),
        ({"less_than": 1.5}, "three at C 0.5 to 1; zero at C 2 to 2.5", "zero at C 0.5 to 1; three at C 2 to 2.5"),
        ({"less_than": 1.5, "where": {"C": 1}}, "three throughout", "zero throughout"),
        ({"less_than": 1.5, "where": {"C": 1, "n": 5}}, "three", "zero"),
        ({"estimator": "zero", "above": [0, 9], "where": {"C": 1, "n": 5}}, "the comparison against 9", "the comparison against 0"),
    ],
)  # fmt: skip
def test_a_partial_verdict_says_where_it_is_contradicted(judged, claim, contradicted, supported):
    verdict = judged(claim)
    assert verdict.verdict == "partly"
    assert verdict.details()[1:3] == [
        f"The claim is contradicted for {contradicted}.",
        f"It is supported for {supported}.",
    ]


@pytest.mark.parametrize(
    ("claim", "needs"),
    [
        ({"less_than": "three"}, "below three's l2_error, which is 2"),
        ({"above": "three", "ratio": 2, "margin": 0.1}, "above 2 times three's l2_error, which is 2, allowing a margin of 0.1"),
        ({"close_to": 0.9, "margin": 0.2}, "within 0.2 of 0.9"),
        ({"close_to": {"setting": "n"}, "ratio": 1.5}, "within a factor of 1.5 of the setting n, which is 5"),
    ],
)  # fmt: skip
def test_evidence_says_what_was_found_and_what_was_needed(judged, claim, needs):
    verdict = judged(claim | {"estimator": "zero", "where": {"C": 1, "n": 5}})
    assert verdict.evidence == f"zero's l2_error is 1; the claim needs it {needs}"


def test_evidence_spells_a_difference_out(judged):
    claim = {"estimator": "zero", "where": {"C": 2.5}, "minus": {"at": {"C": 1}}, "above": 2}
    verdict = judged(claim, n=5)
    assert verdict.covers == "1 of 4 scenarios (C 2.5), compared with C 1"
    assert verdict.evidence == (
        "zero's l2_error at C = 2.5 minus zero's l2_error at C = 1 is 2.5 - 1 = 1.5; "
        "the claim needs it above 2"
    )


def test_evidence_has_the_digits_to_tell_its_sides_apart(judged):
    verdict = judged({"estimator": "zero", "less_than": "three"}, n=5, C=1.4999)
    assert (
        "is 1.4999; the claim needs it below three's l2_error, which is 1.5001" in verdict.evidence
    )


def test_scenarios_named_by_two_settings_are_kept_apart():
    rows = [{"scenario": a + b, "design": a, "model": b} for a in "xy" for b in "uv"]
    assert describe_subset(rows, {"xu", "yv"}, ["design", "model"]) == "x, u; y, v"
