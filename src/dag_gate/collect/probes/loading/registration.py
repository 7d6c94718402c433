"""Definitions that never reached Airflow, and DAGs that reached it twice."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from dag_gate.collect.bindings import module_source
from dag_gate.collect.conditions import enclosing, is_conditional, is_script_only
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.origins import Origin, definition_of
from dag_gate.collect.sources import Source
from dag_gate.model.findings import Location
from dag_gate.model.loading import Declaration, Definition, Unused

_BY_NAME = re.compile(r"locals\(\)|\beval\(|sys\.modules|globals\(\)(?!\[.*\] *=|\.update)")


def _declaration(dag: Any, context: ProbeContext) -> Declaration:
    """Return a DAG's id and where it is given."""
    origin = context.origin(dag)
    return Declaration(str(dag.dag_id), origin.argument_locations.get("dag_id", origin.location))


def overwritten(context: ProbeContext) -> Iterator[Declaration]:
    """Yield each DAG that has the id of an earlier one in the same file."""
    registered = {dag.dag_id for dag in context.dags}
    first: dict[str, Any] = {}
    for dag in context.constructions.dags():
        if dag.dag_id in registered and dag.task_dict and dag.auto_register:
            earlier = first.setdefault(dag.dag_id, dag)
            if earlier is not dag and not _is_repeat(context.origin(earlier), context.origin(dag)):
                yield _declaration(dag, context)


def _is_repeat(first: Origin, second: Origin) -> bool:
    """Tell whether the same call to a factory is merely written twice."""
    one, other = (origin.frames[-1].call if origin.frames else None for origin in (first, second))
    is_same_factory = first.location == second.location and one is not other
    return bool(is_same_factory and one and other and ast.dump(one) == ast.dump(other))


def borrowed(context: ProbeContext) -> Iterator[Declaration]:
    """Yield each DAG that another module made as it was imported, at the line that imports it."""
    for dag in context.dags:
        if _is_made_by_import(origin := context.origin(dag)):
            yield Declaration(str(dag.dag_id), origin.frames[-1].location)


def hidden_dags(context: ProbeContext) -> Iterator[Declaration]:
    """Yield the DAGs that a file builds itself, each at the file's own line."""
    for dag in context.dags:
        origin = context.origin(dag)
        if origin.frames and not _is_made_by_import(origin):
            yield Declaration(str(dag.dag_id), origin.frames[-1].location)


def unused(context: ProbeContext) -> Iterator[Unused]:
    """Yield what this file defined and then left out of every registered DAG."""
    yield from _uncalled_functions(context)
    yield from _unreached_dags(context)
    registered = {dag.dag_id for dag in context.parsed.found}
    for dag in context.constructions.dags():
        if dag.dag_id not in registered and dag.task_dict and dag.auto_register:
            origin = context.origin(dag)
            if not _is_made_by_import(origin):
                yield Unused(Definition.DAG_OBJECT, str(dag.dag_id), origin.location)
    for definition, task_id, subject in context.constructions.loose_ends():
        origin = context.origin(subject)
        if registered and task_id and not _is_made_by_import(origin) and _is_dropped(origin):
            yield Unused(definition, str(task_id), origin.location)


def _is_made_by_import(origin: Origin) -> bool:
    return any(frame.code.co_name == "<module>" for frame in origin.frames[:-1])


def _is_dropped(origin: Origin) -> bool:
    """Tell whether nothing is done with the result of a construction."""
    for frame in origin.frames:
        if not (frame.source and frame.call):
            return False
        match frame.source.parent(frame.call):
            case ast.Expr():
                return True
            case ast.Assign([ast.Name(name)]):
                uses = _loads(frame.source, name)
                return all(isinstance(frame.source.parent(use), ast.Expr) for use in uses)
            case ast.Return():
                continue
            case _:
                return False
    return False


def _uncalled_functions(context: ProbeContext) -> Iterator[Unused]:
    called = context.constructions.called_functions()
    for definition, function, dag in context.constructions.decorated:
        if id(function) in called or not (found := definition_of(function)):
            continue
        called.add(id(function))
        source, node = found
        # Outside a DAG, a helper module's definitions are on offer to every file.
        is_ours = source.path == context.path or (dag and dag in context.dags)
        if isinstance(node, ast.Lambda) or not node.decorator_list:
            continue
        if definition is not Definition.DAG_FUNCTION and not context.dags:
            continue
        if not is_ours:
            yield from _imported_in_vain(definition, source, node.name, context)
        elif _is_never_called(source, node, has_dags=bool(context.dags)):
            location = Location(source.path, node.lineno)
            yield Unused(definition, node.name, location, dag and str(dag.dag_id))


def _imported_in_vain(
    definition: Definition, home: Source, name: str, context: ProbeContext
) -> Iterator[Unused]:
    """Yield a helper's function that the DAG file imports by name, and then does nothing with."""
    source = context.source(context.path)
    if not source or name not in source.text or _BY_NAME.search(source.text):
        return
    for statement in (node for node in source.nodes if type(node) is ast.ImportFrom):
        if module_source(statement.module or "") is not home:
            continue
        for alias in (alias for alias in statement.names if alias.name == name):
            uses = _loads(source, local := alias.asname or name)
            if all(_is_idle(source, use, has_dags=bool(context.dags)) for use in uses):
                yield Unused(definition, local, source.location(uses[0] if uses else alias))


def _unreached_dags(context: ProbeContext) -> Iterator[Unused]:
    """Yield each DAG with a fixed id that only an uncalled function, or a script run, makes."""
    source = context.source(context.path)
    made = {dag.dag_id for dag in context.constructions.dags()}
    for node in source.nodes if source else ():
        if type(node) is not ast.Call or not (dag_id := _fixed_id(node)) or dag_id in made:
            continue
        assert source
        function = source.scope(node)
        if isinstance(function, ast.FunctionDef) and source.parent(function) is source.tree:
            is_plain = not function.decorator_list and not function.name.startswith("test")
            if is_plain and _is_never_called(source, function, has_dags=bool(made)):
                yield Unused(Definition.DAG_FUNCTION, function.name, source.location(function))
        elif not made and is_script_only(source, node):
            yield Unused(Definition.DAG_IN_SCRIPT, str(dag_id), source.location(node))


def _fixed_id(call: ast.Call) -> object:
    if getattr(call.func, "id", None) not in ("DAG", "dag"):
        return None
    given = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "dag_id")]
    return next((each.value for each in given if isinstance(each, ast.Constant)), None)


def _is_never_called(
    source: Source, function: ast.FunctionDef | ast.AsyncFunctionDef, *, has_dags: bool
) -> bool:
    """Tell whether no other setting or day could call a function that this parse did not."""
    if isinstance(source.parent(function), ast.ClassDef) or _BY_NAME.search(source.text):
        return False
    scope = source.scope(function)
    within = range(getattr(scope, "lineno", 0), getattr(scope, "end_lineno", len(source.lines)) + 1)
    itself = range(function.lineno + 1, (function.end_lineno or 0) + 1)
    loads = _loads(source, function.name)
    uses = [use for use in loads if use.lineno in within and use.lineno not in itself]
    siblings: list[ast.AST] = getattr(source.parent(function), "body", [])
    for later in siblings[siblings.index(function) + 1 :] if function in siblings else ():
        if isinstance(later, ast.FunctionDef) and later.name == function.name:
            uses = [use for use in uses if use.lineno < later.lineno]
    return all(_is_idle(source, use, has_dags=has_dags) for use in uses)


def _is_idle(source: Source, use: ast.Name, *, has_dags: bool) -> bool:
    if is_script_only(source, use) or _follows_return(source, use):
        return True
    function = _with_settings(source, use)
    match source.parent(function):
        case ast.Expr():
            return True
        case ast.Assign([ast.Name(name)]):
            return name == use.id or not _loads(source, name)
        case ast.Assign([ast.Subscript(ast.Call(ast.Name("globals")))]):
            return True
        case ast.Return():
            return not has_dags and not is_conditional(source, use)
        case ast.Call(func) if func is function:  # in a function that only a script run would call
            caller = source.scope(use)
            callers = _loads(source, caller.name) if isinstance(caller, ast.FunctionDef) else []
            return bool(callers) and all(is_script_only(source, call) for call in callers)
        case _:
            return False


def _with_settings(source: Source, function: ast.AST) -> ast.AST:
    """Return a use together with its `.override(...)` and `.partial(...)`, which make no task."""
    while getattr(method := source.parent(function), "attr", None) in ("override", "partial"):
        if not method or not isinstance(call := source.parent(method), ast.Call):
            break
        function = call
    return function


def _follows_return(source: Source, node: ast.AST) -> bool:
    return any(
        isinstance(earlier, ast.Return)
        for outer, child in enclosing(source, node)
        if isinstance(outer, ast.FunctionDef | ast.With) and isinstance(child, ast.stmt)
        for earlier in outer.body[: outer.body.index(child)]
    )


def _loads(source: Source, name: str) -> list[ast.Name]:
    return [
        node
        for node in source.nodes
        if type(node) is ast.Name and node.id == name and type(node.ctx) is ast.Load
    ]
