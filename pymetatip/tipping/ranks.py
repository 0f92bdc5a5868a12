"""Which way a network's treatments are ranked, and each one's SUCRA."""

import pandas as pd

SMALL_VALUES = ("desirable", "undesirable")


def ranked(ranks: pd.DataFrame, small_values: str | None) -> pd.DataFrame:
    """From ranks that start at the lowest value, those that start at the best, if that is known.

    SUCRA is the share of the other treatments that one is expected to outrank.
    """
    count = ranks["treatment"].nunique()
    groups = [ranks.columns[0], "treatment"]
    if small_values == "undesirable":
        turned = ranks.groupby(groups, dropna=False)["probability"].transform(
            lambda shares: shares.to_numpy()[::-1]
        )
        ranks = ranks.assign(probability=turned)
    outranked = ranks.assign(sucra=ranks["probability"] * (count - ranks["rank"]) / (count - 1))
    return ranks.assign(sucra=outranked.groupby(groups, dropna=False)["sucra"].transform("sum"))
