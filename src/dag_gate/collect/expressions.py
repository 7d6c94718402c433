"""Following an expression back to where its value is written."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import CodeType

from dag_gate.collect.bindings import binding_of, globals_named, module_source, parameters_of
from dag_gate.collect.sources import Function, Source, read_source
from dag_gate.model.findings import Location

_MAX_HOPS = 12


@dataclass(frozen=True)
class Written:
    """An expression in one of the user's files."""

    source: Source
    node: ast.expr

    @property
    def location(self) -> Location:
        """Where the expression starts."""
        return self.source.location(self.node)


class Frame:
    """A frame of the user's code, at the instruction that it was executing."""

    def __init__(self, code: CodeType, offset: int) -> None:
        self.code = code
        self.path = code.co_filename
        self.source = read_source(self.path)
        line, end_line, _, end_column = _positions(code)[offset // 2]
        self.call = self.source.call_ending_at(end_line, end_column) if self.source else None
        self.line = self.call.lineno if self.call else line or code.co_firstlineno

    @cached_property
    def location(self) -> Location:
        """Where the call or statement starts."""
        return Location(self.path, self.line)


@cache
def _positions(code: CodeType) -> list[tuple[int | None, ...]]:
    return list(code.co_positions())


class Trail:
    """Follows names through assignments, imports and the calls on one stack."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        self._frames = frames

    def to_caller(self, written: Written) -> Written:
        """Follow a factory's parameter to the argument that its caller wrote."""
        for _ in range(_MAX_HOPS):
            if not (argument := self._argument_for(written)):
                break
            written = argument
        return written

    def to_value(self, written: Written) -> Written:
        """Follow parameters, names that are assigned once, and imported constants."""
        for _ in range(_MAX_HOPS):
            if not (value := self._argument_for(written) or assigned_value(written)):
                break
            written = value
        return written

    def keywords(self, source: Source, call: ast.Call, hops: int = 0) -> dict[str, Written]:
        """Return a call's keyword arguments, with `**` unpacked where that can be seen."""
        found: dict[str, Written] = {}
        for keyword in call.keywords:
            value = Written(source, keyword.value)
            if keyword.arg:
                found[keyword.arg] = self.to_caller(value)
            else:
                found |= self.entries(value, hops + 1)
        return found

    def entries(self, written: Written, hops: int = 0) -> dict[str, Written]:
        """Return the values of a dictionary that is written out, by key."""
        if hops > _MAX_HOPS:
            return {}
        written = self.to_value(written)
        source, found = written.source, dict[str, Written]()
        match written.node:
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    if key is None:
                        found |= self.entries(Written(source, value), hops + 1)
                    elif isinstance(key, ast.Constant) and isinstance(key.value, str):
                        found[key.value] = self.to_caller(Written(source, value))
            case ast.BinOp(left, ast.BitOr(), right):
                found = self.entries(Written(source, left), hops + 1)
                found |= self.entries(Written(source, right), hops + 1)
            case ast.Call(ast.Name("dict"), arguments) as call:
                for argument in arguments:
                    found |= self.entries(Written(source, argument), hops + 1)
                found |= self.keywords(source, call, hops)
            case ast.Name() as name:
                found = self._collected_keywords(source, name, hops)
            case _:
                pass
        return found

    def bound(self, source: Source, call: ast.Call, function: Function) -> dict[str, Written]:
        """Return a call's arguments under the names of the function's parameters."""
        names = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
        if names[:1] in (["self"], ["cls"]):
            del names[0]
        found: dict[str, Written] = {}
        for name, argument in zip(names, call.args, strict=False):
            if isinstance(argument, ast.Starred):
                break
            found[name] = self.to_caller(Written(source, argument))
        return found | self.keywords(source, call)

    def sources_of(self, written: Written) -> list[tuple[Source, ast.AST]]:
        """Return every expression or function that may give a name its value."""
        if value := self._argument_for(written) or assigned_value(written):
            return [(value.source, value.node)]
        source, found = written.source, list[tuple[Source, ast.AST]]()
        if isinstance(written.node, ast.Name):
            for binding in binding_of(source, written.node, written.node.id)[1]:
                match binding, source.parent(binding):
                    case ast.FunctionDef(), _:
                        found.append((source, binding))
                    case ast.Name(), ast.For(iter=origin) | ast.comprehension(iter=origin):
                        found.append((source, origin))
                    case ast.Name(), ast.Assign(value=origin) | ast.AugAssign(value=origin):
                        found.append((source, origin))
                    case ast.alias(name), ast.ImportFrom(str(module)) if home := module_source(
                        module
                    ):
                        found += [(home, node) for node in globals_named(home, name)]
                    case _:
                        pass
        return found

    def _collected_keywords(self, source: Source, name: ast.Name, hops: int) -> dict[str, Written]:
        """Return what the caller put into a function's `**` parameter."""
        function = binding_of(source, name, name.id)[0]
        collector = function.args.kwarg if isinstance(function, Function) else None
        if not (
            collector and collector.arg == name.id and (call := self._caller(source, function))
        ):
            return {}
        named = {parameter.arg for parameter in parameters_of(function)}
        passed = self.keywords(*call, hops + 1)
        return {key: value for key, value in passed.items() if key not in named}

    def _argument_for(self, written: Written) -> Written | None:
        if not isinstance(written.node, ast.Name):
            return None
        name = written.node.id
        function, bindings = binding_of(written.source, written.node, name)
        if len(bindings) != 1 or not isinstance(bindings[0], ast.arg):
            return None
        if isinstance(function, Function) and (caller := self._caller(written.source, function)):
            # The caller's own stack is shorter, which ends the search in a recursive factory.
            outer = Trail(self._frames[self._depth(written.source, function) + 1 :])
            return outer.bound(*caller, function).get(name)
        return None

    def _depth(self, source: Source, function: ast.AST) -> int:
        for depth, frame in enumerate(self._frames):
            if frame.source is source and source.function(frame.code) is function:
                return depth
        return len(self._frames)

    def _caller(self, source: Source, function: ast.AST) -> tuple[Source, ast.Call] | None:
        for frame in self._frames[self._depth(source, function) + 1 :][:1]:
            if frame.source and frame.call:
                return frame.source, frame.call
        return None


def assigned_value(written: Written) -> Written | None:
    """Return the one expression that a name is assigned, in its file or the one it is from."""
    source = written.source
    match written.node:
        case ast.Name(name):
            return _sole_value(source, binding_of(source, written.node, name)[1])
        case ast.Attribute(ast.Name(name), attribute):
            match binding_of(source, written.node, name)[1]:
                case [ast.alias() as alias]:
                    statement = source.parent(alias)
                    package = getattr(statement, "module", None)
                    return _global_of(".".join(filter(None, (package, alias.name))), attribute)
                case _:
                    return None
        case _:
            return None


def chained_calls(call: ast.Call) -> Iterator[ast.Call]:
    """Yield each call of a chain such as `f.override().partial().expand()`, the last first."""
    node: ast.expr = call
    while isinstance(node, ast.Call | ast.Attribute):
        if isinstance(node, ast.Call):
            yield node
        node = node.func if isinstance(node, ast.Call) else node.value


def _sole_value(source: Source, bindings: Sequence[ast.AST], hops: int = 0) -> Written | None:
    if len(bindings) != 1 or hops > _MAX_HOPS:
        return None
    match bindings[0], source.parent(bindings[0]):
        case ast.Name(), ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return Written(source, value)
        case ast.alias(name), ast.ImportFrom(str(module)):
            return _global_of(module, name, hops + 1)
        case _:
            return None


def _global_of(module: str, name: str, hops: int = 0) -> Written | None:
    source = module_source(module)
    return source and _sole_value(source, globals_named(source, name), hops)
