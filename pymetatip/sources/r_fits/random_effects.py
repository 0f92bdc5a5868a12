"""The random terms of metafor's, mvmeta's and mixmeta's fits."""

import dataclasses
from typing import Any

import numpy as np

from ...data.blocks import linked
from ...data.outcomes import MOST_OUTCOMES
from ...data.random_terms import CovariancePattern, RandomTerm

_METAFORS_NAME = {"UNSTR": "UN", "GEN": "UN", "GDIAG": "DIAG", "AR1": "AR", "HAR1": "HAR"}
_ONE_SD, _SD_EACH = ("ID", "CS", "AR", "CAR"), ("DIAG", "HCS", "HAR")


def random_term(found: dict[str, Any]) -> RandomTerm:
    """A term as ``random_term`` in ``extract-multivariate.R`` describes it."""
    group, fitted = found["group"]["index"] - 1, found["covariance"]
    if (z := found.get("z")) is not None:
        names = list(found["z_names"])
        term = RandomTerm(found["name"], group, names, np.indices(z.shape)[1], z)
        if np.isin(z, (0, 1)).all() and (z.sum(axis=1) == 1).all():
            term = RandomTerm.by_level(found["name"], group, names, z.argmax(axis=1))
    elif (level := found["level"]) is not None:
        term = RandomTerm.by_level(found["name"], group, list(level["labels"]), level["index"] - 1)
    else:
        term = RandomTerm.intercept(found["name"], group)
    sd = np.sqrt(np.diag(fitted))
    if (known := found.get("known")) is not None:
        # Groups with a known correlation are the levels, and a group is now a correlated set.
        pattern = CovariancePattern(np.where(found["fixed_sd"], sd, np.nan), (1, 1), known=known)
        related = linked(len(known), *np.nonzero(known))[term.level[:, 0]]
        term = dataclasses.replace(term, group=related, pattern=pattern, fitted=fitted * known)
    else:
        term = _structured(dataclasses.replace(term, fitted=fitted), sd, found)
    return term.of_rows(np.arange(len(group)))


def _structured(term: RandomTerm, sd: np.ndarray, found: dict[str, Any]) -> RandomTerm:
    name = found["structure"].upper()
    name = _METAFORS_NAME.get(name, name)
    fixed_sd, fixed_correlation = (
        np.ravel([0] if found.get(part) is None else found[part]) == 1
        for part in ("fixed_sd", "fixed_correlation")
    )
    if name == "FIXED" or (
        name not in _ONE_SD + _SD_EACH and fixed_sd.all() and fixed_correlation.all()
    ):
        return dataclasses.replace(
            term, pattern=CovariancePattern(np.ones(1), (1, 1), known=term.fitted)
        )
    if name == "UN" and (
        len(sd) == 1 or (len(sd) == 2 and (fixed_sd.any() or fixed_correlation.any()))
    ):
        name = "HCS"
    if name == "UN":
        return dataclasses.replace(
            term, obstacle=_unstructured_obstacle(term, fixed_sd, fixed_correlation)
        )
    if name not in _ONE_SD + _SD_EACH:
        return dataclasses.replace(
            term, obstacle=f'its covariance structure "{found["structure"]}"'
        )
    own = sd[[sd.argmax()]] if name in _ONE_SD else sd
    ends, lag = _correlation(name, term)
    if fixed_correlation.all() and ends[0] < ends[1]:
        value = found["correlation"][0] ** (_least_gap(term) if name == "CAR" else 1)
        ends = (value, value)
    return dataclasses.replace(
        term, pattern=CovariancePattern(np.where(fixed_sd, own, np.nan), ends, lag)
    )


def _correlation(name: str, term: RandomTerm) -> tuple[tuple[float, float], np.ndarray | None]:
    """The range of a structure's correlation, and its power for each two levels."""
    distinct = np.unique(np.column_stack([term.group, term.level[:, 0]]), axis=0)
    most = max(np.bincount(distinct[:, 0]).max(), term.level.shape[1])
    if name in ("ID", "DIAG") or most == 1:
        return (0, 0), None
    if name in ("CS", "HCS"):
        return (-1 / (most - 1), 1), None
    if name == "CAR":
        times = np.array(term.levels, dtype=float) / _least_gap(term)
        return (0, 1), abs(times[:, None] - times)
    times = np.arange(len(term.levels), dtype=float)
    return (-1, 1), abs(times[:, None] - times)


def _least_gap(term: RandomTerm) -> float:
    """Between two times. It is the unit of lags, because a power under 1 has no slope at 0."""
    return float(np.diff(np.sort(np.array(term.levels, dtype=float))).min())


def _unstructured_obstacle(
    term: RandomTerm, fixed_sd: np.ndarray, fixed_correlation: np.ndarray
) -> str:
    """metafor itself fixes what too few studies inform, and that is no obstacle."""
    count = len(term.levels)
    if count > MOST_OUTCOMES:
        return f"an unstructured covariance of more than {MOST_OUTCOMES} levels"
    met = term.together() > 0
    lone = np.bincount(term.level.ravel(), minlength=count) <= 1
    met[lone] = met[:, lone] = False
    chosen = (fixed_sd & ~lone).any() or (fixed_correlation & met[np.triu_indices(count, 1)]).any()
    return "an unstructured covariance that is partly fixed" if chosen else ""
