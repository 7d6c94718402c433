"""Adapt the scheduler's view of a DAG to a test's doubles and to `only`."""

from typing import Any

from airflow.models.dagrun import DagRun
from airflow.utils.state import TaskInstanceState
from sqlalchemy.orm import Session

from dag_gate._airflow.running.doubles import Cast


def stage(run: DagRun, cast: Cast, session: Session) -> Any:
    """Return the DAG to schedule, with the tasks that need not run already settled."""
    dag: Any = run.get_dag()
    if cast.chosen is not None:
        wanted = cast.chosen | cast.replaced
        dag = dag.partial_subset(wanted, include_upstream=True)
        # A task between two wanted ones must still pass on their order and their failures.
        live = wanted.union(*(dag.task_dict[name].get_flat_relative_ids() for name in wanted))
        for ti in run.get_task_instances(session=session):
            if ti.task_id not in live:
                ti.state = TaskInstanceState.SUCCESS
    for task in dag.tasks:
        if task.task_id in cast.replaced or cast.is_stand_in(task.task_id):
            # The scheduler would finish an empty task, or start a trigger, without any worker.
            task._is_empty = task.start_from_trigger = False
    return dag
