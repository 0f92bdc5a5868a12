"""The sweeps of tau and of the within-study correlation, and leave-one-out, beside refitting."""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

import pymetatip as mt

from .borrowing import random_table
from .harness import Timing, as_csv, once, r_seconds, seconds, shell_seconds

_READ = "library(metafor); d <- read.csv(args[1])"
_TAU = "for (tau in seq(0, 2, length.out = 201)) rma(yi, vi, tau2 = tau^2, data = d)"
_LONG = """
y <- d[grep("^y_", names(d))]; v <- d[grep("^se_", names(d))]^2
long <- na.omit(data.frame(study = rep(seq_len(nrow(d)), each = 2), outcome = c("a", "b"),
                           yi = c(t(y)), vi = c(t(v))))"""
_WITHIN = """for (rho in seq(-0.99, 0.99, by = 0.22)) {
  V <- vcalc(vi, cluster = study, obs = outcome, rho = rho, data = long)
  rma.mv(yi, V, mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN", data = long) }"""


def random_effects(studies: int) -> pd.DataFrame:
    """Heterogeneous estimates with their variances."""
    rng = np.random.default_rng([7, studies])
    yi, vi = rng.normal(0.3, 0.5, studies), rng.uniform(0.02, 0.3, studies)
    return pd.DataFrame({"yi": yi, "vi": vi})


def cases() -> Iterator[Timing]:
    """metafor is refitted at all 201 values of tau, and at 10 of 199 correlations, scaled up."""
    for studies in (10, 500):
        table, case = random_effects(studies), f"Sweep of tau, {studies} studies"
        with as_csv(table) as path:
            peer = ("rma", r_seconds(_READ, _TAU, path, repeats=1))
            call = 'metatip::tipping_point(args[1], model = "contrast")'
            yield Timing(
                case,
                "Python",
                seconds(functools.partial(mt.tipping_point, table, model="contrast")),
                *peer,
                2,
            )
            yield Timing(case, "R", r_seconds("", call, path), *peer, 2)
            yield Timing(
                case,
                "shell",
                shell_seconds("tipping", path, "--model", "contrast"),
                *peer,
                remark="with start-up",
            )
    for studies in (10, 100):
        table, case = random_table(studies, 2), f"Within-study sweep, {studies} studies"
        with as_csv(table) as path:
            peer = ("rma.mv", 19.9 * r_seconds(_READ + _LONG, _WITHIN, path, repeats=1))
            yield Timing(
                case, "Python", seconds(functools.partial(mt.within_study_tipping, table)), *peer, 2
            )
            yield Timing(
                case, "R", r_seconds("", "metatip::within_study_tipping(args[1])", path), *peer, 2
            )
            yield Timing(
                case, "shell", shell_seconds("within", path), *peer, remark="with start-up"
            )

    masks = mt.example("masks")
    result = mt.tipping_point(masks)
    ours, _ = once(lambda: result.sensitivity("leave_one_out"))
    refits, _ = once(lambda: [mt.tipping_point(masks.drop(i), sd="unequal") for i in masks.index])
    yield Timing("Leave-one-out, masks", "Python", ours, "26 refits", refits, 5)
