"""Borrowing of strength by REML, from table to result, beside metafor's rma.mv."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pymetatip as mt

from .harness import Timing, r_seconds, seconds, shell_seconds

# Studies, outcomes, and the least ratio of rma.mv's time to ours.
SIZES = [(10, 2, 0.5), (100, 2, 3.5), (100, 5, 20), (1000, 2, 30)]

_LONG_FORM = """
library(metafor); wide <- read.csv(args[1]); y <- as.matrix(wide[startsWith(names(wide), "y_")])
se <- as.matrix(wide[startsWith(names(wide), "se_")])
long <- na.omit(data.frame(y = c(t(y)), study = c(t(row(y))), outcome = factor(t(col(y)))))
V <- bldiag(lapply(seq_len(nrow(y)), function(i) {
  s <- na.omit(se[i, ]); (diag(1 - wide$corr[i], length(s)) + wide$corr[i]) * tcrossprod(s)
}))
"""
_RMA_MV = """rma.mv(y, V, mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN",
                    data = long, sparse = nrow(wide) >= 1000)"""


def random_table(studies: int, outcomes: int, seed: int = 41) -> pd.DataFrame:
    """Heterogeneous, correlated outcomes, a fifth of them missing."""
    rng = np.random.default_rng([seed, studies, outcomes])
    se = rng.uniform(0.1, 0.5, (studies, outcomes))
    corr = rng.uniform(0.2, 0.8, (studies, 1))

    def correlated(r: float | np.ndarray) -> np.ndarray:
        return r**0.5 * rng.normal(size=(studies, 1)) + (1 - r) ** 0.5 * rng.normal(size=se.shape)

    y = 0.3 * correlated(0.5) + se * correlated(corr)
    absent = rng.random(se.shape) < 0.2 * outcomes / (outcomes - 1)
    absent[np.arange(studies), rng.integers(outcomes, size=studies)] = False
    y[absent] = se[absent] = np.nan
    columns = {f"{k}_{r + 1}": v[:, r] for r in range(outcomes) for k, v in (("y", y), ("se", se))}
    return pd.DataFrame(columns | {"corr": corr[:, 0]})


def beside_metafor(studies: int, outcomes: int, target: float) -> Iterator[Timing]:
    table, case = random_table(studies, outcomes), f"BoS, {studies} studies, {outcomes} outcomes"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "outcomes.csv"
        table.to_csv(path, index=False)
        peer = r_seconds(_LONG_FORM, _RMA_MV, path, repeats=1 if target > 10 else 5)
        ours = seconds(lambda: mt.borrowing_of_strength(table), repeats=7)
        yield Timing(case, "Python", ours, "rma.mv", peer, target)
        from_r = r_seconds(
            "wide <- read.csv(args[1])", "metatip::borrowing_of_strength(wide)", path
        )
        yield Timing(case, "R", from_r, "rma.mv", peer, target)
        shell = shell_seconds("borrowing", path, repeats=1)
        yield Timing(case, "shell", shell, remark="with Python's start-up")


def growth() -> Iterator[Timing]:
    for studies in (100, 1000, 10_000):
        table = random_table(studies, 2)
        taken = seconds(lambda table=table: mt.borrowing_of_strength(table))
        tracemalloc.start()
        mt.borrowing_of_strength(table)
        remark = f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB at Python's peak"
        tracemalloc.stop()
        yield Timing(f"BoS growth, {studies} studies", "Python", taken, remark=remark)


def cases() -> Iterator[Timing]:
    for size in SIZES:
        yield from beside_metafor(*size)
    yield from growth()
