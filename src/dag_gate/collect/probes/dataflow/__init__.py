"""Facts about what tasks' Python code does: callables, XComs and mapping."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.dataflow.arguments import argument_sightings
from dag_gate.collect.probes.dataflow.branches import branching_of
from dag_gate.collect.probes.dataflow.callbacks import read_callbacks
from dag_gate.collect.probes.dataflow.dag_body import optional_tasks, tested_outputs
from dag_gate.collect.probes.dataflow.isolation import isolation_sightings
from dag_gate.collect.probes.dataflow.outputs import lacks_verdict, outputs_of
from dag_gate.collect.probes.dataflow.reading import Reading
from dag_gate.collect.probes.dataflow.tasks import read_task
from dag_gate.collect.tracing.trace import Trace
from dag_gate.model.dataflow import DagDataflow, Sight, Sighting, TaskDataflow
from dag_gate.model.findings import Location
from dag_gate.spelling import closest


def probe_task(operator: Any, context: ProbeContext) -> TaskDataflow:
    """Read the code that a task runs."""
    reading = read_task(operator, context, decides=True)
    trace = reading.trace
    # What a task may hand on must not rest on constants, which can differ in production.
    whole = read_task(operator, context, decides=False) if trace.left_out_code else reading
    sightings = [*_sightings(trace), *isolation_sightings(reading), *_missing_verdict(whole)]
    sightings += argument_sightings(reading)
    return TaskDataflow(
        function=reading.location,
        outputs=outputs_of(reading, whole),
        pulls=tuple(dict.fromkeys(replace(it, uses=got.sure_uses) for it, got in trace.pulls)),
        references=reading.inputs.references(),
        text_arguments=reading.inputs.text_arguments(),
        context_reads=trace.reads_of("context"),
        param_reads=trace.reads_of("params"),
        conf_reads=trace.reads_of("dag_run.conf"),
        plain_interval=_plain_interval(trace),
        branching=branching_of(reading, whole),
        sightings=tuple(dict.fromkeys(sightings)),
    )


def probe_dag(dag: Any, context: ProbeContext) -> DagDataflow:
    """Read the DAG's own callbacks and the code that builds it."""
    trace = Trace(dag, None, context.origin(dag).location, context)
    read_callbacks(dag, trace)
    outside_tasks = TaskDataflow(
        context_reads=trace.reads_of("context"),
        param_reads=trace.reads_of("params"),
        conf_reads=trace.reads_of("dag_run.conf"),
        sightings=tuple(dict.fromkeys([*_sightings(trace), *tested_outputs(dag, context)])),
    )
    return DagDataflow(tuple(task_calls.expansions(dag)), outside_tasks, optional_tasks(context))


def _plain_interval(trace: Trace) -> Location | None:
    start, end = "data_interval_start", "data_interval_end"
    if not {start, end} <= trace.used - trace.shifted - trace.tested:
        return None
    return next((read.location for read in trace.reads_of("context") if read.key == start), None)


def _sightings(trace: Trace) -> Iterator[Sighting]:
    for sighting in trace.sightings:
        if sighting.sight is not Sight.NESTED_TASK or not trace.builds_dag:
            yield sighting
    for operator, location in () if trace.builds_dag else trace.idle_operators.items():
        yield Sighting(Sight.NESTED_TASK, location, operator.cls.__name__)
    parameters = {it.location for it in trace.sightings if it.sight is Sight.MISSING_PARAMETER}
    for read in trace.reads_of("context"):
        is_needed = read.if_missing == "raises" and not read.guarded
        is_known = read.key.partition(".")[0] in task_code.CONTEXT_KEYS
        if is_needed and not is_known and read.location not in parameters:
            like = closest(read.key, task_code.CONTEXT_KEYS | trace.context.entries.keys())
            yield Sighting(Sight.UNKNOWN_CONTEXT_KEY, read.location, read.key, like or "")


def _missing_verdict(reading: Reading) -> Iterator[Sighting]:
    if reading.location and lacks_verdict(reading):
        yield Sighting(Sight.NO_VERDICT, reading.location, reading.name)
