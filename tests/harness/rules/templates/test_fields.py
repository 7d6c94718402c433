"""Every place where a template can be, and the line that a finding points at."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)


def test_containers_objects_and_mapped_tasks(expect_marks):
    expect_marks(
        """
        from airflow.sdk import BaseNotifier, ObjectStoragePath

        class Target:
            template_fields = ("path",)
            def __init__(self, path):
                self.path = path

        class Tell(BaseNotifier):
            template_fields = ("text",)
            def __init__(self, text):
                super().__init__()
                self.text = text

        @task
        def show(value, other=None): ...

        with DAG("d", on_failure_callback=Tell("{{ reason }} {{ next_ds }}")):  # expect: removed-context-key
            PythonOperator(
                task_id="a",
                python_callable=lambda **_: None,
                op_kwargs={
                    "fine": "{{ ds }}",
                    "deep": [{"a": ("{{ one }}",)}],  # expect: template-undefined-variable
                    "object": Target("{{ two }}"),  # expect: template-undefined-variable
                    "path": ObjectStoragePath("file:///{{ three }}"),  # expect: template-undefined-variable
                    "literal": literal("{{ four }"),
                },
                on_failure_callback=[Tell("{{ exception }} {{ five }}")],  # expect: template-undefined-variable
            )
            show(
                "{{ ds }}",
                other="{{ six }}",  # expect: template-undefined-variable
            )
            show.partial(other="{{ seven }}").expand(  # expect: template-undefined-variable
                value=["{{ ds }}", "{{ eight }}"]  # expect: template-undefined-variable
            )
            BashOperator.partial(
                task_id="b",
                env={"A": "{{ nine }}"},  # expect: template-undefined-variable
                map_index_template="{{ task.anything }}",
            ).expand(
                bash_command=[
                    "echo {{ ds }}",
                    "echo {{ ds }",  # expect: template-syntax
                ]
            )
            BashOperator.partial(task_id="c").expand_kwargs(
                [{"bash_command": "echo {{ ten }}"}]  # expect: template-undefined-variable
            )
        """
    )


def test_lines_in_long_strings_constants_and_helpers(expect_marks):
    expect_marks(
        '''
        from textwrap import dedent
        import helper

        QUERY = """
            select day
            from sales
            where day = '{{ day }}' -- expect: template-undefined-variable
        """

        with DAG("d", default_args={"cwd": "/{{ home }}"}):  # expect: template-undefined-variable
            for name in "ab":
                Sql(task_id=name, sql=dedent(QUERY))
            Sql(task_id="c", sql=helper.COUNT.format(table="t"))
            helper.step("e", "echo {{ given }}")  # expect: template-undefined-variable
            BashOperator(
                task_id="f",
                bash_command=(
                    "echo hour {{ ds }}\\n"
                    f"echo {name}\\n"
                    "echo {{ hour }}"  # expect: template-undefined-variable
                ),
            )
            Sql(
                task_id="g",
                sql="""
                    select '{{ ds }}'
                    {% if ds %} -- expect: template-syntax
                    {% for a in [1] %}{% endfor %}
                    from t
                """,
            )
            Sql(
                task_id="h",
                sql="""
                    select '{{ ds }}'
                    where a = '{{ ds ' -- expect: template-syntax
                    and b = '{{ ts }}'
                """,
            )
        ''',
        {
            "helper.py": '''
            from airflow.providers.standard.operators.bash import BashOperator

            COUNT = """select count(*)
                from {table} where a = {{{{ limit }}}} -- expect: template-undefined-variable
            """

            def step(name, command):
                return BashOperator(task_id=name, bash_command="set -e; " + command)
            '''
        },
    )


def test_commands_that_functions_return(expect_marks):
    expect_marks(
        """
        COMMAND = "echo {{ outer }}"  # expect: template-undefined-variable

        with DAG("d", schedule="@daily"):
            @task.bash
            def plain():
                return "echo {{ ds }"  # expect: template-syntax

            @task.bash
            def built(name):
                command = f"echo {name} " + "{{ prev_ds }}"  # expect: removed-context-key
                return command if name else COMMAND

            @task.bash
            def halved(name):
                return f"echo {name} {{ ds }}"  # expect: template-eaten-by-fstring

            @task.bash
            def script(name):
                return f"bash /opt/{name}.sh"  # expect: template-file-missing

            @task.bash
            def fine(name):
                return f"echo {{{{ params.{name} }}}} {{{{ {name} }}}} {{{{ name }}}} ${{ds}}"

            @task.sql
            def query():
                return [
                    "select '{{ ds }}'",
                    "select '{{ day }}'",  # expect: template-undefined-variable
                ]

            query()
            plain(), built("a"), halved("a"), script("a"), fine(name="ds")
        """
    )


def test_operators_of_ones_own(expect_marks):
    expect_marks(
        """
        class Misnamed(BaseOperator):
            template_fields = ("table_name",)  # expect: template-field-unknown
            def __init__(self, table, **kwargs):
                super().__init__(**kwargs)
                self.table = table

        class WithMoreContext(BashOperator):
            def render_template_fields(self, context, jinja_env=None):
                super().render_template_fields({**context, "extra": 1}, jinja_env)

        with DAG("d"):
            Misnamed(task_id="a", table="t")
            WithMoreContext(task_id="b", bash_command="echo {{ extra }}")
        """
    )


def test_native_rendering(expect_marks):
    expect_marks(
        """
        with DAG("d", schedule="@daily", render_template_as_native_obj=True, params={"n": 1}):
            BashOperator(
                task_id="a",
                bash_command="echo {{ ds_nodash }}",
                env={
                    "DAY": "{{ ds_nodash }}",  # expect: template-native-not-text
                    "COUNT": "{{ params.n }}",  # expect: template-native-not-text
                    "DATE": "{{ ds }}",
                    "QUOTED": "{{ params.n | string | tojson }}",
                },
            )
        with DAG("e", schedule="@daily"):
            BashOperator(task_id="a", bash_command="true", env={"DAY": "{{ ds_nodash }}"})
        """
    )


def test_xcom_pulls_are_recorded(check_project):
    result = check_project(
        """
        from airflow.sdk import DAG, task

        with DAG("d"):
            @task
            def use(**values): ...

            use(
                whole="{{ ti.xcom_pull(task_ids='a') }}",
                item="{{ task_instance.xcom_pull(['a', 'b'], key='k')['rows'] }}",
                computed="x{{ ti.xcom_pull(task_ids=var.value.t, include_prior_dates=True) }}",
            )
        """
    )
    pulls = result.project.dags[0].tasks["use"].templates.pulls
    assert [(it.task_ids, it.key, it.item, it.fills, it.other_run) for it in pulls] == [
        (("a",), "return_value", None, ("op_kwargs", "whole"), False),
        (("a", "b"), "k", "rows", (), False),
        (None, "return_value", None, (), True),
    ]
    assert [it.location.line - pulls[0].location.line for it in pulls] == [0, 1, 2]


def test_names_in_a_map_index_template(expect_marks):
    expect_marks(
        """
        from airflow.sdk import get_current_context

        def name_it(value):
            get_current_context()["label"] = value

        def load(region):
            name_it(region)

        with DAG("d"):
            task(load, map_index_template="{{ label }} {{ region }}").expand(region=["eu"])
            task(
                load,
                map_index_template="{{ lable }}",  # expect: template-undefined-variable
            ).expand(region=["eu"])
        """
    )


def test_a_map_index_template_whose_names_are_computed(expect_marks):
    expect_marks(
        """
        def load(row, **context):
            context.update(row)

        with DAG("d"):
            task(load, map_index_template="{{ label }}").expand(row=[{}])
        """
    )
