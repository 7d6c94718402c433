RULE = "template-undefined-variable"
WAIVER = f"# dag-gate: ignore[{RULE}] our policy adds it"


def test_a_waiver_excuses_only_its_rule_on_its_line(project):
    other_rule = "  # dag-gate: ignore[template-syntax] wrong rule"
    project.dag("a", WAIVER, project.defect("x"), project.defect("y") + other_rule)

    assert project.findings("check") == [(RULE, "dags/a.py", 10), ("stale-waiver", "dags/a.py", 10)]
    assert "1 waived" in project.run("check").out


def test_a_waiver_that_misses_its_finding_says_where_it_belongs(project):
    project.dag("a", WAIVER, "pass", project.defect("x"), project.defect("y"))

    assert "the finding on line 10, move it there" in project.run("check").out


def test_a_waiver_without_a_reason_or_a_rule_waives_nothing(project):
    project.dag("a", f"# dag-gate: ignore[{RULE}]", project.defect("x"), "# dag-gate: ignore all")

    assert project.findings("check") == [
        ("invalid-waiver", "dags/a.py", 8),
        (RULE, "dags/a.py", 9),
        ("invalid-waiver", "dags/a.py", 10),
    ]


def test_the_command_that_a_stale_waiver_names_removes_it(project):
    clean = project.dag("a", WAIVER, project.defect("x")).read_text()
    misspelt = "# dag-gate: ignore[template-sintax] typo"
    file = project.dag("a", misspelt, WAIVER.replace("[", "[graph-cycle, "), project.defect("x"))
    file.chmod(0o755)

    stale = project.run("check")

    assert stale.code == 1
    assert "Did you mean 'template-syntax'? Run `dag-gate check --tidy`" in stale.out
    assert project.findings("check", "--tidy") == []
    assert file.read_text() == clean
    assert file.stat().st_mode & 0o777 == 0o755


def test_a_waiver_in_a_template_file_works_and_goes_stale(project):
    project.dag("a", 'BashOperator(task_id="x", bash_command="run.sh")')
    project.write("dags/run.sh", f"{{{WAIVER} #}}\necho {{{{ nope }}}}\n")
    assert project.findings("check") == []

    project.edit("dags/run.sh", "nope", "run_id")

    assert project.findings("check") == [("stale-waiver", "dags/run.sh", 1)]


def test_a_waiver_is_not_stale_if_its_rule_did_not_run_or_its_file_did_not_load(project):
    file = project.dag("a", WAIVER, project.defect("x"))
    project.dag("b")
    assert project.findings("check", "--tidy", "--ignore", RULE) == []

    project.edit("dags/a.py", "extract >> load", "extract >> missing")

    assert {rule for rule, *_ in project.findings("check", "--tidy")} == {"import-error"}
    assert WAIVER in file.read_text()


def test_a_shared_helpers_waiver_is_not_stale_while_one_user_goes_unchecked(project):
    project.write(
        "dags/shared/tasks.py",
        f"""
        from airflow.providers.standard.operators.bash import BashOperator

        def greet():
            {project.defect("x")}  {WAIVER}
        """,
    )
    project.dag("a", "from shared.tasks import greet", "greet()")
    project.dag("b", "import shared.tasks")
    assert project.findings("check") == []
    assert project.findings("check", "dags/b.py") == []

    project.dag("a", "import missing")
    assert {rule for rule, *_ in project.findings("check")} == {"import-error"}

    project.dag("a")
    assert project.findings("check") == [("stale-waiver", "dags/shared/tasks.py", 5)]


def test_a_waiver_for_a_slow_file_is_not_stale_on_a_faster_machine(project):
    project.dag("a", "pass  # dag-gate: ignore[parse-slow] builds a large table")

    assert project.findings("check") == []
