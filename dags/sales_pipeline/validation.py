"""The rules: split records into sales and rejects."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sales_pipeline import money
from sales_pipeline.config import SALE_FIELDS, Config
from sales_pipeline.numbers import DecimalMark, Numbers, read_numbers, read_repeated_numbers
from sales_pipeline.reading.records import SURPLUS

Broken = dict[str, ArrayLike]
"""For each reason to reject a row, whether it applies to each row."""

_MAX_EXACT_QUANTITY = 2**53


class Verdict(NamedTuple):
    """Every record is in one of the two frames, whose columns are those of the tables."""

    sales: pd.DataFrame
    rejects: pd.DataFrame


def validate(records: pd.DataFrame, config: Config, mark: DecimalMark | None) -> Verdict:
    """Price the valid records, and give each of the others the first rule that it breaks."""
    price = read_numbers(records["price"], mark)
    quantity = read_repeated_numbers(records["quantity"], mark)
    broken = {
        **_shape_rules(records, config),
        **_product_rules(records["product"], config),
        **_price_rules(price, config),
        **_quantity_rules(quantity, config),
    }
    faults = np.array(list(broken.values()))
    sound = ~np.logical_or.reduce(faults)
    amount = np.full(len(records), np.inf)
    amount[sound] = money.multiply(price.value[sound], quantity.value[sound])
    valid = np.isfinite(amount)

    sales = {
        "product": records["product"].array[valid],
        "price": price.value[valid],
        "quantity": quantity.value[valid].astype(np.int64),
        "amount": amount[valid],
    }
    reasons = [*broken, "amount has too many digits to store exactly"]
    first_fault = np.vstack([faults[:, ~valid], sound[~valid]]).argmax(axis=0)
    rejects = {
        "line": records.index[~valid],
        "reason": pd.Categorical.from_codes(first_fault, pd.Index(reasons)),
        **{field: records[field].array[~valid] for field in SALE_FIELDS},
    }
    return Verdict(pd.DataFrame(sales, copy=False), pd.DataFrame(rejects, copy=False))


def _shape_rules(records: pd.DataFrame, config: Config) -> Broken:
    return {
        "row has more fields than the header": records[SURPLUS],
        **{f"{column} is missing": records[column] == "" for column in config.required_columns},
    }


def _product_rules(product: "pd.Series[str]", config: Config) -> Broken:
    prefix = config.product_prefix
    return {f"product does not start with {prefix}": ~product.str.startswith(prefix)}


def _price_rules(price: Numbers, config: Config) -> Broken:
    least, decimals = config.min_price, config.max_decimals
    return {
        **_number_rules("price", price),
        f"price has more than {decimals} decimals": price.decimals > decimals,
        f"price is below {least}": price.value < least,
        "price has too many digits to store exactly": np.isinf(price.value),
    }


def _quantity_rules(quantity: Numbers, config: Config) -> Broken:
    most = min(config.max_quantity, _MAX_EXACT_QUANTITY)
    return {
        **_number_rules("quantity", quantity),
        "quantity is not a whole number": quantity.decimals > 0,
        f"quantity is not from 1 to {most}": (quantity.value < 1) | (quantity.value > most),
    }


def _number_rules(column: str, numbers: Numbers) -> Broken:
    unsettled = "its mark may be for decimals or thousands; write it like 1299 or 1.2990"
    return {
        f"{column} is ambiguous: {unsettled}": numbers.ambiguous,
        f"{column} is not a number": np.isnan(numbers.value),
    }
