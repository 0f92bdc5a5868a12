"""What the two ways of computing the arm-based model share."""

import dataclasses
import itertools
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...sweep.anchors import Efforts, Model
from ...sweep.posterior import Posterior
from .measures import measures_of, values_of
from .problem import ArmProblem


@dataclass(frozen=True)
class Deviance:
    """The terms of the DIC, each with its copies."""

    mean_deviance: np.ndarray
    p_d: np.ndarray

    @property
    def dic(self) -> np.ndarray:
        """The deviance information criterion."""
        return self.mean_deviance + self.p_d


def plummer_penalty(
    n: np.ndarray, mean: np.ndarray, canonical: np.ndarray, product: np.ndarray
) -> np.ndarray:
    """The sum over arms of n Cov(mean, canonical), from posterior means shaped (..., arm)."""
    return (product - mean * canonical) @ n


class ArmModel(Model):
    """The arm-based model, with equal or unequal SDs."""

    method: str
    """How it is computed."""

    def __init__(self, problem: ArmProblem, equal_sds: bool) -> None:
        self.problem = problem
        self.sds = 1 if equal_sds else len(problem.treatments)
        self.spread = problem.spread(self.sds)
        self.parameter, self.level = problem.rho, problem.level
        self.measures = measures_of(problem, self.spread)
        self._reported = [True] * len(self.measures)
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
        every = measures_of(self.problem, self.spread)
        self._reported = [measure.decides for measure in every]
        self.measures = [dataclasses.replace(m, follows=None) for m in every if m.decides]
        return self

    @abstractmethod
    def deviance(self, error: float) -> Deviance:
        """The DIC with rho free, aiming at that Monte Carlo `error`. Call it before any sweep."""

    def measure_values(
        self, printed: np.ndarray, sd: np.ndarray, rho: np.ndarray | float
    ) -> np.ndarray:
        """Draws of `measures`, on working scales; the arguments are those of `values_of`."""
        every = values_of(self.problem, self.spread, printed, sd, rho)
        row = np.dtype((float, printed.shape[2:]))
        return np.fromiter(itertools.compress(every, self._reported), row, len(self.measures))
