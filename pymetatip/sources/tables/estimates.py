"""Estimates and variances on the scale of analysis, from however a table reports them."""

import re
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.cells import counts, is_absent, label, number_parts, numbers, refuse, rounding
from ...data.tables import LOG_MEASURES
from ...errors import InputError
from ...results.text import listing
from .estimate_columns import EstimateColumns, named_measure

_NUMBER = r"[-−–+]? ?\d*[.,]?\d+"
_LIMITS = (
    rf"[(\[]? ?(?:\d\d ?% ?CI[ :,=]*)?({_NUMBER})(?: ?(?:to|;) ?|, | ?[-–—] ?|,)({_NUMBER}) ?[)\]]?"
)
_INTERVAL = re.compile(_LIMITS, re.IGNORECASE)
_WITH_INTERVAL = re.compile(rf"({_NUMBER}),? ?(?=[(\[]|\d\d ?%){_LIMITS}", re.IGNORECASE)
# Exact and profile intervals are not quite symmetric, and t widens those of small studies.
_MOST_SKEW, _MOST_SE_RATIO = 0.35, 1.4


class Reported(NamedTuple):
    """Estimates with their intervals, as they were typed."""

    column: pd.Series
    studies: list[str]
    estimate: np.ndarray
    limits: np.ndarray
    level: float


def read_estimates(
    table: pd.DataFrame,
    found: EstimateColumns,
    studies: list[str],
    own: str,
    asked: str | None,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray, str]:
    """``yi``, ``vi`` and their measure, which the source (`own`) or the user may have stated."""
    column = table[found.estimate]
    if "ri" in found.roles:
        return *_fisher(column, table[found.roles["ni"]], studies), _measure(["ZCOR"], asked)
    stated, said_log = _stated_measure(table, found)
    measure = _measure([own, found.measure, stated], asked)
    estimate, limits = _with_limits(table, found, studies)
    se = _standard_errors(table, found, studies)
    if not {"vi", "sei"} & set(found.roles) and np.isnan(limits).all():
        raise InputError(
            "Cannot find the variances (vi), standard errors (sei) or limits (lower, upper) among: "
            f'{listing(table, 30)}. Name them with columns=, such as {{"sei": "SE"}}.'
        )
    logged = said_log or found.logged
    is_ratio = _is_ratio(estimate, limits, logged, measure, found.estimate)
    if is_ratio:
        problem = f'is not above zero, as a ratio must be. Call a column of logs "log {measure}".'
        refuse(estimate <= 0, column, studies, problem)
        notes.append(f'The column "{found.estimate}" holds ratios, and was analysed as their logs.')
    yi = np.log(estimate) if is_ratio else estimate
    if not np.isnan(limits).all():
        reported = Reported(column, studies, estimate, limits, found.level)
        se = _with_intervals(reported, se, is_ratio, measure, notes)
    elif is_ratio:
        notes.append("The standard errors or variances were taken to be those of the logs.")
    problem = "has no variance, standard error or limits. Give one, or leave the estimate blank."
    refuse(np.isnan(se) & ~np.isnan(yi), column, studies, problem)
    if "vi" in found.roles:  # as typed, not through its root
        vi = numbers(table[found.roles["vi"]], studies)
        return yi, np.where(np.sqrt(vi) == se, vi, se**2), measure
    return yi, se**2, measure


def is_lopsided(estimate: np.ndarray, limits: np.ndarray) -> bool | None:
    """Whether intervals are symmetric as ratios and not as they stand; None if they cannot tell."""
    if (estimate <= 0).any() or (limits < 0).any():
        return False
    rows = ~np.isnan(estimate + limits.sum(axis=0))
    estimate, limits = estimate[rows], limits[:, rows]
    noise = rounding(estimate, limits) + 1e-3 * (limits[1] - limits[0])
    plain, ratio = (
        (abs(centre - estimate) / noise).sum()
        for centre in (limits.mean(axis=0), np.sqrt(limits.prod(axis=0)))
    )
    if max(plain, ratio) <= max(2 * min(plain, ratio), 1.5 * len(estimate)):
        return None
    return bool(ratio < plain)


def _measure(stated: list[str], asked: str | None) -> str:
    known = next(filter(None, stated), "")
    if known and asked not in (None, known):
        raise InputError(f'These estimates are {known}s, so measure="{asked}" cannot apply.')
    return known or asked or ""


def _stated_measure(table: pd.DataFrame, found: EstimateColumns) -> tuple[str, bool]:
    """What a column of measures says, and whether it says that they are logs."""
    if "measure" not in found.roles:
        return "", False
    name = found.roles["measure"]
    cells = [
        label(c)
        for c, y in zip(table[name], table[found.estimate], strict=True)
        if not is_absent(c) and not is_absent(y)
    ]
    measures = {named_measure(cell): cell for cell in cells}
    if len(measures) > 1:
        raise InputError(
            f'The rows differ in the column "{name}": {listing(measures.values())}. Convert them '
            "to one measure, or keep the rows of one."
        )
    return next(iter(measures), ("", False))


def _is_ratio(
    estimate: np.ndarray, limits: np.ndarray, logged: bool | None, measure: str, name: str
) -> bool:
    """Whether the estimates are ratios still to be logged. The limits overrule the name."""
    if measure and measure not in LOG_MEASURES:
        return False
    inside = not ((estimate < limits[0]) | (estimate > limits[1])).any()
    lopsided = is_lopsided(estimate, limits) if inside else None
    if lopsided and not measure:
        raise InputError(
            f'By their limits, the estimates in "{name}" are ratios. Say which with measure=, such '
            'as "OR", "RR" or "HR".'
        )
    if lopsided or logged is False:
        return True
    if measure and logged is None and lopsided is None and not (estimate <= 0).any():
        raise InputError(
            f'The estimates in "{name}" are all above zero, so they could be ratios or their logs. '
            f'Call the column "{measure}" or "log {measure}".'
        )
    return False


def _with_limits(
    table: pd.DataFrame, found: EstimateColumns, studies: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The estimates, and their lower and upper limits; NaN where there are none."""
    estimate, *limits = number_parts(table[found.estimate], _WITH_INTERVAL, studies)
    if {"lower", "upper"} <= set(found.roles):
        limits = [numbers(table[found.roles[role]], studies) for role in ("lower", "upper")]
    elif "interval" in found.roles and np.isnan(np.array(limits)).all():
        column = table[found.roles["interval"]]
        unread = [not is_absent(c) and not _INTERVAL.fullmatch(label(c)) for c in column.tolist()]
        if not (any(unread) and {"vi", "sei"} & set(found.roles)):
            refuse(unread, column, studies, 'is not an interval such as "0.48 to 0.80".')
            limits = number_parts(column, _INTERVAL, studies)
    return estimate, np.array(limits)


def _standard_errors(table: pd.DataFrame, found: EstimateColumns, studies: list[str]) -> np.ndarray:
    se = np.full(len(table), np.nan)
    for role, what in (("sei", "an SE"), ("vi", "a variance")):
        if role in found.roles:
            column = table[found.roles[role]]
            values = numbers(column, studies)
            reported = [not is_absent(cell) for cell in table[found.estimate].tolist()]
            refuse(
                (values <= 0) & reported, column, studies, f"is not above zero, as {what} must be."
            )
            values = np.where(values > 0, values, np.nan) ** (0.5 if role == "vi" else 1)
            problem = f'is not the square of "{found.roles.get("sei")}". Keep one of the two.'
            refuse(abs(np.log(values / se)) > np.log(1.5), column, studies, problem)
            se = np.where(np.isnan(values), se, values)
    return se


@np.errstate(divide="ignore", invalid="ignore")
def _with_intervals(
    reported: Reported, se: np.ndarray, is_ratio: bool, measure: str, notes: list[str]
) -> np.ndarray:
    """`se`, checked against the intervals and completed from them."""
    column, studies, estimate, limits, level = reported
    yi = np.log(estimate) if is_ratio else estimate
    # Forest plots print a log ratio beside the limits of the ratio itself.
    outside = (estimate < limits[0]) | (estimate > limits[1])
    as_ratios = is_ratio or (measure in LOG_MEASURES and outside.any() and not (limits < 0).any())
    ends = np.log(limits) if as_ratios else limits
    half_width = (ends[1] - ends[0]) / 2
    slack = rounding(estimate, limits) * (1 / limits[0] if as_ratios else 1)
    usable = (half_width > 0) & (abs(ends.mean(axis=0) - yi) <= _MOST_SKEW * half_width + 2 * slack)
    usable &= np.isfinite(half_width)
    needed = np.isnan(se) & ~np.isnan(yi + limits.sum(axis=0))
    problem = "is not in the middle of its limits. Correct them, or give its standard error."
    refuse(needed & ~usable, column, studies, problem)
    quantile = NormalDist().inv_cdf((1 + level) / 2)
    implied, slack = np.where(usable, half_width / quantile, np.nan), slack + rounding(se)
    # Stata prints the standard error of the ratio itself.
    if is_ratio and np.nansum(abs(se / estimate - implied)) < np.nansum(abs(se - implied)) / 2:
        se = se / estimate
        notes.append("By the limits, the standard errors are those of the ratios, not their logs.")
    problem = "has limits that do not match its standard error. Correct them, or keep only one."
    apart = np.maximum(se, implied) > _MOST_SE_RATIO * np.minimum(se, implied) + slack
    refuse(apart, column, studies, problem)
    if needed.any():
        notes.append(f"Standard errors were worked out from {100 * level:g}% limits.")
    return np.where(needed, implied, se)


def _fisher(r: pd.Series, n: pd.Series, studies: list[str]) -> tuple[np.ndarray, np.ndarray]:
    correlations, sizes = numbers(r, studies), counts(n, studies)
    refuse(abs(correlations) >= 1, r, studies, "is not a correlation between -1 and 1.")
    refuse(~(sizes > 3) & ~np.isnan(correlations), n, studies, "must be 4 or more.")
    return np.arctanh(correlations), 1 / np.where(sizes > 3, sizes - 3, np.nan)
