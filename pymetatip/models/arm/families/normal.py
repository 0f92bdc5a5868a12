"""Means of a measurement."""

import math
from typing import ClassVar

import numpy as np

from ....data.tables import Arms
from ....results.measures import LOG, Scale
from ....sweep.measures import Measure
from ...defaults import LEARNT, RHODES
from ...distributions import FisherNormal, LogT, Normal
from ...priors import Priors
from .base import Family

_LEVEL_SD, _EFFECT_SD = 4.0, 2.8  # weak, since a mean has no empty cells to restrain
_SD_SPREAD = 1.0  # of its log: Rhodes's 1.3 for log tau, less the part that rho's prior brings


class Gaussian(Family):
    """Its unit is the typical SD among an arm's people, and its origin the mean of the means."""

    name, kind, needs = "normal", "mean", "a mean, its SD and n"
    links: ClassVar = {"identity": 5}
    prior_source, within_study = "matched_to_rhodes", "MD"
    model_words = (
        "normal model with correlated normal random effects on the means, keeping single-arm "
        "studies and taking each arm's SD as known"
    )
    marginal_words = "the arms' means over studies"
    is_quadratic = True

    def __init__(self, arms: Arms, link: str | None, marginal: str) -> None:
        super().__init__(arms, link, marginal)
        means = arms.table["mean"]
        self.origin, self.unit = float(means.mean()), float(arms.table["sd"].median())
        self._reach = max(self.unit, float(means.std()))
        unit = self.unit
        self._scale = Scale(lambda x: unit * x, lambda y: y / unit, (-np.inf, np.inf))
        # A ratio of means is given only to those who asked R for one.
        self._ratio = arms.measure == "ROM" and bool((means > 0).all())

    def outcomes(self, arms: Arms) -> tuple[np.ndarray, np.ndarray]:
        mean, sd, n = (arms.by_study(name).to_numpy() for name in ("mean", "sd", "n"))
        precision = n * (self.unit / np.where(n > 0, sd, 1)) ** 2
        return np.where(n > 0, (mean - self.origin) / self.unit, 0), precision

    def room(self, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (np.where(n > 0, np.inf, 0),) * 2

    def default_priors(self) -> Priors:
        """Rho's is that of binary outcomes, and the SD's then gives tau Rhodes's median."""
        learnt = LEARNT["logit"]
        assert isinstance(learnt.rho, FisherNormal)
        tau_per_sd = math.sqrt(2 * (1 - math.tanh(learnt.rho.mean)))
        location = RHODES.location + math.log(self.unit / tau_per_sd)
        return Priors(
            mean=Normal(self.origin, _LEVEL_SD * self._reach),
            effect=Normal(0, _EFFECT_SD * self._reach),
            sd=LogT(RHODES.df, location, _SD_SPREAD),
            sd_ratio=learnt.sd_ratio,
            rho=learnt.rho,
        )

    def comparisons(self) -> list[Measure]:
        return [
            Measure("MD", self._scale, null=0, decides=True),
            *([Measure("ROM", LOG, null=1, follows="MD")] if self._ratio else []),
            Measure("MD", self._scale, tips_by_size=False, predicts=True),
        ]

    def compare(
        self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> list[np.ndarray]:
        if not self._ratio:
            return [contrast, new_study]
        # The model lets a mean fall below zero, where a ratio runs off to 0 or to infinity.
        means = [np.maximum(self.arm_values(mean), 1e-150) for mean in (control, treated)]
        ratio = np.log(means[1] / means[0])
        return [contrast, np.where(ratio == 0, 350 * np.sign(contrast), ratio), new_study]

    def arm_measure(self) -> Measure:
        return Measure("mean", self._scale)

    def arm_values(self, marginal: np.ndarray) -> np.ndarray:
        return marginal + self.origin / self.unit

    def interaction(self) -> Measure:
        return Measure("MD_difference", self._scale, null=0, decides=True)
