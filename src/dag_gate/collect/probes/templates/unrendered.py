"""Find Jinja in the parts of a task that Airflow never renders."""

import dis
import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.callables import Function
from dag_gate.collect.probes.templates.fields import FieldReader
from dag_gate.collect.probes.templates.files import code_words, writes_files
from dag_gate.collect.probes.templates.syntax import context_expression
from dag_gate.collect.probes.templates.texts import Literals
from dag_gate.model.templates import Place

_RENDERS = re.compile(r"render_template(?:_fields)?\(|from_string\(|\bTemplate\(|\.render\(")
_NOT_FOR_THE_RUN = re.compile(r"doc(?:_\w+)?|default_args|map_index_template|params|dag|task_group")
_DEEPEST = 10


def read_unrendered(reader: FieldReader, arguments: list[tuple[str, Any]]) -> None:
    """Note the Jinja in plain arguments, derived attributes, params and the task's function."""
    operator = reader.owner
    for name, value in arguments:
        if name not in operator.template_fields and not _NOT_FOR_THE_RUN.fullmatch(name):
            for string in _with_jinja(value):
                if not _is_rendered_after_all(reader, name, string):
                    reader.note_unrendered(Place.ARGUMENT, (name,), string)
    _read_derived(reader)
    if "params" not in operator.template_fields and not airflow.rendered_result(operator):
        _read_params(reader)
    _read_function(reader, dict(arguments))
    # Code that calls Jinja itself may be handed any of these strings.
    if reader.notes.unrendered and _project_renders(reader.context):
        reader.notes.unrendered.clear()


def _with_jinja(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        if context_expression(value):
            yield value
    elif depth < _DEEPEST:
        members: Any = ()
        if isinstance(value, dict):
            members = cast("dict[Any, Any]", value).values()
        elif isinstance(value, list | tuple | set):
            members = cast("Any", value)
        elif type(value).__name__ == "Asset":
            members = [value.uri]
        for member in members:
            yield from _with_jinja(member, depth + 1)


def _is_rendered_after_all(reader: FieldReader, name: str, string: str) -> bool:
    """Tell whether the operator moves an argument into a template field, or renders it itself."""
    kind = airflow.operator_class(reader.owner)
    code = "".join(
        map(inspect.getsource, airflow.library_classes(kind, reader.context.is_user_code))
    )
    if _RENDERS.search(code) and not airflow.rendered_result(reader.owner):
        return True
    if airflow.is_mapped(reader.owner):
        return not _is_only_stored(kind, name)
    is_kept = getattr(reader.owner, name, None) is not None
    if is_kept and reader.context.is_user_code(airflow.source_file(kind)):
        return any(string in it and string != it for it in reader.rendered)
    return any(string in rendered for rendered in reader.rendered)


def _is_only_stored(kind: type, name: str) -> bool:
    """Tell whether all that the constructors do with an argument is `self.name = name`."""
    constructors = (inspect.unwrap(vars(base).get("__init__", print)) for base in kind.__mro__)
    codes = [it.__code__ for it in constructors if hasattr(it, "__code__")]
    uses = [
        step.opname
        for code in codes
        if name in code.co_varnames
        for step in dis.get_instructions(code)
        if name in (step.argval if isinstance(step.argval, tuple) else [step.argval])
    ]
    return len(uses) == 2 and uses[1] == "STORE_ATTR"


def _read_derived(reader: FieldReader) -> None:
    """Note what the user's `__init__` copied from a template field before it was rendered."""
    operator = reader.owner
    if not reader.context.is_user_code(airflow.source_file(type(operator))):
        return
    given = {name for name, _ in airflow.arguments(operator)}
    for name, value in vars(operator).items():
        if name in given or name in operator.template_fields or name.startswith("_BaseOperator"):
            continue
        methods = (it for key, it in vars(type(operator)).items() if key != "__init__")
        strings = list(_with_jinja(value))
        if strings and any(name in code_words(inspect.unwrap(it)) for it in methods):
            reader.note_unrendered(Place.DERIVED_ATTRIBUTE, (name,), strings[0])


def _read_params(reader: FieldReader) -> None:
    for name, value in airflow.param_defaults(reader.owner).items():
        for string in _with_jinja(value):
            is_own = name in airflow.params_added_by(reader.owner)
            literals = Literals(reader.owner if is_own else reader.dag, reader.context)
            replace(reader, literals=literals).note_unrendered(
                Place.PARAM, (name, "params"), string
            )


def _read_function(reader: FieldReader, arguments: dict[str, Any]) -> None:
    operator = reader.owner
    target = airflow.task_function(operator, arguments)
    words = [
        *code_words(inspect.unwrap(target)),
        *map(str, getattr(target, "__defaults__", 0) or ()),
    ]
    if airflow.rendered_result(operator) or not any("{" in word for word in words):
        return
    later = operator.get_flat_relatives(upstream=False)
    is_handed_on = any(map(airflow.rendered_result, later)) or (
        writes_files(target) and any(task.template_ext for task in later)
    )
    if is_handed_on or not {"replace", "sub"}.isdisjoint(words):
        return
    if function := Function.find(target, reader.context):
        is_certain = not arguments.get("op_args") and not airflow.is_mapped(operator)
        given = {*(arguments.get("op_kwargs") or ()), *reader.samples} if is_certain else None
        reader.notes.unrendered += function.unrendered(reader.literals, given)


def _project_renders(context: ProbeContext) -> bool:
    return any(map(_RENDERS.search, _module_texts(context)))


def _module_texts(context: ProbeContext) -> list[str]:
    return [source.text for source in map(context.source, context.modules) if source]
