"""What single templates come to."""

# ruff: noqa: E501  (a mark must stand on the line that it is about)

SYNTAX = "template-syntax"
UNDEFINED = "template-undefined-variable"
ATTRIBUTE = "template-unknown-attribute"
BAD = "template-bad-expression"
REMOVED = "removed-context-key"


def test_syntax(expect_templates):
    findings = expect_templates(
        {
            "echo ${#files[@]}": SYNTAX,
            "echo {{ macros.ds_add({{ ds }}, 1) }}": SYNTAX,
            "echo {{ ds }.log": SYNTAX,
            "echo {{ ds": SYNTAX,
            "echo {{ }}": SYNTAX,
            "docker ps --format '{{.Names}}'": SYNTAX,
            "{% if ds %}echo a": SYNTAX,
            "{% for x in [1] %}echo {% endif %}": SYNTAX,
            "{% if ds %}a{% else if ts %}b{% endif %}": SYNTAX,
            "echo {{ ds | replace('-', '' }}": SYNTAX,
            "echo {% raw %}${#files[@]} {{.Names}}{% endraw %}": None,
            "echo {{ '{{' }} .Names }} {# note #}": None,
            'echo \'{"a": {"b": 1}}\' ${HOME} {1..3}': None,
        }
    )
    assert "comment" in findings[0].fix
    assert "do not nest" in findings[1].fix


def test_names(expect_templates):
    findings = expect_templates(
        {
            "echo {{ ds_no_dash }}": UNDEFINED,
            "echo {{ region }}": UNDEFINED,
            "echo {{ ds_add(ds, 1) }}": UNDEFINED,
            "echo {{ pendulum.now() }}": UNDEFINED,
            "echo {{ try_number }} ": UNDEFINED,
            "echo {{ str(ds) }}": UNDEFINED,
            "echo {{ var.value.my-bucket }}": UNDEFINED,
            "echo {{ context['ds'] }}": UNDEFINED,
            "{% if verbose %}-v{% endif %}": UNDEFINED,
            "{% if ds > '2030' %}{{ later }}{% endif %}": UNDEFINED,
            "{% for t in [1] %}{% set last = t %}{% endfor %}{{ last }}": UNDEFINED,
            "echo {{ missing.name | default('x') }}": UNDEFINED,
            "echo {{ execution_date }}": REMOVED,
            "echo {{ macros.ds_add(yesterday_ds, 1) }}": REMOVED,
            "echo {{ conf.get('core', 'dags_folder') }}": REMOVED,
            "{% for t in range(3) %}{{ t }}{{ loop.index }}{% endfor %}": None,
            "{% for k, v in params.items() if k %}{{ k }}={{ v }}{% endfor %}": None,
            "{% set a, b = 1, 2 %}{% set c %}x{% endset %}{{ a }}{{ b }}{{ c }}": None,
            "{% if ds %}{% set a = 1 %}{% else %}{% set a = 'x' %}{% endif %}{{ a }}": None,
            "{% with a = 1 %}{{ a }}{% endwith %}{% filter upper %}x{% endfilter %}": None,
            "{% macro q(x, y=1) %}{{ x }}{{ y }}{{ z }}{% endmacro %}{% set z = 1 %}{{ q(1) }}": None,
            "{% set ns = namespace(n=0) %}{% set ns.n = 1 %}{{ ns.n }}": None,
            "{% set xs = [] %}{% do xs.append(1) %}{{ xs[0] }}": None,
            "{{ missing | default('x') }} {% if other is defined %}{{ other }}{% endif %}": None,
            "{{ execution_date if execution_date is defined else logical_date }}": None,
            "{% set next_ds = ds %}{{ next_ds }} {{ team }} {{ prev_ds }}": None,
        },
        dag="schedule='@daily', params={'region': 1}, user_defined_macros={'team': 1, 'prev_ds': 2}",
    )
    assert [it.fix for it in findings[:3]] == [
        "Did you mean 'ds_nodash'?",
        "Write `params.region`.",
        "Write `macros.ds_add`.",
    ]


def test_attributes_and_filters(expect_templates):
    expect_templates(
        {
            "{{ macros.ds_ad(ds, 1) }}": ATTRIBUTE,
            "{{ macros.pendulum.now() }}": ATTRIBUTE,
            "{{ macros.datetime.datetime.now() }}": ATTRIBUTE,
            "{{ ds.strftime('%Y') }}": ATTRIBUTE,
            "{{ macros.ds_add(ds, 1).year }}": ATTRIBUTE,
            "{{ dag_run.execution_date }}": ATTRIBUTE,
            "{{ dag_run.run_after.subtract(days=1) }}": ATTRIBUTE,
            "{{ ti.execution_date }}": ATTRIBUTE,
            "{{ ti.xcom_pul(task_ids='a') }}": ATTRIBUTE,
            "{{ dag.schedule_interval }}": ATTRIBUTE,
            "{{ task.taskid }}": ATTRIBUTE,
            "{{ var.values.bucket }}": ATTRIBUTE,
            "{{ var.bucket }}": ATTRIBUTE,
            "{{ var.value.settings.bucket }}": ATTRIBUTE,
            "{{ conn.db.username }}": ATTRIBUTE,
            "{{ conn.db.extra.region }}": ATTRIBUTE,
            "{{ params.db.hots }}": ATTRIBUTE,
            "{{ ds | to_json }}": "template-unknown-filter",
            "{{ 1 | double }}": "template-unknown-filter",
            "{% if ds is empty %}{% endif %}": "template-unknown-filter",
            "{{ macros.company.fiscal_year(ds) }}": None,
            "{{ macros.dateutil.relativedelta.relativedelta(months=1) }} {{ macros.uuid.uuid4() }}": None,
            "{{ logical_date.subtract(days=1).in_timezone('Asia/Tokyo').format('YYYY') }}": None,
            "{{ ti.log_url }} {{ ti.try_number }} {{ ti.task.task_id }} {{ ti.hostname }}": None,
            "{{ dag.dag_id }} {{ dag.tags | join }} {{ task.owner }} {{ dag_run.run_type.value }}": None,
            "{{ var.json.settings.bucket }} {{ var.value.get('a', 'b') }} {{ var['value'].a }}": None,
            "{{ conn.db.extra_dejson.region }} {{ conn.get('db').host }} {{ conn.db.get_uri() }}": None,
            "{{ params.db.host }} {{ params.db.port | default(1) }} {{ params.db.get('x') }}": None,
            "{% if 'port' in params.db %}{{ params.db.port }}{% endif %}": None,
            "{{ ds | shout | upper }} {{ ds[:4] }} {{ run_id.split('__')[1] }}": None,
        },
        dag="schedule='@daily', params={'db': {'host': 'h'}}, user_defined_filters={'shout': str.upper},"
        " user_defined_macros={'double': abs}",
    )


def test_calls_and_types(expect_templates):
    expect_templates(
        {
            "{{ macros.ds_add(ds) }}": BAD,
            "{{ macros.ds_add(ds, '1') }}": BAD,
            "{{ macros.ds_add(ds_nodash, 1) }}": BAD,
            "{{ macros.ds_add(logical_date, 1) }}": BAD,
            "{{ macros.ds_format(ds, '%Y%m%d', '%Y') }}": BAD,
            "{{ macros.timedelta(months=1) }}": BAD,
            "{{ ds - macros.timedelta(days=1) }}": BAD,
            "{{ logical_date - 1 }}": BAD,
            "{{ 'n' + params.n }}": BAD,
            "{{ var.value.limit + 1 }}": BAD,
            "{{ ds | ds_nodash }}": BAD,
            "{{ logical_date.in_timezone('Europe/Londn') }}": BAD,
            "{% if ds > logical_date %}{% endif %}": BAD,
            "{{ ti.xcom_pull(task_id='t0') }}": BAD,
            "{{ var('bucket') }}": BAD,
            "{{ quarter() }}": BAD,
            "{{ ds | pad(1, 2) }}": BAD,
            "{{ logical_date.date }}": BAD,
            "{{ params.values }}": BAD,
            "{% for it in params.items %}{% endfor %}": BAD,
            "{{ macros.ds_format(macros.ds_add(ds, -params.n), '%Y-%m-%d', '%d') }}": None,
            "{{ (logical_date - macros.timedelta(days=1)) | ds_nodash }}": None,
            "{{ logical_date.replace(hour=logical_date.hour - 1) }}": None,
            "{{ macros.ds_add(var.value.day, 1) }} {{ var.value.n | int + 1 }}": None,
            "{{ params['values'] }} {{ 'n' ~ params.n }} {{ quarter(ds) }} {{ ds | pad(1) }}": None,
            "{{ macros.ds_format_locale(ds, '%Y-%m-%d', 'y', 'zz') }}": None,
            "{{ macros.time.sleep(1000) }} {{ 'a' * 10 ** 12 }}": None,
        },
        dag="schedule='@daily', params={'n': 1, 'values': []}, user_defined_macros={'quarter': quarter},"
        " user_defined_filters={'pad': lambda text, width: text}",
        before="def quarter(day):\n    raise SystemExit('a macro must not be run')",
    )


def test_lenient_and_custom_environments(expect_templates):
    expect_templates(
        {"[[ missing ]] {{ not jinja }} { ds }": None, "[[ missing.a ]]": UNDEFINED},
        dag="template_undefined=jinja2.Undefined, "
        "jinja_environment_kwargs={'variable_start_string': '[[', 'variable_end_string': ']]'}",
        before="import jinja2",
    )


def test_plugin_macros(expect_marks):
    expect_marks(
        """
        with DAG("d"):
            BashOperator(task_id="a", bash_command="{{ macros.firm.year(ds) }}")
            BashOperator(task_id="b", bash_command="{{ macros.firm.year() }}")  # expect: template-bad-expression
        """,
        {
            "../plugins/firm.py": """
            from airflow.plugins_manager import AirflowPlugin

            def year(day):
                return day[:4]

            class Firm(AirflowPlugin):
                name = "firm"
                macros = [year]
            """
        },
    )
