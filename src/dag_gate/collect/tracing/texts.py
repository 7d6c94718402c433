"""Strings that the code builds."""

import itertools
import math
import re
from typing import Any

from dag_gate.collect.tracing.members import elements_of
from dag_gate.collect.tracing.values import (
    MAX_OPTIONS,
    UNKNOWN,
    Arguments,
    Items,
    Known,
    Text,
    Value,
    either,
    is_scalar,
    options,
    pattern_of,
    text_of,
)
from dag_gate.model.findings import Location

_MAX_LENGTH = 1000
_GIVE_TEXT = {
    *("capitalize", "casefold", "format", "join", "lower", "lstrip", "removeprefix"),
    *("removesuffix", "replace", "rstrip", "strip", "title", "upper"),
}
_GIVE_LISTS = {"rsplit", "split", "splitlines"}
_COMPUTED = _GIVE_TEXT | _GIVE_LISTS | {"endswith", "partition", "rpartition", "startswith"}


def concatenate(parts: list[Value], at: Location) -> Value:
    """Return the parts as one string."""
    choices = [options(part) for part in parts]
    if math.prod(map(len, choices)) > MAX_OPTIONS:
        return Text()
    return either(_join(choice, at) for choice in itertools.product(*choices))


def _join(parts: tuple[Value, ...], at: Location) -> Value:
    pattern = re.sub(r"(?<!\[)\*+", "*", "".join(map(pattern_of, parts)))
    if len(pattern) > _MAX_LENGTH:
        return Text()
    if all(map(is_scalar, parts)):
        return Known("".join(str(part.obj) for part in parts if isinstance(part, Known)), at)
    return Text(pattern, at)


def interpolate(template: Value, given: Value, at: Location) -> Value:
    """Return `template % given`, where the template has only plain `%s` and `%d` fields."""
    pieces = re.split("%[sd]", text_of(template) or "%")
    values = (elements_of(given) if isinstance(given, Items) else None) or [given]
    if len(pieces) != len(values) + 1 or any("%" in piece for piece in pieces):
        return Text()
    pairs = zip(map(Known, pieces), [*values, Known("")], strict=True)
    return concatenate(list(itertools.chain(*pairs)), at)


def call_text_method(text: Value, name: str, arguments: Arguments, at: Location) -> Value:
    """Return the result of a string's method, computed if everything is known."""
    known = text_of(text)
    if known is not None and name in _COMPUTED and not arguments.open:
        try:
            positional = map(_plain, arguments.positional)
            keywords = {key: _plain(value) for key, value in arguments.keywords.items()}
            result = getattr(known, name)(*positional, **keywords)
        except (TypeError, ValueError, LookupError, AttributeError):
            pass
        else:
            if isinstance(result, str | bool):
                return Known(result, at)
            return Items(list, [Known(part, at) for part in result])
    if name in _GIVE_LISTS:
        return Items(list, [Text()], exact=False)
    return Text() if name in _GIVE_TEXT else UNKNOWN


def _plain(value: Value) -> Any:
    if isinstance(value, Known) and is_scalar(value):
        return value.obj
    elements = elements_of(value) if isinstance(value, Items) else None
    if elements is None:
        raise ValueError("not a constant")
    return tuple(map(_plain, elements))
