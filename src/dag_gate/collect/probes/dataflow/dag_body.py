"""Conditions in the code that builds a DAG, which leave no mark on the DAG itself."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate.collect.bindings import binding_of
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.sources import Source
from dag_gate.collect.tracing.syntax import assigned_names, own_nodes, statements_in
from dag_gate.model.dataflow import Sight, Sighting


def tested_outputs(dag: Any, context: ProbeContext) -> Iterator[Sighting]:
    """Yield each condition that looks at a task's output while the DAG is being built."""
    for task in dag.tasks:
        frames = context.origin(task).frames
        source = context.source(frames[0].path) if frames else None
        if source is None or not _tested_values(source) or (call := frames[0].call) is None:
            continue
        # Calling a @task function gives its output; an operator has it as `.output`.
        gives_output = "Decorated" in task_calls.class_of(task).__name__
        for tested in _tested_values(source):
            value = tested.value if isinstance(tested, ast.Subscript) else tested
            if isinstance(value, ast.Attribute) and value.attr == "output":
                value = value.value
            elif not gives_output:
                continue
            if value is call or _is_name_for(value, call, source):
                yield Sighting(Sight.TESTED_OUTPUT, source.location(tested), task.task_id)


def optional_tasks(context: ProbeContext) -> tuple[str, ...]:
    """Return what may be the ids of the tasks that an `if` makes."""
    sources = filter(None, map(context.source, context.modules))
    return tuple(sorted({task_id for source in sources for task_id in _made_under_if(source)}))


@cache
def _made_under_if(source: Source) -> set[str]:
    ids: set[str] = set()
    conditions = (it for it in statements_in(source.tree) if isinstance(it, ast.If))
    for node in (node for condition in conditions for node in own_nodes(condition)):
        match node:
            case ast.keyword("task_id", ast.Constant(str(task_id))):
                ids.add(task_id)
            case ast.Call(ast.Name(name)):
                _, definitions = binding_of(source, node, name)
                if any(getattr(it, "decorator_list", ()) for it in definitions):
                    ids.add(name)
            case _:
                pass
    return ids


@cache
def _tested_values(source: Source) -> list[ast.expr]:
    conditions = (node for node in source.nodes if isinstance(node, ast.If | ast.IfExp | ast.While))
    return [value for condition in conditions for value in _operands(condition.test)]


def _operands(test: ast.expr) -> list[ast.expr]:
    match test:
        case ast.BoolOp(_, values):
            return [operand for value in values for operand in _operands(value)]
        case ast.UnaryOp(ast.Not(), operand):
            return _operands(operand)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], [right]):
            return [left] if isinstance(right, ast.Constant | ast.List | ast.Tuple) else []
        case _:
            return [test]


def _is_name_for(value: ast.expr, call: ast.Call, source: Source) -> bool:
    """Tell whether a variable holds the call's result and nothing else, unlike `previous`."""
    assignment = source.parent(call)
    if not isinstance(value, ast.Name) or not isinstance(assignment, ast.Assign | ast.AnnAssign):
        return False
    bindings = binding_of(source, value, value.id)[1]
    is_same_scope = source.scope(value) is source.scope(call)
    return is_same_scope and list(assigned_names(assignment)) == [value.id] and len(bindings) == 1
