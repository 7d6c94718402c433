"""What is known of a value before the task runs."""

import glob
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from dag_gate.model.dataflow import Use
from dag_gate.model.findings import Location

MAX_OPTIONS = 64
SCALARS = (str, int, float, bool, type(None))


class Value:
    """A value of which nothing is known. Its subclasses know more."""


UNKNOWN = Value()


@dataclass(eq=False)
class Known(Value):
    """A real object. `written` is where a literal stands."""

    obj: Any
    written: Location | None = None


@dataclass(eq=False)
class Either(Value):
    """One of several values."""

    options: list[Value]


@dataclass(eq=False)
class Instance(Value):
    """Some instance of a class."""

    cls: type
    attributes: dict[str, Value] = field(default_factory=dict[str, Value])


@dataclass(eq=False)
class Text(Value):
    """A string that matches a glob pattern."""

    pattern: str = "*"
    written: Location | None = None


@dataclass(eq=False, kw_only=True)
class Container(Value):
    """A collection, which the code may change as it is read."""

    closed: bool = True
    """It holds nothing but what is listed."""
    exact: bool = True
    """What is listed is there for certain, once, and in this order."""
    shared_as: str | None = None
    """The name outside the function under which it lives."""


@dataclass(eq=False)
class Items(Container):
    """A list, tuple or set."""

    cls: type
    elements: list[Value]


@dataclass(eq=False)
class Entries(Container):
    """A dictionary."""

    entries: dict[Any, Value]


@dataclass(eq=False)
class Context(Entries):
    """The task's context. Its entries are what `op_kwargs` and the code itself put in."""

    filtered: bool = False
    """Airflow has cut it down to the keys that the callable names."""


@dataclass(eq=False)
class Supplied(Value):
    """Something that Airflow puts in the context, such as `ti` or `dag_run.conf`."""

    path: str


@dataclass(eq=False)
class Received(Value):
    """A value from an XCom or a template, which remembers how the code uses it."""

    uses: list[Use] = field(default_factory=list[Use])
    inspected: bool = False
    """The code asks for its type or changes it, so its uses prove nothing."""
    is_text: bool = False

    @property
    def sure_uses(self) -> tuple[Use, ...]:
        """The uses that the value must stand up to."""
        return () if self.inspected else tuple(dict.fromkeys(self.uses))


@dataclass(eq=False)
class Imported(Value):
    """Something that the task imports and the DAG file has not."""

    name: str


@dataclass(eq=False)
class Database(Value):
    """The metadata database's engine or session factory, by its name in `airflow.settings`."""

    name: str


@dataclass(eq=False)
class Super(Value):
    """What `super()` gives: an object, and the classes that are left to search."""

    receiver: Value
    classes: tuple[type, ...]


@dataclass(eq=False)
class Method(Value):
    """A method of a value whose code is not read, such as `ti.xcom_pull`."""

    receiver: Value
    name: str


@dataclass(eq=False)
class Bound(Value):
    """A function with its first argument."""

    function: Value
    receiver: Value


@dataclass
class Arguments:
    """The arguments of a call. It is `open` if there may be more."""

    positional: list[Value] = field(default_factory=list[Value])
    keywords: dict[str, Value] = field(default_factory=dict[str, Value])
    context: Context | None = None
    """The context, where it is passed with `**`."""
    open: bool = False

    def get(self, position: int, name: str) -> Value | None:
        """Return the argument for a parameter, if it is given."""
        given = self.positional[position : position + 1]
        return given[0] if given else self.keywords.get(name)

    def values(self) -> list[Value]:
        """Return every argument."""
        context = [self.context] if self.context else []
        return [*self.positional, *self.keywords.values(), *context]


def options(value: Value) -> list[Value]:
    """Return the values that this one may be."""
    return value.options if isinstance(value, Either) else [value]


def either(values: Iterable[Value]) -> Value:
    """Return a value that may be any of these."""
    distinct = list(dict.fromkeys(option for value in values for option in options(value)))
    if len(distinct) > MAX_OPTIONS:
        distinct[MAX_OPTIONS:] = [UNKNOWN]
    return Either(distinct) if len(distinct) > 1 else next(iter(distinct), UNKNOWN)


def each(value: Value, operation: Callable[[Value], Value]) -> Value:
    """Apply an operation to everything that a value may be."""
    return either(map(operation, value.options)) if isinstance(value, Either) else operation(value)


def is_scalar(value: Value) -> bool:
    """Tell whether the value is a known string, number, boolean or None."""
    return isinstance(value, Known) and type(value.obj) in SCALARS


def text_of(value: Value | None) -> str | None:
    """Return the string that a value is known to be."""
    is_text = isinstance(value, Known) and issubclass(type(value.obj), str)
    return str.__str__(value.obj) if isinstance(value, Known) and is_text else None


def pattern_of(value: Value) -> str:
    """Return a glob pattern for the value as text."""
    if isinstance(value, Known) and is_scalar(value):
        return glob.escape(str(value.obj))
    return value.pattern if isinstance(value, Text) else "*"


def type_of(value: Value) -> type | None:
    """Return the value's class, if it is known."""
    match value:
        case Known(obj):
            return type(obj)  # pyright: ignore[reportUnknownVariableType]
        case Instance(cls) | Items(cls):
            return cls
        case Text():
            return str
        case Entries():
            return dict
        case _:
            return None
