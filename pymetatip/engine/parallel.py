"""Shares the machine's cores among Stan processes."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import joblib
import threadpoolctl

from . import children

_core_limit: ContextVar[int | None] = ContextVar("core_limit", default=None)


def cores() -> int:
    """How many Stan processes may run at once."""
    return _core_limit.get() or _all_cores()


_all_cores = functools.cache(joblib.cpu_count)


@contextmanager
def limit_cores(count: int | None) -> Iterator[None]:
    """Run at most `count` Stan processes at once inside the block; None leaves the limit alone."""
    token = _core_limit.set(count or _core_limit.get())
    try:
        yield
    finally:
        _core_limit.reset(token)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For NumPy work between Stan runs: idle BLAS threads spin, and would take Stan's cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


_thread_pools = functools.cache(threadpoolctl.ThreadpoolController)


def in_parallel[Job, Answer](
    function: Callable[[Job], Answer], jobs: Sequence[Job]
) -> list[Answer]:
    """Map `function`, which mostly waits for one Stan process, over `jobs` on all cores.

    With fewer jobs than cores, each job may use its share of them.
    """
    if len(jobs) < 2 or cores() == 1:
        return [function(job) for job in jobs]
    pool = ThreadPoolExecutor(cores())
    share = max(1, cores() // len(jobs))

    def limited(job: Job) -> Answer:
        with limit_cores(share):
            return function(job)

    futures = [pool.submit(limited, job) for job in jobs]
    try:
        return [future.result() for future in futures]
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in futures):
            children.end_all()
            time.sleep(0.05)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
