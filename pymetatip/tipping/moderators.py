"""Sets a meta-regression's conclusions beside those of the user's own fit."""

import numpy as np
import pandas as pd

from ..data.tables import Moderators
from ..results.tables import records
from ..results.text import interval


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
