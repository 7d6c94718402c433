"""Lengths of time in words."""

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def duration(seconds: float) -> str:
    """Write a length of time in the largest unit that divides it: "90 minutes"."""
    whole = ((unit, size) for unit, size in _UNITS if seconds and not seconds % size)
    unit, size = next(whole, ("second", 1))
    return f"{seconds / size:g} {unit}{'' if seconds == size else 's'}"
