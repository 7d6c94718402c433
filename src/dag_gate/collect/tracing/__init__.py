"""Reads a task's Python code without running it.

The reader walks a function's syntax tree with the real objects that its globals, closure and
arguments hold after the import, follows calls into the project's own code, and notes in a `Trace`
what it meets. Whatever it cannot work out is `UNKNOWN`, about which no rule says anything.
"""

from dag_gate.collect.tracing import expressions, statements

# Importing them registers their handlers with `evaluate` and `execute`.
__all__ = ["expressions", "statements"]
