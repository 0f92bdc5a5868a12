"""What the counts show before any model: for figures, and for comparing with other reviews."""

from importlib.resources import files

import numpy as np
import pandas as pd

from .tables import Arms

CORRELATIONS = files("pymetatip.data") / "cochrane_correlations.csv"


def observed_risks(arms: Arms) -> pd.DataFrame:
    """Studies by treatments, NaN for an absent arm. A study with a zero cell gains 0.5 in each."""
    events, n = arms.by_study("events"), arms.by_study("n")
    n = n.where(n > 0)
    added = 0.5 * ((n.notna() & (events == 0)) | (events == n)).any(axis=1)
    return events.add(added, axis=0) / n.add(2 * added, axis=0)


def logit_correlation(arms: Arms) -> tuple[int, float]:
    """The number of studies with both arms, and the Pearson correlation of their arms' logits."""
    risks = observed_risks(arms).dropna().to_numpy()
    logits = np.log(risks / (1 - risks))
    if len(logits) < 3 or np.ptp(logits, axis=0).min() < 1e-12:
        return len(logits), np.nan
    return len(logits), float(np.corrcoef(logits.T)[0, 1])


def cochrane_correlations() -> pd.DataFrame:
    """Percentiles of `logit_correlation` over Cochrane meta-analyses, by number of studies."""
    with CORRELATIONS.open(encoding="utf-8") as stream:
        return pd.read_csv(stream, comment="#")
