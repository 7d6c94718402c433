"""What keeps a DAG or a task from reaching Airflow. `# <-` marks the line to be reported."""

import textwrap

import pytest

HEAD = """\
import datetime, functools
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, TaskGroup, chain, dag, task, task_group
"""
ONE_DAG = '\nwith DAG("NAME"):\n    EmptyOperator(task_id="only")\n'

WRONG = {
    "import-error": [
        "import no_such_library  # <-",
        "x = 1\ny = 2 +  # <-",
        "def setting():\n    return {}['missing']  # <-\nsetting()",
        "import sys\nsys.exit(0)  # <-",
        "raise KeyboardInterrupt  # <-",
        """
        with DAG("NAME"):
            BashOperator(
                task_id="a",
                bash_command="true",
                retrys=2,  # <-
            )
        """,
        """
        class Mine(BashOperator):
            def __init__(self, **kwargs):
                super().__init__(bash_command="true", **kwargs)
        with DAG("NAME"):
            Mine(task_id="a", colour="red")  # <-
        """,
        """
        @task(retrys=2)  # <-
        def work(): ...
        with DAG("NAME"):
            work()
        """,
        """
        with DAG("NAME"):
            EmptyOperator(task_id="a")
            EmptyOperator(task_id="a")  # <-
        """,
        """
        with DAG("NAME"):
            EmptyOperator(
                task_id="a",
                trigger_rule="all_succes",  # <-
            )
        """,
    ],
    "graph-cycle": [
        """
        with DAG("NAME"):
            a, b, c, d = (EmptyOperator(task_id=name) for name in "abcd")
            chain(a, b, c)
            a.set_upstream(c)  # <-
            c >> d
        """,
        """
        @task
        def step(value=None): ...
        with DAG("NAME"):
            first = step()
            second = step(first)
            second >> first  # <-
        """,
        """
        with DAG("NAME"):
            start = EmptyOperator(task_id="start")
            with TaskGroup("group") as group:
                EmptyOperator(task_id="inner")
            start >> group
            group >> start  # <-
        """,
    ],
    "schedule-invalid": [
        '@dag(\n    schedule="@dayly",  # <-\n)\ndef NAME(): ...\nNAME()',
        'with DAG(\n    "NAME",\n    schedule=5,  # <-\n): ...',
        """
        def build(name, when):
            with DAG(name, schedule=when): ...
        build(
            "NAME",
            "0 25 * * *",  # <-
        )
        """,
    ],
    "dag-not-serializable": [
        """
        from airflow.timetables.simple import NullTimetable
        class Mine(NullTimetable): ...
        with DAG(
            "NAME",
            schedule=Mine(),  # <-
        ): ...
        """,
        """
        from airflow.task.priority_strategy import PriorityWeightStrategy
        class Mine(PriorityWeightStrategy):
            def get_weight(self, ti): return 1
        with DAG("NAME"):
            EmptyOperator(task_id="a")
            EmptyOperator(task_id="b", weight_rule=Mine())  # <-
        """,
    ],
    "callable-called-not-passed": [
        """
        def work(ds): ...
        with DAG("NAME"):
            PythonOperator(task_id="a", python_callable=work())  # <-
        """,
        """
        def work(**context): return context["ti"]
        with DAG("NAME"):
            PythonOperator(task_id="a", python_callable=work())  # <-
        """,
        """
        def work(table): return table
        def add(function):
            PythonOperator(task_id="a", python_callable=function)
        with DAG("NAME"):
            add(work("orders"))  # <-
        """,
    ],
    "removed-airflow2-api": [
        "from airflow.utils.dates import days_ago  # <-\nSTART = days_ago(1)",
        "from airflow.operators.dummy import DummyOperator  # <-\nDummyOperator(task_id='a')",
        "@dag(schedule_interval=None)  # <-\ndef NAME(): ...\nNAME()",
        'SETTINGS = {"schedule_interval": None}  # <-\nDAG("NAME", **SETTINGS)',
        """
        with DAG("NAME"):
            PythonOperator(task_id="a", python_callable=print, provide_context=True)  # <-
        """,
        """
        @task
        def work():
            from airflow.hooks.postgres_hook import PostgresHook  # <-
            return PostgresHook()
        with DAG("NAME"):
            work()
        """,
    ],
    "callable-undefined-name": [
        "def work():\n    print(json.dumps(1))  # <-\n    json.loads('1')" + ONE_DAG,
        "from os.path import *\ndef work():\n    join('a')\n    return jion('a')  # <-" + ONE_DAG,
        "count = 0\ndef work():\n    print(count)  # <-\n    count = 1" + ONE_DAG,
    ],
    "callable-bad-format": ["def work():\n    return '%s %s' % (1,)  # <-" + ONE_DAG],
    "callable-import-error": [
        "def work():\n    from airflow.sdk import Variables  # <-" + ONE_DAG,
        "def work():\n    from tools.text import shuot  # <-" + ONE_DAG,
        "def work():\n    import tools.txet  # <-" + ONE_DAG,
        "def work():\n    import airflow.providers.standard.hooks.nothing  # <-" + ONE_DAG,
    ],
    "duplicate-dag-id": [
        'for _ in range(2):\n    with DAG("NAME"):  # <-\n        EmptyOperator(task_id="a")',
    ],
    "dag-never-registered": [
        "@dag\ndef NAME():  # <-\n    EmptyOperator(task_id='a')\n    NAME()",
        "from tools.tasks import pipeline  # <-",
        "@dag\ndef NAME(): ...  # <-\nNAME",
        "def build():  # <-\n    with DAG('NAME'): ...",
        "if __name__ == '__main__':\n    with DAG('NAME'): ...  # <-",
        "@dag\ndef NAME(): ...  # <-\nkept = NAME",
        "@dag\ndef NAME(): ...  # <-\nglobals()['kept'] = NAME",
        "@dag\ndef NAME(): ...  # <-\nif __name__ == '__main__':\n    NAME().test()",
        "def make():\n    @dag\n    def NAME(): ...  # <-\n    return NAME\nmade = make()",
        """
        for name in ("NAME_a", "NAME_b"):
            each = DAG(name)  # <-
            EmptyOperator(task_id="a", dag=each)
        """,
        """
        def make():
            local = DAG("NAME")  # <-
            EmptyOperator(task_id="a", dag=local)
            return local
        make()
        """,
    ],
    "task-never-called": [
        "from tools.tasks import check  # <-" + ONE_DAG,
        "from tools.tasks import check as verify" + ONE_DAG + "    verify  # <-",
        "@task\ndef work(): ...  # <-" + ONE_DAG + "    work.override(retries=1)",
        "@task\ndef work(a, b): ...  # <-" + ONE_DAG + "    work.partial(a=1)",
        "@task\ndef work(): ...  # <-\n@dag\ndef NAME():\n    return\n    work()\nNAME()",
        "@task\ndef work(): ...  # <-" + ONE_DAG,
        ONE_DAG + "    @task_group\n    def steps(): ...  # <-",
        ONE_DAG + "    @task.bash\n    def work(): ...  # <-\n    work",
        ONE_DAG
        + "    @task\n    def work(): ...  # <-\n    @task\n    def work(): ...\n    work()",
    ],
    "task-without-dag": [
        ONE_DAG + "late = EmptyOperator(task_id='late')  # <-",
        ONE_DAG + "    BashOperator.partial(task_id='many')  # <-",
    ],
}

RIGHT = [
    "from tools.tasks import *" + ONE_DAG,
    "@task\ndef sweep(): ..." + ONE_DAG + "    BashOperator(task_id='sweep', bash_command='true')",
    "from tools.tasks import check" + ONE_DAG + "    if datetime.MINYEAR > 5:\n        check()",
    "@task\ndef work(): ...\nsturdy = work.override(retries=1)\nSTEPS = [sturdy]" + ONE_DAG,
    "@task\ndef work(): ..." + ONE_DAG + "    for name in []:\n        globals()[name]()",
    ONE_DAG + "import os.path\nos.path.isfile = None",
    ONE_DAG + r"    EmptyOperator(task_id='a', owner='\ud83d')",
    "def build(name):\n    with DAG(name): ...",
    "def build():\n    with DAG('NAME'): ...\nif datetime.MINYEAR > 5:\n    build()",
    "@dag\ndef NAME(): ...\nif datetime.MINYEAR > 5:\n    NAME()",
    "@dag\ndef NAME(): ...\nCHOICES = {'a': NAME}",
    "@task\ndef work(): ..." + ONE_DAG + "    if datetime.MINYEAR > 5:\n        work()",
    "@task\ndef work(): ..." + ONE_DAG + "    work.override(task_id='other')()",
    "@task\ndef work(x): ..." + ONE_DAG + "    work.expand(x=[1, 2])",
    "@task_group\ndef steps(x):\n    EmptyOperator(task_id='a')"
    + ONE_DAG
    + "    steps.expand(x=[1])",
    "kept = DAG('NAME')\nEmptyOperator(task_id='a', dag=kept) >> EmptyOperator(task_id='b')",
    "for n in 'ab':\n  d = globals()[n] = DAG('NAME' + n)\n  EmptyOperator(task_id=n, dag=d)",
    "@dag\ndef NAME():\n    EmptyOperator(task_id='a')\nNAME()\nkept = NAME()",
    ONE_DAG + "    EmptyOperator(task_id='remote', executor='KubernetesExecutor')",
    """
    try:
        from airflow.operators.dummy import DummyOperator
        DummyOperator
    except ImportError:
        DummyOperator = EmptyOperator
    with DAG("NAME"):
        DummyOperator(task_id="a")
    """,
    "def work():\n    try:\n        import tools.extra\n    except ImportError:\n        pass"
    + ONE_DAG,
    "def work():\n    import only_on_workers\n    from tools import text" + ONE_DAG,
    "def work():\n    from tools.text import shout\n    from airflow.models import Variable"
    + ONE_DAG,
    "def work():\n    from airflow.providers.not_installed.hooks import Hook" + ONE_DAG,
    "globals().update(LIMIT=3)\ndef work(frame: 'DataFrame'):\n    return LIMIT" + ONE_DAG,
    "print('noise')\nimport sys\nsys.stderr.write('more noise')" + ONE_DAG,
]

TOOLS = {
    "../include/tools/__init__.py": "",
    "../include/tools/text.py": "def shout(): ...\n",
    "../include/tools/tasks.py": HEAD + "@task\ndef check(): ...\n@dag\ndef pipeline(): ...\n",
}


def as_files(sources):
    return {
        f"case{index}.py": HEAD + textwrap.dedent(source).replace("NAME", f"case{index}") + "\n"
        for index, source in enumerate(sources)
    }


@pytest.mark.parametrize("rule", WRONG)
def test_each_mistake_is_one_finding_at_its_line(rule, check_files, marked_lines):
    files = as_files(WRONG[rule])

    findings = check_files(files | TOOLS)

    assert [(f.path, f.line, f.rule) for f in findings] == marked_lines(files, rule)


def test_correct_code_that_looks_alike_has_no_finding(check_files):
    assert check_files(as_files(RIGHT) | TOOLS) == []


def test_an_error_in_a_shared_helper_is_one_finding_in_the_helper(check_files):
    user = HEAD + "import tools.text"

    [finding] = check_files(
        TOOLS | {"a.py": user, "b.py": user, "../include/tools/text.py": "\n1/0"}
    )

    assert (finding.path, finding.line, finding.excerpt) == ("include/tools/text.py", 2, "1/0")
    assert {finding.dag_file, *finding.related_files} == {"dags/a.py", "dags/b.py"}


def test_a_misspelt_keyword_module_or_name_gets_a_suggestion(check_files):
    sources = [
        "EmptyOperator(task_id='a', retrys=1)",
        "import airflow.providers.standard.operators.bashh",
        "from airflow.sdk import Varaible",
    ]

    fixes = [finding.fix for finding in check_files(as_files(sources))]

    assert fixes == [f"Did you mean {name!r}?" for name in ("retries", "bash", "Variable")]


def test_what_cannot_be_respelt_gets_other_advice(check_files):
    sources = ["import airflow.providers.nowhere", "EmptyOperator(task_id='a', colour='red')"]

    assert [finding.fix for finding in check_files(as_files(sources))] == [
        "Install the provider of `airflow.providers.nowhere` here, as it is in production.",
        "Remove `colour`, or give it to what takes it.",
    ]


def test_a_line_that_stops_the_import_is_one_finding(check_files):
    sources = ["def work():\n    import tools.txet\nwork()", "def f():\n    '%s %s' % (1,)\nf()"]

    assert [f.rule for f in check_files(as_files(sources) | TOOLS)] == ["import-error"] * 2


def test_a_dag_file_that_is_imported_still_has_its_own_loose_ends(check_files):
    library = HEAD + "with DAG('a'):\n    @task\n    def work(): ...\nEmptyOperator(task_id='b')"

    findings = check_files({"library.py": library, "user.py": HEAD + "import library"})

    assert {"task-never-called", "task-without-dag"} <= {finding.rule for finding in findings}


def test_a_cycle_is_spelt_out(check_files):
    [finding] = check_files(as_files(WRONG["graph-cycle"][:1]))

    assert "a >> b >> c >> a" in finding.message


def test_one_removed_interface_brings_the_others_of_its_file(check_files):
    source = """
        from airflow.operators.python import PythonOperator
        with DAG("old", schedule_interval=None):
            PythonOperator(task_id="a", python_callable=print, provide_context=True)
    """

    findings = check_files(as_files([source]))

    assert [finding.message.split("`")[1] for finding in findings] == [
        "schedule_interval",
        "provide_context",
    ]


def test_an_undefined_name_in_a_helper_that_a_task_imports(check_files):
    files = as_files(["def work():\n    from tools.text import shout" + ONE_DAG])

    [finding] = check_files(files | TOOLS | {"../include/tools/text.py": "def shout():\n    loud"})

    assert (finding.rule, finding.path) == ("callable-undefined-name", "include/tools/text.py")


def test_importing_a_dag_file_registers_its_dag_twice(check_files):
    files = {"a.py": HEAD + "from b import TABLE", "b.py": HEAD + "TABLE = 1" + ONE_DAG}

    [finding] = check_files(files)

    assert (finding.rule, finding.path, finding.line) == ("duplicate-dag-id", "dags/a.py", 6)


def test_functions_that_another_file_imports_are_not_unused(check_files):
    library = HEAD + "@dag\ndef pipeline(): ...\n@dag\ndef spare(): ...\n"

    assert (
        check_files({"library.py": library, "a.py": HEAD + "import library\nlibrary.pipeline()"})
        == []
    )


FACTORY = HEAD + "def build(name):\n    with DAG(name):\n        EmptyOperator(task_id='a')\n"


def test_a_file_that_safe_mode_skips_is_reported(check_files):
    files = {"factory.py": FACTORY, "orders.py": "from factory import build\n\nbuild('orders')"}

    [finding] = check_files(files)

    assert (finding.rule, finding.path, finding.line) == ("dag-file-skipped", "dags/orders.py", 3)


def test_a_skipped_file_that_a_parsed_one_imports_is_fine(check_files):
    files = {
        "factory.py": FACTORY,
        "orders.py": "from factory import build\nbuild('orders')",
        "main.py": HEAD + "import orders",
    }

    assert check_files(files) == []


def test_a_script_that_airflow_skips_is_not_run(check_files, tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')"

    assert check_files({"a.py": HEAD + ONE_DAG, "script.py": script}) == []
    assert not (tmp_path / "ran").exists()


def test_a_library_that_cannot_be_imported_is_not_blamed_on_the_line(check_files, tmp_path_factory):
    installed = tmp_path_factory.mktemp("environment") / "site-packages"
    installed.mkdir()
    (installed / "brittle.py").write_text("import os\nos.gone")
    source = f"import sys\nsys.path.append({str(installed)!r})\nimport brittle"

    [finding] = check_files(as_files([source]))

    assert finding.fix.startswith("The installed `brittle` cannot be imported.")


def test_a_value_that_cannot_be_stored_is_reported_where_it_is_written(check_files, marked_lines):
    source = """
        from airflow.sdk import Asset, AssetWatcher
        from airflow.triggers.base import BaseEventTrigger

        class Inbox(BaseEventTrigger):
            def __init__(self, address):
                self.address = address
            def serialize(self):
                raise ValueError(f"None of the registered providers reads {self.address!r}")
            async def run(self):
                yield

        inbox = Inbox("pigeon://loft")  # <-
        with DAG("NAME", schedule=[Asset("mail", watchers=[AssetWatcher("loft", inbox)])]):
            EmptyOperator(task_id="sort")
    """
    files = as_files([source])

    [finding] = check_files(files)

    assert [(finding.path, finding.line, finding.rule)] == marked_lines(
        files, "dag-not-serializable"
    )
    assert "install the provider" in finding.fix


def test_a_renamed_class_is_named_in_the_fix(check_files):
    [finding] = check_files(as_files(["from airflow.datasets import Dataset\nDataset('a')"]))

    assert finding.fix == "Use `Asset` from `airflow.sdk`."


def test_a_missing_provider_is_told_from_a_missing_module_of_one(check_files):
    sources = ["import airflow.providers.common.zzz", "import airflow.providers.standard.zzz"]

    fixes = [finding.fix for finding in check_files(as_files(sources))]

    assert [fix.startswith("Install the provider") for fix in fixes] == [True, False]
