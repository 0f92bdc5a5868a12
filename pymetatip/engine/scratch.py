"""Folders for running and compiling Stan programs, whose processes end with an interrupt.

Ctrl-C in a terminal reaches every process, but RStudio and Jupyter signal only their own.
"""

import contextlib
import tempfile
import time
from collections.abc import Collection, Iterator

folders_in_use: set[str] = set()


@contextlib.contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    """A temporary folder. An interrupt ends every process that was given a path inside it."""
    scratch = tempfile.TemporaryDirectory(
        prefix="pymetatip-", dir=parent, ignore_cleanup_errors=True
    )
    folders_in_use.add(scratch.name)
    try:
        with scratch:
            yield scratch.name
    except KeyboardInterrupt:
        # The folder has gone first, so that a chain still waiting its turn cannot start.
        stop_processes([scratch.name])
        raise
    finally:
        folders_in_use.discard(scratch.name)


def stop_processes(folders: Collection[str]) -> None:
    """Kill the processes that work in `folders`, and give their threads a moment to notice."""
    import psutil

    while True:
        working = [
            process
            for process in psutil.process_iter(["cmdline"])
            if any(folder in word for word in process.info["cmdline"] or () for folder in folders)
        ]
        for process in working:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.05)
        if not working:
            return
