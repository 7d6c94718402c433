"""The `map_index_template`, which is rendered with whatever the task has added to the context."""

import inspect
import re
from dataclasses import replace
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.probes.templates.fields import FieldReader

_STOCK_MODULES = ("airflow.providers.standard.", "airflow.sdk.")


def read_label(reader: FieldReader, label: str, arguments: dict[str, Any]) -> None:
    """Read the template, in which a name is defined if any of the project's code could set it."""
    context, operator = reader.context, reader.owner
    code = "\n".join(source.text for source in map(context.source, context.modules) if source)
    function = inspect.unwrap(airflow.task_function(operator, arguments))
    # Airflow copies `op_kwargs` into the context.
    parameters = getattr(getattr(function, "__code__", None), "co_varnames", ())
    added = (
        name
        for name in re.findall(r"\w+", label)
        if name in (*parameters, "templates_dict")
        or re.search(rf"""["']{name}["']|\b{name}=""", code)
    )
    library = airflow.library_classes(task_calls.class_of(operator), context.is_user_code)
    is_foreign = any(not it.__module__.startswith((*_STOCK_MODULES, "abc")) for it in library)
    has_computed_keys = re.search(r"(?:context(?:\(\))?|ctx)(?:\[[^\"']|\.update\()", code)
    late = replace(reader, samples={**dict.fromkeys(added), **reader.samples, "task": None})
    text = reader.literals.text(label, ("map_index_template",))
    late.read_text(text, has_unknown_names=is_foreign or bool(has_computed_keys))
