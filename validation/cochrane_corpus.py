"""The distinct meta-analyses in the Cochrane file beside the checkout."""

import random
from pathlib import Path

import pandas as pd

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "data" / "cochrane_binary.csv.gz"
BY = ["review", "analysis"]
COUNTS = ["events_t", "n_t", "events_c", "n_c"]


def distinct_analyses() -> list[pd.DataFrame]:
    """Each analysis whose counts do not repeat those of an earlier one."""
    first: dict[tuple, pd.DataFrame] = {}
    for _, table in pd.read_csv(CORPUS, keep_default_na=False).groupby(BY, sort=False):
        first.setdefault(tuple(sorted(map(tuple, table[COUNTS].to_numpy()))), table)
    return list(first.values())


def sample(count: int, seed: int) -> pd.DataFrame:
    """A simple random sample of the distinct analyses, as one long table."""
    return pd.concat(random.Random(seed).sample(distinct_analyses(), count), ignore_index=True)
