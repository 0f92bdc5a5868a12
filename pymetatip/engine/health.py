"""Checks what the Stan programs need of this machine, and says how to cure each gap."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import EngineError
from . import cache, programs, toolchain

_CXX17 = "#include <optional>\nint main() { return std::optional<int>(0).value(); }\n"


@dataclass(frozen=True)
class Finding:
    """The state of one part of the installation."""

    part: str
    ok: bool
    text: str
    """What was found and, for a gap, its cure."""
    needed: bool = True
    """Whether an analysis of a table can fail for want of this part."""


def examine() -> Iterator[Finding]:
    """Check every part. Compiles no Stan program."""
    if all(cache.shipped_path(name).exists() for name in programs.names()):
        yield _shipped_programs()
        return
    try:
        toolchain.cmdstan_path()
    except EngineError as error:
        yield Finding("CmdStan", False, str(error))
        return
    uncompiled = cache.uncompiled()
    yield _cmdstan(uncompiled)
    yield _compiler(needed=bool(uncompiled))
    yield _cache(needed=bool(uncompiled))
    yield _programs(uncompiled)


def _shipped_programs() -> Finding:
    for path in map(cache.shipped_path, programs.names()):
        if fault := failure([path, "info"]):
            cure = "Install the wheel again, on a disk that allows programs."
            return Finding("Programs", False, f"{path} does not start ({fault}). {cure}")
    count, version = len(programs.names()), cache.cmdstan_version()
    return Finding("Programs", True, f"all {count} came compiled, by CmdStan {version}")


def _cmdstan(uncompiled: list[str]) -> Finding:
    folder = toolchain.cmdstan_path()
    found = f"{toolchain.cmdstan_version()} in {folder}"
    with tempfile.TemporaryDirectory() as scratch:
        for name in uncompiled:
            (program := Path(scratch) / f"{name}.stan").write_text(programs.source(name), "utf-8")
            if fault := failure([folder / "bin" / "stanc", program]):
                text = f"{found} is too old or unbuilt: it cannot translate {name} ({fault})."
                return Finding("CmdStan", False, f"{text} {toolchain.CMDSTAN_CURE}")
    return Finding("CmdStan", True, found)


def _compiler(needed: bool) -> Finding:
    try:
        command = toolchain.compiler()
    except EngineError as error:
        return Finding("Compiler", False, str(error), needed)
    with tempfile.TemporaryDirectory() as scratch:
        (source := Path(scratch) / "check.cpp").write_text(_CXX17, "utf-8")
        fault = failure([*command, "-std=c++17", source, "-o", source.with_suffix("")])
    if fault:
        text = f"{command[0]} cannot build a small program ({fault}). {toolchain.COMPILER_CURE}"
        return Finding("Compiler", False, text, needed)
    return Finding("Compiler", True, command[0], needed)


def _cache(needed: bool) -> Finding:
    folder = cache.programs_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        text = f"Cannot write to {folder} ({error.strerror}). {cache.CACHE_CURE}"
        return Finding("Cache", False, text, needed)
    return Finding("Cache", True, str(folder), needed)


def _programs(uncompiled: list[str]) -> Finding:
    compiled = [name for name in programs.names() if name not in uncompiled]
    for path in map(cache.executable_path, compiled):
        if fault := failure([path, "info"]):
            return Finding(
                "Programs",
                False,
                f"{path} does not start ({fault}). Delete it, and it will be compiled again. If "
                "its disk forbids programs, set PYMETATIP_CACHE to a folder on another.",
            )
    if not uncompiled:
        return Finding("Programs", True, f"all {len(compiled)} are compiled")
    return Finding(
        "Programs",
        False,
        f"Not compiled yet: {', '.join(sorted(uncompiled))}. Each compiles on first use, or all "
        "now with `pymetatip doctor --compile`.",
        needed=False,
    )


def failure(command: Sequence[str | Path]) -> str:
    """Run `command`; return the last thing it said if it fails, and otherwise nothing."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return str(error.strerror)
    said = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
    return said[-1] if done.returncode else ""
