"""Absolute effects per 1,000, and numbers needed to treat."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..errors import InputError

_TREATED_RISK: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "OR": lambda ratio, risk: ratio * risk / (1 - risk + ratio * risk),
    "RR": lambda ratio, risk: np.minimum(ratio * risk, 1),
    "HR": lambda ratio, risk: 1 - (1 - risk) ** ratio,
}
_TREATED_RISK["PETO"] = _TREATED_RISK["OR"]


def absolute_effects(
    original: pd.DataFrame, curve: pd.DataFrame, control_risk: float | None
) -> pd.DataFrame:
    """The original result (parameter NaN) and the curve as differences in risk.

    At the model's own control risk this is the RD. At a given one it follows from the ratio,
    whose quantiles carry over because the map is monotone.
    """
    names = list(curve.columns[: list(curve.columns).index("measure")])
    rows = pd.concat([original, curve], ignore_index=True) if len(curve) else curve
    measure = "RD"
    if control_risk is not None and len(curve):
        measure = rows["measure"].iloc[0]
        if measure not in _TREATED_RISK:
            raise InputError(
                f"control_risk needs an odds, risk or hazard ratio, and this measure is {measure}. "
                "Leave control_risk out, or say what the measure is with measure=."
            )
    effects = rows[rows["measure"] == measure]
    difference = effects[["median", "lower", "upper"]].to_numpy(dtype=float)
    if control_risk is not None and measure != "RD":
        difference = _TREATED_RISK[measure](difference, control_risk) - control_risk
    median, lower, upper = difference.T
    with np.errstate(divide="ignore"):
        nnt = 1 / abs(median)
        at_ends = np.sort(1 / abs(difference[:, 1:]), axis=1)
    return (
        effects[names]
        .reset_index(drop=True)
        .assign(
            control_risk=np.nan if control_risk is None else control_risk,
            per_1000=1000 * median,
            lower=1000 * lower,
            upper=1000 * upper,
            nnt=nnt,
            nnt_lower=at_ends[:, 0],
            # An interval that includes no difference includes any number needed to treat.
            nnt_upper=np.where(lower * upper <= 0, np.inf, at_ends[:, 1]),
        )
    )
