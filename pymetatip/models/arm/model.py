"""What the two ways of computing the arm-based model share: its inputs and its measures."""

import dataclasses
import itertools
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from ...sweep.anchors import FREE, Efforts, Model
from ...sweep.measures import (
    DIFFERENCE,
    LOG,
    LONG_TAILED_LOG,
    PROPORTION,
    Measure,
    Scale,
    with_nulls,
)
from ...sweep.parameter import Correlation
from ...sweep.posterior import Posterior
from ..priors import ArmPriors

LINKS = ("logit", "probit", "cloglog")


@dataclass(frozen=True, kw_only=True)
class ArmProblem:
    """Counts and settings. Arrays are studies by treatments, the reference first."""

    treatments: list[str]
    events: np.ndarray
    n: np.ndarray
    link: str
    approximate_risks: bool
    priors: ArmPriors
    rho: Correlation
    level: float
    null: Any
    seed: int

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each (comparator, treatment)."""
        return list(itertools.combinations(range(len(self.treatments)), 2))

    @property
    def bounded(self) -> np.ndarray:
        """For each treatment, whether it has both events and non-events, which bound its mean."""
        return self.events.any(axis=0) & (self.events < self.n).any(axis=0)

    @property
    def sd_scale(self) -> Scale:
        """The scale on which an SD is free of its prior's limits, with normal tails."""
        lower, upper = self.priors.sd.lower, self.priors.sd.upper
        return Scale(
            lambda x: lower + (upper - lower) * ndtr(x),
            lambda sd: ndtri(np.clip((sd - lower) / (upper - lower), 1e-12, 1 - 1e-12)),
            (lower, upper),
        )

    def random_stream(self, sds: int, position: float) -> np.random.Generator:
        """Each anchor has its own, so no result depends on how anchors share the cores."""
        anchor = 0 if position == FREE else round((position + 20) * 2**20)
        return np.random.default_rng([self.seed, sds, anchor])

    def stan_data(self) -> dict[str, Any]:
        """The data that both programs take."""
        return self.priors.stan_data() | {
            "studies": len(self.n),
            "bounded": self.bounded,
            "link": LINKS.index(self.link) + 1,
            "approximate_risks": self.approximate_risks,
        }


@dataclass(frozen=True)
class Fit:
    """The terms of the DIC, each with its copies."""

    mean_deviance: np.ndarray
    p_d: np.ndarray

    @property
    def dic(self) -> np.ndarray:
        """The deviance information criterion."""
        return self.mean_deviance + self.p_d


class ArmModel(Model):
    """The arm-based model, with equal or unequal SDs."""

    def __init__(self, problem: ArmProblem, equal_sds: bool) -> None:
        self.problem = problem
        self.sds = 1 if equal_sds else len(problem.treatments)
        self.parameter, self.level = problem.rho, problem.level
        self.measures = with_nulls(_measures(problem), problem.null)
        self._reported = list(range(len(self.measures)))
        self._known: dict[tuple[float, int], Posterior] = {}

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        new = {p: effort for p, effort in efforts.items() if (p, effort) not in self._known}
        self._known |= {(p, new[p]): found for p, found in self._compute(new).items()}
        return {position: self._known[position, effort] for position, effort in efforts.items()}

    @abstractmethod
    def _compute(self, efforts: Efforts) -> dict[float, Posterior]:
        """The posteriors that are not known yet."""

    def only_deciding(self) -> Self:
        """Report only the measures that the verdict is about, which needs less work."""
        kept = [i for i, measure in enumerate(self.measures) if measure.decides]
        self._reported = [self._reported[i] for i in kept]
        self.measures = [dataclasses.replace(self.measures[i], follows=None) for i in kept]
        return self

    @abstractmethod
    def fit(self, error: float) -> Fit:
        """The DIC with rho free, aiming at that Monte Carlo `error`. Call it before any sweep."""

    def measure_values(
        self, log_odds: np.ndarray, sd: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> np.ndarray:
        """Draws of `measures`, on working scales.

        `log_odds` (of marginal risks) and `sd` have a row for each treatment, or `sd` one for all.
        `contrast` (of means) and `new_study` (log odds ratios) have one for each pair.
        """
        log_risk = -np.logaddexp(0, -log_odds)
        risk = np.exp(log_risk)
        rows = []
        for pair, (c, t) in enumerate(self.problem.pairs):
            rows += [log_odds[t] - log_odds[c], log_risk[t] - log_risk[c], risk[t] - risk[c]]
            rows += [contrast[pair]] * (self.problem.link == "logit") + [
                np.arcsinh(new_study[pair])
            ]
        order = [1, 0] if len(log_odds) == 2 else list(range(len(log_odds)))
        rows += [*log_odds[order], *np.broadcast_to(sd, log_odds.shape)[order]]
        return np.array([rows[i] for i in self._reported])


def _measures(problem: ArmProblem) -> list[Measure]:
    """In the order of `ArmModel.measure_values`."""
    names, network = problem.treatments, len(problem.treatments) > 2
    measures = []
    for c, t in problem.pairs:
        keys = {"treatment": names[t], "comparator": names[c]} if network else {}
        measures += [
            Measure("OR", LOG, keys, null=1, decides=True),
            Measure("RR", LOG, keys, null=1, follows="OR"),
            Measure("RD", DIFFERENCE, keys, null=0, follows="OR"),
            *[Measure("conditional_OR", LOG, keys, null=1)] * (problem.link == "logit"),
            Measure("OR", LONG_TAILED_LOG, keys, tips_by_size=False, predicts=True),
        ]
    arms = [("", {"treatment": name}) for name in names] if network else [("_t", {}), ("_c", {})]
    measures += [Measure(f"risk{suffix}", PROPORTION, keys) for suffix, keys in arms]
    return measures + [
        Measure(f"sd{suffix}", problem.sd_scale, keys, tips_by_size=False) for suffix, keys in arms
    ]
