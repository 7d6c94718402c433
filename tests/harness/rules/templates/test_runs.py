"""What each kind of run provides: dates, params and conf."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)

import pytest

NO_DATE = "no-logical-date"
PARAM = "param-undeclared"
CONF = "conf-on-scheduled-run"


def test_asset_runs_have_no_date(expect_templates):
    expect_templates(
        {
            "{{ ds }}": NO_DATE,
            "{{ data_interval_end | ds }}": NO_DATE,
            "{{ dag_run.logical_date.year }}": NO_DATE,
            "{{ dag_run.logical_date | ds }}": NO_DATE,
            "{{ logical_date or dag_run.run_after }}": NO_DATE,
            "{{ dag_run.conf.get('day', ds) }}": NO_DATE,
            "{{ dag_run.run_after | ds }} {{ ds | default('none') }}": None,
            "{{ (dag_run.logical_date or dag_run.run_after) | ds }}": None,
            "{% if dag_run.logical_date %}{{ ds }}{% endif %}": None,
            "{{ ts if logical_date is defined else run_id }}": None,
            "{% if not triggering_asset_events %}{{ ds }}{% endif %}": None,
        },
        dag="schedule=Asset('a') | Asset('b')",
    )


@pytest.mark.parametrize(
    ("schedule", "rule"),
    [
        (
            "AssetOrTimeSchedule(timetable=CronTriggerTimetable('@daily', timezone='UTC'), assets=[Asset('a')])",
            NO_DATE,
        ),
        ("CronPartitionTimetable('@daily', timezone='UTC')", NO_DATE),
        ("None", None),
        ("'@once'", None),
    ],
)
def test_other_schedules(expect_templates, schedule, rule):
    imports = (
        "from airflow.sdk import AssetOrTimeSchedule, CronPartitionTimetable, CronTriggerTimetable"
    )
    expect_templates({"{{ ds }}": rule}, dag=f"schedule={schedule}", before=imports)


def test_python_code_is_judged_too(expect_marks):
    expect_marks(
        """
        from airflow.sdk import get_current_context

        with DAG("d", schedule=[Asset("a")], params={"region": 1, "country": 2}):
            @task
            def reads(**context):
                print(context["ds"])  # expect: no-logical-date
                print(context["execution_date"])  # expect: removed-context-key
                print(get_current_context().get("prev_ds"))  # expect: removed-context-key
                print(context["params"]["city"])  # expect: param-undeclared
                print(context["params"].get("zone"), context["params"].get("town", 1))
                print(context["params"].get("regions"))  # expect: param-undeclared
                print(context["dag_run"].conf["day"])  # expect: conf-on-scheduled-run

            @task
            def parameter(logical_date=None):  # expect: no-logical-date
                print(logical_date.year)

            @task
            def careful(logical_date=None, dag_run=None):
                print((logical_date or dag_run.run_after).year)

            reads(), parameter(), careful()
        """
    )


def test_params_and_conf_of_scheduled_runs(expect_templates):
    expect_templates(
        {
            "{{ params.b }}": PARAM,
            "{{ params['b'] | upper }}": PARAM,
            "{% if params.b %}{% endif %}": PARAM,
            "{% if params.a %}{{ params.b }}{% endif %}": PARAM,
            "{{ params.get('regions', 1) }}": PARAM,
            "{{ params.a }} {{ params.get('b') }} {{ params.b | default(1) }}": None,
            "{% if 'b' in params %}{{ params.b }}{% endif %}": None,
            "{% if not params.a %}{{ params.b }}{% endif %}": None,
            "{{ dag_run.conf['day'] }}": CONF,
            "{{ dag_run.conf.day or ds }}": CONF,
            "{{ dag_run.conf.get('day', ds) }} {{ dag_run.conf.day | default(ds) }}": None,
            "{{ dag_run.conf['day'] if dag_run.conf else ds }}": None,
            "{% if dag_run.run_type == 'manual' %}{{ dag_run.conf.day }}{% endif %}": None,
        },
        dag="schedule='@daily', params={'a': True, 'region': 1}",
    )


def test_where_params_come_from(expect_marks):
    expect_marks(
        """
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

        @dag(schedule="@daily", default_args={"params": {"a": 1}})
        def scheduled(b=2):
            BashOperator(task_id="a", bash_command="{{ params.a }}{{ params.b }}{{ params.c }}", params={"c": 3})
            BashOperator(task_id="b", bash_command="{{ params.c }}")  # expect: param-undeclared
            BashOperator.partial(task_id="c", bash_command="{{ params.d }}").expand(params=[{"d": 1}])
            TriggerDagRunOperator(task_id="e", trigger_dag_id="triggered", conf={"x": 1}, logical_date=None)

        scheduled()
        with DAG("triggered"):
            BashOperator(task_id="a", bash_command="{{ params.x }} {{ dag_run.conf.x }}")
            BashOperator(task_id="b", bash_command="{{ params.y }}")  # expect: param-undeclared
            BashOperator(task_id="c", bash_command="{{ ds }}")  # expect: no-logical-date
        with DAG("from_conf"):
            BashOperator(task_id="a", bash_command="{{ params.anything }}")
        with DAG("form", params={"table": "t"}):
            BashOperator(task_id="a", bash_command="{{ params.tabel }}")  # expect: param-undeclared
            BashOperator(task_id="b", bash_command="{{ params.customer }}")
        """
    )


def test_defaults_that_break_their_schema(expect_marks):
    expect_marks(
        """
        with DAG(
            "by_hand",
            params={
                "size": Param(0, type="integer", minimum=1),  # expect: param-default-invalid
                "required": Param(type="string"),
                "blank": Param("", type="string", minLength=1),
            },
        ):
            BashOperator(task_id="a", bash_command="true")
        with DAG("scheduled", schedule="@daily"):
            BashOperator(task_id="a", bash_command="true", params={"n": Param(type="integer")})  # expect: param-default-invalid
            BashOperator(task_id="b", bash_command="true", params={"n": Param(1, type="integer")})
        """
    )


def test_an_empty_interval_in_python(expect_marks):
    expect_marks(
        """
        with DAG("d", schedule="@hourly"):
            @task
            def export(data_interval_start, data_interval_end):  # expect: empty-data-interval
                return f"from {data_interval_start.isoformat()} to {data_interval_end}"

            @task
            def logged(data_interval_start, data_interval_end):
                print(f"from {data_interval_start}", data_interval_end)

            @task
            def shifted(data_interval_start, data_interval_end):
                return f"{data_interval_start.subtract(days=1)} to {data_interval_end}"

            @task
            def computed(data_interval_start, data_interval_end):
                return str(data_interval_start - pendulum.duration(days=1)), str(data_interval_end)

            export(), logged(), shifted(), computed()
        """
    )


def test_intervals_and_first_runs(expect_templates):
    period = "{{ data_interval_start }} {{ data_interval_end.isoformat() }}"
    expect_templates(
        {
            period: "empty-data-interval",
            "echo {{ data_interval_start | ds }} {{ data_interval_end }}": None,
            f"echo {period} | psql": "empty-data-interval",
            "{{ data_interval_start.subtract(days=1) }} {{ data_interval_end }}": None,
            "{{ data_interval_start }}": None,
            "{{ prev_data_interval_end_success | ds }}": "no-previous-run",
            "{{ prev_start_date_success.year }}": "no-previous-run",
            "{{ (prev_start_date_success or logical_date).year }}": None,
            "{{ prev_end_date_success.year if prev_end_date_success else 0 }}": None,
        }
    )
    expect_templates(
        {period: None},
        dag="schedule=CronDataIntervalTimetable('@daily', 'UTC')",
        before="from airflow.sdk import CronDataIntervalTimetable",
    )


def test_code_that_asks_what_kind_of_run_it_is_in(expect_marks):
    expect_marks(
        """
        def add_batch(context):
            context["params"]["batch"] = 1

        with DAG("d", schedule=[Asset("a")], params={"replay": False}):
            @task
            def by_date(**context):
                return context["ds"] if context["dag_run"].logical_date else None

            @task
            def by_events(**context):
                return None if context["triggering_asset_events"] else context["ds"]

            @task
            def both_versions(**context):
                return context.get("logical_date") or context.get("execution_date")

            @task
            def replay(params, dag_run):
                if params["replay"]:
                    return dag_run.conf["batch"]

            @task(pre_execute=add_batch)
            def batch(params):
                return params["batch"]

            by_date(), by_events(), both_versions(), replay(), batch()
        """
    )


def test_the_callbacks_of_a_dag_are_judged(expect_marks):
    findings = expect_marks(
        """
        def alert(context):
            print(context["ds"])  # expect: no-logical-date
            print(context["next_ds"])  # expect: removed-context-key
            print(context["params"]["chanel"])  # expect: param-undeclared
            print(context["dag_run"].conf["who"])  # expect: conf-on-scheduled-run
            print(context.get("logical_date"), context["params"]["team"])

        with DAG("d", schedule=[Asset("a")], params={"team": "x"}, on_failure_callback=alert):
            BashOperator(task_id="a", bash_command="true")
        """
    )

    assert "so the callback fails" in findings[0].message


@pytest.mark.parametrize(
    ("schedule", "mark"),
    [
        ("[Asset('a')]", "# expect: no-logical-date"),
        ("AssetOrTimeSchedule(timetable=DAILY, assets=[Asset('a')])", ""),
    ],
)
def test_tasks_that_a_decision_may_keep_out_of_a_run(expect_marks, schedule, mark):
    expect_marks(
        f"""
        from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable

        DAILY = CronTriggerTimetable("@daily", timezone="UTC")
        NEEDY = "{{{{ dag_run.conf.day }}}} {{{{ prev_start_date_success.year }}}}"
        with DAG("d", schedule={schedule}):
            @task.short_circuit
            def is_wanted(dag_run):
                return dag_run.run_type == "manual"

            @task.run_if(lambda context: context["dag_run"].conf)
            @task
            def conditional(text):
                print(text)

            is_wanted() >> BashOperator(task_id="a", bash_command=NEEDY + "{{{{ ds }}}}")  {mark}
            conditional(NEEDY) >> BashOperator(task_id="b", bash_command=NEEDY)
        """
    )


def test_a_parameter_named_conf_may_be_the_functions_own(expect_marks):
    expect_marks(
        """
        with DAG("d", schedule="@daily"):
            @task
            def submit(conf=None):
                print(conf)

            submit()
        """
    )


def test_native_values_matter_only_in_a_commands_environment(expect_marks):
    expect_marks(
        """
        class Job(BaseOperator):
            template_fields = ("env",)

            def __init__(self, env, **kwargs):
                super().__init__(**kwargs)
                self.env = env

        with DAG("d", schedule="@daily", render_template_as_native_obj=True):
            Job(task_id="a", env={"DAY": "{{ ds_nodash }}"})
            PythonOperator(task_id="b", python_callable=print, op_args=["{{ ds_nodash }}"])
        """
    )
