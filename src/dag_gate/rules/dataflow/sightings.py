"""The sightings of a whole DAG."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.dataflow import Sight, Sighting


def sighted(dag: Dag, sight: Sight) -> Iterator[tuple[str | None, Sighting]]:
    """Yield each sighting of a kind once, with the id of the first task whose code it is in."""
    first: dict[Sighting, str | None] = {}
    for task in dag.tasks.values():
        for sighting in task.dataflow.sighted(sight):
            first.setdefault(sighting, task.task_id)
    for sighting in dag.dataflow.outside_tasks.sighted(sight):
        first.setdefault(sighting, None)
    return ((task_id, sighting) for sighting, task_id in first.items())
