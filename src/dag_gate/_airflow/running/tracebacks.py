"""Find the user's line in an exception."""

import sysconfig
import traceback
from pathlib import Path

import dag_gate
from dag_gate.model.findings import Location
from dag_gate.model.runs import TaskError

_NOT_USERS = (sysconfig.get_path("stdlib"), str(Path(dag_gate.__file__).parent) + "/", "<")


def is_users(filename: str) -> bool:
    """Tell whether a file is the user's own, and not Python's or a library's."""
    installed = {"site-packages", "dist-packages"}.intersection(Path(filename).parts)
    return not installed and not filename.startswith(_NOT_USERS) and Path(filename).is_file()


def describe(error: BaseException, message: str) -> TaskError:
    """Return an exception as a result holds it, at the deepest line of the user's code."""
    lines = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_code.co_filename)
    ]
    return TaskError(type(error).__name__, message, lines[-1] if lines else None, error)
