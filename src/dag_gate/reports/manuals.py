"""The rules' manual: a list and a page for the terminal, and the whole reference as Markdown."""

import json
import re
import textwrap
from collections.abc import Collection
from itertools import groupby
from operator import attrgetter

from dag_gate.model.manuals import EXAMPLE, Family, Manual
from dag_gate.reports.terminal import Style, paint

_GENERATED = "<!-- Generated from the rules' docstrings by `dag-gate rules --markdown docs`. -->"
_INTRODUCTION = """\
Errors fail the gate, and warnings fail it under `--strict`. An opt-in rule runs once `select`
names it. Each rule links to its explanation, which `dag-gate rules NAME` prints too. Every wrong
example is tested to give its finding, and every right one to give none."""


def listing(manuals: Collection[Manual], colour: bool) -> str:
    """Return a line per rule, under its family."""
    width = max(len(manual.name) for manual in manuals)
    lines: list[str] = []
    for family, members in _by_family(manuals).items():
        lines.append(paint(family.title, Style.BOLD, colour))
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


def reference(manuals: Collection[Manual]) -> dict[str, str]:
    """Return the reference as Markdown by file name: an index, and a page for each family."""
    pages: dict[str, list[str]] = {}
    overview = ["| Family | Rules | About |", "|---|---|---|"]
    tables: list[str] = []
    for family, members in _by_family(manuals).items():
        anchor = family.title.lower().replace(" ", "-")
        file = f"rules/{anchor}.md"
        overview.append(f"| [{family.title}](#{anchor}) | {len(members)} | {family.summary} |")
        tables += [f"## {family.title}", _table(members, file)]
        about = f"{family.summary} See also [all rules](../rules.md)."
        pages[file] = [f"# {family.title}", _GENERATED, about, _table(members, "")]
        pages[file] += map(_section, members)
    pages["rules.md"] = ["# Rules", _GENERATED, _INTRODUCTION, "\n".join(overview), *tables]
    return {file: "\n\n".join(parts) + "\n" for file, parts in pages.items()}


def _by_family(manuals: Collection[Manual]) -> dict[Family, list[Manual]]:
    return {family: list(members) for family, members in groupby(manuals, attrgetter("family"))}


def _table(manuals: list[Manual], file: str) -> str:
    rows = ["| Rule | Severity | Reports |", "|---|---|---|"]
    for manual in manuals:
        summary = manual.summary.replace("|", r"\|")
        rows.append(f"| [{manual.name}]({file}#{manual.name}) | {_level(manual)} | {summary} |")
    return "\n".join(rows)


def _section(manual: Manual) -> str:
    def example(block: re.Match[str]) -> str:
        return f"{_caption(block)}\n\n```{block['language']}\n{block['source']}```"

    text = f"**{_level(manual).capitalize()}.** {EXAMPLE.sub(example, manual.text)}"
    return "\n\n".join([f"## {manual.name}", text, *_options(manual)])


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
