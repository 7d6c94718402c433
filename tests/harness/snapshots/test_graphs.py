import unicodedata
from dataclasses import replace

import pytest

from dag_gate.model.dags import Dag, Group, Task
from dag_gate.model.findings import Location
from dag_gate.snapshots.changes import describe_changes
from dag_gate.snapshots.graphs import file_name, take_snapshot
from dag_gate.snapshots.mermaid import flowchart

HERE = Location("/dags/a.py", 1)


def task(task_id, *downstream, **more):
    return Task(task_id, HERE, more.pop("operator", "@task"), (), downstream=downstream, **more)


def dag(*tasks, **more):
    return Dag("orders", HERE, {task.task_id: task for task in tasks}, **more)


def test_every_change_is_told_in_words():
    old = dag(task("extract", "load"), task("load", is_setup=True), task("audit"))
    load = task("load", "tell", operator="Bash", trigger_rule="all_done", group="g", is_mapped=True)
    new = dag(task("extract"), load, task("tell"), schedule="@daily", catchup=True)

    assert list(describe_changes(take_snapshot(old, "a.py"), take_snapshot(new, "b.py"))) == [
        "schedule changed from none to @daily",
        "catch-up changed from off to on",
        "task audit removed",
        "task tell added",
        "task load: operator changed from @task to Bash",
        "task load: trigger rule changed from all_success to all_done",
        "task load: group changed from none to g",
        "task load: no longer setup",
        "task load: now mapped",
        "edge extract -> load removed",
        "edge load -> tell added",
    ]


def test_a_snapshot_does_not_depend_on_the_order_of_definition():
    one = dag(task("a", "b", "c"), task("b"), task("c"))
    other = replace(dag(task("c"), task("b"), task("a", "c", "b")), location=Location("/b.py", 9))

    assert repr(take_snapshot(one, "a.py")) == repr(take_snapshot(other, "a.py"))


def test_ids_that_a_disk_would_confuse_get_different_files():
    ids = ["sales", "Sales", "SALES", "caf\xe9", "cafe\u0301", "caf_", "x" * 250, "x" * 249]

    assert len({unicodedata.normalize("NFD", file_name(id_)).casefold() for id_ in ids}) == len(ids)
    assert file_name("sales.v2-eu") == "sales.v2-eu.json"


@pytest.mark.parametrize("dag_id", ["..", ".hidden", "-rf", "a/b", "nul", "CON.x", "é" * 250])
def test_a_file_name_is_plain_on_any_system(dag_id):
    name = file_name(dag_id)

    assert name[0] not in ".-"
    assert "/" not in name
    assert name.partition(".")[0].lower() not in ("nul", "con")
    assert len(name.encode()) < 128


def test_mermaid_nests_groups_and_keeps_labels_as_text():
    groups = (Group("g", '"] <b>#'), Group("g.h", "h", parent="g", is_mapped=True))
    tasks = task("end", "g.h.__a_b__"), task("g.h.__a_b__", group="g.h", trigger_rule="all_done")

    assert flowchart(dag(*tasks, groups=groups)).split("\n") == [
        "flowchart LR",
        '    t0["end"]',
        '    subgraph g0["#34;#93; #60;b#62;#35;"]',
        '        subgraph g1["h (mapped)"]',
        '            t1["g.h.#95;#95;a_b#95;#95; (all_done)"]',
        "        end",
        "    end",
        "    t0 --> t1",
    ]
