"""A task's arguments as its callable receives them."""

import re
from dataclasses import dataclass, field
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate.collect.tracing.lifting import lift
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import (
    MAX_OPTIONS,
    UNKNOWN,
    Arguments,
    Context,
    Entries,
    Items,
    Received,
    Value,
)
from dag_gate.model.dataflow import Reference, TextArgument, Usage, Use

_MAX_DEPTH = 4
_WHOLE_PARAM = re.compile(r"""\{\{\s*params(?:\.|\[["'])(\w+)(?:["']\])?\s*\}\}""")
_WHOLE_DATA = re.compile(
    r"\{\{[^{}]*(?:\| *tojson|var\.json\.\w+|xcom_pull\([^()]*\)\[[^:]*\]) *\}\}"
)

Place = tuple[str, ...]


@dataclass
class Inputs:
    """The arguments that are filled in at run time, and what the code does with each."""

    trace: Trace
    outputs: list[tuple[Place, str, str, Received]] = field(
        default_factory=list[tuple[Place, str, str, Received]]
    )
    templates: list[tuple[Place, str, Received]] = field(
        default_factory=list[tuple[Place, str, Received]]
    )

    def arguments(self, given: dict[str, Any], *, filtered: bool) -> Arguments:
        """Return the arguments with which Airflow calls the callable."""
        by_position = given["op_args"] or ()
        if type(by_position) is str and "{" not in by_position:  # `("orders")`, without its comma
            by_position = list(by_position)
        positional = self._value(by_position, ("op_args",))
        keywords = self._value(given["op_kwargs"] or {}, ("op_kwargs",))
        templates = given["templates_dict"]
        entries = {"templates_dict": self._value(templates, ("templates_dict",))}
        entries |= keywords.entries if isinstance(keywords, Entries) else {}
        context = Context(entries, filtered, closed=isinstance(keywords, Entries))
        if isinstance(positional, Items):
            return Arguments(positional.elements, context=context)
        return Arguments(context=context, open=True)

    def take_fields(self) -> None:
        """Note the outputs that are given to an operator's own templated fields."""
        operator = self.trace.operator
        fields = set(operator.template_fields) - {"op_args", "op_kwargs", "templates_dict"}
        for name in sorted(fields) if operator.upstream_task_ids else ():
            for task_id, key in task_calls.references_in(task_calls.setting(operator, name)):
                used = Received([Use(Usage.OTHER, self.trace.location)])
                self.outputs.append(((name,), task_id, key, used))

    def render_fields(self) -> None:
        """Give an operator of the project its templated fields, as `execute` will find them."""
        operator = self.trace.operator
        given = {name: task_calls.setting(operator, name) for name in operator.template_fields}
        self.trace.fields = {
            name: self._value(obj, (name,)) for name, obj in given.items() if obj is not None
        }

    def references(self) -> tuple[Reference, ...]:
        """Return the outputs of other tasks that this one is given."""
        references = (
            Reference(task_id, key, place[:2], received.sure_uses)
            for place, task_id, key, received in self.outputs
        )
        return tuple(dict.fromkeys(references))

    def text_arguments(self) -> tuple[TextArgument, ...]:
        """Return the templates whose text the callable uses."""
        return tuple(
            TextArgument(
                place,
                received.sure_uses,
                self._param_type(template),
                bool(_WHOLE_DATA.fullmatch(template)),
            )
            for place, template, received in self.templates
            if received.sure_uses
        )

    def _value(self, obj: Any, place: Place) -> Value:
        cls: Any = type(obj)  # pyright: ignore[reportUnknownVariableType]
        if reference := task_calls.plain_reference(obj):
            self.outputs.append((place, *reference, received := Received()))
            return received
        if cls is str and ("{{" in obj or "{%" in obj):
            if task_calls.renders_natively(self.trace.operator):
                return UNKNOWN
            self.templates.append((place, obj, received := Received(is_text=True)))
            return received
        if cls not in (dict, list, tuple):
            return UNKNOWN if task_calls.is_resolved_later(obj) else lift(obj, self.trace)
        if len(place) > _MAX_DEPTH or (len(place) > 1 and len(obj) > MAX_OPTIONS):
            return UNKNOWN
        if cls is dict:
            return Entries({key: self._value(obj[key], (*place, str(key))) for key in obj})
        return Items(cls, [self._value(it, (*place, str(index))) for index, it in enumerate(obj)])

    def _param_type(self, template: str) -> str | None:
        match, params = _WHOLE_PARAM.fullmatch(template), self.trace.operator.params
        if match is None or match[1] not in params:
            return None
        return type(params.get_param(match[1]).value).__name__
