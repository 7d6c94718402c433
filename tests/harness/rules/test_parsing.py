"""What a file does at every parse. `# <-` marks the line to be reported."""

import textwrap

import pytest

HEAD = """\
import os, random, socket, time, uuid
from datetime import date, datetime, timedelta
import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, BaseHook, Variable, chain, dag, task
def echo(text, task_id="echo"):
    return BashOperator(task_id=task_id, bash_command=f"echo {text}")
"""
ONE_DAG = '\nwith DAG("NAME"):\n    echo(1)\n'

WRONG = {
    "start-date-dynamic": [
        'with DAG("NAME", start_date=datetime.now() - timedelta(days=1)):  # <-\n    echo(1)',
        'A = {"start_date": pendulum.today()}  # <-\nwith DAG("NAME", default_args=A): echo(1)',
        "@dag(start_date=datetime(date.today().year, 1, 1))  # <-\ndef NAME(): echo(1)\nNAME()",
        """
        LOADED = time.time()
        def days_ago(days):
            return pendulum.now().subtract(days=days).start_of("day")  # <-
        with DAG("NAME", start_date=days_ago(2)):
            echo(1)
        """,
        """
        with DAG("NAME"):
            BashOperator(task_id="a", bash_command="true", start_date=datetime.now())  # <-
        """,
    ],
    "parse-nondeterministic": [
        """
        BATCH = uuid.uuid4().hex  # <-
        @task
        def write(): print(BATCH)
        @task
        def read(): print(BATCH)
        with DAG("NAME"):
            write() >> read()
        """,
        """
        @dag
        def NAME():
            day = date.today()  # <-
            @task
            def write(): print(day)
            @task
            def read(): print(day)
            write() >> read()
        NAME()
        """,
        'DAY = date.today()  # <-\nwith DAG("NAME"):\n    echo(DAY)\n    echo(DAY, "again")',
        'with DAG("NAME"):\n    echo(time.strftime("%Y"))  # <-',
        'with DAG("NAME"):\n    echo(1, f"t{uuid.uuid4().hex}")  # <-',
        'with DAG(f"NAME_{int(time.time())}"):  # <-\n    echo(1)',
        'with DAG("NAME", schedule=random.choice(["0 1 * * *", "0 2 * * *"])):  # <-\n    echo(1)',
        """with DAG("NAME", schedule=f"{hash('NAME') % 60} 1 * * *"):  # <-\n    echo(1)""",
        'with DAG("NAME"):\n    BashOperator(task_id="a", bash_command=f"{echo}")  # <-',
        'with DAG("NAME"):\n    if date.today().weekday() == 3:  # <-\n        echo(1)',
        'TABLES = {"a", "b"}  # <-\nwith DAG("NAME"):\n    chain(*(echo(1, t) for t in TABLES))',
        'with DAG("NAME"):\n    echo(",".join(set("abc") - {"a"}))  # <-',
        """
        @task
        def load(table): ...
        with DAG("NAME"):
            load.expand(table=list(set(["a", "b", "a"])))  # <-
        """,
        """
        @task
        def load(day): ...
        with DAG("NAME"):
            load(datetime.now().isoformat())  # <-
        """,
    ],
    "parse-time-io": [
        "import sqlite3\nsqlite3.connect(__file__ + '.db').close()  # <-" + ONE_DAG,
        "import subprocess\nsubprocess.check_output(['echo'])  # <-" + ONE_DAG,
        "os.popen('echo').read()  # <-" + ONE_DAG,
        'Variable.get("a", default=1)  # <-' + ONE_DAG,
        'from airflow.models import Variable as V\nV.get("a", default_var=1)  # <-' + ONE_DAG,
        'Variable.set("a", "1")  # <-' + ONE_DAG,
        'try:\n    BaseHook.get_connection("a")  # <-\nexcept Exception:\n    pass' + ONE_DAG,
        'try:\n    socket.create_connection(("127.0.0.1", 9))  # <-\nexcept OSError: ...' + ONE_DAG,
        'def work(bucket=Variable.get("a", default=1)): ...  # <-' + ONE_DAG,
        """
        class Mine(BashOperator):
            def __init__(self, **kwargs):
                super().__init__(bash_command=Variable.get("a", default="true"), **kwargs)  # <-
        with DAG("NAME"):
            Mine(task_id="a")
            Mine(task_id="b")
        """,
    ],
    "parse-time-io-failed": [
        'Variable.get("a")  # <-' + ONE_DAG,
        'from airflow.models import Variable as V\nV.get("a")  # <-' + ONE_DAG,
        'BaseHook.get_connection("a")  # <-' + ONE_DAG,
        'names = Variable.get("a", default=None)  # <-\nnames.split()' + ONE_DAG,
        'from urllib.request import urlopen\nurlopen("http://127.0.0.1:9")  # <-' + ONE_DAG,
        'import psycopg2\npsycopg2.connect(host="127.0.0.1", port=9)  # <-' + ONE_DAG,
    ],
}

RIGHT = [
    "import platform, sqlite3\nsqlite3.connect(':memory:'), platform.architecture()" + ONE_DAG,
    """
    LOADED, TABLE = time.time(), "orders"
    @task
    def write(): print(TABLE, time.time() - LOADED)
    @task
    def read(): print(TABLE)
    with DAG("NAME"):
        write() >> read()
    """,
    "print(datetime.now(), uuid.uuid4())" + ONE_DAG,
    'with DAG("NAME"):\n    for name in {"a", "b", "c"}:\n        echo(name, name)',
    'with DAG("NAME", tags={"a", "b"}):\n    echo(",".join(sorted({"a", "b"})))',
    'with DAG("NAME"):\n    echo(list({1, 2, 3}))',
    'with DAG("NAME"):\n    echo(random.Random(7).random())',
    'START = datetime.fromisoformat("2025-01-01")\nwith DAG("NAME", start_date=START): echo(1)',
    'socket.gethostname()\nos.environ.get("STAGE")' + ONE_DAG,
    """
    @task
    def work():
        return Variable.get("a"), str(datetime.now()), random.random()
    with DAG("NAME"):
        work()
    """,
]


def as_files(sources):
    return {
        f"case{index}.py": HEAD + textwrap.dedent(source).replace("NAME", f"case{index}") + "\n"
        for index, source in enumerate(sources)
    }


@pytest.mark.parametrize("rule", WRONG)
def test_each_mistake_is_one_finding_at_its_line(rule, check_files, marked_lines):
    files = as_files(WRONG[rule])

    assert [(f.path, f.line, f.rule) for f in check_files(files)] == marked_lines(files, rule)


def test_correct_code_that_looks_alike_has_no_finding(check_files):
    assert check_files(as_files(RIGHT)) == []


def test_the_clock_is_traced_into_a_helper_module(check_files):
    files = as_files(
        ['from shared import DEFAULTS\nwith DAG("NAME", default_args=DEFAULTS): echo(1)']
    )
    helper = 'import datetime\nDEFAULTS = {"start_date": datetime.datetime.now()}'

    [finding] = check_files(files | {"shared.py": helper})

    assert (finding.rule, finding.path, finding.line) == ("start-date-dynamic", "dags/shared.py", 2)


def test_a_helper_in_the_plugins_folder_is_observed_too(check_files):
    files = as_files(["from helpers.settings import BUCKET" + ONE_DAG])
    helper = 'from airflow.sdk import Variable\nBUCKET = Variable.get("a", default=1)'

    [finding] = check_files(files | {"../plugins/helpers/settings.py": helper})

    assert (finding.rule, finding.path) == ("parse-time-io", "plugins/helpers/settings.py")


def test_configured_variables_and_connections_are_answered(check_project):
    settings = """
        [tool.dag-gate]
        variables = { plan = { name = "gold" } }
        connections = { warehouse = { conn_type = "postgres", host = "db" } }
    """
    source = """
        plan = Variable.get("plan", deserialize_json=True)["name"]
        with DAG(plan + BaseHook.get_connection("warehouse").host): echo(1)
    """

    result = check_project(as_files([source]) | {"pyproject.toml": settings})

    assert result.files[0].dag_ids == ("golddb",)
    assert [finding.rule for finding in result.findings] == ["parse-time-io"] * 2


def test_waiting_for_a_refused_network_is_not_slowness(check_files):
    source = """
        try:
            socket.create_connection(("127.0.0.1", 9))
        except OSError:
            time.sleep(0.3)
    """
    settings = "[tool.dag-gate.rule-options.parse-slow]\nseconds = 0.2"

    findings = check_files(
        as_files([source, "time.sleep(0.3); 1/0"]) | {"pyproject.toml": settings}
    )

    assert [finding.rule for finding in findings] == ["parse-time-io", "import-error"]


def test_a_slow_file_is_reported_at_its_longest_sleep(check_files, marked_lines):
    files = as_files(["time.sleep(0.01)\ntime.sleep(0.7)  # <-" + ONE_DAG])
    settings = "[tool.dag-gate.rule-options.parse-slow]\nseconds = 0.5"

    findings = check_files(files | {"pyproject.toml": settings})

    assert [(f.path, f.line, f.rule) for f in findings] == marked_lines(files, "parse-slow")


def test_no_template_is_advised_where_none_is_rendered(check_files):
    [finding] = check_files(as_files(["with DAG('NAME', params={'at': time.time()}): ..."]))

    assert (finding.rule, "{{" in finding.fix) == ("parse-nondeterministic", False)
