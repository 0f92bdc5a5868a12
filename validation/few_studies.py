"""The few-studies trial: ``python -m validation.few_studies [COCHRANE_RDS]``.

Draw k studies from a large analysis of a review that the priors never saw. Does their 95% interval
for the conditional log odds ratio hold the REML estimate of the other studies? The interval score
is the width plus 40 times any miss, and lower is better. The reviews are the judging part of
`cochrane_library`; or, without its file, the held-out half of the Cochrane file.
"""

import sys

import joblib
import numpy as np
import pandas as pd

import pymetatip as mt
from pymetatip import engine

from .cochrane_corpus import COUNTS, by_review, half, has_information
from .cochrane_library import unseen_analyses
from .models import quick_limits

SIZES, FEWEST = (2, 3, 5), 14
RARE, LARGE = 0.02, 0.7
_METAFOR = """function(counts, test) {
  reml <- function(step) suppressWarnings(metafor::rma(
    measure = "OR", ai = counts[[1]], n1i = counts[[2]], ci = counts[[3]], n2i = counts[[4]],
    test = test, control = list(stepadj = step, maxiter = 500 / step)))
  fit <- tryCatch(reml(0.5), error = function(e) reml(0.01)) # longer steps can go round in circles
  c(fit$ci.lb, fit$beta, fit$ci.ub, fit$pval) }"""


def metafor(table: pd.DataFrame, test: str = "z") -> np.ndarray:
    """The lower limit, estimate, upper limit and p-value of metafor's REML fit of the log OR."""
    from rpy2 import robjects

    counts = robjects.r["list"](*(robjects.FloatVector(table[name]) for name in COUNTS))
    return np.array(robjects.r(_METAFOR)(counts, test))


def trials(table: pd.DataFrame, draws: int, ours: dict) -> list[dict]:
    """A row for each draw, size and method. `ours` names the priors to try in our model."""
    table, rows = table[(table["n_t"] > 0) & (table["n_c"] > 0)], []
    # Our reader would join rows that share a control, and every method must get the same studies.
    table = table.assign(study=[f"Study {row}" for row in range(len(table))])
    rng = np.random.default_rng([len(table), table["n_t"].sum()])
    rate = table[["events_t", "events_c"]].sum().sum() / table[["n_t", "n_c"]].sum().sum()
    for k in np.repeat(SIZES, draws):
        chosen = np.isin(np.arange(len(table)), rng.choice(len(table), k, replace=False))
        if not has_information(few := table.loc[chosen, ["study", *COUNTS]]):
            continue
        with engine.limit_cores(1), engine.one_blas_thread():
            turner = mt.tipping_point(few, model="contrast", thresholds=()).original.iloc[0]
            limits = {
                name: quick_limits(few, "conditional_OR", priors)[[0, 2]]
                for name, priors in ours.items()
            } | {
                "Turner's prior": np.log(turner[["lower", "upper"]].to_numpy(float)),
                "REML": metafor(few)[[0, 2]],
                "Hartung-Knapp": metafor(few, "knha")[[0, 2]],
            }
        least, target, *_ = metafor(table[~chosen])
        for method, (lower, upper) in limits.items():
            miss, width = max(lower - target, target - upper, 0), upper - lower
            # The target has an error too, which even a perfect interval does not allow for.
            agrees = abs(target - (lower + upper) / 2) < np.hypot(width / 2, target - least)
            rows.append(
                {"review": table["review"].iloc[0], "k": k, "method": method, "rare": rate < RARE}
                | {"target": target, "covers": miss == 0, "agrees": agrees}
                | {"width": width, "score": width + 40 * miss}
            )
    return rows


def run(analyses: list[pd.DataFrame], draws: int, ours: dict) -> None:
    """Print the trial of up to two analyses of each review. Gaps are from the first of `ours`."""
    tables = by_review(analyses, FEWEST, most=200, each=2)
    jobs = (joblib.delayed(trials)(table, draws, ours) for table in tables)
    found = pd.DataFrame([row for rows in joblib.Parallel(n_jobs=-1)(jobs) for row in rows])
    for title, rows in (
        ("All", found),
        (f"Risk under {RARE:.0%}", found[found["rare"]]),
        (f"Target beyond {LARGE}", found[found["target"].abs() > LARGE]),
    ):
        count = len(rows) // rows["method"].nunique()
        print(f"{title}: {count} draws from {rows['review'].nunique()} reviews")
        print(summary(rows, next(iter(ours))).to_string())


def summary(rows: pd.DataFrame, ours: str) -> pd.DataFrame:
    """Coverage, median width and mean score; the errors of coverage and of the gap from `ours`."""
    by_review = rows.groupby(["k", "review", "method"])["score"].mean().unstack()
    gap = by_review.sub(by_review[ours], axis=0).groupby("k").sem().stack()
    found = rows.groupby(["k", "method"]).agg(
        {"covers": "mean", "agrees": "mean", "width": "median", "score": "mean"}
    )
    covers = rows.groupby(["k", "method", "review"])["covers"].mean().groupby(["k", "method"])
    return found.assign(error_of_coverage=covers.sem(), error_of_gap=gap).round(3)


if __name__ == "__main__":
    if sys.argv[1:]:
        run(unseen_analyses(sys.argv[1], judging=True, fewest=FEWEST), 5, {"Our defaults": None})
    else:
        run(half(held_out=True), 20, {"Our defaults": None})
