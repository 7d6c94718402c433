"""Text that is meant for Jinja and never reaches it."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import Place
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import each, reads

_PLAIN_FIELDS = {
    Place.ARGUMENT: (
        "`{holder}` is not a template field",
        "Add `{holder}` to the operator's `template_fields`, in a subclass if need be.",
    ),
    Place.DERIVED_ATTRIBUTE: (
        "`__init__` sets `self.{holder}` before Airflow renders anything",
        "Compute it in `execute`, or add `{holder}` to `template_fields`.",
    ),
    Place.DICT_KEY: (
        "Airflow does not render the keys of `{holder}`",
        "Move the template into the value.",
    ),
    Place.OBJECT: (
        "Airflow does not render this object in `{holder}`",
        "Pass a plain string, or give the object's class `template_fields`.",
    ),
}
_SCHEDULER_FIELDS = {"executor", "executor_config", "pool", "queue"}
_OTHER_PLACES = {
    Place.PARAM: (
        "Airflow does not render the value of the param `{holder}`",
        "Write the expression in the template that uses the param.",
    ),
    Place.CALLABLE: (
        "Airflow does not render strings inside the function `{holder}`",
        "Take the value from the context, or pass the template as an argument of the task.",
    ),
    Place.JINJA_STRING: (
        "Jinja does not render a string inside an expression",
        "Drop the inner braces and quotes, and join text with `~`.",
    ),
    Place.FILE: (
        "Airflow does not load `{holder}` as a template",
        "Give just its name, from the DAG's folder, to an operator with its extension in "
        "`template_ext` (for a Python task, `templates_exts`).",
    ),
    Place.PARSE_TIME: (
        "Python applies `{holder}` to the template before Airflow renders it",
        "Do it inside the braces, or in a task.",
    ),
}


@rule("template-in-plain-field", Severity.ERROR)
def template_in_plain_field(dag: Dag) -> Iterator[Problem]:
    """Jinja is given to an argument that the operator does not render.

    Airflow renders only the attributes named in `template_fields`, and within them only strings,
    the values of containers, and objects that have `template_fields` of their own. Anything else
    keeps its braces, and the run often succeeds with the wrong value.

    ```python wrong
    from airflow.sdk import DAG, BaseOperator

    class Load(BaseOperator):
        def __init__(self, partition, **kwargs):
            super().__init__(**kwargs)
            self.partition = partition

        def execute(self, context):
            print(self.partition)

    with DAG("example", schedule="@daily"):
        Load(task_id="load", partition="day={{ ds }}")
    ```

    ```python right
    from airflow.sdk import DAG, BaseOperator

    class Load(BaseOperator):
        template_fields = ("partition",)

        def __init__(self, partition, **kwargs):
            super().__init__(**kwargs)
            self.partition = partition

        def execute(self, context):
            print(self.partition)

    with DAG("example", schedule="@daily"):
        Load(task_id="load", partition="day={{ ds }}")
    ```
    """
    return _unrendered(dag, _PLAIN_FIELDS)


@rule("template-never-rendered", Severity.ERROR)
def template_never_rendered(dag: Dag) -> Iterator[Problem]:
    """Jinja stands in a function's body, a param's value, another expression or a called script.

    Airflow renders a task's arguments once, before the task starts. It never looks inside the
    task's code, and does not render the result of rendering.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("example", schedule="@daily"):
        @task
        def export():
            print("exports/{{ ds }}.csv")

        export()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("example", schedule="@daily"):
        @task
        def export(ds=None):
            print(f"exports/{ds}.csv")

        export()
    ```
    """
    return _unrendered(dag, _OTHER_PLACES)


def _unrendered(dag: Dag, wording: dict[Place, tuple[str, str]]) -> Iterator[Problem]:
    for jinja, task_id in each(dag, lambda facts: facts.unrendered):
        if jinja.place in wording and (
            jinja.place is not Place.PARAM or _is_read(dag, jinja.holder)
        ):
            cause, fix = (text.format(holder=jinja.holder) for text in wording[jinja.place])
            if jinja.place is Place.ARGUMENT and jinja.holder in _SCHEDULER_FIELDS:
                fix = "Give a fixed value: the scheduler reads it before anything is rendered."
            message = f"{cause}, so `{jinja.expression}` is used as it stands."
            yield Problem(jinja.location, message, fix, task_id)


def _is_read(dag: Dag, param: str) -> bool:
    return any(read.key == param for read, _ in reads(dag, "param"))


@rule("template-eaten-by-fstring", Severity.ERROR)
def template_eaten_by_fstring(dag: Dag) -> Iterator[Problem]:
    """A Jinja expression reaches Airflow with single braces.

    An f-string and `str.format` turn `{{ ds }}` into `{ ds }`, which Jinja passes through as text.
    The run succeeds, and uses the letters instead of the value.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    FOLDER = "exports"

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command=f"mkdir {FOLDER}/{{ ds }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    FOLDER = "exports"

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command=f"mkdir {FOLDER}/{{{{ ds }}}}")
    ```
    """
    for braces, task_id in each(dag, lambda facts: facts.single_braces):
        inner = braces.expression.strip("{} ")
        if braces.halved:
            cause = "Python's formatting halves the braces"
            fix = "Double them again: `{{{{ " + inner + " }}}}`."
        else:
            cause, fix = "Jinja needs double braces", "Write `{{ " + inner + " }}`."
        message = f"{cause}, so the task gets the text `{braces.expression}` instead of a value."
        yield Problem(braces.location, message, fix, task_id)
