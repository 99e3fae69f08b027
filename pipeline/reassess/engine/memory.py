"""How much of a run may be in memory at once, and what becomes of memory that is freed."""

import ctypes
import gc
import sys

from reassess.cohort import Cohort

_ASSESSMENTS_AT_ONCE = 5_000_000
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_REUSE = {_ARENA_MAX: 1, _MMAP_MAX: 0, _TRIM_THRESHOLD: 1 << 30}
"""The system clears each page that it hands out, which can take a sixth of a run."""
_GIVE_BACK = {_MMAP_MAX: 1 << 16, _MMAP_THRESHOLD: 4 << 20, _TRIM_THRESHOLD: 32 << 20}
"""A large cohort would otherwise hold gigabytes more than it uses."""


def jobs_that_fit(cohort: Cohort) -> int:
    """How many jobs may hold their rows at once."""
    return max(_ASSESSMENTS_AT_ONCE // max(cohort.assessments, 1), 1)


def is_large(cohort: Cohort) -> bool:
    """Whether memory matters more than speed."""
    return jobs_that_fit(cohort) == 1


def tune_allocator(*, large: bool) -> None:
    """This cannot be undone, so it is for the commands' own processes and never for the API's."""
    if libc := _glibc():
        for option, value in (_GIVE_BACK if large else _REUSE).items():
            libc.mallopt(option, value)


def release_free_memory() -> None:
    gc.collect()
    if libc := _glibc():
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        return libc
    return None
