"""Read numbers as people write them, with either decimal mark, and without rounding."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

import pandas as pd

DecimalMark = Literal[".", ","]

# A float holds any number of up to 15 digits exactly.
_SHORT = r"[0-9]{1,9}(\.[0-9]{1,6})?"
_GROUPING = " '\u00a0\u2009\u2019\u202f"
_TWO_READINGS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_DECISIVE_LEAD = 100
_VOTERS = 2_000


def _notation(mark: DecimalMark) -> str:
    groupings = ("," if mark == "." else ".") + _GROUPING
    grouped = "|".join(f"[1-9][0-9]{{0,2}}([{each}][0-9]{{3}})+" for each in groupings)
    digits = f"([0-9]+|{grouped})([{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"[+-]?({digits})([eE][+-]?[0-9]{{1,6}})?"


def find_decimal_mark(frames: Iterable[pd.DataFrame], separator: str) -> DecimalMark | None:
    """Let the numbers that have only one reading vote. None means that they do not settle it."""
    dots = commas = 0
    for frame in frames:
        for part in (frame[:_VOTERS], frame[_VOTERS:]):
            cells = pd.concat([part["price"], part["quantity"]])
            cells = cells[cells.str.contains("[.,]")]
            with_dot, with_comma = (cells.str.fullmatch(_notation(mark)) for mark in (".", ","))
            commas += (with_comma & ~with_dot).sum()
            # Between commas, a bare 12.500 is the plain way to write twelve and a half.
            plain = cells.str.fullmatch(_SHORT) & (separator == ",")
            dots += (with_dot & ~with_comma | plain).sum()
            if abs(dots - commas) >= _DECISIVE_LEAD:
                return "." if dots > commas else ","
    if dots == commas and not (dots and separator == ","):
        return None
    return "." if dots >= commas else ","


def read_numbers(cells: "pd.Series[str]", mark: DecimalMark | None) -> pd.DataFrame:
    """Return each cell's `value`, its `decimals` by value, and whether it is `ambiguous`.

    The value is NaN for what is not a number, and infinite if a float would round it.
    """
    numbers = pd.DataFrame({"value": math.nan, "decimals": 0, "ambiguous": False}, cells.index)
    if mark is None:
        numbers["ambiguous"] = cells.str.fullmatch(_TWO_READINGS)
        plain = _plain(cells, ".").fillna(_plain(cells, ",")).mask(numbers["ambiguous"])
    else:
        plain = _plain(cells, mark)

    short = plain.str.fullmatch(_SHORT)
    numbers["value"] = value = plain.where(short).astype("float64[pyarrow]").astype("float64")
    numbers["decimals"] = sum(short & (value.round(places) != value) for places in range(6))
    if (unusual := plain.notna() & ~short).any():
        exact = [Decimal(text) for text in plain[unusual].tolist()]
        numbers.loc[unusual, "value"] = [exact_float(number) for number in exact]
        numbers.loc[unusual, "decimals"] = [_decimals(number) for number in exact]
    return numbers


def _plain(cells: "pd.Series[str]", mark: DecimalMark) -> "pd.Series[str]":
    """Respell the numbers with a dot and no groups, and blank out the rest."""
    numbers = cells.where(cells.str.fullmatch(_notation(mark)))
    numbers = numbers.str.replace(f"[^0-9eE+{mark}-]", "", regex=True)
    return numbers if mark == "." else numbers.str.replace(",", ".")


def exact_float(number: Decimal) -> float:
    """Return the float that prints as this number, or infinity if there is none."""
    value = float(number)
    return value if Decimal(repr(value)) == number else math.copysign(math.inf, value)


def _decimals(number: Decimal) -> int:
    _, digits, exponent = number.as_tuple()
    zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
    return max(0, -int(exponent) - zeros) if number else 0
