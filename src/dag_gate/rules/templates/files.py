"""Template files."""

from collections.abc import Iterator
from pathlib import PurePath

from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import MissingFile
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import each, suggest


@rule("template-file-missing", Severity.ERROR)
def template_file_missing(dag: Dag) -> Iterator[Problem]:
    """A task names a template file that Airflow will not find.

    Any string in a template field that ends in one of the operator's extensions, such as `.sql` or
    `.sh`, is taken for a file in the DAG's folder or its `template_searchpath`, even a whole
    command. The rule is silent if an earlier task may write the file, or if a search folder lies
    outside the project.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="scripts/exprot.sh")
    ```

    ```bash wrong scripts/export.sh
    echo {{ ds }}
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="scripts/export.sh")
    ```

    ```bash right scripts/export.sh
    echo {{ ds }}
    ```
    """
    for file, task_id in each(dag, lambda facts: facts.missing_files):
        if not file.maybe_elsewhere:
            name = PurePath(file.name).name
            message = f"Airflow looks for a template file `{name}` and fails with TemplateNotFound."
            yield Problem(file.location, message, _file_fix(file), task_id)


def _file_fix(file: MissingFile) -> str:
    if "{{" in file.name and " " not in file.name.partition("{{")[0]:
        return "A file's name is not rendered. Choose the file with `{% include %}`."
    if " " in file.name or file.name.startswith(("/", "$", "~")):
        return (
            "If it is a command or a path, end it with a space or wrap it in `literal()`. "
            "If it is a template, name it from the DAG's folder."
        )
    if file.nearest and file.nearest.startswith(".."):
        return f"Add {str(PurePath(file.nearest).parent)!r}, in full, to `template_searchpath`."
    return suggest(file.nearest, "Add the file, or add its folder to `template_searchpath`.")


@rule("template-file-not-loaded", Severity.ERROR)
def template_file_not_loaded(dag: Dag) -> Iterator[Problem]:
    """The name of a script beside the DAG is run as if it were the command or the SQL.

    Airflow loads a file only if the string ends exactly in one of the operator's extensions. With
    another extension or a trailing space, the database gets the name as a statement, and bash looks
    for it in an empty temporary folder.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="scripts/export.sh ")
    ```

    ```bash wrong scripts/export.sh
    echo {{ ds }}
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="scripts/export.sh")
    ```

    ```bash right scripts/export.sh
    echo {{ ds }}
    ```
    """
    for file, task_id in each(dag, lambda facts: facts.file_names):
        message = f"Airflow does not load the file in {file.name!r}, and the task cannot find it."
        fix = (
            "Give only the file's name, ending in `.sql` or `.sh` with no space after it, "
            "or run a script by its full path."
        )
        yield Problem(file.location, message, fix, task_id)
