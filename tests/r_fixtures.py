import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# Starting R through rpy2 adds variables that would mislead another R.
STARTING_ENVIRONMENT = dict(os.environ)

# Eight trials: F has no events, G one arm, H only events, and E a single zero.
TRIALS = """
options(warn = -1)
suppressMessages({library(metafor); library(meta)})
trials <- data.frame(
  study = c("A", "K\\u00f6\\u015f\\u00fc\\u015f", "\\u738b 2020", "NA", "E", "F", "G", "H"),
  tpos = c(4L, 6L, 13L, 62L, 0L, 0L, 7L, 9L), tneg = c(119L, 300L, 228L, 1536L, 40L, 25L, 50L, 0L),
  cpos = c(11L, 29L, 11L, 248L, 3L, 0L, NA, 12L),
  cneg = c(128L, 274L, 209L, 1619L, 44L, 31L, NA, 0L),
  dose = c(1, 2, NA, 4, 2, 1, 3, 5)
)
trials$nt <- trials$tpos + trials$tneg
trials$nc <- trials$cpos + trials$cneg
es <- function(measure = "OR", d = trials, ...) {
  eval(substitute(escalc(measure, ai = tpos, bi = tneg, ci = cpos, di = cneg, data = d, ...)),
       parent.frame())
}
renamed <- function(d, ...) {
  new <- c(...)
  names(d)[match(new, names(d))] <- names(new)
  d
}
long <- with(trials, data.frame(
  study = rep(study, each = 2), trt = c("drug", "placebo"), xi = c(rbind(tpos, cpos)),
  ni = c(rbind(nt, nc))
))[-14, ]
"""


@pytest.fixture(scope="session")
def r():
    """Runs R code where metafor, meta and the trials above are at hand."""
    from rpy2 import robjects

    robjects.r(TRIALS)
    return lambda code: robjects.r(f"local({{ {code} }})")


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    """The R package, built."""
    folder = tmp_path_factory.mktemp("build")
    subprocess.run(["R", "CMD", "build", ROOT / "r_bridge"], cwd=folder, check=True)
    return next(folder.glob("metatip_*.tar.gz"))


@pytest.fixture(scope="session")
def r_environment(tarball):
    """Environment variables under which R finds the package as installed from its tarball."""
    subprocess.run(["R", "CMD", "INSTALL", f"--library={tarball.parent}", tarball], check=True)
    return STARTING_ENVIRONMENT | {"R_LIBS": str(tarball.parent)}


@pytest.fixture(scope="session")
def rscript(r_environment):
    """Runs R code in a new process, and returns what it prints. `args` holds the arguments."""

    def run(code, *arguments, env=r_environment, program="Rscript"):
        script = f"args <- commandArgs(TRUE); library(metatip)\n{code}"
        command = [program, "-", *map(str, arguments)]
        done = subprocess.run(command, input=script, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done

    return run
