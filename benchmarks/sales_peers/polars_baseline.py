"""The job of pandas_baseline.py in polars, written with ADBC, its fastest way into SQLite."""

import json
import sys

import adbc_driver_sqlite.dbapi
import polars as pl


def load(csv_path: str, db_path: str) -> dict[str, int]:
    """Run the job and return its counts and total."""
    price = pl.col("price").cast(pl.Float64, strict=False)
    quantity = pl.col("quantity").cast(pl.Float64, strict=False)
    rules = {
        "product lacks the prefix": pl.col("product").str.starts_with("Halal"),
        "price is not a number": price.is_finite(),
        "price is too low": price >= 10,
        "price has over 2 decimals": price.round(2) == price,
        "quantity is not an integer": quantity % 1 == 0,
        "quantity is out of range": quantity.is_between(1, 100),
    }
    faults = (pl.when(~rule.fill_null(False)).then(pl.lit(why)) for why, rule in rules.items())
    rows = pl.scan_csv(csv_path, infer_schema=False).with_row_index("line", offset=2)
    rows = rows.with_columns(reason=pl.coalesce(faults)).collect()
    amount = ((price * 100).round() * quantity / 100).alias("amount")
    sales = rows.filter(pl.col("reason").is_null())
    sales = sales.select("product", price, quantity.cast(pl.Int64), amount)
    rejects = rows.drop_nulls("reason")
    with adbc_driver_sqlite.dbapi.connect(db_path) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("sales", sales.to_arrow(), mode="replace")
        cursor.adbc_ingest("rejects", rejects.to_arrow(), mode="replace")
        connection.commit()
    total_cents = (sales["amount"] * 100).round().cast(pl.Int64).sum()
    return {"valid": len(sales), "rejected": len(rejects), "total_cents": int(total_cents)}


if __name__ == "__main__":
    print(json.dumps(load(*sys.argv[1:])))
