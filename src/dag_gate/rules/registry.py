"""How a function becomes a rule."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from dag_gate.model.findings import Problem, Severity

Check = TypeVar("Check", bound=Callable[..., Iterable[Problem]])


@dataclass(frozen=True)
class Rule:
    """A named check. Its docstring is its manual page."""

    name: str
    severity: Severity
    check: Callable[..., Iterable[Problem]]
    opt_in: bool

    @property
    def subject(self) -> Any:
        """The type of the first parameter: `Dag`, `DagFile` or `Project`."""
        parameters = inspect.signature(self.check, eval_str=True).parameters
        return next((parameter.annotation for parameter in parameters.values()), None)

    @property
    def manual(self) -> str:
        """The explanation, with its wrong and right examples."""
        return inspect.getdoc(self.check) or ""


RULES: dict[str, Rule] = {}


def rule(name: str, severity: Severity, *, opt_in: bool = False) -> Callable[[Check], Check]:
    """Register a function that takes a `Dag`, a `DagFile` or the `Project` and yields problems.

    A parameter named `config` receives the project's `Config`. Keyword-only parameters are the
    rule's options, set in `[tool.dag-gate.rule-options.NAME]`.
    """

    def register(check: Check) -> Check:
        RULES[name] = Rule(name, severity, check, opt_in)
        return check

    return register
