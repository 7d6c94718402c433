"""A DAG file's variables. A worker imports the file anew, so no task sees another's changes."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

_PLAIN = ("builtins", "collections")
Contents = list[tuple[Any, Any]]
"""Lists, dictionaries and sets, each with a shallow copy of it."""


def containers_of(dag: Any) -> list[Any]:
    """Return the file's globals, and each list, dict and set that they or its closures hold."""
    pending = list(_roots(dag))
    found: dict[int, Any] = {}
    while pending:
        value = pending.pop()
        if id(value) not in found and isinstance(cast("object", value), list | dict | set):
            found[id(value)] = value
            items = value.items() if hasattr(value, "items") else enumerate(value)
            pending += (item for key, item in items if key != "__builtins__")
    return [value for value in found.values() if type(value).__module__ in _PLAIN]


def copy_contents(containers: list[Any]) -> Contents:
    """Note what the containers hold."""
    return [(container, container.copy()) for container in containers]


def restore_contents(contents: Contents) -> None:
    """Put that back, in place."""
    for container, held in contents:
        if isinstance(container, list):
            container[:] = held
        else:
            container.clear()
            container.update(held)


def _roots(dag: Any) -> Iterator[Any]:
    for name, module in reversed(sys.modules.copy().items()):
        if name.startswith("unusual_prefix_") and module.__file__ == dag.fileloc:
            yield vars(module)
            break
    for task in dag.tasks:
        for cell in getattr(getattr(task, "python_callable", None), "__closure__", None) or ():
            with suppress(ValueError):  # the cell is empty
                yield cell.cell_contents
