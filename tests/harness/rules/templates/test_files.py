"""Template files, their includes and their search paths."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)


def test_faults_inside_files(expect_marks):
    expect_marks(
        """
        with DAG("d", schedule="@daily"):
            Sql(task_id="a", sql="sql/a.sql")
            Sql(task_id="b", sql=["select 1", "sql/b.sql"])
            Sql.partial(task_id="c").expand(sql=["sql/a.sql", "sql/c.sql"])
        """,
        {
            "sql/a.sql": """
                {% set table = "t" %}{% from "sql/macros.sql" import quote as q %}
                select {{ q(ds) }}, '{{ next_ds }}' -- expect: removed-context-key
                {% include "sql/part.sql" %}
                {% include "sql/gone.sql" %} -- expect: template-file-missing
                {% include "sql/optional.sql" ignore missing %}
            """,
            "sql/part.sql": """
                from {{ table }} {% if false %}{% include "sql/part.sql" %}{% endif %}
                limit {{ params.limit }} -- expect: param-undeclared
            """,
            "sql/macros.sql": "{% macro quote(x) %}'{{ x }}'{% endmacro %}",
            "sql/b.sql": "\ufeffselect 1\r\nwhere {{ ds } -- expect: template-syntax\r\n",
            "sql/c.sql": "select\n{{ day }} -- expect: template-undefined-variable\n",
        },
    )


def test_missing_files(expect_marks):
    findings = expect_marks(
        """
        with DAG("d"):
            Sql(task_id="a", sql="sql/daily_sales.sql")  # expect: template-file-missing
            BashOperator(task_id="b", bash_command="bash /opt/run.sh")  # expect: template-file-missing
            Sql(task_id="c", sql="shared.sql")  # expect: template-file-missing
            Sql(task_id="e", sql="sql/{{ ds }}.sql")  # expect: template-file-missing
            Sql.partial(task_id="f").expand(sql=["sql/gone.sql"])  # expect: template-file-missing
            BashOperator(task_id="g", bash_command="bash /opt/run.sh ")
            BashOperator(task_id="h", bash_command=literal("/opt/run.sh"))
        """,
        {"sql/sales_daily.sql": "select 1", "../include/shared.sql": "select 1"},
    )
    assert findings[0].fix == "Did you mean 'sql/sales_daily.sql'?"
    assert "space" in findings[1].fix
    assert "template_searchpath" in findings[2].fix


def test_search_paths(expect_marks):
    expect_marks(
        """
        from pathlib import Path

        with DAG("here", template_searchpath=str(Path(__file__).parents[1] / "include")):
            Sql(task_id="a", sql="fine.sql")
            Sql(task_id="b", sql="gone.sql")  # expect: template-file-missing
        with DAG("deployed", template_searchpath="/usr/local/airflow/include"):
            Sql(task_id="a", sql="broken.sql")
            Sql(task_id="b", sql="lost.sql")  # expect: template-file-missing
        with DAG("mounted", template_searchpath="/mnt/queries"):
            Sql(task_id="a", sql="elsewhere.sql")
        with DAG("relative", template_searchpath="sql"):
            Sql(task_id="a", sql="beside.sql")  # expect: template-file-missing
        """,
        {
            "../include/fine.sql": "select 1",
            "../include/broken.sql": "select {{ day }} -- expect: template-undefined-variable",
            "sql/beside.sql": "select 1",
        },
    )


def test_a_file_that_an_earlier_task_writes(expect_marks):
    expect_marks(
        """
        from pathlib import Path

        NAME = "generated.sql"

        with DAG("d", schedule="@daily"):
            @task
            def generate():
                Path(__file__).with_name(NAME).write_text("select '{{ ds }}'")

            generate() >> Sql(task_id="a", sql=NAME)
            fetch = BashOperator(task_id="fetch", bash_command="cp /srv/made.sql dags/")
            fetch >> Sql(task_id="b", sql="made.sql")
            fetch >> Sql(task_id="c", sql="unrelated.sql")  # expect: template-file-missing
        """
    )


def test_files_that_are_not_loaded(expect_marks):
    expect_marks(
        """
        from pathlib import Path

        HERE = Path(__file__).parent

        with DAG("d"):
            Sql(task_id="a", sql="query.sql.j2")  # expect: template-file-not-loaded
            BashOperator(task_id="b", bash_command="run.sh ")  # expect: template-file-not-loaded
            BashOperator(task_id="c", bash_command=f"bash {HERE}/dated.sh ")  # expect: template-never-rendered
            BashOperator(task_id="e", bash_command=f"bash {HERE}/run.sh ")
            BashOperator(task_id="f", bash_command="bash run.sh ", cwd=str(HERE))
            BashOperator(task_id="g", bash_command="dated.sh")
        """,
        {"query.sql.j2": "select 1", "run.sh": "true\n", "dated.sh": "echo {{ ds }}\n"},
    )
