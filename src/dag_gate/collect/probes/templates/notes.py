"""The facts of one task while they are being gathered."""

from dataclasses import dataclass, field
from typing import Any

from dag_gate.model.dataflow import Read, XComPull
from dag_gate.model.templates import (
    FileNameAsText,
    MissingFile,
    NativeValue,
    SingleBraces,
    TaskTemplate,
    TemplateFault,
    Unrendered,
)


@dataclass
class Notes:
    """A growing `TaskTemplate`."""

    context_reads: list[Read] = field(default_factory=list[Read])
    param_reads: list[Read] = field(default_factory=list[Read])
    conf_reads: list[Read] = field(default_factory=list[Read])
    previous_run_reads: list[Read] = field(default_factory=list[Read])
    pulls: list[XComPull] = field(default_factory=list[XComPull])
    faults: list[TemplateFault] = field(default_factory=list[TemplateFault])
    unrendered: list[Unrendered] = field(default_factory=list[Unrendered])
    single_braces: list[SingleBraces] = field(default_factory=list[SingleBraces])
    missing_files: list[MissingFile] = field(default_factory=list[MissingFile])
    file_names: list[FileNameAsText] = field(default_factory=list[FileNameAsText])
    native_values: list[NativeValue] = field(default_factory=list[NativeValue])

    def frozen(self, **others: Any) -> TaskTemplate:
        """Return the facts, each once."""
        facts: dict[str, Any] = {
            name: tuple(dict.fromkeys(found)) for name, found in vars(self).items() if found
        }
        return TaskTemplate(**facts, **others)
