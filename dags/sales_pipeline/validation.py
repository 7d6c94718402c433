"""The rules: split records into sales and rejects."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sales_pipeline import money
from sales_pipeline.config import SALE_FIELDS, Config
from sales_pipeline.numbers import DecimalMark, read_numbers
from sales_pipeline.records import SURPLUS

_MAX_STORED_QUANTITY = 2**53


class Verdict(NamedTuple):
    """Every record is in one of the two frames, whose columns are those of the tables."""

    sales: pd.DataFrame
    rejects: pd.DataFrame


def validate(records: pd.DataFrame, config: Config, mark: DecimalMark | None) -> Verdict:
    """Price the valid records, and give each of the others the first rule that it breaks."""
    price = read_numbers(records["price"], mark)
    quantity = read_numbers(records["quantity"], mark)
    broken = {
        **_shape_rules(records, config),
        **_product_rules(records["product"], config),
        **_price_rules(price, config),
        **_quantity_rules(quantity, config),
    }
    sound = ~np.logical_or.reduce(list(broken.values()))
    amount = money.multiply(price["value"].where(sound, 0), quantity["value"].where(sound, 0))
    broken["amount has too many digits to store exactly"] = np.isinf(amount)
    valid = sound & np.isfinite(amount)

    sales = pd.DataFrame(
        {
            "product": records["product"],
            "price": price["value"],
            "quantity": quantity["value"],
            "amount": amount,
        }
    )[valid].astype({"quantity": "int64"})
    rejects = records.loc[~valid, list(SALE_FIELDS)]
    rejects.insert(0, "reason", pd.DataFrame(broken)[~valid].idxmax(axis="columns"))
    return Verdict(sales, rejects.reset_index(names="line"))


Broken = dict[str, "pd.Series[bool]"]
"""For each reason, the rows that it applies to."""


def _shape_rules(records: pd.DataFrame, config: Config) -> Broken:
    return {
        "row has more fields than the header": records[SURPLUS] != "",
        **{f"{column} is missing": records[column] == "" for column in config.required_columns},
    }


def _product_rules(product: "pd.Series[str]", config: Config) -> Broken:
    prefix = config.product_prefix
    return {f"product does not start with {prefix}": ~product.str.startswith(prefix)}


def _number_rules(column: str, numbers: pd.DataFrame) -> Broken:
    unsettled = "the file does not show whether its mark is for decimals or thousands"
    return {
        f"{column} is ambiguous: {unsettled}": numbers["ambiguous"],
        f"{column} is not a number": numbers["value"].isna(),
    }


def _price_rules(price: pd.DataFrame, config: Config) -> Broken:
    least, decimals = config.min_price, config.max_decimals
    return {
        **_number_rules("price", price),
        f"price has more than {decimals} decimals": price["decimals"] > decimals,
        f"price is below {least}": price["value"] < least,
        "price has too many digits to store exactly": np.isinf(price["value"]),
    }


def _quantity_rules(quantity: pd.DataFrame, config: Config) -> Broken:
    most = min(config.max_quantity, _MAX_STORED_QUANTITY)
    return {
        **_number_rules("quantity", quantity),
        "quantity is not a whole number": quantity["decimals"] > 0,
        f"quantity is not from 1 to {most}": ~quantity["value"].between(1, most),
    }
