"""How each kind of statement is read. Each handler tells whether the next one can be reached."""

import ast

from dag_gate._airflow.task_code import is_airflows, task_factory_class
from dag_gate.collect.tracing.assignment import assign, closure_of
from dag_gate.collect.tracing.calls import escape
from dag_gate.collect.tracing.conditions import decide
from dag_gate.collect.tracing.frames import Frame, Names, evaluate, execute, execute_block
from dag_gate.collect.tracing.imports import bind_import
from dag_gate.collect.tracing.members import element_of, elements_of
from dag_gate.collect.tracing.syntax import assigned_names, statements_in
from dag_gate.collect.tracing.uses import change, inspect
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Container,
    Instance,
    Known,
    Text,
    options,
    type_of,
)

_MAX_ROUNDS = 16


@execute.register
def assignment(node: ast.Assign | ast.AnnAssign, frame: Frame) -> bool:
    if node.value:
        value = evaluate(node.value, frame)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(target, value, frame)
    return True


@execute.register
def augmented_assignment(node: ast.AugAssign, frame: Frame) -> bool:
    before = evaluate(node.target, frame)
    result = evaluate(ast.copy_location(ast.BinOp(node.target, node.op, node.value), node), frame)
    for option in options(before):
        if isinstance(option, Container):  # changed in place, so under its other names too
            change(option, node, frame)
            option.closed = False
    # In a loop this happens any number of times, so only the type carries over.
    types = {type_of(option) for option in options(before)} - {None}
    assign(node.target, Text() if types == {str} else result, frame)
    return True


@execute.register
def returning(node: ast.Return, frame: Frame) -> bool:
    if isinstance(node.value, ast.IfExp):  # each arm is a result of its own
        arms = (node.value.body, node.value.orelse)
        first, second = (ast.Return(arm, lineno=arm.lineno) for arm in arms)
        return branch(ast.If(node.value.test, [first], [second]), frame)
    value = evaluate(node.value, frame) if node.value else Known(None)
    if value is UNKNOWN and isinstance(node.value, ast.Compare):
        value = Instance(bool)
    frame.returns.append((frame.at(node), value))
    frame.trace.returned_at.setdefault(value, frame.at(node))
    return False


@execute.register
def raising(node: ast.Raise, frame: Frame) -> bool:
    evaluate(node, frame)
    return False


@execute.register
def asserting(node: ast.Assert, frame: Frame) -> bool:
    decide(node.test, frame)
    return True


@execute.register
def leaving_round(node: ast.Break | ast.Continue, frame: Frame) -> bool:
    frame.loop_exits.append(dict(frame.names))
    return False


@execute.register
def declaration(node: ast.Global | ast.Nonlocal, frame: Frame) -> bool:
    frame.declared_outer.update(node.names)
    return True


@execute.register
def importing(node: ast.Import | ast.ImportFrom, frame: Frame) -> bool:
    bind_import(node, frame)
    return True


@execute.register
def definition(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> bool:
    frame.names[node.name] = function = closure_of(node, frame)
    if node.decorator_list:
        decorator = ast.unparse(node.decorator_list[0]).partition("(")[0].partition(".")[0]
        is_task = decorator == "task" and _is_airflows(
            ast.Name(decorator, lineno=node.lineno), frame
        )
        frame.names[node.name] = Instance(task_factory_class()) if is_task else UNKNOWN
        if not is_task:
            escape(function, node, frame)
    return True


def _is_airflows(name: ast.Name, frame: Frame) -> bool:
    return is_airflows(type_of(evaluate(name, frame)))


def _either_block(blocks: list[list[ast.stmt]], frame: Frame) -> bool:
    start, ends = frame.names, list[Names]()
    with frame.trace.conditionally():
        for block in blocks:
            frame.names = dict(start)
            if execute_block(block, frame):
                ends.append(frame.names)
    return frame.merge(ends)


@execute.register
def branch(node: ast.If, frame: Frame) -> bool:
    verdict = decide(node.test, frame)
    if verdict is None:
        return _either_block([node.body, node.orelse], frame)
    return execute_block(node.body if verdict else node.orelse, frame)


@execute.register
def matching(node: ast.Match, frame: Frame) -> bool:
    inspect(evaluate(node.subject, frame), frame)
    for case in node.cases:
        frame.names |= dict.fromkeys(assigned_names(case.pattern), UNKNOWN)
    last = node.cases[-1]
    is_total = isinstance(last.pattern, ast.MatchAs) and not (last.pattern.pattern or last.guard)
    return _either_block([case.body for case in node.cases] + ([] if is_total else [[]]), frame)


def _round(body: list[ast.stmt], frame: Frame) -> list[Names]:
    """Read a loop's body once, and return the variables at each way out of it."""
    outer_exits, frame.loop_exits = frame.loop_exits, []
    reaches_end = execute_block(body, frame)
    exits, frame.loop_exits = frame.loop_exits, outer_exits
    return [*exits, frame.names] if reaches_end else exits


@execute.register
def for_loop(node: ast.For | ast.AsyncFor, frame: Frame) -> bool:
    source = evaluate(node.iter, frame)
    elements, before = elements_of(source), dict(frame.names)
    if not elements or len(elements) > _MAX_ROUNDS:
        elements = [element_of(source, node.iter, frame)]
        frame.blur(assigned_names(node))
    for element in elements:
        assign(node.target, element, frame)
        frame.merge([before, *_round(node.body, frame)])
        before = dict(frame.names)
    return _either_block([node.orelse, []], frame) if node.orelse else True


@execute.register
def while_loop(node: ast.While, frame: Frame) -> bool:
    start = dict(frame.names)
    frame.blur(assigned_names(node))
    evaluate(node.test, frame)
    frame.merge([start, *_round(node.body, frame)])
    is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
    if is_endless and not any(isinstance(part, ast.Break) for part in statements_in(node)):
        return False
    return _either_block([node.orelse, []], frame)


@execute.register
def trying(node: ast.Try | ast.TryStar, frame: Frame) -> bool:
    start = dict(frame.names)
    handled = [it.type for it in node.handlers if not isinstance(it.body[-1], ast.Raise)]
    with frame.trace.catching([name for errors in handled for name in _error_names(errors)]):
        succeeds = execute_block(node.body, frame)
    interrupted = dict(frame.names)
    ends = [frame.names] if succeeds and execute_block(node.orelse, frame) else []
    for handler in node.handlers:
        frame.merge([start, interrupted])
        frame.blur(name for statement in node.body for name in assigned_names(statement))
        frame.names[handler.name or ""] = UNKNOWN
        if _either_block([handler.body], frame):
            ends.append(frame.names)
    goes_on = frame.merge(ends)
    return execute_block(node.finalbody, frame) and goes_on


def _error_names(errors: ast.expr | None) -> list[str]:
    if errors is None:
        return ["BaseException"]
    return [getattr(part, "id", "") or getattr(part, "attr", "") for part in ast.walk(errors)]


@execute.register
def with_block(node: ast.With | ast.AsyncWith, frame: Frame) -> bool:
    suppressed: list[str] = []
    for item in node.items:
        escape(evaluate(item.context_expr, frame), node, frame)
        if item.optional_vars:
            assign(item.optional_vars, UNKNOWN, frame)
        if "suppress" in (names := _error_names(item.context_expr)):
            suppressed += names
    with frame.trace.catching(suppressed):
        return execute_block(node.body, frame) or bool(suppressed)
