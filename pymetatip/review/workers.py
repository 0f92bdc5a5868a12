"""Runs jobs through joblib: in this process, on this machine's cores, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any

import joblib
import psutil

from ..errors import EngineError, InputError
from .job import Finished, Job, run_job


def finished_jobs(jobs: Iterable[Job], count: int, cores: int, dask: Any) -> Generator[Finished]:
    """Run the `count` jobs, and yield each as soon as it ends."""
    with ExitStack() as stack:
        if dask is None:
            workers = min(cores, count)
            stack.enter_context(_local_workers(workers))
            share = cores // workers
        else:
            client = _client(dask, stack)
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1, client=client))
            share = 1
        # One job a batch, so that a kill loses only what was running.
        pool = joblib.Parallel(batch_size=1, return_as="generator_unordered")
        try:
            with closing(pool(joblib.delayed(run_job)(job, share) for job in jobs)) as results:
                yield from results
        except BrokenExecutor as error:
            raise EngineError(
                "A worker was killed, perhaps for want of memory. Run the review again, on fewer "
                "cores; with out=, it goes on from where it stopped."
            ) from error


def stop_idle_workers() -> None:
    """End the processes that joblib keeps for the next review."""
    with _local_workers(2) as config, joblib.Parallel():
        config["backend"].abort_everything(ensure_ready=False)


def _local_workers(count: int) -> joblib.parallel_config:
    """joblib takes up its idle processes again whenever it is given these same settings."""
    settings = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
    return joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1, **settings)


def _client(dask: Any, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise EngineError("A Dask cluster needs `pip install distributed`.") from error
    if isinstance(dask, Client):
        return dask
    try:
        return stack.enter_context(Client(dask, set_as_default=False))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {dask}: {error}") from error


def _end_with_parent(pid: int) -> None:
    """A worker whose parent was killed would otherwise wait for ever to hand over its result."""

    def watch(parent: psutil.Process) -> None:
        # Not parent.wait(): whoever reads a dead parent's output reaps it only after we are gone.
        with suppress(psutil.NoSuchProcess):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, args=(psutil.Process(pid),), daemon=True).start()
