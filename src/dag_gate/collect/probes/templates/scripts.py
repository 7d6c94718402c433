"""Scripts of the project that a command or a statement names, and Airflow does not load."""

import re
from pathlib import Path
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.files import TemplateFiles
from dag_gate.collect.probes.templates.notes import Notes
from dag_gate.collect.probes.templates.syntax import context_expression
from dag_gate.collect.probes.templates.texts import Text
from dag_gate.model.templates import FileNameAsText, Place, Unrendered

SCRIPT = re.compile(
    r"(?<![\w./-])[\w./-]+\.(?:sql|hql|sh|bash|j2|jinja2?|tpl)(?!\S)", re.IGNORECASE
)


def read_scripts(
    text: Text, operator: Any, files: TemplateFiles, notes: Notes, context: ProbeContext
) -> None:
    """Note a file name that is taken for SQL or a command, and Jinja in a file not rendered."""
    kind = task_calls.class_of(operator)
    command = re.sub(r"^(?:bash|sh) +", "", text.value.strip())
    script = SCRIPT.match(command)
    if not script:
        return
    name, field = script[0], text.place[0]
    if field == "templates_dict" or context.is_user_code(airflow.source_file(kind)):
        if text.value == name and (file := files.load(name)):
            _note_jinja(file, text, notes)
    elif field == "sql":
        if command == name and kind.template_ext and files.load(name):
            notes.file_names.append(FileNameAsText(text.locate(0), text.value))
    elif field == "bash_command" and "BashOperator" in task_calls.class_names(kind):
        folder = dict(airflow.arguments(operator)).get("cwd")
        if not folder and not name.startswith("/") and files.load(name):
            notes.file_names.append(FileNameAsText(text.locate(0), text.value))
        elif file := files.deployed(Path(str(folder or "/"), name)):
            _note_jinja(file, text, notes)


def _note_jinja(script: Text, command: Text, notes: Notes) -> None:
    code = re.sub(r"(?m)^\s*(?:#|sed ).*", "", script.value)
    if jinja := context_expression(code):
        name = Path(script.locate(0).path).name
        location = command.locate(command.value.find(name))
        notes.unrendered.append(Unrendered(Place.FILE, location, name, jinja[0]))
