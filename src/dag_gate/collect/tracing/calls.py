"""Follows calls into the project's own code, and gives up safely on the rest."""

import ast
import functools
from types import FunctionType, MethodType
from typing import Any

from dag_gate._airflow import task_code
from dag_gate.collect.sources import Function
from dag_gate.collect.tracing import library
from dag_gate.collect.tracing.binding import bind, misfit, signature_of
from dag_gate.collect.tracing.frames import Closure, Frame, evaluate, execute_block
from dag_gate.collect.tracing.lifting import lift
from dag_gate.collect.tracing.members import class_member
from dag_gate.collect.tracing.methods import call_method
from dag_gate.collect.tracing.uses import use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Bound,
    Container,
    Context,
    Entries,
    Instance,
    Items,
    Known,
    Method,
    Supplied,
    Value,
    either,
    options,
    type_of,
)
from dag_gate.collect.tracing.xcoms import call_supplied
from dag_gate.model.dataflow import Sight, Usage

_MAX_DEPTH = 10
_TASK_MAKERS = ("expand", "expand_kwargs")


def call(callee: Value, arguments: Arguments, node: ast.AST, frame: Frame) -> Value:
    """Read a call and return what is known of its result."""
    frame.trace.step()
    result = _call_understood(callee, arguments, node, frame)
    if result is None:
        for value in (callee, *arguments.values()):
            escape(value, node, frame)
    return result or library.result_of(callee, arguments)


def _call_understood(
    callee: Value, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    if task_code.is_task_factory(type_of(callee)):
        return _make_task(callee, node, frame)
    match callee:
        case Closure(definition, outer):
            inner = Frame(frame.trace, outer.path, outer)
            return _enter(definition, callee.defaults, arguments, inner, frame)
        case Bound(_, receiver) if task_code.is_task_factory(type_of(receiver)):
            return _configure_task(callee, node, frame)
        case Bound(function, receiver):
            positional = [receiver, *arguments.positional]
            longer = Arguments(positional, arguments.keywords, arguments.context, arguments.open)
            return call(function, longer, node, frame)
        case Supplied(path):
            return call_supplied(path, arguments, node, frame)
        case Method(receiver, name):
            return call_method(receiver, name, arguments, node, frame)
        case Known(obj):
            return library.call_builtin(obj, arguments, node, frame) or _call_real(
                obj, arguments, node, frame
            )
        case _:
            return None


def _call_real(obj: Any, arguments: Arguments, node: ast.AST, frame: Frame) -> Value | None:
    cls: Any = type(obj)  # pyright: ignore[reportUnknownVariableType]
    trace = frame.trace
    if cls is FunctionType and obj.__globals__.get("__name__", "").startswith("dag_gate."):
        # During the import, dag-gate watches some of Airflow's functions through wrappers.
        return call(Known(library.wrapped_by(obj)), arguments, node, frame)
    if cls is FunctionType:
        return _call_function(obj, arguments, node, frame)
    if cls is MethodType:
        return call(Bound(Known(obj.__func__), Known(obj.__self__)), arguments, node, frame)
    if cls is functools.partial:
        positional = [*(lift(item, trace) for item in obj.args), *arguments.positional]
        overridden = arguments.context.entries if arguments.context else {}
        fixed = {key: lift(it, trace) for key, it in obj.keywords.items() if key not in overridden}
        longer = Arguments(
            positional, fixed | arguments.keywords, arguments.context, arguments.open
        )
        return call(Known(obj.func), longer, node, frame)
    if issubclass(cls, type):
        return _construct(obj, arguments, node, frame)
    method = class_member(Known(obj), cls.__mro__, "__call__")
    return call(method, arguments, node, frame) if isinstance(method, Bound) else None


def _call_function(
    function: FunctionType, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    trace, code = frame.trace, function.__code__
    if task_code.opens_session(function, arguments.keywords):
        inner = library.wrapped_by(function)
        at = trace.location_of(inner) if type(inner) is FunctionType else None
        name = "@provide_session" if at else f"{_name_of(function)}()"
        trace.see(Sight.DATABASE, at or frame.at(node), name)
        return None
    if task_code.is_airflows(function) and function.__name__ == "get_current_context":
        return trace.context
    is_own = trace.is_own(code.co_filename)
    is_checked = (is_own or task_code.is_airflows(function)) and "TypeError" not in trace.caught
    # The length of a starred argument often depends on the path taken.
    is_checked &= not any(isinstance(it, ast.Starred) for it in getattr(node, "args", ()))
    if is_checked and (reason := misfit(function, arguments)):
        sight = Sight.UNFIT_CALL if trace.stack else Sight.UNFIT_ENTRY
        trace.see(sight, frame.at(node), _name_of(function), reason)
        trace.lost_track = True
        return UNKNOWN
    definition = trace.definition_of(function)
    if definition is None:
        trace.lost_track |= is_own
        return None
    defaults = {
        name: lift(parameter.default, trace)
        for name, parameter in signature_of(function).parameters.items()
        if parameter.default is not parameter.empty
    }
    return _enter(
        definition, defaults, arguments, Frame(trace, code.co_filename, function=function), frame
    )


def _name_of(function: FunctionType) -> str:
    return function.__qualname__.rpartition("<locals>.")[2].removesuffix(".__init__")


def _enter(
    node: Function,
    defaults: dict[str, Value],
    arguments: Arguments,
    frame: Frame,
    caller: Frame,
) -> Value:
    trace = frame.trace
    if node in trace.stack or len(trace.stack) >= _MAX_DEPTH:
        trace.lost_track |= node not in trace.stack
        return UNKNOWN
    bind(node, defaults, arguments, frame)
    is_entry = not trace.stack
    trace.stack.append(node)
    if isinstance(node, ast.Lambda):
        frame.returns.append((frame.at(node.body), evaluate(node.body, frame)))
    else:
        frame.falls_through = execute_block(node.body, frame)
    trace.stack.pop()
    if is_entry:
        caller.entered = frame
    elif frame.yields:
        return UNKNOWN if getattr(node, "decorator_list", None) else library.generator()
    ending = [Known(None)] if frame.falls_through else []
    return either([*(value for _, value in frame.returns), *ending])


def _construct(cls: type, arguments: Arguments, node: ast.AST, frame: Frame) -> Value | None:
    trace = frame.trace
    instance = Instance(cls)
    if task_code.is_operator_class(cls):
        trace.idle_operators[instance] = frame.at(node)
        for value in arguments.values():
            escape(value, node, frame)
        return instance
    trace.builds_dag |= task_code.is_dag_class(cls)
    if task_code.is_local_client(cls):
        trace.see(Sight.DATABASE, frame.at(node), f"{cls.__name__}()")
    if task_code.is_model_class(cls):
        return instance
    makes_itself = not any("__new__" in vars(base) for base in cls.__mro__[:-1])
    if not makes_itself or not library.is_own_class(cls, trace):
        return None
    call(class_member(instance, cls.__mro__, "__init__"), arguments, node, frame)
    return instance


def _make_task(factory: Value, node: ast.AST, frame: Frame) -> Value:
    function = factory.obj.function if isinstance(factory, Known) else None
    name = getattr(function, "__name__", None) or ast.unparse(getattr(node, "func", node))
    frame.trace.see(Sight.NESTED_TASK, frame.at(node), name)
    frame.trace.lost_track = True
    return UNKNOWN


def _configure_task(method: Bound, node: ast.AST, frame: Frame) -> Value:
    name = getattr(getattr(method.function, "obj", None), "__name__", "")
    return _make_task(method.receiver, node, frame) if name in _TASK_MAKERS else method.receiver


def escape(value: Value, node: ast.AST, frame: Frame, depth: int = 0) -> None:
    """Allow for whatever code that is not read may do with a value."""
    trace = frame.trace
    for option in options(value) if depth < _MAX_DEPTH else ():
        trace.step()
        use(option, Usage.OTHER, node, frame)
        if _can_push(option, frame):
            trace.lost_track = True
        elif isinstance(option, Container):
            option.closed = False
        elif isinstance(option, Instance):
            trace.idle_operators.pop(option, None)
        for part in _parts_of(option):
            escape(part, node, frame, depth + 1)
        if isinstance(option, Closure) or library.is_own_function(option, trace):
            with trace.conditionally():
                _call_understood(
                    option, Arguments(open=True), node, Frame(trace, frame.path, frame)
                )


def _can_push(value: Value, frame: Frame) -> bool:
    if isinstance(value, Known):
        return value.obj is not None and value.obj is frame.trace.operator
    if isinstance(value, Supplied):
        return value.path in ("ti", "ti.xcom_push")
    return isinstance(value, Context)


def _parts_of(value: Value) -> list[Value]:
    match value:
        case Items(_, elements):
            return list(elements)
        case Entries(entries):
            return list(entries.values())
        case Instance(_, attributes):
            held = list(attributes.values())
            attributes.clear()
            return held
        case Method(Container() | Instance() as receiver):
            return [receiver]
        case Bound(function, receiver):
            return [function, receiver]
        case Known(obj):
            wrapped = library.wrapped_by(obj)
            return [Known(wrapped)] if wrapped else []
        case _:
            return []
