"""Recognise Jinja, whole or damaged, in text that cannot be given to its parser."""

import re
from collections.abc import Collection, Iterator

from jinja2 import TemplateSyntaxError

from dag_gate._airflow import templates as airflow
from dag_gate.collect.probes.templates.texts import Text
from dag_gate.model.airflow2 import REMOVED_CONTEXT_KEYS
from dag_gate.model.templates import Fault, TemplateFault

_EXPRESSION = r"\(*(?P<name>[a-z_A-Z]\w*)(?P<rest>[^{}\n]*)"
_DOUBLE = re.compile(rf"\{{\{{-?\s*{_EXPRESSION}\}}\}}")
_SINGLE = re.compile(rf"(?<!\{{)\{{ *{_EXPRESSION}\}}")
_TAG = re.compile(r"\{[{%#]")
_BLOCK = re.compile(r"\{%[-+]?\s*(end)?(if|for|macro|block|call|filter|with)\b")
_NAMESPACES = {"conn", "dag", "dag_run", "macros", "params", "task", "task_instance", "ti", "var"}


def context_expression(text: str, macros: Collection[str] = ()) -> re.Match[str] | None:
    """Find a `{{ ... }}` that is meant for Airflow, and not for another program's templates."""
    matches = _DOUBLE.finditer(text) if "{{" in text else ()
    return next((match for match in matches if _uses_context(match, macros)), None)


def single_braces(text: str, macros: Collection[str] = ()) -> Iterator[re.Match[str]]:
    """Yield each `{ ... }` that would be Jinja if its braces were doubled."""
    for match in _SINGLE.finditer(text):
        is_expression = re.match(r"\s*(?:$|[.\[(|+~-])", match["rest"])
        is_shell_variable = text.endswith("$", 0, match.start()) and match[0][1] != " "
        if _uses_context(match, macros) and is_expression and not is_shell_variable:
            yield match


def _uses_context(match: re.Match[str], macros: Collection[str]) -> bool:
    if match["name"] in macros:
        return True
    if match["name"] in _NAMESPACES:
        return match["rest"].startswith((".", "["))
    return match["name"] in airflow.sample_context() or match["name"] in REMOVED_CONTEXT_KEYS


def syntax_fault(text: Text, error: TemplateSyntaxError) -> TemplateFault:
    """Return a syntax error as a fact, placed at the tag that must change."""
    message = error.message or ""
    offset = _unclosed_block(text.value) if "end of template" in message else None
    if offset is None:
        offset = _broken_tag(text.value, error.lineno)
    tag = re.match(r"[^}]{0,60}\}+|\S*(?: +[\w.]+(?!\S))?", text.value[offset:].partition("\n")[0])
    detail = re.sub(r" at \d+$", "", message).rstrip(".")
    shell_prefix = "$" if text.value.endswith("$", 0, offset) else ""
    return TemplateFault(
        Fault.SYNTAX, text.locate(offset), shell_prefix + (tag[0] if tag else ""), detail
    )


def _unclosed_block(text: str) -> int | None:
    opened: list[re.Match[str]] = []
    for tag in _BLOCK.finditer(text):
        if not tag[1]:
            opened.append(tag)
        elif opened:
            opened.pop()
    return opened[-1].start() if opened else None


def _broken_tag(text: str, line: int) -> int:
    """Return the offset of the first tag up to a line that is malformed, or else of the last."""
    start = sum(len(row) + 1 for row in text.split("\n")[: line - 1])
    end = start + len(text[start:].partition("\n")[0])
    offsets = [tag.start() for tag in _TAG.finditer(text, 0, end)] or [start]
    candidates = [at for at in offsets if at < start][-1:] + [at for at in offsets if at >= start]
    well_formed = re.compile(r"\{\{-?\s*[\w'\"(\[][^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}")
    return next((at for at in candidates if not well_formed.match(text, at)), candidates[-1])
