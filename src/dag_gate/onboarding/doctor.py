"""Examine the machine and the project. Nothing is started, pulled or changed."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib.metadata import version
from importlib.util import find_spec

import psutil

from dag_gate._airflow.environment import require_supported_airflow
from dag_gate.config import Config, load_config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks import engine, kept
from dag_gate.runners.stacks.images import image_variables, variable

# A machine that is sold with 4 GB reports a little less.
_ENOUGH_MEMORY = 3.7 * 2**30


class Verdict(StrEnum):
    """A warning stops no test."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Result:
    """What one check found."""

    verdict: Verdict
    subject: str
    finding: str
    fix: str = ""


def examine() -> Iterator[Result]:
    """Run every check that the earlier ones leave possible."""
    yield _python()
    yield (airflow := _airflow())
    config = None
    try:
        config = load_config()
        yield from _files(config)
    except UsageError as error:
        yield Result(Verdict.FAILED, "Configuration", str(error), "Mend pyproject.toml.")
    if problem := engine.daemon_problem():
        fix = "Make `docker version` work. Until then, tests use the standalone runner."
        yield Result(Verdict.FAILED, "Docker", problem, fix)
        yield _memory(psutil.virtual_memory().total, "this machine")
    else:
        release, memory = engine.docker("info", "-f", "{{.ServerVersion}} {{.MemTotal}}").split()
        yield Result(Verdict.OK, "Docker", f"engine {release}")
        yield _compose()
        if airflow.verdict is Verdict.OK:
            yield from _images()
        yield _memory(int(memory), "Docker")
    yield _ports(config)


def _python() -> Result:
    found = f"{platform.python_version()} on {platform.system()}"
    if not find_spec("pytest"):
        return Result(Verdict.WARNING, "Python", f"{found}, without pytest", "pip install pytest")
    return Result(Verdict.OK, "Python", found)


def _airflow() -> Result:
    try:
        require_supported_airflow()
    except UsageError as error:
        finding, _, fix = str(error).partition(". ")
        return Result(Verdict.FAILED, "Airflow", finding, fix)
    return Result(Verdict.OK, "Airflow", version("apache-airflow"))


def _files(config: Config) -> Iterator[Result]:
    configured = {
        "dags": config.dags,
        "compose-file": filter(None, [config.compose_file]),
        "requirements": filter(None, [config.requirements]),
    }
    for key, paths in configured.items():
        for path in paths:
            fix = f"Create it, or set `{key}` in [tool.dag-gate] of pyproject.toml."
            if not path.exists():
                yield Result(Verdict.FAILED, key, f"there is no {path}", fix)
            elif key == "dags" and not any(next(path.rglob(k), None) for k in ("*.py", "*.zip")):
                fix = "Add a DAG, or set `dags` in [tool.dag-gate] of pyproject.toml."
                yield Result(Verdict.FAILED, key, f"{path} holds no Python file", fix)
            else:
                yield Result(Verdict.OK, key, str(path))


def _compose() -> Result:
    if problem := engine.compose_problem():
        finding, _, fix = problem.partition(". ")
        return Result(Verdict.FAILED, "Compose", finding, fix)
    release = engine.docker("compose", "version", "--short")
    return Result(Verdict.OK, "Compose", f"{release}, testcontainers {version('testcontainers')}")


def _images() -> Iterator[Result]:
    images = image_variables()
    for name in map(variable, ("airflow", "postgres", "redis")):
        if engine.image_id(images[name]):
            yield Result(Verdict.OK, "Image", images[name])
        else:
            finding = f"{images[name]} is not here yet; the first run that needs it pulls it"
            fix = f"`docker pull {images[name]}`, or set {name} to an image that you have."
            yield Result(Verdict.WARNING, "Image", finding, fix)


def _memory(total: int, owner: str) -> Result:
    finding = f"{owner} has {total / 2**30:.1f} GB"
    if total < _ENOUGH_MEMORY:
        return Result(Verdict.FAILED, "Memory", finding, f"Give {owner} at least 4 GB.")
    return Result(Verdict.OK, "Memory", finding)


def _ports(config: Config | None) -> Result:
    port = kept.USUAL_PORT
    if kept.port_is_free(port):
        return Result(
            Verdict.OK, "Ports", f"{port} is free for `dag-gate up`; tests pick their own"
        )
    if config and any(stack.port == port for _, stack in kept.kept_stacks(config)):
        return Result(Verdict.OK, "Ports", f"{port} serves this project's `dag-gate up`")
    fix = "Stop what listens there, or use `dag-gate up --port`. Tests pick their own ports."
    return Result(Verdict.WARNING, "Ports", f"{port} is in use", fix)
