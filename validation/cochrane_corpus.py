"""The distinct meta-analyses in the Cochrane file beside the checkout."""

import hashlib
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


def has_information(table: pd.DataFrame) -> bool:
    """Whether anyone had an event, and anyone had none."""
    return 0 < table[["events_t", "events_c"]].sum().sum() < table[["n_t", "n_c"]].sum().sum()


def is_held_out(review: str) -> bool:
    """Whether a review is in the half from which the default priors were not learnt."""
    return hashlib.sha256(review.encode()).digest()[0] % 2 == 1


def by_review(held_out: bool, fewest: int, most: int, each: int) -> list[pd.DataFrame]:
    """Up to `each` random analyses of each review in one half, so that none counts for much."""
    reviews: dict[str, list[pd.DataFrame]] = {}
    for table in distinct_analyses():
        review = table["review"].iloc[0]
        if is_held_out(review) == held_out and fewest <= len(table) <= most:
            reviews.setdefault(review, []).append(table)
    return [
        table
        for review, tables in reviews.items()
        for table in random.Random(review).sample(tables, min(each, len(tables)))
    ]


def sample(count: int, seed: int) -> pd.DataFrame:
    """A simple random sample of the distinct analyses, as one long table."""
    return pd.concat(random.Random(seed).sample(distinct_analyses(), count), ignore_index=True)
