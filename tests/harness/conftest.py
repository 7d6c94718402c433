"""Checks of small made-up projects, which share one import of Airflow."""

import itertools
import textwrap
from dataclasses import replace

import pytest

from dag_gate.checking import Checker
from dag_gate.config import load_config


@pytest.fixture(scope="session")
def checker():
    with Checker() as shared:
        yield shared


@pytest.fixture
def write_project(tmp_path):
    """Write files into a new project and return its root.

    Names are relative to dags/, except pyproject.toml. A plain string is one file, dag.py.
    """
    numbers = itertools.count()

    def write(files):
        root = tmp_path.resolve() / f"project{next(numbers)}"
        (root / "dags").mkdir(parents=True)
        named = {"dag.py": files} if isinstance(files, str) else files
        for name, content in {"pyproject.toml": "[tool.dag-gate]\n", **named}.items():
            file = root / name if name == "pyproject.toml" else root / "dags" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            file.write_bytes(textwrap.dedent(content).encode() if is_text else content)
        return root

    return write


@pytest.fixture
def check_project(checker, write_project):
    """Check files, with the opt-in rules in `select` turned on, and return the whole result."""

    def check(files, select=()):
        config = load_config(write_project(files))
        return checker.check(replace(config, select=(*config.select, *select)), use_cache=False)

    return check


@pytest.fixture
def check_files(check_project):
    """Check files and return the findings. With `rule`, only its own, and all files must load."""

    def check(files, select=(), rule=None):
        result = check_project(files, (*select, rule) if rule else select)
        if not rule:
            return list(result.findings)
        assert all(file.loaded for file in result.files), result.findings
        return [finding for finding in result.findings if finding.rule == rule]

    return check


@pytest.fixture
def marked_lines():
    """Return the (path, line, rule) of each line that ends in `# <-`, in the order of findings."""

    def find(files, rule):
        return sorted(
            (f"dags/{name}", number, rule)
            for name, source in files.items()
            for number, line in enumerate(source.splitlines(), 1)
            if line.endswith("# <-")
        )

    return find
