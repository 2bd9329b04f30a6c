"""Identifiers, categories, gaps and other formats, through `fit` and the `file` design."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from simstudy import InputError
from simstudy.api.table_fits import fit_table
from simstudy.core import limits

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.normal(size=(30, 2)), columns=["a", "b"])
DATA["y"] = 3 * DATA["a"] - 2 * DATA["b"]
FORMATS = pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "dta"])


def save(frame, suffix="csv"):
    path = Path(f"{len(list(Path().iterdir()))}.{suffix}")
    if suffix == "dta":
        frame.to_stata(path, write_index=False)
    else:
        writer = {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(suffix, frame.to_csv)
        writer(path, index=False)
    return path


def write(text):
    path = Path(f"{len(list(Path().iterdir()))}.txt")
    path.write_text(text, encoding="utf-8")
    return path


def fit(path, *changes, response="y", penalty=1e-6):
    rule = f"penalty={{kind: fixed, value: {penalty}}}"
    return fit_table(path, response, ["post_lasso"], [], [rule, *changes])


def coefficients(fitted):
    return dict(zip(fitted.names, fitted.fits[0].coef.round(6), strict=True))


def with_first(name, cells):
    return pd.concat([pd.Series(cells, name=name), DATA], axis=1)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "xlsx", "dta"])
def test_other_formats_are_read(suffix):
    assert coefficients(fit(save(DATA, suffix))) == {"a": 3, "b": -2}


@pytest.mark.parametrize("suffix", ["csv.gz", "zip", "xlsx", "dta", "parquet", "npy"])
def test_a_damaged_file_is_bad_input(suffix):
    Path(f"t.{suffix}").write_text(DATA.to_csv())
    with pytest.raises(InputError, match=f"t.{suffix}: cannot be (read|unpacked) as"):
        fit(Path(f"t.{suffix}"))


def test_the_limits_hold_for_what_is_unpacked(monkeypatch):
    Path("t.csv.gz").write_bytes(gzip.compress(b"y,a\n" + b"1,2\n" * 10_000))
    with monkeypatch.context() as patch, pytest.raises(InputError, match="stored and unpacked"):
        patch.setattr(limits, "TABLE_BYTES", 10_000)
        fit(Path("t.csv.gz"))
    monkeypatch.setattr(limits, "TABLE_CELLS", 10_000)
    with pytest.raises(InputError, match="10,000 cells at most"):
        fit(Path("t.csv.gz"))


def test_sheets_and_their_titles():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"Exported today": []}).to_excel(book, sheet_name="cover", index=False)
        DATA.assign(y=DATA["a"]).to_excel(book, sheet_name="old", index=False)
        DATA.to_excel(book, sheet_name="2020", index=False, startrow=2, startcol=1)
        book.sheets["2020"]["A1"] = "A title"
        DATA.assign(b=DATA["b"].drop(4)).to_excel(book, sheet_name="gap", startrow=2)
    assert "Read the sheet 'old'" in fit(Path("t.xlsx")).notes[0]
    for sheet in (2020, 3):
        assert coefficients(fit(Path("t.xlsx"), f"sheet={sheet}")) == {"a": 3, "b": -2}
    with pytest.raises(InputError, match="row 8, column 'b': the value is missing"):
        fit(Path("t.xlsx"), "sheet=gap")


@FORMATS
@pytest.mark.parametrize("form", ["${:.3f}", "{:.1f} kg", "EUR {:.0f}", "({:.2f})"])
def test_a_first_column_of_quantities_is_not_row_names(suffix, form):
    cells = [form.format(10.5 + 3 * row) for row in range(30)]
    with pytest.raises(
        InputError, match=r"(line|row) [12], column 'price': '.*10.*' is not a number"
    ):
        fit(save(with_first("price", cells), suffix))


@FORMATS
def test_a_first_column_with_one_gap_is_not_row_names(suffix):
    cells = [f"{row}.25" for row in range(29)] + ["n/a"]
    with pytest.raises(
        InputError, match=r"(line|row) 3[01], column 'x': the value is missing; set"
    ):
        fit(save(with_first("x", cells), suffix))


@FORMATS
@pytest.mark.parametrize("name", ["id", "PatientID", "obs", "No"])
def test_identifiers_are_row_names(suffix, name):
    path = save(with_first(name, RNG.permutation(30) + 101), suffix)
    assert fit(path).names == ("a", "b")
    assert f"'{name}' is taken as row names" in fit(path).notes[0]
    assert (
        fit(path, "keep_ids=true").names == fit(path, "row_names=false").names == (name, "a", "b")
    )


def test_an_identifier_may_stand_anywhere_and_a_count_may_be_a_variable():
    path = save(with_first("year", range(1990, 2020)).assign(firm_id=np.arange(30) * 7))
    assert fit(path).names == ("year", "a", "b")
    assert "'year' counts the rows" in fit(path).notes[0]
    assert fit(path, "row_names=year").names == ("a", "b", "firm_id")
    assert fit(path, response="firm_id").names == ("year", "a", "b", "y")


def test_an_identifier_with_a_gap_is_still_one():
    fitted = fit(save(with_first("id", [*range(29), None])), "missing=drop")
    assert (fitted.names, fitted.rows) == (("a", "b"), 30)


def test_a_last_row_that_is_a_sum_by_chance_is_read():
    fitted = fit(write("y,a\n1,1\n-1,1\n1,-1\n-1,-1\n1,-1\n1,-1\n"))
    assert fitted.rows == 6 and "sum of the others" in fitted.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        DATA.to_csv(index=False) + "{},{},{}",
        DATA.rename(index="r{}".format).to_csv() + "Total,{},{},{}",
    ],
    ids=["bare", "labelled"],
)
def test_an_option_settles_whether_the_last_row_is_totals(text):
    path = write(text.format(*DATA.sum()))
    with pytest.raises(InputError, match="line 32 holds totals.*set `totals`"):
        fit(path)
    assert (fit(path, "totals=true").rows, fit(path, "totals=false").rows) == (30, 31)


def test_a_covariance_may_end_in_the_sum_of_its_variables(study):
    mix = np.vstack([np.eye(4) * 1.5, np.full(4, 1.5)])
    path = save(pd.DataFrame(mix @ mix.T).add_prefix("x"))
    assert study(p=None, design={"kind": "covariance", "path": path}).complete


@pytest.mark.parametrize("rows", [slice(3, 4), slice(None)], ids=["one row", "every row"])
def test_spaces_and_tabs_may_be_mixed(rows):
    lines = ["  " + line.replace(",", "   ") for line in DATA.to_csv(index=False).splitlines()]
    lines[rows] = [line.replace("   ", "\t", 1) for line in lines[rows]]
    assert coefficients(fit(write("\n".join(lines)))) == {"a": 3, "b": -2}


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("y;a\n1.000;1\n2.000;2\n4.000;4", ["decimal=comma"], {"a": 1000}),
        ("y;a\n1.000;1\n2.000;2\n4.000;4", ["decimal=point"], {"a": 1}),
        ("y;a,1\n2;1,5\n4;3\n8;6", ["separator=semicolon"], {"a,1": 1.333333}),
        ("wave,2\nrows,3\ny,a\n2,1\n4,2\n8,4", ["header=3"], {"a": 2}),
        ("# y a\n2 1\n4 2\n8 4", ["header=1"], {"a": 2}),
        ("y,a\n7,2,1\n3,4,2\n9,8,4", ["row_names=true"], {"a": 2}),
    ],
)
def test_options_override_the_guesses(text, changes, expected):
    assert coefficients(fit(write(text), *changes)) == expected


def test_a_first_row_of_categories_is_not_a_header():
    path = write("2,red,1\n4,blue,2\n8,red,4\n6,blue,3\n")
    assert coefficients(fit(path, response="X1")) == {"X2=red": 0, "X3": 2}
    assert fit(path, response="X1").rows == 4


PAIN = np.array(["none", "mild", "very bad"] * 10)
WITH_PAIN = DATA.assign(pain=PAIN, y=DATA["y"] + 5 * (PAIN == "none"))


@FORMATS
@pytest.mark.parametrize("dtype", [str, "category"])
def test_text_becomes_indicators(suffix, dtype):
    fitted = fit(save(WITH_PAIN.astype({"pain": dtype}), suffix))
    assert coefficients(fitted) == {"a": 3, "b": -2, "pain=none": 5, "pain=very bad": 0}
    assert "baseline 'mild'" in fitted.notes[0]


def test_categories_are_kept_and_dropped_by_their_own_name():
    path = save(WITH_PAIN)
    assert fit(path, "keep=pain", penalty=1e6).fits[0].support.tolist() == [2, 3]
    assert fit(path, "drop=pain").names == ("a", "b")
    with pytest.raises(InputError, match="'mild' is not a number; the response must"):
        fit(path, response="pain")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3+"], "line 4, column 'x': '3\\+' is not a number"),
        (["$5", "$6", "$7"], "line 2, column 'x': '\\$5' is not a number"),
        (["5%", "6%", "7%"], "line 2, column 'x': '5%' is not a number"),
        (["2020-01-31", "2020-02-29", "2020-03-31"], "line 2, column 'x': '2020-01-31' is a date"),
        (["1 Jan 2020", "1 Feb 2020", "1 Mar 2020"], "line 2, column 'x': '1 Jan 2020' is a date"),
        (["male", "female", "Male"], "line 4, column 'x': 'Male' is also spelt 'male'"),
    ],
)
def test_other_text_is_a_category_only_on_request(cells, message):
    path = save(DATA.assign(x=cells * 10))
    with pytest.raises(InputError, match=message):
        fit(path)
    assert fit(path, "categories=x").names[2:] == tuple(f"x={cell}" for cell in sorted(cells)[1:])


def test_free_text_is_not_a_category():
    with pytest.raises(InputError, match="column 'remark'.*too many for categories"):
        fit(save(DATA.assign(remark=[f"remark {row}" for row in range(30)])))


@FORMATS
def test_rows_with_gaps_are_dropped_on_request(suffix):
    frame = WITH_PAIN.copy()
    frame.loc[9, "a"] = frame.loc[4, "pain"] = None
    frame.loc[9, "pain"] = "rare"
    path = save(frame, suffix)
    with pytest.raises(InputError, match=r"(line|row) [56], column 'pain': the value is missing"):
        fit(path)
    fitted = fit(path, "missing=drop")
    assert coefficients(fitted) == {"a": 3, "b": -2, "pain=none": 5, "pain=very bad": 0}
    assert fitted.rows == 28 and "Dropped 2 of 30 rows" in fitted.notes[0]


def test_a_cell_far_down_a_long_file_is_found():
    body = "y,a,g\n" + '1.5,2,"u\nv"\n\n' + "2.5,3,w\n" * 300_000
    with pytest.raises(InputError, match="line 300005, column 'a': 'x' is not a number; correct"):
        fit(write(body + "1,x,w\n"))


def test_a_numbered_column_is_not_taken_for_a_position(study):
    path = save(DATA.set_axis([1, 2, "y"], axis=1))
    with pytest.raises(InputError, match="a name or a position"):
        fit(path, "keep=1")
    design = {"kind": "file", "path": path}
    with pytest.raises(InputError, match="a name or a position"):
        study(n=None, p=None, design=design, model={"s": 1}, noise={"kind": "normal", "column": 1})


def test_a_file_design_reads_real_tables(study):
    frame = WITH_PAIN.drop(columns="y").assign(id=range(30))
    frame.loc[0, "a"] = None
    design = {"kind": "file", "path": save(frame), "missing": "drop", "scale": False}
    model = {"kind": "explicit", "values": {"pain=none": 2}}
    results = study(n=None, p=None, design=design, model=model)
    assert_allclose(results.data(results.manifest.ids[0], 0).f, 2 * (PAIN[1:] == "none"))
    columns = [name for name in results.scenarios if name.startswith("design_")]
    assert columns == ["design_path", "design_drop", "design_missing", "design_scale"]


def test_keeping_identifiers_leaves_the_scenario_as_it_is(study):
    design = {"kind": "file", "path": save(DATA)}
    settings = {"n": None, "p": None, "model": {"s": 1}}
    plain = study(design=design, **settings).manifest.ids
    assert study(design=design | {"keep_ids": True}, **settings).manifest.ids == plain
