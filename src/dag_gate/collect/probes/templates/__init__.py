"""Facts about templates. Each one is parsed by the DAG's own Jinja environment and then tried,
branch by branch, on a sample of the context that a worker builds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.callables import Function
from dag_gate.collect.probes.templates.fields import FieldReader
from dag_gate.collect.probes.templates.intervals import plain_interval
from dag_gate.collect.probes.templates.labels import read_label
from dag_gate.collect.probes.templates.notes import Notes
from dag_gate.collect.probes.templates.parse_time import used_while_parsing
from dag_gate.collect.probes.templates.samples import Sample, public
from dag_gate.collect.probes.templates.texts import Literals
from dag_gate.collect.probes.templates.unrendered import read_unrendered
from dag_gate.model.templates import (
    DagTemplate,
    Fault,
    InvalidParam,
    Runs,
    TaskTemplate,
    TemplateFault,
)
from dag_gate.spelling import closest

_EXACT = ("ds", "ts", "logical_date", "data_interval", "macros", "var")
_TYPED = ("run_id", "ti", "task_instance", "task_instance_key_str", "dag_run")
_IN_CALLBACKS = ("exception", "reason")


def warm_up() -> None:
    """Build what every file needs."""
    _samples()
    airflow.sample_context(dated=False)
    airflow.plain_environment().parse("{{ ds }}")


def probe_task(operator: Any, context: ProbeContext) -> TaskTemplate:
    """Return the facts about a task's templates."""
    dag = operator.dag
    own_params = airflow.params_added_by(operator)
    facts: dict[str, Any] = {
        "params": None if airflow.expands_params(operator) else tuple(own_params),
        "invalid_params": tuple(_invalid_params(operator, own_params, context)),
        "undated_trigger": airflow.undated_trigger(operator),
    }
    if airflow.renders_its_own_way(operator):
        return TaskTemplate(**facts)
    reader = _reader(operator, dag, context)
    arguments = list(airflow.arguments(operator))
    if task_calls.is_mapped(operator):
        for name, value in arguments:
            if name in operator.template_fields:
                reader.read_field((name,), value)
    else:
        _read_fields(reader)
    _read_result(reader, dict(arguments))
    read_unrendered(reader, arguments)
    interval = plain_interval(reader.templates.printed)
    # What follows is rendered after the task has run, when its pulls are another matter.
    pulls = list(reader.notes.pulls)
    if label := operator.map_index_template:
        read_label(reader, label, dict(arguments))
    _read_notifiers(reader)
    reader.notes.pulls = pulls
    return reader.notes.frozen(plain_interval=interval, **facts)


def probe_dag(dag: Any, context: ProbeContext) -> DagTemplate:
    """Return the facts that all of a DAG's templates share."""
    always = airflow.sample_context(dated=False)
    runs = airflow.runs_of(dag)
    notes = Notes()
    if airflow.notifiers(dag):
        reader = _reader(dag, dag, context)
        _read_notifiers(reader)
        notes = reader.notes
    if dag is context.dags[0]:
        notes.unrendered += used_while_parsing(context)
    # Airflow itself checks the params of a DAG that has a schedule.
    unchecked = list(dag.params) if runs is Runs.MANUAL else []
    return DagTemplate(
        runs=runs,
        has_empty_intervals=airflow.has_empty_intervals(dag),
        context_keys=tuple(always),
        dated_keys=tuple(key for key in airflow.sample_context() if key not in always),
        macros=tuple(public(dir(airflow.MACROS))),
        params=tuple(dag.params),
        invalid_params=tuple(_invalid_params(dag, unchecked, context)),
        outside_tasks=replace(notes.frozen(), pulls=()),
    )


@cache
def _samples() -> dict[str, Sample | None]:
    samples: dict[str, Sample | None] = dict.fromkeys(airflow.OCCASIONAL_KEYS)
    for key, value in airflow.sample_context().items():
        is_exact = key.startswith(_EXACT)
        samples[key] = Sample(value, is_exact) if is_exact or key in _TYPED else None
    return samples


def _reader(owner: Any, dag: Any, context: ProbeContext) -> FieldReader:
    is_plain_task = owner is not dag and not task_calls.is_mapped(owner)
    samples = _samples() | {
        "dag": Sample(dag, is_exact=False),
        "task": Sample(owner, is_exact=False) if is_plain_task else None,
    }
    params: dict[str, Any] = {}
    if airflow.runs_of(dag) is not Runs.MANUAL and not airflow.expands_params(owner):
        params = airflow.param_defaults(dag) | airflow.param_defaults(owner)
    samples["params"] = Sample(params, is_exact=False)
    return FieldReader(owner, dag, context, Literals(owner, context), Notes(), samples, params)


def _read_fields(reader: FieldReader) -> None:
    operator = reader.owner
    origin = reader.context.origin(operator)
    for name in operator.template_fields:
        if hasattr(operator, name):
            reader.read_field((name,), getattr(operator, name), origin.unresolved.get(name))
        else:
            location = reader.literals.text(name, ()).locate(0)
            nearest = closest(name, public(dir(operator)))
            fault = TemplateFault(Fault.NO_FIELD, location, name, type(operator).__name__, nearest)
            reader.notes.faults.append(fault)


def _read_result(reader: FieldReader, arguments: dict[str, Any]) -> None:
    """Read what a `@task.bash` function returns. Its arguments join the context."""
    field = airflow.rendered_result(reader.owner)
    target = airflow.task_function(reader.owner, arguments)
    if field and (function := Function.find(target)):
        given = dict.fromkeys(function.function.__code__.co_varnames)
        given = {name: None for name in given if name in (arguments.get("op_kwargs") or ())}
        late = replace(reader, samples={**reader.samples, **given})
        late.templates = reader.templates
        for text in function.returned(reader.literals, field):
            late.read_text(text, has_unknown_names=task_calls.is_mapped(reader.owner))


def _read_notifiers(reader: FieldReader) -> None:
    for argument, notifier in airflow.notifiers(reader.owner):
        if not airflow.renders_its_own_way(notifier):
            added = dict.fromkeys((*_IN_CALLBACKS, "task", *notifier.template_fields))
            own = replace(reader, owner=notifier, samples={**reader.samples, **added})
            for name in notifier.template_fields:
                own.read_field((argument, name), getattr(notifier, name, None))


def _invalid_params(owner: Any, names: list[str], context: ProbeContext) -> Iterator[InvalidParam]:
    for name in names:
        if error := airflow.param_error(owner, name):
            location = Literals(owner, context).text(name, ("params",)).locate(0)
            is_blank = airflow.param_defaults(owner)[name] in (None, "", [], {})
            yield InvalidParam(location, name, error, is_blank)
