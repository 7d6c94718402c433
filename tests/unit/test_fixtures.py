"""The sample and the fixtures, through the module's command line."""

import logging

import pytest
from sales_cases import CASES, EXPECTED, FIXTURES, SAMPLE, check_outcome, every_case

from sales_pipeline import report
from sales_pipeline.__main__ import main


@every_case
def test_case(case, tmp_path, caplog, expect_table):
    caplog.set_level(logging.INFO)
    database = tmp_path / "sales.db"

    status = main([str(case), "--db", str(database)])

    assert status in (0, 1)
    check_outcome(
        case,
        case,
        database,
        refusal=caplog.messages[-1] if status else None,
        log="".join(f"[{record.levelname}] {record.getMessage()}\n" for record in caplog.records),
        expect_table=expect_table,
    )


def test_every_expected_file_has_its_case():
    assert set(FIXTURES.glob(f"*{EXPECTED}")) <= {case.with_suffix(EXPECTED) for case in CASES}


@pytest.mark.parametrize(("name", "status"), [("empty", 0), ("invalid", 1), ("all-rejected", 1)])
def test_a_file_without_sales_keeps_the_last_load(name, status, tmp_path):
    database = tmp_path / "sales.db"
    main([str(SAMPLE), "--db", str(database)])
    before = database.read_bytes()

    assert main([str(FIXTURES / f"{name}.csv"), "--db", str(database)]) == status
    assert database.read_bytes() == before


def test_the_log_shows_the_first_rejects_then_counts(tmp_path, caplog):
    source = tmp_path / "many.csv"
    source.write_text("product,price,quantity\n" + "Halal,1,1\n" * 30 + "Halal,10,0\nHalal,10,1\n")

    main([str(source), "--db", str(tmp_path / "sales.db")])

    errors = [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]
    assert errors[0].startswith("Rejected line 2: price is below 10.0")
    assert errors[10:] == [
        "Rows rejected: 30 (price is below 10.0)",
        "Rows rejected: 1 (quantity is not from 1 to 100)",
    ]


def test_the_report_shows_sales_rejects_and_total(tmp_path):
    main([str(SAMPLE), "--db", str(tmp_path / "sales.db")])

    text = report.describe(tmp_path / "sales.db")

    assert all(word in text for word in ("1999.98", "249.90", "249.95", "product is missing"))
    assert text.endswith("Total sales: $2499.83")
