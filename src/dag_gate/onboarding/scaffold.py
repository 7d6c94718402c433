"""Write a project's configuration, first tests and workflow. Nothing is overwritten."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from string import Template

from dag_gate.config import load_config, repository_of
from dag_gate.errors import UsageError
from dag_gate.onboarding.workflow import workflow_values

_TEMPLATES = Path(__file__).with_name("templates")
_STARTER = "hello"
_WORKFLOW = ".github/workflows/dag-gate.yml"

Outcome = tuple[str, str]
"""What was done, and to which file."""


def set_up(root: Path, dags: Path | None, dag_id: str | None) -> Iterator[Outcome]:
    """Set up the project in `root`. Its own DAGs are run only if `dag_id` names one."""
    yield _configure(root, dags)
    config = load_config(root)
    folders = config.dags
    if not any(folder.exists() for folder in folders):
        dag_id = _STARTER
        yield _create(root, os.path.relpath(folders[0] / f"{_STARTER}.py", root), _text("dag.py"))
    runs = _text("run_test.py", dag_id=json.dumps(dag_id, ensure_ascii=False)) if dag_id else ""
    # GitHub looks for workflows at the top of the repository only.
    workflow = os.path.relpath((repository_of(root) or root) / _WORKFLOW, root)
    files = {
        "tests/unit/test_first_task.py": _text("unit_test.py"),
        "tests/dag_integrity/test_dag_files.py": _text("integrity_test.py") + runs,
        "tests/e2e/test_real_airflow.py": _text("e2e_test.py") + runs,
        workflow: _text("workflow.yml", **workflow_values(config)),
    }
    for name, text in files.items():
        yield _create(root, name, text)


def _text(template: str, **values: str) -> str:
    return Template((_TEMPLATES / f"{template}.txt").read_text()).safe_substitute(values)


def _create(root: Path, name: str, text: str) -> Outcome:
    file = root / name
    if os.path.lexists(file):
        return "kept", name
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error}") from error
    return "created", name


def _configure(root: Path, dags: Path | None) -> Outcome:
    file = root / "pyproject.toml"
    before = file.read_bytes() if file.exists() else b""
    if "dag-gate" in _parse(file, before).get("tool", {}):
        return "kept", file.name
    if dags and not dags.is_dir():
        raise UsageError(f"There is no folder {dags}.")
    folder = os.path.relpath(dags or _find_dags(root), root)
    table = _text("pyproject.toml", dags=json.dumps(folder, ensure_ascii=False))
    if not file.exists():
        return _create(root, file.name, table)
    newline = "\r\n" if b"\r\n" in before else "\n"
    addition = (("\n" if before.endswith(b"\n") else "\n\n") + table).replace("\n", newline)
    _parse(file, before + addition.encode())  # an inline `tool` table cannot be extended
    with file.open("ab") as end:
        end.write(addition.encode())
    return "extended", file.name


def _parse(file: Path, content: bytes) -> dict[str, dict[str, object]]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"[tool.dag-gate] cannot be added to {file}: {error}") from error


def _find_dags(root: Path) -> Path:
    usual = root / "dags"
    nested = (found for pattern in ("*/dags", "*/*/dags") for found in sorted(root.glob(pattern)))
    names = [
        name
        for found in nested
        if not (name := str(found.relative_to(root))).startswith((".", "tests/"))
    ]
    if usual.is_dir() or not names:
        return usual
    if len(names) > 1:
        raise UsageError(f"The DAGs may be in {' or '.join(names)}. Name the folder with --dags.")
    return root / names[0]
