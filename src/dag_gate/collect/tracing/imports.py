"""Imports inside a task. None is carried out, except of a few of Airflow's own modules."""

import ast
import sys
from pathlib import Path
from types import ModuleType

from dag_gate._airflow.task_code import airflow_module
from dag_gate.collect.tracing.frames import Frame, execute_block
from dag_gate.collect.tracing.members import module_member
from dag_gate.collect.tracing.values import UNKNOWN, Imported, Known, Value


def bind_import(node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    """Give values to the names that an import statement binds."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            frame.names[alias.asname or name] = _module(name, frame)
        elif node.level or node.module is None:
            frame.trace.lost_track = True
            frame.names[alias.asname or alias.name] = UNKNOWN
        else:
            frame.names[alias.asname or alias.name] = _member(node.module, alias.name, frame)


def _member(module_name: str, name: str, frame: Frame) -> Value:
    module = _module(module_name, frame)
    found = module.names.get(name) if isinstance(module, Frame) else None
    if isinstance(module, Known) and isinstance(module.obj, ModuleType):
        found = module_member(module.obj, name, frame)
    if found is None or isinstance(found, Imported):
        return _module(f"{module_name}.{name}", frame)
    return found


def _module(name: str, frame: Frame) -> Value:
    trace = frame.trace
    if module := sys.modules.get(name) or airflow_module(name):
        return Known(module)
    if name not in trace.modules:
        trace.modules[name] = Imported(name)
        path = _own_file(name, frame)
        if path and (tree := trace.tree_of(path)):
            trace.modules[name] = own = Frame(trace, path, names={"__name__": Known(name)})
            execute_block(tree.body, own)
    return trace.modules[name]


def _own_file(name: str, frame: Frame) -> str | None:
    """Find a module of the project without importing the packages that it is in."""
    stem = name.replace(".", "/")
    paths = (f"{folder}/{stem}{end}" for folder in sys.path for end in ("/__init__.py", ".py"))
    return next((it for it in paths if frame.trace.is_own(it) and Path(it).is_file()), None)
