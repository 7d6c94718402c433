"""Files that do not load."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule


@rule("import-error", Severity.ERROR)
def import_error(file: DagFile) -> Iterator[Problem]:
    """A DAG file raises an exception when it is imported."""
    for failure in file.loading.failures:
        yield Problem(failure.location, f"{failure.type}: {failure.message}", "Fix the error.")
