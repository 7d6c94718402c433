"""Files share a process only if that can make no difference."""

import pytest

from dag_gate.collect.inertness import is_inert
from dag_gate.collect.sources import Source
from dag_gate.config import load_config

HEAD = """\
import datetime
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, dag, task
"""
STOCK = """
@task
def count(ti, day: str = "") -> int:
    return len(ti.xcom_pull(task_ids="say_1"))
@dag("NAME", schedule="@daily", start_date=datetime.datetime(2025, 1, 1))
def pipeline():
    for part in range(WIDTH):
        BashOperator(task_id=f"say_{part}", bash_command=COMMAND) >> count.override(retries=1)()
pipeline()
"""


def stock(name, width=2, command="echo {{ ds }}"):
    text = STOCK.replace("NAME", name).replace("WIDTH", str(width))
    return HEAD + text.replace("COMMAND", repr(command))


def test_a_file_of_stock_tasks_is_inert():
    assert is_inert(Source("a.py", stock("a")))


@pytest.mark.parametrize(
    "line",
    [
        "import os",
        "from airflow.sdk import Variable",
        "from airflow.sdk import dag as other",
        "BashOperator.partial = 1",
        "BashOperator.template_fields_renderers['a'] = 'b'",
        "for DAG.date in [1]: pass",
        "setattr(DAG, 'a', 1)",
        "len = exec\nlen('1')",
        "def plain(): ...\nplain()",
        "def plain(): ...\ndag()(plain)()",
        "@dag\ndef other():\n    import os",
        "@dag\ndef other(str=exec):\n    str('1')",
        "def plain(f): ...\n@plain\ndef other(): ...",
        "def plain(value=exec('1')): ...",
        "@task\ndef other() -> 'exec(1)': ...",
        "count.function()",
        "DAG('a').__enter__()",
        "class Mine(BashOperator): ...",
        "del DAG.date",
        "def plain(env): ...\nDAG('a', jinja_environment_kwargs={'extensions': [plain]})",
        "1 +",
    ],
)
def test_anything_else_is_not(line):
    assert not is_inert(Source("a.py", stock("a") + line))


def test_sharing_a_process_changes_no_result(checker, write_project):
    commands = ["echo {{ ds }}", "echo {{ dss }}", "echo", "run.sh", "run.sh", "{{ ds }", "echo"]
    files = {f"a{n:02}.py": stock(f"a{n}", n % 3, commands[n % 7]) for n in range(28)}
    files["a02.py"] = files["a01.py"]
    files["a09.py"] += "with DAG('broken'):\n    1 / 0"
    files["a15.py"] += "BashOperator.template_fields = ()"
    root = write_project(files | {"run.sh": "echo {{ dss }}"})

    shared = checker.check(load_config(root), use_cache=False)
    (root / "config").mkdir()
    (root / "config/airflow_local_settings.py").touch()
    apart = checker.check(load_config(root), use_cache=False)

    assert shared.findings
    assert (shared, shared.project) == (apart, apart.project)
