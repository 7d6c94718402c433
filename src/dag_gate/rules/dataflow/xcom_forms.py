"""Values that arrive in another form than the code expects."""

from collections.abc import Iterator, Sequence

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Shape, Sight, TextArgument, Usage, Use
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.dataflow.links import Link, links_of
from dag_gate.rules.dataflow.sightings import sighted
from dag_gate.rules.registry import rule

_TYPES: dict[str, type] = {
    it.__name__: it for it in (str, int, float, bool, list, tuple, set, dict)
}
_NUMBERS = {"int", "float", "bool"}
_COLLECTIONS = {"list", "tuple", "set", "dict"}
_MEANT_FOR_DATA = (Usage.ITERATION, Usage.MULTIPLE)
_FAILS_FOR = {
    Usage.KEY: _NUMBERS | {"str", "list", "tuple", "set"},
    Usage.INDEX: _NUMBERS | {"set", "dict"},  # storing a dictionary turns its keys into strings
    Usage.ITERATION: _NUMBERS,
    Usage.LENGTH: _NUMBERS,
    Usage.ARITHMETIC: {"str", "dict", "set"},
    Usage.MULTIPLE: {"dict", "set"},
    Usage.JSON: _NUMBERS | _COLLECTIONS,
}
_DEEDS = {
    Usage.KEY: "looks up the key {name!r} in it",
    Usage.INDEX: "indexes it with a number",
    Usage.ATTRIBUTE: "uses `.{name}`",
    Usage.ITERATION: "loops over it",
    Usage.LENGTH: "takes its length",
    Usage.ARITHMETIC: "treats it as a number",
    Usage.MULTIPLE: "multiplies it",
    Usage.JSON: "parses it as JSON",
    Usage.TEST: 'tests it, and the text "False" is true',
}


def _fails(use: Use, type_name: str) -> bool:
    if use.usage is Usage.ATTRIBUTE:
        return type_name in _TYPES and not hasattr(_TYPES[type_name], use.name)
    return type_name in _FAILS_FOR.get(use.usage, ())


def _deed(use: Use) -> str:
    return _DEEDS[use.usage].format(name=use.name)


@rule("xcom-stringified", Severity.ERROR)
def xcom_stringified(dag: Dag) -> Iterator[Problem]:
    """A template hands a callable text, which it treats as a list, a dictionary or a number.

    Templates render to text unless the DAG has `render_template_as_native_obj=True`. A loop over
    such an argument runs once for each character, and often does not even fail. A Variable is
    text too, unless it is read with `deserialize_json=True`.

    ```python wrong
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG


    def order(skus):
        return [f"PO-{sku}" for sku in skus]


    with DAG("reorder", schedule=None):
        find = PythonOperator(task_id="find", python_callable=lambda: ["BOLT-10", "NUT-08"])
        skus = "{{ ti.xcom_pull(task_ids='find') }}"
        find >> PythonOperator(task_id="order", python_callable=order, op_kwargs={"skus": skus})
    ```

    ```python right
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG


    def order(skus):
        return [f"PO-{sku}" for sku in skus]


    with DAG("reorder", schedule=None):
        find = PythonOperator(task_id="find", python_callable=lambda: ["BOLT-10", "NUT-08"])
        skus = find.output
        find >> PythonOperator(task_id="order", python_callable=order, op_kwargs={"skus": skus})
    ```
    """
    links = {(it.consumer.task_id, it.pull.fills): it for it in links_of(dag) if it.pull.fills}
    for task in dag.tasks.values():
        for argument in task.dataflow.text_arguments:
            link = links.get((task.task_id, argument.place))
            if use := next((it for it in argument.uses if _mistakes(it, argument, link)), None):
                better = f"the `.output` of {link.producer.task_id!r}" if link else "the value"
                yield Problem(
                    link.pull.location if link else _location_of(argument, task),
                    f"This template gives text, but the task's code {_deed(use)}.",
                    f"Pass {better} itself, convert the text in the task, "
                    "or set `render_template_as_native_obj=True` on the DAG.",
                    task.task_id,
                )
    for task_id, seen in sighted(dag, Sight.INDEXED_TEXT):
        message = f"This value is text, so looking up {seen.subject!r} fails with a TypeError."
        fix = "Parse it first. For a Variable, pass `deserialize_json=True`."
        yield Problem(seen.location, message, fix, task_id)


def _location_of(argument: TextArgument, task: Task) -> Location:
    return task.argument_locations.get(argument.place[-1]) or task.location_of(argument.place[0])


def _mistakes(use: Use, argument: TextArgument, link: Link | None) -> bool:
    """Tell whether a use is meant for the value that the text was rendered from."""
    if _fails(use, "str"):
        return True
    shapes = [Shape(argument.param_type)] if argument.param_type else []
    if link:
        is_list = link.gathers or len(link.pull.task_ids or ()) > 1
        shapes = [Shape("list")] if is_list else [it for it in link.shapes if it.type != "None"]
    types = {shape.type for shape in shapes}
    if not types:
        return (link is not None or argument.is_data) and use.usage in _MEANT_FOR_DATA
    if use.usage is Usage.MULTIPLE:
        return types <= _NUMBERS
    if use.usage is Usage.JSON:  # Python writes strings in single quotes, which JSON refuses
        return all(shape.keys or shape.element_type in ("str", "dict") for shape in shapes)
    if use.usage is Usage.TEST:
        return types == {"bool"}
    return use.usage in (Usage.ITERATION, Usage.INDEX, Usage.LENGTH) and types <= _COLLECTIONS


@rule("xcom-wrong-type", Severity.ERROR)
def xcom_wrong_type(dag: Dag) -> Iterator[Problem]:
    """A task does something with another's result that its type does not allow.

    The commonest case is a mapped task, whose reader gets the list of all its instances' results
    and not one of them. Also, a dictionary's keys come back as strings.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("stores", schedule=None):

        @task
        def count(store):
            return {"store": store, "rows": 3}

        @task
        def report(counts):
            print(counts["rows"])

        report(count.expand(store=["leeds", "york"]))
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("stores", schedule=None):

        @task
        def count(store):
            return {"store": store, "rows": 3}

        @task
        def report(counts):
            print(sum(one["rows"] for one in counts))

        report(count.expand(store=["leeds", "york"]))
    ```
    """
    for link in links_of(dag):
        producer = link.producer.task_id
        if link.gathers:
            # A pull, unlike an argument, gives the bare value when there is only one instance.
            uses = [it for it in link.uses if link.is_argument and _fails_for_many(it)]
            given, fix = (
                "the list of all its instances' results",
                "Loop over it, or map this task too.",
            )
        else:
            types = sorted({shape.type for shape in link.shapes} - {"None"})
            uses = [it for it in link.uses if types and all(_fails(it, name) for name in types)]
            given, fix = f"a value of type {' or '.join(types)}", f"Use what {producer!r} gives."
            if uses and uses[0].usage is Usage.INDEX and types == ["dict"]:
                fix = "Index it with a string: the keys of an XCom come back as strings."
        for use in uses[:1]:
            yield Problem(
                use.location,
                f"{producer!r} gives {given}, "
                f"so {link.consumer.task_id!r} fails when it {_deed(use)}.",
                fix,
                link.consumer.task_id,
            )


def _fails_for_many(use: Use) -> bool:
    if use.usage is Usage.ATTRIBUTE:
        return not hasattr(Sequence, use.name)
    return use.usage in (Usage.KEY, Usage.ARITHMETIC, Usage.MULTIPLE, Usage.JSON)
