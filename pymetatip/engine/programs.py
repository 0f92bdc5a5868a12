"""The Stan programs: their text, their compiler flags, and the names of their executables."""

import functools
import hashlib
import os
import re
from importlib.resources import files
from pathlib import Path

import numpy as np

Program = str | Path
"""The name of a program in ``stan/``, or the path of one that includes its functions."""

FOLDER = Path(str(files("pymetatip.stan")))
# CmdStan's prebuilt main.o aligns vectors to 16 bytes, and the program must agree with it.
_AVX2 = "-mavx2 -mfma -DEIGEN_MAX_ALIGN_BYTES=16"
WIDE_VECTORS = {"X86_V4": f"{_AVX2} -mavx512f -mavx512dq -mavx512vl", "X86_V3": _AVX2}
"""Compiler flags, the widest first, by NumPy's name for what they need of the processor."""
_INCLUDE = re.compile(r"^\s*#include\s+(\S+)\s*$", re.MULTILINE)


def names() -> list[str]:
    """Every program that the package ships."""
    return sorted(path.stem for path in FOLDER.glob("*.stan"))


@functools.cache
def source(program: Program) -> str:
    """The text of `program`, with what it includes."""
    return _with_includes(program if isinstance(program, Path) else FOLDER / f"{program}.stan")


def wants_wide_vectors(program: Program) -> bool:
    """Whether `program` says that it gains from wide vectors."""
    return "// build: wide vectors" in source(program)


def flags(program: Program) -> str:
    """The compiler flags of `program` on this processor."""
    return _widest_vectors() if wants_wide_vectors(program) else ""


def file_name(program: Program, *inputs: str) -> str:
    """A name for the executable that changes with the source, and with each of `inputs`."""
    key = hashlib.sha256("\0".join([source(program), *inputs]).encode()).hexdigest()[:16]
    suffix = ".exe" if os.name == "nt" else ""
    return f"{Path(program).stem}-{key}{suffix}"


def _with_includes(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda line: _with_includes(FOLDER / line[1]), text)


@functools.cache
def _widest_vectors() -> str:
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    present = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return next((flags for name, flags in WIDE_VECTORS.items() if name in present), "")
