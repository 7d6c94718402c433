"""Go through template fields as Airflow's renderer does, and read each template in them."""

import dataclasses
import inspect
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, cast

from jinja2 import Environment, nodes
from jinja2.nativetypes import NativeEnvironment, native_concat

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.code import code_words, with_helpers
from dag_gate.collect.probes.templates.files import TemplateFiles
from dag_gate.collect.probes.templates.notes import Notes
from dag_gate.collect.probes.templates.samples import Sample
from dag_gate.collect.probes.templates.scopes import Scope
from dag_gate.collect.probes.templates.scripts import SCRIPT, read_scripts
from dag_gate.collect.probes.templates.statements import TemplateReader
from dag_gate.collect.probes.templates.syntax import context_expression, single_braces
from dag_gate.collect.probes.templates.texts import Literals, Text
from dag_gate.model.templates import NativeValue, Place, SingleBraces, Unrendered

_CALLABLE_FIELDS = ("op_args", "op_kwargs", "templates_dict")
_COMMANDS = ("bash_command", "env", "file", "sql")
_PYTHON_FORMATTING = re.compile(r"""\bf\\?["']|format\(""")
_OTHER_LANGUAGES = re.compile(r"\b(?:awk|jq|query|mutation)\b")
_OPENS_A_PROGRAM = re.compile(r"\b(?:awk|jq)(?: +-[\w-]+)* +'$")


@dataclasses.dataclass
class FieldReader:
    """Reads the templates of one operator or notifier."""

    owner: Any
    dag: Any
    context: ProbeContext
    literals: Literals
    notes: Notes
    samples: Mapping[str, Sample | None]
    params: Mapping[str, Any]
    rendered: list[str] = dataclasses.field(default_factory=list[str])
    """The strings that Airflow gives to Jinja."""

    @cached_property
    def environment(self) -> Environment:
        """The Jinja environment, which the tasks of a DAG share."""
        key = (
            Environment,
            id(self.dag),
            getattr(self.owner, "render_template_as_native_obj", None),
        )
        if key not in self.context.memo:
            is_task = hasattr(self.owner, "task_id")
            self.context.memo[key] = (self.owner if is_task else self.dag).get_template_env()
        return self.context.memo[key]

    @cached_property
    def files(self) -> TemplateFiles:
        """The DAG's template files."""
        return TemplateFiles(self.dag, self.environment, self.context)

    @cached_property
    def templates(self) -> TemplateReader:
        """The reader of each template."""
        return TemplateReader(self._load)

    @property
    def macros(self) -> Collection[str]:
        """The names that the DAG adds to the context."""
        return self.dag.user_defined_macros or ()

    def read_field(self, place: tuple[str, ...], value: Any, file_names: Any = None) -> None:
        """Read a field. `file_names` is its value before Airflow put the files' contents in."""
        names = cast("list[Any]", file_names) if isinstance(file_names, list) else [file_names]
        files = (self.files.load(name) for name in names if self._is_file_name(name))
        contents = {file.value: file for file in files if file}
        for at, string in self._strings(place, value, set()):
            self.read_text(contents.get(string) or self.literals.text(string, at))

    def read_text(self, text: Text, *, has_unknown_names: bool = False) -> None:
        """Read a string, or the file that it names."""
        self.rendered.append(text.value)
        if self._is_file_name(text.value):
            if not (file := self._load(text)):
                return
            text = file
        elif text.place and SCRIPT.search(text.value):
            read_scripts(text, self.owner, self.files, self.notes, self.context)
        if "variable_start_string" not in (self.dag.jinja_environment_kwargs or ()):
            if "{" not in text.value:
                return
            self._note_single_braces(text)
        scope = Scope(text, self.notes, self.environment, self.samples, self.params)
        pulls = len(self.notes.pulls)
        if whole := self.templates.read(replace(scope, has_unknown_names=has_unknown_names)):
            expression, sample = whole
            is_call = isinstance(expression, nodes.Call)
            if is_call and getattr(expression.node, "attr", "") == "xcom_pull":
                self.notes.pulls[pulls:] = _filling(self.notes.pulls[pulls:], text.place)
            if sample and sample.is_exact and isinstance(self.environment, NativeEnvironment):
                self._note_native(text, sample)

    def _is_file_name(self, value: Any) -> bool:
        return isinstance(value, str) and value.endswith(tuple(self.owner.template_ext))

    def _load(self, name: Text) -> Text | None:
        file = self.files.load(name.value)
        if not file:
            self.notes.missing_files.append(self.files.missing(name, self.owner))
        return file

    def _strings(
        self, place: tuple[str, ...], value: Any, seen: set[int]
    ) -> Iterator[tuple[tuple[str, ...], str]]:
        if isinstance(value, str):
            yield place, value
        elif id(value) not in seen:
            seen.add(id(value))
            for key, member in self._members(place, value):
                yield from self._strings((*place, str(key)), member, seen)

    def _members(self, place: tuple[str, ...], value: Any) -> list[tuple[Any, Any]]:
        if isinstance(value, dict):
            entries = cast("dict[Any, Any]", value)
            for key in entries:
                self.note_unrendered(Place.DICT_KEY, place, key)
            return list(entries.items())
        if isinstance(value, list | tuple | set):
            return list(enumerate(cast("list[Any]", value)))
        if airflow.is_storage_path(value):
            return [("path", str(value))]
        if isinstance(value, PurePath):
            self.note_unrendered(Place.OBJECT, place, str(value))
        if (
            not hasattr(value, "__dict__")
            or callable(value)
            or inspect.getattr_static(value, "resolve", None)
        ):
            return []
        fields = airflow.nested_fields(self.owner, value)
        if self.context.is_user_code(airflow.source_file(value)):
            for name, member in vars(value).items():
                if name not in fields:
                    self.note_unrendered(Place.OBJECT, place, member)
        return [(name, getattr(value, name, None)) for name in fields]

    def note_unrendered(self, where: Place, place: tuple[str, ...], value: Any) -> None:
        """Note a value that Airflow does not render, if it is a string with Jinja."""
        if isinstance(value, str) and (match := context_expression(value, self.macros)):
            location = self.literals.text(value, place).locate(match.start())
            self.notes.unrendered.append(Unrendered(where, location, place[0], match[0]))

    def _note_single_braces(self, text: Text) -> None:
        field = text.place[0] if text.place else "file"
        for match in single_braces(text.value, self.macros):
            before = text.value[: match.start()]
            if "{% raw" in before.rpartition("endraw")[2] or _OPENS_A_PROGRAM.search(before):
                continue
            location = text.locate(match.start())
            source = self.context.source(location.path)
            line = "".join(source.lines[location.line - 1 : location.line]) if source else ""
            was_doubled = bool(re.search(rf"(?<!\{{)\{{\{{[ (]*{match['name']}\b", line))
            if re.search(rf"(?<!\{{){re.escape(match[0])}", line):  # the line has both spellings
                was_doubled = False
            if not was_doubled and _OTHER_LANGUAGES.search(line):
                continue
            # Without spaces, it may be a field that Python code fills in later.
            is_for_python = _PYTHON_FORMATTING.search(text.value) or self._may_format(field)
            if match[0][1] == " " or (not is_for_python and (was_doubled or field in _COMMANDS)):
                halved = was_doubled and not text.value.startswith("}", match.end())
                self.notes.single_braces.append(SingleBraces(location, match[0], halved))

    def _may_format(self, field: str) -> bool:
        """Tell whether the task's code may fill in the `{fields}` of one of its strings."""
        execute = getattr(task_calls.class_of(self.owner), "execute", None)
        if field not in _CALLABLE_FIELDS:
            return "format" in code_words(execute)
        entry = task_calls.setting(self.owner, "python_callable")
        functions = with_helpers([entry], self.context.is_user_code)
        words = {word for function in functions for word in code_words(function)}
        return not functions or not words.isdisjoint(("format", "format_map", "replace"))

    def _note_native(self, text: Text, sample: Sample) -> None:
        kind = type(cast("object", native_concat([sample.value])))
        if not issubclass(kind, str):
            self.notes.native_values.append(NativeValue(text.locate(0), text.place, kind.__name__))


def _filling(pulls: list[Any], place: tuple[str, ...]) -> list[Any]:
    """Mark the outermost pull, which is noted last, as the whole of its template."""
    return [*pulls[:-1], *(replace(pull, fills=place) for pull in pulls[-1:])]
