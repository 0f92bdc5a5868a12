"""The public entry to tipping-point analysis."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError
from ..models.priors import Priors, as_priors
from ..sources.loading import load_arms, load_effects
from ..sweep.criteria import Criteria
from .arm_analysis import ArmSettings, analyse_arms
from .contrast_analysis import analyse_effects
from .result import TippingResult

_OWN_OPTIONS = {"arm": ("link", "sd", "rho", "marginal", "method"), "contrast": ("tau", "measure")}


def tipping_point(
    source: Any,
    link: str = "logit",
    sd: str = "auto",
    rho: Sequence[float] | None = None,
    level: float = 0.95,
    priors: Priors | Mapping[str, Any] | str | None = None,
    marginal: str = "exact",
    seed: int = 1,
    *,
    model: str = "arm",
    method: str = "auto",
    tau: Sequence[float] | None = None,
    thresholds: float | Sequence[float] = (0.15, 0.3),
    null: Mapping[str, float] | float | None = None,
    control_risk: float | None = None,
    columns: Mapping[str, str] | None = None,
    reference: str | None = None,
    measure: str | None = None,
) -> TippingResult:
    """Find where a meta-analysis's conclusion would flip, and how probable that is.

    Parameters
    ----------
    source
        A DataFrame, an R object, or the path of a CSV, Excel, RevMan or ``.rds`` file. Three or
        more treatments make a network.
    link
        ``"logit"``, ``"probit"`` or ``"cloglog"``.
    sd
        ``"equal"`` or ``"unequal"`` between-study SDs; ``"auto"`` chooses by DIC.
    rho
        The range of the between-arm correlation to search; it does not change the prior. By
        default -0.99 to 0.99, or for K treatments from just above -1/(K - 1).
    level
        The level of every credible interval.
    priors
        A `Priors`, or the same as a mapping. ``"paper"`` chooses the default priors on purpose,
        so that even an arm without events gets an estimate.
    marginal
        ``"exact"`` marginal risks, or the ``"paper"``'s approximation for the logit link.
    seed
        The same seed gives the same result on any number of cores.
    model
        ``"arm"`` sweeps rho in the arm-based model. ``"contrast"`` sweeps the heterogeneity SD
        tau for any estimates with variances.
    method
        ``"quadrature"`` or ``"nuts"``; ``"auto"`` takes quadrature except for networks.
    tau
        The range of tau to search; by default from 0 to three times its prior's scale.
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
        For the contrast-based model: the effect to derive from counts (``"OR"``, ``"RR"`` or
        ``"RD"``), or metafor's name for what ``yi`` holds.
    """
    return _planned(locals())(source)


def check_options(**options: Any) -> None:
    """Refuse what `tipping_point` would refuse whatever the data, before any are read."""
    try:
        bound = inspect.signature(tipping_point).bind(None, **options)
    except TypeError as error:
        raise InputError(f"A tipping-point analysis {error}.") from error
    bound.apply_defaults()
    _planned(bound.arguments)


def _planned(given: dict[str, Any]) -> Callable[[Any], TippingResult]:
    """Check the arguments of `tipping_point`, and return the analysis that they ask for."""
    model = checks.choice("model", given["model"], _OWN_OPTIONS)
    for other, names in _OWN_OPTIONS.items():
        for name in names if other != model else ():
            if not np.array_equal(
                given[name], inspect.signature(tipping_point).parameters[name].default
            ):
                raise InputError(
                    f'{name}= belongs to model="{other}". Choose that, or leave it out.'
                )
    criteria = Criteria.checked(
        *(given[name] for name in ("level", "thresholds", "null", "control_risk"))
    )
    priors, seed = as_priors(given["priors"]), checks.whole_number("seed", given["seed"])
    columns, reference = given["columns"], given["reference"]
    if model == "contrast":
        return lambda source: analyse_effects(
            load_effects(source, columns, given["measure"], reference),
            given["tau"],
            priors,
            criteria,
            seed,
        )
    own = {name: given[name] for name in _OWN_OPTIONS["arm"]}
    settings = ArmSettings(**own, priors=priors, seed=seed, criteria=criteria)
    return lambda source: analyse_arms(load_arms(source, columns, reference), settings)
