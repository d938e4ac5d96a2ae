"""Shares work that releases the interpreter lock between the cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_local = threading.local()


def cores() -> int:
    """Those that this process may use, within a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, -(-quota // period))
    return count


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job], *, most: int | None = None) -> list[Result]:
    """The results in order. Numerical libraries get their share of the cores, so that nothing is oversubscribed."""
    from threadpoolctl import threadpool_limits

    if (count := min(cores(), len(jobs), most or len(jobs))) <= 1:
        return [work(job) for job in jobs]
    over = threading.Event()
    with (
        threadpool_limits(cores() // count),
        ThreadPoolExecutor(count, initializer=setattr, initargs=(_local, "over", over)) as pool,
    ):
        try:
            return list(pool.map(work, jobs))
        finally:
            over.set()


def check_wanted() -> None:
    """For a long job to call now and then: it ends the job after Ctrl-C, or when another one has failed."""
    if (over := getattr(_local, "over", None)) and over.is_set():
        raise CancelledError
