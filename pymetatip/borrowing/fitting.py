"""The fits that one analysis needs: joint, each outcome alone, and under another cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.linear_model import LinearModel, singular_studies
from ..data.targets import ALL
from ..models.multivariate.batch import WEIGHTS, ModelFit, Problem, fit_all, search_work
from ..models.multivariate.components import TermEstimate
from .preparing import LIKELIHOOD_METHODS, Prepared

OTHER_CAP = 0.95
_MOST_WORK_ALONE = 3e7
"""Past this the separate fits, which are only for comparison, would take many seconds."""
_ALONE = ("estimate", "se", "lower", "upper", "tau")

Numbers = dict[str, np.ndarray]
"""Columns of a table with a row for each quantity."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """What any method finds."""

    joint: Numbers
    alone: Numbers
    """NaN where there is no such fit."""
    other_cap: Numbers | None
    direct: np.ndarray
    total: np.ndarray
    terms: list[TermEstimate]
    """A Bayesian fit's covariance is made of the posterior medians of the SDs and correlations."""
    diagnostics: dict[str, float]
    priors: dict[str, float] | None = None


def fit_by_likelihood(prepared: Prepared, level: float) -> Fitted:
    """Everything in one Stan call. A fit's moment estimator gives way to REML in the refits."""
    model, method = prepared.model, prepared.estimator
    singles = _singles(model, method)
    recapped = [] if prepared.method == "riley" else _with_other_cap(model)
    problems = [Problem(each, method) for each in (*singles.values(), *recapped)]
    if not prepared.as_it_is:
        problems.append(Problem(model, method, WEIGHTS))
    fits = fit_all(problems) if problems else []
    joint = prepared.own if prepared.own and prepared.as_it_is else fits[-1]

    def columns(fit: ModelFit) -> Numbers:
        lower, upper = fit.limits(level)
        return {"estimate": fit.estimate, "se": fit.se, "lower": lower, "upper": upper}

    alone = {
        source: columns(fit) | {"tau": _total_sd(fit.problem.model, fit.terms)}
        for source, fit in [*zip(singles, fits, strict=False), (ALL, joint)]
    }
    other = fits[len(singles)] if recapped else None
    has_likelihood = prepared.method in (*LIKELIHOOD_METHODS, "riley")
    return Fitted(
        joint=columns(joint) | {"bos": joint.bos},
        alone=_by_quantity(model, alone),
        other_cap=columns(other) | {"bos": other.bos} if other else None,
        direct=joint.weights[0],
        total=joint.weights[1],
        terms=_exact_zeros(model, joint.terms),
        diagnostics={"log_likelihood": joint.log_likelihood} if has_likelihood else {},
    )


def fit_bayesian(model: LinearModel, level: float, given_priors: Any, seed: int) -> Fitted:
    """BoS and the weights are posterior means, so that the borrowed weights still sum to BoS."""
    from .posterior import PsiDraws, chosen_priors, sample_posterior  # SciPy's solvers load slowly

    priors = chosen_priors(given_priors, model)
    lower, upper = (1 - level) / 2, (1 + level) / 2

    def sampled(version: LinearModel) -> PsiDraws:
        scales = np.array([priors[f"tau_{name}"] for name in version.terms[0].levels])
        return sample_posterior(version, scales, priors["lkj"], seed)

    def columns(found: PsiDraws) -> Numbers:
        ends = {"lower": found.quantile(lower), "upper": found.quantile(upper)}
        return {"estimate": found.estimate, "se": found.se} | ends

    def with_bos(found: PsiDraws) -> Numbers:
        return columns(found) | {
            "bos": found.bos.mean(axis=0),
            "bos_lower": np.quantile(found.bos, lower, axis=0),
            "bos_upper": np.quantile(found.bos, upper, axis=0),
            "bos_mc_error": found.bos_mc_error(),
        }

    joint, *recapped = map(sampled, (model, *_with_other_cap(model)))
    singles = {source: (each, sampled(each)) for source, each in _singles(model, "reml").items()}
    alone = {
        source: columns(found) | {"tau": _total_sd(each, [_medians(found.psi)])}
        for source, (each, found) in (singles | {ALL: (model, joint)}).items()
    }
    averaged = fit_all([Problem(model, "reml", WEIGHTS, psi=joint.psi)])[0]
    return Fitted(
        joint=with_bos(joint),
        alone=_by_quantity(model, alone),
        other_cap=with_bos(recapped[0]) if recapped else None,
        direct=averaged.weights[0],
        total=averaged.weights[1],
        terms=[_medians(joint.psi)],
        diagnostics=joint.diagnostics | {"draws": len(joint.psi)},
        priors=priors,
    )


def _singles(model: LinearModel, method: str) -> dict[int, LinearModel]:
    """The model of each set of direct evidence, if we can fit that."""
    searched = method != "common"
    if searched and not model.is_network and any(term.obstacle for term in model.terms):
        if not model.is_grid:
            return {}
        model = model.unstructured()
    if search_work(model) > _MOST_WORK_ALONE:
        return {}
    singles = {source: model.alone(source) for source in range(len(model.targets.evidence))}
    # A fit's V may be singular, as long as its random effects make up for that.
    return {s: each for s, each in singles.items() if not (model.fit and singular_studies(each))}


def _with_other_cap(model: LinearModel) -> list[LinearModel]:
    """The data with the lower cap on correlations, if any was capped."""
    if model.counts is None or not model.counts["capped"].any():
        return []
    capped = np.isin(model.studies, model.counts["study"][model.counts["capped"]].tolist())
    correlation, pairs = np.zeros(len(capped)), model.correlations
    correlation[model.study[pairs.first]] = pairs.value
    return [
        model.with_correlation(np.where(capped, np.copysign(OTHER_CAP, correlation), correlation))
    ]


def _by_quantity(model: LinearModel, alone: dict[int, Numbers]) -> Numbers:
    """The separate fits' columns, in the order of the joint fit's quantities."""
    columns = {name: np.full(len(model.targets.names), np.nan) for name in _ALONE}
    for source, own in alone.items():
        chosen = model.targets.source == source
        for name, column in columns.items():
            column[chosen] = own[name][chosen] if source == ALL and name != "tau" else own[name]
    lost = ~(columns["se"] > 0) | np.isnan(columns["lower"])
    return {name: np.where(lost, np.nan, column) for name, column in columns.items()}


def _total_sd(model: LinearModel, found: Sequence[TermEstimate]) -> np.ndarray:
    """Of an estimate's random effects together, on average."""
    terms = zip(model.terms, _exact_zeros(model, found), strict=False)
    variance = sum(term.variances(each.covariance).mean() for term, each in terms)
    return np.asarray(np.sqrt(variance))


def _medians(psi: np.ndarray) -> TermEstimate:
    tau = np.sqrt(np.diagonal(psi, 0, 1, 2))
    correlation = np.median(psi / tau[:, :, None] / tau[:, None, :], axis=0)
    return TermEstimate(correlation * np.outer(*[np.median(tau, axis=0)] * 2))


def _exact_zeros(model: LinearModel, found: Sequence[TermEstimate]) -> list[TermEstimate]:
    """With 0 for each variance that is nothing beside the most precise estimate's."""
    cleaned = []
    for term, each in zip(model.terms, found, strict=False):
        influence = np.zeros(len(term.levels))
        np.maximum.at(influence, term.level, term.loading**2 / model.variance.clip(1e-100)[:, None])
        kept = np.diag(each.covariance) * influence > 1e-6
        cleaned.append(each._replace(covariance=each.covariance * np.outer(kept, kept) + 0.0))
    return cleaned
