"""Secrets are found in every file of a DAG, and nothing that a check produces repeats them."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)

import pytest

from dag_gate.config import load_config

SECRET = "Walrus-Tango-4417"


def test_secrets_in_helpers_and_template_files(expect_marks):
    expect_marks(
        """
        import settings

        with DAG("d", default_args={"password": "Otter-91-lamp"}):  # expect: plaintext-secret
            Sql(task_id="a", sql="user.sql")
        """,
        {
            "settings.py": 'API_TOKEN = "9f8e7d6c5b4a3f2e1d0c"  # expect: plaintext-secret',
            "user.sql": "select 1;\ncreate user u password 'Heron-2291'; -- expect: plaintext-secret",
        },
    )


def test_secrets_that_are_passed_by_position(expect_marks):
    expect_marks(
        """
        def upload(user, password):
            print(user, len(password))

        with DAG("d"):
            PythonOperator(task_id="a", python_callable=upload, op_args=["etl", "Heron-2291-x"])  # expect: plaintext-secret
            PythonOperator(task_id="b", python_callable=upload, op_args=["Heron-2292-x", "{{ conn.a.password }}"])
            task(upload)("etl", "{{ conn.a.password }}")
            BashOperator(task_id="c", bash_command="psql postgresql://etl:otter7pass@db/x")  # expect: plaintext-secret

        upload("etl", "Heron-2293-x")  # expect: plaintext-secret
        """
    )


@pytest.mark.parametrize(
    "line",
    [
        f'BashOperator(task_id="a", bash_command="PGPASSWORD={SECRET} psql {{{{ ds }}")',
        f'BashOperator(task_id="a", bash_command="psql", password="{SECRET}")',
        f'BashOperator(task_id="a", bash_command="PGPASSWORD={SECRET} /opt/dump.sh")',
        f'password = "{SECRET}"; raise ValueError(password)',
        f'connect(auth=("me", "{SECRET}")',
        f'password = "{SECRET}',
        f'BashOperator(task_id="a", bash_command="PGPASSWORD={SECRET}{{{{ nope }}}} psql")',
    ],
)
def test_no_output_repeats_a_secret(checker, write_project, line):
    root = write_project(
        f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("d"):
            {line}
        """
    )

    result = checker.check(load_config(root))

    assert any("***" in finding.excerpt for finding in result.findings)
    assert SECRET not in repr((result.findings, result.project))
    cached = [file.read_bytes() for file in root.glob(".dag-gate/checks/*")]
    assert cached
    assert not any(SECRET.encode() in content for content in cached)


def test_a_token_that_calls_itself_fake_is_none(expect_marks):
    expect_marks(
        """
        DEMO_TOKEN = "dummy_session_token_0001"
        LIVE_TOKEN = "mock-9f8e7d6c5b4a3f2e1d0c"  # expect: plaintext-secret

        with DAG("d"):
            BashOperator(task_id="a", bash_command="true")
        """
    )


def test_a_password_that_is_joined_to_a_template(expect_marks):
    expect_marks(
        """
        with DAG("d"):
            BashOperator(task_id="a", bash_command="psql", env={"PGPASSWORD": "Heron-2291{{ ds }}"})  # expect: plaintext-secret
            BashOperator(task_id="b", bash_command="psql postgresql://etl:Otter-7731{{ ds }}@db/x")  # expect: plaintext-secret
            BashOperator(task_id="c", bash_command="mysql -pStork-5512{{ ds }}")  # expect: plaintext-secret
            BashOperator(task_id="e", bash_command="get", env={"SECRET": "team-4417/{{ ds }}"})
            BashOperator(task_id="f", bash_command="get", env={"PASSWORD": "warehouse{{ ds }}"})
        """
    )
