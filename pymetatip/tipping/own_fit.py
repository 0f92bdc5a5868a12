"""Sets a meta-regression's or a network's conclusions beside those of the user's own fit."""

import numpy as np
import pandas as pd

from ..data.tables import Moderators
from ..results.measures import quantity
from ..results.tables import records
from ..results.text import interval, listing
from ..sweep.rules import conclusion


def beside_coefficients(fit: Moderators | None, conclusions: pd.DataFrame) -> list[str]:
    """A caution for each slope that is clear of no effect in one of the two models alone."""
    if fit is None or "term" not in conclusions:
        return []
    changes = [
        row
        for row in records(conclusions, decides=True)
        if row["measure"].endswith(("_ratio", "_difference"))
    ]
    slopes = [row for row in records(fit.coefficients) if np.ptp(fit.design[row["term"]])]
    ours = {row["term"]: row for row in changes}
    if len(changes) == len(slopes) == 1:  # the same, though the arm-based model names it otherwise
        ours = {slopes[0]["term"]: changes[0]}
    return [
        f'The conclusion on "{row["term"]}" differs from that of the original fit, where its '
        f"coefficient is {interval(row['estimate'], row['lower'], row['upper'])}: that interval "
        f"{'includes' if includes else 'excludes'} no effect, and this model's does not."
        for row in slopes
        for includes in [row["lower"] <= 0 <= row["upper"]]
        if row["term"] in ours and includes != (ours[row["term"]]["conclusion"] == "across")
    ]


def beside_league(league: pd.DataFrame | None, conclusions: pd.DataFrame) -> list[str]:
    """A caution that names the comparisons on which the two models conclude differently."""
    if league is None or "comparator" not in conclusions:
        return []
    theirs = {(row["treatment"], row["comparator"]): row for row in records(league)}
    differing = []
    for row in records(conclusions, decides=True):
        pair = row["treatment"], row["comparator"]
        if row["null"] != quantity(row["measure"]).null or row.get("term"):
            continue  # it answers another question than the fit did
        own, turned = theirs.get(pair), theirs.get(pair[::-1])
        limits = (
            (own["lower"], own["upper"]) if own else turned and (-turned["upper"], -turned["lower"])
        )
        if limits and np.isfinite(limits).all() and conclusion(*limits, 0) != row["conclusion"]:
            differing.append(" against ".join(pair))
    if not differing:
        return []
    return [f"The conclusion differs from the original fit's for {listing(differing, 20)}."]
