"""Fill in the GitHub workflow so that it installs what is installed here, from the same place."""

import json
import os
import shlex
import sys
from importlib.metadata import distribution, version
from urllib.parse import urlsplit

from dag_gate.config import Config, repository_of
from dag_gate.runners.stacks.project_image import declared_dependencies

SOURCE_VARIABLE = "DAG_GATE_SOURCE"


def workflow_values(config: Config) -> dict[str, str]:
    """Return the text for each of the template's placeholders."""
    folder = config.root.relative_to(repository_of(config.root) or config.root)
    return {
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "folder": json.dumps(str(folder), ensure_ascii=False),
        "prefix": f"{folder}/" if folder.parts else "",
        "source": json.dumps(public_source() or f"${{{{ vars.{SOURCE_VARIABLE} }}}}"),
        "requirements": shlex.join(_requirements(config)),
    }


def public_source() -> str | None:
    """Return the URL that dag-gate was installed from, unless only this machine can use it."""
    origin = json.loads(distribution("dag-gate").read_text("direct_url.json") or "{}")
    url = urlsplit(str(origin.get("url", "")))
    # A login or a query may be a secret, which must not be committed.
    if url.scheme != "https" or url.username or url.query:
        return None
    vcs = origin.get("vcs_info")
    source = f"{vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}" if vcs else url.geturl()
    inside = origin.get("subdirectory")
    return f"{source}#subdirectory={inside}" if inside else source


def _requirements(config: Config) -> list[str]:
    file = config.requirements or config.root / "requirements.txt"
    if not file.is_file():
        declared = ["-r", "pyproject.toml"] if declared_dependencies(config.root) else []
        return declared or [f"apache-airflow=={version('apache-airflow')}"]
    arguments = ["-r", os.path.relpath(file, config.root)]
    if (constraints := file.with_name("constraints.txt")).is_file():
        arguments += ["-c", os.path.relpath(constraints, config.root)]
    return arguments
