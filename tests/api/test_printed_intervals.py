"""What `simstudy fit` shows of intervals."""

import io
import json

import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy.api.table_fits import fit_table

NAMES = list("abcdefgh")


@pytest.fixture
def data(empty_folder):
    X, y = plain.problem(0, 60, 8)
    pd.DataFrame(X, columns=NAMES).assign(y=y).to_csv("data.csv", index=False)
    return X, y


def fitted(folder, estimators, *changes):
    return fit_table(folder / "data.csv", "y", estimators, (), changes)


def test_the_command_prints_intervals_and_what_they_are_for(cli, data):
    printed = cli("fit", "data.csv", "--response", "y", "--set", "inference=selective").stdout
    assert printed.split()[:5] == ["term", "post_lasso", "lower", "upper", "pvalue"]
    assert f"{simstudy.fit(*data, inference='selective').lower[0]:.7g}" in printed
    assert "95% intervals for the projection" in printed
    assert "not exact, since lambda and sigma depend on y" in printed


def test_csv_and_json_have_every_number(data, empty_folder):
    found = fitted(empty_folder, ["debiased_lasso"], "adjust=bh", "level=0.9")
    expected = simstudy.fit(*data, "debiased_lasso", adjust="bh", level=0.9)
    table = pd.read_csv(io.StringIO(found.table(everything=True).csv()), index_col="term")
    entries = json.loads(json.dumps(found.as_dict()))["debiased_lasso"]
    for name in ("se", "lower", "upper", "pvalue"):
        assert_allclose(table[f"debiased_lasso {name}"][NAMES], getattr(expected, name))
        assert_allclose(list(entries[name].values()), getattr(expected, name))
    assert table["debiased_lasso selected"][NAMES].tolist() == expected.selected.tolist()
    assert (entries["level"], entries["intervals_for"]) == (0.9, "theta")
    assert "90% intervals for the true coefficients" in found.interval_notes()[0]


def test_a_known_sigma_is_used_only_where_asked_for(data, empty_folder):
    unused = fitted(empty_folder, [], "inference=selective", "sigma=2")
    used = fitted(empty_folder, [], "inference=selective", "inference.sigma=known", "sigma=2")
    assert "sigma is not used" in unused.notes[-1]
    assert (used.fits[0].sigma_hat, used.notes) == (2, ())


@pytest.mark.parametrize("kind", ["post_double_selection", "partialling_out"])
def test_a_table_needs_its_target_named(data, empty_folder, kind):
    with pytest.raises(simstudy.InputError, match="--set target=COLUMN"):
        fitted(empty_folder, [kind])
    assert fitted(empty_folder, [kind], "target=b").fits[0].pvalue[1] < 0.05


@pytest.mark.parametrize("estimator", ["post_lasso", "debiased_lasso"])
def test_columns_are_said_to_be_left_out_only_if_some_are(cli, data, estimator):
    printed = cli("fit", "data.csv", "--response", "y", "--estimator", estimator).stderr
    assert ("are left out" in printed) == (estimator == "post_lasso")


def test_a_target_of_several_levels_gets_a_choice(data, empty_folder):
    table = pd.read_csv("data.csv").assign(town=["Ayr", "Hull, east", "York"] * 20)
    table.to_csv("data.csv", index=False)
    with pytest.raises(simstudy.InputError, match="name one of 'town=Hull, east', 'town=York'"):
        fitted(empty_folder, ["post_double_selection"], "target=town")
