"""Read a whole template: every branch, loop, macro and included file."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date

from jinja2 import TemplateSyntaxError, nodes

from dag_gate.collect.probes.templates.expressions import branches, evaluate, note_fault
from dag_gate.collect.probes.templates.reads import Need
from dag_gate.collect.probes.templates.samples import FailureError, Sample
from dag_gate.collect.probes.templates.scopes import Scope
from dag_gate.collect.probes.templates.syntax import syntax_fault
from dag_gate.collect.probes.templates.texts import Text
from dag_gate.model.templates import Fault

_IMPLICIT_NAMES = ("caller", "kwargs", "varargs", "self", "super")


class TemplateReader:
    """Reads templates, and through `load` the files that they name."""

    def __init__(self, load: Callable[[Text], Text | None]) -> None:
        self._load = load
        self._open: set[str] = set()
        self.printed: list[tuple[nodes.Node, Scope]] = []
        """The expressions that the templates write out."""

    def read(self, scope: Scope) -> tuple[nodes.Node, Sample | None] | None:
        """Read the scope's text. If it is one expression and no more, return it with its sample."""
        try:
            body = scope.environment.parse(scope.text.value).body
        except TemplateSyntaxError as error:
            scope.notes.faults.append(syntax_fault(scope.text, error))
            return None
        match body:
            case [nodes.Output(nodes=[expression])]:
                return expression, self._print(expression, scope)
            case _:
                self._block(body, scope)
                return None

    def _block(self, body: Iterable[nodes.Node], scope: Scope) -> None:
        for node in body:
            self._statement(node, scope)

    def _statement(self, node: nodes.Node, scope: Scope) -> None:
        match node:
            case nodes.Output():
                for expression in node.nodes:
                    self._print(expression, scope)
            case nodes.If():
                self._choice(node, scope)
            case nodes.For():
                self._loop(node, scope)
            case nodes.Assign():
                _assign(node, scope)
            case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends():
                self._other_file(node, scope)
            case nodes.Expr():
                evaluate(node, scope, Need.DEFINED)
            case _:
                self._enclosure(node, scope)

    def _print(self, node: nodes.Node, scope: Scope) -> Sample | None:
        if isinstance(node, nodes.TemplateData):
            return None
        self.printed.append((node, scope))
        sample = evaluate(node, scope)
        if sample and inspect.isroutine(sample.value):
            note_fault(node, scope, FailureError(Fault.UNCALLED, ""))
        return sample

    def _choice(self, node: nodes.If, scope: Scope) -> None:
        for option in (node, *node.elif_):
            when_true, scope = branches(option.test, scope)
            self._block(option.body, when_true)
        self._block(node.else_, scope)

    def _loop(self, node: nodes.For, scope: Scope) -> None:
        items = evaluate(node.iter, scope, Need.DEFINED)
        if items and inspect.isroutine(items.value):
            note_fault(node.iter, scope, FailureError(Fault.UNCALLED, ""))
        inner = scope.inner("loop", *_stored(node.target))
        if node.test:
            inner, _ = branches(node.test, inner)
        # An empty collection guards the loop's body as a test would.
        is_empty = bool(items and items.is_exact and not items.value)
        self._block(node.body, inner.under(node.iter, is_taken=not is_empty))
        self._block(node.else_, scope.inner())

    def _enclosure(self, node: nodes.Node, scope: Scope) -> None:
        """Read a macro, a block, or any other statement that has names of its own."""
        inner = scope.inner(*_IMPLICIT_NAMES)
        if isinstance(node, nodes.Macro):
            # A macro runs later, if at all, and then sees what has been defined since.
            scope.names[node.name] = None
            inner = replace(inner, has_unknown_names=True).under(node, is_taken=False)
        inner.names.update(dict.fromkeys(_stored(node)))
        self._block(node.iter_child_nodes(exclude=("target", "targets", "args")), inner)
        if isinstance(node, nodes.AssignBlock):
            scope.names.update(dict.fromkeys(_stored(node.target)))

    def _other_file(
        self, node: nodes.Include | nodes.Import | nodes.FromImport | nodes.Extends, scope: Scope
    ) -> None:
        name = evaluate(node.template, scope)
        if isinstance(node, nodes.Import):
            scope.names[node.target] = None
        elif isinstance(node, nodes.FromImport):
            scope.names.update({it if isinstance(it, str) else it[1]: None for it in node.names})
        if not (name and name.is_exact and isinstance(name.value, str)):
            return
        if name.value in self._open or getattr(node, "ignore_missing", False):
            return
        location = scope.text.locate(max(scope.text.value.find(name.value), 0))
        if text := self._load(Text(name.value, lambda _: location)):
            is_sure = isinstance(node, nodes.Include) and not scope.has_unknown_names
            self._open.add(name.value)
            self.read(replace(scope.inner(), text=text, has_unknown_names=not is_sure))
            self._open.remove(name.value)


def _assign(node: nodes.Assign, scope: Scope) -> None:
    sample = evaluate(node.node, scope, Need.DEFINED)
    scope.names.update(dict.fromkeys(_stored(node.target)))
    # A container may be changed later, and a branch may not be taken.
    is_settled = sample and isinstance(sample.value, str | int | date) and not scope.guards
    if is_settled and isinstance(node.target, nodes.Name):
        scope.names[node.target.name] = sample


def _stored(node: nodes.Node) -> list[str]:
    names = (node, *node.find_all(nodes.Name))
    return [it.name for it in names if isinstance(it, nodes.Name) and it.ctx != "load"]
