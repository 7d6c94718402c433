"""A quick look at what the user's functions can do, from their bytecode."""

import dis
import inspect
import opcode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

from dag_gate.collect.context import ProbeContext

SKIP_EXCEPTION = "AirflowSkipException"
_RAISE = opcode.opmap["RAISE_VARARGS"]


@dataclass
class Outline:
    """What some functions, and the user's helpers that they name, contain."""

    names: set[str] = field(default_factory=set[str])
    """Globals, attributes and imports."""
    texts: set[str] = field(default_factory=set[str])
    """String constants and the names of parameters."""
    raises: bool = False


def outline(functions: Iterable[Any], context: ProbeContext) -> Outline:
    """Outline these callables, wherever they are from, and the user's helpers."""
    roots = tuple(filter(None, map(_function, functions)))
    if ("outline", roots) not in context.memo:
        context.memo["outline", roots] = _outline(roots, context)
    return context.memo["outline", roots]


def own_methods(operator_class: type, context: ProbeContext) -> list[FunctionType]:
    """Return the methods that the user's classes give an operator, less the constructors."""
    if ("methods", operator_class) not in context.memo:
        context.memo["methods", operator_class] = [
            method
            for base in operator_class.__mro__
            if not base.__module__.startswith(("airflow.", "builtins"))
            for name, member in vars(base).items()
            if name != "__init__" and (method := _function(member))
            if context.is_user_code(method.__code__.co_filename)
        ]
    return context.memo["methods", operator_class]


def _outline(roots: tuple[FunctionType, ...], context: ProbeContext) -> Outline:
    found = Outline()
    pending, seen = list(roots), set(roots)
    while pending:
        function = pending.pop()
        if function not in roots and not context.is_user_code(function.__code__.co_filename):
            continue
        names: set[str] = set()
        for code in _with_nested(function.__code__):
            names.update(code.co_names)
            found.texts.update(text for text in code.co_consts if isinstance(text, str))
            found.texts.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            found.raises |= code.co_code[::2].count(_RAISE) > _skips(code)
        found.names |= names
        helpers = set(filter(None, map(_function, _reachable(function, names)))) - seen
        seen |= helpers
        pending += helpers
    return found


def _skips(code: CodeType) -> int:
    """Count the mentions of the exception that skips a task, and fails nothing."""
    steps = dis.get_instructions(code) if SKIP_EXCEPTION in code.co_names else ()
    return sum(step.argval == SKIP_EXCEPTION and step.opname.startswith("LOAD") for step in steps)


def _function(value: Any) -> FunctionType | None:
    while type(value) in (partial, MethodType, staticmethod, classmethod):
        value = value.func if type(value) is partial else value.__func__
    plain = inspect.unwrap(value) if type(value) is FunctionType else None
    return plain if type(plain) is FunctionType else None


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _reachable(function: FunctionType, names: set[str]) -> Iterator[Any]:
    """Yield the values that a function names, also as attributes of modules and classes."""
    for name in names & function.__globals__.keys():
        value = function.__globals__[name]
        yield value
        if type(value) in (ModuleType, type):
            members = cast("dict[str, Any]", vars(value))
            yield from (members[member] for member in names if member in members)
    yield from closure_values(function)


def closure_values(function: FunctionType) -> Iterator[Any]:
    """Yield the values that a function takes from the functions around it."""
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has not been assigned.
            continue
