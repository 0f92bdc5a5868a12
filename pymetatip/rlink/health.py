"""Checks what R objects and the R package need of this machine, and says how to cure each gap."""

import importlib.metadata
import importlib.resources
import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator

from ..engine.health import Finding, failure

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


def examine() -> Iterator[Finding]:
    """Check R, rpy2 and the R packages. R is started only in other processes."""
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
        fault = "Not installed"
    else:
        # In another process, because an rpy2 built for another R can crash.
        trial = "from pymetatip.rlink.frames import to_r_list; to_r_list({})"
        if not failure([sys.executable, "-c", trial]):
            return Finding("rpy2", True, importlib.metadata.version("rpy2"), needed=False)
        fault = "Cannot start R"
    text = (
        f"{fault}. R objects and .rds files need it in Python. With R on PATH, run "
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
    folder = json.dumps(str(importlib.resources.files("pymetatip.r_bridge")), ensure_ascii=False)
    install = f'install.packages({folder}, repos = NULL, type = "source")'
    text = f"{found}. To call pymetatip from R, run `{install}` there."
    return Finding("metatip", False, text, needed=False)
