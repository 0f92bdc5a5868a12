"""The contrast-based model, whose swept parameter is the heterogeneity SD tau."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from .. import engine
from ..data.tables import LOG_MEASURES, Effects
from ..sweep.anchors import Efforts, Model
from ..sweep.criteria import Criteria
from ..sweep.measures import LINEAR, LOG, Measure, with_nulls
from ..sweep.parameter import Heterogeneity, checked_range
from ..sweep.posterior import SCORES, Posterior, probabilities
from .priors import HalfNormal, Priors

_ANCHORS = 241


class ContrastModel(Model):
    """The normal-normal random-effects model. At a fixed tau it is metafor's ``rma(tau2=)``."""

    def __init__(self, effects: Effects, tau: Any, priors: Priors, criteria: Criteria) -> None:
        self._y, self._v = (effects.table[name].to_numpy(dtype=float) for name in ("yi", "vi"))
        self._mean_prior, self.level = priors.mean, criteria.level
        self.prior = priors.sd or HalfNormal(_default_scale(effects))
        top = 3 * self.prior.scale if isinstance(self.prior, HalfNormal) else self.prior.upper
        self.parameter = Heterogeneity(
            name="tau",
            support=(0, np.inf),
            default_range=(0, top),
            search=(0, top) if tau is None else checked_range("tau", tau, 0, np.inf),
            prior=self.prior,
            scale=min(np.sqrt(self._v.min()), top / 10),
        )
        scale, null = (LOG, 1) if effects.measure in LOG_MEASURES else (LINEAR, 0)
        estimate = Measure(effects.measure, scale, null=null, decides=True)
        new_study = Measure(effects.measure, scale, tips_by_size=False, predicts=True)
        self.measures = [*with_nulls([estimate], criteria.null), new_study]

    def first_efforts(self) -> Efforts:
        last = self.parameter.to_line(max(self.prior.upper, self.parameter.search[1]))
        return dict.fromkeys(np.linspace(0, last, _ANCHORS).tolist(), 0)

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        prior = self._mean_prior
        found = engine.run(
            "contrast",
            {
                "studies": len(self._y),
                "y": self._y,
                "v": self._v,
                "mean_prior_mean": prior.mean if prior else 0.0,
                "mean_prior_precision": prior.sd**-2 if prior else 0.0,
                "values": len(efforts),
                "tau": self.parameter.from_line(np.array(list(efforts))),
            },
        )
        scores = np.concatenate([ndtri(probabilities(self.level)), SCORES])
        spread = np.stack([found["mu_sd"], found["new_study_sd"]], axis=1)
        quantiles = (found["mu"][:, None, None] + spread[..., None] * scores)[:, None]
        return {
            position: Posterior(q[..., :3], q[..., 3:], np.array([evidence]))
            for position, q, evidence in zip(efforts, quantiles, found["log_evidence"], strict=True)
        }


def _default_scale(effects: Effects) -> float:
    """The scale of tau's half-normal prior, never below the spread of the estimates.

    It is 0.5 for log ratios and standardised differences, unless they spread more. Other measures
    may have units, so their scale comes from the data alone and changes with the units.
    """
    spread = effects.table["yi"].std()
    if effects.measure in LOG_MEASURES or effects.measure.startswith("SM"):
        return max(0.5, float(f"{spread:.2g}"))
    return float(np.hypot(spread, np.sqrt(effects.table["vi"].median())))
