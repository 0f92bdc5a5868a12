"""Does the tipping probability foretell a changed conclusion? ``python -m validation.foretelling``.

Take the earliest studies of a large analysis from a held-out review, and ask whether all its
studies conclude otherwise. The rival is how near the early REML p-value lies to 0.05.
"""

import joblib
import numpy as np
import pandas as pd
from scipy import stats

import pymetatip as mt
from pymetatip import engine
from pymetatip.sweep.rules import conclusion

from .cochrane_corpus import COUNTS, by_review, half, has_information
from .few_studies import metafor
from .models import quick_limits

EARLY = 4
PREDICTORS = {
    "probability": "Tipping probability",
    "probability_uniform": "The same under a uniform rho",
    "near_p": "Nearness of the REML p-value to 0.05",
    "near_null": "Nearness of our own interval's end to 1",
}


def early_and_late(table: pd.DataFrame) -> dict | None:
    """The early result's warnings, and whether its conclusion changed; None without dates."""
    years = table["study"].str.extract(r"\b((?:19|20)\d\d)", expand=False).astype(float)
    ordered = table.loc[years.sort_values(kind="stable").index, ["study", *COUNTS]]
    early = ordered[:EARLY]
    if (
        years.isna().mean() > 0.2
        or not has_information(early)
        or not early[["n_t", "n_c"]].all(axis=None)
    ):
        return None
    with engine.limit_cores(1), engine.one_blas_thread():
        tip = mt.tipping_point(early, sd="equal")
        lower, _, upper = quick_limits(ordered, "OR")
    ends = np.log(tip.original.iloc[0][["lower", "upper"]].to_numpy(float))
    return {
        "review": table["review"].iloc[0],
        "early": "includes 1" if tip.conclusion == "across" else "excludes 1",
        "changed": conclusion(lower, upper, 0) != tip.conclusion,
        "fragile": tip.verdict == "fragile",
        "probability": tip.probability,
        "probability_uniform": tip.conclusions["probability_uniform"].iloc[0],
        "near_p": -abs(stats.norm.isf(metafor(early)[3] / 2) - 1.96),
        "near_null": -abs(ends).min() / np.ptp(ends),
    }


def auc(rows: pd.DataFrame, name: str) -> float:
    """The chance that a changed analysis scored above an unchanged one; ties count half."""
    changed, same = (rows.loc[rows["changed"] == outcome, name] for outcome in (True, False))
    return stats.mannwhitneyu(changed, same).statistic / (len(changed) * len(same))


def report(rows: pd.DataFrame) -> None:
    """Each predictor's AUC, with a 95% interval from resampling reviews."""
    reviews, rng = [own for _, own in rows.groupby("review")], np.random.default_rng(1)
    samples = [
        pd.concat([reviews[i] for i in rng.integers(len(reviews), size=len(reviews))])
        for _ in range(300)
    ]
    print(f"{len(rows)} analyses of {len(reviews)} reviews; {rows['changed'].sum()} changed")
    for name, words in PREDICTORS.items():
        low, high = np.nanquantile([auc(sample, name) for sample in samples], [0.025, 0.975])
        print(f"  {words}: {auc(rows, name):.2f} ({low:.2f} to {high:.2f})")
    print(rows.groupby("fragile")["changed"].agg(["size", "mean"]).round(2).to_string())


if __name__ == "__main__":
    tables = by_review(half(held_out=True), fewest=10, most=60, each=4)
    found = joblib.Parallel(n_jobs=-1)(map(joblib.delayed(early_and_late), tables))
    rows = pd.DataFrame(filter(None, found))
    for title, part in [("any early result", rows), *rows.groupby("early")]:
        print(f"Early interval: {title}")
        report(part)
