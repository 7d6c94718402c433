"""Find the user's line in an exception."""

import linecache
import re
import sysconfig
import traceback
from pathlib import Path
from typing import Any

from dag_gate.model.findings import Location
from dag_gate.model.runs import TaskError

_NOT_USERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]) + "/", "<")


def _is_users(filename: str) -> bool:
    """Tell whether a file is the user's own, and not Python's or a library's."""
    installed = {"site-packages", "dist-packages"}.intersection(Path(filename).parts)
    return not installed and not filename.startswith(_NOT_USERS) and Path(filename).is_file()


def describe(error: BaseException, message: str, operator: Any) -> TaskError:
    """Return an exception as a result holds it, at the deepest line of the user's code."""
    lines = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_users(frame.f_code.co_filename)
    ]
    return TaskError(
        type(error).__name__, message, lines[-1] if lines else _definition(operator), error
    )


def _definition(operator: Any) -> Location | None:
    """Where no code of the user's raised, as in a BashOperator, look for the task's name."""
    name = re.escape(operator.task_id.rpartition(".")[2])
    pattern = re.compile(rf"""task_id\s*=\s*["']{name}["']|def {name}\(""")
    path = operator.dag.fileloc
    lines = enumerate(linecache.getlines(path), start=1)
    return next((Location(path, number) for number, text in lines if pattern.search(text)), None)
