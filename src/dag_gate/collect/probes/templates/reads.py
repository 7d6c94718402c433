"""Note what a template takes from the context, the params, the run's conf and XComs."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, cast

from jinja2 import nodes

from dag_gate._airflow import templates as airflow
from dag_gate.collect.probes.templates.samples import Sample, sample_of
from dag_gate.collect.probes.templates.scopes import NOT_BY_DEFAULT, Scope
from dag_gate.collect.probes.templates.texts import HOLE
from dag_gate.model.dataflow import KIND_OF_RUN, RETURN_KEY, RUN_DATES, Read, XComPull

_KIND_OF_RUN = (*KIND_OF_RUN, NOT_BY_DEFAULT)


class Need(Enum):
    """How much the code around an expression asks of its value."""

    NOTHING = auto()  # `x is defined`, `x | default(...)`
    DEFINED = auto()  # `if x`
    PRINTABLE = auto()  # `{{ x }}`
    NOT_NONE = auto()  # `x.year`


def read_name(node: nodes.Name, scope: Scope, need: Need) -> Sample | None:
    """Return the sample of a name, and note it unless every run has it."""
    name = node.name
    if name in scope.names:
        return scope.names[name]
    is_macro = name in scope.environment.globals
    always = name in airflow.sample_context(dated=False)
    is_dated = name in airflow.sample_context() and not always
    if name.startswith("prev_") and name in scope.context and need is Need.NOT_NONE:
        scope.notes.previous_run_reads.append(_read(name, node, scope, need, scope.tests(name)))
    is_unknown = name not in scope.context and not scope.has_unknown_names
    if (is_dated or is_unknown) and not is_macro and HOLE not in name:
        signs = (*RUN_DATES, *_KIND_OF_RUN, "ds") if is_dated else ()
        scope.notes.context_reads.append(_read(name, node, scope, need, scope.tests(name, *signs)))
    if is_macro and name not in scope.context:
        return sample_of(cast("dict[str, Any]", scope.environment.globals)[name])
    return scope.context.get(name)


def read_member(
    node: nodes.Getattr | nodes.Getitem, scope: Scope, need: Need
) -> tuple[Sample | None] | None:
    """Handle a member of the objects whose contents vary by run. Return None for any other."""
    is_method = isinstance(node, nodes.Getattr) and hasattr(dict, node.attr)
    match scope.path_of(node):
        case ("params", key) if not is_method:
            guarded = scope.tests(key, NOT_BY_DEFAULT, "conf", "run_type")
            if HOLE not in key:
                scope.notes.param_reads.append(_read(key, node, scope, need, guarded))
            return (None if guarded else sample_of(scope.params.get(key)),)
        case ("dag_run", "conf", key) if not is_method:
            guarded = scope.tests("conf", *_KIND_OF_RUN)
            scope.notes.conf_reads.append(_read(key, node, scope, need, guarded))
            return (None,)
        case ("dag_run", key) if key in RUN_DATES and need in (Need.PRINTABLE, Need.NOT_NONE):
            location = scope.text.location_of(key, node.lineno)
            if_missing = "raises" if need is Need.NOT_NONE else "none"
            guarded = scope.tests(*RUN_DATES, *_KIND_OF_RUN)
            scope.notes.context_reads.append(Read(f"dag_run.{key}", location, if_missing, guarded))
            return None
        case ("var", "value", key) if key != "get":
            return (Sample("", is_exact=False),)
        case ("conn", key) if key != "get":
            return (Sample(airflow.sample_connection(), is_exact=False),)
        case _:
            return None


def read_optional_param(call: nodes.Call, scope: Scope) -> None:
    """Note a call of `params.get`."""
    if call.args and isinstance(key := call.args[0], nodes.Const):
        scope.notes.param_reads.append(_read(str(key.value), key, scope, Need.NOTHING, False))


def _read(key: str, node: nodes.Node, scope: Scope, need: Need, guarded: bool) -> Read:
    if_missing = "raises" if scope.is_strict or need is Need.NOT_NONE else "none"
    location = scope.text.location_of(key, node.lineno)
    return Read(key, location, "default" if need is Need.NOTHING else if_missing, guarded)


def read_pull(
    call: nodes.Call,
    scope: Scope,
    arguments: Sequence[Sample | None],
    keywords: Mapping[str, Sample | None],
) -> None:
    """Note a call of `xcom_pull`."""
    given = dict(zip(("task_ids", "dag_id", "key"), arguments, strict=False)) | dict(keywords)
    known = {name: it.value for name, it in given.items() if it and it.is_exact}
    known = {name: value for name, value in known.items() if HOLE not in str(value)}
    is_open = bool(call.dyn_args or call.dyn_kwargs)
    named = known.get("task_ids", None if "task_ids" in given or is_open else ())
    task_ids: Any = (named,) if isinstance(named, str) else named
    key = known.get("key", None if "key" in given or is_open else RETURN_KEY)
    scope.notes.pulls.append(
        XComPull(
            scope.text.location_of("xcom_pull", call.lineno),
            tuple(map(str, task_ids)) if type(task_ids) in (list, tuple) else None,
            key if isinstance(key, str) else None,
            dag_id=str(known["dag_id"]) if "dag_id" in known else None,
            other_run=is_open
            or "run_id" in given
            or known.get("include_prior_dates", "include_prior_dates" in given) is not False
            or ("dag_id" in given and "dag_id" not in known),
            conditional=bool(scope.guards),
        )
    )
