"""Absolute effects per 1,000, and numbers needed to treat."""

from collections.abc import Callable

import numpy as np

from ..errors import InputError
from ..results.tables import Table, where

_TREATED_RISK: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "OR": lambda ratio, risk: ratio * risk / (1 - risk + ratio * risk),
    "RR": lambda ratio, risk: np.minimum(ratio * risk, 1),
    "HR": lambda ratio, risk: 1 - (1 - risk) ** ratio,
}
_TREATED_RISK["PETO"] = _TREATED_RISK["OR"]


def absolute_effects(original: Table, curve: Table, control_risk: float | None) -> Table:
    """The original result (parameter NaN) and the curve as differences in risk.

    At the model's own control risk this is the RD. At a given one it follows from the ratio,
    whose quantiles carry over because the map is monotone.
    """
    measure = "RD"
    if control_risk is not None and not curve.empty:
        measure = original["measure"][0]
        if measure not in _TREATED_RISK:
            raise InputError(
                f"control_risk needs an odds, risk or hazard ratio, and this measure is {measure}. "
                "Leave control_risk out, or say what the measure is with measure=."
            )
    first, rest = where(original, measure=measure), where(curve, measure=measure)
    parameter, *keys = list(curve)[: list(curve).index("measure")]
    first[parameter] = np.full(len(first["measure"]), np.nan)
    names = {name: np.concatenate([first[name], rest[name]]) for name in (parameter, *keys)}
    difference = np.array([np.append(first[k], rest[k]) for k in ("median", "lower", "upper")])
    if control_risk is not None and measure != "RD":
        difference = _TREATED_RISK[measure](difference, control_risk) - control_risk
    median, lower, upper = difference
    with np.errstate(divide="ignore"):
        nnt = 1 / abs(median)
        least, most = np.sort(1 / abs(difference[1:]), axis=0)
    return Table(
        names,
        control_risk=np.full(len(median), np.nan if control_risk is None else control_risk),
        per_1000=1000 * median,
        lower=1000 * lower,
        upper=1000 * upper,
        nnt=nnt,
        nnt_lower=least,
        # An interval that includes no difference includes any number needed to treat.
        nnt_upper=np.where(lower * upper <= 0, np.inf, most),
    )
