"""Finds each program's executable: the one a wheel brought, or else one compiled on first use."""

import os
import sys
from pathlib import Path

import filelock
import platformdirs

from ..errors import EngineError
from . import programs, toolchain
from .compiling import compile_program
from .parallel import in_parallel
from .programs import Program

CACHE_CURE = (
    "Set PYMETATIP_CACHE to a folder you can write to, or have the folder's owner run "
    "`pymetatip doctor --compile`."
)
SHIPPED = programs.FOLDER / "compiled"
"""The executables of a platform wheel, which ``tools/build-wheel`` makes."""
VERSION_FILE = "cmdstan-version.txt"


def programs_folder() -> Path:
    """Where compiled programs are kept: in $PYMETATIP_CACHE, or the user's cache."""
    cache = os.environ.get("PYMETATIP_CACHE") or platformdirs.user_cache_path("pymetatip")
    return Path(cache).expanduser().absolute() / "stan"


def shipped_path(program: Program) -> Path:
    """Where a platform wheel holds the build of `program` for this processor."""
    return SHIPPED / programs.file_name(program, programs.flags(program))


def executable_path(program: Program) -> Path:
    """Where `program` is once compiled. The path changes with anything that would change it."""
    if (shipped := shipped_path(program)).exists():
        return shipped
    cmdstan = toolchain.cmdstan_version(), str(toolchain.cmdstan_path())
    return programs_folder() / programs.file_name(program, programs.flags(program), *cmdstan)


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
    """The programs that have no executable yet, the longest first."""
    missing = [name for name in programs.names() if not executable_path(name).exists()]
    return sorted(missing, key=lambda name: -len(programs.source(name)))


def compile_all() -> None:
    """Compile every program that has no executable, on all cores."""
    in_parallel(executable, uncompiled())


def cmdstan_version() -> str:
    """The version of the CmdStan that built the executables, or will."""
    record = SHIPPED / VERSION_FILE
    return record.read_text(encoding="utf-8") if record.exists() else toolchain.cmdstan_version()


def _compile(program: Program, target: Path) -> None:
    name, source, flags = Path(program).stem, programs.source(program), programs.flags(program)
    toolchain.compiler()
    # One write, so that the lines of two threads do not run together.
    sys.stderr.write(f"Compiling the Stan program {name} (once; about a minute)\n")
    sys.stderr.flush()
    compile_program(name, source, flags, target, toolchain.build_environment())
