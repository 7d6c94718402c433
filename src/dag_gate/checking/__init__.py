"""The check: discover, collect, judge and cache."""

from dag_gate.checking.checker import Checker, check

__all__ = ["Checker", "check"]
