"""Rebuilds an R fit's coefficients from what was read of it."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ...data.effect_sizes import Effect, effect_size, has_zero_cell
from ...errors import InputError
from ...results.text import listing
from .effect_proof import corrected
from .studies import RFit, Studies, Values

_TOLERANCE = 1e-3
"""In standard errors. Some fits find their coefficients by an optimiser."""


def prove_estimates(studies: Studies) -> None:
    """Refuse a fit with a coefficient in closed form that its own studies do not give."""
    for fit in studies.fits:
        rebuilt = _closed_forms(studies, fit)
        known = np.isfinite(fit.coefficients)
        slack = _TOLERANCE * np.nan_to_num(standard_errors(fit), posinf=0) + 1e-9
        if rebuilt and not any((abs(b - fit.coefficients) <= slack)[known].all() for b in rebuilt):
            ours, theirs = ([f"{x:.4g}" for x in b] for b in (rebuilt[0], fit.coefficients))
            raise InputError(
                f"This fit ({fit.description}) reports {listing(theirs)} on the scale of yi, but "
                f"its studies give {listing(ours)} by the same method, so they are not what it "
                "was fitted to. Fit it again, or give its data."
            )


def peto_effects(studies: Studies, fit: RFit) -> Effect:
    """The effects that Peto's method pools. metafor displays others, with 0.5 added."""
    return effect_size("PETO", *_as_pooled(studies, fit))


def least_squares(fit: RFit, yi: np.ndarray, vi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and their covariance, with the fit's design, heterogeneity and any weights."""
    design = np.ones((len(yi), 1)) if fit.design is None else fit.design.to_numpy(float)
    if fit.marginal is not None and fit.weights is None:
        rows, (i, j, covariance) = fit.pooled, fit.marginal.T
        marginal = sparse.csc_array((covariance, (i.astype(int) - 1, j.astype(int) - 1)))
        weighted = spsolve(marginal, design[rows]).reshape(design[rows].shape)
    else:
        with np.errstate(divide="ignore"):
            weights = 1 / (vi + fit.tau2) if fit.weights is None else fit.weights
        rows = fit.pooled & np.isfinite(yi + vi + weights)
        weighted = design[rows] * weights[rows, None]
    # Moderators such as a year and its square need columns of like size.
    size = np.sqrt(abs((weighted * design[rows]).sum(axis=0))).clip(1e-100)
    scale = np.outer(size, size)
    covariance = np.linalg.pinv(weighted.T @ design[rows] / scale) / scale
    return covariance @ weighted.T @ yi[rows], covariance


def standard_errors(fit: RFit) -> np.ndarray:
    """Those of its coefficients."""
    return np.sqrt(np.diag(fit.covariance).astype(float))


def _closed_forms(studies: Studies, fit: RFit) -> list[np.ndarray]:
    """The coefficients, in each way that R may have computed them; none if it had to iterate."""
    assert studies.yi is not None and studies.vi is not None
    if fit.method == "Mantel-Haenszel":
        assert studies.arms is not None
        rows = fit.pooled & np.isfinite(studies.arms).all(axis=(0, 1))
        observed, versions = studies.arms[..., rows], [_as_pooled(studies, fit)[..., rows]]
        if not has_zero_cell(studies.kind, *observed).any():  # as in some subgroups under "if0all"
            versions.append(observed)
        with np.errstate(all="ignore"):
            return [
                b for arms in versions for b in _mantel_haenszel(studies.measure, arms, observed)
            ]
    if fit.method == "Peto":
        return [least_squares(fit, *peto_effects(studies, fit))[0]]
    if fit.method == "inverse variance" or (fit.method == "weights" and fit.weights is not None):
        return [least_squares(fit, studies.yi, studies.vi)[0]]
    return []


def _as_pooled(studies: Studies, fit: RFit) -> Values:
    assert studies.arms is not None
    return corrected(studies.kind, studies.arms, 0 if fit.correction is None else fit.correction)


def _mantel_haenszel(measure: str, arms: Values, observed: Values) -> Iterator[np.ndarray]:
    (a, n1), (c, n2) = arms
    if measure in ("RD", "IRD"):
        # metafor averages the corrected differences, and meta the observed ones.
        weights = n1 * n2 / (n1 + n2)
        for version in (arms, observed):
            yield np.array([np.nansum(weights * effect_size(measure, *version)[0])]) / np.nansum(
                weights
            )
    else:
        others_t, others_c = (n1 - a, n2 - c) if measure == "OR" else (n1, n2)
        for_treated, for_control = np.nansum([a * others_c, c * others_t] / (n1 + n2), axis=1)
        yield np.log([for_treated / for_control])
