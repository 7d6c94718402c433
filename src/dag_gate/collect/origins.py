"""Where a task or DAG was constructed, and where each of its arguments is written."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from types import CodeType
from typing import Any

from dag_gate._airflow.construction import Construction
from dag_gate.collect.expressions import Frame, Trail, Written, chained_calls
from dag_gate.collect.sources import Function, Source, read_source
from dag_gate.collect.user_code import Stack, is_user_code
from dag_gate.model.findings import Location


class Origin:
    """The construction of one task or DAG. `inherits` holds the origins of its groups and DAG."""

    def __init__(
        self, construction: Construction[Stack], path: str, inherits: Sequence["Origin"] = ()
    ) -> None:
        self._construction = construction
        self._inherits = inherits
        self.frames = frames_of(construction.stack)
        self.arguments: dict[str, Any] = construction.arguments
        self.unresolved: dict[str, Any] = construction.unresolved
        self._trail = Trail(self.frames)
        self.call = self.frames[0].call if self.frames else None
        self.location = self.frames[0].location if self.frames else Location(path, 1)
        if construction.is_dag and (definition := definition_of(construction.function)):
            source, function = definition
            self.location = Location(source.path, construction.function.__code__.co_firstlineno)
            self.call = next(_decorator_calls(function), None)

    @cached_property
    def written(self) -> dict[str, Written]:
        """Each argument's expression, be it at the call, a decorator or a default_args."""
        found: dict[str, Written] = {}
        for outer in (*reversed(self._inherits), self):
            found |= {} if self._construction.is_dag else outer._default_args
        return found | self._own

    @cached_property
    def argument_locations(self) -> dict[str, Location]:
        """Where each argument is written. A DAG has its default_args as `default_args.NAME`."""
        locations = {name: written.location for name, written in self.written.items()}
        if self._construction.is_dag:
            for name, written in self._default_args.items():
                locations[f"default_args.{name}"] = written.location
        return locations

    def follow(self, written: Written) -> Written:
        """Follow a name to the expression that it stands for, as far as that is certain."""
        return self._trail.to_value(written)

    def entries(self, written: Written) -> dict[str, Written]:
        """Return the values of a dictionary that is written out, by key."""
        return self._trail.entries(written)

    def sources_of(self, written: Written) -> list[tuple[Source, ast.AST]]:
        """Return every expression or function that may give a name its value."""
        return self._trail.sources_of(written)

    @cached_property
    def _default_args(self) -> dict[str, Written]:
        written = self._own.get("default_args")
        return self.entries(written) if written else {}

    @cached_property
    def _own(self) -> dict[str, Written]:
        construction = self._construction
        return _written_at(construction.stack, construction.earlier, _code(construction.function))


@cache
def frames_of(stack: Stack) -> tuple[Frame, ...]:
    """Return a recorded stack with its lines and calls."""
    return tuple(Frame(code, offset) for _, code, offset in stack)


def definition_of(function: Any) -> tuple[Source, Function] | None:
    """Return the `def` or `lambda` of one of the user's functions."""
    return _definition(_code(function))


def _code(function: Any) -> CodeType | None:
    return getattr(inspect.unwrap(function), "__code__", None) if function else None


def _definition(code: CodeType | None) -> tuple[Source, Function] | None:
    if code and is_user_code(code.co_filename) and (source := read_source(code.co_filename)):
        node = source.function(code)
        return (source, node) if node else None
    return None


def _decorator_calls(function: Function) -> Iterator[ast.Call]:
    decorators = () if isinstance(function, ast.Lambda) else function.decorator_list
    return (decorator for decorator in decorators if isinstance(decorator, ast.Call))


@cache  # the tasks of a loop share their stack
def _written_at(
    stack: Stack, earlier: tuple[Stack, ...], code: CodeType | None
) -> dict[str, Written]:
    settings: dict[str, Written] = {}
    inputs: dict[str, Written] = {}
    definition = _definition(code)
    if definition:
        for decorator in _decorator_calls(definition[1]):
            settings |= _settings(Trail(frames_of(stack)), definition[0], decorator)
    for frames in map(frames_of, (*earlier, stack)):
        if not (frames and (source := frames[0].source) and frames[0].call):
            continue
        trail = Trail(frames)
        for call in reversed(list(chained_calls(frames[0].call))):
            if definition and _method(call) not in ("override", "task", "dag"):
                inputs |= trail.bound(source, call, definition[1])
            else:
                settings |= _settings(trail, source, call)
    return inputs | settings


def _method(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _settings(trail: Trail, source: Source, call: ast.Call) -> dict[str, Written]:
    found = trail.keywords(source, call)
    if call.args and _method(call).lower().endswith("dag"):
        found["dag_id"] = trail.to_caller(Written(source, call.args[0]))
    return found
