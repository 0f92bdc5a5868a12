"""The fits that one analysis needs: joint, each outcome alone, and under another cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ..data.outcomes import Outcomes
from ..models.multivariate.batch import Fit, Problem, fit_all

METHODS = ("reml", "ml", "common", "bayes")
OTHER_CAP = 0.95

Estimates = dict[str, np.ndarray]
"""Columns of a table with a row for each coefficient."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """What any method finds."""

    joint: Estimates
    alone: Estimates
    other_cap: Estimates | None
    direct: np.ndarray
    total: np.ndarray
    psi: np.ndarray
    """The between-study covariance, or its draws."""
    diagnostics: dict[str, float]
    priors: dict[str, float] | None = None

    @property
    def tau(self) -> np.ndarray:
        return _median_tau(self.psi)

    @property
    def correlation(self) -> np.ndarray:
        """NaN where an SD is zero."""
        draws = self.psi.reshape(-1, *self.psi.shape[-2:])
        tau = np.sqrt(np.diagonal(draws, 0, 1, 2))
        products = tau[:, :, None] * tau[:, None, :]
        return np.median(draws / np.where(products > 0, products, np.nan), axis=0).clip(-1, 1)


def fit_by_likelihood(data: Outcomes, level: float, method: str, as_it_is: bool) -> Fitted:
    """Everything in one Stan call. A fit's moment estimator gives way to REML in the refits."""
    own_psi = data.fit.psi if data.fit and as_it_is else None
    problem = Problem.of(data, method if method in METHODS else "reml", own_psi, weights=True)
    count = len(data.names)
    recapped = [Problem.of(other, method) for other in _with_other_cap(data)]
    joint, *rest = fit_all([problem, *map(problem.alone, range(count)), *recapped])
    z = NormalDist().inv_cdf((1 + level) / 2)

    def estimates(fit: Fit) -> Estimates:
        ends = {"lower": fit.estimate - z * fit.se, "upper": fit.estimate + z * fit.se}
        return {"estimate": fit.estimate, "se": fit.se} | ends

    psis = [_exact_zeros(problem.alone(r), rest[r].psi) for r in range(count)]
    return Fitted(
        joint=estimates(joint) | {"bos": joint.bos},
        alone=_by_coefficient(data, [estimates(fit) for fit in rest[:count]], psis),
        other_cap=estimates(rest[-1]) | {"bos": rest[-1].bos} if recapped else None,
        direct=joint.direct,
        total=joint.total,
        psi=_exact_zeros(problem, joint.psi),
        diagnostics={"log_likelihood": joint.log_likelihood} if method in METHODS else {},
    )


def fit_bayesian(data: Outcomes, level: float, given_priors: Any, seed: int) -> Fitted:
    """BoS and the weights are posterior means, so that the borrowed weights still sum to BoS."""
    from .posterior import Posterior, chosen_priors, sample_posterior

    problem = Problem.of(data, "reml")
    priors = chosen_priors(given_priors, data.names, problem)
    scales = np.array([priors[f"tau_{name}"] for name in data.names])
    lower, upper = (1 - level) / 2, (1 + level) / 2

    def estimates(found: Posterior) -> Estimates:
        ends = {"lower": found.quantile(lower), "upper": found.quantile(upper)}
        return {"estimate": found.estimate, "se": found.se} | ends

    def with_bos(found: Posterior) -> Estimates:
        return estimates(found) | {
            "bos": found.bos.mean(axis=0),
            "bos_lower": np.quantile(found.bos, lower, axis=0),
            "bos_upper": np.quantile(found.bos, upper, axis=0),
            "bos_mc_error": found.bos_mc_error(),
        }

    joint, *recapped = (
        sample_posterior(Problem.of(version, "reml"), scales, priors["lkj"], seed)
        for version in (data, *_with_other_cap(data))
    )
    alone = [sample_posterior(problem.alone(r), scales[[r]], 1, seed) for r in range(len(scales))]
    (averaged,) = fit_all([problem._replace(psi=joint.psi, weights=True)])
    return Fitted(
        joint=with_bos(joint),
        alone=_by_coefficient(data, list(map(estimates, alone)), [found.psi for found in alone]),
        other_cap=with_bos(recapped[0]) if recapped else None,
        direct=averaged.direct,
        total=averaged.total,
        psi=joint.psi,
        diagnostics=joint.diagnostics | {"draws": len(joint.psi)},
        priors=priors,
    )


def _with_other_cap(data: Outcomes) -> list[Outcomes]:
    """The data with the lower cap on correlations, if any was capped."""
    if data.counts is None or not data.counts["capped"].any():
        return []
    capped = np.isin(data.studies, data.counts["study"][data.counts["capped"]].tolist())
    correlation = data.correlation[:, 0, 1]
    return [
        data.with_correlation(np.where(capped, np.copysign(OTHER_CAP, correlation), correlation))
    ]


def _by_coefficient(
    data: Outcomes, alone: Sequence[Estimates], psis: Sequence[np.ndarray]
) -> Estimates:
    """The univariate fits' columns, in the order of the joint fit's coefficients."""
    outcome = data.coefficients.outcome
    order = np.argsort(np.argsort(outcome, kind="stable"))
    columns = {name: np.concatenate([fit[name] for fit in alone])[order] for name in alone[0]}
    return columns | {"tau": np.concatenate(list(map(_median_tau, psis)))[outcome]}


def _median_tau(psi: np.ndarray) -> np.ndarray:
    return np.median(np.sqrt(np.diagonal(psi, 0, -2, -1)).reshape(-1, psi.shape[-1]), axis=0)


def _exact_zeros(problem: Problem, psi: np.ndarray) -> np.ndarray:
    """`psi` with 0 for each variance that is nothing beside the most precise study's."""
    variance = np.diagonal(problem.within, 0, 1, 2)
    kept = np.diag(psi) > 1e-6 * np.where(variance > 0, variance, np.inf).min(axis=0)
    return np.where(np.outer(kept, kept), psi, 0.0)
