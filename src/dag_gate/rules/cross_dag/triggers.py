"""Triggers that the other DAG refuses."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from dag_gate.model.control import ConfValue, Parameter, Trigger
from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.names import Names
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.registry import rule


@rule("cross-dag-trigger-refused", Severity.ERROR)
def cross_dag_trigger_refused(project: Project) -> Iterator[Problem]:
    """A trigger's `conf` does not fit the params of the DAG that it starts.

    Airflow creates no run if a required param is missing or a value breaks its schema, or if the
    DAG's `allowed_run_types` leaves out triggers. A misspelt key leaves the param at its default.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Param

    with DAG("labels", params={"copies": Param(1, type="integer")}):
        EmptyOperator(task_id="print")

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start", trigger_dag_id="labels", conf={"copies": "2"})
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Param

    with DAG("labels", params={"copies": Param(1, type="integer")}):
        EmptyOperator(task_id="print")

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start", trigger_dag_id="labels", conf={"copies": 2})
    ```
    """
    links = Links(project)
    for dag, task, trigger, target in links.triggers():
        for location, message, fix in _refusals(task, trigger, target):
            problem = Problem(location, message, fix, task.task_id)
            yield links.between(dag.dag_id, [target.dag_id], problem)


def _refusals(task: Task, trigger: Trigger, target: Dag) -> Iterator[tuple[Location, str, str]]:
    fails = f"{task.task_id!r} fails in every run: {target.dag_id!r}"
    named_at = task.location_of("trigger_dag_id")
    if not target.control.accepts_triggers:
        message = f"{fails} does not allow runs that an operator triggers."
        yield named_at, message, 'Add "operator_triggered" to its allowed_run_types.'
    if trigger.conf is None:
        return
    params = target.control.params
    unset = [name for name in params if name not in trigger.conf]
    for key, entry in trigger.conf.items():
        if key in params:
            if demand := _broken_demand(entry, params[key]):
                hint = " A template gives text." if entry.kind == "text" else ""
                message = f"{fails} refuses this value of {key!r}.{hint}"
                yield entry.location, message, f"Pass a value that fits {demand}."
        elif meant := Names(unset).meant_by(key):
            unset.remove(meant[0])
            message = f"{target.dag_id!r} has no param {key!r}, so the value does not reach it."
            yield entry.location, message, f"Did you mean {meant[0]!r}?"
    for name in unset:
        if not params[name].has_default:
            message = f"{fails} requires the param {name!r}."
            yield task.argument_locations.get("conf", named_at), message, f"Add {name!r} to conf."


def _broken_demand(entry: ConfValue, param: Parameter) -> str | None:
    """Return the part of a param's schema that a value breaks."""
    if entry.kind == "text":
        types: Any = param.schema.get("type") or "string"
        return None if "string" in types else f"type={types!r}"
    # An object is merged with the param's default, and a secret has been replaced by stars.
    if entry.kind == "unknown" or isinstance(entry.value, dict) or "***" in str(entry.value):
        return None
    import jsonschema

    try:
        jsonschema.validate(entry.value, param.schema, format_checker=jsonschema.FormatChecker())
    except jsonschema.ValidationError as error:
        return f"{error.validator}={error.validator_value!r}"
    except jsonschema.SchemaError:
        return None
    return None


@rule("cross-dag-trigger-repeats-run", Severity.ERROR)
def cross_dag_trigger_repeats_run(dag: Dag) -> Iterator[Problem]:
    """A trigger asks for the same run again and again, and fails from the second time on.

    A DAG has one run for each run id and for each logical date. A constant one works once, one made
    of `ds` once a day, and the instances of a mapped trigger cannot share one.

    ```python wrong
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start", trigger_dag_id="labels", trigger_run_id="picked")
    ```

    ```python right
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start", trigger_dag_id="labels", trigger_run_id="{{ ts }}")
    ```
    """
    recurs = dag.control.started_by in ("clock", "assets")
    for task_id, task in dag.tasks.items():
        triggers = [
            each for each in task.control.triggers if each.dag_id and not each.tolerates_existing
        ]
        dated = [each.dag_id for each in triggers if each.passes_own_date]
        if recurs and (fixed := next((each.fixed[0] for each in triggers if each.fixed), None)):
            yield Problem(
                task.location_of(fixed),
                f"{fixed} is the same in every run, so {task_id!r} fails from its second run on: "
                "the other DAG already has that run.",
                "Build it from a template such as {{ run_id }} or {{ ts }}, or leave it out.",
                task_id,
            )
        elif (daily := next((each.daily[0] for each in triggers if each.daily), None)) and (
            _runs_twice_a_day(dag)
        ):
            yield Problem(
                task.location_of(daily),
                f"{daily} only changes from day to day, so {task_id!r} fails in all but the first "
                "run of a day: the other DAG already has that run.",
                "Build it from {{ ts }}.",
                task_id,
            )
        elif len(set(dated)) < len(dated):
            yield Problem(
                task.location_of("logical_date"),
                f"Every instance of {task_id!r} asks for the same logical date, so all but the "
                "first fail.",
                "Pass logical_date=None.",
                task_id,
            )


def _runs_twice_a_day(dag: Dag) -> bool:
    if not (clock := dag.control.clock):
        return False
    from dag_gate._airflow.run_dates import run_from, sample_runs

    dates = (run.logical_date for run in sample_runs(clock))
    pairs = ((date, run_from(clock, date + timedelta(seconds=1))) for date in dates)
    return any(later and later.logical_date.date() == date.date() for date, later in pairs)
