"""The steps as the tasks call them: each alone, with files in between."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from sales_cases import FIXTURES, SAMPLE, query

from sales_pipeline import CONFIG, staging, steps
from sales_pipeline.errors import RefusedError
from sales_pipeline.reading import text


@pytest.fixture
def database(tmp_path):
    return tmp_path / "new folder?" / "sales.db"


@pytest.fixture
def extract(database):
    def extract(source=SAMPLE):
        as_xcom = json.dumps(steps.extract(source, database, steps.load_config(CONFIG)))
        assert "Laptop" not in as_xcom
        return json.loads(as_xcom)

    return extract


def products(database):
    return [product for (product,) in query(database, "SELECT product FROM sales")]


def test_each_step_can_be_repeated_without_the_source(extract, database, tmp_path):
    source = shutil.copyfile(SAMPLE, tmp_path / "sales.csv")
    extracted = extract(source)
    source.unlink()

    for tables in [steps.transform(extracted), steps.transform(extracted)]:
        steps.load(tables, database)

    assert products(database) == ["Halal Laptop", "Halal Mouse", "Halal Keyboard"]


def test_runs_do_not_share_files_and_each_load_replaces_the_last(extract, database):
    first, second = steps.transform(extract()), steps.transform(extract(FIXTURES / "negative.csv"))

    steps.load(first, database)
    assert len(products(database)) == 3
    steps.load(second, database)
    assert products(database) == ["Halal Mouse"]
    assert query(database, "SELECT line FROM rejected_sales") == [(2,)]


def test_rows_keep_their_order_across_blocks(extract, database, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 32_000)
    names = [f"Halal {number}" for number in range(4_321)]
    source = tmp_path / "many.csv"
    source.write_text("product,price,quantity\n" + "".join(f"{name},10,1\n" for name in names))

    steps.load(steps.transform(extract(source)), database)

    assert products(database) == names


def test_a_step_whose_input_is_gone_names_the_task_to_clear(extract, database):
    extracted = extract()
    tables = steps.transform(extracted)

    tables.unlink()
    with pytest.raises(RefusedError, match="Clear transform_sales"):
        steps.load(tables, database)
    shutil.rmtree(tables.parent)
    with pytest.raises(RefusedError, match="Clear extract_sales"):
        steps.load(tables, database)
    with pytest.raises(RefusedError, match="Clear extract_sales"):
        steps.transform(extracted)


def test_only_old_staging_folders_are_removed(extract):
    old, recent = (Path(extract()["records"]).parent for _ in range(2))
    for folder, age in ((old, 1.1), (recent, 0.9)):
        os.utime(folder, (0, time.time() - age * staging.KEPT_FOR.total_seconds()))

    extract()

    assert (old.exists(), recent.exists()) == (False, True)


def test_other_tables_and_views_survive(database):
    database.parent.mkdir()
    query(database, "CREATE TABLE notes AS SELECT 'kept'")
    query(database, "CREATE TABLE sales (old_shape)")
    query(database, "CREATE INDEX goes_with_its_column ON sales (old_shape)")
    query(database, "CREATE VIEW best AS SELECT max(amount) FROM sales")

    steps.run(SAMPLE, database, CONFIG)

    assert query(database, "SELECT * FROM notes, best") == [("kept", 1999.98)]
    assert query(database, "SELECT name, type FROM pragma_table_info('sales')") == [
        ("product", "TEXT"),
        ("price", "REAL"),
        ("quantity", "INTEGER"),
        ("amount", "REAL"),
    ]


def test_indexes_and_triggers_survive_and_a_load_fires_none(database):
    steps.run(SAMPLE, database, CONFIG)
    query(database, "CREATE INDEX by_line ON rejected_sales (line)")
    query(database, "CREATE TRIGGER frozen BEFORE INSERT ON Sales BEGIN SELECT RAISE(IGNORE); END")

    steps.run(FIXTURES / "negative.csv", database, CONFIG)

    added = query(database, "SELECT name FROM sqlite_master WHERE type != 'table' ORDER BY 1")
    assert added == [("by_line",), ("frozen",)]
    assert products(database) == ["Halal Mouse"]


def test_rows_that_break_a_unique_index_keep_the_last_load(database):
    steps.run(FIXTURES / "negative.csv", database, CONFIG)
    query(database, "CREATE UNIQUE INDEX one_brand ON sales (substr(product, 1, 5))")

    with pytest.raises(RefusedError, match="do not fit the index one_brand"):
        steps.run(SAMPLE, database, CONFIG)
    assert products(database) == ["Halal Mouse"]


def test_a_retry_removes_the_drafts_of_a_killed_try(extract, database):
    extracted = extract()
    tables = Path(extracted["records"]).with_name(staging.TABLES)
    left = [staging.new_draft(tables), staging.new_draft(database), Path(f"{database}.draft-1")]
    for file in left:
        file.touch()

    steps.load(steps.transform(extracted), database)

    assert [file.exists() for file in left] == [False, False, True]


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    target = shutil.copyfile(SAMPLE, tmp_path / "sales.csv")

    with pytest.raises(RefusedError, match=r"sales\.csv: file is not a database"):
        steps.run(SAMPLE, target, CONFIG)
    assert target.read_bytes() == SAMPLE.read_bytes()
