"""The user's own analysis, whose swept parameter is any value that it assumed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..sweep.anchors import Efforts, Model, Original
from ..sweep.measures import Measure
from ..sweep.parameter import Parameter
from ..sweep.posterior import Posterior


@dataclass(frozen=True, kw_only=True)
class Assumption(Parameter):
    """A value that has no prior. Its line is its own scale, and its support the whole search."""

    def to_line(self, value: Any) -> Any:
        return np.asarray(value, dtype=float)

    def from_line(self, position: Any) -> Any:
        return np.asarray(position, dtype=float)

    def grid(self) -> np.ndarray:
        """The ends, and the multiples of a power of ten that makes 40 to 400 steps."""
        start, end = self.search
        digits = -math.floor(math.log10((self.support[1] - self.support[0]) / 40))
        step = 10.0**-digits
        inside = np.arange(math.floor(start / step + 1e-6) + 1, math.ceil(end / step - 1e-6))
        return np.concatenate([[start], (inside * step).round(digits), [end]])

    def prior_limits(self) -> tuple[float, float]:
        raise NotImplementedError

    def prior_cdf(self, position: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class AssumptionModel(Model):
    """Results already in hand, at neighbouring values where the analysis worked."""

    degree = 1  # estimates have corners where a between-study variance reaches zero

    def __init__(
        self,
        parameter: Assumption,
        measures: list[Measure],
        level: float,
        assumed: np.ndarray,
        limits: Mapping[float, np.ndarray],
    ) -> None:
        self.parameter, self.measures, self.level = parameter, measures, level
        self._assumed, self._limits = assumed, limits

    def first_efforts(self) -> Efforts:
        return dict.fromkeys(self._limits, 0)

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        return {value: Posterior(self._limits[value][None]) for value in efforts}

    def original(self, posteriors: Mapping[float, Posterior]) -> Original:
        return Original(Posterior(self._assumed[None]), None, {})
