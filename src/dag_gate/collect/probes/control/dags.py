"""The control facts of a DAG."""

import json
from typing import Any

from airflow.sdk import Param

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.assets import asset_keyword, idle_assets, schedule_assets
from dag_gate.collect.probes.control.defaults import forgotten_defaults, unused_defaults
from dag_gate.collect.probes.control.schedules import Schedule
from dag_gate.collect.probes.control.settings import seconds, zero_limits
from dag_gate.collect.probes.control.wiring import wiring_slips
from dag_gate.model.control import DagControl, Parameter


def probe_dag(dag: Any, context: ProbeContext) -> DagControl:
    """Record a DAG's schedule, limits and settings."""
    schedule = Schedule(dag)
    run_types = dag.allowed_run_types
    assets = schedule_assets(dag, context)
    made = context.constructions.of(dag)
    return DagControl(
        started_by=schedule.started_by,
        clock=schedule.clock,
        crons=schedule.crons,
        never_fires=schedule.never_fires,
        ends_before_start=schedule.ends_before_start,
        assets=assets,
        asset_keyword=asset_keyword(dag, context) if assets else None,
        idle_assets=idle_assets(dag, context),
        accepts_triggers=not run_types or "operator_triggered" in run_types,
        params={name: _parameter(dag.params.get_param(name)) for name in dag.params},
        dagrun_timeout=seconds(dag.dagrun_timeout),
        max_active_runs=dag.max_active_runs,
        zero_limits=zero_limits(dag, "max_active_runs", "max_active_tasks"),
        unused_defaults=unused_defaults(dag, context),
        forgotten_defaults=forgotten_defaults(dag, context),
        wiring_slips=wiring_slips(dag, context),
        has_sla_callback=bool(dag.sla_miss_callback),
        omits_schedule=schedule.started_by == "hand" and "schedule" not in made.arguments,
        nicknames=(dag.dag_display_name, getattr(made.function, "__name__", dag.dag_id)),
        tags=tuple(sorted(map(str, dag.tags))),
        has_docs=bool(str(dag.doc_md or dag.description or "").strip()),
    )


def _parameter(param: Any) -> Parameter:
    schema = json.loads(json.dumps(param.schema, default=str, skipkeys=True))
    # Airflow has no public name for the mark of a missing default.
    return Parameter(schema, has_default=param.value is not Param().value)
