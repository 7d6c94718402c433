"""Exact arithmetic on floats that stand for decimal numbers."""

from decimal import MAX_PREC, Context, Decimal
from functools import reduce

import numpy as np

from sales_pipeline.numbers import Floats, exact_float

EXACT = Context(prec=MAX_PREC)

# Everyday sums are counted in whole millionths, of which a float holds 15 digits.
_UNITS = 10**6
_LIMIT = 10**15


def multiply(price: Floats, quantity: Floats) -> Floats:
    """Return price times quantity, or infinity where a float would round it."""
    units = _in_units(price) * quantity
    amount = units / _UNITS
    rare = ~(abs(units) < _LIMIT)
    pairs = zip(_as_decimals(price[rare]), _as_decimals(quantity[rare]), strict=True)
    amount[rare] = [exact_float(EXACT.multiply(*pair)) for pair in pairs]
    return amount


def total(amounts: Floats) -> Decimal:
    """Return the exact sum."""
    units = _in_units(amounts)
    rare = np.isnan(units)
    # Summed apart, so that neither sum can overflow.
    wholes, parts = np.divmod(units[~rare].astype(np.int64), _UNITS)
    everyday = [Decimal(int(wholes.sum())), Decimal(int(parts.sum())) / _UNITS]
    return reduce(EXACT.add, everyday + _as_decimals(amounts[rare]))


def dollars(amount: Decimal) -> str:
    """Spell an amount with its cents, and with any further decimals that it has."""
    whole, _, decimals = f"{amount:f}".partition(".")
    return f"${whole}.{decimals.rstrip('0'):0<2}"


def _in_units(values: Floats) -> Floats:
    """Return NaN for a value that is too large or too fine to count in units."""
    units = np.where(abs(values) < _LIMIT / _UNITS, values, np.nan) * _UNITS
    units = units.round()
    return np.where(units / _UNITS == values, units, np.nan)


def _as_decimals(values: Floats) -> list[Decimal]:
    return [Decimal(repr(value)) for value in values.tolist()]
