from dataclasses import replace

import pytest

from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import fingerprint

RULE = "template-undefined-variable"
BASELINE = "dag-gate-baseline.json"


@pytest.fixture
def adopted(project):
    """A project with one known finding in each of two files."""
    project.dag("a", project.defect("old"))
    project.dag("b", project.defect("old"))
    assert project.findings("check", "--update-baseline") == []
    return project


def test_known_findings_survive_moved_lines(adopted):
    adopted.dag("a", "", "if True:", f"    {adopted.defect('old')}  # to do")

    outcome = adopted.run("check")

    assert outcome.code == 0
    assert "2 in the baseline" in outcome.out


def test_a_new_finding_of_the_same_rule_in_the_same_file_fails(adopted):
    adopted.dag("a", adopted.defect("new"), adopted.defect("old"))

    assert adopted.findings("check") == [(RULE, "dags/a.py", 8)]


def test_a_new_finding_cannot_take_the_place_of_a_fixed_one(adopted):
    adopted.dag("b", adopted.defect("old", name="other"))

    stale, new = adopted.findings("check")

    assert (stale[:2], new) == (("stale-baseline-entry", BASELINE), (RULE, "dags/b.py", 8))
    assert "dags/b.py" in (adopted.root / BASELINE).read_text().splitlines()[stale[2] - 1]
    assert adopted.findings("check", "--tidy") == [new]


def test_an_entry_excuses_one_finding_even_among_identical_ones(project):
    twin = "echo {{ nope }}"
    project.write("dags/run.sh", f"{twin}\n")
    project.dag("a", 'BashOperator(task_id="x", bash_command="run.sh")')
    project.run("check", "--update-baseline")
    project.write("dags/run.sh", f"{twin}\n{twin}\n")

    assert project.findings("check") == [(RULE, "dags/run.sh", 2)]


def test_the_entries_of_a_deleted_file_are_stale(adopted):
    (adopted.root / "dags/b.py").unlink()

    assert adopted.findings("check", "dags/a.py") == []
    assert "Run `dag-gate check dags --tidy`" in adopted.run("check", "dags").out


@pytest.mark.parametrize("narrowing", [["dags/a.py"], ["--ignore", RULE]])
def test_a_narrower_check_keeps_the_other_entries(adopted, narrowing):
    before = (adopted.root / BASELINE).read_bytes()

    assert adopted.findings("check", *narrowing, "--update-baseline") == []
    assert (adopted.root / BASELINE).read_bytes() == before


def test_a_file_that_does_not_load_keeps_its_entries(adopted):
    adopted.dag("b", "import missing")
    assert {rule for rule, *_ in adopted.findings("check", "--tidy")} == {"import-error"}

    adopted.dag("b", adopted.defect("old"))

    assert adopted.findings("check") == []


def test_a_check_that_found_no_dag_cannot_be_accepted(project):
    project.dag("a", "import missing")

    assert project.findings("check", "--update-baseline") == [("no-dags", "dags", 1)]


def test_a_baseline_saved_on_windows_is_read(adopted):
    file = adopted.root / BASELINE
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")

    assert adopted.findings("check") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<<<<<<< HEAD", "not a readable baseline"), ('{"format": 2}', "has format 2")],
)
def test_an_unreadable_baseline_is_refused_and_kept(project, content, cause):
    project.dag("a", project.defect("x"))
    file = project.write(BASELINE, content)

    outcome = project.run("check", "--update-baseline")

    assert (outcome.code, file.read_text()) == (2, content)
    assert BASELINE in outcome.err
    assert cause in outcome.err


def test_a_findings_identity_is_the_same_on_any_machine():
    def said(message):
        return Finding("a", Severity.ERROR, "a.py", 1, None, None, message, "")

    here = said("Took 2.5 s in (/home/me/lib/x.py) at line 3 for 'task_1'.")
    there = said("Took 12 s in (/opt/ci/x.py) at line 40 for 'task_1'.")

    assert fingerprint(here) == fingerprint(replace(there, line=9, fix="other"))
    assert fingerprint(here) != fingerprint(said(here.message.replace("task_1", "task_2")))


def test_a_finding_in_shared_code_stays_known_whichever_user_is_checked(project):
    imports = "from airflow.providers.standard.operators.bash import BashOperator"
    project.write("dags/shared/tasks.py", f"{imports}\ndef greet():\n    {project.defect('x')}\n")
    for dag_id in "a", "b":
        project.dag(dag_id, "from shared.tasks import greet", "greet()")

    assert "1 added" in project.run("check", "--update-baseline").err
    assert project.findings("check", "dags/b.py") == []
