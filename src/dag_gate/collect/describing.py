"""Live DAGs and operators as models."""

from collections.abc import Iterator
from typing import Any

from dag_gate._airflow.schedules import describe_schedule
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes import control, dataflow, templates
from dag_gate.model.dags import Dag, Group, Task


def describe_dag(dag: Any, context: ProbeContext) -> Dag:
    """Return the model of a DAG that Airflow registered."""
    origin = context.origin(dag)
    tasks = {operator.task_id: _describe_task(operator, context) for operator in dag.tasks}
    return Dag(
        dag_id=str(dag.dag_id),
        location=origin.location,
        tasks=tasks,
        schedule=describe_schedule(context.serialized(dag)["dag"]["timetable"]),
        catchup=bool(dag.catchup),
        groups=tuple(_groups(dag.task_group)),
        argument_locations=origin.argument_locations,
        dataflow=dataflow.probe_dag(dag, context),
        templates=templates.probe_dag(dag, context),
        control=control.probe_dag(dag, context),
    )


def _describe_task(operator: Any, context: ProbeContext) -> Task:
    origin = context.origin(operator)
    kind: type = operator.operator_class if operator.is_mapped else operator.__class__
    return Task(
        task_id=operator.task_id,
        location=origin.location,
        operator=operator.operator_name,
        ancestry=tuple(_class_name(ancestor) for ancestor in kind.__mro__[:-1]),
        upstream=tuple(sorted(operator.upstream_task_ids)),
        downstream=tuple(sorted(operator.downstream_task_ids)),
        trigger_rule=getattr(operator.trigger_rule, "value", operator.trigger_rule),
        group=operator.task_group.group_id if operator.task_group else None,
        is_mapped=operator.is_mapped,
        in_mapped_group=operator.get_closest_mapped_task_group() is not None,
        is_setup=bool(operator.is_setup),
        is_teardown=bool(operator.is_teardown),
        argument_locations=origin.argument_locations,
        dataflow=dataflow.probe_task(operator, context),
        templates=templates.probe_task(operator, context),
        control=control.probe_task(operator, context),
    )


def _class_name(kind: type) -> str:
    # Airflow names a DAG file's module after a hash of its path: unusual_prefix_HASH_STEM.
    module = kind.__module__
    if module.startswith("unusual_prefix_"):
        module = module.split("_", 3)[3]
    return f"{module}.{kind.__name__}"


def _groups(parent: Any) -> Iterator[Group]:
    for child in parent.children.values():
        if hasattr(child, "children"):
            is_mapped = hasattr(child, "iter_mapped_dependencies")
            yield Group(child.group_id, child.label, parent.group_id, is_mapped)
            yield from _groups(child)
