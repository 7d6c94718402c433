"""Exact arithmetic on floats that stand for decimal numbers."""

from decimal import MAX_PREC, Context, Decimal
from functools import reduce

import numpy as np
import pandas as pd

from sales_pipeline.numbers import exact_float

EXACT = Context(prec=MAX_PREC)

# Everyday sums are counted in whole millionths, of which a float holds 15 digits.
_UNITS = 10**6
_LIMIT = 10**15


def multiply(price: "pd.Series[float]", quantity: "pd.Series[float]") -> "pd.Series[float]":
    """Return price times quantity, or infinity where a float would round it."""
    units = _in_units(price) * quantity
    amount = units / _UNITS
    if (rare := ~(units.abs() < _LIMIT)).any():
        pairs = zip(_as_decimals(price[rare]), _as_decimals(quantity[rare]), strict=True)
        amount[rare] = [exact_float(EXACT.multiply(*pair)) for pair in pairs]
    return amount


def total(amounts: "pd.Series[float]") -> Decimal:
    """Return the exact sum."""
    units = _in_units(amounts)
    # Summed apart, so that neither sum can overflow.
    wholes, parts = np.divmod(units.dropna().to_numpy("int64"), _UNITS)
    everyday = [Decimal(int(wholes.sum())), Decimal(int(parts.sum())) / _UNITS]
    return reduce(EXACT.add, everyday + _as_decimals(amounts[units.isna()]))


def _in_units(values: "pd.Series[float]") -> "pd.Series[float]":
    """Return NaN for a value that is too large or too fine to count in units."""
    units = (values * _UNITS).round()
    return units.where((units.abs() < _LIMIT) & (units / _UNITS == values))


def _as_decimals(values: "pd.Series[float]") -> list[Decimal]:
    return [Decimal(repr(value)) for value in values.tolist()]


def dollars(amount: Decimal) -> str:
    """Spell an amount with its cents, and with any further decimals that it has."""
    whole, _, decimals = f"{amount:f}".partition(".")
    return f"${whole}.{decimals.rstrip('0'):0<2}"
