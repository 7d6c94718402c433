import pytest
from sales_cases import query

from sales_pipeline import CONFIG, steps
from sales_pipeline.building import build
from sales_pipeline.errors import StorageError


@pytest.mark.parametrize("count", [1, 63, 64, 65, 200])
def test_rows_keep_their_order_and_their_cells(tmp_path, count):
    source, database = tmp_path / "sales.csv", tmp_path / "sales.db"
    rows = (f"Halal é\0{n},{10 + n}.5,2\n,{n},\n" for n in range(count))
    source.write_text("product,price,quantity\n" + "".join(rows), "utf-8-sig")

    steps.run(source, database, CONFIG)

    assert query(database, "SELECT * FROM sales") == [
        (f"Halal é\0{n}", 10.5 + n, 2, 21 + 2 * n) for n in range(count)
    ]
    assert query(database, "SELECT * FROM rejected_sales") == [
        (3 + 2 * n, "product is missing", "", str(n), "") for n in range(count)
    ]


def test_a_path_with_the_marks_of_a_uri(tmp_path):
    path = tmp_path / "a b?mode=memory#%41.db"

    build(path, [])

    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_that_is_gone(tmp_path):
    with pytest.raises(StorageError, match=r"Cannot write .*gone"):
        build(tmp_path / "gone" / "tables.db", [])
