"""Tell a message that talks about a template from one that is meant to show its value."""

import ast
import re

from dag_gate.collect.expressions import Written

_SHOWS = re.compile(r"print|debug|info|warn|warning|error|exception|critical|log")
_ABOUT_TEMPLATES = re.compile(
    r"(?i)\b(?:jinja2?|templat(?:es?|ed|ing)|macros?|(?:un)?rendered|placeholders?|literal(?:ly)?)"
    r"(?=[\s,:;)]|\.?$|\. )"
)
_INTRODUCES_A_QUOTE = re.compile(
    r"(?i)(?:\b(?:use|pass|write|like|such as|same as|instead of|e\.g\.,?|for example,?) ['\"]?|`)$"
)


def only_quotes(written: Written, expression: re.Match[str], rendered: list[str]) -> bool:
    """Tell whether a string is a log or error message in which the expression is the subject."""
    call = _message_around(written)
    if call is None:
        return False
    if any(expression[0] in template for template in rendered):
        return True  # The task is given its value as an argument, which the message explains.
    text = expression.string
    if _ABOUT_TEMPLATES.search(text) or _INTRODUCES_A_QUOTE.search(text[: expression.start()]):
        return True
    # As in `print("{{ ds }} is", ds)`, where the expression labels its own value.
    names = (getattr(it, "id", None) or getattr(it, "value", None) for it in ast.walk(call))
    return not expression["rest"].strip() and expression["name"] in names


def _message_around(written: Written) -> ast.Call | None:
    parent = written.source.parent(written.node)
    while isinstance(parent, ast.BinOp):
        parent = written.source.parent(parent)
    if not isinstance(parent, ast.Call):
        return None
    name = getattr(parent.func, "attr", None) or getattr(parent.func, "id", "")
    is_raised = isinstance(written.source.parent(parent), ast.Raise)
    return parent if is_raised or _SHOWS.fullmatch(name) else None
