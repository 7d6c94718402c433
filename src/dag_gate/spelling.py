"""Suggestions for misspelt names."""

import difflib
from collections.abc import Iterable


def closest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` most resembles, if any does."""
    return next(iter(difflib.get_close_matches(name, sorted(known), n=1)), None)


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return "Did you mean 'x'?" for a near miss, and `otherwise` if nothing is near."""
    match = closest(name, known)
    return f"Did you mean {match!r}?" if match else otherwise
