"""Runs a compiled Stan program and returns arrays.

The program is started here, not by cmdstanpy, which gives no hold on its processes, and which
spends longer on a short run than Stan does.
"""

import functools
import importlib.metadata
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import stanio

from ..errors import EngineError
from . import cache, children
from .programs import Program

Data = Mapping[str, Any]
_version = functools.cache(importlib.metadata.version)


def run(program: Program, data: Data, seed: int = 1) -> dict[str, Any]:
    """Run `program`'s generated quantities once, and return them by name at full precision.

    ``"print"``, which no variable can be called, lists each vector or array of finite numbers
    that the program printed. That is the way for bulk output, because Stan writes a name for every
    number of a variable, and whole numbers far faster than reals. Reals print to six digits.
    """
    method = ["sample", "num_samples=1", "num_warmup=0", "algorithm=fixed_param"]
    draws, console = execute(program, data, method, seed=seed, digits=17)
    rows = (line for line in console.splitlines() if line.startswith(b"["))
    printed = [_numbers(row) for row in rows]
    return {name: values[0] for name, values in draws.items()} | {"print": printed}


def versions() -> dict[str, str]:
    """The versions of what builds the programs, for a result to record."""
    return {"cmdstanpy": _version("cmdstanpy"), "cmdstan": cache.cmdstan_version()}


def execute(
    program: Program, data: Data, arguments: Sequence[str], *, seed: int, digits: int
) -> tuple[dict[str, np.ndarray], bytes]:
    """One process of `program`. Returns each variable as (draw, ...), and what it printed."""
    # The files are named relative to the folder: on Windows, Stan cannot open every path.
    files = ["data", "file=data.json", "output", "file=draws.csv", f"sig_figs={digits}"]
    settings = [*files, "refresh=0", "random", f"seed={seed}", *arguments]
    command = [str(cache.executable(program)), *settings]
    with tempfile.TemporaryDirectory(prefix="pymetatip-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (folder / "data.json").write_bytes(_stan_json(data))
        status, console = children.call(command, folder)
        if status:
            raise EngineError(
                f"The Stan program {Path(program).stem} failed with exit status {status}. "
                f"{_complaint(console)}".strip()
            )
        return _variables((folder / "draws.csv").read_bytes()), console


def _stan_json(data: Data) -> bytes:
    """Stan's input. orjson is far faster than cmdstanpy's writer, but needs finite numbers."""
    arrays = {name: np.asarray(value, order="C") for name, value in data.items()}
    numeric = {name: a.astype(int) if a.dtype == bool else a for name, a in arrays.items()}
    return orjson.dumps(
        {name: array if array.ndim else array.item() for name, array in numeric.items()},
        option=orjson.OPT_SERIALIZE_NUMPY,
    )


def _numbers(row: bytes) -> np.ndarray:
    whole = not any(mark in row for mark in b".en")  # and so read three times as fast
    return np.fromstring(row[1:-1], np.int64 if whole else float, sep=",").astype(float)


def _variables(csv: bytes) -> dict[str, np.ndarray]:
    header, *rows = (line for line in csv.splitlines() if not line.startswith(b"#"))
    draws = np.loadtxt(rows, delimiter=",", ndmin=2)
    variables = stanio.parse_header(header.decode())
    return {name: variable.extract_reshape(draws) for name, variable in variables.items()}


def _complaint(console: bytes) -> str:
    """The end of what a program said, without its settings and its printed numbers."""
    lines = console.decode(errors="replace").splitlines()
    said = [line for line in lines if line[:1].isalpha() and " = " not in line[:25]]
    return " ".join(said[-6:])[-1000:]
