"""The distinct meta-analyses in the Cochrane file beside the checkout."""

import hashlib
import random
from pathlib import Path

import pandas as pd

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "data" / "cochrane_binary.csv.gz"
BY = ["review", "analysis"]
COUNTS = ["events_t", "n_t", "events_c", "n_c"]


def distinct(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Each analysis whose counts do not repeat those of an earlier one."""
    first: dict[tuple, pd.DataFrame] = {}
    for _, table in rows.groupby(BY, sort=False):
        first.setdefault(tuple(sorted(map(tuple, table[COUNTS].to_numpy()))), table)
    return list(first.values())


def distinct_analyses() -> list[pd.DataFrame]:
    """Those of the Cochrane file."""
    return distinct(pd.read_csv(CORPUS, keep_default_na=False))


def has_information(table: pd.DataFrame) -> bool:
    """Whether anyone had an event, and anyone had none."""
    return 0 < table[["events_t", "events_c"]].sum().sum() < table[["n_t", "n_c"]].sum().sum()


def half(held_out: bool) -> list[pd.DataFrame]:
    """The analyses of the reviews from which the default priors were learnt, or of the others."""
    return [
        table
        for table in distinct_analyses()
        if hashlib.sha256(table["review"].iloc[0].encode()).digest()[0] % 2 == held_out
    ]


def by_review(
    analyses: list[pd.DataFrame], fewest: int, most: int, each: int
) -> list[pd.DataFrame]:
    """Up to `each` random analyses of each review, so that none counts for much."""
    reviews: dict[str, list[pd.DataFrame]] = {}
    for table in analyses:
        if fewest <= len(table) <= most:
            reviews.setdefault(table["review"].iloc[0], []).append(table)
    return [
        table
        for review, tables in reviews.items()
        for table in random.Random(review).sample(tables, min(each, len(tables)))
    ]


def sample(count: int, seed: int) -> pd.DataFrame:
    """A simple random sample of the distinct analyses, as one long table."""
    return pd.concat(random.Random(seed).sample(distinct_analyses(), count), ignore_index=True)
