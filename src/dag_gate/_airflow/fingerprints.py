"""A serialized DAG, field by field, in the form that Airflow hashes to tell versions apart."""

import json
from collections.abc import Iterator
from typing import Any

from airflow.models.serialized_dag import SerializedDagModel

_MAPPED_OVER = ("expand_input", "op_kwargs_expand_input")


def stored_fields(serialized: dict[str, Any]) -> Iterator[tuple[str | None, str, str]]:
    """Yield the task's id (None for the DAG itself), the name and the text of each field."""
    model: Any = SerializedDagModel
    dag = dict(serialized["dag"])
    tasks = [task["__var"] for task in dag.pop("tasks")]
    for name, value in dag.pop("default_args", {}).get("__var", {}).items():
        dag[f"default_args.{name}"] = value
    for owner in (dag, *tasks):
        for name, value in {**owner.get("partial_kwargs", {}), **owner}.items():
            # The hash ignores the order of a list, but each mapped instance takes its own index.
            if name not in _MAPPED_OVER:
                value = model._sort_serialized_dag_dict(value)
            if name != "partial_kwargs":
                yield owner.get("task_id"), str(name), json.dumps(value, default=repr)
