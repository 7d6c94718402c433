"""House style and its options."""

import pytest

from dag_gate.errors import UsageError


def options(rule, setting):
    return {"pyproject.toml": f"[tool.dag-gate.rule-options.{rule}]\n{setting}\n"}


def test_owners_are_reported_by_dag_or_by_task(assert_marked):
    source = """
with DAG("nobody"):  # !
    step("a") >> step("b")
with DAG("one_stray", default_args={"owner": "team-sales"}):
    step("a") >> step("b", owner="kim") >> EmptyOperator(task_id="end", owner="kim")  # !
"""
    assert_marked("missing-owner", source, options("missing-owner", 'allowed = ["team-*"]'))


def test_minimum_of_retries(assert_marked):
    source = """
with DAG("orders", default_args={"retries": 2}):
    step("a")
    step("b", retries=1)  # !
"""
    assert_marked("missing-retries", source, options("missing-retries", "minimum = 2"))


def test_required_tags(assert_marked):
    source = """
with DAG("a", tags=["misc"]): step("a")  # !
with DAG("b", tags=["misc", "team:sales"]): step("a")
"""
    assert_marked("missing-tags", source, options("missing-tags", 'one-of = ["team:*"]'))


def test_naming_patterns(assert_marked):
    source = """
with DAG("orders"):  # !
    with TaskGroup("Group"):
        step("fine")
        step("notFine")  # !
with DAG("sales__orders"): step("a")
"""
    setting = 'dag-id = "[a-z]+__[a-z]+"'
    assert_marked("naming-convention", source, options("naming-convention", setting))


def test_a_bad_pattern_is_a_usage_error(assert_marked):
    with pytest.raises(UsageError, match="not a regular expression"):
        assert_marked(
            "naming-convention",
            'with DAG("a"): step("a")',
            options("naming-convention", 'dag-id = "("'),
        )
