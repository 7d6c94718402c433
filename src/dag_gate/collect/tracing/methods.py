"""Methods of strings, collections and the context."""

import ast

from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.members import element_of, entry_of
from dag_gate.collect.tracing.supplied import MAPPINGS, read_context, read_key
from dag_gate.collect.tracing.texts import call_text_method
from dag_gate.collect.tracing.uses import change, inspect, use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Context,
    Entries,
    Items,
    Known,
    Received,
    Supplied,
    Value,
    each,
    either,
    is_scalar,
    options,
    text_of,
    type_of,
)
from dag_gate.collect.tracing.xcoms import PUSHES, push
from dag_gate.model.dataflow import Usage

LOGGING = {"critical", "debug", "error", "exception", "info", "warning"}
_VIEWS: dict[str, type] = {
    name: getattr(dict[str, str](), name)().__class__ for name in ("items", "keys", "values")
}


def call_method(
    receiver: Value, name: str, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    """Read a call of a method that is not the project's own, if it is understood."""
    if name in PUSHES:
        return push(arguments, node, frame)
    if name in LOGGING:
        return show(arguments, node, frame)
    if type_of(receiver) is str:
        for value in arguments.values():
            use(value, Usage.ITERATION if name == "join" else Usage.OTHER, node, frame)
        return call_text_method(receiver, name, arguments, frame.at(node))
    if isinstance(receiver, Received) and name in ("setdefault", "update"):
        inspect(receiver, frame)
    if isinstance(receiver, Context | Supplied):
        return _read_supplied(receiver, name, arguments, node, frame)
    if isinstance(receiver, Entries):
        return _call_dictionary_method(receiver, name, arguments, node, frame)
    if isinstance(receiver, Items):
        return _call_list_method(receiver, name, arguments, node, frame)
    return None


def show(arguments: Arguments, node: ast.AST, frame: Frame) -> Value:
    """Read a call that only prints or logs its arguments."""
    for value in arguments.values():
        for option in options(value):
            if not isinstance(option, Received | Supplied):
                use(option, Usage.OTHER, node, frame)
    return UNKNOWN


def _read_supplied(
    receiver: Context | Supplied, name: str, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    is_mapping = isinstance(receiver, Context) or receiver.path in MAPPINGS
    if name in ("setdefault", "update") and isinstance(receiver, Context):
        receiver.closed = False
    elif name in ("setdefault", "update") and isinstance(receiver, Supplied):
        frame.trace.tested.add(f"{receiver.path}.*")
    if not is_mapping or name not in ("get", "pop") or not arguments.positional:
        return receiver if is_mapping and name == "copy" else None
    key, default = arguments.positional[0], arguments.get(1, "default")
    gives_none = default is None or type_of(default) is type(None)
    if_missing = "none" if gives_none else "default"
    if isinstance(receiver, Supplied):
        return read_key(receiver, key, frame.at(node), if_missing, frame.trace)
    if text := text_of(key):
        if not gives_none:
            frame.trace.tested.add(text)
        return read_context(receiver, text, frame.at(node), if_missing, frame.trace)
    return UNKNOWN


def _call_dictionary_method(
    receiver: Entries, name: str, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    entries, closed = receiver.entries, receiver.closed
    if name == "get" and arguments.positional:
        default = arguments.get(1, "default") or Known(None)
        return each(arguments.positional[0], lambda key: entry_of(receiver, key, default))
    if name in _VIEWS:
        pairs = [Items(tuple, [Known(key), value]) for key, value in entries.items()]
        index = {"keys": 0, "values": 1}.get(name)
        elements: list[Value] = [it if index is None else it.elements[index] for it in pairs]
        return Items(_VIEWS[name], elements, closed=closed, exact=receiver.exact)
    if name == "copy":
        return Entries(dict(entries), closed=closed, exact=receiver.exact)
    change(receiver, node, frame)
    return None


def _call_list_method(
    receiver: Items, name: str, arguments: Arguments, node: ast.AST, frame: Frame
) -> Value | None:
    if name == "copy":
        return Items(
            receiver.cls, list(receiver.elements), exact=receiver.exact, closed=receiver.closed
        )
    if name in ("count", "index"):
        return UNKNOWN
    change(receiver, node, frame)
    if name not in ("add", "append", "extend", "insert") or not arguments.positional:
        return None
    added = arguments.positional[-1]
    receiver.elements.append(element_of(added, node, frame) if name == "extend" else added)
    return Known(None)


def set_item(owner: Value, key: Value, value: Value, node: ast.AST, frame: Frame) -> bool:
    """Follow `owner[key] = value`, and tell whether the value can still be followed."""
    inspect(owner, frame)
    if isinstance(owner, Supplied):
        frame.trace.tested.add(f"{owner.path}.{text_of(key) or '*'}")
    if not isinstance(owner, Entries | Items):
        return False
    change(owner, node, frame)
    if isinstance(owner, Entries) and isinstance(key, Known) and is_scalar(key):
        before = owner.entries.get(key.obj)
        owner.entries[key.obj] = either([before, value]) if before else value
        return True
    owner.closed = False
    return False
