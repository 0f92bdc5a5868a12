"""What qualifies a fit's borrowing of strength, and the notes for the reader."""

import itertools

import numpy as np

from ..data.linear_model import LinearModel
from ..data.random_terms import RandomTerm
from ..models.multivariate.components import TermEstimate, unidentified
from ..results.text import listing
from .preparing import LIKELIHOOD_METHODS, SANDWICHES, Prepared

_UNSTABLE_OVERALL_CORRELATION = 0.95


def is_by_outcome(model: LinearModel, term: RandomTerm) -> bool:
    """Whether a term's levels are the outcomes."""
    return len(term.levels) > 1 and sorted(term.levels) == sorted(model.outcomes)


def boundary(model: LinearModel, found: list[TermEstimate]) -> str | None:
    """Why a between-study covariance of the outcomes is singular and what that means, if it is."""
    causes = [
        cause
        for term, each in zip(model.terms, found, strict=False)
        if is_by_outcome(model, term) and not (term.pattern and term.pattern.overall)
        for cause in _singular(term, each.covariance)
    ]
    if not causes:
        return None
    advice = '; method="bayes" allows for the uncertainty' if model.is_grid else ""
    return (
        f"The between-study covariance is singular, on the boundary of what is possible: "
        f"{'; '.join(causes)}. This is common when studies are few or heterogeneity is small, and "
        "is not a failure to converge. BoS takes that estimate as known, and a correlation of 1 "
        f"or -1 can overstate it{advice}."
    )


def _singular(term: RandomTerm, psi: np.ndarray) -> list[str]:
    tau, names = np.sqrt(np.diag(psi)), term.levels
    varying = np.flatnonzero(tau > 0)
    correlation = psi[np.ix_(varying, varying)] / np.outer(tau[varying], tau[varying])
    linked = term.together()[np.ix_(varying, varying)] > 0
    found = []
    if len(varying) < len(tau):
        constant = listing(f'"{name}"' for name in itertools.compress(names, tau == 0))
        found.append(f"the between-study SD of {constant} is 0")
    perfect = [
        f'"{names[varying[r]]}" and "{names[varying[s]]}" is {correlation[r, s]:.0f}'
        for r, s in np.argwhere(np.triu(linked & (abs(correlation) > 0.9995), 1))
    ]
    if perfect:
        found.append(f"the between-study correlation of {listing(perfect, 3)}")
    elif len(varying) > 2 and linked.all() and np.linalg.eigvalsh(correlation)[0] < 5e-4:
        found.append("one outcome's true effect is an exact combination of the others'")
    return found


def overall_correlation(correlation: float) -> list[str]:
    """A caution on the overall-correlation model, if its estimate is extreme."""
    if not abs(correlation) > _UNSTABLE_OVERALL_CORRELATION:
        return []
    return [
        f"The overall correlation is {correlation:.3f}. So near 1 or -1 this model is unstable, "
        "and its estimates and standard errors may mislead (Riley et al. 2008)."
    ]


def on_errors(prepared: Prepared) -> list[str]:
    """Cautions on a fit whose standard errors are not its model's."""
    model = prepared.model
    if model.fit is None or not (adjustment := model.fit.adjustment) or prepared.method == "bayes":
        return []
    robust = model.inference.cluster is not None
    found = []
    if robust:
        found.append(
            "The intervals are cluster-robust, but BoS and the weights are the working model's."
        )
    if adjustment not in SANDWICHES and (model.targets.evidence or not prepared.as_it_is):
        refits = "The separate fits" if prepared.as_it_is else "The refits"
        instead = "the CR1 sandwich" if robust else "plain t intervals"
        found.append(f"{refits} use {instead}, and not the {adjustment} adjustment.")
    return found


def notes(prepared: Prepared) -> list[str]:
    """Sentences on what the data cannot show, and on any refit."""
    model, method, found = prepared.model, prepared.method, []
    for term in () if prepared.as_it_is else model.terms:
        if (lost := unidentified(model, term)).any():
            names = listing(f'"{name}"' for name in itertools.compress(term.levels, lost))
            which = f"report {names}" if len(lost) > 1 else "remain"
            fate = "comes from its prior alone" if method == "bayes" else "was fixed at 0"
            found.append(f"Too few studies {which} to estimate a between-study SD, so it {fate}.")
    if model.is_grid:
        met = RandomTerm.by_level("", model.study, model.outcomes, model.outcome).together()
        if (apart := np.argwhere(np.triu(met == 0))).size:
            pairs = listing(f'"{model.outcomes[r]}" and "{model.outcomes[s]}"' for r, s in apart)
            found.append(
                f"No study reports both {pairs}, so their correlation cannot be estimated."
            )
    if not model.is_network and method != "riley" and model.targets.evidence:
        correlations = model.correlations.value
        if len(correlations) and not correlations.any():
            found.append(
                "Every within-study correlation is 0. If the outcomes come from the same patients, "
                "try a plausible value with within_correlation=."
            )
    if method == "riley":
        found.append(
            'within_study_tipping(..., method="riley") sets this fit beside the usual model at '
            "every within-study correlation."
        )
    if model.fit and not prepared.as_it_is:
        found.append(f"The data of the {model.fit.package} fit were refitted.")
    if prepared.as_it_is and method not in LIKELIHOOD_METHODS and model.targets.evidence:
        found.append(f'The fit used the estimator "{method}"; the separate fits use REML.')
    return found
