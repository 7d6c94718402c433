"""Work out Jinja expressions on sample values, and note what they read and where they fail."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from jinja2 import nodes

from dag_gate._airflow import templates as airflow
from dag_gate.collect.probes.templates import samples
from dag_gate.collect.probes.templates.reads import (
    Need,
    read_member,
    read_name,
    read_optional_param,
    read_pull,
)
from dag_gate.collect.probes.templates.samples import FailureError, Sample
from dag_gate.collect.probes.templates.scopes import NOT_BY_DEFAULT, Scope, spelling
from dag_gate.collect.probes.templates.syntax import context_expression
from dag_gate.collect.probes.templates.texts import HOLE
from dag_gate.model.templates import Fault, Place, TemplateFault, Unrendered
from dag_gate.spelling import closest

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "/": lambda left, right: left / right,
    "gt": operator.gt,
    "gteq": operator.ge,
    "lt": operator.lt,
    "lteq": operator.le,
    "eq": operator.eq,
    "ne": operator.ne,
}
_FOR_UNDEFINED = ("default", "d", "defined", "undefined")
_TASK_INSTANCE = (("ti",), ("task_instance",))


def evaluate(node: nodes.Node, scope: Scope, need: Need = Need.PRINTABLE) -> Sample | None:
    """Return an expression's sample value, if it has one."""
    try:
        return _HANDLERS.get(type(node), _other)(node, scope, need)
    except FailureError as failure:
        is_expected = failure.fault is Fault.NO_ATTRIBUTE and (
            need is Need.NOTHING
            or (need is Need.PRINTABLE and not scope.is_strict)
            or scope.tests(failure.detail, NOT_BY_DEFAULT)
        )
        if not is_expected and HOLE not in failure.detail:
            note_fault(node, scope, failure)
        return None


def note_fault(node: nodes.Node, scope: Scope, failure: FailureError) -> None:
    """Note that an expression fails."""
    named = (part for part in (node, *node.find_all(nodes.Expr)) if "name" in part.fields)
    word = getattr(node, "attr", None) or next((getattr(it, "name", "") for it in named), "")
    location = scope.text.location_of(word, node.lineno)
    scope.notes.faults.append(
        TemplateFault(failure.fault, location, spelling(node), failure.detail, failure.nearest)
    )


def branches(test: nodes.Node, scope: Scope) -> tuple[Scope, Scope]:
    """Evaluate a test, and return the scopes in which it holds and in which it does not."""
    result = evaluate(test, scope, Need.DEFINED)
    holds = bool(result.value) if result and result.is_exact else None
    return scope.under(test, is_taken=holds is not False), scope.under(test, is_taken=not holds)


def _other(node: nodes.Node, scope: Scope, _: Need) -> None:
    for child in node.iter_child_nodes():
        evaluate(child, scope, Need.DEFINED)


def _constant(node: nodes.Const, *_: object) -> Sample | None:
    return Sample(node.value) if node.value is not None else None


def _sequence(node: nodes.List | nodes.Tuple, scope: Scope, _: Need) -> Sample | None:
    items = [evaluate(item, scope) for item in node.items]
    values = [item.value for item in items if item and item.is_exact]
    kind = list if isinstance(node, nodes.List) else tuple
    return Sample(kind(values)) if len(values) == len(items) else None


def _member(node: nodes.Getattr | nodes.Getitem, scope: Scope, need: Need) -> Sample | None:
    if special := read_member(node, scope, need):
        return special[0]
    pulls = scope.notes.pulls
    owner = evaluate(node.node, scope, Need.NOT_NONE)
    key = Sample(node.attr) if isinstance(node, nodes.Getattr) else _argument(node.arg, scope)
    if not key or not key.is_exact or not isinstance(key.value, str):
        return None
    is_item = isinstance(node, nodes.Getitem)
    if _is_pull(node.node, scope) and need is not Need.NOTHING and HOLE not in key.value:
        is_method = not is_item and any(hasattr(kind, key.value) for kind in (dict, list, str))
        pulls[-1] = replace(pulls[-1], item=None if is_method else key.value)
    try:
        return owner and samples.attribute(owner, key.value, item_first=is_item)
    except FailureError:
        is_namespace = scope.path_of(node.node) == ("macros",) and need is Need.NOT_NONE
        if is_namespace and samples.may_be_plugin(key.value):
            return None
        raise


def _is_pull(node: nodes.Node, scope: Scope) -> bool:
    path = scope.path_of(node.node) if isinstance(node, nodes.Call) else ()
    return path[:-1] in _TASK_INSTANCE and path[-1:] == ("xcom_pull",)


def _argument(node: nodes.Node, scope: Scope, need: Need = Need.PRINTABLE) -> Sample | None:
    """Evaluate an argument, in which a string with more Jinja is a mistake."""
    if isinstance(node, nodes.Const) and (inner := context_expression(str(node.value))):
        location = scope.text.location_of(inner["name"], node.lineno)
        scope.notes.unrendered.append(Unrendered(Place.JINJA_STRING, location, "", inner[0]))
        return None
    return evaluate(node, scope, need)


def _call(node: nodes.Call, scope: Scope, _: Need) -> Sample | None:
    path = scope.path_of(node.node)
    callee = evaluate(node.node, scope, Need.DEFINED)
    # The user's own macros may render a string again, or be ready for an undefined name.
    is_foreign = len(path) == 1 or getattr(node.node, "attr", "") in ("replace", "render_template")
    read = evaluate if is_foreign else _argument
    need = Need.DEFINED if len(path) == 1 else Need.PRINTABLE
    is_fallback = path == ("params", "get") and len(node.args) == 2
    inner = replace(scope, guards=scope.guards | {NOT_BY_DEFAULT}) if is_fallback else scope
    arguments = [read(argument, inner, need) for argument in node.args]
    keywords = {keyword.key: read(keyword.value, scope, need) for keyword in node.kwargs}
    unpacked = [part for part in (node.dyn_args, node.dyn_kwargs) if part]
    for part in unpacked:
        evaluate(part, scope)
    result = None
    if callee and not unpacked and not hasattr(callee.value, "jinja_pass_arg"):
        result = samples.call(callee, arguments, keywords)
    if _is_pull(node, scope):
        read_pull(node, scope, arguments, keywords)
    elif path == ("params", "get"):
        read_optional_param(node, scope)
    return result


def _filter(node: nodes.Filter | nodes.Test, scope: Scope, need: Need) -> Sample | None:
    is_filter = isinstance(node, nodes.Filter)
    table = cast(
        "Mapping[str, Any]", getattr(scope.environment, "filters" if is_filter else "tests")
    )
    function = table.get(node.name)
    is_date_filter = function in airflow.DATE_FILTERS.values()
    inner = scope
    if node.name in _FOR_UNDEFINED:
        need, inner = Need.NOTHING, replace(scope, guards=scope.guards | {NOT_BY_DEFAULT})
        if node.node and scope.path_of(node.node)[:1] == ("dag_run",):
            inner = scope
    elif is_date_filter:
        # The filters pass None through, but not the proxy that wraps a previous run's dates.
        need = Need.NOT_NONE if isinstance(node.node, nodes.Name) else need
    else:
        need = Need.DEFINED
    arguments = [node.node and evaluate(node.node, scope, need)]
    arguments += [evaluate(argument, inner) for argument in node.args]
    keywords = {cast("str", it.key): evaluate(it.value, inner) for it in node.kwargs}
    if function is None:
        if scope.tests(node.name):
            return None
        raise FailureError(Fault.NO_FILTER, node.name, closest(node.name, table))
    if hasattr(function, "jinja_pass_arg") or node.dyn_args or node.dyn_kwargs:
        return None
    return samples.call(Sample(function), arguments, keywords)


def _arithmetic(node: nodes.BinExpr, scope: Scope, _: Need) -> Sample | None:
    left, right = (evaluate(side, scope, Need.NOT_NONE) for side in (node.left, node.right))
    return _apply(node.operator, left, right)


def _comparison(node: nodes.Compare, scope: Scope, _: Need) -> Sample | None:
    sides = [evaluate(it, scope, Need.DEFINED) for it in (node.expr, *(it.expr for it in node.ops))]
    result = _apply(node.ops[0].op, *sides[:2])
    return result if len(sides) == 2 and _is_same_in_every_run(node) else None


def _concatenation(node: nodes.Concat, scope: Scope, _: Need) -> Sample | None:
    parts = [evaluate(part, scope, Need.DEFINED) for part in node.nodes]
    texts = [str(part.value) for part in parts if part and part.is_exact]
    is_known = len(texts) == len(parts) and _is_same_in_every_run(node)
    return Sample("".join(texts)) if is_known else None


def _is_same_in_every_run(node: nodes.Node) -> bool:
    return all(name.name == "params" for name in node.find_all(nodes.Name))


def _apply(name: str, left: Sample | None, right: Sample | None) -> Sample | None:
    if left and right and name in _OPERATORS:
        return samples.attempt(lambda: _OPERATORS[name](left.value, right.value), [left, right])
    return None


def _negation(node: nodes.Neg | nodes.Not, scope: Scope, _: Need) -> Sample | None:
    operand = evaluate(node.node, scope, Need.DEFINED)
    apply: Any = operator.neg if isinstance(node, nodes.Neg) else operator.not_
    return operand and samples.attempt(lambda: apply(operand.value), [operand])


def _short_circuit(node: nodes.And | nodes.Or, scope: Scope, need: Need) -> None:
    when_true, when_false = branches(node.left, scope)
    evaluate(node.right, when_true if isinstance(node, nodes.And) else when_false, need)


def _conditional(node: nodes.CondExpr, scope: Scope, need: Need) -> None:
    for choice, inner in zip((node.expr1, node.expr2), branches(node.test, scope), strict=True):
        if choice:
            evaluate(choice, inner, need)


_HANDLERS: dict[type, Callable[[Any, Scope, Need], Sample | None]] = {
    nodes.Const: _constant,
    nodes.Name: read_name,
    nodes.Call: _call,
    nodes.Compare: _comparison,
    nodes.Concat: _concatenation,
    nodes.CondExpr: _conditional,
    **dict.fromkeys((nodes.List, nodes.Tuple), _sequence),
    **dict.fromkeys((nodes.Getattr, nodes.Getitem), _member),
    **dict.fromkeys((nodes.Filter, nodes.Test), _filter),
    **dict.fromkeys((nodes.Add, nodes.Sub, nodes.Div), _arithmetic),
    **dict.fromkeys((nodes.Neg, nodes.Not), _negation),
    **dict.fromkeys((nodes.And, nodes.Or), _short_circuit),
}
