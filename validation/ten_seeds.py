"""Checks that the seed does not decide a verdict: ten seeds on random Cochrane analyses.

./run python -m validation.ten_seeds [ANALYSES]

Fails if any analysis gets two verdicts or two conclusions, apart from the seeds that call it
borderline.
"""

import sys

import pandas as pd

import pymetatip as mt

from .cochrane_corpus import BY, sample

SEEDS = range(1, 11)

if __name__ == "__main__":
    corpus = sample(int(sys.argv[1]) if sys.argv[1:] else 200, seed=16)
    runs = pd.concat(
        mt.run_review(corpus, by=BY, seed=seed, progress=False).summary.assign(seed=seed)
        for seed in SEEDS
    )
    borderline = runs["verdict"] == "borderline"
    print(runs["verdict"].value_counts().to_string())
    print(
        f"{runs.groupby(BY).ngroups} analyses; {runs[borderline].groupby(BY).ngroups} are "
        "borderline with some seed."
    )
    decided = runs[~borderline].groupby(BY)
    split = decided.filter(lambda own: len(own.drop_duplicates(["verdict", "conclusion"])) > 1)
    print(f"{split.groupby(BY).ngroups} depend on the seed otherwise.")
    if len(split):
        sys.exit(split.sort_values(BY)[[*BY, "seed", "verdict", "conclusion"]].to_string())
