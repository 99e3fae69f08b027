"""Independent fits on every core. NumPy and SciPy let go of the interpreter while they work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from typing import TypeVar

import numpy as np
import psutil
from threadpoolctl import ThreadpoolController

from reassess.arrays import CHUNK, Floats, chunks

T = TypeVar("T")
R = TypeVar("R")

_MEMORY_EACH = 2 << 30
"""Bytes. Each thread holds a model's rows, so few run where memory is short."""


def _threads() -> int:
    if (asked := os.environ.get("REASSESS_THREADS", "")).isdecimal():
        return max(int(asked), 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, max(psutil.virtual_memory().total // _MEMORY_EACH, 2))


THREADS = _threads()
_this_thread = threading.local()


@contextmanager
def thread_pool() -> Iterator[Executor]:
    """The threads of one run. Its jobs, and the fits within them, share these and no others."""
    pool: Executor = ThreadPoolExecutor(
        THREADS, initializer=lambda: setattr(_this_thread, "pool", pool)
    )
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # an interrupt must not wait for a fit


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order, with help from any idle threads of the caller's pool.

    The caller does every item that no other thread has begun, so it never waits for a busy pool.
    Outside a `thread_pool`, as in a worker process, it does them all.
    """
    calls = [partial(work, item) for item in items]
    if (pool := getattr(_this_thread, "pool", None)) is None:
        return [call() for call in calls]
    offers = [pool.submit(lambda at: calls[at](), at) for at in range(len(calls))]
    try:
        here = {at: calls[at]() for at, offer in enumerate(offers) if offer.cancel()}
        return [here[at] if at in here else offer.result() for at, offer in enumerate(offers)]
    finally:
        for offer in offers:
            offer.cancel()
        calls.clear()  # a cancelled offer stays in the queue, and must not hold a model's rows


def by_block(work: Callable[[slice], Floats], rows: int) -> Floats:
    """`work` on a few rows at a time, where it needs many numbers for each, joined up again."""
    return np.concatenate(in_threads(work, chunks(rows, CHUNK // 8)))


_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes longer than many a job, so it is done once."""
    import_module("scipy.linalg")  # it brings a BLAS of its own
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """How a sum is shared among threads changes its last digit, and tables must be identical.

    The limit is the whole process's, so the first to enter sets it and the last to leave lifts it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
