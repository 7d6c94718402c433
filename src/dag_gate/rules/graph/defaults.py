"""Settings that have no effect."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.registry import rule


@rule("default-args-ignored", Severity.WARNING)
def default_args_ignored(dag: Dag) -> Iterator[Problem]:
    """A setting in `default_args` has no effect.

    Airflow hands `default_args` to operators, and silently drops each key that they do not take:
    a setting of the DAG itself, or a misspelt one. A dictionary that is never passed to the DAG
    does nothing at all. Keys of your own are left alone.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stock", default_args={"retires": 2, "max_active_runs": 1}):
        EmptyOperator(task_id="rebuild")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stock", default_args={"retries": 2}, max_active_runs=1):
        EmptyOperator(task_id="rebuild")
    ```
    """
    for unused in dag.control.unused_defaults:
        if unused.dag_argument:
            yield Problem(
                unused.location,
                f"{unused.key!r} is a setting of the DAG, and has no effect in default_args.",
                f"Pass {unused.dag_argument}=... to the DAG itself.",
            )
        elif unused.resembles:
            yield Problem(
                unused.location,
                f"No task takes {unused.key!r}, so Airflow drops it from default_args unnoticed.",
                f"Did you mean {unused.resembles!r}?",
            )
    if location := dag.control.forgotten_defaults:
        yield Problem(
            location,
            "These default arguments are never passed to the DAG, so no task gets them.",
            "Pass them to the DAG as default_args, or delete them.",
        )


@rule("setting-without-effect", Severity.WARNING)
def setting_without_effect(dag: Dag) -> Iterator[Problem]:
    """A setting only works together with another, which is missing.

    `retry_delay` needs `retries`, `email_on_failure` needs `email`, `catchup` needs a `schedule`,
    and a trigger's `allowed_states` and `failed_states` need `wait_for_completion`.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("stock"):
        BashOperator(task_id="fetch", bash_command="fetch-stock", retry_delay=600)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("stock"):
        BashOperator(task_id="fetch", bash_command="fetch-stock", retry_delay=600, retries=2)
    ```
    """
    if any(unused.resembles for unused in dag.control.unused_defaults):
        return  # The misspelt key is the mistake.
    is_misplaced = any(unused.dag_argument == "schedule" for unused in dag.control.unused_defaults)
    wants_runs = dag.catchup and "catchup" in dag.argument_locations
    if wants_runs and dag.control.omits_schedule and not is_misplaced:
        yield Problem(
            dag.location_of("catchup"),
            "Without a schedule, catchup does nothing: the DAG only runs when it is triggered.",
            'Set schedule, which was "@daily" by default in Airflow 2, or remove catchup.',
        )
    idle: dict[Location, Problem] = {}
    working: set[Location] = set()
    for task in dag.tasks.values():
        for settings, partner, is_missing, effect in _pairs(task):
            written = (name for name in settings if name in task.argument_locations)
            if not (setting := next(written, None)):
                continue
            location = task.location_of(setting)
            if is_missing and partner not in task.argument_locations:
                message = f"Without {partner}, {setting} does nothing: {effect}."
                idle[location] = Problem(location, message, f"Set {partner}, or remove {setting}.")
            else:
                working.add(location)
    # Defaults in a shared module may serve other DAGs.
    yield from (idle[at] for at in idle if at not in working and at.path == dag.location.path)


@rule("sla-ignored", Severity.WARNING)
def sla_ignored(dag: Dag) -> Iterator[Problem]:
    """A task has an `sla`, or a DAG an `sla_miss_callback`, which Airflow 3 accepts and ignores.

    Nobody is told when the work is late. Deadline alerts have taken their place.

    ```python wrong
    from datetime import timedelta

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("stock"):
        BashOperator(task_id="fetch", bash_command="fetch-stock", sla=timedelta(hours=1))
    ```

    ```python right
    from datetime import timedelta

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("stock", dagrun_timeout=timedelta(hours=1)):
        BashOperator(task_id="fetch", bash_command="fetch-stock")
    ```
    """
    places = {task.location_of("sla") for task in dag.tasks.values() if task.control.has_sla}
    if dag.control.has_sla_callback and not places:
        places = {dag.location_of("sla_miss_callback")}
    for location in places:
        yield Problem(
            location,
            "Airflow 3 ignores SLAs, so nobody is told when the work is late.",
            "Give the DAG a deadline=DeadlineAlert(...), or a timeout that fails the work.",
        )


def _pairs(task: Task) -> Iterator[tuple[tuple[str, ...], str, bool, str]]:
    """Yield settings, the partner that they need, whether it is missing, and the effect."""
    control = task.control
    retry_settings = ("retry_delay", "retry_exponential_backoff")
    yield retry_settings, "retries", not control.retries, "a failed task is not tried again"
    yield ("email_on_failure",), "email", control.mails_nobody, "nobody is told of a failure"
    for trigger in control.triggers[:1]:
        effect = "the task succeeds as soon as the other run is created"
        yield ("allowed_states", "failed_states"), "wait_for_completion", not trigger.waits, effect
