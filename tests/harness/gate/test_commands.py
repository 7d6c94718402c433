import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

ROOT = Path(__file__).parents[3]
RULE = "template-undefined-variable"
WARNING_RULE = """
    from dag_gate import Dag, Problem, Severity, rule

    @rule("team-warning", Severity.WARNING)
    def team_warning(dag: Dag):
        yield Problem(dag.location, "Look here.", "Do.")
"""


def test_every_format_gives_paths_from_the_repositorys_root(project, monkeypatch):
    (project.root / ".git").mkdir()
    project.dag("a", project.defect("x"))
    project.write("airflow/pyproject.toml", "[tool.dag-gate]")
    (project.root / "dags").rename(project.root / "airflow/dags")
    summary = project.write("summary.md", "earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))

    def report(name):
        outcome = project.run("check", "airflow/dags", "--format", name)
        assert outcome.code == 1
        return outcome.out

    assert report("text").startswith(f"airflow/dags/a.py:8: error {RULE} (a.x)")
    assert report("github").startswith("::error file=airflow/dags/a.py,line=8,")
    assert '"uri": "airflow/dags/a.py"' in report("sarif")
    assert 'name="airflow/dags/a.py"' in report("junit")
    assert json.loads(report("json"))["findings"][0]["path"] == "airflow/dags/a.py"
    assert summary.read_text().startswith("earlier\n### dag-gate")


@pytest.mark.parametrize("home", [".", "airflow"])
def test_subfolders_of_a_repository_without_settings_share_its_files(project, monkeypatch, home):
    project.dag("a", project.defect("x"))
    project.write(".git/HEAD", "")
    docs = project.write(f"{home}/docs/index.md", "").parent
    dags = (project.root / "dags").rename(docs.with_name("dags"))

    monkeypatch.chdir(docs)
    assert project.findings("check", "--update-baseline") == []
    assert project.findings("snapshot", "--update") == []

    for folder in (dags, dags.parent):
        monkeypatch.chdir(folder)
        assert project.findings("check", "--snapshots") == []
    assert Path("dag-gate-baseline.json").is_file()


def test_output_writes_the_report_and_prints_the_text(project):
    project.dag("a", project.defect("x"))

    outcome = project.run("check", "--format", "junit", "--output", "reports/dags.xml")

    assert JUnitXml.fromfile("reports/dags.xml").failures == 1
    assert "Failed: 1 error." in outcome.out
    assert project.run("check", "--output", "dags").code == 2


def test_only_strict_fails_on_a_warning(project):
    project.dag("a")
    project.write("pyproject.toml", '[tool.dag-gate]\ncustom-rules = ["rules.py"]')
    project.write("rules.py", WARNING_RULE)

    assert project.run("check").code == 0
    assert project.run("check", "--strict", "--format", "sarif").code == 1


def test_the_manuals_own_rule_is_run_explained_and_waived(project):
    manual = (ROOT / "docs/adopting.md").read_text()
    for name, source in re.findall(r"^```\w+ (\S+\.\w+)\n(.*?)^```", manual, re.M | re.S):
        project.write(name, source)
    project.dag("a")
    assert project.findings("check") == []

    with (project.root / "pyproject.toml").open("a") as settings:
        settings.write("[tool.dag-gate.rule-options.too-many-tasks]\nlimit = 1\n")

    assert project.findings("check") == [("too-many-tasks", "dags/a.py", 4)]
    assert "`limit = 200`" in project.run("rules", "too-many-tasks").out
    project.edit("dags/a.py", "None):", "None):  # dag-gate: ignore[too-many-tasks] agreed")
    assert project.findings("check") == []


def test_rules_lists_explains_and_suggests(project):
    page = project.run("rules", RULE).out
    unknown = project.run("rules", RULE[:-1])

    assert re.search(rf"^  {RULE} +error +\w", project.run("rules").out, re.M)
    assert "\nWrong:\n\n    " in page
    assert "\nRight:\n\n    " in page
    assert unknown.code == 2
    assert f"Did you mean '{RULE}'?" in unknown.err


def test_the_action_annotates_writes_its_files_and_then_fails(project):
    project.dag("a", project.defect("x"))
    (project.root / "dags").rename(project.root / "my dags")
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    inputs = dict.fromkeys(step["env"], "") | {"PATHS": "my dags\n", "SARIF_FILE": "out/a.sarif"}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        env=os.environ | inputs | {"PATH": path},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=my dags/a.py,line=8,")
    assert json.loads(Path("out/a.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == RULE


@pytest.mark.parametrize(
    "module", ["dag_gate.cli.check", "dag_gate.cli.snapshot", "dag_gate.pytest_plugin.checks"]
)
def test_the_quick_paths_import_nothing_heavy(module):
    script = f"import sys, {module}; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert module in loaded
    assert not {"airflow", "rich", "jinja2", "dag_gate.rules.templates"}.intersection(loaded)
