"""Results that Airflow refuses when the task ends."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Expansion, Output
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.registry import rule


def _types_of(output: Output) -> str:
    return " or ".join(sorted({shape.type for shape in output.shapes}))


def _mapped_over(dag: Dag) -> Iterator[tuple[Task, Expansion]]:
    for expansion in dag.dataflow.expansions:
        task = dag.tasks.get(expansion.task_id)
        # The results of a mapped task are gathered into a list, whatever each one is.
        if (
            task
            and not task.is_mapped
            and not task.in_mapped_group
            and not task.dataflow.outputs.repeats
        ):
            yield task, expansion


@rule("expand-over-unmappable", Severity.ERROR)
def expand_over_unmappable(dag: Dag) -> Iterator[Problem]:
    """A task is mapped over a result that is not a list or a dictionary.

    The producing task fails as it stores a string, a number, a set, a generator or None, and no
    instance of the mapped task runs. `expand_kwargs` needs a list of dictionaries.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("tills", schedule=None):

        @task
        def open_stores():
            return ",".join(["leeds", "york"])

        @task
        def reconcile(store):
            print(store)

        reconcile.expand(store=open_stores())
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("tills", schedule=None):

        @task
        def open_stores():
            return ["leeds", "york"]

        @task
        def reconcile(store):
            print(store)

        reconcile.expand(store=open_stores())
    ```
    """
    reported: set[Location] = set()
    for task, expansion in _mapped_over(dag):
        wanted = "a list of dictionaries" if expansion.as_kwargs else "a list or a dictionary"
        for location, given, fix in _unmappable(task, expansion):
            if location not in reported:
                reported.add(location)
                yield Problem(
                    location,
                    f"{expansion.mapped_id!r} is mapped over the result of {task.task_id!r}, which "
                    f"{given} and not {wanted}, so the run fails and no instance of it runs.",
                    fix,
                    task.task_id,
                )


def _unmappable(task: Task, expansion: Expansion) -> Iterator[tuple[Location, str, str]]:
    outputs = task.dataflow.outputs
    if not outputs.stores_result:
        yield task.location_of("do_xcom_push"), "is never stored", "Set `do_xcom_push=True`."
    elif outputs.returns_nothing and not outputs.returns:
        yield (
            task.dataflow.function or task.location,
            "is None",
            "Return a list; `yield` gives none.",
        )
    for output in outputs.reachable:
        if not output.shapes:
            continue
        elements = {shape.element_type for shape in output.shapes}
        if not any(shape.is_mappable for shape in output.shapes):
            fix = "Return a list here; an empty one skips the mapped task."
            yield output.location, f"is of type {_types_of(output)}", fix
        elif expansion.as_kwargs and all(shape.is_mapping for shape in output.shapes):
            yield output.location, "is one dictionary", "Return a list with one for each instance."
        elif expansion.as_kwargs and elements <= {"str", "int", "float", "list", "tuple"}:
            yield output.location, "holds other values", "Return dictionaries, or use `expand`."


@rule("xcom-unserializable", Severity.ERROR)
def xcom_unserializable(dag: Dag) -> Iterator[Problem]:
    """A task returns or pushes something that Airflow cannot store.

    The task does its work and then fails. Generators, dictionary views, paths, bytes, open files,
    connections and instances of plain classes cannot be stored. With a custom XCom backend in the
    Airflow settings, the rule says nothing.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("tables", schedule=None):

        @task
        def table_names():
            sizes = {"orders": 120, "returns": 8}
            return sizes.keys()

        table_names()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("tables", schedule=None):

        @task
        def table_names():
            sizes = {"orders": 120, "returns": 8}
            return list(sizes)

        table_names()
    ```
    """
    mapped_over = {task.task_id for task, _ in _mapped_over(dag)}
    for task in dag.tasks.values():
        outputs = task.dataflow.outputs
        is_stored = outputs.stores_result and not task.is_a("BaseBranchOperator", "BashOperator")
        returns = [
            output
            for output in (outputs.reachable if is_stored else ())
            if task.task_id not in mapped_over or any(it.is_mappable for it in output.shapes)
        ]
        for output in (*returns, *outputs.pushes):
            if output.shapes and all(shape.unstorable for shape in output.shapes):
                yield Problem(
                    output.location,
                    f"Airflow cannot store a value of type {output.shapes[0].unstorable} as an "
                    "XCom, so the task fails after doing its work.",
                    "Hand on plain data: strings, numbers, lists, dictionaries or a dataclass.",
                    task.task_id,
                )


@rule("multiple-outputs-not-dict", Severity.ERROR)
def multiple_outputs_not_dict(dag: Dag) -> Iterator[Problem]:
    """A task with `multiple_outputs` returns something other than a dictionary.

    Airflow fails the task with a TypeError. A `dict` return annotation turns the option on too.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("bounds", schedule=None):

        @task(multiple_outputs=True)
        def bounds():
            return 1, 9

        bounds()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("bounds", schedule=None):

        @task(multiple_outputs=True)
        def bounds():
            return {"low": 1, "high": 9}

        bounds()
    ```
    """
    for task in dag.tasks.values():
        outputs = task.dataflow.outputs
        is_unpacked = outputs.multiple_outputs and outputs.stores_result
        for output in outputs.reachable if is_unpacked else ():
            if output.shapes and not any(
                it.is_mapping or it.type == "None" for it in output.shapes
            ):
                yield Problem(
                    output.location,
                    f"The task has `multiple_outputs` but returns a value of type "
                    f"{_types_of(output)}, so it fails with a TypeError.",
                    "Return a dictionary, or set `multiple_outputs=False`.",
                    task.task_id,
                )
