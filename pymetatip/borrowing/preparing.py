"""From a source and a method to the model that will be fitted, with a fit's reading proved."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..data.columns import Columns
from ..data.linear_model import Inference, LinearModel, OwnFit, check_within
from ..data.random_terms import RandomTerm
from ..errors import InputError
from ..models.multivariate.batch import WEIGHTS, ModelFit, Problem, fit_all
from ..sources.linear_models import load_model
from ..sources.outcome_tables import assumption_note
from ..sweep.criteria import Criteria

LIKELIHOOD_METHODS = ("reml", "ml", "common")
SANDWICHES = ("CR0", "CR1")
"""The robust variances that we can compute afresh."""
_NO_PAIRS = (
    "No two of these estimates come from the same study, so there is no within-study correlation. "
    'If some do, name the column of studies with columns={"study": "..."}.'
)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model that is ready to be fitted."""

    model: LinearModel
    method: str
    """As the user or their fit named it."""
    own: ModelFit | None
    """The user's fit, rebuilt."""
    as_it_is: bool
    """Whether that is the analysis, with no refit."""

    @property
    def estimator(self) -> str:
        """How variance components are estimated afresh."""
        return self.method if self.method in LIKELIHOOD_METHODS else "reml"

    @property
    def intervals(self) -> str:
        """ "normal", "t", "robust" or "Knapp-Hartung"."""
        inference, fit = self.model.inference, self.model.fit
        if inference.cluster is not None:
            return "robust"
        if fit and fit.adjustment and self.as_it_is:
            return fit.adjustment
        return "normal" if inference.df is None else "t"

    def level(self, asked: float | None) -> float:
        """That of the intervals: as `asked`, or else the fit's own."""
        own = self.model.fit and self.model.fit.level
        return checks.level(own or Criteria.level if asked is None else asked)


def prepare(
    source: Any,
    method: str | None,
    columns: Columns | None,
    within_correlation: float | None,
    *,
    refit: bool = False,
    **reading: Any,
) -> Prepared:
    """Read `source`. With `refit`, even an unchanged fit must be one that we can make afresh."""
    if method == "riley" and within_correlation is not None:
        raise InputError('method="riley" needs no within-study correlation. Leave that out.')
    model = load_model(
        source,
        columns,
        within_correlation=within_correlation,
        needs_correlations=method != "riley",
        **reading,
    )
    fit = model.fit
    own = _rebuilt(model, fit) if fit else None
    method = method or (fit.method if fit else "reml")
    as_it_is = fit is not None and method == fit.method and within_correlation is None and not refit
    if not as_it_is:
        method = method if method in (*LIKELIHOOD_METHODS, "bayes", "riley") else "reml"
        if within_correlation is not None and (fit or model.is_network):
            model = _assuming(model, within_correlation)
        if fit and method != "riley":
            check_within(model)
        model = _for_method(model, method)
    return Prepared(model, method, own, as_it_is)


def require_pairs(model: LinearModel) -> None:
    """Refuse a model that has no within-study correlation to choose."""
    if model.is_network:
        raise InputError(
            "In a network, the correlation of a study's contrasts follows from its shared arms, "
            "and is not assumed. To sweep the between-arm correlation, use tipping_point."
        )
    if model.sample.max() + 1 == len(model.y):
        raise InputError(_NO_PAIRS)


def _rebuilt(model: LinearModel, fit: OwnFit) -> ModelFit:
    """Refuse a fitted object unless what was read from it gives back its own answer."""
    (rebuilt,) = fit_all([Problem(model, "reml" if fit.method == "reml" else "ml", WEIGHTS, True)])
    coefficients, vcov = rebuilt.coefficients
    se, own_se = np.sqrt(np.diag(vcov)), reported_errors(model, fit)
    differences = {"coefficients": (coefficients - fit.coefficients) / se}
    if fit.adjustment in SANDWICHES:
        differences["robust covariance matrix"] = rebuilt.se / own_se - 1
    elif model.inference.cluster is None:
        differences["covariance matrix"] = (vcov - fit.vcov / fit.inflation) / np.outer(se, se)
    for part, difference in reversed(differences.items()):
        if not abs(difference).max() < 1e-5:
            raise InputError(
                f"The {part} (vcov, coef) of this {fit.package} fit cannot be rebuilt from its "
                "data and variance components, so its precision cannot be split. It has been "
                "edited, or uses an option that we do not know. Refit it plainly, or pass a table."
            )
    return dataclasses.replace(rebuilt, se=own_se)


def reported_errors(model: LinearModel, fit: OwnFit) -> np.ndarray:
    """The standard error of each quantity, by the fit's own covariance matrix."""
    matrix = model.targets.matrix
    return np.sqrt(((matrix @ fit.vcov) * matrix).sum(axis=1))


def _assuming(model: LinearModel, correlation: float) -> LinearModel:
    require_pairs(model)
    correlation = checks.number("within_correlation", correlation, -1, 1)
    return _noted(model.with_correlation(correlation), assumption_note(correlation, True))


def _for_method(model: LinearModel, method: str) -> LinearModel:
    """The model with random terms that `method` can estimate: its own, where possible."""
    obstacle = next((term.obstacle for term in model.terms if term.obstacle), "")
    if method in ("bayes", "riley"):
        if not model.is_grid:
            raise InputError(
                f'method="{method}" is for several outcomes, each estimated at most once in a '
                'study. For a network, a multilevel fit or one outcome, use method="reml".'
            )
        if method == "riley":
            return model.with_overall_correlation()
        return dataclasses.replace(model.unstructured(), inference=Inference())
    if method == "common":
        return dataclasses.replace(model, terms=())
    if model.terms and not obstacle:
        return model
    if model.is_grid:
        why = f", because we cannot estimate {obstacle}" if obstacle else ""
        return _noted(model.unstructured(), f"The refit has an unstructured covariance{why}.")
    if not obstacle and len(model.studies) == len(model.y):
        return dataclasses.replace(model, terms=(RandomTerm.intercept("study", model.study),))
    cause = f"we cannot estimate {obstacle}" if obstacle else "it does not say which random effects"
    raise InputError(
        f'This fit cannot be refitted by method="{method}": {cause}. Refit it in R and pass that, '
        "or let assumption_tipping call your own code."
    )


def _noted(model: LinearModel, note: str) -> LinearModel:
    return dataclasses.replace(model, notes=(*model.notes, note))
