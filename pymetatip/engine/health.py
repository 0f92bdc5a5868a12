"""Checks what the analyses need of this machine, and says how to cure each gap."""

import importlib.metadata
import importlib.resources
import importlib.util
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import EngineError
from . import cache, parallel, toolchain

_CXX17 = "#include <optional>\nint main() { return std::optional<int>(0).value(); }\n"
_R_PACKAGES = {
    "metafor": "fitting the models that pymetatip reads",
    "metadat": "the vignettes' data",
    "Matrix": "reading rma.mv fits",
    **dict.fromkeys(
        ("generics", "png", "processx", "reticulate", "rlang"), "the R package metatip"
    ),
}
_R_VERSIONS = """
cat("R", format(getRversion()), "\\n")
for (name in commandArgs(TRUE)) try(writeLines(paste(name, packageVersion(name))), silent = TRUE)
"""


@dataclass(frozen=True)
class Finding:
    """The state of one part of the installation."""

    part: str
    ok: bool
    text: str
    """What was found and, for a gap, its cure."""
    needed: bool = True
    """Whether an analysis of a table can fail for want of this part."""


def compile_all() -> None:
    """Compile every program that the cache lacks, on all cores."""
    parallel.in_parallel(cache.executable, cache.uncompiled())


def examine() -> list[Finding]:
    """Check every part. Compiles no Stan program, and starts R only in other processes."""
    return [*_stan_findings(), *_r_findings()]


def _stan_findings() -> Iterator[Finding]:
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


def _cmdstan(uncompiled: list[str]) -> Finding:
    folder = toolchain.cmdstan_path()
    found = f"{toolchain.cmdstan_version()} in {folder}"
    with tempfile.TemporaryDirectory() as scratch:
        for name in uncompiled:
            (program := Path(scratch) / f"{name}.stan").write_text(cache.stan_source(name), "utf-8")
            if failure := _failure([folder / "bin" / "stanc", program]):
                text = f"{found} is too old or unbuilt: it cannot translate {name} ({failure})."
                return Finding("CmdStan", False, f"{text} {toolchain.CMDSTAN_CURE}")
    return Finding("CmdStan", True, found)


def _compiler(needed: bool) -> Finding:
    try:
        command = toolchain.compiler()
    except EngineError as error:
        return Finding("Compiler", False, str(error), needed)
    with tempfile.TemporaryDirectory() as scratch:
        (source := Path(scratch) / "check.cpp").write_text(_CXX17)
        failure = _failure([*command, "-std=c++17", source, "-o", source.with_suffix("")])
    if failure:
        text = f"{command[0]} cannot build a small program ({failure}). {toolchain.COMPILER_CURE}"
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
    compiled = [name for name in cache.program_names() if name not in uncompiled]
    for path in map(cache.executable_path, compiled):
        if failure := _failure([path, "info"]):
            return Finding(
                "Programs",
                False,
                f"{path} does not start ({failure}). Delete it, and it will be compiled again. If "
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


def _r_findings() -> Iterator[Finding]:
    rscript = shutil.which("Rscript")
    versions = _r_versions(rscript) if rscript else {}
    if "R" not in versions:
        text = (
            f"{f'{rscript} does not start' if rscript else 'Not on PATH'}. Only R objects and .rds "
            "files need it. Install it with `conda install -c conda-forge r-base`, or from CRAN."
        )
        yield Finding("R", False, text, needed=False)
        return
    yield Finding("R", True, f"{versions['R']} at {rscript}", needed=False)
    yield _rpy2()
    yield _r_packages(versions)
    yield _metatip(versions.get("metatip"))


def _r_versions(rscript: str) -> dict[str, str]:
    """The versions of R and of those of our packages that it has."""
    names = ("R", "metatip", *_R_PACKAGES)
    done = subprocess.run(
        [rscript, "-", *names[1:]],
        input=_R_VERSIONS,
        capture_output=True,
        text=True,
        errors="replace",
    )
    # A user's .Rprofile may print lines of its own.
    lines = (line.split() for line in done.stdout.splitlines())
    return {words[0]: words[1] for words in lines if len(words) == 2 and words[0] in names}


def _rpy2() -> Finding:
    if importlib.util.find_spec("rpy2") is None:
        failure = "Not installed"
    else:
        # In another process, because an rpy2 built for another R can crash.
        trial = "from pymetatip.rlink.frames import to_r_list; to_r_list({})"
        if not _failure([sys.executable, "-c", trial]):
            return Finding("rpy2", True, importlib.metadata.version("rpy2"), needed=False)
        failure = "Cannot start R"
    text = (
        f"{failure}. R objects and .rds files need it in Python. With R on PATH, run "
        "`pip install --force-reinstall --no-cache-dir rpy2`."
    )
    return Finding("rpy2", False, text, needed=False)


def _r_packages(versions: dict[str, str]) -> Finding:
    missing = [name for name in _R_PACKAGES if name not in versions]
    if not missing:
        found = ", ".join(f"{name} {versions[name]}" for name in _R_PACKAGES)
        return Finding("R packages", True, found, needed=False)
    uses = ", ".join(f"{name} (for {_R_PACKAGES[name]})" for name in missing)
    quoted = ", ".join(f'"{name}"' for name in missing)
    text = f"Missing: {uses}. In R, run `install.packages(c({quoted}))`."
    return Finding("R packages", False, text, needed=False)


def _metatip(version: str | None) -> Finding:
    ours = importlib.metadata.version("pymetatip")
    if version == ours:
        return Finding("metatip", True, ours, needed=False)
    found = f"Version {version}, but pymetatip is {ours}" if version else "Not installed"
    folder = shlex.quote(str(importlib.resources.files("pymetatip.r_bridge")))
    text = f"{found}. To call pymetatip from R, run `R CMD INSTALL {folder}`."
    return Finding("metatip", False, text, needed=False)


def _failure(command: Sequence[str | Path]) -> str:
    """Run `command`; return the last thing it said if it fails, and otherwise nothing."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return str(error.strerror)
    said = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
    return said[-1] if done.returncode else ""
