"""Reads of an XCom that the producing task never stores."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from dag_gate.model.dags import Dag
from dag_gate.model.dataflow import RETURN_KEY, Usage
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.dataflow.links import Link, links_of, never_pushes, pushed_keys, returned_keys
from dag_gate.rules.registry import rule
from dag_gate.spelling import did_you_mean


def _missing_keys(dag: Dag) -> Iterator[tuple[Link, str]]:
    for link in links_of(dag):
        key = link.pull.key
        if key in (None, RETURN_KEY) or link.pull.in_callback:
            continue
        # A pull from several tasks is answered if any of them has the key.
        sources = [dag.tasks[it] for it in link.pull.task_ids or () if it in dag.tasks]
        if link.producer is sources[0] and all(never_pushes(it, key) for it in sources):
            yield link, key


def _is_inside_result(link: Link, key: str) -> bool:
    """Tell whether the key is, or may be, one of the dictionary that the producer returns."""
    outputs, keys = link.producer.dataflow.outputs, returned_keys(link.producer)
    if outputs.multiple_outputs or outputs.returns is None:
        return False
    return key in keys if keys is not None else not outputs.pushes


def _outcome(link: Link) -> str:
    fails = link.is_argument and not link.producer.dataflow.outputs.multiple_outputs
    return f"{link.consumer.task_id!r} " + ("fails with XComNotFound" if fails else "gets None")


@rule("xcom-unknown-key", Severity.ERROR)
def xcom_unknown_key(dag: Dag) -> Iterator[Problem]:
    """A task reads a key that the other task neither pushes nor returns.

    A pull of such a key gives None, and indexing the returned dictionary with it fails. The rule
    speaks only when all of the producing task's code could be read.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("suppliers", schedule=None):

        @task
        def load(ti=None):
            ti.xcom_push(key="rejected_rows", value=1)

        @task
        def audit(ti=None):
            print(ti.xcom_pull(task_ids="load", key="rejected_count"))

        load() >> audit()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("suppliers", schedule=None):

        @task
        def load(ti=None):
            ti.xcom_push(key="rejected_rows", value=1)

        @task
        def audit(ti=None):
            print(ti.xcom_pull(task_ids="load", key="rejected_rows"))

        load() >> audit()
    ```
    """
    for link, key in _missing_keys(dag):
        if not _is_inside_result(link, key):
            known = pushed_keys(link.producer) or ()
            yield Problem(
                link.pull.location,
                f"{link.producer.task_id!r} never pushes the key {key!r}, so {_outcome(link)}.",
                did_you_mean(key, known, "Push it, or leave out the key to get the task's result."),
                link.consumer.task_id,
            )
    for link in links_of(dag):
        shapes = link.shapes
        if not shapes or link.gathers or any(shape.keys is None for shape in shapes):
            continue
        keys = {key for shape in shapes for key in shape.keys or ()}
        for use in link.uses:
            if use.usage is Usage.KEY and use.name not in keys and keys:
                yield Problem(
                    use.location,
                    f"The dictionary from {link.producer.task_id!r} has no key {use.name!r}, "
                    f"so {link.consumer.task_id!r} fails.",
                    did_you_mean(use.name, keys, f"Its keys are {', '.join(sorted(keys))}."),
                    link.consumer.task_id,
                )


@rule("xcom-key-without-multiple-outputs", Severity.ERROR)
def xcom_key_without_multiple_outputs(dag: Dag) -> Iterator[Problem]:
    """One key of a task's result is asked for, but the result is stored as a whole.

    `result["key"]` in a DAG's body asks for a separate XCom of that name. Airflow makes those only
    with `multiple_outputs=True`, which a `dict` return annotation also turns on.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("payroll", schedule=None):

        @task
        def close_period():
            return {"period": "2025-01", "employees": 214}

        @task
        def pay(employees):
            print(employees)

        pay(close_period()["employees"])
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("payroll", schedule=None):

        @task(multiple_outputs=True)
        def close_period():
            return {"period": "2025-01", "employees": 214}

        @task
        def pay(employees):
            print(employees)

        pay(close_period()["employees"])
    ```
    """
    for link, key in _missing_keys(dag):
        if _is_inside_result(link, key):
            producer = link.producer.task_id
            yield Problem(
                link.pull.location,
                f"{producer!r} stores its result as one value and not by key, so {_outcome(link)}.",
                f"Set `multiple_outputs=True` on {producer!r}, or pass its whole result.",
                link.consumer.task_id,
            )


@rule("xcom-never-pushed", Severity.ERROR)
def xcom_never_pushed(dag: Dag) -> Iterator[Problem]:
    """A task uses the result of a task that has none.

    The producer returns nothing or has `do_xcom_push=False`, so the reader gets None. Passing such
    a result only to order two tasks is fine.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("totals", schedule=None):

        @task
        def extract():
            rows = [3, 4]
            print(rows)

        @task
        def total(rows):
            return sum(rows)

        total(extract())
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("totals", schedule=None):

        @task
        def extract():
            rows = [3, 4]
            return rows

        @task
        def total(rows):
            return sum(rows)

        total(extract())
    ```
    """
    mapped_over = {expansion.task_id for expansion in dag.dataflow.expansions}
    for link in links_of(dag):
        producer, pull = link.producer.task_id, link.pull
        is_used = not link.is_argument or any(use.usage is not Usage.TEST for use in link.uses)
        if link.producer.is_a("EmptyOperator") and not link.is_argument:
            is_used = _relies_on(link)  # a sweep of all upstream tasks expects None from it
        is_one_of_many = len(pull.task_ids or ()) > 1 or pull.in_callback
        if not is_used or is_one_of_many or producer in mapped_over:
            continue
        if cause := _why_absent(link):
            yield Problem(
                pull.location,
                f"{producer!r} {cause[0]}, so {link.consumer.task_id!r} gets None for its result.",
                cause[1],
                link.consumer.task_id,
            )


def _relies_on(link: Link) -> bool:
    return any(use.usage not in (Usage.TEST, Usage.OTHER) for use in link.uses)


def _why_absent(link: Link) -> tuple[str, str] | None:
    """Return why the producer has no result, and the fix."""
    producer, key = link.producer, link.pull.key
    outputs = producer.dataflow.outputs
    if key is None or any(fnmatchcase(key, push.key) for push in outputs.pushes):
        return None
    is_unpacked = (
        outputs.multiple_outputs and outputs.all_pushes_known and not never_pushes(producer, key)
    )
    if not outputs.stores_result and (key == RETURN_KEY or is_unpacked):
        return "has `do_xcom_push=False`", f"Set `do_xcom_push=True` on {producer.task_id!r}."
    if key != RETURN_KEY or not outputs.returns_nothing:
        return None
    if outputs.pushes:
        return "returns nothing", f"Return the value, or ask for `key={outputs.pushes[0].key!r}`."
    if producer.is_a("BaseSensorOperator"):
        return "is a sensor", "Return `PokeReturnValue(True, xcom_value=...)` from it."
    return "returns nothing", f"Return the value from {producer.task_id!r}."
