import random
from decimal import Decimal, InvalidOperation

import pandas as pd
import pytest

from sales_pipeline import money
from sales_pipeline.reading.records import SURPLUS
from sales_pipeline.validation import validate

SOUND = {"product": "Halal Tea", "price": "20.00", "quantity": "2", SURPLUS: False}


def judge(config, *changes):
    """Return, for each change to a sound row, its amount or the reason for its rejection."""
    sales, rejects = validate(pd.DataFrame([SOUND | change for change in changes]), config, ".")
    reasons, amounts = dict(rejects[["line", "reason"]].to_numpy()), iter(sales["amount"])
    assert len(sales) + len(rejects) == len(changes)
    return [reasons.get(place) or next(amounts) for place in range(len(changes))]


@pytest.mark.parametrize(
    ("column", "changes", "wanted"),
    [
        ("product", {}, {"Halal": 40, "": "product is missing"}),
        ("product", {}, dict.fromkeys(["halal", "A Halal"], "product does not start with Halal")),
        (
            "product",
            {"product_prefix": "A.*"},
            {"A.*": 40, "AB": "product does not start with A.*"},
        ),
        ("product", {"product_prefix": "", "required_fields": []}, {"": 40}),
        ("price", {}, {"10": 20, "9.99": "price is below 10.0", "-20": "price is below 10.0"}),
        ("price", {}, {"10.010": 20.02, "10.001": "price has more than 2 decimals"}),
        ("price", {}, {"": "price is missing", "inf": "price is not a number"}),
        ("price", {}, {"1e20": 2e20, "1e400": "price has too many digits to store exactly"}),
        ("price", {}, {"1e308": "amount has too many digits to store exactly"}),
        ("price", {"required_fields": []}, {"": "price is not a number"}),
        ("price", {"min_price": 0.07}, {"0.07": 0.14, "0.06": "price is below 0.07"}),
        ("price", {"max_decimals": 0}, {"11.0": 22, "11.5": "price has more than 0 decimals"}),
        ("price", {"max_decimals": 7}, {"10.0000001": 20.0000002}),
        ("quantity", {}, {"1": 20, "100": 2000, "2.0": 40, "1e1": 200}),
        ("quantity", {}, dict.fromkeys(["0", "101", "9" * 30], "quantity is not from 1 to 100")),
        ("quantity", {}, {"2.5": "quantity is not a whole number", "": "quantity is missing"}),
        ("quantity", {}, {"two": "quantity is not a number"}),
        ("quantity", {"max_quantity": 3}, {"3": 60, "4": "quantity is not from 1 to 3"}),
        ("quantity", {"max_quantity": 10**30}, {"1e19": f"quantity is not from 1 to {2**53}"}),
        ("shop", {"required_fields": [" Shop"]}, {"North": 40, "": "shop is missing"}),
        (SURPLUS, {}, {False: 40, True: "row has more fields than the header"}),
    ],
)
def test_each_rule_at_its_boundary(rules, column, changes, wanted):
    assert judge(rules(**changes), *({column: cell} for cell in wanted)) == list(wanted.values())


def test_a_reject_keeps_its_line_and_its_cells_as_they_were_written(rules):
    records = pd.DataFrame([SOUND, SOUND | {"price": "09.50"}], index=[2, 7])

    rejects = validate(records, rules(), ".").rejects

    assert rejects.to_numpy().tolist() == [[7, "price is below 10.0", "Halal Tea", "09.50", "2"]]


def test_an_ambiguous_number_is_rejected_as_such(rules):
    records = pd.DataFrame([SOUND | {"price": "1,299"}, SOUND | {"quantity": "1.000"}])

    reasons = validate(records, rules(), None).rejects["reason"]

    assert [reason.split(":")[0] for reason in reasons] == [
        "price is ambiguous",
        "quantity is ambiguous",
    ]


def oracle(row, config):
    """The rules in plain `decimal`: the row as it must be stored, or None."""
    try:
        price, quantity = Decimal(row["price"]), Decimal(row["quantity"])
        valid = (
            row["product"].startswith(config.product_prefix)
            and price >= Decimal(str(config.min_price))
            and price.scaleb(config.max_decimals) % 1 == 0
            and quantity % 1 == 0
            and 1 <= quantity <= config.max_quantity
        )
    except InvalidOperation:
        return None
    return (row["product"], price, quantity, price * quantity) if valid else None


def any_number(rng, digits, decimals):
    number = Decimal(rng.randrange(10 ** rng.randint(1, digits))).scaleb(-rng.randint(0, decimals))
    spellings = [f"{number:f}"] * 8 + [f"{number:e}", f"{number:.9f}", f"+{number}", f"-{number}"]
    return rng.choice([*spellings, rng.choice(["", "nan", "inf", "1..2", "x"])])


@pytest.mark.parametrize(("seed", "max_decimals"), list(enumerate([0, 1, 2, 2, 6, 8])))
def test_random_rows_agree_with_the_decimal_oracle(rules, seed, max_decimals):
    rng = random.Random(seed)
    config = rules(
        min_price=rng.choice([0, 0.07, 10.0]),
        max_quantity=rng.choice([7, 100, 500]),
        max_decimals=max_decimals,
    )
    rows = [
        SOUND
        | {
            "product": rng.choice(["Halal Tea", "Halal", "Halal Döner", "Tea"]),
            "price": any_number(rng, 12, max_decimals + 1),
            "quantity": any_number(rng, 3, rng.choice([0, 0, 1])),
        }
        for _ in range(1_000)
    ]
    wanted = [oracle(row, config) for row in rows]

    sales, rejects = validate(pd.DataFrame(rows), config, ".")

    stored = [(name, *(Decimal(repr(n)) for n in rest)) for name, *rest in sales.to_numpy()]
    assert len(stored) > 50
    assert stored == [sale for sale in wanted if sale]
    assert rejects["line"].tolist() == [line for line, sale in enumerate(wanted) if not sale]
    assert money.total(sales["amount"].to_numpy()) == sum(sale[3] for sale in wanted if sale)
