"""Find Jinja in the parts of a task that Airflow never renders."""

import dis
import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from types import CodeType
from typing import Any, cast

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.callables import Function
from dag_gate.collect.probes.templates.code import code_words, with_helpers, writes_files
from dag_gate.collect.probes.templates.fields import FieldReader
from dag_gate.collect.probes.templates.texts import Literals
from dag_gate.model.templates import Place

_RENDERS = re.compile(r"render_template(?:_fields)?\(|from_string\(|\bTemplate\(|\.render\(")
_FILLS_IN = re.compile(r"(?i)replace|sub|\w*notif\w*")
# Documentation, and what Airflow renders at another time.
_EXEMPT = re.compile(r"doc(?:_\w+)?|default_args|email|map_index_template|params")
_DEEPEST = 10


def read_unrendered(reader: FieldReader, arguments: list[tuple[str, Any]]) -> None:
    """Note the Jinja in plain arguments, derived attributes, params and the task's functions."""
    operator = reader.owner
    _read_plain(reader, arguments)
    if reader.context.is_user_code(airflow.source_file(operator)):
        _read_derived(reader, dict(arguments))
    if not airflow.rendered_result(operator):
        _read_params(reader)
        _read_functions(reader, dict(arguments))
        _read_partial(reader, dict(arguments))
    # Code that calls Jinja itself may be handed any of these strings.
    if reader.notes.unrendered and _project_renders(reader.context):
        reader.notes.unrendered.clear()


def _read_plain(reader: FieldReader, arguments: list[tuple[str, Any]]) -> None:
    plain = [
        (name, string)
        for name, value in arguments
        if name not in reader.owner.template_fields
        for string in _with_braces(value)
        if not _EXEMPT.fullmatch(name) and not _is_rendered(reader, name, string)
    ]
    written = reader.context.origin(reader.owner).written
    by_user = {string for name, string in plain if name in written}
    for name, string in plain:
        # A constructor may pass the user's argument on to its base class under another name.
        if name in written or string not in by_user:
            reader.note_unrendered(Place.ARGUMENT, (name,), string)


def _with_braces(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        if "{{" in value:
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
            yield from _with_braces(member, depth + 1)


def _is_rendered(reader: FieldReader, name: str, string: str) -> bool:
    """Tell whether the operator moves an argument into a template field, or renders it itself."""
    operator = reader.owner
    kind = task_calls.class_of(operator)
    takers = [code for code in _constructors(kind) if name in code.co_varnames]
    if len(takers) == 1 and airflow.is_base_argument(name):
        return False
    library = airflow.library_classes(kind, reader.context.is_user_code)
    if any(map(_renders_by_itself, library)):
        return True
    if _is_only_stored(kind, name):
        return False
    if task_calls.is_mapped(operator):
        return True
    given = reader.context.origin(operator).arguments
    as_given = set(_with_braces([given.get(field) for field in operator.template_fields]))
    return any(
        string in text and (text == string or text not in as_given) for text in reader.rendered
    )


@cache
def _renders_by_itself(kind: type) -> bool:
    # Finding a class's source parses its whole module, so the module's text is searched first.
    subjects = (inspect.getmodule(kind) or kind, kind)
    return all(_RENDERS.search(inspect.getsource(subject)) for subject in subjects)


def _constructors(kind: type) -> list[CodeType]:
    functions = (inspect.unwrap(vars(base).get("__init__", print)) for base in kind.__mro__)
    return [function.__code__ for function in functions if hasattr(function, "__code__")]


def _is_only_stored(kind: type, name: str) -> bool:
    """Tell whether all that the constructors do with an argument is `self.name = name`."""
    uses = [
        step.opname
        for code in _constructors(kind)
        if name in (*code.co_varnames, *code.co_names)
        for step in dis.get_instructions(code)
        if name in step.argrepr.split(", ")
    ]
    return len(uses) == 2 and uses[1] == "STORE_ATTR"


def _read_derived(reader: FieldReader, arguments: dict[str, Any]) -> None:
    """Note what the user's `__init__` copied from a template field before it was rendered."""
    operator = reader.owner
    namespace = cast("dict[str, Any]", vars(task_calls.class_of(operator)))
    methods = [it for key, it in namespace.items() if key != "__init__"]
    for name, value in cast("dict[str, Any]", vars(operator)).items():
        if name in arguments or name in operator.template_fields:
            continue
        string = next(_with_braces(value), None)
        if string and any(name in code_words(method) for method in methods):
            reader.note_unrendered(Place.DERIVED_ATTRIBUTE, (name,), string)


def _read_params(reader: FieldReader) -> None:
    if "params" in reader.owner.template_fields:
        return
    for name, value in airflow.param_defaults(reader.owner).items():
        for string in _with_braces(value):
            is_own = name in airflow.params_added_by(reader.owner)
            literals = Literals(reader.owner if is_own else reader.dag, reader.context)
            replace(reader, literals=literals).note_unrendered(
                Place.PARAM, (name, "params"), string
            )


def _read_functions(reader: FieldReader, arguments: dict[str, Any]) -> None:
    operator = reader.owner
    entry = airflow.task_function(operator, arguments)
    callbacks = [it for name in task_calls.CALLBACKS for it in task_calls.callbacks(operator, name)]
    functions = with_helpers([entry, *callbacks], reader.context.is_user_code)
    words = [word for function in functions for word in code_words(function)]
    if not any("{" in word for word in words) or any(map(_FILLS_IN.fullmatch, words)):
        return
    later = operator.get_flat_relatives(upstream=False)
    writes_template = any(map(writes_files, functions)) and any(it.template_ext for it in later)
    # `expand_kwargs` renders even the strings that it gets from another task.
    if writes_template or any(
        airflow.rendered_result(it) or task_calls.is_mapped(it) for it in later
    ):
        return
    is_certain = not arguments.get("op_args") and not task_calls.is_mapped(operator)
    given = {*(arguments.get("op_kwargs") or ()), *reader.samples} if is_certain else None
    for function in functions:
        if source := Function.find(function):
            reader.notes.unrendered += source.unrendered(
                reader.literals, given if function is entry else None, reader.rendered
            )


def _read_partial(reader: FieldReader, arguments: dict[str, Any]) -> None:
    """Note the Jinja that `functools.partial` binds to the callable, out of Airflow's sight."""
    entry = airflow.task_function(reader.owner, arguments)
    given: Any = arguments.get("op_kwargs") or {}
    if type(entry) is not partial or type(given) is not dict or task_calls.is_mapped(reader.owner):
        return
    functions = with_helpers([entry.func], reader.context.is_user_code)
    if functions and not any(_FILLS_IN.fullmatch(w) for it in functions for w in code_words(it)):
        # The context and `op_kwargs` override keywords of the same name.
        kept = [it for key, it in entry.keywords.items() if key not in (*given, *reader.samples)]
        for string in _with_braces([*entry.args, *kept]):
            reader.note_unrendered(
                Place.CALLABLE, (functions[0].__name__, "python_callable"), string
            )


def _project_renders(context: ProbeContext) -> bool:
    sources = map(context.source, context.modules)
    return any(source and _RENDERS.search(source.text) for source in sources)
