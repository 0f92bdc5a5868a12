"""Compiles each Stan program once, into the user's cache."""

import functools
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import filelock
import platformdirs

from ..errors import EngineError
from . import children, toolchain

CACHE_CURE = (
    "Set PYMETATIP_CACHE to a folder you can write to, or have the folder's owner run "
    "`pymetatip doctor --compile`."
)
_STAN = files("pymetatip.stan")
_INCLUDE = re.compile(r"^\s*#include\s+(\S+)\s*$", re.MULTILINE)
_WANTS_WIDE_VECTORS = "// build: wide vectors"
# In a process of its own, because cmdstanpy takes CmdStan and the compiler from os.environ.
_COMPILE = (
    "import cmdstanpy, json, sys; "
    "cmdstanpy.compile_stan_file(sys.argv[1], cpp_options=json.loads(sys.argv[2]))"
)

Program = str | Path
"""The name of a program in ``stan/``, or the path of one that includes its functions."""


def programs_folder() -> Path:
    """Where compiled programs are kept: in $PYMETATIP_CACHE, or the user's cache."""
    cache = os.environ.get("PYMETATIP_CACHE") or platformdirs.user_cache_path("pymetatip")
    return Path(cache).expanduser().absolute() / "stan"


def program_names() -> list[str]:
    """Every program that the package ships."""
    return sorted(f.name.removesuffix(".stan") for f in _STAN.iterdir() if f.name.endswith(".stan"))


def executable_path(program: Program) -> Path:
    """Where `program` is once compiled. The path changes with anything that would change it."""
    source = stan_source(program)
    inputs = [source, _flags(source), toolchain.cmdstan_version(), str(toolchain.cmdstan_path())]
    key = hashlib.sha256("\0".join(inputs).encode()).hexdigest()[:16]
    suffix = ".exe" if os.name == "nt" else ""
    return programs_folder() / f"{Path(program).stem}-{key}{suffix}"


def executable(program: Program) -> Path:
    """The compiled `program`, compiling it first if need be."""
    target = executable_path(program)
    if not target.exists():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(f"{target}.lock"):
                if not target.exists():
                    _compile(program, target)
        except OSError as error:
            raise EngineError(
                f"Cannot compile {Path(program).stem} into {target.parent} ({error}). {CACHE_CURE}"
            ) from error
    return target


def uncompiled() -> list[str]:
    """The shipped programs that the cache lacks, the longest first."""
    missing = [name for name in program_names() if not executable_path(name).exists()]
    return sorted(missing, key=lambda name: -len(stan_source(name)))


@functools.cache
def stan_source(program: Program) -> str:
    """The text of `program`, with what it includes."""
    path = program if isinstance(program, Path) else _STAN / f"{program}.stan"
    return _with_includes(path.read_text(encoding="utf-8"))


def _with_includes(text: str) -> str:
    return _INCLUDE.sub(lambda m: _with_includes((_STAN / m[1]).read_text(encoding="utf-8")), text)


def _flags(source: str) -> str:
    return toolchain.wide_vector_flags() if _WANTS_WIDE_VECTORS in source else ""


def _compile(program: Program, target: Path) -> None:
    name, source = Path(program).stem, stan_source(program)
    toolchain.compiler()
    # One write, so that the lines of two threads do not run together.
    sys.stderr.write(f"Compiling the Stan program {name} (once; about a minute)\n")
    sys.stderr.flush()
    options = {
        "CXXFLAGS_PROGRAM": _flags(source),
        # With these three, make writes nothing into CmdStan's folder, which may be read-only.
        "PRECOMPILED_HEADERS": "false",
        "--old-file": "src/cmdstan/main.o",
        "--assume-old": "src/cmdstan/main.d",
    }
    with tempfile.TemporaryDirectory(
        prefix="pymetatip-", dir=toolchain.build_parent(), ignore_cleanup_errors=True
    ) as folder:
        stan_file = Path(folder) / f"{name}.stan"
        stan_file.write_text(source, encoding="utf-8")
        command = [sys.executable, "-c", _COMPILE, str(stan_file), json.dumps(options)]
        status, said = children.call(command, Path(folder), toolchain.build_environment())
        if status:
            raise EngineError(
                f"The Stan program {name} did not compile. `pymetatip doctor` checks the "
                f"compiler and CmdStan. The build ended:\n{said[-2000:].decode(errors='replace')}"
            )
        # The final name appears in one step, so an interrupted compile leaves nothing to trust.
        partial = target.with_name(target.name + ".partial")
        shutil.copy2(stan_file.with_suffix(target.suffix), partial)
        partial.replace(target)
