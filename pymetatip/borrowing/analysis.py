"""Borrowing of strength: from any source to the result."""

from collections.abc import Mapping
from typing import Any

from .. import checks, engine
from ..data.columns import Columns
from ..errors import InputError
from ..results.base import installed_versions
from . import cautions, frames, verdict
from .fitting import fit_bayesian, fit_by_likelihood
from .preparing import LIKELIHOOD_METHODS, prepare
from .result import BorrowingResult

METHODS = (*LIKELIHOOD_METHODS, "bayes", "riley")


def borrowing_of_strength(
    source: Any,
    method: str | None = None,
    *,
    within_correlation: float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    reference: str | None = None,
    columns: Columns | None = None,
    level: float | None = None,
    priors: Mapping[str, float] | None = None,
    seed: int = 1,
) -> BorrowingResult:
    """Each study's weight, and how much of each pooled estimate's precision is borrowed from the
    other outcomes or, in a network, from indirect evidence.

    Parameters
    ----------
    source
        A fit of ``rma.mv``, ``rma``, meta, mvmeta, mixmeta or netmeta; or a DataFrame or the
        path of a CSV, Excel or ``.rds`` file. A table has ``y_NAME`` with ``se_NAME`` or
        ``var_NAME`` for each outcome, and ``corr`` or ``corr_A_B``; or ``study, outcome, yi, vi``;
        or, for binary outcomes, ``study, outcome, events_t, n_t, events_c, n_c``. A network has a
        row for each arm, such as ``study, treatment, events, n``, or for each pair of arms.
    method
        ``"reml"``, ``"ml"``, ``"common"``, ``"bayes"``, or ``"riley"`` where no within-study
        correlation is known. By default a table is fitted by REML and a fitted object is taken as
        it is. Naming a method other than a fit's own refits it.
    within_correlation
        One within-study correlation to assume for every study and pair of estimates.
    relation
        How two binary outcomes are related: ``"subset"`` (the counts show which of which) or
        ``"exclusive"``. Their within-study correlations follow from it.
    measure
        For counts, ``"OR"`` (the default), ``"RR"`` or ``"RD"``. For estimates, metafor's name for
        what they are, such as ``"HR"`` for log hazard ratios, if the source does not say.
    reference
        The treatment that a network's comparisons start from.
    columns
        The table's name for any of our columns, such as ``{"y_pain": "b1", "se_pain": "se1"}``.
        For a fit, the columns of its data that hold the ``study`` and the ``outcome``.
    level
        Of the intervals; by default a fit's own, or 0.95.
    priors
        For ``method="bayes"``: ``"tau"`` or ``"tau_NAME"``, the scale of the half-normal prior on
        each between-study SD, and ``"lkj"``, the shape of the prior on their correlations.
    seed
        For ``method="bayes"``.

    Returns
    -------
    BorrowingResult
    """
    seed = checks.whole_number("seed", seed)
    if method is not None:
        checks.choice("method", method, METHODS)
    if priors is not None and method != "bayes":
        raise InputError('priors= is for method="bayes". Choose that method, or leave priors out.')
    reading: dict[str, Any] = {"relation": relation, "measure": measure, "reference": reference}
    prepared = prepare(source, method, columns, within_correlation, **reading)
    model, method, level = prepared.model, prepared.method, prepared.level(level)
    if method == "bayes":
        fitted = fit_bayesian(model, level, priors, seed)
    else:
        fitted = fit_by_likelihood(prepared, level)
    tables = frames.tabulate(model, fitted)
    warned = cautions.on_errors(prepared)
    if method == "riley":
        warned += cautions.overall_correlation(fitted.terms[0].correlation)
    return BorrowingResult(
        **tables,
        verdict=verdict.overall(tables["summary"]),
        boundary=None if method == "bayes" else cautions.boundary(model, fitted.terms),
        cautions=warned,
        diagnostics=fitted.diagnostics,
        settings={
            "method": method,
            "fit": model.fit and model.fit.package,
            "refitted": model.fit is not None and not prepared.as_it_is,
            "within_correlation": within_correlation,
            "relation": relation,
            "measure": model.measure,
            "outcomes": 1 if model.is_network else len(model.outcomes),
            "intervals": prepared.intervals,
            "level": level,
            "priors": fitted.priors,
            "seed": seed,
        },
        versions=installed_versions(**engine.versions()),
        notes=[*warned, *model.notes, *cautions.notes(prepared)],
    )
