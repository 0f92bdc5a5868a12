"""The processes that the engine starts, held so that an interrupt can end them.

Ctrl-C in a terminal reaches every process, but RStudio and Jupyter signal only their own.
"""

import contextlib
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_running: set[subprocess.Popen] = set()


def call(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None
) -> tuple[int, bytes]:
    """Run `command` in `folder` to its end. Returns its exit status and all that it wrote."""
    # A file, because a pipe would wake this process for every line of bulk output.
    with (folder / "console.txt").open("w+b") as console:
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
        ) as child:
            try:
                _running.add(child)
                child.wait()
            except BaseException:
                _end(child)
                raise
            finally:
                _running.discard(child)
        console.seek(0)
        return child.returncode, console.read()


def end_all() -> None:
    """End the children that other threads are waiting for."""
    for child in _running.copy():
        _end(child)


def _end(child: subprocess.Popen) -> None:
    import psutil

    def end_tree(process: psutil.Process) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            # Paused first, or make could start a compiler after its children were listed.
            process.suspend()
            for descendant in process.children():
                end_tree(descendant)
            process.kill()

    if child.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            end_tree(psutil.Process(child.pid))
