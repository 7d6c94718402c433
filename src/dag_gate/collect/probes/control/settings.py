"""An operator's settings, read the same way whether or not it is mapped."""

from collections.abc import Mapping
from datetime import timedelta
from itertools import islice, product
from typing import Any, cast

UNKNOWN: Any = object()
"""Stands for a value that is only known at run time."""

_MOST_VARIANTS = 100


class Settings:
    """The settings of a task, or of one instance of a mapped task."""

    def __init__(self, operator: Any, expanded: Mapping[str, Any] | None = None) -> None:
        self.operator = operator
        self.operator_class: type = (
            operator.operator_class if operator.is_mapped else type(operator)
        )
        self._expanded = expanded

    def get(self, name: str, default: Any = None) -> Any:
        """Return a setting's value, which may be `UNKNOWN`."""
        if not self.operator.is_mapped:
            return getattr(self.operator, name, default)
        if name in self.operator.partial_kwargs:
            return self.operator.partial_kwargs[name]
        if self._expanded is None:
            return UNKNOWN
        return self._expanded.get(name, self.operator.dag.default_args.get(name, default))

    def variants(self) -> list["Settings"]:
        """Return the settings of each instance, as far as the task is mapped over constants."""
        if not self.operator.is_mapped:
            return [self]
        source: Any = self.operator.expand_input.value
        if isinstance(source, dict):
            columns = cast("dict[str, Any]", source)
            choices = [sequence(column) or [UNKNOWN] for column in columns.values()]
            rows: Any = (dict(zip(columns, row, strict=True)) for row in product(*choices))
        else:
            rows = filter(lambda row: isinstance(row, dict), sequence(source))
        return [Settings(self.operator, row) for row in islice(rows, _MOST_VARIANTS)] or [self]


def sequence(value: Any) -> list[Any]:
    """Return the items of a list, tuple or set, and none for anything else."""
    return list(cast("list[Any]", value)) if isinstance(value, list | tuple | set) else []


def seconds(value: Any) -> float | None:
    """Return a length of time that is given as a number or a timedelta."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value if isinstance(value, int | float) else None


def constant_text(value: Any) -> str | None:
    """Return a string that is no template."""
    return value if isinstance(value, str) and "{{" not in value and "{%" not in value else None


def zero_limits(subject: Any, *limits: str) -> tuple[str, ...]:
    """Return those of the named limits that allow nothing."""
    values = ((limit, getattr(subject, limit)) for limit in limits)
    return tuple(limit for limit, value in values if isinstance(value, int) and value < 1)
