"""Secrets in plain text."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule


@rule("plaintext-secret", Severity.ERROR)
def plaintext_secret(file: DagFile) -> Iterator[Problem]:
    """A password, key or token is written in a DAG file, or in a module or template that it uses.

    Anyone who can read the repository, Airflow's code view or its database has it. The rule knows
    secrets by their name, by their place in a URL, a header or a command, and by the shape of
    well-known tokens. It leaves alone placeholders, templates, the names of secrets, and the
    default passwords of local containers. No report repeats the secret.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="pg_dump crm", env={"PGPASSWORD": "Otter-4417"})
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        password = "{{ conn.crm.password }}"
        BashOperator(task_id="export", bash_command="pg_dump crm", env={"PGPASSWORD": password})
    ```
    """
    for secret in file.secrets:
        yield Problem(
            secret.location,
            f"A secret is written in plain text: {secret.description}. "
            "Anyone who can read the repository or the code view has it.",
            "Replace the secret, and read the new one from a Connection or a Variable at run time, "
            "as in `{{ conn.my_db.password }}`.",
        )
