"""Read numbers as people write them, with either decimal mark, and without rounding."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DecimalMark = Literal[".", ","]
Floats = NDArray[np.float64]

# A float holds any number of up to 15 digits exactly.
_SHORT_DECIMALS = 6
_SHORT = rf"[0-9]{{1,9}}(\.[0-9]{{1,{_SHORT_DECIMALS}}})?"
_LONGEST = 10_000
_GROUPINGS = " '\u00a0\u2009\u2019\u202f"
_TWO_READINGS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_DECISIVE_LEAD = 100
_FIRST_VOTERS = 2_000


class Numbers(NamedTuple):
    """What each cell of a column says."""

    value: Floats
    """NaN for what is not a number, and infinite where a float would round it."""
    decimals: NDArray[np.int64]
    """Counted by value: 12.500 has one."""
    ambiguous: NDArray[np.bool_]

    def take(self, places: NDArray[np.intp]) -> "Numbers":
        """Return the numbers at these places."""
        return Numbers(self.value[places], self.decimals[places], self.ambiguous[places])


def find_decimal_mark(frames: Iterable[pd.DataFrame], separator: str) -> DecimalMark | None:
    """Let the numbers that have only one reading vote. None means that they do not settle it."""
    prices, quantities = np.zeros((2, 2), np.int64)
    for frame in frames:
        for part in (frame.iloc[:_FIRST_VOTERS], frame.iloc[_FIRST_VOTERS:]):
            prices += _votes(part["price"], separator)
            if np.ptp(prices) >= _DECISIVE_LEAD:
                return _winner(prices, separator)
            # A quantity such as 1,5 is a mistake, and must not decide what other rows mean.
            whole = part["quantity"].str.contains("[.,]0+$")
            quantities += _votes(part["quantity"][whole], separator)
    return _winner(prices if prices.any() else quantities, separator)


def _votes(cells: "pd.Series[str]", separator: str) -> tuple[int, int]:
    """Return the votes for the dot and for the comma."""
    cells = cells[cells.str.contains("[.,]")]
    with_dot, with_comma = (cells.str.fullmatch(_notation(mark)) for mark in (".", ","))
    commas = (with_comma & ~with_dot).sum()
    if separator == ",":
        # Here the dot is the custom: it counts double, and 12.500 is twelve and a half.
        return 2 * (with_dot & cells.str.contains(".", regex=False)).sum(), commas
    return (with_dot & ~with_comma).sum(), commas


def _winner(votes: NDArray[np.int64], separator: str) -> DecimalMark | None:
    dots, commas = votes
    if dots == commas and not (dots and separator == ","):
        return None
    return "." if dots >= commas else ","


def read_numbers(cells: "pd.Series[str]", mark: DecimalMark | None) -> Numbers:
    """Read a column. A plain 12.99 is a number in any file; 12,99 is none where dots won."""
    if mark == ".":
        return _read(cells, ".")
    value, decimals, ambiguous = _read(cells, ",")
    unread = np.isnan(value)
    value[unread], decimals[unread], _ = _read(cells[unread], ".")
    if mark is None:
        ambiguous = cells.str.fullmatch(_TWO_READINGS).to_numpy()
        value[ambiguous] = math.nan
    return Numbers(value, decimals, ambiguous)


def read_repeated_numbers(cells: "pd.Series[str]", mark: DecimalMark | None) -> Numbers:
    """Like `read_numbers`, and faster on a column that has few different values."""
    places, distinct = cells.factorize()
    return read_numbers(pd.Series(distinct), mark).take(places)


def exact_float(number: Decimal) -> float:
    """Return the float that prints as this number, or infinity if there is none."""
    value = float(number)
    return value if Decimal(repr(value)) == number else math.copysign(math.inf, value)


def _read(cells: "pd.Series[str]", mark: DecimalMark) -> Numbers:
    """Read the short numbers all at once, and each different one of the rest by itself."""
    short = cells.str.fullmatch(_SHORT.replace(r"\.", f"[{mark}]")).to_numpy()
    texts = cells[short] if mark == "." else cells[short].str.replace(",", ".")
    value = np.full(len(cells), math.nan)
    value[short] = texts.astype("float64[pyarrow]").to_numpy()
    decimals = np.zeros(len(cells), np.int64)
    for count in range(_SHORT_DECIMALS):
        decimals += value.round(count) != value

    places, rest = cells[~short].factorize()
    exact = _read_each(rest.tolist(), mark)
    value[~short] = np.take([math.nan if n is None else exact_float(n) for n in exact], places)
    decimals[~short] = np.take([_count_decimals(n) if n else 0 for n in exact], places)
    return Numbers(value, decimals, np.zeros(len(cells), np.bool_))


def _read_each(texts: list[Any], mark: DecimalMark) -> list[Decimal | None]:
    is_number = re.compile(_notation(mark)).fullmatch
    respelling = str.maketrans({**dict.fromkeys(_GROUPINGS + ".,"), mark: "."})
    return [
        Decimal(text.translate(respelling)) if len(text) <= _LONGEST and is_number(text) else None
        for text in texts
    ]


def _notation(mark: DecimalMark) -> str:
    """Return the pattern of every well-formed number."""
    groupings = ("," if mark == "." else ".") + _GROUPINGS
    groups = "|".join(f"(?:[{grouping}][0-9]{{3}})+" for grouping in groupings)
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:{groups})"
    return f"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,6}})?"


def _count_decimals(number: Decimal) -> int:
    _, digits, exponent = number.as_tuple()
    zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
    return max(0, -int(exponent) - zeros)
