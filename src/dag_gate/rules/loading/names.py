"""Mistakes inside functions, which importing the file does not run."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.loading import Flaw, Lint
from dag_gate.rules.loading.airflow2 import is_about
from dag_gate.rules.registry import rule


def _lints(file: DagFile, flaw: Flaw) -> Iterator[Lint]:
    failed_at = {failure.location for failure in file.loading.failures}
    return (t for t in file.loading.lints if t.flaw is flaw and t.location not in failed_at)


@rule("callable-undefined-name", Severity.ERROR)
def callable_undefined_name(file: DagFile) -> Iterator[Problem]:
    """A function uses a name that nothing defines or imports.

    The file imports, and the task raises `NameError` when it gets to that line. Helper modules
    that the file uses are covered too.

    ```python wrong
    from airflow.sdk import DAG, task

    @task
    def payload():
        return json.dumps({"open": 14})

    with DAG("digest"):
        payload()
    ```

    ```python right
    import json

    from airflow.sdk import DAG, task

    @task
    def payload():
        return json.dumps({"open": 14})

    with DAG("digest"):
        payload()
    ```
    """
    seen = {f.message.partition("'")[2].partition("'")[0] for f in file.loading.failures}
    for lint in _lints(file, Flaw.UNDEFINED_NAME):
        if lint.subject not in seen:
            seen.add(lint.subject)
            yield Problem(
                lint.location,
                f"`{lint.subject}` has no value here, so `{lint.function}` raises NameError.",
                f"Import or define `{lint.subject}`, or make it a parameter.",
            )


@rule("callable-bad-format", Severity.ERROR)
def callable_bad_format(file: DagFile) -> Iterator[Problem]:
    """A function formats a string with values that do not fit its placeholders.

    The task raises an exception when it gets to that line.

    ```python wrong
    from airflow.sdk import DAG, task

    @task
    def path():
        return "{folder}/{name}.csv".format(folder="exports")

    with DAG("export"):
        path()
    ```

    ```python right
    from airflow.sdk import DAG, task

    @task
    def path():
        return "{folder}/{name}.csv".format(folder="exports", name="orders")

    with DAG("export"):
        path()
    ```
    """
    for lint in _lints(file, Flaw.BAD_FORMAT):
        yield Problem(
            lint.location,
            f"{lint.message}, so `{lint.function}` raises an exception.",
            "Give each placeholder one value, and double any { } or % that is meant as text.",
        )


@rule("callable-import-error", Severity.ERROR)
def callable_import_error(file: DagFile) -> Iterator[Problem]:
    """A function imports something that Airflow or your own package does not have.

    The file imports, and the task raises `ImportError`. Other libraries are not judged, since a
    worker may have more of them than this machine.

    ```python wrong
    from airflow.sdk import DAG, task

    @task
    def bucket():
        from airflow.sdk import Variables

        return Variables.get("bucket")

    with DAG("export"):
        bucket()
    ```

    ```python right
    from airflow.sdk import DAG, task

    @task
    def bucket():
        from airflow.sdk import Variable

        return Variable.get("bucket")

    with DAG("export"):
        bucket()
    ```
    """
    failed_at = {failure.location for failure in file.loading.failures}
    for broken in file.loading.broken_imports:
        is_removed = any(is_about(lint, broken.name) for lint in _lints(file, Flaw.REMOVED))
        if not is_removed and broken.location not in failed_at:
            yield Problem(
                broken.location,
                f"There is no `{broken.name}`, so the task that runs this raises ImportError.",
                "Correct the name of the module, or of what is imported from it.",
            )
