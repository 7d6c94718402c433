"""A rule's manual page, with its examples taken apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from dag_gate.model.findings import Severity

EXAMPLE = re.compile(
    r"^```(?P<language>\w+) (?P<kind>wrong|right)(?: (?P<file>\S+))?\n(?P<source>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
"""A fenced block such as "python wrong", or "sql right sql/a.sql" for a further file."""


@dataclass(frozen=True)
class Family:
    """A group of rules, which has one page in the reference."""

    title: str
    summary: str


@dataclass(frozen=True)
class Manual:
    """What `dag-gate rules` says of one rule. `text` is Markdown, and starts with a summary."""

    name: str
    severity: Severity
    text: str
    family: Family
    opt_in: bool = False
    options: Mapping[str, object] = field(default_factory=dict[str, object])

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return " ".join(self.text.partition("\n\n")[0].split())

    @property
    def prose(self) -> str:
        """Everything but the examples, on one line."""
        return " ".join(EXAMPLE.sub("", self.text).split())

    def example(self, kind: str) -> dict[str, str]:
        """Return the files of the "wrong" or the "right" example, by name."""
        blocks = (block for block in EXAMPLE.finditer(self.text) if block["kind"] == kind)
        return {block["file"] or "example.py": block["source"] for block in blocks}
