"""The notes that are taken while one task's code is read."""

import ast
import re
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.sources import Function
from dag_gate.collect.tracing.values import Context, Instance, Received, Value, text_of
from dag_gate.model.dataflow import KIND_OF_RUN, RUN_DATES, Read, Sight, Sighting, XComPull
from dag_gate.model.findings import Location

MAX_STEPS = 5000
_LAMBDA = re.compile(r"\blambda\b")
_CATCH_ALL = {"Exception", "BaseException"}
DATES = {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", *RUN_DATES}
_SIGNS_OF_RUN = {*KIND_OF_RUN, *(f"dag_run.{name}" for name in KIND_OF_RUN)}
_SIGNS_OF_DATE = {*DATES, *(f"dag_run.{name}" for name in RUN_DATES), *_SIGNS_OF_RUN}


class TooLongError(Exception):
    """The task has more code than is worth reading."""


@dataclass
class Trace:
    """What one task's code was seen to do."""

    dag: Any
    operator: Any
    """None for the callbacks of the DAG itself."""
    location: Location
    file: ProbeContext
    decides: bool = True
    """Leave out the code that this task's constants and arguments rule out."""

    context: Context = field(default_factory=lambda: Context({}))
    fields: dict[str, Value] = field(default_factory=dict[str, Value])
    """The operator's templated fields, as they are once rendered."""
    pulls: list[tuple[XComPull, Received]] = field(default_factory=list[tuple[XComPull, Received]])
    pushes: list[tuple[Location, Value, Value]] = field(
        default_factory=list[tuple[Location, Value, Value]]
    )
    reads: list[tuple[str, Read]] = field(default_factory=list[tuple[str, Read]])
    """Each with its source: "context", "params" or "dag_run.conf"."""
    tested: set[str] = field(default_factory=set[str])
    """The keys and attributes whose presence or value the code tests."""
    used: set[str] = field(default_factory=set[str])
    """What the code takes from the context for more than printing it."""
    shifted: set[str] = field(default_factory=set[str])
    """The dates of the context from which it computes others."""
    sightings: list[Sighting] = field(default_factory=list[Sighting])
    idle_operators: dict[Instance, Location] = field(default_factory=dict[Instance, Location])
    returned_at: dict[Value, Location] = field(default_factory=dict[Value, Location])
    """The innermost `return` that gave each value."""
    builds_dag: bool = False
    lost_track: bool = False
    """Code that was not read may push XComs."""
    left_out_code: bool = False

    lifted: dict[int, Value] = field(default_factory=dict[int, Value])
    modules: dict[str, Value] = field(default_factory=dict[str, Value])
    changed: set[tuple[int, str]] = field(default_factory=set[tuple[int, str]])
    """The attributes of real objects that the code assigns, by the object's id."""
    stack: list[ast.AST] = field(default_factory=list[ast.AST])
    caught: list[str] = field(default_factory=list[str])
    conditions: int = 0
    is_printing: bool = False
    in_callback: bool = False
    steps: int = 0

    def step(self) -> None:
        """Count one piece of work against the limit."""
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise TooLongError

    def give_up(self) -> None:
        """Drop what only the rest of the code could have confirmed."""
        self.lost_track = True
        self.stack, self.caught, self.conditions = [], [], 0
        self.idle_operators.clear()
        self.sightings = [it for it in self.sightings if it.sight is not Sight.GLOBAL_READ]

    def is_own(self, path: str) -> bool:
        """Tell whether a file belongs to the project."""
        return self.file.is_user_code(path)

    def tree_of(self, path: str) -> ast.Module | None:
        """Return a file's syntax."""
        source = self.file.source(path)
        return source.tree if source else None

    def definition_of(self, function: FunctionType) -> Function | None:
        """Return a function's syntax, if the project defines it."""
        code = function.__code__
        source = self.file.source(code.co_filename) if self.is_own(code.co_filename) else None
        node = source.function(code) if source else None
        if source and isinstance(node, ast.Lambda):
            # Lambdas that share a line cannot be told apart.
            return node if len(_LAMBDA.findall(source.lines[node.lineno - 1])) == 1 else None
        return node

    def location_of(self, function: FunctionType) -> Location | None:
        """Return where the project defines a function, if it does."""
        node = self.definition_of(function)
        return node and Location(function.__code__.co_filename, node.lineno)

    def where_id_written(self, task_id: Value) -> Location | None:
        """Return the literal that a task id comes from, be it a constant or an argument."""
        written, text = getattr(task_id, "written", None), text_of(task_id)
        # The search is slow, and only an id that names no task needs correcting at its source.
        if written or not text or text in self.dag.task_dict:
            return written
        found = [
            source.location(node)
            for source in filter(None, map(self.file.source, self.file.modules))
            for node in source.nodes
            if isinstance(node, ast.Constant) and node.value == text
        ]
        return found[0] if len(found) == 1 else None

    def see(self, sight: Sight, location: Location, subject: str, detail: str = "") -> None:
        """Note a sighting."""
        self.sightings.append(Sighting(sight, location, subject, detail))

    def read(self, source: str, key: str, location: Location, if_missing: str) -> None:
        """Note that a key is read."""
        # Whatever the condition is, it may be what keeps scheduled runs from the conf.
        is_optional = source == "dag_run.conf" and self.conditions > 0
        is_optional |= source == "context" and self._knows_dates(key)
        guarded = is_optional or self.catches("KeyError", "LookupError")
        self.reads.append((source, Read(key, location, if_missing, guarded)))

    def note_use(self, path: str, *, is_shift: bool = False) -> None:
        """Note that the code works with something from the context."""
        if not self.is_printing:
            (self.shifted if is_shift else self.used).add(path)

    def reads_of(self, source: str) -> tuple[Read, ...]:
        """Return the reads of one source, now that all the tests are known."""
        reads = (
            replace(read, guarded=True) if self._is_guarded_later(source, read) else read
            for origin, read in self.reads
            if origin == source
        )
        return tuple(dict.fromkeys(reads))

    def is_tested(self, source: str, key: str) -> bool:
        """Tell whether the code makes sure of a key before it relies on it."""
        signs = {key} if source == "context" else {f"{source}.{key}", f"{source}.*"}
        if source == "dag_run.conf":
            signs |= {source, *_SIGNS_OF_RUN}
        return not signs.isdisjoint(self.tested)

    def _is_guarded_later(self, source: str, read: Read) -> bool:
        is_optional_date = source == "context" and read.if_missing == "none"
        return self.is_tested(source, read.key) or (
            is_optional_date and self._knows_dates(read.key)
        )

    def _knows_dates(self, key: str) -> bool:
        """Tell whether the code has looked at another sign that the run has this date."""
        if key == "execution_date":  # in code for both Airflow 2 and 3
            return "logical_date" in self.tested
        return key.removeprefix("dag_run.") in DATES and not _SIGNS_OF_DATE.isdisjoint(self.tested)

    def catches(self, *errors: str) -> bool:
        """Tell whether the code being read recovers from one of these errors."""
        return any(name in errors or name in _CATCH_ALL for name in self.caught)

    @contextmanager
    def catching(self, errors: list[str]) -> Generator[None]:
        """Read code whose errors of these names are handled."""
        before, self.caught = self.caught, self.caught + errors
        yield
        self.caught = before

    @contextmanager
    def conditionally(self) -> Generator[None]:
        """Read code that may not run."""
        self.conditions += 1
        yield
        self.conditions -= 1
