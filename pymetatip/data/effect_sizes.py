"""Effect sizes and their variances, as metafor's ``escalc`` gives them.

An arm is an array whose first axis holds the `ARM_COLUMNS` of its kind.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, ndtri, xlogy

Effect = tuple[np.ndarray, np.ndarray]
"""``yi`` and ``vi``."""

CONTRASTS = {
    "binary": ("OR", "RR", "RD", "PETO", "AS", "PBIT"),
    "rate": ("IRR", "IRD", "IRSD"),
    "mean": ("MD", "ROM", "SMD"),
}
"""The measures that compare two arms of each kind."""
ARM_MEASURES = {
    "binary": ("PLO", "PLN", "PR", "PAS", "PRZ", "PFT"),
    "rate": ("IRLN", "IR", "IRS"),
    "mean": ("MN", "MNLN"),
}
"""Those of one arm."""
ARM_SCALE = {"OR": "PLO", "RR": "PLN", "RD": "PR", "AS": "PAS", "PBIT": "PRZ"}
ARM_SCALE |= {"IRR": "IRLN", "IRD": "IR", "IRSD": "IRS", "MD": "MN", "ROM": "MNLN"}
"""The measure of one arm whose difference each contrast is."""
KIND_OF = {name: kind for kind in CONTRASTS for name in (*CONTRASTS[kind], *ARM_MEASURES[kind])}


def _log(x: np.ndarray) -> np.ndarray:
    """The C library's logarithm, as in R. NumPy's own can differ in the last digit."""
    return xlogy(1, x)


_OF_ARM: dict[str, Callable[..., Effect]] = {
    "PLO": lambda x, n: (_log((x / n) / (1 - x / n)), 1 / x + 1 / (n - x)),
    "PLN": lambda x, n: (_log(x / n), 1 / x - 1 / n),
    "PR": lambda x, n: (x / n, x * (n - x) / n**3),
    "PAS": lambda x, n: (np.arcsin(np.sqrt(x / n)), 1 / (4 * n)),
    "PRZ": lambda x, n: (z := ndtri(x / n), 2 * np.pi * x * (n - x) * np.exp(z**2) / n**3),
    "PFT": lambda x, n: (np.arcsin(np.sqrt([x, x + 1] / (n + 1))).mean(axis=0), 1 / (4 * n + 2)),
    "IRLN": lambda x, time: (_log(x / time), 1 / x),
    "IR": lambda x, time: (x / time, x / time**2),
    "IRS": lambda x, time: (np.sqrt(x / time), 1 / (4 * time)),
    "MN": lambda mean, sd, n: (mean, sd**2 / n),
    "MNLN": lambda mean, sd, n: (_log(mean), sd**2 / (n * mean**2)),
}


@np.errstate(all="ignore")
def effect_size(measure: str, *arms: np.ndarray) -> Effect:
    """The effect of one arm, or of the treated against the control arm, with no correction."""
    if measure in _OF_ARM:
        return _OF_ARM[measure](*arms[0])
    if measure in ("PETO", "SMD"):
        return (_peto if measure == "PETO" else _hedges)(*arms)
    (y1, v1), (y2, v2) = (_OF_ARM[ARM_SCALE[measure]](*arm) for arm in arms)
    return y1 - y2, v1 + v2


def usual_effect(
    measure: str, treated: np.ndarray, control: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``yi``, ``vi``, and whether a zero cell made it add 0.5 to each of a study's cells."""
    kind = KIND_OF[measure]
    corrected = has_zero_cell(kind, treated, control)
    arms = (with_correction(kind, arm, 0.5 * corrected) for arm in (treated, control))
    return *effect_size(measure, *arms), corrected


def two_by_two(
    measure: str, events_t: np.ndarray, n_t: np.ndarray, events_c: np.ndarray, n_c: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`usual_effect`, of counts."""
    return usual_effect(measure, np.array([events_t, n_t]), np.array([events_c, n_c]))


def has_zero_cell(kind: str, *arms: np.ndarray) -> np.ndarray:
    """Where some arm has no events or, of a binary outcome, nothing else."""
    if kind == "mean":
        return np.zeros(arms[0].shape[1:], bool)
    return np.any([(x == 0) | ((x == size) & (kind == "binary")) for x, size in arms], axis=0)


def with_correction(kind: str, arm: np.ndarray, add: float | np.ndarray) -> np.ndarray:
    """`arm` with `add` more events, and as many more non-events if it counts them."""
    if kind == "mean":
        return arm
    return np.array([arm[0] + add, arm[1] + (2 * add if kind == "binary" else 0)])


def _peto(treated: np.ndarray, control: np.ndarray) -> Effect:
    (a, n1), (c, n2) = treated, control
    events, n = a + c, n1 + n2
    information = events * (n - events) * (n1 / n) * (n2 / n) / (n - 1)
    return (a - events * n1 / n) / information, 1 / information


def _hedges(treated: np.ndarray, control: np.ndarray) -> Effect:
    (mean1, sd1, n1), (mean2, sd2, n2) = treated, control
    freedom = n1 + n2 - 2
    pooled_sd = np.sqrt(((n1 - 1) * sd1**2 + (n2 - 1) * sd2**2) / freedom)
    unbiased = np.exp(gammaln(freedom / 2) - gammaln((freedom - 1) / 2)) / np.sqrt(freedom / 2)
    g = unbiased * (mean1 - mean2) / pooled_sd
    return g, 1 / n1 + 1 / n2 + g**2 / (2 * (n1 + n2))
