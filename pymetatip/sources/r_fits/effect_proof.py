"""Whether some arms are those that an R object's ``yi`` and ``vi`` came from."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...data.effect_sizes import KIND_OF, Effect, effect_size, with_correction
from .studies import Values


def _log_odds_ratio(arms: Values) -> np.ndarray:
    return effect_size("OR", *arms)[0]


def _phi(arms: Values) -> np.ndarray:
    (events, n), difference = arms.sum(axis=0), effect_size("RD", *arms)[0]
    return difference * np.sqrt(arms[0, 1] * arms[1, 1] / (events * (n - events)))


_ASSOCIATIONS: dict[str, Callable[[Values], np.ndarray]] = {
    "PHI": _phi,
    "ZPHI": lambda arms: np.arctanh(_phi(arms)),
    "YUQ": lambda arms: np.tanh(_log_odds_ratio(arms) / 2),
    "YUY": lambda arms: np.tanh(_log_odds_ratio(arms) / 4),
    "OR2DN": lambda arms: _log_odds_ratio(arms) / 1.65,
    "OR2DL": lambda arms: _log_odds_ratio(arms) * np.sqrt(3) / np.pi,
    "OR2D": lambda arms: _log_odds_ratio(arms) * np.sqrt(3) / np.pi,
}
"""Other summaries of a 2x2 table. No analysis uses them, so they are only recognised."""
KINDS = KIND_OF | dict.fromkeys(_ASSOCIATIONS, "binary")
"""The kind of arm behind each measure that can be rebuilt."""


@np.errstate(all="ignore")
def reproduces(measure: str, arms: Values, yi: np.ndarray, vi: np.ndarray) -> np.ndarray:
    """Where the arms give `yi` and `vi`, with the usual correction of 0.5 or with none."""
    y_slack, v_slack = _rounding(yi), _rounding(vi)
    tried = list(_versions(measure, arms, (0, 0.5)))
    # meta corrects a difference's variance, but not the difference.
    return np.any([abs(y - yi) <= y_slack for y, _ in tried], axis=0) & np.any(
        [abs(v - vi) <= v_slack for _, v in tried], axis=0
    )


@np.errstate(all="ignore")
def gives(
    measure: str, arms: Values, yi: np.ndarray, corrections: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """Where the arms give `yi`, with a usual correction or one of those that a fit recorded."""
    by_size = arms[:, -1] / arms[:, -1].sum(axis=0)  # meta's incr = "TACC"
    tried = _versions(measure, arms, (0, 0.5, by_size, *corrections))
    return np.any([abs(y - yi) <= _rounding(yi) for y, _ in tried], axis=0)


@np.errstate(all="ignore")
def could_give(measure: str, arms: Values, yi: np.ndarray) -> np.ndarray:
    """Where the arms give about `yi`, with any correction up to 1 and any kind of variance."""
    tried = np.array([y for y, _ in _versions(measure, arms, (1e-12, 0.1, 0.5, 1))])
    slack = _rounding(yi) + 1e-3 * abs(yi)
    # A correction that differs by arm can move a table without events anywhere.
    anywhere = is_double_zero(KINDS[measure], arms)
    return anywhere | ((tried.min(axis=0) - slack <= yi) & (yi <= tried.max(axis=0) + slack))


@np.errstate(all="ignore")
def last_digit_misses(measure: str, arms: Values, yi: np.ndarray) -> int:
    """How many of `yi` differ at all from what R's arithmetic makes of the arms."""
    exact = np.any([y == yi for y, _ in _versions(measure, arms, (0, 0.5))], axis=0)
    return int((~exact & np.isfinite(yi)).sum())


def is_double_zero(kind: str, arms: Values) -> np.ndarray:
    """Where no patient had an event, or every patient had one."""
    none, every = (arms[:, 0] == 0).all(axis=0), (arms[:, 0] == arms[:, 1]).all(axis=0)
    return (none & (kind != "mean")) | (every & (kind == "binary"))


def corrected(kind: str, arms: Values, add: float | np.ndarray) -> Values:
    """The arms after a correction, which may differ by arm and by row."""
    by_arm = np.broadcast_to(add, arms[:, 0].shape)
    return np.array([with_correction(kind, *pair) for pair in zip(arms, by_arm, strict=True)])


def _versions(
    measure: str, arms: Values, corrections: Sequence[float | np.ndarray]
) -> Iterator[Effect]:
    """The effect under each correction, in each of the ways that metafor and meta compute it."""
    kind = KINDS[measure]
    if kind == "mean":
        versions = [arms, _with_pooled_sd(arms)]
    else:
        versions = [corrected(kind, arms, add) for add in corrections]
    if measure == "RR":  # meta adds to the events of a risk ratio, but not to its non-events
        versions += [arms + (version - arms)[:, :1] for version in versions[1:]]
    for version in versions:
        if measure in _ASSOCIATIONS:
            yield _ASSOCIATIONS[measure](version), np.full(version.shape[2:], np.nan)
        else:
            yield effect_size(measure, *version)


def _with_pooled_sd(arms: Values) -> Values:
    mean, sd, n = arms.swapaxes(0, 1)
    pooled = np.sqrt(((n - 1) * sd**2).sum(axis=0) / (n - 1).sum(axis=0))
    return np.stack([mean, np.broadcast_to(pooled, sd.shape), n], axis=1)


def _rounding(values: np.ndarray) -> np.ndarray:
    """How far each value may be from the true one; published tables keep about four decimals."""
    rounded = np.array_equal(values, np.round(values, 4), equal_nan=True)
    return 1e-7 * abs(values) + (5.1e-5 if rounded else 1e-12)
