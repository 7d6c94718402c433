"""Making this process cheaper to fork."""

import contextlib
import ctypes
from pathlib import Path

_MADV_COLLAPSE = 25


def use_huge_pages() -> None:
    """Ask Linux to hold the heap in huge pages, of which a fork has far fewer to map and unmap."""
    with contextlib.suppress(OSError):
        advise = ctypes.CDLL(None).madvise
        advise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
        for line in Path("/proc/self/maps").read_text().splitlines():
            span, access, _, _, _, *name = line.split()
            if access == "rw-p" and name in ([], ["[heap]"]):
                start, end = (int(address, 16) for address in span.split("-"))
                advise(start, end - start, _MADV_COLLAPSE)
