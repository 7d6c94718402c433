"""The task table."""

from dag_gate.model.runs import RunResult, TaskError, TaskResult
from dag_gate.reports.runs import as_text


def run_of(*tasks):
    return RunResult("d", "run", "failed", None, tasks)


def test_a_long_table_keeps_the_failures():
    passed = [TaskResult("t", index, "success", 1) for index in range(1000)]
    text = as_text(run_of(*passed, TaskResult("t", 1000, "failed", 1)))

    assert "t[1000]  failed" in text
    assert "and 961 success" in text
    assert len(text.splitlines()) < 50


def test_a_tasks_text_cannot_act_on_the_terminal():
    error = TaskError("ValueError", "\x1b[2Jgone")
    text = as_text(run_of(TaskResult("t", -1, "failed", 1, log="[INFO] \x07\n", exception=error)))

    assert "\x1b" not in text
    assert "\x07" not in text
    assert "gone" in text
