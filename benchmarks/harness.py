"""What every benchmark shares: a row of the results table, and ways to time things."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def shell_seconds(*words: object, repeats: int = 3) -> float:
    """The wall time of a whole ``pymetatip`` command, start-up included."""
    command = [sys.executable, "-m", "pymetatip", *map(str, words)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def r_seconds(setup: str, call: str, *arguments: object, repeats: int = 3) -> float:
    """The median time of the R code `call`, timed inside R after `setup` and one warm call.

    Both can read `arguments` from the character vector ``args``.
    """
    script = (
        f"args <- commandArgs(TRUE); suppressMessages({{ {setup} }})\n"
        f"timed <- function() {{ start <- Sys.time(); {call}\n"
        'as.numeric(Sys.time() - start, units = "secs") }\n'
        f'invisible(timed()); cat("\\n", median(replicate({repeats}, timed())), "\\n")'
    )
    command = ["Rscript", "-", *map(str, arguments)]
    done = subprocess.run(command, input=script, check=True, stdout=subprocess.PIPE, text=True)
    return float(json.loads(done.stdout.splitlines()[-1]))
