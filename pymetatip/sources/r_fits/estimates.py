"""The pooled estimate of the user's R fit, on its natural scale."""

import dataclasses
import math

import numpy as np

from ...data.tables import LOG_MEASURES, FittedEstimate
from .studies import Studies


def pooled_estimate(studies: Studies, measure: str) -> FittedEstimate | None:
    """The fit's one estimate; None if it has moderators, or if the object is not a fit."""
    found = studies.estimate
    if found is None or (studies.moderators is not None and len(studies.moderators)):
        return None
    ends = [found[name] for name in ("coefficients", "lower", "upper")]
    return None if any(e is None for e in ends) else _natural(studies, measure, np.ravel(ends))


def contrast_estimate(studies: Studies, weights: np.ndarray, measure: str) -> FittedEstimate | None:
    """A weighted sum of the coefficients, with an interval made as the fit makes its own."""
    found = studies.estimate
    if found is None or not weights.any():
        return None
    coefficients, covariance = found["coefficients"], found["covariance"]
    quantile = (found["upper"] - coefficients) / np.sqrt(np.diag(covariance))
    half_width = quantile[weights != 0].max() * math.sqrt(weights @ covariance @ weights)
    return _natural(studies, measure, weights @ coefficients + half_width * np.array([0, -1, 1]))


def reversed_estimate(fit: FittedEstimate | None) -> FittedEstimate | None:
    """The same estimate with the arms exchanged."""
    if fit is None:
        return None
    estimate, upper, lower = (
        1 / x if fit.null else -x for x in (fit.estimate, fit.lower, fit.upper)
    )
    return dataclasses.replace(fit, estimate=estimate, lower=lower, upper=upper)


def _natural(studies: Studies, measure: str, values: np.ndarray) -> FittedEstimate | None:
    assert studies.estimate is not None
    is_ratio = measure in LOG_MEASURES
    if not (np.abs(values) < (700 if is_ratio else np.inf)).all():
        return None
    estimate, lower, upper = (np.exp(values) if is_ratio else values).tolist()
    return FittedEstimate(
        description=studies.estimate["description"],
        measure="OR" if measure == "PETO" else measure,
        estimate=estimate,
        lower=lower,
        upper=upper,
        null=float(is_ratio),
        level=round(studies.estimate["level"], 10),
    )
