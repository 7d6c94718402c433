"""What must hold for a piece of code to run."""

import ast
from collections.abc import Iterator

from dag_gate.collect.sources import Source

_ABOUT_THE_PLATFORM = ("version", "airflow_v", "airflow_2", "airflow_3", "type_checking")
_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.Try, ast.For, ast.While)


def enclosing(source: Source, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Yield each node around this one, the nearest first, with its child on the way here."""
    while parent := source.parent(node):
        yield parent, node
        node = parent


def is_script_only(source: Source, node: ast.AST) -> bool:
    """Tell whether a node is under `if __name__ == "__main__"`."""
    return any(
        isinstance(outer, ast.If) and child in outer.body and "__main__" in ast.unparse(outer.test)
        for outer, child in enclosing(source, node)
    )


def is_conditional(source: Source, node: ast.AST) -> bool:
    """Tell whether a node is in any branch or loop."""
    return any(isinstance(outer, _BRANCHING) for outer, _ in enclosing(source, node))


def is_guarded(source: Source, node: ast.AST) -> bool:
    """Tell whether code allows for this node to fail, or runs it only on some versions."""
    for outer, child in enclosing(source, node):
        match outer:
            case ast.Try(body, handlers) if child in body and any(map(_forgives, handlers)):
                return True
            case ast.ExceptHandler(ast.expr() as caught) if _is_about_imports(caught):
                return True
            case ast.If(test) | ast.IfExp(test):
                if any(word in ast.unparse(test).lower() for word in _ABOUT_THE_PLATFORM):
                    return True
            case ast.With(items) if any("suppress" in ast.unparse(item) for item in items):
                return True
            case _:
                pass
    return is_script_only(source, node)


def _is_about_imports(caught: ast.expr) -> bool:
    names = ("ImportError", "ModuleNotFoundError", "NameError")
    return any(name in ast.unparse(caught) for name in names)


def _forgives(handler: ast.ExceptHandler) -> bool:
    if handler.type and _is_about_imports(handler.type):
        return True
    catches_all = not handler.type or ast.unparse(handler.type) in ("Exception", "BaseException")
    return catches_all and not isinstance(handler.body[-1], ast.Raise)
