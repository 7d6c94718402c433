"""Folders of correct DAG files, half classic and half TaskFlow, for timing."""

import random
from pathlib import Path

CLASSIC = """\
import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG


def count(ti, table):
    return len(table) + len(ti.xcom_pull(task_ids="export_0"))


with DAG("{name}", schedule="{minute} 4 * * *", start_date=datetime.datetime(2026, 1, 1)):
    total = PythonOperator(task_id="count", python_callable=count, op_kwargs={{"table": "{name}"}})
    for part in range({width}):
        command = "echo {name} %d {{{{ run_id }}}}" % part
        BashOperator(task_id=f"export_{{part}}", bash_command=command) >> total
    say = "echo {{{{ ti.xcom_pull(task_ids='count') }}}}"
    total >> BashOperator(task_id="say", bash_command=say)
"""

TASKFLOW = """\
import datetime

from airflow.sdk import dag, task


@dag(schedule="{minute} 5 * * *", start_date=datetime.datetime(2026, 1, 1))
def {name}():
    @task
    def fetch(part: int) -> list[int]:
        return list(range(part + {minute}))

    @task
    def merge(parts: list[list[int]]) -> int:
        return sum(map(len, parts))

    @task
    def publish(total: int) -> None:
        print("{name}", total)

    publish(merge([fetch.override(task_id=f"fetch_{{part}}")(part) for part in range({width})]))


{name}()
"""

HELPER = """\
import datetime

DEFAULTS = {"owner": "data", "retries": 2, "retry_delay": datetime.timedelta(minutes=5)}
"""


def write_dags(folder: Path, files: int, *, with_helper: bool = False) -> None:
    """Write pipeline_0000.py and so on. The even ones are classic.

    Files that import a helper module, as most real ones do, each need a process of their own.
    """
    draw = random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    if with_helper:
        (folder / "common.py").write_text(HELPER)
    for index in range(files):
        name = f"pipeline_{index:04}"
        source = (CLASSIC, TASKFLOW)[index % 2].format(
            name=name, minute=draw.randrange(60), width=draw.randint(2, 14)
        )
        if with_helper:
            source = source.replace("\n\n\n", "\nfrom common import DEFAULTS\n\n\n", 1)
            source = source.replace("start_date=", "default_args=DEFAULTS, start_date=")
        (folder / f"{name}.py").write_text(source)
