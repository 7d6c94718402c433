import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sales_pipeline import money
from sales_pipeline.numbers import find_decimal_mark, read_numbers


def read(cells, mark):
    return read_numbers(pd.Series(list(cells), dtype="str"), mark)


def prices(*cells):
    return pd.DataFrame({"price": cells, "quantity": "1"}, dtype="str")


@pytest.mark.parametrize(
    ("mark", "wanted"),
    [
        (".", {"2.0": (2, 0), "12.500": (12.5, 1), "0.000001": (1e-6, 6), "007": (7, 0)}),
        (".", {"1e3": (1000, 0), "1.5E-2": (0.015, 3), "+5": (5, 0), "-0.50": (-0.5, 1)}),
        (".", {".5": (0.5, 1), "5.": (5, 0), "0e-9": (0, 0), "12.5" + "0" * 30: (12.5, 1)}),
        (".", {"1,299": (1299, 0), "1,234,567.80": (1234567.8, 1), "1'299.05": (1299.05, 2)}),
        (",", {"18,50": (18.5, 1), "1.299": (1299, 0), "1\u00a0299,5": (1299.5, 1)}),
        (",", {"1,299": (1.299, 3), "12.99": (12.99, 2)}),
        (None, {"0.125": (0.125, 3), "1234,567": (1234.567, 3), "21": (21, 0)}),
        (".", {"10." + "0" * 20 + "1": (math.inf, 21), "-1e999": (-math.inf, 0)}),
    ],
)
def test_numbers_are_judged_by_value(mark, wanted):
    numbers = read(wanted, mark)

    assert list(zip(numbers.value, numbers.decimals, strict=True)) == list(wanted.values())
    assert not numbers.ambiguous.any()


def test_what_is_not_a_number():
    cells = ["", "inf", "NaN", "1,2.50", "12,50", "0,299", "1,234 567", "12.5.0", "1_000", "0x10"]
    cells += ["$5", "5%", "-", ".", "e3", "1e", "--1", "1\n2", "1e" + "9" * 30, "\u0661"]

    assert np.isnan(read(cells, ".").value).all()


def test_two_readings_are_not_guessed_at():
    numbers = read(["1,299", "12.500", "-1,000"], None)

    assert numbers.ambiguous.all()
    assert np.isnan(numbers.value).all()


@pytest.mark.parametrize(
    ("separator", "cells", "mark"),
    [
        (";", ["1.299", "18,50"], ","),
        (";", ["1,299", "18.50"], "."),
        (";", ["1.299", "21"], None),
        ("\t", ["1,299", "18,50", "18.50"], None),
        (",", ["1,299"], None),
        (",", ["12.500"], "."),
        (",", ["18,50"], ","),
        (",", ["12.500", "1,29", "12,34"], "."),
        (",", ["12.500", "1,29", "12,34", "18,50"], ","),
    ],
)
def test_the_file_settles_its_decimal_mark(separator, cells, mark):
    assert find_decimal_mark([prices(*cells)], separator) == mark


@pytest.mark.parametrize(
    ("price", "quantity", "mark"),
    [("12,500", "1,5", None), ("12,500", "2,0", ","), ("19,50", "2.0", ",")],
)
def test_only_whole_quantities_vote_and_only_if_no_price_does(price, quantity, mark):
    frame = pd.DataFrame({"price": [price, "20"], "quantity": quantity}, dtype="str")

    assert find_decimal_mark([frame], ";") == mark


def test_the_vote_reads_on_until_it_is_decided():
    frames = iter([prices("1.299"), prices(*["18,50"] * 100), prices("1")])

    assert find_decimal_mark(frames, ";") == ","
    assert len(list(frames)) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_an_amount_that_a_float_would_round_is_never_stored(sign):
    price, quantity = np.array([[999_999_999.99, 999_999_999.999999], [100, 9]])

    amounts = money.multiply(sign * price, quantity)

    assert amounts.tolist() == [sign * 99_999_999_999, sign * math.inf]


@pytest.mark.parametrize(
    ("amounts", "text"),
    [
        ([], "$0.00"),
        ([1999.98, 249.9, 249.95], "$2499.83"),
        ([0.1, 0.2, 0.0000001], "$0.3000001"),
        ([1e30, 0.01], f"${10**30}.01"),
        ([999_999_999.99] * 10_000, "$9999999999900.00"),
        ([0.125, 0.375], "$0.50"),
        ([0.0000005, 0.0000005], "$0.000001"),
        ([2e30, -1e30], f"${10**30}.00"),
    ],
    ids=["none", "sample", "fine", "huge", "many", "cents", "finer", "refund"],
)
def test_the_total_is_exact(amounts, text):
    total = money.total(np.array(amounts, float))

    assert (total, money.dollars(total)) == (Decimal(text[1:]), text)
