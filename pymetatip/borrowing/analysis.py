"""Borrowing of strength: from any source to the result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import checks, engine
from ..data.columns import Columns
from ..data.outcomes import Outcomes
from ..errors import InputError
from ..results.base import installed_versions
from ..sources.loading import load_outcomes
from . import cautions
from .fitting import METHODS, OTHER_CAP, Fitted, fit_bayesian, fit_by_likelihood
from .result import BorrowingResult, rating


def borrowing_of_strength(
    source: Any,
    method: str | None = None,
    *,
    within_correlation: float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    columns: Columns | None = None,
    level: float = 0.95,
    priors: Mapping[str, float] | None = None,
    seed: int = 1,
) -> BorrowingResult:
    """How much of each pooled estimate's precision comes from the other outcomes.

    Parameters
    ----------
    source
        An ``rma.mv``, ``mvmeta`` or ``mixmeta`` fit; or a DataFrame or the path of a CSV, Excel or
        ``.rds`` file. A table has ``y_NAME`` with ``se_NAME`` or ``var_NAME`` for each outcome, and
        ``corr`` or ``corr_A_B``; or ``study, outcome, yi, vi``; or, for binary outcomes,
        ``study, outcome, events_t, n_t, events_c, n_c``.
    method
        ``"reml"``, ``"ml"``, ``"common"`` or ``"bayes"``. By default a table is fitted by REML and
        a fitted object is taken as it is. Naming a method other than a fit's own refits it.
    within_correlation
        One within-study correlation to assume for every study and pair of outcomes.
    relation
        How two binary outcomes are related: ``"subset"`` (the counts show which of which) or
        ``"exclusive"``. Their within-study correlations follow from it.
    measure
        The scale for binary outcomes: ``"OR"`` (the default) or ``"RR"``, as logs, or ``"RD"``.
    columns
        The table's name for any of our columns, such as ``{"y_pain": "b1", "se_pain": "se1"}``.
    level
        Of the intervals.
    priors
        For ``method="bayes"``: ``"tau"`` or ``"tau_NAME"``, the scale of the half-normal prior on
        each between-study SD, and ``"lkj"``, the shape of the prior on their correlations.
    seed
        For ``method="bayes"``.

    Returns
    -------
    BorrowingResult
    """
    level, seed = checks.level(level), checks.whole_number("seed", seed)
    if method is not None:
        checks.choice("method", method, METHODS)
    if priors is not None and method != "bayes":
        raise InputError('priors= is for method="bayes". Choose that method, or leave priors out.')
    data = load_outcomes(source, columns, within_correlation, relation, measure)
    method = method or (data.fit.method if data.fit else "reml")
    as_it_is = data.fit is not None and method == data.fit.method and within_correlation is None
    if not as_it_is and method not in METHODS:
        method = "reml"
    if data.fit:
        as_fitted = data if within_correlation is None else load_outcomes(source)
        cautions.check_reading(as_fitted, data.fit)
    if method == "bayes":
        fitted = fit_bayesian(data, level, priors, seed)
    else:
        fitted = fit_by_likelihood(data, level, method, as_it_is)
    summary = _summary(data, fitted)
    boundary = cautions.boundary(data, fitted.psi) if method not in ("common", "bayes") else None
    return BorrowingResult(
        summary=summary,
        weights=_weights(data, fitted),
        univariate=_univariate(data, fitted),
        between=_between(data, fitted),
        cap=_cap(data, fitted),
        data=data.to_table(),
        counts=pd.DataFrame({"study": np.array([], dtype=str)})
        if data.counts is None
        else data.counts,
        verdict=rating(summary["bos"].max()),
        boundary=boundary,
        diagnostics=fitted.diagnostics,
        settings={
            "method": method,
            "fit": data.fit and data.fit.package,
            "refitted": data.fit is not None and not as_it_is,
            "within_correlation": within_correlation,
            "relation": relation,
            "measure": None if data.counts is None else measure or "OR",
            "level": level,
            "priors": fitted.priors,
            "seed": seed,
        },
        versions=installed_versions(**engine.versions()),
        notes=[*data.notes, *cautions.notes(data, method, as_it_is)],
    )


def _summary(data: Outcomes, fitted: Fitted) -> pd.DataFrame:
    design, bos = data.coefficients, fitted.joint["bos"]
    studies = data.reported.sum(axis=0)[design.outcome]
    extra = studies * bos / (100 - bos)
    return pd.DataFrame(
        dict(
            outcome=np.array(design.names, dtype=str),
            **fitted.joint,
            studies=studies,
            extra_studies=extra,
        )
    )


def _weights(data: Outcomes, fitted: Fitted) -> pd.DataFrame:
    names = data.coefficients.names
    borrowed = fitted.total - fitted.direct
    return pd.DataFrame(
        {
            "study": np.tile(np.array(data.studies, dtype=str), len(names)),
            "outcome": np.repeat(np.array(names, dtype=str), len(data.studies)),
            "direct": fitted.direct.ravel(),
            "borrowed": np.where(abs(borrowed) < 1e-11, 0, borrowed).ravel(),
            "total": fitted.total.ravel(),
        }
    )


def _univariate(data: Outcomes, fitted: Fitted) -> pd.DataFrame:
    reduction = 100 * (1 - (fitted.joint["se"] / fitted.alone["se"]) ** 2)
    outcome = np.array(data.coefficients.names, dtype=str)
    return pd.DataFrame(dict(outcome=outcome, **fitted.alone, variance_reduction=reduction))


def _between(data: Outcomes, fitted: Fitted) -> pd.DataFrame:
    r, s = np.triu_indices(len(data.names), 1)
    tau, names = fitted.tau, np.array(data.names, dtype=str)
    return pd.DataFrame(
        {
            "outcome": names[r],
            "other": names[s],
            "tau": tau[r],
            "tau_other": tau[s],
            "correlation": np.where(data.together.any(axis=0), fitted.correlation, np.nan)[r, s],
            "studies": data.together.sum(axis=0)[r, s],
        }
    )


def _cap(data: Outcomes, fitted: Fitted) -> pd.DataFrame:
    other = fitted.other_cap or dict.fromkeys(("estimate", "se", "bos"), np.empty(0))
    rows = len(other["bos"])
    return pd.DataFrame(
        dict(
            outcome=np.array(data.names[:rows], dtype=str),
            cap=np.full(rows, OTHER_CAP),
            **{name: other[name] for name in ("estimate", "se", "bos")},
            bos_change=other["bos"] - fitted.joint["bos"][:rows],
        )
    )
