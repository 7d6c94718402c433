import pytest

ITEMS = "from dag_gate import dag_checks\n\ntest_dag_file = dag_checks({})\n"


@pytest.fixture
def project(pytester, project, monkeypatch):
    monkeypatch.chdir(project.root)  # pytester has moved to a folder of its own
    project.write("pyproject.toml", "[tool.dag-gate]\n[tool.pytest.ini_options]\n")
    project.dag("a")
    project.dag("b")
    return project


@pytest.fixture
def outcomes(pytester):
    def run(*arguments):
        reports = pytester.inline_run(*arguments).getreports("pytest_runtest_logreport")
        return {report.nodeid: report.longreprtext for report in reports if report.when == "call"}

    return run


def test_after_adoption_a_defect_and_a_removed_edge_are_the_only_failures(project, outcomes):
    project.dag("c", project.defect("known"))
    project.run("check", "--update-baseline")
    project.run("snapshot", "--update")
    project.edit("dags/a.py", '"extract", bash_command="true"', '"extract", bash_command="{{ x }}"')
    project.edit("dags/b.py", "extract >> load", "")

    a, b, c = outcomes("--dag-gate").items()

    assert a[0] == "dag-gate::check[dags/a.py]"
    assert a[1].startswith("dags/a.py:5: error template-undefined-variable")
    assert "edge extract -> load removed" in b[1]
    assert c[1] == ""


def test_an_item_can_be_run_by_its_id(project, outcomes):
    project.write("test_dags.py", ITEMS.format(""))
    item = "test_dags.py::test_dag_file[dags/b.py]"

    assert outcomes(item) == {item: ""}


def test_what_belongs_to_no_dag_file_gets_its_own_item(project, outcomes):
    project.run("snapshot", "--update")
    (project.root / "dags/b.py").unlink()

    assert "orphaned" in outcomes("--dag-gate")["dag-gate::check[tests/dag_snapshots/b.json]"]


def test_finding_no_dag_fails(project, outcomes):
    project.write("none/readme.txt", "")
    project.write("test_dags.py", ITEMS.format("'none'"))

    assert "no-dags" in outcomes()["test_dags.py::test_dag_file[none]"]


def test_warnings_are_listed_and_fail_only_a_strict_item(project, pytester):
    project.write("test_dags.py", ITEMS.format("") + "test_strict = dag_checks(strict=True)")
    project.write("pyproject.toml", '[tool.dag-gate]\ncustom-rules = ["rules.py"]')
    project.write(
        "rules.py",
        """
        from dag_gate import Dag, Problem, Severity, rule

        @rule("team-warning", Severity.WARNING)
        def team_warning(dag: Dag):
            yield Problem(dag.location, "Look here.", "Do.")
        """,
    )

    result = pytester.runpytest()

    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*dag-gate warnings*", "dags/a.py:4: warning team-warning (a)"])


def test_the_fixture_gives_tasks_and_edges(project, outcomes):
    project.write(
        "test_graph.py",
        """
        def test_known(dag_graph):
            assert dag_graph("a").edges == {("extract", "load")}
            assert sorted(dag_graph("b").tasks) == ["extract", "load"]

        def test_unknown(dag_graph):
            dag_graph("aa")
        """,
    )

    known, unknown = outcomes().values()

    assert known == ""
    assert "There is no DAG 'aa'. Did you mean 'a'?" in unknown


def test_xdist_workers_share_one_check(project, pytester):
    project.dag("b", project.defect("x"))
    project.write(
        "conftest.py",
        """
        from dag_gate.pytest_plugin import check_items

        def check(*arguments, real=check_items.check):
            with open("checks.log", "a") as log:
                log.write("checked\\n")
            return real(*arguments)

        check_items.check = check
        """,
    )

    result = pytester.runpytest_subprocess("--dag-gate", "-n", "2")

    result.assert_outcomes(passed=1, failed=1)
    assert (project.root / "checks.log").read_text() == "checked\n"


def test_the_advice_for_a_nested_project_works_from_the_current_folder(project, outcomes):
    (project.root / ".git").mkdir()
    project.write("team/pyproject.toml", "[tool.dag-gate]")
    project.write("team/test_dags.py", ITEMS.format("snapshots=True"))
    (project.root / "dags").rename(project.root / "team/dags")

    failure, _ = outcomes("team").values()

    assert "Run `dag-gate snapshot team --update`." in failure
    assert (
        "Wrote team/tests/dag_snapshots/a.json" in project.run("snapshot", "team", "--update").err
    )
    assert not any(outcomes("team").values())
