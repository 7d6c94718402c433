"""Jinja that Airflow never sees."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)


def test_plain_fields(expect_marks):
    expect_marks(
        """
        from dataclasses import dataclass
        from pathlib import Path

        @dataclass
        class Job:
            day: str

        class Load(BaseOperator):
            template_fields = ("table",)
            def __init__(self, table, partition=None, **kwargs):
                super().__init__(**kwargs)
                self.table = table
                self.partition = partition

        class Copy(Load):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.target = f"archive.{self.table}"
            def execute(self, context):
                return self.target

        class Renamed(BaseOperator):
            template_fields = ("_start_date",)
            def __init__(self, start_date, **kwargs):
                super().__init__(**kwargs)
                self._start_date = start_date

        class Wrapped(BashOperator):
            def __init__(self, day, **kwargs):
                super().__init__(bash_command=f"load {day}", **kwargs)
                self.day = day

        with DAG("d", doc_md="Loads {{ ds }}", user_defined_macros={"quarter": str}):
            Load(task_id="a", table="{{ ds }}", partition={"day": ["{{ ds }}"]})  # expect: template-in-plain-field
            Load(task_id="b", table="t", pool="{{ params.pool }}")  # expect: template-in-plain-field
            Load.partial(task_id="c", table="t").expand(partition=["{{ ts }}"])  # expect: template-in-plain-field
            Load(task_id="e", table={"{{ ds }}": 1})  # expect: template-in-plain-field
            Load(task_id="f", table=Job("{{ ds }}"))  # expect: template-in-plain-field
            Load(task_id="g", table=Path("/data/{{ ds }}"))  # expect: template-in-plain-field
            Load(task_id="h", table="t", outlets=[Asset("s3://b/{{ ds }}")])  # expect: template-in-plain-field
            Copy(task_id="i", table="sales_{{ ds_nodash }}")  # expect: template-in-plain-field
            Load(task_id="j", table="t", partition="{{ $labels.a }} {{ user.name }}", doc="{{ ds }}")
            Load(task_id="m", table="t_{{ ds }}", partition="{{ ds }}")  # expect: template-in-plain-field
            Load(task_id="n", table="t", partition="{{ quarter(ds) }}")  # expect: template-in-plain-field
            Renamed(task_id="o", start_date="{{ ds }}")
            Wrapped(task_id="k", day="{{ ds }}")
            Wrapped.partial(task_id="l").expand(day=["{{ ds }}"])
        """
    )


def test_code_that_renders_for_itself(expect_marks):
    expect_marks(
        """
        class Late(BaseOperator):
            def __init__(self, text, **kwargs):
                super().__init__(**kwargs)
                self.text = text
            def execute(self, context):
                return self.render_template(self.text, context)

        with DAG("d"):
            Late(task_id="a", text="{{ ds }}")

            @task
            def own(**context):
                return context["task"].render_template("{{ ds }}", context)

            own()
        """
    )


def test_functions_params_and_inner_strings(expect_marks):
    expect_marks(
        '''
        QUERY = "select '{{ ds }}'"  # expect: template-never-rendered

        with DAG("d", params={"unused": "{{ ts }}", "day": "{{ ds }}"}):  # expect: template-never-rendered
            @task
            def body(given="{{ ts }}", day="{{ ds_nodash }}"):  # expect: template-never-rendered
                """Exports {{ ds }}."""
                print("out/{{ ds }}.csv")  # expect: template-never-rendered
                print(f"{day}/{{ run_id }}")  # expect: template-never-rendered
                print(QUERY, "Dear {{ customer }}")

            @task
            def by_hand(ds=None):
                return "{{ ds }}".replace("{{ ds }}", ds)

            body(given="x"), by_hand()
            BashOperator(task_id="a", bash_command="echo {{ params.day }} {{ '{{ ds }}' }}")
            BashOperator(task_id="b", bash_command="{{ var.value.get('a_{{ ds }}') }}")  # expect: template-never-rendered
        '''
    )


def test_helpers_callbacks_and_parse_time(expect_marks):
    expect_marks(
        """
        DAY = "{{ ds }}"

        def folder():
            return "out/{{ ts }}"  # expect: template-never-rendered

        def alert(context):
            print("{{ ti.task_id }} failed")  # expect: template-never-rendered

        with DAG("d"):
            PythonOperator(task_id="a", python_callable=lambda: folder(), on_failure_callback=alert)
            PythonOperator(task_id="b", python_callable=print, templates_dict={"q": "q.sql"})  # expect: template-never-rendered
            PythonOperator(task_id="c", python_callable=print, templates_dict={"q": "q.sql"}, templates_exts=[".sql"])
            compact = DAY.replace("-", "")  # expect: template-never-rendered
            shifted = DAY.replace("ds", "ts")
            if "{{ params.mode }}" == "full":  # expect: template-never-rendered
                pass
        """,
        {"q.sql": "select '{{ ds }}'"},
    )


def test_strings_that_only_look_out_of_reach(expect_marks):
    expect_marks(
        """
        def export():
            BashOperator(task_id="export", bash_command="echo {{ ds }}", email="{{ var.value.to }}")

        with DAG("d"):
            @task
            def commands():
                return [{"bash_command": "echo {{ ds }}"}]

            @task
            def send(client):
                client.export()

            BashOperator.partial(task_id="run").expand_kwargs(commands())
            export(), send(None)
        """
    )


def test_halved_braces(expect_marks):
    findings = expect_marks(
        """
        A = "a"
        with DAG("d", params={"a": 1}, user_defined_macros={"team": 1}):
            BashOperator(task_id="a", bash_command=f"{A} {{ ds }}")  # expect: template-eaten-by-fstring
            BashOperator(task_id="b", bash_command="echo { ds }")  # expect: template-eaten-by-fstring
            BashOperator(task_id="c", bash_command=f"{A} {{ds_nodash}}")  # expect: template-eaten-by-fstring
            BashOperator(task_id="e", bash_command=f"{{ params.{A} }}")  # expect: template-eaten-by-fstring
            BashOperator(task_id="f", bash_command=f"{A} {{ team }}")  # expect: template-eaten-by-fstring
            Sql(task_id="g", sql="{t} '{{ macros.ds_add(ds, 1) }}'".format(t=A))  # expect: template-eaten-by-fstring
            Sql(task_id="h", sql="select '{ds}'")  # expect: template-eaten-by-fstring
            BashOperator(task_id="i", bash_command=f"{A} {{{{ ds }}}} ${{ds}} awk '{{ print $1 }}'")
            BashOperator(task_id="j", bash_command="jq '{ ts: .a }' && query { task }")
            BashOperator(task_id="k", bash_command="python -c \\"ds = 1; print(f'{ds}')\\"")
            PythonOperator(task_id="l", python_callable=str.format, op_args=[f"{A}/{{ds}}"])
        """
    )
    assert "`{{{{ ds }}}}`" in findings[0].fix
    assert "`{{ ds }}`" in findings[1].fix


def test_a_field_for_python_beside_real_jinja_was_not_halved(expect_marks):
    expect_marks(
        """
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

        with DAG("d", schedule="@daily"):
            TriggerDagRunOperator(task_id="a", trigger_dag_id="x", conf={"a": "{{ ds }}", "b": "/{ds}"})
        """
    )


def test_halved_braces_in_an_argument_that_nothing_formats(expect_marks):
    expect_marks(
        """
        def read(path):
            print(path)

        def fill(path, **context):
            print(path.format(**context))

        with DAG("d", schedule="@daily"):
            PythonOperator(task_id="a", python_callable=read, op_args=[f"{__name__}/{{ds}}/a"])  # expect: template-eaten-by-fstring
            PythonOperator(task_id="b", python_callable=fill, op_args=[f"{__name__}/{{ds}}/b"])
            PythonOperator(task_id="c", python_callable=read, op_args=["/{ds}/c"])
        """
    )


def test_messages_that_quote_a_template(expect_marks):
    expect_marks(
        """
        import logging

        def report(day, ds):
            logging.info("Jinja turns {{ ts }} into a time")
            print("{{ ds }} is", ds)
            print("{{ ds_nodash }} became", day)
            print("Loading {{ ds }} for", day)  # expect: template-never-rendered
            print("templates/{{ ts }}.html")  # expect: template-never-rendered
            if not day:
                raise ValueError("No day: pass {{ ds }}")
            raise ValueError("No rows on {{ run_id }}")  # expect: template-never-rendered

        with DAG("d"):
            PythonOperator(task_id="a", python_callable=report, op_args=["{{ ds_nodash }}"])
            BashOperator(task_id="b", bash_command=f"jq -c '{{ ts }}' {__name__}.json")
        """
    )


def test_templates_that_a_partial_binds(expect_marks):
    expect_marks(
        """
        from functools import partial

        def load(day=None, ds=None):
            print(day, ds)

        with DAG("d"):
            PythonOperator(task_id="a", python_callable=partial(load, day="{{ ts }}"))  # expect: template-never-rendered
            PythonOperator(task_id="b", python_callable=partial(load, ds="{{ ds }}"))
        """
    )
