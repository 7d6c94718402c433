"""Comparing two parses, and tracing each difference back to the expression that causes it."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dag_gate._airflow.fingerprints import stored_fields
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Written
from dag_gate.collect.inputs import digest
from dag_gate.collect.origins import Origin
from dag_gate.collect.probes.loading.shared_values import shared_values
from dag_gate.collect.sources import Source
from dag_gate.collect.watching.variation import Site, Variation, may_vary
from dag_gate.model.loading import SHARED_VALUE, Difference, Drift

Fingerprints = dict[str, dict[str, dict[str, str]]]
"""Digests by DAG id, task id ("" for the DAG itself) and field."""

_ADDRESS = re.compile(" at 0x[0-9a-f]+")
_PRINTED_OBJECT = re.compile(r"<\S.* at 0x[0-9a-f]+>")
_STRUCTURE = ("dag_id", "task_id", "downstream_task_ids")
_DERIVED = ("task_group", "dag_dependencies", "edge_info")
_SHARED = f"{SHARED_VALUE}."
_ARGUMENT_OF = {"timetable": "schedule", "_task_display_name": "task_display_name"}


def needs_second_parse(context: ProbeContext) -> bool:
    """Tell whether anything in this parse could come out differently in another."""
    callables = (getattr(t, "python_callable", None) for dag in context.dags for t in dag.tasks)
    run_later = {code for each in callables if (code := getattr(each, "__code__", None))}
    return any(not _has_literal_start(dag, context) for dag in context.dags) or (
        bool(context.dags) and any(may_vary(code, run_later) for code in context.module_code)
    )


def fingerprints(context: ProbeContext) -> Fingerprints:
    """Return a digest of every stored field, and of the values that tasks share."""
    found: Fingerprints = {}
    for dag in context.dags:
        owners = found[dag.dag_id] = {}
        for task_id, name, text in stored_fields(context.serialized(dag)):
            owners.setdefault(task_id or "", {})[name] = digest(_ADDRESS.sub("", text).encode())
        for name, (text, _) in shared_values(dag).items():
            owners[""][_SHARED + name] = digest(ascii(text).encode())
    return found


def differences(
    first: Fingerprints, context: ProbeContext, variation: Variation
) -> Iterator[Difference]:
    """Yield how this parse differs from the first, as far as the user's code is the cause."""
    second = fingerprints(context)
    for dag in context.dags:
        for task_id, field in _changes(first.get(dag.dag_id), second[dag.dag_id]):
            if field.startswith(_SHARED):
                yield from _shared_difference(dag, field, context, variation)
                continue
            origin = context.origin(dag.task_dict.get(task_id, dag))
            is_stable = (dag.dag_id in first, task_id in first.get(dag.dag_id, ()))
            ids = (dag.dag_id if is_stable[0] else None, (is_stable[1] and task_id) or None)
            written = _written(origin, field)
            if site := _cause(origin, field, variation):
                drift, location, expression = variation.seen[site]
                yield Difference(drift, location, *ids, field, expression)
            elif field.endswith("start_date") and (written or not task_id):  # from a library
                location = origin.follow(written).location if written else origin.location
                yield Difference(Drift.CLOCK, location, *ids, field)


def _shared_difference(
    dag: Any, field: str, context: ProbeContext, variation: Variation
) -> Iterator[Difference]:
    uses = (use for name, (_, use) in shared_values(dag).items() if field == _SHARED + name)
    if site := _first_seen(context.origin(dag), uses, variation):
        drift, location, expression = variation.seen[site]
        yield Difference(drift, location, dag.dag_id, None, SHARED_VALUE, expression)


def printed_addresses(context: ProbeContext) -> Iterator[Difference]:
    """Yield the arguments whose text holds an object's address, as `f"{function}"` does."""
    for dag in context.dags:
        for task in dag.tasks:
            origin = context.origin(task)
            for name, value in origin.arguments.items():
                if type(value) is str and " at 0x" in value and name in origin.written:
                    written = origin.follow(origin.written[name])
                    if " at 0x" not in written.source.text and _PRINTED_OBJECT.search(value):
                        location = written.location
                        yield Difference(Drift.ADDRESS, location, dag.dag_id, task.task_id, name)


def _has_literal_start(dag: Any, context: ProbeContext) -> bool:
    if not (dag.start_date or dag.default_args.get("start_date")):
        return True
    origin = context.origin(dag)
    written = _written(origin, "start_date")
    match written and origin.follow(written).node:
        case ast.Constant() | ast.Call(args=[ast.Constant(), ast.Constant(), ast.Constant(), *_]):
            return True
        case _:
            return False


def _changes(
    before: dict[str, dict[str, str]] | None, after: dict[str, dict[str, str]]
) -> Iterator[tuple[str, str]]:
    if before is None:
        yield "", "dag_id"
        return
    if before.keys() > after.keys():
        yield "", "task_id"
    for task_id, fields in after.items():
        if task_id not in before:
            yield task_id, "task_id"
            continue
        for name in sorted({*fields, *before[task_id]}.difference(_DERIVED)):
            follows_from_ids = name == "downstream_task_ids" and before.keys() != after.keys()
            if fields.get(name) != before[task_id].get(name) and not follows_from_ids:
                yield task_id, name


def _written(origin: Origin, field: str) -> Written | None:
    outer, _, key = field.partition(".")
    written = origin.written.get(_ARGUMENT_OF.get(outer, outer))
    if not written and field == "start_date" and "default_args" in origin.written:
        return _written(origin, "default_args.start_date")
    return origin.entries(written).get(key, written) if written and key else written


def _cause(origin: Origin, field: str, variation: Variation) -> Site | None:
    """Return the suspect expression that is nearest to a field's value."""
    own = _written(origin, field)
    is_call_input = field in ("op_args", "op_kwargs") or field.endswith("expand_input")
    inputs = [w for name, w in origin.written.items() if name not in ("python_callable", "dag")]
    if site := _first_seen(origin, [own] if own else inputs * is_call_input, variation):
        return site
    if field in _STRUCTURE or is_call_input or (own and not isinstance(own.node, ast.Constant)):
        # The value went through a loop, a condition or an object. Blame what nothing else explains.
        wanted = [Drift.SET_ORDER] if field == "downstream_task_ids" else []
        ranks = [*wanted, Drift.CHANCE, Drift.CLOCK, Drift.SET_ORDER]
        return min(variation.seen, key=lambda s: ranks.index(variation.seen[s][0]), default=None)
    return None


def _first_seen(origin: Origin, starts: Iterable[Written], variation: Variation) -> Site | None:
    pending: list[tuple[Source, ast.AST]] = [(written.source, written.node) for written in starts]
    visited: set[ast.AST] = set()
    found: list[Site] = []
    for source, root in pending:
        for node in ast.walk(root) if root not in visited else ():
            visited.add(node)
            if not isinstance(node, ast.expr):
                continue
            if (site := (source.path, node.lineno, node.col_offset)) in variation.seen:
                found.append(site)
            pending.extend(origin.sources_of(Written(source, node)))
    return min(found, key=lambda site: variation.seen[site][0] is Drift.SET_ORDER, default=None)
