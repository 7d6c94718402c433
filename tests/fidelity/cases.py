"""What each DAG in dags/ comes to. The same cases are asserted in-process and on a real stack."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from dag_gate import AssetEvent

DAGS = Path(__file__).parent / "dags"


@dataclass(frozen=True)
class Case:
    dag_id: str
    state: str
    tasks: dict
    """Each task's state and tries and, if it pushes any, its XComs."""
    options: dict = field(default_factory=dict)
    errors: dict = field(default_factory=dict)
    files: set | None = None
    """What the DAG leaves in the folder that its conf names."""
    emitted: list = field(default_factory=list)


def returned(value, tries=1, **others):
    return "success", tries, {"return_value": value, **others}


DONE = "success", 1
FAILED = "failed", 1
SKIPPED = "skipped", 0
UPSTREAM_FAILED = "upstream_failed", 0
MAY_DAY = datetime(2024, 5, 1, tzinfo=UTC)

CASES = [
    Case(
        "retries",
        "failed",
        {
            "recovers": returned(3, tries=3, from_try_3=True),
            "gives_up": ("failed", 2),
            "refuses_retries": FAILED,
            "exits": FAILED,
            "too_slow": ("failed", 2),
            "after": UPSTREAM_FAILED,
        },
        errors={"gives_up": "ValueError", "too_slow": "AirflowTaskTimeout"},
    ),
    Case(
        "callbacks",
        "failed",
        {"passes": DONE, "breaks": ("failed", 2), "skips": ("skipped", 1)},
        files={
            "passes.1.execute",
            "passes.1.success",
            "breaks.1.retry",
            "breaks.2.failure",
            "skips.1.skipped",
            "dag.failure",
        },
    ),
    Case(
        "xcoms",
        "failed",
        {
            "rich": returned(
                {"pair": (1, 2), "set": {3}, "price": Decimal("1.10"), "when": MAY_DAY}
            ),
            "kinds": returned(["tuple", "set", "Decimal"]),
            "number_keys": returned([{"1": "one"}]),
            "unserializable": FAILED,
            "several": returned({"a": 1, "b": 2}, a=1, b=2),
            "echo": returned("2"),
        },
        errors={"unserializable": "TypeError"},
    ),
    Case(
        "worker",
        "failed",
        {
            "queries_the_database": FAILED,
            "reads_secrets": returned([{"rows": 5}, "shop.invalid", 8443, "by a task"]),
            "misses_a_variable": FAILED,
            "changes_its_environment": DONE,
            "looks_at_its_environment": returned([None, "looks_at_its_environment", []]),
            "dates": returned(["2024-05-01", "2024-05-01", "manual"]),
        },
        options={
            "logical_date": MAY_DAY,
            "variables": {"limits": {"rows": 5}},
            "connections": {"shop": "http://shop.invalid:8443"},
        },
        errors={"queries_the_database": "RuntimeError"},
    ),
    Case(
        "asset_consumer",
        "success",
        {"consume": returned([[{"rows": 7}], False, "asset_triggered"])},
        options={"asset_events": [AssetEvent("fidelity_orders", extra={"rows": 7})]},
        emitted=[("fidelity_report", {"pages": 2}, "consume")],
    ),
    Case(
        "branches",
        "success",
        {
            "choose": ("success", 1, {"skipmixin_key": {"followed": ["left"]}}),
            "left": DONE,
            "right": SKIPPED,
            "after_right": SKIPPED,
            "join": DONE,
            "naive_join": SKIPPED,
            "gate": ("success", 1, {"skipmixin_key": {"skipped": ["gated", "gated_anyway"]}}),
            "gated": SKIPPED,
            "gated_anyway": SKIPPED,
        },
    ),
    Case(
        "trigger_rules",
        "failed",
        {
            "good": DONE,
            "bad": FAILED,
            "all_success": UPSTREAM_FAILED,
            "all_failed": SKIPPED,
            "all_done": DONE,
            "one_failed": DONE,
            "one_success": DONE,
            "none_failed": UPSTREAM_FAILED,
            "none_skipped": DONE,
        },
    ),
    Case(
        "teardown_after_failure",
        "failed",
        {"create": DONE, "first": DONE, "bad": FAILED, "destroy": DONE},
    ),
    Case("failed_teardown", "success", {"create": DONE, "work": DONE, "bad": FAILED}),
    Case(
        "mapping",
        "failed",
        {
            "numbers": returned([1, 0, 2]),
            "invert[0]": returned(4),
            "invert[1]": FAILED,
            "invert[2]": returned(2),
            "total": returned(6),
            "each.invert[0]": returned(4),
            "each.invert[1]": FAILED,
            "each.invert[2]": returned(2),
            "each.keep[0]": returned(4),
            "each.keep[1]": UPSTREAM_FAILED,
            "each.keep[2]": returned(2),
            "nothing": returned([]),
            "over_nothing": SKIPPED,
        },
    ),
    Case(
        "sensors",
        "failed",
        {
            "write": DONE,
            "awaits_sibling": returned("found"),
            "third_time": returned(2),
            "never": FAILED,
            "never_rescheduled": FAILED,
            "never_softly": ("skipped", 1),
            "overruns": FAILED,
        },
        errors={"never": "AirflowSensorTimeout", "overruns": "AirflowTaskTimeout"},
        files={"ready"},
    ),
    Case(
        "deferral",
        "failed",
        {"resumes": returned(["kept", "datetime"]), "ends_in_trigger": DONE, "times_out": FAILED},
    ),
    Case("run_timeout", "failed", {"outlasts": ("skipped", 1), "after": SKIPPED}),
    Case("parent", "failed", {"child_success": DONE, "child_failure": FAILED}),
]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.dag_id)


def assert_case(case, run_dag, workspace, wait_until=lambda condition: None):
    """Run a case. On a real stack, a DAG's callbacks come some time after its run has ended."""
    conf = {} if case.files is None else {"folder": workspace}
    run = run_dag(case.dag_id, conf=conf, **case.options)

    assert {task.label: _summary(task) for task in run.tasks} == case.tasks
    assert run.state == case.state
    assert {name: run[name].exception.type for name in case.errors} == case.errors
    assert [(e.name, e.extra, e.task_id) for e in run.asset_events] == case.emitted
    if case.files is not None:
        wait_until(lambda: len(list(workspace.iterdir())) >= len(case.files))
        assert {file.name for file in workspace.iterdir()} == case.files


def _summary(task):
    """Leave out what differs from run to run: links, run ids, and the order of a set."""
    xcoms = {k: v for k, v in task.xcoms.items() if not k.startswith(("_link", "trigger_"))}
    if "skipmixin_key" in xcoms:
        xcoms["skipmixin_key"] = {k: sorted(v) for k, v in xcoms["skipmixin_key"].items()}
    return (task.state, task.tries, xcoms) if xcoms else (task.state, task.tries)
