"""The facts that other families of rules rely on, and the limits of the reading."""

import textwrap

import pytest


@pytest.fixture
def facts_of(check_project):
    def read(function, call="run()"):
        body = textwrap.indent(f"{textwrap.dedent(function)}\n{call}\n", "    ")
        result = check_project(f'from airflow.sdk import DAG, task\nwith DAG("d"):\n{body}')
        return result.project.dags[0].tasks["run"].dataflow

    return read


def summary(reads):
    return {read.key: (read.if_missing, read.guarded) for read in reads}


def test_reads_of_the_context_params_and_conf(facts_of):
    facts = facts_of(
        """
        @task
        def run(ds, given, ts=None, logical_date=None, **context):
            print(context["execution_date"], context.get("prev_ds"), context["extra"], ts)
            print(context["dag_run"].data_interval_end.year, logical_date or "now")
            params = context["params"]
            print(params["size"], params.get("color", "red"), context["dag_run"].conf["file"])
            if "mode" in params:
                print(params["mode"])
        """,
        "run(given=1, extra=2)",
    )

    assert summary(facts.context_reads) == {
        "ds": ("raises", False),
        "ts": ("none", True),
        "logical_date": ("none", True),
        "execution_date": ("raises", False),
        "prev_ds": ("none", False),
        "dag_run": ("raises", False),
        "dag_run.data_interval_end": ("raises", False),
        "params": ("raises", True),
    }
    assert summary(facts.param_reads) == {
        "size": ("raises", False),
        "color": ("default", False),
        "mode": ("raises", True),
    }
    assert summary(facts.conf_reads) == {"file": ("raises", False)}


@pytest.mark.parametrize(
    ("last_line", "last_outcomes", "complete"),
    [("pass", [[]], True), ("return params['next']", [], False)],
)
def test_a_branchs_outcomes_do_not_rest_on_constants(facts_of, last_line, last_outcomes, complete):
    branching = facts_of(
        f"""
        FULL = False
        @task.branch
        def run(params=None):
            if FULL:
                return ["a", "b"]
            if params:
                return "c"
            {last_line}
        """
    ).branching

    outcomes = [[choice.value for choice in outcome] for outcome in branching.outcomes]
    assert outcomes == [["a", "b"], ["c"], *last_outcomes]
    assert branching.complete is complete


def test_code_past_the_limit_leaves_the_outputs_unknown(facts_of):
    calls = "".join(f"def f{n}():\n" + f"    f{n + 1}()\n" * 20 for n in range(8))
    outputs = facts_of(f"{calls}def f8():\n    pass\n@task\ndef run():\n    f0()").outputs

    assert outputs.returns is None
    assert not outputs.all_pushes_known


def test_reading_runs_no_property_of_the_projects_objects(facts_of, tmp_path):
    mark = tmp_path / "ran"
    facts = facts_of(
        f"""
        class Settings:
            @property
            def source(self):
                return open({str(mark)!r}, "w").name
            __getattr__ = source.fget
        SETTINGS = Settings()
        @task
        def run(ti=None):
            ti.xcom_pull(task_ids=SETTINGS.source, key=SETTINGS.key)
        """
    )

    assert [(pull.task_ids, pull.key) for pull in facts.pulls] == [(None, None)]
    assert not mark.exists()
