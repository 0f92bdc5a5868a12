"""Absolute effects per 1,000, and numbers needed to treat."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.tables import where

_TREATED_RISK: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "OR": lambda ratio, risk: ratio * risk / (1 - risk + ratio * risk),
    "RR": lambda ratio, risk: np.minimum(ratio * risk, 1),
    "HR": lambda ratio, risk: 1 - (1 - risk) ** ratio,
}
_TREATED_RISK["PETO"] = _TREATED_RISK["OR"]


def absolute_effects(
    tables: Mapping[str, pd.DataFrame], leading: Sequence[str], control_risk: float | None
) -> pd.DataFrame:
    """The original result (parameter NaN) and the curve as differences in risk.

    At the model's own control risk this is the RD. At a given one it follows from the ratio that
    leads, or else the first, whose quantiles carry over because the map is monotone.
    """
    original, curve = tables["original"], tables["curve"]
    measure = "RD"
    if control_risk is not None and not curve.empty:
        measure = next((m for m in leading if m in _TREATED_RISK), original["measure"][0])
        if measure not in _TREATED_RISK:
            raise InputError(
                f"control_risk needs an odds, risk or hazard ratio, and this measure is {measure}. "
                "Leave control_risk out, or say what the measure is with measure=."
            )
    first, rest = (where(table, measure=measure) for table in (original, curve))
    parameter, *keys = list(curve)[: list(curve).index("measure")]
    rows = pd.concat([first, rest], ignore_index=True)
    difference = rows[["median", "lower", "upper"]].to_numpy().T
    if control_risk is not None and measure != "RD":
        difference = _TREATED_RISK[measure](difference, control_risk) - control_risk
    median, lower, upper = difference
    with np.errstate(divide="ignore"):
        nnt = 1 / abs(median)
        least, most = np.sort(1 / abs(difference[1:]), axis=0)
    return rows[[parameter, *keys]].assign(
        control_risk=np.full(len(median), np.nan if control_risk is None else control_risk),
        per_1000=1000 * median,
        lower=1000 * lower,
        upper=1000 * upper,
        nnt=nnt,
        nnt_lower=least,
        # An interval that includes no difference includes any number needed to treat.
        nnt_upper=np.where(lower * upper <= 0, np.inf, most),
    )
