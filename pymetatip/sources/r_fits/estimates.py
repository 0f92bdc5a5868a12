"""What the user's R fit adds to its table: its estimate, level, null, labels and moderators."""

import math
from dataclasses import replace

import numpy as np

from ...data.cells import label
from ...data.tables import LOG_MEASURES, FittedEstimate, Source
from .estimate_proof import standard_errors
from .studies import RFit, Studies

_DEFAULT_WORDS = ("", "Experimental", "Control")


def described[AnySource: Source](
    source: AnySource, studies: Studies, measure: str, pools: bool = True
) -> AnySource:
    """`source` with what is known of its fit. `pools` says that the fit's rows share a contrast."""
    fit, shown = studies.fit, None
    if fit and pools and studies.overall and fit.design is None:
        ends = np.concatenate([fit.coefficients, fit.lower, fit.upper])
        shown = _natural(fit, measure, ends, studies.null or 0, fit.method, single_tau2(fit))
    words = {role: label(text) for role, text in studies.words.items()}
    return replace(
        source,
        measure=source.measure or _shown_as(measure),
        fit=shown or source.fit,
        level=round(fit.level, 10) if fit else None,
        null=studies.null if pools else None,
        labels={
            role: text
            for role, text in words.items()
            if text not in _DEFAULT_WORDS and (role == "outcome" or not studies.pairwise)
        },
    )


def contrast_estimate(fit: RFit, weights: np.ndarray, measure: str) -> FittedEstimate | None:
    """A weighted sum of an arm-level fit's coefficients, with an interval made as its own are."""
    if not weights.any():
        return None
    quantile = (fit.upper - fit.coefficients) / standard_errors(fit)
    half_width = quantile[weights != 0].max() * math.sqrt(weights @ fit.covariance @ weights)
    ends = weights @ fit.coefficients + half_width * np.array([0, -1, 1])
    return _natural(fit, measure, ends, 0, "arm-level", None)


def turned[AnySource: Source](source: AnySource) -> AnySource:
    """`source` with all that its fit says reversed, as if the arms were exchanged."""
    fit, moderators = source.fit, source.moderators
    if fit:
        estimate, upper, lower, null = (
            1 / x if fit.measure in LOG_MEASURES else 0 - x
            for x in (fit.estimate, fit.lower, fit.upper, fit.null)
        )
        fit = replace(fit, estimate=estimate, lower=lower, upper=upper, null=null)
    if moderators:
        old = moderators.coefficients
        new = old.assign(estimate=-old["estimate"], lower=-old["upper"], upper=-old["lower"])
        moderators = replace(moderators, coefficients=new)
    return replace(source, fit=fit, moderators=moderators, null=source.null and -source.null)


def single_tau2(*fits: RFit) -> float | None:
    """The between-study variance that every row of `fits` has, if there is one."""
    values = np.concatenate([[np.nan] if fit.tau2 is None else fit.tau2 for fit in fits])
    return float(values[0]) if np.allclose(values, values[0], atol=1e-14) else None


def _shown_as(measure: str) -> str:
    return {"PETO": "OR", "GEN": ""}.get(measure, measure)


def _natural(
    fit: RFit, measure: str, ends: np.ndarray, null: float, method: str, tau2: float | None
) -> FittedEstimate | None:
    values, is_ratio = np.append(ends, null).astype(float), measure in LOG_MEASURES
    if not (np.abs(values) < (700 if is_ratio else np.inf)).all():
        return None
    estimate, lower, upper, null = (np.exp(values) if is_ratio else values).tolist()
    return FittedEstimate(
        description=fit.description,
        measure=_shown_as(measure) or measure,
        estimate=estimate,
        lower=lower,
        upper=upper,
        null=float(f"{null:.12g}"),
        level=round(fit.level, 10),
        method=method,
        tau2=tau2,
    )
