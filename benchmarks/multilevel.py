"""Multilevel fits: the within-study sweep beside refitting, and memory at 10,000 estimates."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pymetatip as mt

from .harness import Timing, peak_memory, r_seconds, seconds

_ASSINK = """
library(metafor)
refit <- function(rho, mods = ~1, ...) {
  V <- vcalc(vi, cluster = study, obs = esid, rho = rho, data = dat.assink2016)
  rma.mv(yi, V, mods = mods, random = ~ 1 | study / esid, data = dat.assink2016, ...)
}
fit <- refit(0.6)
"""
# rma.mv is too slow at this size. Independent copies of a fit have its coefficients and weights.
_HUNDRED_COPIES = """
fit <- refit(0.6, ~deltype, sparse = TRUE)
i <- rep(1:100, 100); copy <- rep(1:100, each = 100)
fit$V <- Matrix::bdiag(rep(list(fit$V), 100)); fit$vb <- fit$vb / 100
fit$yi <- fit$yi[i]; fit$X <- fit$X[i, ]; fit$data <- fit$data[i, ]
fit$mf.s <- lapply(fit$mf.s, function(group) factor(paste(copy, group[i])))
fit$slab <- fit$ids <- seq_along(i); fit$not.na <- i > 0; fit$k.all <- length(i)
"""


def saved_fit(code: str, path: Path) -> Path:
    """The path of the `fit` that R `code` makes."""
    script = f"suppressMessages({{ {code} }})\nsaveRDS(fit, commandArgs(TRUE))"
    subprocess.run(["Rscript", "-", path], input=script, text=True, check=True)
    return path


def cases() -> Iterator[Timing]:
    """metafor is refitted at 8 of the 104 correlations, scaled up."""
    with tempfile.TemporaryDirectory() as folder:
        path, case = (
            saved_fit(_ASSINK, Path(folder) / "assink.rds"),
            "Within-study sweep, assink2016",
        )
        refits = "for (rho in seq(0.05, 0.95, length.out = 8)) refit(rho)"
        peer = ("rma.mv", 13 * r_seconds(_ASSINK, refits), 20)
        yield Timing(case, "Python", seconds(lambda: mt.within_study_tipping(path)), *peer)
        yield Timing(case, "R", r_seconds(_ASSINK, "metatip::within_study_tipping(fit)"), *peer)
        path = saved_fit(_ASSINK + _HUNDRED_COPIES, Path(folder) / "large.rds")
        for command, name in (("borrowing", "BoS"), ("within", "Within-study sweep")):
            taken, megabytes = peak_memory(command, path)
            remark = f"{megabytes:.0f} MB at the peak, with R and Stan"
            yield Timing(f"{name}, 10,000 estimates in clusters", "shell", taken, remark=remark)
