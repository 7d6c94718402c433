"""Templates that Jinja cannot parse or evaluate."""

from collections.abc import Iterator

from dag_gate.model.airflow2 import REMOVED_ATTRIBUTES
from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import Fault
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import each, faults, suggest

_RAW = "put it between `{% raw %}` and `{% endraw %}`"


@rule("template-syntax", Severity.ERROR)
def template_syntax(dag: Dag) -> Iterator[Problem]:
    """A template is not valid Jinja.

    Airflow first parses a template when its task starts, so the DAG imports and the task fails in
    every run. Besides slips of the hand, the cause is often another language's braces: the shell's
    `${#list[@]}`, or the `{{.Names}}` of Docker, kubectl and Helm.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ ds }.csv")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ ds }}.csv")
    ```
    """
    for fault, task_id in faults(dag, Fault.SYNTAX):
        message = f"Jinja cannot parse `{fault.subject}` ({fault.detail}), so rendering fails."
        yield Problem(fault.location, message, _syntax_fix(fault.subject), task_id)


def _syntax_fix(tag: str) -> str:
    if tag.startswith("${#"):
        return f"Jinja takes the shell's `${{#` for the start of a comment; {_RAW}."
    if tag.count("{{") > 1:
        return "Braces do not nest. Inside `{{ }}` write the bare name, and join text with `~`."
    return f"Correct or close the tag. If it is not meant for Jinja, {_RAW}."


@rule("template-unknown-filter", Severity.ERROR)
def template_unknown_filter(dag: Dag) -> Iterator[Problem]:
    """A template uses a filter or a test that the DAG's Jinja environment does not have.

    Filters known from Ansible, dbt or Django are not in Airflow, and a function in
    `user_defined_macros` is not a filter. The task fails while rendering.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ logical_date | nodash }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ logical_date | ds_nodash }}")
    ```
    """
    for fault, task_id in faults(dag, Fault.NO_FILTER):
        message = f"Jinja has no filter or test `{fault.detail}`, so rendering fails."
        fix = suggest(fault.nearest, "Add it to the DAG's `user_defined_filters`.")
        yield Problem(fault.location, message, fix, task_id)


@rule("template-unknown-attribute", Severity.ERROR)
def template_unknown_attribute(dag: Dag) -> Iterator[Problem]:
    """A template asks for a macro, an attribute or a key that its object does not have.

    `ds` is text and has no `strftime`, `var` has only `value` and `json`, and the `dag_run` and
    `ti` of Airflow 3 have fewer attributes than those of Airflow 2. The task fails while rendering.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ macros.ds_ad(ds, -1) }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ macros.ds_add(ds, -1) }}")
    ```
    """
    for fault, task_id in faults(dag, Fault.NO_ATTRIBUTE):
        message = f"`{fault.subject}` does not exist, so rendering fails."
        otherwise = "Use a name that the object has."
        if fault.subject.startswith("var.value."):
            otherwise = "`var.value` gives text. For a Variable that holds JSON, use `var.json`."
        elif fault.subject.startswith(("ds.", "ds_nodash.", "ts.")):
            otherwise = "This value is text. For a date object, use `logical_date`."
        fix = REMOVED_ATTRIBUTES.get(fault.detail) or suggest(fault.nearest, otherwise)
        yield Problem(fault.location, message, fix, task_id)


@rule("template-bad-expression", Severity.ERROR)
def template_bad_expression(dag: Dag) -> Iterator[Problem]:
    """An expression in a template raises an error, or writes out a function instead of calling it.

    Macros, filters and methods are checked against their signatures. Airflow's own, and arithmetic,
    are also tried on a sample date. A param named `items`, `keys` or `values` is hidden by the
    dictionary's method of that name.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ ds - 1 }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ macros.ds_add(ds, -1) }}")
    ```
    """
    for fault, task_id in faults(dag, Fault.RAISES):
        message = f"`{fault.subject}` fails while rendering: {fault.detail}."
        fix = "Check the arguments and types: `ds` and `ts` are text, `logical_date` is a date."
        yield Problem(fault.location, message, fix, task_id)
    for fault, task_id in faults(dag, Fault.UNCALLED):
        message = f"`{fault.subject}` is a function, so the template gets that and not a value."
        owner, _, name = fault.subject.rpartition(".")
        fix = f"Call it: `{fault.subject}()`."
        if name in ("items", "keys", "values"):
            fix += f" For an entry of that name, write `{owner}[{name!r}]`."
        yield Problem(fault.location, message, fix, task_id)


@rule("template-field-unknown", Severity.ERROR)
def template_field_unknown(dag: Dag) -> Iterator[Problem]:
    """An operator's `template_fields` names an attribute that the operator does not have.

    The entries are names of attributes, not of arguments. Airflow raises an AttributeError before
    each try of the task.

    ```python wrong
    from airflow.sdk import DAG, BaseOperator

    class Load(BaseOperator):
        template_fields = ("table_name",)

        def __init__(self, table, **kwargs):
            super().__init__(**kwargs)
            self.table = table

        def execute(self, context):
            print(self.table)

    with DAG("example", schedule="@daily"):
        Load(task_id="load", table="sales_{{ ds_nodash }}")
    ```

    ```python right
    from airflow.sdk import DAG, BaseOperator

    class Load(BaseOperator):
        template_fields = ("table",)

        def __init__(self, table, **kwargs):
            super().__init__(**kwargs)
            self.table = table

        def execute(self, context):
            print(self.table)

    with DAG("example", schedule="@daily"):
        Load(task_id="load", table="sales_{{ ds_nodash }}")
    ```
    """
    for fault, task_id in faults(dag, Fault.NO_FIELD):
        message = f"{fault.detail} has no attribute `{fault.subject}` to render, so the task fails."
        fix = suggest(fault.nearest, f"Set `self.{fault.subject}` in `__init__`.")
        yield Problem(fault.location, message, fix, task_id)


@rule("template-native-not-text", Severity.ERROR)
def template_native_not_text(dag: Dag) -> Iterator[Problem]:
    """Native rendering turns an environment variable of a command into a number or an object.

    With `render_template_as_native_obj`, `20250715` becomes an integer. A process can only be given
    text, so the task fails with a TypeError.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", render_template_as_native_obj=True):
        BashOperator(task_id="export", bash_command="echo $DAY", env={"DAY": "{{ ds_nodash }}"})
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", render_template_as_native_obj=True):
        BashOperator(task_id="export", bash_command="echo {{ ds_nodash }}")
    ```
    """
    for value, task_id in each(dag, lambda facts: facts.native_values):
        is_variable = len(value.place) == 2 and value.place[0] == "env"
        if is_variable and task_id and dag.tasks[task_id].is_a("BashOperator"):
            yield Problem(
                value.location,
                f"Native rendering gives `{value.place[1]}` the type {value.type_name}, "
                "and an environment variable must be text, so the task fails.",
                "Write `{{ value | string | tojson }}`, or put the template in the command itself.",
                task_id,
            )
