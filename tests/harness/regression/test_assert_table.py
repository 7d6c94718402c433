import sqlite3
from contextlib import closing
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dag_gate.errors import UsageError
from dag_gate.regression import Table, TableMismatchError, assert_table

COLUMNS = ["name", "price", "note"]
ROWS = [("Tea", 2.5, None), ("Figs", 10.0, "dried")]
TEXT = "name,price,note\nTea,2.5,<null>\nFigs,10.0,dried\n"


def table(*rows):
    return Table.from_rows(COLUMNS, rows)


@pytest.fixture
def expected(tmp_path):
    path = tmp_path / "expected.csv"
    path.write_text(TEXT)
    return path


def mismatch(actual, expected, **options):
    with pytest.raises(TableMismatchError) as caught:
        assert_table(actual, expected, **options)
    return str(caught.value).splitlines()[1:-1]


def test_every_source_gives_the_same_table(expected, tmp_path):
    frame = pd.DataFrame(ROWS, columns=COLUMNS)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        frame.to_sql("goods", connection, index=False)
        sources = [
            frame,
            frame.set_index("name"),
            pa.Table.from_pandas(frame),
            Table.from_sql(tmp_path / "shop.db", "goods"),
            Table.from_sql(connection, "SELECT * FROM goods"),
        ]

    for source in sources:
        assert_table(source, tmp_path / "written.csv", update=True)
        assert (tmp_path / "written.csv").read_text() == TEXT


def test_a_csv_file_is_compared_as_text(expected, tmp_path):
    expected.write_text("code\n007\n")
    (tmp_path / "out.csv").write_text("code\n7\n")

    assert mismatch(tmp_path / "out.csv", expected)[-1] == "    code: expected '007', got '7'"


def test_numbers_are_compared_by_value_and_exactly(expected):
    assert not assert_table(table(("Tea", Decimal("2.50"), None), ("Figs", 10, "dried")), expected)
    assert mismatch(table(("Tea", 2.5000000000000004, ""), ROWS[1]), expected) == [
        "Expected 2 rows and found 2, of which 1 match.",
        "  changed row 1: 'Tea', '2.5', <null>",
        "    price: expected '2.5', got '2.5000000000000004'",
        "    note: expected <null>, got ''",
    ]


def test_missing_and_unexpected_rows(expected):
    assert mismatch(table(ROWS[1], ("Salt", 1, "fine")), expected)[1:] == [
        "  missing row 1: 'Tea', '2.5', <null>",
        "  unexpected row 2: 'Salt', '1', 'fine'",
    ]


def test_order_counts_unless_told_otherwise(expected):
    assert "another order" in mismatch(table(*reversed(ROWS)), expected)[0]
    assert not assert_table(table(*reversed(ROWS)), expected, ordered=False)


def test_a_duplicate_counts_even_without_order(expected):
    report = mismatch(table(*ROWS, ROWS[0]), expected, ordered=False)

    assert report[1:] == ["  unexpected row 3: 'Tea', '2.5', <null>"]


def test_columns_count_even_without_rows(expected):
    expected.write_text("name,cost,note\n")

    assert mismatch(table(), expected)[0] == "The columns differ."


@pytest.mark.parametrize(
    ("rows", "last"),
    [(0, "990 more expected rows and 0 more actual"), (2_000, "990 more unexpected rows")],
)
def test_a_report_stays_short(expected, rows, last):
    assert_table(table(*[("Tea", n, "") for n in range(1_000)]), expected, update=True)

    report = mismatch(table(*[("Tea", n, "") for n in range(rows)]), expected)

    assert len(report) == 12
    assert last in report[-1]


def test_a_long_cell_is_shown_where_it_differs(expected):
    assert_table(table(("Tea", 1, "x" * 500 + "old" + "x" * 500)), expected, update=True)

    cell = mismatch(table(("Tea", 1, "x" * 500 + "new" + "x" * 500)), expected)[-1]

    assert ("xoldx" in cell, "xnewx" in cell, len(cell) < 200) == (True, True, True)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffName; Price;NOTE\r\nTea;2.50;<null>\r\n \r\nFigs;10;dried",
        '\n"name"\t"price"\t"note"\rTea\t2.5\t<null>\rFigs\t1e1\tdried\r',
    ],
)
def test_an_expected_file_saved_by_a_spreadsheet_matches_and_is_not_rewritten(expected, text):
    expected.write_bytes(text.encode())

    assert not assert_table(table(*ROWS), expected, update=True)
    assert expected.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,price,note\nTea,2,5,\n", "line 2: 4 cells"),
        (b'name,price,note\n"Tea,2.5,\n', "Check the quotes"),
        (TEXT.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_expected_file_fails_and_can_be_written_again(expected, content, message):
    expected.write_bytes(content)

    with pytest.raises(TableMismatchError, match=message):
        assert_table(table(*ROWS), expected)
    assert assert_table(table(*ROWS), expected, update=True)
    assert expected.read_text() == TEXT


def test_an_unordered_table_is_written_sorted_and_formulas_stay_text(expected):
    rows = [("b", -1, "@home"), ("=1+1", 2, "<null>")]

    assert_table(table(*rows), expected, ordered=False, update=True)

    assert expected.read_text().splitlines()[1:] == ["'=1+1,2,'<null>", "b,-1,'@home"]


def test_wrong_calls(expected, tmp_path):
    with pytest.raises(UsageError, match="both the actual and the expected"):
        assert_table(expected, expected)
    with pytest.raises(UsageError, match="Cannot compare a list"):
        assert_table(ROWS, expected)
    with pytest.raises(UsageError, match="Row 1 has 1 cells for 3 columns"):
        table(("Tea",))
    with pytest.raises(AssertionError, match="There is no file"):
        assert_table(tmp_path / "absent.csv", expected, update=True)
    with pytest.raises(AssertionError, match="There is no database"):
        Table.from_sql(tmp_path / "absent.db", "goods")


TEXTS = st.text("a1 ,;\t\"'\r\n=-\ufeff", max_size=4) | st.sampled_from(["<null>", "'<null>"])


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.data(), st.lists(TEXTS, min_size=1, max_size=3))
def test_whatever_is_written_matches_itself(tmp_path_factory, data, columns):
    rows = data.draw(st.lists(st.tuples(*[st.none() | TEXTS] * len(columns)), max_size=3))
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"

    assert_table(Table.from_rows(columns, rows), path, update=True)

    assert not assert_table(Table.from_rows(columns, rows), path)


def test_a_code_that_became_a_number_and_lost_its_zeros_differs(tmp_path):
    expected = tmp_path / "postcodes.csv"
    assert_table(Table.from_rows(["postcode"], [["01234"]]), expected, update=True)

    with pytest.raises(TableMismatchError, match="expected '01234', got '1234'"):
        assert_table(Table.from_rows(["postcode"], [[1234]]), expected)
