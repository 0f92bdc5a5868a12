"""The contrast-based model, whose swept parameter is the heterogeneity SD tau."""

import dataclasses
from typing import Any

import numpy as np
from scipy.special import ndtri

from .. import engine
from ..data.tables import LOG_MEASURES, Effects
from ..errors import InputError
from ..results.measures import LINEAR, LOG
from ..sweep.anchors import Efforts, Model
from ..sweep.criteria import Criteria
from ..sweep.measures import Measure, pooled_measures, with_nulls
from ..sweep.parameter import Heterogeneity, checked_range
from ..sweep.posterior import SCORES, Posterior, probabilities
from .defaults import RHODES, TURNER
from .distributions import HalfNormal, SdPrior, log_shape
from .priors import Priors
from .regression import Combination, Regression

SUPPORT = (0.0, np.inf)
_ANCHORS = 241
_BINARY_RATIOS = ("OR", "RR", "PETO", "MPOR", "MPRR")
_STANDARDISED = ("SMD", "SMC", "OR2D", "PBIT")


class ContrastModel(Model):
    """The normal-normal random-effects model. At a fixed tau it is metafor's ``rma(tau2=)``."""

    def __init__(
        self, effects: Effects, regression: Regression, tau: Any, priors: Priors, criteria: Criteria
    ) -> None:
        if others := set(priors.written()) - {"mean", "sd"}:
            raise InputError(
                f"The contrast-based model has no {min(others)}. Give the pooled effect's prior as "
                "that for mean, and tau's as that for sd."
            )
        if effects.is_network and priors.mean:
            raise InputError("A network of contrasts has flat priors for its effects. Omit mean.")
        y, v = (effects.table[name].to_numpy(dtype=float) for name in ("yi", "vi"))
        self._y: np.ndarray = regression.rotated[0] if regression.rotated else y
        self._v: np.ndarray = regression.rotated[1] if regression.rotated else v
        self._regression, self._mean_prior, self.level = regression, priors.mean, criteria.level
        self.prior = prior = priors.sd or default_prior(effects)[0]
        top = prior.limits(SUPPORT)[1]
        if isinstance(prior, HalfNormal) or log_shape(prior):
            top = 3 * (prior.scale if isinstance(prior, HalfNormal) else typical_tau(effects))
        self.parameter = Heterogeneity(
            name="tau",
            support=SUPPORT,
            default_range=(0, top),
            search=(0, top) if tau is None else checked_range("tau", tau, 0, np.inf),
            prior=prior,
            scale=min(np.sqrt(self._v.min()), top / 10),
        )
        combinations = regression.combinations
        both = [_measures(effects.measure, self._v, each) for each in combinations]
        effects_first = [i for i, each in enumerate(combinations) if each.is_effect]
        # A decision threshold is for effects. A slope is still set against none.
        nulled = iter(with_nulls([both[i][0] for i in effects_first], criteria.null))
        self.measures = [
            dataclasses.replace(next(nulled) if each.is_effect else own, decides=each.decides)
            for each, (own, _) in zip(combinations, both, strict=True)
        ]
        self._predicted = [i for i in effects_first if combinations[i].decides]
        self.measures += [both[i][1] for i in self._predicted]

    def first_efforts(self) -> Efforts:
        """Every tabulated value is an anchor, so that the curves there are exact."""
        parameter = self.parameter
        tabulated = parameter.to_line(parameter.grid())
        even = np.linspace(0, max(parameter.prior_limits()[1], tabulated[-1]), _ANCHORS)
        apart = abs(even[:, None] - tabulated).min(axis=1) > even[1] / 2
        apart[0] = tabulated[0] > 0
        return dict.fromkeys(np.union1d(tabulated, even[apart]).tolist(), 0)

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        design, combinations = self._regression.design, self._regression.combinations
        # The prior for the mean is on the effect in the average study.
        prior, average = self._mean_prior, design.mean(axis=0)
        found = engine.run(
            "contrast",
            {
                "studies": len(self._y),
                "y": self._y,
                "v": self._v,
                "P": len(average),
                "X": design,
                "prior_mean": average * (prior.mean / (average @ average) if prior else 0),
                "prior_precision": np.outer(average, average) * (prior.sd**-2 if prior else 0),
                "reported": len(combinations),
                "weights": [each.weights for each in combinations],
                "values": len(efforts),
                "tau": self.parameter.from_line(np.array(list(efforts))),
            },
        )
        scores = np.concatenate([ndtri(probabilities(self.level)), SCORES])
        centre = np.hstack([found["estimate"], found["estimate"][:, self._predicted]])
        spread = np.hstack([found["estimate_sd"], found["new_study_sd"][:, self._predicted]])
        quantiles = (centre[..., None] + spread[..., None] * scores)[:, None]
        return {
            position: Posterior(q[..., :3], q[..., 3:], np.array([evidence]))
            for position, q, evidence in zip(efforts, quantiles, found["log_evidence"], strict=True)
        }


def default_prior(effects: Effects) -> tuple[SdPrior, str]:
    """Tau's prior for this measure, and where it comes from."""
    if effects.measure in _BINARY_RATIOS:
        return TURNER, "turner"
    if effects.measure.startswith(_STANDARDISED):
        return RHODES, "rhodes"
    return HalfNormal(typical_tau(effects)), "scaled_to_data"


def typical_tau(effects: Effects) -> float:
    """A size for tau that is never below the spread of the estimates.

    It is 0.5 for log ratios and standardised differences, unless they spread more. Other measures
    may have units, so theirs comes from the data alone and changes with the units.
    """
    spread = effects.table["yi"].std()
    if effects.measure in LOG_MEASURES or effects.measure.startswith(("SM", *_STANDARDISED)):
        return max(0.5, float(f"{spread:.2g}"))
    return float(np.hypot(spread, np.sqrt(effects.table["vi"].median())))


def _measures(code: str, variances: np.ndarray, of: Combination) -> tuple[Measure, Measure]:
    """A combination's own measure, and that in a new study."""
    own, new = pooled_measures(code, variances, of.keys)
    if of.is_effect:
        return own, new
    if own.scale is LOG:
        return Measure(f"{own.name}_ratio", LOG, own.keys, null=1), new
    return Measure(f"{code}_difference", LINEAR, own.keys, null=0), new
