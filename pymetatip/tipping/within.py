"""The sweep of an analysis over the within-study correlation that it assumed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import checks
from ..borrowing import cautions
from ..borrowing.preparing import LIKELIHOOD_METHODS, SANDWICHES, prepare, require_pairs
from ..data.targets import ALL
from ..errors import InputError
from ..models.multivariate.batch import ModelFit
from ..models.within import WithinStudyModel
from ..sweep import frames
from ..sweep.anchors import sweep
from ..sweep.criteria import Criteria
from .assembly import make_result
from .result import TippingResult


def within_study_tipping(
    source: Any,
    method: str | None = None,
    *,
    within_correlation: float | None = None,
    search: Sequence[float] | None = None,
    level: float | None = None,
    thresholds: float | Sequence[float] = (0.15, 0.3),
    null: Mapping[str, float] | float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> TippingResult:
    """Find where an analysis's conclusions flip as the within-study correlation moves.

    The correlation is assumed, not estimated, so the result gives no probabilities. Every refit
    keeps a fit's own moderators, random effects and kind of interval.

    Parameters
    ----------
    source, relation, measure, columns
        As for `borrowing_of_strength`.
    method
        ``"reml"``, ``"ml"`` or ``"common"``; by default a fit's own, or REML. With ``"riley"``
        the original result is that of the overall-correlation model, and the sweep is by REML.
    within_correlation
        The guess that the original analysis made, if the source does not hold one.
    search
        The range to search; by default -0.99 to 0.99, or from just above -1/(K - 1) if a
        study has K estimates.
    level
        Of the confidence intervals; by default a fit's own, or 0.95.
    thresholds
        The relative changes in an estimate, up or down, beyond which it tips by magnitude.
    null
        A decision threshold in place of 0, on the scale of the fit: one for all outcomes, or one
        for each by name.
    """
    if method is not None:
        checks.choice("method", method, (*LIKELIHOOD_METHODS, "riley"))
    reading = {"relation": relation, "measure": measure}
    prepared = prepare(source, method, columns, within_correlation, refit=True, **reading)
    data, fit, riley = prepared.model, prepared.model.fit, prepared.method == "riley"
    require_pairs(data)
    if fit and fit.adjustment not in ("", *SANDWICHES):
        raise InputError(
            f"This fit's intervals have the {fit.adjustment} adjustment, which our refits lack. "
            "Give assumption_tipping a function that makes your fit from the correlation, or pass "
            "the fit without the adjustment."
        )
    criteria = Criteria.checked(prepared.level(level), thresholds, null, None)
    usual = data.unstructured() if riley else data
    model = WithinStudyModel(usual, data, prepared.estimator, search, criteria)
    swept = sweep(model)
    tables = frames.tabulate(swept, criteria.thresholds) | {"data": data.to_table()}
    se, bos = swept.original.posterior.extras
    tables["original"] = tables["original"].assign(se=se, bos=bos)
    along = swept.extras_at(model.parameter.grid())
    tables["curve"] = tables["curve"].assign(se=along[:, 0].T.ravel(), bos=along[:, 1].T.ravel())

    notes = list(data.notes)
    pairs = data.correlations.value
    if not riley and not pairs.any():
        notes.append("The original result takes all the estimates of a study to be uncorrelated.")
    settings = {
        "model": "multivariate",
        "method": prepared.method,
        "measure": data.measure,
        "random_effects": [term.name or "study" for term in data.terms],
        "intervals": prepared.intervals,
        "borrows": bool((data.targets.source != ALL).any()),
        "within_correlation": list(model.parameter.search),
        "assumed": None if riley or np.ptp(pairs) > 1e-9 else float(pairs.mean().round(9)),
    }
    warned = []
    if riley:
        warned = cautions.overall_correlation(model.assumed_fit.terms[0].correlation)
    elif prepared.own and fit and within_correlation is None:
        warned = _beside_own(model.assumed_fit, prepared.own, fit.method == prepared.method)
    return make_result(tables, model.parameter.name, criteria, settings, notes, cautions=warned)


def _beside_own(refit: ModelFit, own: ModelFit, same_method: bool) -> list[str]:
    """A caution if the refit at the fit's own correlations is not that fit."""
    if (abs(refit.estimate - own.estimate) + abs(refit.se - own.se) < 0.02 * own.se).all():
        return []
    why = "every fit in the sweep is made afresh"
    if not same_method:
        why += ", by another method"
    elif refit.log_likelihood > own.log_likelihood:
        why += ", and here that found a higher likelihood"
    return [f"The original result of the sweep differs from that of the fit itself: {why}."]
