"""Which files are the user's, and which of the running frames are in them."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import CodeType, FrameType

Stack = tuple[tuple[str, CodeType, int], ...]
"""The user's frames, innermost first, each as its path, code and instruction offset.

The path tells apart the code of two identical files, which compares equal.
"""

_INSTALLED = tuple(
    f"{folder}{os.sep}"
    for folder in {
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(__file__).parents[1],
        "/dev",
        "/proc",
        "/sys",
    }
)
_dag_folders: list[str] = []


def claim_folders(folders: Iterable[Path]) -> None:
    """Count these folders as the user's even where they lie inside an installed package."""
    _dag_folders[:] = (f"{folder}{os.sep}" for folder in folders)
    is_user_code.cache_clear()


@cache
def is_user_code(path: str) -> bool:
    """Tell whether an absolute path is outside Python, the installed packages and dag-gate."""
    inside = path + os.sep
    if inside.startswith(tuple(_dag_folders)):
        return True
    is_packaged = "/site-packages/" in inside or "/dist-packages/" in inside
    return path.startswith(os.sep) and not inside.startswith(_INSTALLED) and not is_packaged


def user_stack() -> Stack:
    """Return the user's part of the current call stack."""
    frames: list[tuple[str, CodeType, int]] = []
    frame: FrameType | None = sys._getframe(1)  # pyright: ignore[reportPrivateUsage]
    while frame:
        if is_user_code(path := frame.f_code.co_filename):
            frames.append((path, frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(frames)
