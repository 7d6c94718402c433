"""The gate. A bare `nox` runs every layer; `nox --list` shows the other sessions."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import nox

nox.needs_version = ">=2026.12.24"
# Airflow is a large install, so the sessions share one environment instead of one each.
nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "unit", "integrity", "harness", "e2e"]

STATE = Path(".nox").resolve()
REPORTS = Path("reports").resolve()
REQUIREMENTS = [Path("pyproject.toml"), Path("requirements.txt"), Path("constraints.txt")]
PROJECT = ["--editable", ".[docker]", "--group", "dev", "--requirements", "requirements.txt"]
PREVIOUS_AIRFLOW, PREVIOUS_PINS = "3.3.2", "constraints-compat.txt"
WITHOUT_STACKS = ["-m", "not stack", "--numprocesses=auto", "--dist=loadfile"]


@contextmanager
def changed(name: str, inputs: Iterable[Path]) -> Iterator[bool]:
    """Tell whether the inputs differ from those of the last time that this block succeeded."""
    digest = hashlib.sha256(str(STATE).encode())
    for file in sorted(inputs):
        digest.update(bytes(file) + file.read_bytes())
    stamp = STATE / f"{name}.stamp"
    yield not stamp.exists() or stamp.read_text() != digest.hexdigest()
    stamp.write_text(digest.hexdigest())


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Let sessions that run side by side take turns."""
    STATE.mkdir(exist_ok=True)
    with (STATE / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def activate(session: nox.Session, name: str = "env", pins: str = "constraints.txt") -> None:
    """Install the project once for each change of its requirements, and put it on the PATH."""
    programs = STATE / name / "bin"
    with locked(name), changed(f"{name}/installed", {*REQUIREMENTS, Path(pins)}) as outdated:
        if outdated:
            session.run(sys.executable, "-m", "venv", "--clear", programs.parent)
            session.run(programs / "pip", "install", "--quiet", "-cconstraints.txt", "uv")
            install = ["pip", "install", "--quiet", "--compile-bytecode", "-p", programs.parent]
            session.run(programs / "uv", *install, *PROJECT, f"-c{pins}")
    session.env["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    session.env["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest(session: nox.Session, *arguments: str, under: Sequence[str] = ("python",)) -> None:
    """Run pytest with a JUnit report; arguments after `--` are passed on."""
    report = f"--junitxml={REPORTS / session.name}.xml"
    session.run(*under, "-m", "pytest", report, *arguments, *session.posargs)


@nox.session(allow_parallel=True)
def lint(session: nox.Session) -> None:
    """Style, the layers of the package, and the workflow."""
    activate(session)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", silent=True)
    if shutil.which("actionlint"):
        session.run("actionlint")
    elif os.environ.get("CI"):
        session.error("actionlint is not on the PATH, and CI skips nothing")
    else:
        session.warn("actionlint is not on the PATH, so the workflow is left for CI to check")


@nox.session(allow_parallel=True)
def types(session: nox.Session) -> None:
    """Strict pyright on each source tree that changed. The trees do not import each other."""
    activate(session)
    for tree in ("src", "dags", "examples"):
        with changed(f"types-{tree}", [*Path(tree).rglob("*.py"), *REQUIREMENTS]) as outdated:
            if outdated:
                session.run("pyright", tree)


@nox.session(allow_parallel=True)
def unit(session: nox.Session) -> None:
    """The sales rules, without Airflow."""
    activate(session)
    pytest(session, "tests/unit")


@nox.session(allow_parallel=True)
def integrity(session: nox.Session) -> None:
    """The checks, the task graph, and in-process runs of the sales DAG."""
    activate(session)
    pytest(session, "tests/dag_integrity")


@nox.session
def harness(session: nox.Session) -> None:
    """The tests of dag-gate itself, the docs and the examples, with branch coverage."""
    activate(session)
    tests = ["tests/harness", "examples", *WITHOUT_STACKS]
    if session.posargs:  # A selection of the tests says nothing about coverage.
        pytest(session, *tests)
        return
    shutil.rmtree(STATE / "coverage", ignore_errors=True)
    pytest(session, *tests, under=["coverage", "run"])
    session.run("coverage", "combine", silent=True)
    # A process that a test kills can leave half a data file, which is no news.
    session.run("coverage", "report", env={"PYTHONWARNINGS": "ignore"})


@nox.session
def e2e(session: nox.Session) -> None:
    """Real Airflow, on Compose or standalone without Docker, and loads that are killed."""
    activate(session)
    # The harness's tests stop their stacks. The others' last for the session, and idle at a cost.
    with locked("images"):  # They may still be being built.
        pytest(session, "tests/harness", "tests/e2e", "examples", "-m", "stack or crash")


@nox.session
def compat(session: nox.Session) -> None:
    """The harness on the previous minor version of Airflow."""
    activate(session, f"airflow-{PREVIOUS_AIRFLOW}", PREVIOUS_PINS)
    pytest(session, "tests/dag_integrity", "tests/harness", *WITHOUT_STACKS)


@nox.session
def sales(session: nox.Session) -> None:
    """Run the sales DAG on data/sales.csv, without Docker, and show what it loaded."""
    activate(session)
    session.run("dag-gate", "run", "sales_etl")
    report = ["-m", "sales_pipeline.report", "data/sales.db"]
    session.run("python", *report, env={"PYTHONPATH": "dags"})


@nox.session
def up(session: nox.Session) -> None:
    """Start Airflow with its UI on 127.0.0.1:8080."""
    activate(session)
    session.run("dag-gate", "up", *session.posargs)


@nox.session
def down(session: nox.Session) -> None:
    """Stop the Airflow that `up` started."""
    activate(session)
    session.run("dag-gate", "down")


@nox.session
def images(session: nox.Session) -> None:
    """Build stand-ins for the official images, for a machine that cannot pull them."""
    activate(session)
    with locked("images"):
        session.run("python", "docker/stand_ins.py", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time dag-gate beside its peers. Name topics after `--` to run only those."""
    activate(session)
    session.run("python", "-m", "benchmarks", *session.posargs)


@nox.session
def pins(session: nox.Session) -> None:
    """Resolve the constraints again; `-- --upgrade` moves to the newest versions."""
    activate(session)
    sources = ["pyproject.toml", "requirements.txt", "--all-extras", "--group=dev"]
    oldest = "--python-version=3.11.2"  # Debian 12's, which the stand-in images use
    plain = ["--universal", "--no-header", "--no-annotate", "--quiet"]
    resolve = ["uv", "pip", "compile", *sources, oldest, *plain, *session.posargs]
    session.run(*resolve, "--group=images", "-oconstraints.txt")
    previous = f"--upgrade-package=apache-airflow=={PREVIOUS_AIRFLOW}"
    session.run(*resolve, previous, f"-o{PREVIOUS_PINS}")
