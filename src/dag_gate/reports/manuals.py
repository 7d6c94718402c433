"""The rules' manual: a list and a page for the terminal, and the whole reference as Markdown."""

import json
import re
import textwrap
from collections.abc import Collection
from itertools import groupby
from operator import attrgetter

from dag_gate.model.manuals import EXAMPLE, Manual
from dag_gate.reports.terminal import Style, paint

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' docstrings by `dag-gate rules --markdown > docs/rules.md`. -->

Errors fail the gate, and warnings fail it under `--strict`. An opt-in rule runs once `select`
names it. `dag-gate rules NAME` prints any page below. Every wrong example is tested to give its
finding, and every right one to give none."""


def listing(manuals: Collection[Manual], colour: bool) -> str:
    """Return a line per rule, under its family."""
    width = max(len(manual.name) for manual in manuals)
    lines: list[str] = []
    for family, members in groupby(manuals, attrgetter("family")):
        lines.append(paint(family, Style.BOLD, colour))
        lines += [f"  {one.name:{width}}  {_level(one):15}  {one.summary}" for one in members]
        lines.append("")
    return "\n".join([*lines, "`dag-gate rules NAME` explains one, with examples."])


def page(manual: Manual, colour: bool) -> str:
    """Return one rule's explanation and examples."""

    def example(block: re.Match[str]) -> str:
        style = Style.RED if block["kind"] == "wrong" else Style.GREEN
        source = textwrap.indent(block["source"].rstrip(), "    ")
        return f"{paint(_caption(block), style, colour)}\n\n{source}"

    heading = f"{paint(manual.name, Style.BOLD, colour)} ({_level(manual)})"
    return "\n\n".join([heading, EXAMPLE.sub(example, manual.text), *_options(manual)])


def reference(manuals: Collection[Manual]) -> str:
    """Return a table of the rules and then every page, as Markdown."""

    def example(block: re.Match[str]) -> str:
        return f"{_caption(block)}\n\n```{block['language']}\n{block['source']}```"

    table = ["| Rule | Severity | Reports |", "|---|---|---|"]
    pages: list[str] = []
    for family, members in groupby(manuals, attrgetter("family")):
        pages.append(f"## {family}")
        for manual in members:
            summary = manual.summary.replace("|", r"\|")
            table.append(f"| [{manual.name}](#{manual.name}) | {_level(manual)} | {summary} |")
            pages += [f"### {manual.name}", EXAMPLE.sub(example, manual.text), *_options(manual)]
    return "\n\n".join([_INTRODUCTION, "\n".join(table), *pages])


def _level(manual: Manual) -> str:
    return f"{manual.severity}, opt-in" if manual.opt_in else manual.severity


def _caption(block: re.Match[str]) -> str:
    return block["kind"].capitalize() + (f", `{block['file']}`:" if block["file"] else ":")


def _options(manual: Manual) -> list[str]:
    defaults = ", ".join(
        f"`{name}`" if default is None else f"`{name} = {json.dumps(default, default=str)}`"
        for name, default in manual.options.items()
    )
    table = f"[tool.dag-gate.rule-options.{manual.name}]"
    return [f"Options in `{table}`, with their defaults: {defaults}."] if defaults else []
