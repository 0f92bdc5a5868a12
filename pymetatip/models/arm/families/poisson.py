"""Events in a person-time."""

import dataclasses
import math
from typing import ClassVar

import numpy as np

from ....data.tables import Arms
from ....results.measures import LOG, Scale
from ....sweep.measures import LONG_TAILED_LOG, Measure
from ...defaults import LEARNT, LEVEL_SD
from ...distributions import Normal
from ...priors import Priors
from .base import Family


class Poisson(Family):
    """Its marginal values are the log of the mean rate, as a multiple of the crude rate."""

    name, kind, needs = "poisson", "rate", "events and a person-time"
    links: ClassVar = {"log": 4}
    prior_source, within_study = "learnt_for_hazards", "conditional_IRR"
    model_words = (
        "Poisson model with correlated normal random effects on the log rates, keeping single-arm "
        "and double-zero studies and using no continuity correction"
    )
    marginal_words = "marginal rates"

    def __init__(self, arms: Arms, link: str | None, marginal: str) -> None:
        super().__init__(arms, link, marginal)
        self._crude = float((arms.table["events"].sum() + 0.5) / arms.table["time"].sum())
        self.origin = math.log(self._crude)

    def outcomes(self, arms: Arms) -> tuple[np.ndarray, np.ndarray]:
        return arms.by_study("events").to_numpy(), arms.by_study("time").to_numpy() * self._crude

    def room(self, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, np.where(n > 0, np.inf, 0)

    def default_priors(self) -> Priors:
        """The cloglog link's scale is that of a log hazard, so its priors carry over."""
        return dataclasses.replace(LEARNT["cloglog"], mean=Normal(self.origin, LEVEL_SD["cloglog"]))

    def comparisons(self) -> list[Measure]:
        crude = self._crude
        # A mean rate has a log-normal's tail, which a difference of two keeps.
        difference = Scale(
            lambda x: crude * np.sinh(x), lambda y: np.arcsinh(y / crude), (-np.inf, np.inf)
        )
        return [
            Measure("IRR", LOG, null=1, decides=True),
            Measure("IRD", difference, null=0, follows="IRR"),
            Measure("conditional_IRR", LOG, null=1),
            Measure("IRR", LONG_TAILED_LOG, tips_by_size=False, predicts=True),
        ]

    def compare(
        self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> list[np.ndarray]:
        difference = np.arcsinh(np.exp(treated) - np.exp(control))
        return [treated - control, difference, contrast, np.arcsinh(new_study)]

    def arm_measure(self) -> Measure:
        return Measure("rate", LOG)

    def arm_values(self, marginal: np.ndarray) -> np.ndarray:
        return marginal + self.origin

    def interaction(self) -> Measure:
        return Measure("IRR_ratio", LOG, null=1, decides=True)
