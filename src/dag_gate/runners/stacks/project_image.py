"""Extend the Airflow image by the project's requirements, once for each set of them."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks.engine import EngineError, docker, image_id
from dag_gate.runners.stacks.images import content_tag, variable
from dag_gate.runners.stacks.lease import user_cache
from dag_gate.runners.stacks.logs import last_lines
from dag_gate.secrets import Secrets

_DOCKERFILE = Path(__file__).with_name("Dockerfile")
_INCLUDE = re.compile(r"^\s*(-r|-c|--requirement|--constraint)[ =]*([^\s#:]+)\s*(?:#.*)?$")
# The harness stays on the host, and the project's own code is mounted.
_NOT_FOR_THE_IMAGE = re.compile(
    r"\s*(dag[-_]gate(?![\w-])|git\+\S*/dag[-_]gate(?![\w/-])"
    r"|(-e|--editable|[\w.,\[\]-]+ *@)?[ =]*(\.|/|(git\+)?file:))",
    re.IGNORECASE,
)
_NOTHING_TO_ADD = """
    set -e
    site=$(python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    test -d "$site/airflow/__pycache__"
    uv pip install --dry-run --offline --no-cache --python "$(command -v python)" \\
        --requirement <(echo "$REQUIRED") --constraint <(echo "$PINNED")
"""


def build_context(config: Config) -> dict[str, str]:
    """Return the text of each file that the image is built from."""
    files = {"requirements.txt": list[str](), "constraints.txt": list[str]()}
    requirements = config.requirements or config.root / "requirements.txt"
    if config.requirements or requirements.is_file():
        _gather(requirements, "requirements.txt", files, ())
        if (constraints := requirements.with_name("constraints.txt")).is_file():
            _gather(constraints, "constraints.txt", files, ())
    else:
        files["requirements.txt"] = declared_dependencies(config.root)
    context = {name: "\n".join(lines) for name, lines in files.items()}
    return context | {"Dockerfile": _DOCKERFILE.read_text()}


def declared_dependencies(root: Path) -> list[str]:
    """Return the dependencies in a project's pyproject.toml that a package index provides."""
    file = root / "pyproject.toml"
    tables = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    # On an index, the name of a package that uv takes from elsewhere may be a stranger's.
    elsewhere = set(map(_package, tables.get("tool", {}).get("uv", {}).get("sources", ())))
    return [
        line
        for line in tables.get("project", {}).get("dependencies", ())
        if _package(line) not in elsewhere and not _NOT_FOR_THE_IMAGE.match(line)
    ]


def _package(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def project_image(config: Config, base: str) -> str:
    """Return the image for this project's Airflow services, and build it if need be."""
    context = build_context(config)
    image = content_tag("dag-gate-project", _base_id(base), *context.values())
    # Sessions that start together would each build it.
    with FileLock(user_cache() / "images.lock"):
        if image_id(image):
            return image
        if _has_it_all(base, context):
            docker("tag", base, image)
        elif log := _build(image, base, context):
            raise UsageError(
                f"The project's requirements cannot be installed into {base}:\n{log}\n"
                "Mend them or, if the build has no network, put the packages into "
                f"the image that {variable('airflow')} names."
            )
    return image


def _has_it_all(base: str, context: dict[str, str]) -> bool:
    """Tell whether a build would add nothing. Asking takes a fraction of a build's time."""
    variables = {"REQUIRED": context["requirements.txt"], "PINNED": context["constraints.txt"]}
    run = ["run", "--rm", "--network=none", "--env=REQUIRED", "--env=PINNED", "--entrypoint=bash"]
    try:
        docker(*run, base, "-c", _NOTHING_TO_ADD, variables=variables)
    except EngineError:
        return False
    return True


def _build(image: str, base: str, context: dict[str, str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in context.items():
            Path(folder, name).write_text(text)
            Path(folder, name).chmod(0o644)  # the image's user is not this one
        build = ["build", "--force-rm", "--build-arg", f"BASE={base}", "--tag", image, folder]
        return _slowly(f"Building {image} on {base}", build)


def _gather(file: Path, into: str, files: dict[str, list[str]], trail: tuple[Path, ...]) -> None:
    """Add a file's lines, and those of the files that it includes."""
    try:
        lines = file.read_text("utf-8-sig").replace("\\\n", "").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{file} cannot be read as UTF-8 text: {error}") from error
    for line in lines:
        if include := _INCLUDE.match(line):
            target = "constraints.txt" if include[1].strip("-").startswith("c") else into
            if (included := (file.parent / include[2]).resolve()) not in trail:
                _gather(included, target, files, (*trail, included))
        elif line.partition("#")[0].strip() and not _NOT_FOR_THE_IMAGE.match(line):
            files[into].append(line.strip())


def _base_id(base: str) -> str:
    if not (found := image_id(base)) and (log := _slowly(f"Pulling {base}", ["pull", base])):
        raise UsageError(
            f"The image {base} is not on this machine, and cannot be pulled:\n{log}\n"
            f"Set {variable('airflow')} to an image of Airflow {version('apache-airflow')}, "
            "build the stand-in images (docs/runners.md), or use the standalone runner."
        )
    return found or image_id(base) or base


def _slowly(news: str, arguments: list[str]) -> str | None:
    """Run a `docker` command that may take minutes. If it fails, return its last lines."""
    print(f"dag-gate: {news}; this is needed once.", file=sys.stderr)
    done = subprocess.run(
        ["docker", *arguments],
        env=os.environ | {"BUILDKIT_PROGRESS": "plain"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    return Secrets([]).redact(last_lines(done.stdout)) if done.returncode else None
