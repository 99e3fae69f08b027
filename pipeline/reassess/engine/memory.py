"""Whether freed memory is kept for the next array, or given back. Only glibc can be told."""

import ctypes
import gc
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8


def reuse_free_memory() -> None:
    """The system clears each page that it hands out, which can take a sixth of a run."""
    _set({_ARENA_MAX: 1, _MMAP_MAX: 0, _TRIM_THRESHOLD: 1 << 30})


def release_free_memory() -> None:
    """Gives back what is free, and from now on each array of 4 MB or more as it is freed.

    A large cohort would otherwise hold gigabytes more than it uses.
    """
    gc.collect()
    if libc := _set({_MMAP_MAX: 1 << 16, _MMAP_THRESHOLD: 4 << 20, _TRIM_THRESHOLD: 32 << 20}):
        libc.malloc_trim(0)


def _set(options: dict[int, int]) -> ctypes.CDLL | None:
    if sys.platform != "linux" or not hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        return None
    for option, value in options.items():
        libc.mallopt(option, value)
    return libc
