"""What every benchmark shares: a row of the results table, and ways to time things."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any

import pandas as pd
import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Timing:
    """One analysis through one interface, beside its peer."""

    case: str
    interface: str
    """ "Python", "R" or "shell"."""
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None
    """The least acceptable ratio of the peer's time to ours."""
    remark: str = ""


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `call`, after one call that compiles and imports."""
    call()
    return statistics.median(once(call)[0] for _ in range(repeats))


def once(call: Callable[[], Any]) -> tuple[float, Any]:
    """The wall time of one call, and what it returns."""
    start = time.perf_counter()
    value = call()
    return time.perf_counter() - start, value


@contextmanager
def as_csv(table: pd.DataFrame) -> Iterator[Path]:
    """The path of a temporary file that holds `table`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.to_csv(path, index=False)
        yield path


def peak_memory(*words: object) -> tuple[float, float]:
    """The seconds of a ``pymetatip`` command, and the most megabytes it and its Stan runs held."""
    start, most = time.perf_counter(), 0
    process = psutil.Popen(_command(words), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            # A child shows its parent's memory until it has started Stan.
            runs = [child for child in process.children() if child.exe() != process.exe()]
            most = max(most, sum(each.memory_info().rss for each in [process, *runs]))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, most / 1e6


def r_json(script: Path, *arguments: object) -> Any:
    """What an R script prints, as JSON."""
    return json.loads(subprocess.check_output(["Rscript", script, *map(str, arguments)]))


def _command(words: tuple[object, ...]) -> list[str]:
    return [sys.executable, "-m", "pymetatip", *map(str, words)]


def shell_seconds(*words: object, repeats: int = 3) -> float:
    """The wall time of a whole ``pymetatip`` command, start-up included."""
    command = _command(words)
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


@contextmanager
def r_timer(setup: str, call: str, *arguments: object) -> Iterator[Callable[[], float]]:
    """A function that runs the R code `call`, and returns its time as measured inside R.

    One R process serves throughout, after `setup` and one warm call. Both can read `arguments`
    from the character vector ``args``.
    """
    script = f"""args <- commandArgs(TRUE); suppressMessages({{ {setup} }})
        timed <- function() {{ start <- Sys.time(); {call}
          as.numeric(Sys.time() - start, units = "secs") }}
        orders <- file("stdin", "r")
        while (length(readLines(orders, 1))) {{
          cat("\\nseconds", timed(), "\\n"); flush(stdout()) }}"""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "timed.R").write_text(script)
        command = ["Rscript", path, *map(str, arguments)]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

            def timed() -> float:
                print(file=process.stdin, flush=True)
                for line in process.stdout:
                    if line.startswith("seconds "):
                        return float(line.split()[1])
                raise subprocess.CalledProcessError(process.wait(), command)

            timed()
            yield timed


def r_seconds(setup: str, call: str, *arguments: object, repeats: int = 3) -> float:
    """The median of `repeats` times from an `r_timer`."""
    with r_timer(setup, call, *arguments) as timed:
        return statistics.median(timed() for _ in range(repeats))
