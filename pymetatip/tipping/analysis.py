"""The public entry to tipping-point analysis."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from ..data.tables import Arms, Effects
from ..models.arm.families import FAMILIES
from ..models.priors import Priors
from ..sources.loading import load_any, load_arms, load_effects
from .arm_analysis import analyse_arms
from .contrast_analysis import analyse_effects
from .options import Options
from .result import TippingResult

_NO_ARMS = (
    "These data are estimates, with no arms whose correlation could be varied, so the "
    "heterogeneity tau was varied instead."
)


def tipping_point(
    source: Any,
    link: str | None = None,
    sd: str = Options.sd,
    rho: Sequence[float] | None = None,
    level: float | None = None,
    priors: Priors | Mapping[str, Any] | str | None = None,
    marginal: str = Options.marginal,
    seed: int = Options.seed,
    family: str | None = None,
    covariates: str | Sequence[str] | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    model: str | None = None,
    method: str = Options.method,
    tau: Sequence[float] | None = None,
    thresholds: float | Sequence[float] = Options.thresholds,
    null: Mapping[str, float] | float | None = None,
    control_risk: float | None = None,
    columns: Mapping[str, str] | None = None,
    reference: str | None = None,
    measure: str | None = None,
    small_values: str | None = None,
) -> TippingResult:
    """Find where a meta-analysis's conclusion would flip, and how probable that is.

    Parameters
    ----------
    source
        A DataFrame, an R object, or the path of a CSV, Excel, RevMan or ``.rds`` file. Three or
        more treatments make a network.
    link
        For a binary outcome: ``"logit"`` (the default), ``"probit"`` or ``"cloglog"``.
    sd
        ``"equal"`` or ``"unequal"`` between-study SDs; ``"auto"`` chooses by DIC.
    rho
        The range of the between-arm correlation to search; it does not change the prior. By
        default -0.99 to 0.9999, or for K treatments from just above -1/(K - 1). It ends at 0.99
        under a uniform or beta prior for rho, such as the paper's.
    level
        The level of every credible interval; by default a fit's own, or 0.95.
    priors
        A `Priors`, or the same as a mapping. The defaults were learnt from Cochrane reviews.
        ``"paper"`` gives the vague priors of Han et al. (2024).
    marginal
        ``"exact"`` marginal risks, or the ``"paper"``'s approximation for the logit link.
    seed
        The same seed gives the same result on any number of cores.
    family
        ``"binomial"``, ``"beta-binomial"``, ``"poisson"`` or ``"normal"``; by default the first
        that suits the source's arms.
    covariates
        Columns of study-level moderators; by default a fit's own.
    at
        The values of numeric covariates at which to report the effect, such as
        ``{"dose": [10, 40]}``. The arm-based model's default is their quartiles.
    model
        ``"arm"`` sweeps rho in the arm-based model. ``"contrast"`` sweeps the heterogeneity SD
        tau for any estimates with variances. By default, ``"arm"`` if the source has arms.
    method
        ``"quadrature"`` or ``"nuts"``; ``"auto"`` takes quadrature wherever it is accurate.
    tau
        The range of tau to search; by default from 0 to three times a typical size.
    thresholds
        The relative changes in an estimate, up or down, beyond which it tips by magnitude.
    null
        Decision thresholds to use in place of no effect, such as ``{"RR": 0.8}``. The verdict is
        then about them.
    control_risk
        The control risk for absolute effects; by default the model's own.
    columns
        The source's name for any of our columns, such as ``{"events_t": "deaths"}``.
    reference
        The control treatment of a long table.
    measure
        The effect that the verdict is about, such as ``"RR"``; by default a fit's own. For a table
        of estimates, metafor's name for what ``yi`` holds.
    small_values
        For ranking a network: whether small values are ``"desirable"`` or ``"undesirable"``.
    """
    options = Options(
        link=link,
        sd=sd,
        rho=rho,
        level=level,
        priors=priors,
        marginal=marginal,
        seed=seed,
        family=family,
        covariates=covariates,
        at=at,
        model=model,
        method=method,
        tau=tau,
        thresholds=thresholds,
        null=null,
        control_risk=control_risk,
        columns=columns,
        reference=reference,
        measure=measure,
        small_values=small_values,
    )
    data = load_source(source, options)
    if isinstance(data, Arms):
        options.check_belong_to("arm")
        return analyse_arms(data, options)
    options.check_belong_to("contrast")
    if model is None:
        data = dataclasses.replace(data, notes=(_NO_ARMS, *data.notes))
    return analyse_effects(data, options)


def load_source(source: Any, options: Options) -> Arms | Effects:
    """The checked data that `options` ask for or, if they leave it open, that `source` has."""
    columns, reference, covariates = options.columns, options.reference, options.covariates
    if options.model == "arm" or options.family:
        kind = FAMILIES[options.family].kind if options.family else None
        return load_arms(source, columns, reference, covariates, kind)
    load = load_effects if options.model else load_any
    return load(source, columns, options.measure, reference, covariates)
