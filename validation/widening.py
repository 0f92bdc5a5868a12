"""How much to widen the learnt prior for the effect: ``python -m validation.widening``.

It is the few-studies trial on the teaching half of the reviews. A narrower prior scores better on
average, and covers a large effect less often.
"""

import joblib
import pandas as pd

import pymetatip as mt
from pymetatip.models.defaults import LEARNT

from .cochrane_corpus import by_review
from .few_studies import RARE, trials
from .learn_priors import DF, WIDENING

FACTORS, DRAWS, LARGE = (1, 1.5, 2), 12, 0.7

if __name__ == "__main__":
    learnt = LEARNT["logit"].effect.scale / WIDENING
    ours = {f"{f} times": mt.Priors(effect=mt.StudentT(DF, 0, f * learnt)) for f in FACTORS}
    jobs = (joblib.delayed(trials)(table, DRAWS, ours) for table in by_review(False, 14, 200, 2))
    found = pd.DataFrame([row for rows in joblib.Parallel(n_jobs=-1)(jobs) for row in rows])
    for title, rows in (
        ("All", found),
        (f"Risk under {RARE:.0%}", found[found["rare"]]),
        (f"Log odds ratio beyond {LARGE}", found[found["truth"].abs() > LARGE]),
    ):
        print(title, rows.groupby(["k", "method"])[["covers", "score"]].mean().round(3), sep="\n")
