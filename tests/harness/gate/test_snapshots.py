import json

import pytest

FOLDER = "tests/dag_snapshots"


@pytest.fixture
def recorded(project):
    project.dag("a")
    project.dag("b")
    assert project.findings("snapshot", "--update") == []
    return project


def saved(project):
    return {file.name: file.read_text() for file in (project.root / FOLDER).iterdir()}


def test_a_snapshot_holds_the_graph_and_nothing_of_the_machine(recorded):
    task = {"operator": "BashOperator", "trigger_rule": "all_success", "group": None, "flags": []}

    assert json.loads(saved(recorded)["a.json"]) == {
        "format": 1,
        "dag_id": "a",
        "file": "dags/a.py",
        "schedule": "none",
        "catchup": False,
        "tasks": {"extract": task, "load": task},
        "edges": ["extract -> load"],
    }


def test_a_removed_edge_fails_in_words_until_it_is_recorded(recorded):
    recorded.edit("dags/a.py", "extract >> load", "")

    outcome = recorded.run("snapshot")

    assert outcome.code == 1
    assert "dags/a.py:4: error snapshot-changed (a)" in outcome.out
    assert "edge extract -> load removed" in outcome.out
    assert recorded.findings("check", "--snapshots") == [("snapshot-changed", "dags/a.py", 4)]
    assert recorded.run("snapshot", "--update").err == f"Wrote {FOLDER}/a.json\n"
    assert recorded.findings("snapshot") == []


def test_a_missing_and_an_orphaned_snapshot_fail(recorded):
    recorded.dag("renamed", file="b")

    assert recorded.findings("snapshot") == [
        ("snapshot-missing", "dags/b.py", 4),
        ("snapshot-orphaned", f"{FOLDER}/b.json", 1),
    ]
    assert recorded.findings("snapshot", "--update") == []
    assert sorted(saved(recorded)) == ["a.json", "renamed.json"]


def test_a_dag_may_move_to_another_file(recorded):
    (recorded.root / "dags/b.py").rename(recorded.root / "dags/c.py")

    assert recorded.findings("snapshot") == []


def test_updating_one_file_leaves_the_other_snapshots_alone(recorded):
    before = saved(recorded)
    (recorded.root / "dags/b.py").unlink()

    assert recorded.findings("snapshot", "dags/a.py", "--update") == []
    assert saved(recorded) == before


@pytest.mark.parametrize("file", ["b", "moved"])
def test_a_file_that_does_not_load_fails_and_keeps_its_snapshot(recorded, file):
    before = saved(recorded)
    (recorded.root / "dags/b.py").unlink()
    recorded.dag("b", "import missing", file=file)

    assert ("import-error", f"dags/{file}.py", 8) in recorded.findings("snapshot", "--update")
    assert saved(recorded) == before


def test_an_emptied_dag_folder_deletes_no_snapshot(recorded):
    for file in (recorded.root / "dags").glob("*.py"):
        file.unlink()

    assert recorded.run("snapshot", "--update").code == 1
    assert sorted(saved(recorded)) == ["a.json", "b.json"]


def test_a_damaged_snapshot_is_rewritten_but_a_foreign_file_is_kept(recorded):
    before = saved(recorded)
    recorded.write(f"{FOLDER}/a.json", "<<<<<<< HEAD")
    recorded.write(f"{FOLDER}/notes.json", "{}")
    damaged = [("snapshot-damaged", f"{FOLDER}/{name}.json", 1) for name in ("a", "notes")]

    assert recorded.findings("snapshot") == damaged
    assert recorded.findings("snapshot", "--update") == damaged[1:]
    assert saved(recorded) == before | {"notes.json": "{}"}


def test_graph_prints_mermaid_with_task_groups(project):
    group = 'with TaskGroup("checks"): load >> BashOperator(task_id="count", bash_command="true")'
    project.dag("orders", "from airflow.sdk import TaskGroup", group)

    chart = project.run("graph", "orders", "--dags", "dags").out
    unknown = project.run("graph", "order")

    assert '    subgraph g0["checks"]\n        t0["checks.count"]\n    end\n' in chart
    assert chart.endswith("    t1 --> t2\n    t2 --> t0\n")
    assert unknown.code == 2
    assert "Did you mean 'orders'?" in unknown.err


def test_an_id_that_two_files_define_fails_and_keeps_its_snapshot(recorded):
    before = saved(recorded)
    recorded.dag("b", 'load >> BashOperator(task_id="more", bash_command="true")', file="copy")

    assert {rule for rule, *_ in recorded.findings("snapshot", "--update")} == {"duplicate-dag-id"}
    assert saved(recorded) == before
