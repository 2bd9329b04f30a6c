"""A user's table, as people really save it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy import InputError
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.reader import read_table

VALUES = [[1.5, -2, 30], [4.25, 5, 0.6], [7, 8.125, 9], [1, 0, 2.5]]
CLEAN = "y,a,b\n1.5,-2,30\n4.25,5,0.6\n7,8.125,9\n1,0,2.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, drop=()):
    path = Path(f"{len(list(Path().iterdir()))}.csv")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, TableOptions(drop=drop))


def with_first_column(header, cells):
    lines = CLEAN.splitlines()
    return "\n".join([header + lines[0], *map(",".join, zip(cells, lines[1:], strict=True))])


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()
    ),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Growth, by country\n\n" + CLEAN,
    "padded title": "Table 1,,\n,,\n" + CLEAN,
    "title over semicolons": "Prices, 2020;;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("\n", "\n,,\n\n"),
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "separator line": "sep=;\n" + EUROPEAN,
    "pandas index": with_first_column(",", "0123"),
    "R row names": with_first_column("", ['"1"', '"2"', '"3"', '"4"']),
    "named rows": with_first_column("country,", ["Chad", "Peru", "Fiji", "Oman"]),
    "true minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_saved_forms_give_the_clean_table(text):
    table = read(text)
    assert (table.names, table.values.tolist()) == (("y", "a", "b"), VALUES)


BROKEN = {
    CLEAN.replace(",5,", ",,"): "line 3, column 'a': the value is missing",
    CLEAN.replace("4.25", "NA"): "line 3, column 'y': the value is missing",
    CLEAN.replace(",0.6", ""): "line 3, column 'b': the value is missing",
    CLEAN.replace("1.5", "abc"): "line 2, column 'y': 'abc' is not a number",
    CLEAN.replace("30", "inf"): "line 2, column 'b': 'inf' is not a number",
    CLEAN.replace("0.6", "0,6"): "line 3 has 4 cells",
    CLEAN + "Source: a survey\n": "line 6, column 'y'",
    CLEAN.replace("b", "a"): "two columns are named 'a'",
    EUROPEAN.replace("30", "1.030"): "line 2, column 'b': '1.030' is not a number where",
    "y;a\n1.234;5\n6;7.500\n": "thousands separator",
    'y,a\n"1,234",5\n6,7\n': "thousands separator",
    CLEAN + "13.75,11.125,42.1\n": "line 6 holds totals",
    with_first_column("id,", "ABCD") + "\nAverage,1,2,3": "line 6 holds totals",
    "y,a,b\n": "no rows",
    "": "no rows",
    "größe,a\n1,2\n".encode("cp1252"): "not UTF-8",
}


@pytest.mark.parametrize(("text", "message"), BROKEN.items(), ids=range(len(BROKEN)))
def test_broken_tables_say_where(text, message):
    with pytest.raises(InputError, match=rf"\d\.csv: .*{message}"):
        read(text)


def test_one_column_no_header_and_numbered_columns():
    assert read("y\n1,5\n2,25\n").values.tolist() == [[1.5], [2.25]]
    assert read(CLEAN.partition("\n")[2]).values.tolist() == VALUES
    assert read(CLEAN.replace("y,a,b", "0,1,2")).values.tolist() == VALUES
    assert read(CLEAN.replace("a,b", "1377,1748")).names == ("y", "1377", "1748")


@pytest.mark.parametrize(
    "row",
    ['"1,304.5","2,000,000"', "1.304,5;2.000.000", "1\xa0304,5;2 000 000", "1'304.5;2'000'000"],
)
def test_thousands_separators_that_cannot_be_decimal_marks(row):
    header = "a;b" if ";" in row else "a,b"
    assert read(f"{header}\n{row}\n{row}").values.tolist() == [[1304.5, 2e6]] * 2


def test_a_dropped_column_need_not_be_numbers():
    assert read(CLEAN.replace(",5,", ",x,"), ["A"]).names == ("y", "b")


def test_parquet_and_npy():
    frame = pd.DataFrame(VALUES, columns=["y", "a", "b"], index=list("wxyz"))
    frame.to_parquet("t.parquet")
    np.save("t.npy", VALUES)
    assert (
        read_table(Path("t.parquet")).values.tolist()
        == read_table(Path("t.npy")).values.tolist()
        == VALUES
    )
    frame.assign(a=[1, None, 2, 3]).to_parquet("gap.parquet")
    frame.assign(a=["1", "2", "x", "3"]).to_parquet("text.parquet")
    np.save("objects.npy", np.array([{}]))
    for name, message in (
        ("gap.parquet", "row 2, column 'a'"),
        ("text.parquet", "row 3, column 'a'"),
        ("objects.npy", "pickle"),
    ):
        with pytest.raises(InputError, match=message):
            read_table(Path(name))


@given(
    st.integers(0, 10**6),
    st.integers(3, 8),
    st.integers(1, 5),
    st.sampled_from([",.", ";,", "\t.", "\t,", ";.", "|."]),
    st.booleans(),
)
def test_what_pandas_writes_reads_back_exactly(seed, rows, columns, marks, index):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-8, 8, columns)
    ).add_prefix("x ")
    assert (
        read(frame.to_csv(sep=marks[0], decimal=marks[1], index=index)).values == frame.to_numpy()
    ).all()
