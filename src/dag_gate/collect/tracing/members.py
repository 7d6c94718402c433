"""Attributes, items and elements of values."""

import ast
import datetime
import inspect
import os
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from dag_gate._airflow import task_code
from dag_gate._airflow.templates import library_classes
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.lifting import lift
from dag_gate.collect.tracing.supplied import (
    note_missing,
    read_context,
    read_key,
    supplied_attribute,
)
from dag_gate.collect.tracing.syntax import may_define
from dag_gate.collect.tracing.uses import use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Bound,
    Context,
    Database,
    Entries,
    Imported,
    Instance,
    Items,
    Known,
    Method,
    Super,
    Supplied,
    Text,
    Value,
    each,
    either,
    is_scalar,
    text_of,
    type_of,
)
from dag_gate.model.dataflow import Usage

_ABSENT: Any = object()
# Classes that share their name with a module, and that module.
_OFTEN_CONFUSED = {
    id(datetime): "the module datetime",
    id(datetime.datetime): "the class datetime",
    id(datetime.time): "the class datetime.time",
}


def attribute_of(owner: Value, node: ast.Attribute, frame: Frame) -> Value:
    """Return an attribute of a value."""
    match owner:
        case Supplied():
            return supplied_attribute(owner, node, frame)
        case Frame():
            return owner.names.get(node.attr, UNKNOWN)
        case Super(receiver, classes):
            return class_member(receiver, classes, node.attr)
        case Imported(name):
            return Imported(f"{name}.{node.attr}")
        case Instance(cls, attributes):
            frame.trace.idle_operators.pop(owner, None)
            return attributes.get(node.attr) or class_member(owner, cls.__mro__, node.attr)
        case Known(obj) if id(obj) in _OFTEN_CONFUSED and not hasattr(obj, node.attr):
            note_missing(_OFTEN_CONFUSED[id(obj)], node, frame)
            return UNKNOWN
        case Known(obj) if issubclass(type(obj), ModuleType):
            # What a package lacks may be a module that is imported later.
            is_own = frame.trace.is_own(inspect.getattr_static(obj, "__file__", None) or "")
            if is_own and not hasattr(obj, "__path__") and not hasattr(obj, node.attr):
                _note_undefined(f"the module {obj.__name__}", node, frame)
            return module_member(obj, node.attr, frame)
        case Known(obj) if text_of(owner) is None or isinstance(obj, Enum):
            return _real_attribute(owner, node, frame)
        case _:
            use(owner, Usage.ATTRIBUTE, node, frame, node.attr)
            return Method(owner, node.attr)


def module_member(module: ModuleType, name: str, frame: Frame) -> Value:
    """Return something that a module defines."""
    if task_code.is_database_setting(module.__name__, name):
        return Database(name)
    found = vars(module).get(name, _ABSENT)
    if found is _ABSENT and task_code.airflow_module(module.__name__):
        found = task_code.airflow_module(f"{module.__name__}.{name}") or getattr(
            module, name, found
        )
    return Imported(f"{module.__name__}.{name}") if found is _ABSENT else lift(found, frame.trace)


def class_member(receiver: Value, classes: tuple[type, ...], name: str) -> Value:
    """Return a method, as the first of these classes that has it defines it."""
    found: Any = next((vars(cls)[name] for cls in classes if name in vars(cls)), None)
    is_class = type_of(receiver) is not None and issubclass(type_of(receiver) or object, type)
    if type(found) is FunctionType:
        return Known(found) if is_class else Bound(Known(found), receiver)
    if type(found) in (staticmethod, classmethod):
        function = Known(found.__func__)
        cls = receiver if is_class else Known(type_of(receiver))
        return function if type(found) is staticmethod else Bound(function, cls)
    return Method(receiver, name)


def _real_attribute(owner: Known, node: ast.Attribute, frame: Frame) -> Value:
    """Look at a real object's attribute without running any of its code."""
    obj, name, trace = owner.obj, node.attr, frame.trace
    cls: Any = type(obj)  # pyright: ignore[reportUnknownVariableType]
    if (id(obj), name) in trace.changed:
        return UNKNOWN
    found = inspect.getattr_static(obj, name, _ABSENT)
    if type(found) is MemberDescriptorType or (issubclass(cls, Enum) and name in ("name", "value")):
        found = getattr(obj, name, None)
    elif found is _ABSENT:
        _note_absence(owner, node, frame)
        return Method(owner, name)
    elif _is_descriptor(found) and found is not _instance_variable(obj, name):
        return class_member(owner, obj.__mro__ if issubclass(cls, type) else cls.__mro__, name)
    if obj is trace.operator and name in obj.template_fields:
        return trace.fields.get(name, UNKNOWN)
    # None is how attributes usually start that are filled in during the run.
    return UNKNOWN if found is None else lift(found, trace)


def _is_descriptor(obj: object) -> bool:
    return hasattr(type(obj), "__get__")


def _instance_variable(obj: Any, name: str) -> Any:
    has_variables = not issubclass(type(obj), type) and type(obj).__dictoffset__
    return object.__getattribute__(obj, "__dict__").get(name) if has_variables else None


def _note_absence(owner: Known, node: ast.Attribute, frame: Frame) -> None:
    obj: Any = owner.obj
    if obj is frame.trace.dag:
        note_missing("dag", node, frame)
    elif obj is frame.trace.operator and node.attr in ("xcom_push", "xcom_pull"):
        note_missing("the operator", node, frame)
    elif obj is frame.trace.operator and _is_all_own(obj.__class__, frame):
        _note_undefined(obj.__class__.__name__, node, frame)
    elif issubclass(type(obj), type) and task_code.is_airflows(obj) and not hasattr(obj, node.attr):
        note_missing(obj.__name__, node, frame)
    else:
        use(owner, Usage.ATTRIBUTE, node, frame)


def _is_all_own(operator_class: type, frame: Frame) -> bool:
    """Tell whether no library adds to Airflow's base class, and so could set attributes."""
    added = library_classes(operator_class, frame.trace.is_own)
    return all(cls.__name__ == "BaseSensorOperator" for cls in added)


def _note_undefined(owner: str, node: ast.Attribute, frame: Frame) -> None:
    """Note an attribute that one of the project's objects lacks, unless any code may set it."""
    trace = frame.trace
    trees = filter(None, map(trace.tree_of, {frame.path, *trace.file.modules}))
    is_mangled = node.attr.startswith("__")  # it goes by another name outside its class
    if not is_mangled and not any(may_define(tree, node.attr) for tree in trees):
        note_missing(owner, node, frame)


def item_of(owner: Value, key: Value, node: ast.AST, frame: Frame) -> Value:
    """Return `owner[key]`."""
    name = text_of(key)
    index = key.obj if isinstance(key, Known) and type(key.obj) is int else None
    match owner:
        case Context():
            at = frame.at(node)
            return read_context(owner, name, at, "raises", frame.trace) if name else UNKNOWN
        case Supplied():
            return read_key(owner, key, frame.at(node), "raises", frame.trace)
        case Known(obj) if obj is os.environ:
            return Text()
        case Entries():
            return entry_of(owner, key, UNKNOWN if is_scalar(key) else None)
        case Items(_, elements, exact=True) if index is not None and abs(index) < len(elements):
            return elements[index]
        case Items():
            return element_of(owner, node, frame)
        case _:
            usage = Usage.KEY if name else Usage.OTHER if index is None else Usage.INDEX
            use(owner, usage, node, frame, name or "")
            return Text() if type_of(owner) is str else UNKNOWN


def entry_of(owner: Entries, key: Value, default: Value | None) -> Value:
    """Return what a dictionary holds under a key, or else the default."""
    if isinstance(key, Known) and is_scalar(key):
        found = owner.entries.get(key.obj, default or UNKNOWN)
        return found if owner.closed else either([found, UNKNOWN])
    possible = [*owner.entries.values(), *([default] if default else [])]
    return either(possible if owner.closed else [*possible, UNKNOWN])


def elements_of(value: Value) -> list[Value] | None:
    """Return the elements that a loop over the value meets, if they are all known."""
    if isinstance(value, Items) and value.exact and value.closed:
        return list(value.elements)
    if type(value) is Entries and value.exact and value.closed:
        return [Known(key) for key in value.entries]
    return None


def element_of(value: Value, node: ast.AST, frame: Frame) -> Value:
    """Return any element of a value that the code loops over."""

    def any_element(option: Value) -> Value:
        if isinstance(option, Items):
            return either(option.elements if option.closed else [*option.elements, UNKNOWN])
        return either(elements_of(option) or [])

    use(value, Usage.ITERATION, node, frame)
    return each(value, any_element)


def set_attribute(owner: Value, node: ast.Attribute, value: Value, frame: Frame) -> None:
    """Follow an assignment to an attribute."""
    if isinstance(owner, Instance):
        before = owner.attributes.get(node.attr)
        owner.attributes[node.attr] = either([before, value]) if before else value
    elif isinstance(owner, Known):
        frame.trace.changed.add((id(owner.obj), node.attr))
    else:
        frame.trace.tested.add(node.attr)
