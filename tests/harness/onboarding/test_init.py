"""`dag-gate init`."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from dag_gate.cli import main
from dag_gate.config import load_config
from dag_gate.onboarding import workflow


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("selection", "passed"), [("not stack", 3), pytest.param("stack", 2, marks=pytest.mark.stack)]
)
def test_the_first_tests_pass(selection, passed):
    assert main(["init"]) == 0

    command = [sys.executable, "-m", "pytest", "-m", selection]
    command += ["--dag-gate-on=standalone"] if selection == "stack" else []
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
    assert int(done.stdout.split(" passed")[0].split()[-1]) >= passed


def job():
    return yaml.safe_load(Path(".github/workflows/dag-gate.yml").read_text())["jobs"]["dag-gate"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://git.example/team/dag-gate", "git+https://git.example/team/dag-gate@abc123"),
        ("https://s3cret@git.example/team/dag-gate", "${{ vars.DAG_GATE_SOURCE }}"),
        ("file:///home/me/dag-gate", "${{ vars.DAG_GATE_SOURCE }}"),
    ],
)
def test_the_workflow_installs_dag_gate_from_where_it_came(url, expected, monkeypatch, capsys):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    installed = SimpleNamespace(read_text=lambda _: origin)
    monkeypatch.setattr(workflow, "distribution", lambda _: installed)

    main(["init"])

    assert job()["steps"][2]["env"] == {"DAG_GATE_SOURCE": expected}
    assert ("repository variable" in capsys.readouterr().out) == ("vars." in expected)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "apache-airflow==3."),
        ({"pyproject.toml": '[project]\ndependencies = ["pandas"]'}, "-r pyproject.toml"),
        ({"requirements.txt": "", "constraints.txt": ""}, "-r requirements.txt -c constraints.txt"),
    ],
)
def test_the_workflow_installs_the_projects_packages(files, expected):
    for name, text in files.items():
        Path(name).write_text(text)

    main(["init"])

    assert f"pytest {expected}" in job()["steps"][2]["run"]


def test_a_project_in_a_subfolder_gets_a_workflow_that_github_finds(tmp_path, monkeypatch):
    for folder in (".git", "pipelines"):
        Path(folder).mkdir()
    monkeypatch.chdir("pipelines")

    main(["init"])

    monkeypatch.chdir(tmp_path)
    assert job()["defaults"]["run"]["working-directory"] == "pipelines"
    assert "pipelines/.dag-gate/logs/" in job()["steps"][-1]["with"]["path"]


def test_nothing_is_overwritten(capsys):
    main(["init"])
    for file in contents():
        file.write_text(file.read_text() + "# mine\n")
    before = contents()
    capsys.readouterr()

    assert main(["init"]) == 0

    assert contents() == before
    assert "created" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "existing",
    [b"", b'[project]\nname = "x"', b'\xef\xbb\xbf[tool.ruff]\r\nsrc = ["\xc3\xa9"]\r\n'],
)
def test_an_existing_pyproject_is_extended_and_the_dags_are_found(existing):
    Path("pyproject.toml").write_bytes(existing)
    Path("airflow/dags").mkdir(parents=True)

    assert main(["init"]) == 0

    assert Path("pyproject.toml").read_bytes().startswith(existing)
    assert load_config().dags == (Path("airflow/dags").resolve(),)


@pytest.mark.parametrize("options", [[], ["--dag", "orders"]])
def test_a_teams_dag_is_run_only_if_it_is_named(options):
    Path("dags").mkdir()

    main(["init", *options])

    test = Path("tests/e2e/test_real_airflow.py").read_text()
    assert ('run = run_dag("orders")' in test) == ("def test_a_whole_run" in test) == bool(options)
    assert not any(Path("dags").iterdir())


@pytest.mark.parametrize(
    ("pyproject", "options", "expected"),
    [
        ("[project", [], "cannot be added to"),
        ("tool = { ruff = {} }", ["--dags", "a/dags"], "cannot be added to"),
        ("", ["--dags", "flows"], "There is no folder flows"),
        ("", [], "a/dags or b/dags"),
    ],
)
def test_a_doubt_changes_nothing(pyproject, options, expected, capsys):
    Path("pyproject.toml").write_text(pyproject)
    for folder in ("a/dags", "b/dags"):
        Path(folder).mkdir(parents=True)
    before = contents()

    assert main(["init", *options]) == 2

    assert expected in capsys.readouterr().err
    assert contents() == before
