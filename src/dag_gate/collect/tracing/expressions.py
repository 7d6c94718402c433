"""How each kind of expression is read."""

import ast
from pathlib import Path, PosixPath

from dag_gate.collect.tracing import library
from dag_gate.collect.tracing.assignment import assign, closure_of
from dag_gate.collect.tracing.calls import call, escape
from dag_gate.collect.tracing.conditions import compare, decide, note_arithmetic, truth_of
from dag_gate.collect.tracing.frames import Frame, evaluate
from dag_gate.collect.tracing.lifting import look_up
from dag_gate.collect.tracing.members import attribute_of, element_of, elements_of, item_of
from dag_gate.collect.tracing.methods import LOGGING
from dag_gate.collect.tracing.texts import concatenate, interpolate
from dag_gate.collect.tracing.uses import use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Context,
    Either,
    Entries,
    Instance,
    Items,
    Known,
    Received,
    Supplied,
    Text,
    Value,
    each,
    either,
    is_scalar,
    options,
    text_of,
    type_of,
)
from dag_gate.model.dataflow import Sight, Usage

evaluate.register(ast.Name, look_up)
evaluate.register(ast.Compare, compare)
evaluate.register(ast.Lambda, closure_of)


@evaluate.register
def constant(node: ast.Constant, frame: Frame) -> Value:
    return Known(node.value, frame.at(node))


@evaluate.register
def attribute(node: ast.Attribute, frame: Frame) -> Value:
    owners = evaluate(node.value, frame)
    is_unsure = isinstance(owners, Either) and UNKNOWN in owners.options
    with frame.trace.catching(["AttributeError"] if is_unsure else []):
        return each(owners, lambda owner: attribute_of(owner, node, frame))


@evaluate.register
def subscript(node: ast.Subscript, frame: Frame) -> Value:
    owners, keys = evaluate(node.value, frame), evaluate(node.slice, frame)
    if (
        isinstance(owners, Text)
        and (name := text_of(keys))
        and not frame.trace.catches("TypeError")
    ):
        frame.trace.see(Sight.INDEXED_TEXT, frame.at(node), name)
    if not isinstance(node.slice, ast.Slice):
        return each(owners, lambda owner: each(keys, lambda key: item_of(owner, key, node, frame)))
    use(owners, Usage.OTHER, node, frame)
    if isinstance(owners, Items):
        return Items(owners.cls, [UNKNOWN], exact=False)
    return Text() if type_of(owners) is str else UNKNOWN


@evaluate.register
def function_call(node: ast.Call, frame: Frame) -> Value:
    callee, trace = evaluate(node.func, frame), frame.trace
    was_printing = trace.is_printing
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
    trace.is_printing |= name == "print" or name in LOGGING
    arguments = _arguments(node, frame)
    trace.is_printing = was_printing
    return each(callee, lambda function: call(function, arguments, node, frame))


def _arguments(node: ast.Call, frame: Frame) -> Arguments:
    arguments = Arguments()
    for argument in node.args:
        is_starred = isinstance(argument, ast.Starred)
        value = evaluate(argument.value if is_starred else argument, frame)
        values = elements_of(value) if is_starred else [value]
        if values is None or arguments.open:
            arguments.open = True
            escape(value, node, frame)
        else:
            arguments.positional += values
    for keyword in node.keywords:
        _add_keyword(arguments, keyword, frame)
    return arguments


def _add_keyword(arguments: Arguments, keyword: ast.keyword, frame: Frame) -> None:
    value = evaluate(keyword.value, frame)
    if keyword.arg:
        arguments.keywords[keyword.arg] = value
    elif isinstance(value, Context):
        arguments.context = value
    elif isinstance(value, Entries) and value.closed and value.exact:
        arguments.keywords |= {str(key): entry for key, entry in value.entries.items()}
    else:
        arguments.open = True
        escape(value, keyword, frame)


@evaluate.register
def collection(node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
    items = Items({ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)], [])
    for element in node.elts:
        if isinstance(element, ast.Starred):
            items.elements.append(element_of(evaluate(element.value, frame), node, frame))
            items.exact = False
        else:
            items.elements.append(evaluate(element, frame))
    return items


@evaluate.register
def dictionary(node: ast.Dict, frame: Frame) -> Value:
    result = Entries({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = key_node and evaluate(key_node, frame), evaluate(value_node, frame)
        if isinstance(key, Known) and is_scalar(key):
            result.entries[key.obj] = value
        elif key is None and type(value) is Entries:
            result.entries |= value.entries
            result.closed &= value.closed
        else:
            result.closed = False
            escape(value, node, frame)
    return result


@evaluate.register
def comprehension(
    node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, frame: Frame
) -> Value:
    inner = Frame(frame.trace, frame.path, frame)
    is_dictionary = isinstance(node, ast.DictComp)
    results = _results(node.value if is_dictionary else node.elt, node.generators, inner)
    if isinstance(node, ast.ListComp | ast.SetComp):
        return Items(list if isinstance(node, ast.ListComp) else set, results, exact=False)
    escape(either(results), node, frame)
    if is_dictionary:
        evaluate(node.key, inner)
    return Entries({}, closed=False) if is_dictionary else library.generator()


def _results(element: ast.expr, loops: list[ast.comprehension], frame: Frame) -> list[Value]:
    frame.trace.step()
    if not loops:
        return [evaluate(element, frame)]
    loop, results = loops[0], list[Value]()
    source = evaluate(loop.iter, frame)
    for value in elements_of(source) or [element_of(source, loop.iter, frame)]:
        assign(loop.target, value, frame)
        verdicts = [decide(test, frame) for test in loop.ifs]
        if None in verdicts:
            assign(loop.target, UNKNOWN, frame)  # it may be one that the filter drops
        if False not in verdicts:
            results += _results(element, loops[1:], frame)
    return results


@evaluate.register
def formatted_string(node: ast.JoinedStr, frame: Frame) -> Value:
    return concatenate([evaluate(part, frame) for part in node.values], frame.at(node))


@evaluate.register
def formatted_value(node: ast.FormattedValue, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    use(value, Usage.OTHER, node, frame)
    return value if node.conversion == -1 and node.format_spec is None else Text()


@evaluate.register
def binary_operation(node: ast.BinOp, frame: Frame) -> Value:
    left, right = evaluate(node.left, frame), evaluate(node.right, frame)
    if isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.FloorDiv):
        _note_operands(left, right, node, frame)
    elif not isinstance(node.op, ast.LShift | ast.RShift):  # wiring operators does not run them
        for side in (left, right):
            escape(side, node, frame)
    return each(
        left, lambda first: each(right, lambda second: _combine(first, second, node, frame))
    )


def _note_operands(left: Value, right: Value, node: ast.BinOp, frame: Frame) -> None:
    for side, other in ((left, right), (right, left)):
        for option in options(side):
            if isinstance(option, Supplied) and type_of(other) is not str:
                frame.trace.note_use(option.path, is_shift=True)
        is_quotient = isinstance(node.op, ast.Div | ast.FloorDiv) and isinstance(other, Received)
        if isinstance(node.op, ast.Mult) and type_of(other) is int:
            use(side, Usage.MULTIPLE, node, frame)
        elif is_quotient and side is left:
            use(side, Usage.ARITHMETIC, node, frame)
        else:
            note_arithmetic(side, other, node, frame)


def _combine(left: Value, right: Value, node: ast.BinOp, frame: Frame) -> Value:
    types, is_sum = (type_of(left), type_of(right)), isinstance(node.op, ast.Add)
    if is_sum and str in types:
        return concatenate([left, right], frame.at(node))
    if is_sum and isinstance(left, Items):
        added = element_of(right, node, frame)
        return Items(left.cls, [*left.elements, added], exact=False, closed=left.closed)
    if types[0] is str and isinstance(node.op, ast.Mod):
        return interpolate(left, right, frame.at(node))
    if types[0] is set:
        return Items(set, [], closed=False)
    if types[0] in (Path, PosixPath) and isinstance(node.op, ast.Div):
        return Instance(Path)
    if set(types) <= {int, float}:
        return Instance(float if float in types or isinstance(node.op, ast.Div) else int)
    return UNKNOWN


@evaluate.register
def unary_operation(node: ast.UnaryOp, frame: Frame) -> Value:
    if isinstance(node.op, ast.Not):
        verdict = decide(node.operand, frame)
        return Instance(bool) if verdict is None else Known(not verdict)
    value = evaluate(node.operand, frame)
    is_negative = isinstance(node.op, ast.USub) and type_of(value) in (int, float)
    return Known(-value.obj) if is_negative and isinstance(value, Known) else UNKNOWN


@evaluate.register
def boolean_operation(node: ast.BoolOp, frame: Frame) -> Value:
    possible: list[Value] = []
    for operand in node.values[:-1]:
        value = evaluate(operand, frame)
        verdict = truth_of(value, operand, frame)
        if verdict is isinstance(node.op, ast.Or):
            return either([*possible, value])
        if verdict is None:
            possible.append(value)
    return either([*possible, evaluate(node.values[-1], frame)])


@evaluate.register
def conditional(node: ast.IfExp, frame: Frame) -> Value:
    verdict = decide(node.test, frame)
    if verdict is not None:
        return evaluate(node.body if verdict else node.orelse, frame)
    with frame.trace.conditionally():
        return either([evaluate(node.body, frame), evaluate(node.orelse, frame)])


@evaluate.register
def named_expression(node: ast.NamedExpr, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    assign(node.target, value, frame)
    return value


@evaluate.register
def awaited(node: ast.Await, frame: Frame) -> Value:
    return evaluate(node.value, frame)


@evaluate.register
def yielded(node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    frame.yields = True
    if node.value:
        escape(evaluate(node.value, frame), node, frame)
    return UNKNOWN
