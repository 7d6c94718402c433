"""Files whose import fails."""

import re
from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.loading import Cause, Failure
from dag_gate.rules.loading.airflow2 import removal_behind
from dag_gate.rules.registry import rule
from dag_gate.spelling import did_you_mean

_NO_DAG = "so Airflow loads none of the file's DAGs"
_PROVIDERS = re.compile(r"airflow\.providers(\.\w+)?")
_ENDINGS = {
    Cause.TIMEOUT: (
        f"The import is still running when its time is up, {_NO_DAG}.",
        "Move the slow or endless work into a task.",
    ),
    Cause.MEMORY: (
        f"The import takes more than {{}} of memory, which can end the DAG processor, {_NO_DAG}.",
        "Load the data in a task. If the file really needs this much, raise `parse-memory-mb`.",
    ),
    Cause.EXIT: (
        f"The file ends the process while it is imported ({{}}), {_NO_DAG}.",
        'Remove the exit, or put it under `if __name__ == "__main__":`.',
    ),
    Cause.CRASH: (
        f"The import crashes Python ({{}}), {_NO_DAG}.",
        "Move this call or import into a task, and repair the library that crashes.",
    ),
}
_FIXES = {
    r"No module named '\w+'": "Install it here, as it is in production. If it is your own module, "
    "add its folder to `import-roots` under [tool.dag-gate].",
    "^(ModuleNotFound|Import)Error": "Correct the import, or install the version of production.",
    "^SyntaxError": "Correct the syntax, or check with the version of Python that production has.",
    "^DuplicateTaskIdFound": "Give each task and task group of the DAG its own id.",
    "'list' and 'list'": "Join two lists of tasks with `cross_downstream` or `chain`.",
    "_TaskDecorator": "Call the `@task` function: only its result is a task.",
    "too many positional arguments|missing a required argument": "Pass the arguments that the "
    "function takes. To only set the order of two tasks, use `>>`.",
    "^FileNotFoundError": "Read the file inside a task, or add it to the project.",
    r"^KeyError: '[A-Z\d_]+'": "If production has this environment variable, "
    "set it under [tool.dag-gate.env].",
}


def failures(file: DagFile, *causes: Cause) -> Iterator[Failure]:
    """Yield a file's failures that have one of these causes."""
    return (failure for failure in file.loading.failures if failure.cause in causes)


def problem_at(failure: Failure, message: str, fix: str) -> Problem:
    """Return a problem at the line, task and DAG of a failure."""
    return Problem(failure.location, message, fix, failure.task_id, failure.dag_id)


@rule("import-error", Severity.ERROR)
def import_error(file: DagFile) -> Iterator[Problem]:
    """A DAG file raises an exception, hangs, exits or crashes when it is imported.

    Airflow shows an import error and schedules none of the file's DAGs. The finding is at the
    deepest line of your own code, which may be in a helper module.

    ```python wrong
    from airflow.providers.standard.operators.bashh import BashOperator
    from airflow.sdk import DAG

    with DAG("audit"):
        BashOperator(task_id="post", bash_command="echo posted")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("audit"):
        BashOperator(task_id="post", bash_command="echo posted")
    ```
    """
    for failure in failures(file, *_ENDINGS):
        message, fix = _ENDINGS[failure.cause]
        detail = f"exit code {failure.message or 0}" if failure.type else failure.message
        yield problem_at(failure, message.format(detail), fix)
    for failure in failures(file, Cause.EXCEPTION):
        if not removal_behind(failure, file):
            outcome = "rejects the DAG" if failure.dag_id else "loads none of the file's DAGs"
            error = f"{failure.type}: {failure.message}".rstrip(".: ")
            yield problem_at(failure, f"{error}. Airflow {outcome}.", _fix(failure))


def _fix(failure: Failure) -> str:
    package, _, name = failure.subject.rpartition(".")
    known = [alternative.rpartition(".")[2] for alternative in failure.alternatives]
    if suggestion := name and did_you_mean(name, set(known) - {name}):
        return suggestion
    # Some providers share a namespace, such as `apache`, which is no provider itself.
    is_provider = _PROVIDERS.fullmatch(package) and "get_provider_info" not in known
    if failure.type == "ModuleNotFoundError" and is_provider:
        return f"Install the provider of `{failure.subject}` here, as it is in production."
    if failure.library:
        return (
            f"The installed `{failure.library}` cannot be imported. "
            "Install what it needs, in the versions of production."
        )
    if failure.message.startswith("unexpected keyword"):
        return f"Remove `{name}`, or give it to what takes it."
    error = f"{failure.type}: {failure.message}"
    fixes = (fix for pattern, fix in _FIXES.items() if re.search(pattern, error))
    return next(fixes, "Change this line so that it does not raise.")


@rule("callable-called-not-passed", Severity.ERROR)
def callable_called_not_passed(file: DagFile) -> Iterator[Problem]:
    """An operator gets the result of a function, where it needs the function.

    The function runs at every parse, and the file does not load.

    ```python wrong
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG

    def notify():
        print("sent")

    with DAG("notices"):
        PythonOperator(task_id="notify", python_callable=notify())
    ```

    ```python right
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG

    def notify():
        print("sent")

    with DAG("notices"):
        PythonOperator(task_id="notify", python_callable=notify)
    ```
    """
    for failure in failures(file, Cause.CALLED_CALLABLE):
        yield problem_at(
            failure,
            f"`{failure.subject}` is called at every parse and not by the task, {_NO_DAG}.",
            f"Write `python_callable={failure.subject}`, and give its arguments in `op_kwargs`.",
        )
