"""The cost of starting, beside that of importing pandas, and what ``./run`` adds."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .harness import Timing, seconds, shell_seconds

_REPEATS = 5


def _command_seconds(*command: str | Path) -> float:
    return seconds(lambda: subprocess.run(command, check=True), _REPEATS)


def cases() -> Iterator[Timing]:
    pandas = _command_seconds(sys.executable, "-c", "import pandas")
    beside_pandas = ("import pandas", pandas, 1 / 1.3)
    importing = _command_seconds(sys.executable, "-c", "import pymetatip")
    yield Timing("import pymetatip", "Python", importing, *beside_pandas)
    for words in (["--help"], ["tipping", "--help"]):
        helping = shell_seconds(*words, repeats=_REPEATS)
        yield Timing(f"pymetatip {' '.join(words)}", "shell", helping, *beside_pandas)
    # Names load on first use, so this is the cost that the import puts off.
    loading = _command_seconds(sys.executable, "-c", "from pymetatip import tipping_point")
    yield Timing("from pymetatip import tipping_point", "Python", loading, "import pandas", pandas)
    ready = _command_seconds(Path(__file__).parents[1] / "run", "true")
    yield Timing("./run true", "shell", ready, remark="must be under 1 s")
