"""Events among people."""

import dataclasses
from typing import ClassVar

import numpy as np

from ....data.tables import Arms
from ....results.measures import LOG
from ....sweep.measures import DIFFERENCE, LONG_TAILED_LOG, PROPORTION, Measure
from ...defaults import LEARNT, LEVEL_SD
from ...distributions import Normal
from ...priors import Priors
from .base import Family


class Binomial(Family):
    """Its marginal values are the log odds of the mean risk."""

    name, kind, needs = "binomial", "binary", "events and n"
    links: ClassVar = {"logit": 1, "probit": 2, "cloglog": 3}
    prior_source, within_study = "learnt", "conditional_OR"
    model_words = (
        "binomial model with a {link} link and correlated normal random effects, keeping "
        "single-arm and double-zero studies and using no continuity correction"
    )
    marginal_words = "marginal risks"

    def outcomes(self, arms: Arms) -> tuple[np.ndarray, np.ndarray]:
        return arms.by_study("events").to_numpy(), arms.by_study("n").to_numpy()

    def room(self, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, n - y

    def default_priors(self) -> Priors:
        return dataclasses.replace(LEARNT[self.link], mean=Normal(0, LEVEL_SD[self.link]))

    def comparisons(self) -> list[Measure]:
        conditional = [Measure("conditional_OR", LOG, null=1)] if self._means_are_log_odds else []
        return [
            Measure("OR", LOG, null=1, decides=True),
            Measure("RR", LOG, null=1, follows="OR"),
            Measure("RD", DIFFERENCE, null=0, follows="OR"),
            *conditional,
            Measure("OR", LONG_TAILED_LOG, tips_by_size=False, predicts=True),
        ]

    def compare(
        self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> list[np.ndarray]:
        log_control, log_treated = (-np.log1p(np.exp(-odds)) for odds in (control, treated))
        return [
            treated - control,
            log_treated - log_control,
            np.exp(log_treated) - np.exp(log_control),
            *([contrast] if self._means_are_log_odds else []),
            np.arcsinh(new_study),
        ]

    def arm_measure(self) -> Measure:
        return Measure("risk", PROPORTION)

    def interaction(self) -> Measure:
        return Measure("OR_ratio", LOG, null=1, decides=True)

    def effect(self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray) -> np.ndarray:
        return contrast if self._means_are_log_odds else treated - control

    @property
    def _means_are_log_odds(self) -> bool:
        return self.link == "logit"
