"""metafor's effect sizes, recomputed only to recognise the counts that they came from."""

import numpy as np

CONTRASTS = ("OR", "RR", "RD", "PETO", "AS")
PROPORTIONS = ("PLO", "PR", "PLN", "PAS")
_ASSOCIATIONS = ("PHI", "ZPHI", "YUQ", "YUY", "RTET", "ZTET")
TWO_ARM_MEASURES = (*CONTRASTS, *_ASSOCIATIONS, "PBIT", "OR2D", "OR2DN", "OR2DL")
ONE_ARM_MEASURES = (*PROPORTIONS, "PFT", "PRZ")
_ARM_SCALE = {"OR": "PLO", "RR": "PLN", "RD": "PR", "AS": "PAS", "PETO": "PR"}

Counts = np.ndarray
"""Along the first axis: events and n of one arm, or of the treated and then the control arm."""


@np.errstate(all="ignore")
def effect_size(measure: str, counts: Counts, add: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """``yi`` and ``vi`` after `add` is added to every cell."""
    a, n1 = counts[0] + add, counts[1] + 2 * add
    y1, v1 = _proportion(_ARM_SCALE.get(measure, measure), a, n1)
    if measure in PROPORTIONS:
        return y1, v1
    c, n2 = counts[2] + add, counts[3] + 2 * add
    if measure == "PETO":
        events, n = a + c, n1 + n2
        information = events * (n - events) * n1 * n2 / (n**2 * (n - 1))
        return (a - events * n1 / n) / information, 1 / information
    y2, v2 = _proportion(_ARM_SCALE[measure], c, n2)
    return y1 - y2, v1 + v2


def is_double_zero(counts: Counts) -> np.ndarray:
    """Where no patient had an event, or every patient had one."""
    return (counts[0::2] == 0).all(axis=0) | (counts[0::2] == counts[1::2]).all(axis=0)


def reproduces(measure: str, counts: Counts, yi: np.ndarray, vi: np.ndarray) -> np.ndarray:
    """Where the counts give `yi` and `vi`, with the usual correction of 0.5 or with none."""
    y_slack, v_slack = _rounding(yi), _rounding(vi)
    tried = (effect_size(measure, counts, add) for add in (0, 0.5))
    return np.any([(abs(y - yi) <= y_slack) & (abs(v - vi) <= v_slack) for y, v in tried], axis=0)


def could_give(measure: str, counts: Counts, yi: np.ndarray) -> np.ndarray:
    """Where the counts give about `yi`, with any correction up to 1 and any kind of variance."""
    tried = np.array([effect_size(measure, counts, add)[0] for add in (1e-12, 0.1, 0.5, 1)])
    slack = _rounding(yi) + 1e-3 * abs(yi)
    # A correction that differs by arm can move a table without events anywhere.
    anywhere = is_double_zero(counts)
    return anywhere | ((tried.min(axis=0) - slack <= yi) & (yi <= tried.max(axis=0) + slack))


def _proportion(measure: str, events: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    risk = events / n
    if measure == "PLO":
        return np.log(risk / (1 - risk)), 1 / events + 1 / (n - events)
    if measure == "PLN":
        return np.log(risk), 1 / events - 1 / n
    if measure == "PAS":
        return np.arcsin(np.sqrt(risk)), 1 / (4 * n)
    return risk, risk * (1 - risk) / n


def _rounding(values: np.ndarray) -> np.ndarray:
    """How far each value may be from the true one; published tables keep about four decimals."""
    rounded = np.array_equal(values, np.round(values, 4), equal_nan=True)
    return 1e-7 * abs(values) + (5.1e-5 if rounded else 1e-12)
