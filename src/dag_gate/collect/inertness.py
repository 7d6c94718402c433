"""Recognising files whose import cannot change anything outside themselves.

A fork costs more than importing and probing a small file, so such files share one. The test is a
short list of what is allowed; any other file has a process of its own.
"""

import ast

from dag_gate.collect.discovery import leading_imports
from dag_gate.collect.sources import Source

_STANDARD = "airflow.providers.standard.operators"
_IMPORTS = {
    "__future__": {"annotations"},
    "datetime": {"UTC", "date", "datetime", "timedelta"},
    "pendulum": {"datetime", "duration"},
    "airflow.sdk": {"DAG", "Label", "TaskGroup", "chain", "dag", "task", "task_group"},
    f"{_STANDARD}.bash": {"BashOperator"},
    f"{_STANDARD}.empty": {"EmptyOperator"},
    f"{_STANDARD}.python": {"BranchPythonOperator", "PythonOperator", "ShortCircuitOperator"},
}
_WHOLE_MODULES = ("datetime", "pendulum")
_BUILTINS = frozenset({"dict", "enumerate", "int", "len", "list", "range", "str", "zip"})
_ATTRIBUTES = frozenset(
    {"UTC", "date", "datetime", "duration", "timedelta", "expand", "output", "override", "partial"}
)
_RUN_THEIR_FUNCTION = ("dag", "task_group")
_HARMLESS = (
    *(ast.Assign, ast.Expr, ast.For, ast.If, ast.Pass, ast.Return, ast.With, ast.withitem),
    *(ast.Constant, ast.Dict, ast.List, ast.Tuple, ast.JoinedStr, ast.FormattedValue),
    *(ast.BinOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.operator, ast.cmpop, ast.unaryop),
    *(ast.ListComp, ast.comprehension, ast.Starred, ast.keyword, ast.arguments, ast.Load),
)


def may_be_inert(source: Source) -> bool:
    """Tell from a glance at the imports whether `is_inert` is worth asking."""
    return all(module in _IMPORTS for module, _ in leading_imports(source))


def is_inert(source: Source) -> bool:
    """Tell whether importing a file only binds its own names and builds stock DAGs and tasks."""
    if "jinja_environment_kwargs" in source.text:  # Jinja would call what it names
        return False
    called: set[str] = set()
    trusted, rebound = set(_BUILTINS), set[str]()
    pending: list[ast.AST] = list(source.tree.body)
    for node in pending:
        match node:
            case ast.Name(name, ast.Store()):
                rebound.add(name)
            case ast.Name(name) if name not in _RUN_THEIR_FUNCTION:
                pass
            case ast.arg(name):
                rebound.add(name)
                pending += ast.iter_child_nodes(node)
            case ast.Call(ast.Name() | ast.Attribute() | ast.Call(ast.Attribute()) as function):
                called.update([function.id] if isinstance(function, ast.Name) else [])
                pending += ast.iter_child_nodes(node)
            case ast.FunctionDef() if not _has_quoted_result(node):
                (trusted if node.decorator_list else rebound).add(node.name)
                called.update(_decorators(node))
                pending += _run_on_import(node)
            case ast.Import() | ast.ImportFrom() if _is_allowed(node):
                trusted.update(alias.name for alias in node.names)
            case _ if _is_harmless(node):
                pending += ast.iter_child_nodes(node)
            case _:
                return False
    return bool(pending) and called <= trusted - rebound


def _is_harmless(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute) and node.attr not in _ATTRIBUTES:
        return False
    # A store to an attribute or item is refused by its `Store` child.
    return isinstance(node, (*_HARMLESS, ast.Attribute, ast.Subscript))


def _is_allowed(node: ast.Import | ast.ImportFrom) -> bool:
    is_relative = isinstance(node, ast.ImportFrom) and node.level
    names = _WHOLE_MODULES if isinstance(node, ast.Import) else _IMPORTS.get(node.module or "", ())
    return not is_relative and all(a.name in names and not a.asname for a in node.names)


def _has_quoted_result(function: ast.FunctionDef) -> bool:
    """Tell whether the return annotation holds a string, which Airflow would evaluate."""
    nodes = ast.walk(function.returns) if function.returns else ()
    return any(isinstance(node, ast.Constant) and isinstance(node.value, str) for node in nodes)


def _decorators(function: ast.FunctionDef) -> list[str]:
    """Return each decorator's name, or a name that nothing has if it is not one of Airflow's."""
    names = (getattr(getattr(each, "func", each), "id", "") for each in function.decorator_list)
    return [name if name in ("task", *_RUN_THEIR_FUNCTION) else "" for name in names]


def _run_on_import(function: ast.FunctionDef) -> list[ast.AST]:
    calls = (each for each in function.decorator_list if isinstance(each, ast.Call))
    parts: list[ast.AST] = [part for call in calls for part in (*call.args, *call.keywords)]
    parts.append(function.args)
    parts += [function.returns] if function.returns else []
    if set(_decorators(function)) & set(_RUN_THEIR_FUNCTION):
        parts += function.body
    return parts
